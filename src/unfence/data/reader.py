"""The way of a reply for a JSON target: find, read, choose, fit, validate."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from unfence.data.coerce.coercer import Coercer, needs_repairs
from unfence.data.fast import FastReader
from unfence.data.select.candidate import Candidate
from unfence.data.select.choose import Selection, choose
from unfence.data.select.expected import Expected
from unfence.data.select.json_values import JsonValues
from unfence.data.select.lone_scalars import sole_scalar
from unfence.data.select.rules import OF_THE_VALUE, apply_rules, rules_for
from unfence.data.select.search import Search
from unfence.data.syntax.faults import Cut
from unfence.errors import Problem, ReplyError
from unfence.reply.markers import BOX
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.reply.reasoning import Aside
from unfence.reply.scan import blanked
from unfence.result import Span, Trail
from unfence.schema.shape import Shape

if TYPE_CHECKING:
    from unfence.data.words.cue import Cue
    from unfence.data.words.verdicts import VerdictReader


class DataReader:
    """All that is derived from one JSON target."""

    def __init__(self, coercer: Coercer) -> None:
        self.coercer = coercer
        self.validator = coercer.validator
        self.shape = coercer.shape
        self.expected = Expected(self.shape, self.validator.schema)
        self.cue = _cue_of(self.shape)
        self.code_fields = [shape.code for shape in self.shape.everything() if shape.code]
        self.read_clean = (lambda *_: None) if self.cue else FastReader(coercer, self.expected).read

    def read(self, outline: Outline, reading: Reading, trail: Trail) -> Any:
        if outline.lone_closer_end is not None:
            self._refuse_closer_in_value(outline.reply, outline.lone_closer_end, reading)
        find = partial(self._after_cue, self.cue) if self.cue else self._in_any_form
        chosen = find(outline, reading, trail)
        trail.span = chosen.span
        trail.repairs += chosen.repairs
        if chosen.fault or chosen.open_ended or outline.cut or outline.unknown_ending:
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
        if scalar := sole_scalar(outline, self.shape, repair=reading.repair):
            return scalar
        if "<" in outline.text and not self.expected.takes_scalar:
            outline = _without_box(outline)
        candidates = Search(outline, self.expected, reading).candidates(trail)
        selection = choose(candidates, outline, self.expected, reading.pick, trail)
        trail.span = selection.chosen.span
        if not selection.chosen.fault:
            apply_rules(rules_for(selection, reading.pick), selection)
        return selection.chosen

    @cached_property
    def _verdicts(self) -> VerdictReader | None:
        field = self.shape.fields[0].shape if len(self.shape.fields) == 1 else None
        if not (self.expected.takes_scalar or (field and not field.kinds <= {"string", "array", "object"})):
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
