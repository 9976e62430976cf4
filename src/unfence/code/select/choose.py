"""Decides which pieces of a reply are the answer, by their looks and not by whether they pass.

So a broken solution stays the answer, and is refused; a valid usage example never takes its place.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from unfence.code.gates.base import Gate
from unfence.code.pieces import Piece
from unfence.code.select.candidates import PROGRAMS, CodeCandidate
from unfence.code.select.introductions import Introduction
from unfence.code.select.usage_examples import repeats, usage_examples
from unfence.errors import Problem, ReplyError
from unfence.result import PassedKind, PassedOver, Pick

_FILE_HEAD = re.compile(r"^(?:package \w|#!/|pragma solidity)", re.MULTILINE)
_PUBLIC_CLASS = re.compile(r"^public (?:\w+ )?class ", re.MULTILINE)
_BINDING_IMPORT = re.compile(r"^(?:import .* from |use \w|const .*= require\().*", re.MULTILINE)
_REPLACED = "replaced by a later block"


class Chooser:
    def __init__(self, gate: Gate, reply: str, passed_over: list[PassedOver], wanted: Sequence[str]) -> None:
        self.language = gate.language
        self.reply = reply
        self.passed_over = passed_over
        self.wanted = wanted

    def choose(self, candidates: list[CodeCandidate], pick: Pick) -> list[Piece]:
        """The pieces to join, in order; none if no piece is code."""
        if len(candidates) == 1 and not candidates[0].why_not_code():
            return [candidates[0].piece]
        end = 0
        for candidate in candidates:
            candidate.introduction = Introduction(self.reply, end, candidate.piece.start)
            end = candidate.piece.end
        candidates = self._keep(candidates, [each.why_not_code() for each in candidates], "not_code")
        if len(candidates) > 1 and pick != "all":
            candidates = self._keep(candidates, usage_examples(candidates, self.wanted), "example")
        if len(candidates) <= 1 or pick == "all":
            return [candidate.piece for candidate in candidates]
        if pick != "auto":
            largest = max(candidates, key=lambda candidate: len(candidate.piece.text))
            picked = {"first": candidates[0], "last": candidates[-1], "largest": largest}[pick]
            self._keep(
                candidates,
                [None if each is picked else f"not the {pick} block" for each in candidates],
                "not_picked",
            )
            return [picked.piece]
        candidates = self._keep(candidates, repeats(candidates), "repeat")
        if len(candidates) > 1 and self.language not in PROGRAMS:
            raise self._ambiguous(candidates, "only one can be the answer")
        for later in candidates[1:]:
            if later.continues(candidates[0]):
                raise self._ambiguous([candidates[0], later], "the second belongs somewhere inside the first")
            if later.introduction.says_wrong:
                raise self._ambiguous([candidates[0], later], "the second is said to be the wrong one")
        candidates = self._one_file(self._keep(candidates, self._replaced(candidates), "replaced"))
        return self._spliced(candidates)

    def _keep(
        self, candidates: list[CodeCandidate], reasons: Sequence[str | None], kind: PassedKind
    ) -> list[CodeCandidate]:
        kept = []
        for candidate, reason in zip(candidates, reasons, strict=True):
            if reason:
                self.passed_over.append(PassedOver(candidate.piece.span, reason, kind))
            else:
                kept.append(candidate)
        return kept

    def _replaced(self, candidates: list[CodeCandidate]) -> list[str | None]:
        """A piece is replaced if later ones define all that it does, and need nothing else of it."""
        reasons: list[str | None] = []
        defined: set[tuple[str | None, str]] = set()
        needed: set[str] = set()
        later: CodeCandidate | None = None
        said = candidates[-1].introduction  # Of the very next piece, even if that one is replaced.
        for candidate in reversed(candidates):
            own = {(candidate.piece.filename, name) for name in candidate.unique}
            if later is None:
                replaced = False
            elif candidate.defined:
                is_edited = said.says_edit and candidate.runs and not later.runs
                is_covered = own <= defined and candidate.unique == candidate.defined
                replaced = is_covered and needed.isdisjoint(candidate.provided) and not is_edited
            else:
                replaced = self._is_corrected(candidate, later, said)
            reasons.append(_REPLACED if replaced else None)
            said = candidate.introduction
            if not replaced and candidate is not candidates[0]:
                later = candidate
                defined |= own
                needed -= candidate.provided
                needed |= candidate.needed
        return reasons[::-1]

    def _is_corrected(self, script: CodeCandidate, later: CodeCandidate, said: Introduction) -> bool:
        """For code that defines nothing, only the prose can tell a second part from a second try."""
        if later.defined:
            return False
        builds_on = not script.provided.isdisjoint(later.needed | later.updated)
        if said.says_correction:
            if builds_on or later.text.count("\n") + 1 < script.text.count("\n") / 2:
                raise self._ambiguous([script, later], "the second corrects only a part of the first")
            return True
        if script.introduction.says_wrong:
            raise self._ambiguous([script, later], "the first is said to be the wrong one")
        stands_alone = not builds_on and (
            script.assigned & later.assigned
            or said.hints_at_alternative
            or said.is_parallel_to(script.introduction)
        )
        if stands_alone or said.says_alternative:
            raise self._ambiguous([script, later], "they seem to be alternatives")
        return False

    def _one_file(self, candidates: list[CodeCandidate]) -> list[CodeCandidate]:
        if len(candidates) == 1:
            return candidates
        files = {each.piece.filename for each in candidates} - {None}
        begins_again = any(_FILE_HEAD.search(each.text) for each in candidates[1:])
        classes = sum(bool(_PUBLIC_CLASS.search(each.text)) for each in candidates if self.language == "java")
        # Joined, these would declare a name twice, and the grammars would not notice.
        imports = [line for each in candidates for line in set(_BINDING_IMPORT.findall(each.text))]
        if len(files) <= 1 and not begins_again and classes <= 1 and len(imports) == len(set(imports)):
            return candidates
        holders = [each for each in candidates if self.wanted and each.defined.issuperset(self.wanted)]
        if len(holders) != 1:
            raise self._ambiguous(candidates, "they are separate files")
        return self._keep(
            candidates, [None if each is holders[0] else "another file" for each in candidates], "other_file"
        )

    def _spliced(self, candidates: list[CodeCandidate]) -> list[Piece]:
        """Puts a block that defines something again in the place of the first definition."""
        homes: dict[str, CodeCandidate] = {}
        clashes = set()
        for candidate in candidates:
            clashes |= {(homes[name], candidate) for name in candidate.unique if name in homes}
            homes |= dict.fromkeys(candidate.unique, candidate)
        # In these a second definition takes over, unless the first has run by then.
        takes_over = self.language in ("python", "bash")
        if all(takes_over and (new.runs or not old.runs) for old, new in clashes):
            return [candidate.piece for candidate in candidates]
        old, new = min(clashes, key=lambda pair: (pair[1].piece.start, pair[0].piece.start))
        outdated = [each for each in old.definitions if each.name in new.defined]
        starts = {each.start for each in outdated}
        lost = {each.name for each in old.definitions if each.start in starts} - new.defined
        extent = old.gate.extent(old.text, outdated[0])
        is_plain = len(clashes) == len(starts) == 1 and not lost and old.text == old.piece.text
        if extent is None or not is_plain or (new.imported and not takes_over):
            raise self._ambiguous([old, new], "they define some of the same names")
        start, end = extent
        before, gone, after = (
            old.piece.part(self.reply, *span)
            for span in ((0, start), (start, end), (end, len(old.piece.text)))
        )
        self.passed_over.append(PassedOver(gone.span, _REPLACED, "replaced"))
        parts = {old: [before, new.piece, after], new: []}
        return [piece for each in candidates for piece in parts.get(each, [each.piece]) if piece.text]

    def _ambiguous(self, candidates: list[CodeCandidate], reason: str) -> ReplyError:
        message = f"there are {len(candidates)} blocks of {self.language}, and {reason} (send one block)"
        return ReplyError("ambiguous", [Problem.at(self.reply, candidates[1].piece.start, message)])
