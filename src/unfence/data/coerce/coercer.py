"""From plain data, wherever it was read, to the target's validated value."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from unfence.data.coerce import wrappers
from unfence.data.coerce.fit import Fitter, ReadCode
from unfence.data.coerce.keys import has_respelt_key
from unfence.data.coerce.locate import locate
from unfence.data.coerce.outcome import Fitted
from unfence.data.coerce.schema_echo import echoes_schema
from unfence.data.coerce.validate import Invalid, Validator, validate_alone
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


class _Coerced(NamedTuple):
    fitted: Fitted
    value: Any
    problems: list[Problem]


class Coercer:
    def __init__(self, validator: Validator, read_code: ReadCode, *, always_fit: bool = False) -> None:
        """`always_fit`: the validator takes some values that are not of its shape."""
        self.validator = validator
        self.read_code = read_code
        self.shape = validator.shape
        self.needs_source = self.shape.holds_quoted
        # Fitting finds a bad leaf at once, where Pydantic would try every member at every level.
        self._may_branch = not validator.plain and self.shape.may_branch
        self._reads_spelling = any(shape.decimal_mark == "," for shape in self.shape.everything())
        self._may_skip_fitting = not (
            always_fit or self.needs_source or self._may_branch or self._reads_spelling
        )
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
        refuse_half_characters(text, place)
        if self.validator.plain and self.is_exact(value):
            trail.locate = partial(locate, value, place)
            return value
        value, place, shape = self._unwrapped(value, place, trail)
        fitter = Fitter(text, self.read_code, reading.limits.depth, reading.repair, reading.context)
        fitted, result, problems = self._outcome(fitter, value, place, shape, reading)
        if fitted.not_latex:
            trail.repairs[:] = _less_latex_in(fitted.not_latex, trail.repairs)
        trail.locate = partial(locate, fitted.value, place, fitted.moves)
        trail.repairs += fitted.repairs
        trail.unchecked += fitted.unchecked
        if problems:
            located = [_located(each, place, text) for each in problems[:_MOST_LOCATED]]
            raise ReplyError(
                "ambiguous" if fitted.ambiguous else "invalid", located + problems[_MOST_LOCATED:], text
            )
        if trail.repairs and not fitter.repair:
            raise needs_repairs("invalid", trail.repairs, text)
        return result

    def _unwrapped(self, value: Any, place: Place, trail: Trail) -> tuple[Any, Place, Shape]:
        validator, wrapped = self.validator, wrappers.unwrap(value, self.shape)
        if not wrapped or (
            validator.plain and validator.accepts(value) and wrappers.is_whole(value, self.shape)
        ):
            return value, place, self.shape
        trail.repairs.append(Repair("wrapper", place.start, ()))
        return wrapped.value, place.nearest(wrapped.path), wrapped.shape

    def _outcome(self, fitter: Fitter, value: Any, place: Place, shape: Shape, reading: Reading) -> _Coerced:
        needs_fitting = self._needs_fitting(value, shape, reading)
        fitted = fitter.fit(value, place, shape) if needs_fitting else Fitted(value)
        outcome = self._checked(fitted, place, shape, reading)
        if outcome.problems and fitter.left_to_custom and reading.repair:
            # The user's validator did not take the value as it was; it may take it repaired.
            fitted = replace(fitter, trust_custom=False, _trials={}).fit(value, place, shape)
            if not (second := self._checked(fitted, place, shape, reading)).problems:
                return second
        return outcome

    def _needs_fitting(self, value: Any, shape: Shape, reading: Reading) -> bool:
        """What a JSON Schema takes stays as it is, unless it would be taken for something else."""
        if not self.validator.plain or self._reads_spelling or has_respelt_key(value, shape):
            return True
        return reading.repair and not self.validator.accepts(value)

    def _checked(self, fitted: Fitted, place: Place, shape: Shape, reading: Reading) -> _Coerced:
        if not self.needs_source:
            return _Coerced(fitted, *self._validated(fitted, shape, reading.context))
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
        unquoted = [each for each in quotes.problems if each.path not in told]
        return _Coerced(fitted, result, problems + unquoted)

    def _worth_validating(self, fitted: Fitted) -> bool:
        """Whether to ask the validator for more problems than fitting found."""
        if len(fitted.problems) > _MOST_BEFORE_VALIDATING:
            return self.validator.plain and self.validator.accepts(fitted.value)
        return not self._may_branch

    def _validated(self, fitted: Fitted, shape: Shape, context: Any) -> tuple[Any, list[Problem]]:
        if fitted.problems and not self._worth_validating(fitted):
            return None, fitted.problems
        try:
            if shape is not self.shape and shape.validate_alone:
                result = validate_alone(shape, fitted.value, context)
            else:
                result = self.validator.validate(fitted.value, context)
        except Invalid as invalid:
            return None, [*fitted.problems, *_further(invalid.problems, fitted)]
        except Exception:
            # The user's validator met a type that it was not written for, which is a problem already.
            if not fitted.problems:
                raise
            return None, fitted.problems
        if unsettled := _settle_ties(result, fitted):
            return None, [unsettled]
        # A shape knows less than its JSON Schema, which alone decides what is valid.
        return result, [] if self.validator.plain and not fitted.ambiguous else fitted.problems


def _further(problems: list[Problem], fitted: Fitted) -> list[Problem]:
    """The validator's problems, less those in places that fitting has spoken of."""
    told, unions = {problem.path for problem in fitted.problems}, set(fitted.unions)
    return [
        problem
        for problem in problems
        if problem.path is not None
        and problem.path not in told
        and unions.isdisjoint(problem.path[:depth] for depth in range(len(problem.path) + 1))
    ]


def _settle_ties(result: Any, fitted: Fitted) -> Problem | None:
    """Puts the member that a wrapper named where the validator took another that fits alike."""
    for index, named, tied in fitted.named_items:
        if not (isinstance(result, list) and index < len(result) and result[index] in tied):
            return Problem("fits several members alike", (index,))
        result[index] = named
    return None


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
