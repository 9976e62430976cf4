"""The way of a reply for a JSON target: find, read, choose, fit, validate."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from unfence.data import fast
from unfence.data.coerce.coercer import Coercer, needs_repairs
from unfence.data.coerce.validate import TypeValidator
from unfence.data.select.candidate import Candidate
from unfence.data.select.choose import Selection, choose
from unfence.data.select.expected import Expected
from unfence.data.select.json_values import JsonValues
from unfence.data.select.lone_scalars import escaped_json, sole_scalar
from unfence.data.select.rules import OF_A_PICKED_VALUE, OF_THE_REPLY, OF_THE_VALUE, apply_rules
from unfence.data.select.search import Search
from unfence.data.syntax.faults import Cut
from unfence.errors import Problem, ReplyError
from unfence.reply.markers import BOX
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.reply.reasoning import Aside
from unfence.reply.scan import blanked
from unfence.result import Limits, Span, Trail
from unfence.schema.shape import Shape

if TYPE_CHECKING:
    from unfence.data.words.cue import Cue
    from unfence.data.words.verdicts import VerdictReader

_SAFE_DEPTH = 16


class DataReader:
    """All that is derived from one JSON target."""

    def __init__(self, coercer: Coercer) -> None:
        self.coercer = coercer
        self.validator = coercer.validator
        self.shape = coercer.shape
        self.expected = Expected(self.shape, self.validator.schema)
        self.cue = _cue_of(self.shape)
        self.code_fields = [shape.code for shape in self.shape.everything() if shape.code]
        # A type's exact test already refuses infinity and extra depth, unless part of the type is open.
        self._bounded = not self.validator.plain and _is_bounded(self.shape)
        self._validate_text = (
            self.validator.validate_text if isinstance(self.validator, TypeValidator) else None
        )

    def read_clean(self, reply: str, context: Any, limits: Limits) -> tuple[Any, int, int, bool] | None:
        """What the fast path reads: the value, its start and end, and whether it has changes to list."""
        clean = None if self.cue else fast.read_clean(reply, self.expected)
        if clean is None:
            return None
        value, text, start, end, has_changes = clean
        is_bounded = self._bounded and limits.depth >= _SAFE_DEPTH
        if not (is_bounded or fast.is_within_bounds(value, text, limits.depth)):
            return None
        if not self.coercer.is_exact(value):
            return None
        if self._validate_text:
            try:
                value = self._validate_text(text, context=context)
            except ValueError:
                return None
        return value, start, end, has_changes

    def read(self, outline: Outline, reading: Reading, trail: Trail) -> Any:
        if outline.lone_closer_end is not None:
            self._refuse_closer_in_value(outline.reply, outline.lone_closer_end, reading)
        find = partial(self._after_cue, self.cue) if self.cue else self._in_any_form
        chosen = find(outline, reading, trail)
        trail.span = chosen.span
        trail.repairs += chosen.repairs
        apply_rules(OF_THE_VALUE, Selection(outline, self.expected, chosen))
        if chosen.repairs and not reading.repair:
            cut = any(each.name == "missing_closer" for each in chosen.repairs)
            raise needs_repairs("truncated" if cut else "syntax", chosen.repairs, outline.reply)
        return self.coercer.coerce(chosen.value, chosen.place, outline.reply, reading, trail)

    def _after_cue(self, cue: Cue, outline: Outline, reading: Reading, trail: Trail) -> Candidate:
        """Without the cue, only a reply that is nothing but the answer counts."""
        if narrowed := cue.narrowed(outline):
            return cue.text_after(narrowed) or self._in_any_form(narrowed, reading, trail)
        try:
            if outline.is_whole((chosen := self._in_any_form(outline, reading, trail)).span):
                return chosen
        except ReplyError as error:
            if error.kind != "no_answer":
                raise
        raise cue.refusal(outline, outline.said.start)

    def _in_any_form(self, outline: Outline, reading: Reading, trail: Trail) -> Candidate:
        if self._verdicts is None:
            return self._in_notation(outline, reading, trail)
        return self._verdicts.choose(
            outline, reading.pick, trail, partial(self._in_notation, outline, reading, trail)
        )

    def _in_notation(self, outline: Outline, reading: Reading, trail: Trail) -> Candidate:
        if scalar := sole_scalar(outline, repair=reading.repair) or escaped_json(outline, self.shape):
            return scalar
        if "<" in outline.text and not self.expected.takes_scalar:
            outline = _without_box(outline)
        candidates = Search(outline, self.expected, reading).candidates(trail)
        selection = choose(candidates, outline, self.expected, reading.pick, trail)
        trail.span = selection.chosen.span
        if not selection.chosen.fault:
            apply_rules(OF_THE_REPLY if reading.pick == "auto" else OF_A_PICKED_VALUE, selection)
        return selection.chosen

    @cached_property
    def _verdicts(self) -> VerdictReader | None:
        if not (self.expected.takes_scalar or len(self.shape.fields) == 1):
            return None
        from unfence.data.words.verdicts import VerdictReader

        return VerdictReader.of(self.shape, self.cue.words if self.cue else None)

    def _refuse_closer_in_value(self, reply: str, closer_end: int, reading: Reading) -> None:
        """If the closer may stand in a string, what follows it may be a piece of that value."""
        for each in JsonValues(Outline(reply, reply), self.expected, reading).opening_before(closer_end):
            if closer_end <= each.span.end and (not each.fault or isinstance(each.fault, Cut)):
                problem = Problem.at(reply, each.span.start, "the reasoning ends inside this value")
                raise ReplyError("truncated" if each.fault else "ambiguous", [problem], reply)


def _without_box(outline: Outline) -> Outline:
    """Box tokens around whole lines are only a wrapper."""
    tokens = [Aside(*token.span()) for token in re.finditer(BOX, outline.text)]
    if not (len(tokens) == 2 and outline.stands_alone(Span(tokens[0].start, tokens[1].end))):
        return outline
    return replace(
        outline, text=blanked(outline.text, tokens), asides=tuple(sorted([*outline.asides, *tokens]))
    )


def _cue_of(shape: Shape) -> Cue | None:
    if not any(each.cue for each in shape.everything()):
        return None
    from unfence.data.words.cue import Cue

    return Cue.of(shape)


def _is_bounded(root: Shape) -> bool:
    level = {root}
    for _ in range(_SAFE_DEPTH):
        if any(shape.kind == "any" for shape in level):
            return False
        level = {part for shape in level for part in shape.parts()}
    return not level
