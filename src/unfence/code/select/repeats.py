"""An explanation quotes the code again, whole or a few lines at a time."""

from __future__ import annotations

from unfence.code.select.candidates import Ambiguous, CodeCandidate
from unfence.languages import statement

_MOST_TRIES = 8


def repeats(candidates: list[CodeCandidate]) -> list[str | None]:
    if (
        len(candidates) == 2
        and candidates[0].language.kind != "query"
        and candidates[1].piece.text.partition("\n")[0].strip() not in candidates[0].piece.text
    ):
        return [None, None]
    seen: list[str] = []
    starts: dict[str, list[int]] = {}
    wholes: dict[str, CodeCandidate] = {}
    homes: dict[str, CodeCandidate] = {}
    reasons: list[str | None] = []
    for candidate in candidates:
        lines = [line.rstrip() for line in candidate.piece.text.split("\n") if line.strip()]
        if same := wholes.get(candidate.piece.text):
            # Among other steps, a step that is given twice runs twice.
            is_a_step = candidate.language.is_program and len(wholes) > 1 and not same.defined and same.runs
            is_repeat = not is_a_step and all(homes[name] is same for name in same.defined)
        elif len(wholes) > 1 and seen == lines:
            # The model has joined the blocks itself.
            reasons = ["given again in a later block"] * len(reasons)
            seen, starts, wholes, is_repeat = [], {}, {}, False
        else:
            tries = starts.get(lines[0].lstrip(), [])[-_MOST_TRIES:]
            is_repeat = any(_same(seen[at : at + len(lines)], lines) for at in tries)
            is_repeat = is_repeat or _is_inside(candidate, candidates[0])
            if is_repeat and candidate.introduction.corrects:
                raise Ambiguous([candidates[0], candidate], "the second corrects only a part of the first")
        reasons.append("repeats earlier code" if is_repeat else None)
        if not is_repeat:
            wholes[candidate.piece.text] = candidate
            homes |= dict.fromkeys(candidate.defined, candidate)
            for line in lines:
                starts.setdefault(line.lstrip(), []).append(len(seen))
                seen.append(line)
    return reasons


def _is_inside(part: CodeCandidate, query: CodeCandidate) -> bool:
    """The same query in another layout, or a clause of it. A subquery may be meant as a shorter version."""
    at = query.find_part(part)
    return at >= 0 and (part.tokens == query.tokens or not statement(part.language.name).match(part.text))


def _same(earlier: list[str], lines: list[str]) -> bool:
    """The same lines, all moved by the same amount: in Python, moving one of them changes the code."""
    if len(earlier) != len(lines):
        return False
    pairs = list(zip(earlier, lines, strict=True))
    return all(a.lstrip() == b.lstrip() for a, b in pairs) and len({len(a) - len(b) for a, b in pairs}) == 1
