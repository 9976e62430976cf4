"""The way of a reply for a JSON target: find, read, choose, fit, validate."""

from __future__ import annotations

from typing import Any

from unfence.data import fast
from unfence.data.coerce.coercer import Coercer, needs_repairs
from unfence.data.coerce.validate import TypeValidator
from unfence.data.select import lone_scalars
from unfence.data.select.candidate import Candidate
from unfence.data.select.choose import choose
from unfence.data.select.find import find_candidates, values_in
from unfence.data.select.sought import Sought
from unfence.data.syntax.faults import Cut
from unfence.errors import Problem, ReplyError
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.result import Limits, Pick, Trail
from unfence.schema.shape import Shape

_SAFE_DEPTH = 16


class DataReader:
    """All that is derived from one JSON target."""

    def __init__(self, coercer: Coercer) -> None:
        self.coercer = coercer
        self.validator = coercer.validator
        self.shape = coercer.shape
        self.sought = Sought(self.shape)
        self.keys = self.sought.keys
        self.code_fields = [shape.code for shape in self.shape.everything() if shape.code]
        # A type's exact test already refuses infinity and extra depth, unless part of the type is open.
        self._bounded = not self.validator.plain and _is_bounded(self.shape)
        self._validate_text = (
            self.validator.validate_text if isinstance(self.validator, TypeValidator) else None
        )

    def read_clean(
        self, reply: str, context: Any, limits: Limits, repair: bool
    ) -> tuple[Any, int, int] | None:
        """The value of a reply that the fast path can read and its span, or None."""
        clean = fast.read_clean(reply, self.sought, repair)
        if clean is None:
            return None
        value, text, start, end = clean
        if not (self._bounded and limits.depth >= _SAFE_DEPTH) and not fast.is_within_bounds(
            value, text, limits.depth
        ):
            return None
        if not self.coercer.is_exact(value):
            return None
        if self._validate_text:
            try:
                value = self._validate_text(text, context=context)
            except ValueError:
                return None
        return value, start, end

    def read(self, outline: Outline, reading: Reading, trail: Trail) -> Any:
        pick, repair, limits = reading.pick, reading.repair, reading.limits
        candidate = self._candidate(outline, pick, repair, limits, trail)
        trail.span = candidate.span
        trail.repairs += candidate.repairs
        fault = candidate.fault
        if not fault and outline.cut and not _is_closed_and_last(candidate, outline.text):
            fault = Cut(len(outline.text.rstrip()), "the reply reached the token limit")
        if not fault and outline.unknown_ending and not _has_closing_mark(candidate, outline.text):
            fault = Cut(len(outline.text.rstrip()), "the reply ended for an unknown reason, perhaps early")
        if fault:
            raise ReplyError(
                fault.kind, [Problem.at(outline.reply, fault.offset, fault.message)], outline.reply
            )
        if candidate.repairs and not repair:
            cut = any(each.name == "missing_closer" for each in candidate.repairs)
            raise needs_repairs("truncated" if cut else "syntax", candidate.repairs, outline.reply)
        return self.coercer.coerce(candidate.value, candidate.place, outline.reply, reading, trail)

    def _candidate(
        self, outline: Outline, pick: Pick, repair: bool, limits: Limits, trail: Trail
    ) -> Candidate:
        if outline.lone_closer_end is not None:
            self._refuse_closer_in_value(outline.reply, outline.lone_closer_end, limits)
        if scalar := lone_scalars.whole_scalar(outline.text, self.shape, repair=repair):
            return scalar
        found = find_candidates(outline, self.sought, limits.depth, trail, repair=repair)
        if self.sought.takes_scalar:
            found += lone_scalars.fenced_scalars(outline.text, repair=repair)
            found += lone_scalars.labels_on_lines(outline.text, self.shape)
            found.sort(key=lambda candidate: candidate.span)
        return choose(found, outline, self.sought, pick, trail, self.validator.schema)

    def _refuse_closer_in_value(self, reply: str, closer_end: int, limits: Limits) -> None:
        """If the closer may stand in a string, what follows it may be a piece of that value."""
        for each in values_in(reply, closer_end, self.sought, limits.depth):
            if closer_end <= each.span.end and (not each.fault or isinstance(each.fault, Cut)):
                problem = Problem.at(reply, each.span.start, "the reasoning ends inside this value")
                raise ReplyError("truncated" if each.fault else "ambiguous", [problem], reply)


def _is_bounded(root: Shape) -> bool:
    level = {root}
    for _ in range(_SAFE_DEPTH):
        if any(shape.kind == "any" for shape in level):
            return False
        level = {part for shape in level for part in shape.parts()}
    return not level


def _has_closing_mark(candidate: Candidate, text: str) -> bool:
    if candidate.is_run or _lacks_its_end(candidate):
        return False
    return _is_closed(candidate) or "```" in text[candidate.span.end :]


def _is_closed_and_last(candidate: Candidate, text: str) -> bool:
    rest = text[candidate.span.end :].strip()
    return not _lacks_its_end(candidate) and (rest == "```" or (_is_closed(candidate) and not rest))


def _lacks_its_end(candidate: Candidate) -> bool:
    return candidate.open_ended or any(repair.name == "missing_closer" for repair in candidate.repairs)


def _is_closed(candidate: Candidate) -> bool:
    place = candidate.place
    return place.parts is not None or place.body is not None or place.end < candidate.span.end
