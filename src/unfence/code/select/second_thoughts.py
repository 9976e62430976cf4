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
_MOST_TRIES = 200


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
    tries = 0
    for line in text[end:].split("\n"):
        if "`" in line and "```" not in line:
            parts = line.split("`")
            is_taken_back = phrases.pattern("second_thought").match(line.lstrip("*_> \t"))
            for code in parts[1:-1:2]:
                may_matter = is_taken_back or (
                    " " in code and (language.kind != "program" or "return " in code)
                )
                tries += bool(may_matter)
                if may_matter and (
                    tries > _MOST_TRIES or _is_new(code, chosen, language, bool(is_taken_back))
                ):
                    return end + line.index(code)
        end += len(line) + 1
    return None


def _is_new(code: str, chosen: Sequence[Piece], language: Language, taken_back: bool) -> bool:
    whole = joined(chosen)
    if taken_back:
        return "".join(code.split()) not in "".join(whole.split())
    return _begins_alike(code, whole, language) and not _words(code) <= _words(whole)


def _begins_alike(code: str, whole: str, language: Language) -> bool:
    """Whether it is a statement of the same verb, or a definition of the same name with a body."""
    if language.kind == "program":
        head, bracket, _ = code.partition("(")
        return bool(bracket) and " " in head and f"\n{head}(" in f"\n{whole}"
    verb = code.strip().partition(" ")[0]
    if language.kind not in ("query", "shell") or "..." in code or not statement(language.name).match(code):
        return False
    return bool(re.search(rf"(?im)^{re.escape(verb)}\s", whole))


def _words(code: str) -> set[str]:
    return set(_WORD.findall(code.lower()))
