"""When a later block defines a name again: whether it may replace the earlier one, and how."""

from __future__ import annotations

import re

from unfence.code.elision import elisions
from unfence.code.pieces import Piece
from unfence.code.select.candidates import Ambiguous, CodeCandidate
from unfence.code.select.statements import Statement
from unfence.result import PassedOver

REPLACED = "replaced by a later block"
_EMPTY_BODY = re.compile(
    r"(?>(?:@.*\n)*)[^{\n]*?\)[^{:\n]*+[:{](?>(?:[\s\"]|pass\b|\.\.\.|raise NotImplementedError.*)*)\}?;?\s*+"
)


def require_evidence(candidates: list[CodeCandidate]) -> bool:
    """Raises unless each redefinition is offered as one or loses nothing. Tells whether there is one."""
    homes: dict[str, CodeCandidate] = {}
    is_any = False
    for new in candidates:
        for old in dict.fromkeys(homes[name] for name in sorted(new.unique) if name in homes):
            is_any = True
            if not new.introduction.offers_another and _differs(old, new):
                raise Ambiguous([old, new], "they define the same name in different ways")
        homes |= dict.fromkeys(new.unique, new)
    return is_any


def _differs(old: CodeCandidate, new: CodeCandidate) -> bool:
    kept = {each.text for each in new.statements}
    earlier = (each for name in new.unique | new.assigned for each in old.setters.get(name, ()))
    if any(each.text not in kept and not (each.defined and _is_unfinished(each, old)) for each in earlier):
        return True
    return bool(new.actions) and not old.actions <= new.actions


def _is_unfinished(definition: Statement, home: CodeCandidate) -> bool:
    if _EMPTY_BODY.fullmatch(definition.bare):
        return True
    if len(home.definitions) == 1 and elisions(home.text, home.language.name):
        return True
    return any(flaw.kind == "syntax" for flaw in home.check.flaws(definition.text))


def replaced(candidates: list[CodeCandidate]) -> list[str | None]:
    """A piece is replaced if later ones define all that it does, and nothing else of it would be missed."""
    reasons: list[str | None] = []
    defined: set[str] = set()
    needed: set[str] = set()
    later_acts = False
    unseen: list[CodeCandidate] = []  # What they need is slow to find, and is seldom asked.
    for candidate in reversed(candidates):
        is_covered = bool(candidate.defined) and candidate.defined <= defined & candidate.unique
        if is_covered and (candidate.provided or candidate.actions):
            for later in unseen:
                needed -= later.provided
                needed |= later.needed
                later_acts = later_acts or later.runs
            unseen.clear()
        if is_covered and needed.isdisjoint(candidate.provided) and (later_acts or not candidate.actions):
            reasons.append(REPLACED)
            continue
        reasons.append(None)
        defined |= candidate.unique
        unseen.append(candidate)
    return reasons[::-1]


def spliced(candidates: list[CodeCandidate], reply: str, passed_over: list[PassedOver]) -> list[Piece]:
    """Puts a block that defines something again in the place of the first definition."""
    homes: dict[str, CodeCandidate] = {}
    clashes = set()
    for candidate in candidates:
        clashes |= {(homes[name], candidate) for name in candidate.unique if name in homes}
        homes |= dict.fromkeys(candidate.unique, candidate)
    # A second definition takes over only if the first has not run by then.
    takes_over = candidates[0].language.redefines
    if all(
        takes_over and not (old.actions and new.actions) and (new.runs or not old.runs)
        for old, new in clashes
    ):
        return [candidate.piece for candidate in candidates]
    old, new = min(clashes, key=lambda pair: (pair[1].piece.start, pair[0].piece.start))
    outdated = [each for each in old.definitions if each.name in new.defined]
    starts = {each.start for each in outdated}
    lost = {each.name for each in old.definitions if each.start in starts} - new.defined
    extent = old.check.extent(old.text, outdated[0])
    is_plain = len(clashes) == len(starts) == 1 and not lost and old.text == old.piece.text
    if extent is None or not is_plain or (new.imported and not takes_over) or (old.actions and new.actions):
        raise Ambiguous([old, new], "they define some of the same names")
    start, end = extent
    before, gone, after = (
        old.piece.part(reply, *span) for span in ((0, start), (start, end), (end, len(old.piece.text)))
    )
    passed_over.append(PassedOver(gone.span, REPLACED, "replaced"))
    parts = {old: [before, new.piece, after], new: []}
    return [piece for each in candidates for piece in parts.get(each, [each.piece]) if piece.text]
