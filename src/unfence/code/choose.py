"""Decides which pieces of a reply are the answer, by their looks and not by whether they pass.

So a broken solution stays the answer, and is refused; a valid usage example never takes its place.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from unfence.code.asides import asides, repeats, says_correction
from unfence.code.candidates import PROGRAMS, Candidate
from unfence.code.gates.base import Gate
from unfence.code.pieces import Piece
from unfence.errors import Problem, ReplyError
from unfence.result import PassedOver, Pick

_FILE_HEAD = re.compile(r"^(?:package \w|#!/|pragma solidity)", re.MULTILINE)
_PUBLIC_CLASS = re.compile(r"^public (?:\w+ )?class ", re.MULTILINE)
_SAYS_ALTERNATIVE = re.compile(
    r"(?im)\b(?:alternative|another (?:way|option|approach)|(?:option|method|approach) (?:2|B|two)|can also"
    r"|instead)|^\W*or\b"
)
_SAYS_OUTDATED = re.compile(
    r"(?i)(?:\b(?:old|buggy|wrong|incorrect|broken|bad) (?:version|code|one|way|approach)\b[^.,\n]{0,20}"
    r"|\binstead of(?: this)?|\b(?:don't|do not|never) (?:do|write|use) this|^\W*before):\W*\w*\W*\Z",
    re.MULTILINE,
)
_INTRODUCTION = 200
_REPLACED = "replaced by a later block"


class Chooser:
    def __init__(self, gate: Gate, reply: str, passed_over: list[PassedOver], wanted: Sequence[str]) -> None:
        self.language = gate.language
        self.reply = reply
        self.passed_over = passed_over
        self.wanted = wanted

    def choose(self, candidates: list[Candidate], pick: Pick) -> list[Piece]:
        """The pieces to join, in order; none if no piece is code."""
        if len(candidates) == 1 and not candidates[0].why_not_code():
            return [candidates[0].piece]
        end = 0
        for candidate in candidates:
            start = candidate.piece.start
            candidate.introduction = self.reply[max(end, start - _INTRODUCTION) : start]
            end = candidate.piece.end
        candidates = self._keep(candidates, [each.why_not_code() for each in candidates])
        if len(candidates) > 1 and pick != "all":
            candidates = self._keep(candidates, asides(candidates, self.wanted))
        if len(candidates) <= 1 or pick == "all":
            return [candidate.piece for candidate in candidates]
        if pick != "auto":
            largest = max(candidates, key=lambda candidate: len(candidate.piece.text))
            picked = {"first": candidates[0], "last": candidates[-1], "largest": largest}[pick]
            self._keep(
                candidates, [None if each is picked else f"not the {pick} block" for each in candidates]
            )
            return [picked.piece]
        candidates = self._keep(candidates, repeats(candidates))
        if len(candidates) > 1 and self.language not in PROGRAMS:
            raise self._ambiguous(candidates, "only one can be the answer")
        for later in candidates[1:]:
            if later.continues(candidates[0]):
                raise self._ambiguous([candidates[0], later], "the second belongs somewhere inside the first")
            if _SAYS_OUTDATED.search(later.introduction) and not says_correction(later):
                raise self._ambiguous([candidates[0], later], "the second is said to be the wrong one")
        candidates = self._one_file(self._keep(candidates, self._replaced(candidates)))
        # In these a second definition simply takes over, so the blocks can stay whole.
        if self.language in ("python", "bash") or len(candidates) == 1:
            return [candidate.piece for candidate in candidates]
        return self._spliced(candidates)

    def _keep(self, candidates: list[Candidate], reasons: Sequence[str | None]) -> list[Candidate]:
        kept = []
        for candidate, reason in zip(candidates, reasons, strict=True):
            if reason:
                self.passed_over.append(PassedOver(candidate.piece.span, reason))
            else:
                kept.append(candidate)
        return kept

    def _replaced(self, candidates: list[Candidate]) -> list[str | None]:
        """A piece is replaced if later ones define all that it does, and need nothing else of it."""
        reasons: list[str | None] = []
        defined: set[tuple[str | None, str]] = set()
        needed: set[str] = set()
        later: Candidate | None = None
        for candidate in reversed(candidates):
            own = {(candidate.piece.filename, name) for name in candidate.defined}
            if own:
                replaced = own <= defined and needed.isdisjoint(candidate.provided)
            else:
                replaced = later is not None and self._is_corrected(candidate, later)
            reasons.append(_REPLACED if replaced else None)
            if not replaced and candidate is not candidates[0]:
                later = candidate
                defined |= own
                needed -= candidate.provided
                needed |= candidate.needed
        return reasons[::-1]

    def _is_corrected(self, script: Candidate, later: Candidate) -> bool:
        """For code that defines nothing, only the prose can tell a second part from a second try."""
        if later.defined or not script.provided.isdisjoint(later.needed):
            return False
        if says_correction(later):
            return True
        starts_over = script.assigned and script.assigned == later.assigned
        if starts_over or _SAYS_ALTERNATIVE.search(later.introduction):
            raise self._ambiguous([script, later], "they seem to be alternatives")
        return False

    def _one_file(self, candidates: list[Candidate]) -> list[Candidate]:
        files = {each.piece.filename for each in candidates} - {None}
        begins_again = any(_FILE_HEAD.search(each.text) for each in candidates[1:])
        classes = sum(bool(_PUBLIC_CLASS.search(each.text)) for each in candidates if self.language == "java")
        if len(files) <= 1 and not begins_again and classes <= 1:
            return candidates
        holders = [each for each in candidates if self.wanted and each.defined.issuperset(self.wanted)]
        if len(holders) != 1:
            raise self._ambiguous(candidates, "they are separate files")
        return self._keep(candidates, [None if each is holders[0] else "another file" for each in candidates])

    def _spliced(self, candidates: list[Candidate]) -> list[Piece]:
        """Puts a block that defines something again in the place of the first definition."""
        homes: dict[str, Candidate] = {}
        clashes = set()
        for candidate in candidates:
            clashes |= {(homes[name], candidate) for name in candidate.defined if name in homes}
            homes |= dict.fromkeys(candidate.defined, candidate)
        if not clashes:
            return [candidate.piece for candidate in candidates]
        old, new = min(clashes, key=lambda pair: (pair[1].piece.start, pair[0].piece.start))
        spans = {(each.start, each.end) for each in old.definitions if each.name in new.defined}
        start, end = min(spans)
        lost = {each.name for each in old.definitions if each.start == start} - new.defined
        if len(clashes) > 1 or len(spans) > 1 or lost or new.imported or old.text != old.piece.text:
            raise self._ambiguous([old, new], "they define some of the same names")
        before, gone, after = (
            old.piece.part(self.reply, *span)
            for span in ((0, start), (start, end), (end, len(old.piece.text)))
        )
        self.passed_over.append(PassedOver(gone.span, _REPLACED))
        parts = {old: [before, new.piece, after], new: []}
        return [piece for each in candidates for piece in parts.get(each, [each.piece]) if piece.text]

    def _ambiguous(self, candidates: list[Candidate], reason: str) -> ReplyError:
        message = f"there are {len(candidates)} blocks of {self.language}, and {reason}; send one block"
        return ReplyError("ambiguous", [Problem.at(self.reply, candidates[1].piece.start, message)])
