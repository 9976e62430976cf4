"""Blocks that are no files: commands, output and examples. Only these may be left out."""

from __future__ import annotations

import re
from collections.abc import Container

from unfence.code.select.code_or_prose import is_command
from unfence.languages import language_of_path, statement
from unfence.reply.fences import Block
from unfence.reply.prose import Prose

_SHELLS = ("bash", "powershell", "pwsh", "ps1", "cmd", "bat", "batch", "fish")
_OUTPUT = ("console", "shell-session", "terminal", "output", "stdout", "log", "tree", "http")
_USUAL_TOOL = re.compile(
    r"(?:cd|mkdir|git|docker|docker-compose|make|curl|npm|npx|yarn|pip3?|python3?|node|php|composer|sudo"
    r"|flask|uvicorn|dotnet|mvn|cargo|go|ng|rails|terraform|kubectl|django-admin|streamlit) [-\w./]"
)
_SCRIPT = re.compile(
    r"^(?:#!|(?:function )?[\w-]++ ?\(\) *+\{|(?:done|fi|esac)\b)|<<-? ?['\"]?[A-Za-z]"
    rf"|\A(?>(?:#.*+\n)*)[A-Z_]++=\S*+$(?![\s\S]*^{_USUAL_TOOL.pattern})",
    re.MULTILINE,
)
_DOCUMENT = re.compile(
    r"^[\[{] *+$|^[\w-]++: *+\n[ -]++\S|^[a-z][\w-]*+: .*+\n[a-z][\w-]*+:|^\[[\w.]++\]$|^[\w-]++[=>~]=\d"
    r"|^(?:FROM|SELECT|CREATE|INSERT) ",
    re.MULTILINE,
)
# Only names: in branches, or indented under the first. A chat page tags these with any language.
_TREE = re.compile(
    r"(?=[^.]*+\.\w|[^├└]*+[├└])(?:[-├└─ ]*+[\w./-]++)"
    r"(?>(?:\n(?:[│|]\s*?(?=\n)|[ \t\xa0│├└|][-\s│├└─|`+]*+[\w./-]++(?: ++[#(].*+)?))+)"
)
# A session, a tree of folders, an address, numbers, or commands.
_TERMINAL = re.compile(
    r"\A(?:> |(?:https?://|localhost:)\S++\Z|[\W\d]++\Z|[\w./-]*/\n[ |+-])"
    rf"|[├└]|^[ |]*+[|`+]--|^{_USUAL_TOOL.pattern}",
    re.MULTILINE,
)
_SESSION = re.compile(r"\$ |Traceback|[A-Z]\w*Error: ")
_CALL = re.compile(r"\w\(")
_CHANGES_SOMETHING = re.compile(r"^\s|^[^(\n]*?[=:{<]|^\w++ \w|^[@#]", re.MULTILINE)
_MOST_EXAMPLE_LINES = 3


def may_be_left_out(block: Block, said: Prose) -> bool:
    """Words with no tag may as well be a list of requirements, so something must show that they are not."""
    is_untagged = block.language in (None, "text")
    if block.language == "json" and said.says("output"):
        return True
    if _TREE.fullmatch(block.text) and (is_untagged or "─" in block.text):
        return True
    if is_like_a_diff(block) or not is_command_or_output(block):
        return False
    return not (is_untagged and block.text.strip()) or _is_from_a_terminal(block.text, said)


def _is_from_a_terminal(text: str, said: Prose) -> bool:
    is_shown = _SESSION.match(text) or _TERMINAL.search(text) or is_command(text.partition("\n")[0], "")
    return bool(is_shown) or said.says("output") or said.says("usage")


def is_like_a_diff(block: Block) -> bool:
    signs = {line[:1] for line in block.text.split("\n")}
    return block.language == "diff" or ("+" in signs and signs <= {"+", "-", " ", ""})


def is_command_or_output(block: Block) -> bool:
    if block.language in _OUTPUT:
        return True
    if block.language in _SHELLS:
        return not _SCRIPT.search(block.text)
    if block.language not in (None, "text"):
        return not block.text.strip()
    return bool(_SESSION.match(block.text)) or is_command(block.text, "") or not looks_like_code(block.text)


def is_only_about(path: str, block: Block, mentioned: bool, said: Prose) -> bool:
    """Whether a block under a file's name shows how to run that file, or what it prints."""
    language = language_of_path(path)
    if mentioned and not (language and language.is_program) and said.says("output"):
        return True
    if language is None or language.kind in ("shell", "text"):
        is_a_script = path.endswith(("sh", "rc", ".bat", ".cmd", ".ps1"))
        if not is_a_script and (mentioned or block.language in _SHELLS) and _USUAL_TOOL.match(block.text):
            return True
        return mentioned and block.language in _OUTPUT
    return (
        is_command_or_output(block) if mentioned else is_command(block.text, "") and block.language in _SHELLS
    )


def may_be_either(path: str, block: Block, sentence: str, said: Prose) -> bool:
    """Under a sentence that names a file: data may be its output, and commands may only go with a script."""
    if said.says("save"):
        return said.says("output") and is_only_about(path, block, True, said)
    goes_on = any(map(str.isalpha, sentence.partition(path)[2]))
    return path.endswith("sh") and goes_on and block.language != "console" and is_command_or_output(block)


def looks_like_code(text: str) -> bool:
    patterns = (_DOCUMENT, statement("python"), statement("java"), statement("html"))
    return any(pattern.search(text) for pattern in patterns)


def only_illustrates(block: Block, known_lines: Container[str], said: Prose) -> bool:
    """Beside edits: a quotation of the lines before or after them, or a few expressions."""
    lines = [line.strip() for line in block.text.split("\n") if line.strip()]
    if all(line in known_lines for line in lines):
        return True
    if _CALL.search(block.text) and not (said.says("example") or said.says("output")):
        return False
    return len(lines) <= _MOST_EXAMPLE_LINES and not _CHANGES_SOMETHING.search(block.text)
