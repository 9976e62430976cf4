"""Decides which pieces of a reply are the answer, by their looks and not by whether they pass.

So a broken solution stays the answer, and is refused; a valid usage example never takes its place.
The prose is asked only where structure alone would refuse, or for a further reason to refuse. So in a
language whose words are not known, the outcome is the same or a refusal.
"""

from __future__ import annotations

from collections.abc import Sequence

from unfence.code.pieces import Piece
from unfence.code.select.candidates import Ambiguous, CodeCandidate
from unfence.code.select.corrections import corrected
from unfence.code.select.introductions import Introduction
from unfence.code.select.joining import (
    are_separate_files,
    first_apart,
    refuse_if_denied,
    refuse_if_run_together,
)
from unfence.code.select.redefinitions import replaced, require_evidence, spliced
from unfence.code.select.repeats import repeats
from unfence.code.select.usage_examples import FRAGMENT, HANDS_OVER, NOT_CODE, usage_examples
from unfence.errors import Problem, ReplyError
from unfence.reply.phrases import says
from unfence.result import PassedKind, PassedOver, Pick

_LONGEST_AFTERWORD = 300


class Chooser:
    def __init__(self, reply: str, passed_over: list[PassedOver], wanted: Sequence[str]) -> None:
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
        if len(candidates) <= 1 or pick == "all":
            return [candidate.piece for candidate in candidates]
        if pick != "auto":
            return [self._picked(candidates, pick).piece]
        try:
            return self._answer(candidates)
        except Ambiguous as doubt:
            second = doubt.candidates[1]
            blocks = f"{len(doubt.candidates)} blocks of {second.language.name}"
            message = f"there are {blocks}, and {doubt.reason} (send one block)"
            raise ReplyError("ambiguous", [Problem.at(self.reply, second.piece.start, message)]) from None

    def _picked(self, candidates: list[CodeCandidate], pick: Pick) -> CodeCandidate:
        candidates = self._without_examples(candidates, usage_examples(candidates, self.wanted))
        largest = max(candidates, key=lambda candidate: len(candidate.piece.text))
        picked = {"first": candidates[0], "last": candidates[-1], "largest": largest}[pick]
        reasons = [None if each is picked else f"not the {pick} block" for each in candidates]
        return self._keep(candidates, reasons, "not_picked")[0]

    def _answer(self, candidates: list[CodeCandidate]) -> list[Piece]:
        candidates = self._of_one_named_file(candidates)
        candidates = self._keep(candidates, repeats(candidates), "repeat")
        if len(candidates) > 1:
            reasons = usage_examples(candidates, self.wanted)
            _refuse_if_needed(candidates, reasons)
            candidates = self._without_examples(candidates, reasons)
        if len(candidates) == 1:
            return [candidates[0].piece]
        if candidates[0].language.is_program:
            return self._program(candidates)
        if candidates[0].language.kind == "query":
            candidates = self._without_replaced(candidates, corrected(candidates))
        if len(candidates) > 1:
            raise Ambiguous(candidates, "only one can be the answer")
        return [candidates[0].piece]

    def _program(self, candidates: list[CodeCandidate]) -> list[Piece]:
        for later in candidates[1:]:
            if later.continues(candidates[0]):
                raise Ambiguous([candidates[0], later], "the second belongs somewhere inside the first")
            if later.introduction.warns or says("marked_wrong", later.text[:60]):
                raise Ambiguous([candidates[0], later], "the second is said to be the wrong one")
        if require_evidence(candidates):
            candidates = self._without_replaced(candidates, replaced(candidates))
        needs_corrections = len(candidates) > 1 and first_apart(candidates, self.wanted) is not None
        if needs_corrections:
            candidates = self._without_replaced(candidates, corrected(candidates))
        if len(candidates) > 1 and are_separate_files(candidates):
            candidates = self._holder([[each] for each in candidates])
        if len(candidates) == 1:
            return [candidates[0].piece]
        if apart := first_apart(candidates, self.wanted):
            pair = candidates[:2] if apart is candidates[0] else [candidates[0], apart]
            raise Ambiguous(pair, "nothing shows that they are one program")
        refuse_if_denied(candidates, corrected=needs_corrections)
        refuse_if_run_together(candidates)
        return spliced(candidates, self.reply, self.passed_over)

    def _of_one_named_file(self, candidates: list[CodeCandidate]) -> list[CodeCandidate]:
        """A block without a name goes with the file before it."""
        names = [each.piece.filename for each in candidates]
        if len(set(names) - {None}) < 2:
            return candidates
        files: dict[str | None, list[CodeCandidate]] = {}
        current = None
        for name, each in zip(names, candidates, strict=True):
            current = name or current
            files.setdefault(current, []).append(each)
        return self._holder(list(files.values()))

    def _holder(self, files: list[list[CodeCandidate]]) -> list[CodeCandidate]:
        """Of several files, the one that defines all that is wanted."""
        wanted = set(self.wanted)
        holders = [
            file for file in files if wanted and wanted <= set().union(*(each.defined for each in file))
        ]
        if len(holders) != 1:
            raise Ambiguous([file[0] for file in files], "they are separate files")
        others = [each for file in files if file is not holders[0] for each in file]
        self._keep(others, ["another file"] * len(others), "other_file")
        return holders[0]

    def _without_examples(
        self, candidates: list[CodeCandidate], reasons: list[str | None]
    ) -> list[CodeCandidate]:
        for each, reason in zip(candidates, reasons, strict=True):
            if reason:
                kind: PassedKind = "not_code" if reason in NOT_CODE else "example"
                self.passed_over.append(PassedOver(each.piece.span, reason, kind))
        return [each for each, reason in zip(candidates, reasons, strict=True) if not reason]

    def _without_replaced(
        self, candidates: list[CodeCandidate], reasons: list[str | None]
    ) -> list[CodeCandidate]:
        end = candidates[-1].piece.end
        if says("retraction", self.reply[end : end + _LONGEST_AFTERWORD]):
            raise Ambiguous(candidates, "the last seems to be taken back")
        return self._keep(candidates, reasons, "replaced")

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


def _refuse_if_needed(candidates: list[CodeCandidate], reasons: list[str | None]) -> None:
    """What seems to be only about the answer may yet correct it, complete it, or be the answer."""
    first = reasons.index(None)
    answer = candidates[first]
    lines = set(map(str.strip, answer.text.split("\n"))) if FRAGMENT in reasons[:first] else set()
    for each, reason in zip(candidates[:first], reasons, strict=False):
        is_outdone = reason != FRAGMENT or lines.issuperset(map(str.strip, each.text.split("\n")))
        if not (is_outdone or answer.piece.tagged > each.piece.tagged or answer.introduction.offers_another):
            raise Ambiguous([each, answer], "nothing shows which is the answer")
    for each, reason in zip(candidates[first:], reasons[first:], strict=True):
        said = each.introduction
        if reason == HANDS_OVER and not (said.says("example") or said.says("optional")):
            raise Ambiguous([answer, each], "the second may be a part of the first, or only an example")
        if (reason and said.changes_code) or (reason == FRAGMENT and not said.says("optional")):
            raise Ambiguous([answer, each], "the second seems to change a part of the first")
