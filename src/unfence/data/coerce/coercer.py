"""From plain data, wherever it was read, to the target's validated value."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from unfence.data.coerce import wrappers
from unfence.data.coerce.fit import Fitter, ReadCode
from unfence.data.coerce.keys import has_respelt_key
from unfence.data.coerce.locate import locate
from unfence.data.coerce.outcome import Fitted
from unfence.data.coerce.schema_echo import echoes_schema
from unfence.data.coerce.validate import (
    Invalid,
    Validator,
    validate_alone,
)
from unfence.data.syntax.escapes import SURROGATE
from unfence.data.syntax.place import Place
from unfence.errors import Kind, Problem, ReplyError
from unfence.reply.options import Reading
from unfence.result import Repair, Trail
from unfence.schema.shape import Shape

_MOST_LOCATED = 50
"""Finding a line and column costs a pass over the reply."""
_MOST_BEFORE_VALIDATING = 200
"""A validator's error for a wrong option lists all the options."""


class Coercer:
    def __init__(self, validator: Validator, read_code: ReadCode, *, always_fit: bool = False) -> None:
        """`always_fit`: the validator takes some values that are not of its shape."""
        self.validator = validator
        self.read_code = read_code
        self.shape = validator.shape
        self.needs_source = self.shape.holds_quoted
        # Fitting finds a bad leaf at once, where Pydantic would try every member at every level.
        self._may_branch = not validator.plain and self.shape.may_branch
        self._may_skip_fitting = not (always_fit or self.needs_source or self._may_branch)
        self._may_hide_a_field = validator.plain and self.shape.may_hide_a_field
        self._root_keys = frozenset(self.shape.by_key) - {"properties"}

    def with_validator(self, validator: Validator) -> Coercer:
        return Coercer(validator, self.read_code, always_fit=not self._may_skip_fitting)

    def is_exact(self, value: Any) -> bool:
        """Whether `value` is the answer as it stands: no wrapper, no echo, nothing to fit."""
        if not (self._may_skip_fitting and self.validator.accepts(value)):
            return False
        if self._may_hide_a_field and has_respelt_key(value, self.shape):
            return False
        if type(value) is dict and self._root_keys.issuperset(value):
            return True
        return (
            wrappers.is_whole(value, self.shape)
            and not (self.validator.schema and value == self.validator.schema)
            and not echoes_schema(value, self.shape)
            and not wrappers.unwrap(value, self.shape)
        )

    def coerce(self, value: Any, place: Place, text: str, reading: Reading, trail: Trail) -> Any:
        """`place` says where `value` stands in `text`. Raises `ReplyError`."""
        validator, shape = self.validator, self.shape
        refuse_half_characters(text, place)
        if validator.plain and self.is_exact(value):
            trail.locate = partial(locate, value, place)
            return value
        fitter = Fitter(text, self.read_code, reading.limits.depth, reading.repair, reading.context)
        if wrapped := wrappers.unwrap(value, shape):
            if not (validator.plain and validator.accepts(value) and wrappers.is_whole(value, shape)):
                trail.repairs.append(Repair("wrapper", place.start, ()))
                value, place, shape = wrapped.value, place.nearest(wrapped.path), wrapped.shape
        as_it_is = validator.plain and (not fitter.repair or validator.accepts(value))
        as_it_is = as_it_is and not has_respelt_key(value, shape)
        fitted = Fitted(value) if as_it_is else fitter.fit(value, place, shape)
        fitted, result, problems = self._checked(fitted, place, shape, reading)
        if problems and fitter.left_to_custom and fitter.repair:
            # The user's validator did not take the value as it was; it may take it mended.
            second = replace(fitter, trust_custom=False, _trials={}).fit(value, place, shape)
            second, second_result, second_problems = self._checked(second, place, shape, reading)
            if not second_problems:
                fitted, result, problems = second, second_result, []
        if fitted.not_latex:
            trail.repairs[:] = _less_latex_in(fitted.not_latex, trail.repairs)
        trail.locate = partial(locate, fitted.value, place, fitted.moves)
        trail.repairs += fitted.repairs
        trail.unchecked += fitted.unchecked
        reply = fitter.text
        if problems:
            located = [_located(each, place, reply) for each in problems[:_MOST_LOCATED]]
            raise ReplyError(
                "ambiguous" if fitted.ambiguous else "invalid", located + problems[_MOST_LOCATED:], reply
            )
        if trail.repairs and not fitter.repair:
            raise needs_repairs("invalid", trail.repairs, reply)
        return result

    def _checked(
        self, fitted: Fitted, place: Place, shape: Shape, reading: Reading
    ) -> tuple[Fitted, Any, list[Problem]]:
        if not self.needs_source:
            return fitted, *self._validated(fitted, shape, reading.context)
        from unfence.data.coerce.quoted import QuoteCheck

        quotes = QuoteCheck(reading.source)
        fitted = replace(fitted, value=quotes.checked(fitted.value, [shape], ()))
        if nulled := set(quotes.nulled):
            # "Not specified" for a number is no longer of the wrong type.
            fitted.problems = [each for each in fitted.problems if each.path not in nulled]
            located = locate(fitted.value, place, fitted.moves)
            fitted.repairs = fitted.repairs + [
                Repair("not_in_source", located[p].span.start if p in located else place.nearest(p).start, p)
                for p in quotes.nulled
            ]
        result, problems = self._validated(fitted, shape, reading.context)
        told = {problem.path for problem in problems}
        return fitted, result, problems + [each for each in quotes.problems if each.path not in told]

    def _worth_validating(self, fitted: Fitted) -> bool:
        """Whether to ask the validator for more problems than fitting found."""
        if self.validator.plain:
            return len(fitted.problems) <= _MOST_BEFORE_VALIDATING or self.validator.accepts(fitted.value)
        return len(fitted.problems) <= _MOST_BEFORE_VALIDATING and not self._may_branch

    def _validated(self, fitted: Fitted, shape: Shape, context: Any) -> tuple[Any, list[Problem]]:
        if fitted.problems and not self._worth_validating(fitted):
            return None, fitted.problems
        try:
            if shape is not self.shape and shape.validate_alone:
                result = validate_alone(shape, fitted.value, context)
            else:
                result = self.validator.validate(fitted.value, context)
        except Invalid as invalid:
            told = {problem.path for problem in fitted.problems}
            unions = set(fitted.unions)
            others = [
                problem
                for problem in invalid.problems
                if problem.path is not None
                and problem.path not in told
                and unions.isdisjoint(problem.path[:depth] for depth in range(len(problem.path) + 1))
            ]
            return None, [*fitted.problems, *others]
        except Exception:
            # The user's validator met a type that it was not written for, which is a problem already.
            if not fitted.problems:
                raise
            return None, fitted.problems
        for index, named, tied in fitted.named_items:
            if not (isinstance(result, list) and index < len(result) and result[index] in tied):
                return None, [Problem("fits several members alike", (index,))]
            result[index] = named
        # A shape knows less than its JSON Schema, which alone decides what is valid.
        return result, [] if self.validator.plain and not fitted.ambiguous else fitted.problems


def _less_latex_in(code: list[range], repairs: list[Repair]) -> list[Repair]:
    latex = {repair.offset for repair in repairs if repair.name == "latex_command"}
    undone = {offset for body in code for offset in latex.intersection(body)} if latex else set()
    return [repair for repair in repairs if repair.name != "latex_command" or repair.offset not in undone]


def _located(problem: Problem, root: Place, reply: str) -> Problem:
    at = Problem.at(reply, root.nearest(problem.path or ()).start, "")
    return replace(problem, line=at.line, column=at.column, source=at.source)


def refuse_half_characters(text: str, place: Place) -> None:
    """In tags and in dialects without escapes, no reader of strings has looked for them."""
    if not text.isascii() and (half := SURROGATE.search(text, place.start, place.end)):
        raise ReplyError("syntax", [Problem.at(text, half.start(), "this is half of a character")], text)


def needs_repairs(kind: Kind, repairs: list[Repair], reply: str) -> ReplyError:
    problems = [
        replace(
            Problem.at(reply, each.offset, f"needs a repair ({each.name}), and repairs are off"),
            path=each.path,
        )
        for each in repairs[:_MOST_LOCATED]
    ]
    return ReplyError(kind, problems, reply)
