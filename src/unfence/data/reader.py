"""The way of a reply for a JSON target: find, read, choose, fit, validate."""

from __future__ import annotations

from typing import Any

from unfence.data import fast
from unfence.data.coerce.coercer import Coercer, needs_repairs
from unfence.data.coerce.validate import TypeValidator
from unfence.data.select import lone_scalars
from unfence.data.select.choose import Selection, choose
from unfence.data.select.expected import Expected
from unfence.data.select.json_values import JsonValues
from unfence.data.select.rules import apply_rules
from unfence.data.select.search import Search
from unfence.data.syntax.faults import Cut
from unfence.errors import Problem, ReplyError
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.result import Limits, Trail
from unfence.schema.shape import Shape

_SAFE_DEPTH = 16


class DataReader:
    """All that is derived from one JSON target."""

    def __init__(self, coercer: Coercer) -> None:
        self.coercer = coercer
        self.validator = coercer.validator
        self.shape = coercer.shape
        self.expected = Expected(self.shape, self.validator.schema)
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
        clean = fast.read_clean(reply, self.expected, repair)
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
        selection = self._select(outline, reading, trail)
        chosen = selection.chosen
        trail.span = chosen.span
        trail.repairs += chosen.repairs
        apply_rules(selection, reading.pick)
        if chosen.repairs and not reading.repair:
            cut = any(each.name == "missing_closer" for each in chosen.repairs)
            raise needs_repairs("truncated" if cut else "syntax", chosen.repairs, outline.reply)
        return self.coercer.coerce(chosen.value, chosen.place, outline.reply, reading, trail)

    def _select(self, outline: Outline, reading: Reading, trail: Trail) -> Selection:
        expected, repair = self.expected, reading.repair
        if outline.lone_closer_end is not None:
            self._refuse_closer_in_value(outline.reply, outline.lone_closer_end, reading)
        if scalar := lone_scalars.whole_scalar(outline.text, self.shape, repair=repair):
            return Selection(outline, expected, scalar)
        found = Search(outline, expected, reading).candidates(trail)
        if expected.takes_scalar:
            found += lone_scalars.fenced_scalars(outline, repair=repair)
            found += lone_scalars.labels_on_lines(outline.text, self.shape)
            found.sort(key=lambda candidate: candidate.span)
        return choose(found, outline, expected, reading.pick, trail)

    def _refuse_closer_in_value(self, reply: str, closer_end: int, reading: Reading) -> None:
        """If the closer may stand in a string, what follows it may be a piece of that value."""
        for each in JsonValues(Outline(reply, reply), self.expected, reading).opening_before(closer_end):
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
