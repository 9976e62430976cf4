"""What a reply says outside the chosen code that would change it: a clause, a step, another version."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache

from unfence.code.languages import Language, statement
from unfence.code.pieces import Piece, joined
from unfence.errors import Problem, ReplyError
from unfence.phrases import says

_INLINE = re.compile(r"`(?<!``)([^`\n]++)`(?!`)")
_WORD = re.compile(r"\w+|[<>=+*/-]")
_SENTENCE = re.compile(r": |[.:!?。]\s*+$|\s-\s")
_LONGEST_LEAD = 200


def refuse_second_thoughts(text: str, chosen: Sequence[Piece], language: Language) -> None:
    """What only quotes the chosen code is harmless."""
    end = max([piece.end for piece in chosen])
    doubts = [*_clauses(text, chosen, language), *_inline_code(text, end, chosen, language)]
    if doubts:
        message = "this may change the code, but is no part of it (send all of the code in one block)"
        raise ReplyError("ambiguous", [Problem.at(text, doubts[0], message)])


def _clauses(text: str, chosen: Sequence[Piece], language: Language) -> Iterator[int]:
    """`WHERE id = 1` apart from its statement, or `$ cd build` before a command."""
    if language.clause is None or chosen[0].text.startswith("#!"):
        return
    own = _words(joined(chosen))
    # A clause before a query is a step of the reasoning; a command before another is a step of the work.
    start = chosen[-1].end if language.kind == "query" else 0
    for line in _clause(language.clause).finditer(text, start):
        is_chosen = chosen[0].start <= line.start() < chosen[-1].end
        is_new = not is_chosen and not _words(line[1]) <= own
        if is_new and not _SENTENCE.search(line[1]) and not _calls(line[1], chosen[0]):
            yield line.start(1)


def _calls(command: str, script: Piece) -> bool:
    name = command.partition(" ")[0]
    return f"{name}()" in script.text or bool(script.filename and script.filename in command)


@cache
def _clause(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"^[ \t]*+(?:{pattern})(.+)", re.MULTILINE)


def _inline_code(text: str, end: int, chosen: Sequence[Piece], language: Language) -> Iterator[int]:
    """In a later sentence: another version of the statement, or any new code after `Wait`."""
    own: set[str] | None = None
    for inline in _INLINE.finditer(text, end):
        code = inline[1]
        if " " not in code and "(" not in code:
            continue
        if own is None:
            whole = joined(chosen)
            own, squeezed = _words(whole), "".join(whole.lower().split())
        if "".join(code.lower().split()) in squeezed:
            continue
        is_rival = _begins_alike(code, whole, language) and not _words(code) <= own
        if is_rival or says("retraction", text[max(end, inline.start() - _LONGEST_LEAD) : inline.start()]):
            yield inline.start(1)
            return


def _begins_alike(code: str, whole: str, language: Language) -> bool:
    """Whether it is a statement of the same verb, or a definition of the same name with a body."""
    if language.kind == "program":
        head, bracket, rest = code.partition("(")
        return bool(bracket) and " " in head and f"\n{head}(" in f"\n{whole}" and "return " in rest
    verb = code.strip().partition(" ")[0]
    if language.kind not in ("query", "shell") or "..." in code or not statement(language.name).match(code):
        return False
    return bool(re.search(rf"(?im)^{re.escape(verb)}\s", whole))


def _words(code: str) -> set[str]:
    return set(_WORD.findall(code.lower()))
