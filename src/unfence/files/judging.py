"""Whether a file is acceptable after the reply. What was wrong with it before is not the model's fault."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable

from unfence.checks.base import Flaw, SyntaxCheck
from unfence.code.elision import elisions
from unfence.files.diffing import replacements
from unfence.files.refusal import Loss, Refusal
from unfence.languages import Language, language_of_path, literals
from unfence.reply.file_names import label_in

_WORD = re.compile(r"\w+")
_STATEMENT = re.compile(r"^[ \t]*+(?!#|//|/?\*|<!--|--)\S.*", re.MULTILINE)
_JSON_WITH_COMMENTS = re.compile(r"(?:[tj]sconfig[\w.-]*|\.vscode/\w+|devcontainer|\.eslintrc)\.json$")
_KEY = re.compile(r"^([ \t]*+)\"?([\w.*/@-]++)\"? ?(?:[:=<>~]|$)", re.MULTILINE)
_DOTS = re.compile(r"[(\[*_]*+(?:\.\.\.|…)(?![\w$(\[{.])")
_FEWEST_LINES_TO_LOSE = 10

CheckOf = Callable[[str], SyntaxCheck | str]
"""From a path to its syntax check, or to the reason why there is none."""


def without_name_comment(path: str, text: str) -> str:
    """JSON has no comments, so one that only names the file cannot be meant as its text."""
    first, _, rest = text.partition("\n")
    is_plain_json = path.endswith(".json") and not _JSON_WITH_COMMENTS.search(path)
    is_a_name = is_plain_json and first.startswith(("//", "/*", "#")) and label_in(first)
    return rest if is_a_name else text


def refuse_elisions(path: str, before: str | None, after: str) -> None:
    language = language_of_path(path)
    if language and language.kind == "text":
        return
    code = _plain(after)
    # A file of an unknown language is read with each of the two common kinds of comment.
    for name in (language.name,) if language else ("python", "javascript"):
        if flaws := elisions(code, name):
            old = _plain(before or "")
            were_there = Counter(_line_at(old, flaw.offset or 0) for flaw in elisions(old, name))
            for flaw in flaws:
                were_there[line := _line_at(code, flaw.offset or 0)] -= 1
                if were_there[line] < 0:
                    raise Refusal(_placed(flaw, code))


def refuse_a_part(path: str, before: str, after: str, mentioned: bool) -> None:
    """A function that is shown under a file's name must not take the place of all the file."""
    old_lines = before.count("\n")
    is_far_shorter = old_lines >= _FEWEST_LINES_TO_LOSE and after.count("\n") * 2 < old_lines
    words = set(_WORD.findall(before))
    loses_most = len(words.intersection(_WORD.findall(after))) * 2 < len(words)
    language = language_of_path(path)
    _refuse_a_mark_for_code(before, after, is_text=bool(language and language.kind == "text"))
    old, new = (_names_in(_plain(text), language) for text in (before, after))
    if old and len(old & new) * 2 <= len(old):
        loses_most = True
        is_far_shorter = is_far_shorter or (
            len(old) > 1 and (after.count("\n") < old_lines or set() < new < old)
        )
    if is_far_shorter + loses_most + mentioned >= 2 or _begins_midway(before, after):
        raise Loss(sorted(old - new) or ["most of its lines"])


def _names_in(text: str, language: Language | None) -> set[str]:
    """What a file defines or sets at its top level."""
    if language and language.is_program:
        return {each.name for each in SyntaxCheck(language.name).definitions(text)}
    keys = _KEY.findall(text)
    return {key for indent, key in keys if indent == keys[0][0]}


def _refuse_a_mark_for_code(before: str, after: str, *, is_text: bool) -> None:
    """Whatever its words, a comment that is all there is in the place of old code may stand for that code."""
    old, new = (list(filter(None, map(str.strip, _plain(text).split("\n")))) for text in (before, after))
    kept = {line.lstrip("#/ ") for line in new}
    for gone, come in replacements(old, new):
        lost = [line for line in gone if _STATEMENT.match(line) and line not in kept]
        marks = [line for line in come if _DOTS.match(line)]
        if (marks and lost) or (len(lost) > 1 and not (is_text or any(map(_STATEMENT.match, come)))):
            shown = (marks or come)[0][:160]
            raise Refusal(f"this seems to stand for code that is left out; write all of it: {shown}")


def _begins_midway(before: str, after: str) -> bool:
    """With an indent, or with a line from within the file and without any of the lines above that one."""
    old, new = (_STATEMENT.findall(_plain(text)) for text in (before, after))
    if not (old and new):
        return False
    above = old[: old.index(new[0])] if new[0] in old else []
    return (new[0][0].isspace() and not old[0][0].isspace()) or (
        len(above) > 1 and set(above).isdisjoint(new)
    )


def unchecked_parts(path: str, before: str | None, after: str, check_of: CheckOf) -> list[str]:
    """Raises if the file fails its syntax check."""
    check = check_of(path)
    if isinstance(check, str):
        return [check]
    code = _plain(after)
    flaws = check.flaws(code)
    faults = [flaw for flaw in flaws if flaw.kind != "unchecked"]
    if not faults:
        return [_placed(flaw, code) for flaw in flaws[:10]]
    if _JSON_WITH_COMMENTS.search(path) and any(each.lastgroup for each in literals("json").finditer(code)):
        return ["this kind of JSON may have comments, which the syntax check does not know"]
    if before and before.strip() and any(flaw.kind != "unchecked" for flaw in check.flaws(_plain(before))):
        return ["it failed its syntax check before the change, and still does"]
    raise Refusal(_placed(faults[0], code), faults[0].kind if faults[0].kind != "unchecked" else "syntax")


def _plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _line_at(code: str, offset: int) -> str:
    end = code.find("\n", offset)
    return code[code.rfind("\n", 0, offset) + 1 : end if end >= 0 else None].strip()


def _placed(flaw: Flaw, code: str) -> str:
    if flaw.offset is None:
        return flaw.message
    number = code.count("\n", 0, flaw.offset) + 1
    return f"line {number} of the new text: {flaw.message} in: {_line_at(code, flaw.offset)[:160]}"
