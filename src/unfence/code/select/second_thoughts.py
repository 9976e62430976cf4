"""What a reply says outside the chosen code that would change it: a clause, a step, another version."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from unfence import phrases
from unfence.code.languages import Language, statement
from unfence.code.pieces import Piece, joined
from unfence.errors import Problem, ReplyError

_WORD = re.compile(r"\w+|[<>=+*/-]")
_SENTENCE = re.compile(r": |[.:!?。]\s*+$|\s-\s")
_SENTENCE_END = re.compile(r"[.!?] |[。！？]")
_CHANGES_ROWS = re.compile(r"(?im)^(?:update|delete)\s")
_MOST_TRIES = 500


def refuse_second_thoughts(text: str, chosen: Sequence[Piece], language: Language) -> None:
    """What only quotes the chosen code is harmless."""
    doubt = _inline_code(text, chosen, language)
    if doubt is None and language.clause:
        doubt = _clause_apart(text, chosen, language.clause, language)
    if doubt is not None:
        message = "this may change the code, but is no part of it (send all of the code in one block)"
        raise ReplyError("ambiguous", [Problem.at(text, doubt, message)])


def _clause_apart(text: str, chosen: Sequence[Piece], clause: str, language: Language) -> int | None:
    """`WHERE id = 1` apart from its statement, or `$ cd build` before a command."""
    if chosen[0].text.startswith("#!"):
        return None
    own = _words(joined(chosen))
    # A clause before a query is a step of the reasoning; a command before another is a step of the work.
    start = chosen[-1].end if language.kind == "query" else 0
    for line in _clause(clause).finditer(text, start):
        is_new = not chosen[0].start <= line.start() < chosen[-1].end and not _words(line[1]) <= own
        if is_new and not _SENTENCE.search(line[1]) and not _calls(line[1], chosen[0]):
            return line.start(1)
    return None


def _calls(command: str, script: Piece) -> bool:
    name = command.partition(" ")[0]
    return f"{name}()" in script.text or bool(script.filename and script.filename in command)


@cache
def _clause(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"^[ \t]*+(?:{pattern})(.+)", re.MULTILINE)


def _inline_code(text: str, chosen: Sequence[Piece], language: Language) -> int | None:
    """In a later sentence: another version of the statement, or any new code after `Wait`."""
    end = max([piece.end for piece in chosen])
    if text.find("`", end + 4) < 0:
        return None
    whole, tries = joined(chosen), 0
    for line in text[end:].split("\n"):
        if "`" in line and "```" not in line:
            for code in line.split("`")[1:-1:2]:
                tries += " " in code
                if tries > _MOST_TRIES:
                    return end
                if " " in code and _is_another_version(code, line, whole, language):
                    return end + line.index(code)
        end += len(line) + 1
    return None


def _is_another_version(code: str, line: str, whole: str, language: Language) -> bool:
    if code in whole or "..." in code:
        return False
    if _begins_alike(code, whole, language) and not _words(code) <= _words(whole):
        return True
    sentence = _SENTENCE_END.split(line[: line.index(code)])[-2:]
    is_taken_back = any(phrases.pattern("second_thought").match(each.lstrip("*_> \t")) for each in sentence)
    return is_taken_back and "".join(code.split()) not in "".join(whole.split())


def _begins_alike(code: str, whole: str, language: Language) -> bool:
    """Whether it is a statement of the same verb, a clause for a change of data, or the function again."""
    if language.kind == "program":
        head, _, rest = code.partition("(")
        return "return " in rest and " " in head and f"\n{head}(" in f"\n{whole}"
    if language.kind == "query" and language.clause and _clause(language.clause).match(code):
        return bool(_CHANGES_ROWS.search(whole))
    if language.kind not in ("query", "shell") or not statement(language.name).match(code):
        return False
    return bool(re.search(rf"(?im)^{re.escape(code.strip().partition(' ')[0])}\s", whole))


def _words(code: str) -> set[str]:
    return set(_WORD.findall(code.lower()))
