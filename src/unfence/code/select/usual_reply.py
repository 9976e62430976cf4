"""A quick way for the usual reply: a function in the first block, and then only calls of it and their output.

It gives what the long way gives, or nothing. A property test holds the two equal.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from unfence.code.pieces import Piece
from unfence.code.select.candidates import SESSION
from unfence.code.select.find import BEFORE_A_BODY, may_be_in_a_literal, may_name_a_file
from unfence.code.select.introductions import Introduction
from unfence.code.select.usage_examples import OUTPUT, USAGE
from unfence.languages import NAMES, Language, statement
from unfence.reply.next_turn import next_turn
from unfence.reply.outline import Outline
from unfence.result import PassedOver

_FUNCTION = re.compile(r"(?:import [\w.]++\n++)*(?:def|function) (\w++)\(([^()=]*+)")
_MAY_BE_A_PART = re.compile(
    r"def |class |lambda|function|=>|import|return|yield|export|const \(|`|\"{3}|'{3}"
)
_BARE_FUNCTION = re.compile(r"\n*+(def \w.*+(?>(?:\n++(?:  ++\S|def \w|print\(|# \w).*+)*))(?<=\S)\n*+")
_SET = re.compile(r"\n(?:const |let |var )?(\w[^\n(=]*+)=")
_ASSIGNED = re.compile(r"\n    (\w++) = ")
_UNQUOTED_CALL = re.compile(
    r"\n(?:[\w$]++ = |(?:const|let) \w++ = |print\(|console\.log\()?(\w++)\((?:(\w++)\()?"
)
_DATA = re.compile(r"[\[{(\d'\"]")
_WORD = re.compile(r"\w+")
_MOST_BLOCKS = 6


def usual_answer(
    outline: Outline, language: Language, wanted: Sequence[str], lost: list[PassedOver]
) -> Piece | None:
    text = outline.text
    parts = text.split("```", 2 * _MOST_BLOCKS + 1)
    if len(parts) % 2 == 0 or outline.cut or outline.unknown_ending or "\r" in text or "~~~" in text:
        return None
    if len(parts) == 1:
        bare = language.name == "python" and "<code" not in text and _BARE_FUNCTION.fullmatch(text)
        return Piece(bare[1], *bare.span(1)) if bare and not may_name_a_file(text, "python") else None
    pieces = _plain_pieces(parts, language)
    function = pieces and _FUNCTION.match(pieces[0].text)
    if not pieces or not function or not statement(language.name).match(pieces[0].text):
        return None
    if BEFORE_A_BODY.search(parts[-1]) or may_be_in_a_literal(text, len(parts[0]), language.name):
        return None
    if len(pieces) == 1:
        return pieces[0]
    if may_name_a_file(text, language.name):
        return None
    if next_turn(outline.reply, (piece.span for piece in pieces)) is not None:
        return None
    losers = []
    for before, piece in pairwise(pieces):
        if piece.text.startswith(">>> "):
            losers.append(PassedOver(piece.span, SESSION, "not_code"))
            continue
        is_output = _is_output(piece, function[1], language)
        if not (is_output or _is_an_example(piece.text, function, wanted)):
            return None
        if (piece.tagged or not is_output) and Introduction(text, before.end, piece.start).changes_code:
            return None
        losers.append(
            PassedOver(piece.span, OUTPUT, "not_code")
            if is_output
            else PassedOver(piece.span, USAGE, "example")
        )
    lost += losers
    return pieces[0]


def _plain_pieces(parts: list[str], language: Language) -> list[Piece] | None:
    """The blocks, if each has its fences at the left edge, no other language's tag and nothing to trim."""
    pieces = []
    position = 0
    for index in range(1, len(parts), 2):
        before, inside, after = parts[index - 1 : index + 2]
        tag, _, code = inside.partition("\n")
        at_the_edge = before[-1:] in "\n" or (index == 1 and before.lstrip("\n") in (" ", "  "))
        if (
            not at_the_edge
            or after.partition("\n")[0].strip(" ")
            or (tag and NAMES.get(tag) != language.name)
        ):
            return None
        if code[-1:] != "\n" or code[-2:].isspace() or code[0].isspace() or (index > 1 and not before):
            return None
        if len(parts) > 3 and (
            code.count('"""') % 2 or code.count("'''") % 2 or "/*" in code or "<<" in code
        ):
            return None
        start = position + len(before) + len(tag) + 4
        pieces.append(Piece(code[:-1], start, start + len(code) - 1, bool(tag)))
        position = start + len(code) + 3
    return pieces if language.kind == "program" else None


def _is_output(piece: Piece, name: str, language: Language) -> bool:
    code = piece.text
    if piece.tagged and (code[0] not in "[{" or name in code or _MAY_BE_A_PART.search(code)):
        return False
    return bool(_DATA.match(code)) and not statement(language.name).search(code)


def _is_an_example(code: str, function: re.Match[str], wanted: Sequence[str]) -> bool:
    name, solution = function[1], function.string
    lines = f"\n{code}"
    if _MAY_BE_A_PART.search(code) or (" = " in code and f"  {code.partition('(')[0]}(" in solution):
        return False
    if code.partition("\n")[0] in solution or not any(name in call for call in _UNQUOTED_CALL.findall(lines)):
        return False
    assigned = set(_WORD.findall(" ".join(_SET.findall(lines))))
    if shared := {each for each in assigned if each in solution}:
        shared -= {*_WORD.findall(function[2]), *_ASSIGNED.findall(solution)} - {name}
    return assigned.isdisjoint(wanted) and not (shared and shared.intersection(_WORD.findall(solution)))
