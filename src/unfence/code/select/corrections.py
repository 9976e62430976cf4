"""Scripts and queries that cannot be joined: which of them a later one takes the place of."""

from __future__ import annotations

import re
from itertools import pairwise

from unfence.code.select.candidates import Ambiguous, CodeCandidate
from unfence.code.select.redefinitions import REPLACED

_WORD = re.compile(r"\w+")


def corrected(candidates: list[CodeCandidate]) -> list[str | None]:
    if _sums_up(candidates):
        return [*[REPLACED] * (len(candidates) - 1), None]
    return [*(REPLACED if _is_corrected(*pair) else None for pair in pairwise(candidates)), None]


def _sums_up(candidates: list[CodeCandidate]) -> bool:
    """The steps one at a time, and then the whole script."""
    *steps, whole = candidates
    if not whole.introduction.says("whole") or whole.introduction.warns:
        return False
    lines = set(map(str.strip, whole.text.split("\n"))) | {""}
    return all(
        lines.issuperset(map(str.strip, step.text.split("\n"))) or whole.find_part(step) >= 0
        for step in steps
    )


def _is_corrected(old: CodeCandidate, new: CodeCandidate) -> bool:
    if old.defined or new.defined or new.introduction.says("next_step"):
        return False
    old_words, new_words = (set(_WORD.findall(each.text.lower())) for each in (old, new))
    shared = len(old_words & new_words)
    if not new.introduction.corrects:
        # Two halves of one statement are each broken too, and whole when they are joined.
        is_alike = shared > len(old_words | new_words) / 2 and not new.introduction.warns
        return is_alike and _is_broken(old.text, old) and _is_broken(f"{old.text}\n{new.text}", old)
    builds_on = not old.provided.isdisjoint(new.needed)
    if builds_on or len(new_words) < len(old_words) / 2 or _lines(new) < _lines(old) / 2:
        raise Ambiguous([old, new], "the second corrects only a part of the first")
    is_another_verb = old.language.kind != "program" and _verb(old) != _verb(new)
    return shared >= len(old_words) / 3 and (not is_another_verb or _is_broken(old.text, old))


def _verb(candidate: CodeCandidate) -> str:
    verb = "".join(candidate.bare.lower().lstrip("( \n").split()[:1])
    return "select" if verb == "with" else verb


def _lines(candidate: CodeCandidate) -> int:
    """A query may be laid out in any way, so its statements are counted."""
    return candidate.bare.rstrip(";").count("\n" if candidate.language.is_program else ";") + 1


def _is_broken(code: str, candidate: CodeCandidate) -> bool:
    return any(flaw.kind == "syntax" for flaw in candidate.check.flaws(code))
