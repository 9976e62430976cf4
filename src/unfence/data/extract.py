"""The way of a reply for a JSON target: find, read, choose, fit, validate."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from unfence.data import fast, labels, likeness
from unfence.data.choose import choose
from unfence.data.faults import Cut
from unfence.data.find import Candidate, find_candidates
from unfence.data.fit import CodeGate, Fitter
from unfence.data.fitted import Fitted
from unfence.data.place import Place
from unfence.data.validate import (
    Invalid,
    TypeValidator,
    Validator,
    validate_alone,
)
from unfence.errors import Kind, Problem, ReplyError
from unfence.reply.reasoning import REASONING_BEFORE_CLOSER
from unfence.reply.spoken import Spoken
from unfence.result import Limits, Pick, Repair, Span, Trail
from unfence.schema.shape import Shape

_MOST_LOCATED = 50
"""Finding a line and column costs a pass over the reply."""
_SAFE_DEPTH = 16


class DataReader:
    """All that is derived from one JSON target."""

    def __init__(self, validator: Validator, gate_code: CodeGate, fitter: type[Fitter] = Fitter) -> None:
        self.validator = validator
        self.gate_code = gate_code
        self._fitter = fitter
        # Another fitter may change what the validator would take as it stands.
        self._may_skip_fitting = fitter is Fitter
        self.shape = validator.shape
        shapes = self.shape.everything()
        self.keys = frozenset(key for shape in shapes for key in shape.by_key)
        self.code_fields = [shape.code for shape in shapes if shape.code]
        # A type's exact test already refuses infinity and extra depth, unless part of the type is open.
        self._bounded = not self.validator.plain and _is_bounded(self.shape)
        self._root_keys = frozenset(self.shape.by_key)

    def read_clean(self, reply: str, context: Any, limits: Limits) -> tuple[Any, Span] | None:
        """The value of a reply that needs nothing mended, or None."""
        clean = fast.read_clean(reply)
        if clean is None:
            return None
        value, text, start, end = clean
        validator = self.validator
        if not (self._bounded and limits.depth >= _SAFE_DEPTH) and not fast.is_within_bounds(
            value, text, limits.depth
        ):
            return None
        if not self._is_exact(value):
            return None
        if isinstance(validator, TypeValidator):
            try:
                value = validator.validate_text(text, context=context)
            except ValueError:
                return None
        return value, Span(start, end)

    def _has_only_own_keys(self, value: Any) -> bool:
        return type(value) is dict and value.keys() <= self._root_keys and "properties" not in value

    def _is_exact(self, value: Any) -> bool:
        """Whether `value` is the answer as it stands: no wrapper, no echo, nothing to fit."""
        if not (self._may_skip_fitting and self.validator.accepts(value)):
            return False
        if self._has_only_own_keys(value):
            return True
        return (
            likeness.is_whole(value, self.shape)
            and not (self.validator.schema and value == self.validator.schema)
            and not likeness.echoes_schema(value, self.shape)
            and not likeness.unwrap(value, self.shape)
        )

    def read(
        self, spoken: Spoken, *, pick: Pick, repair: bool, context: Any, limits: Limits, trail: Trail
    ) -> Any:
        candidate = self._candidate(spoken, pick, repair, limits, trail)
        trail.span = candidate.span
        trail.repairs += candidate.repairs
        fault = candidate.fault
        if not fault and spoken.cut and not _is_closed_and_last(candidate, spoken.text):
            fault = Cut(len(spoken.text.rstrip()), "the reply reached the token limit")
        if fault:
            raise ReplyError(
                fault.kind, [Problem.at(spoken.reply, fault.offset, fault.message)], spoken.reply
            )
        if candidate.repairs and not repair:
            cut = any(each.name == "missing_closer" for each in candidate.repairs)
            raise _needs_repairs("truncated" if cut else "syntax", candidate.repairs, spoken.reply)
        if self.validator.plain and self._is_exact(candidate.value):
            return candidate.value
        fitter = self._fitter(spoken.reply, self.gate_code, limits.depth, repair, context)
        return self._value(candidate, fitter, trail)

    def _candidate(self, spoken: Spoken, pick: Pick, repair: bool, limits: Limits, trail: Trail) -> Candidate:
        if trail.passed_over and trail.passed_over[0].reason == REASONING_BEFORE_CLOSER:
            self._refuse_closer_in_value(spoken.reply, trail.passed_over[0].span.end, limits)
        if scalar := labels.whole_scalar(spoken.text, self.shape, repair=repair):
            return scalar
        found = find_candidates(spoken, self.keys, limits.depth, repair=repair)
        if len(found) == 1 and self._root_keys and found[0].stands_alone:
            if self._has_only_own_keys(found[0].value):
                return found[0]
        if scalars := labels.fenced_scalars(spoken.text, self.shape, repair=repair):
            found = sorted([*found, *scalars], key=lambda candidate: candidate.span)
        return choose(found, spoken, self.shape, pick, trail, self.validator.schema)

    def _refuse_closer_in_value(self, reply: str, closer_end: int, limits: Limits) -> None:
        """If the closer may stand in a string, what follows it may be a piece of that value."""
        for each in find_candidates(Spoken(reply, reply), self.keys, limits.depth, repair=True):
            if each.span.start < closer_end <= each.span.end and (
                not each.fault or isinstance(each.fault, Cut)
            ):
                problem = Problem.at(reply, each.span.start, "the reasoning ends inside this value")
                raise ReplyError("truncated" if each.fault else "ambiguous", [problem], reply)

    def _value(self, candidate: Candidate, fitter: Fitter, trail: Trail) -> Any:
        value, place, shape = candidate.value, candidate.place, self.shape
        validator = self.validator
        if wrapped := likeness.unwrap(value, shape):
            if not (validator.plain and validator.accepts(value) and likeness.is_whole(value, shape)):
                trail.repairs.append(Repair("wrapper", place.start, ()))
                value, place, shape = wrapped.value, place.nearest(wrapped.path), wrapped.shape
        as_it_is = validator.plain and (not fitter.repair or validator.accepts(value))
        fitted = Fitted(value) if as_it_is else fitter.fit(value, place, shape)
        result, problems = self._validated(fitted, shape, fitter.context)
        if problems and fitter.left_to_custom and fitter.repair:
            # The user's validator did not take the value as it was; it may take it mended.
            second = replace(fitter, trust_custom=False, _trials={}).fit(value, place, shape)
            second_result, second_problems = self._validated(second, shape, fitter.context)
            if not second_problems:
                fitted, result, problems = second, second_result, []
        if fitted.not_latex:
            trail.repairs[:] = _less_latex_in(fitted.not_latex, trail.repairs)
        trail.repairs += fitted.repairs
        trail.unchecked += fitted.unchecked
        reply = fitter.text
        if problems:
            located = [_located(each, place, reply) for each in problems[:_MOST_LOCATED]]
            raise ReplyError(
                "ambiguous" if fitted.ambiguous else "invalid", located + problems[_MOST_LOCATED:], reply
            )
        if trail.repairs and not fitter.repair:
            raise _needs_repairs("invalid", trail.repairs, reply)
        return result

    def _validated(self, fitted: Fitted, shape: Shape, context: Any) -> tuple[Any, list[Problem]]:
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


def _is_bounded(root: Shape) -> bool:
    level = {root}
    for _ in range(_SAFE_DEPTH):
        if any(shape.kind == "any" for shape in level):
            return False
        level = {part for shape in level for part in shape.parts()}
    return not level


def _is_closed_and_last(candidate: Candidate, text: str) -> bool:
    closed = candidate.place.parts is not None or candidate.place.body is not None
    rest = text[candidate.span.end :].strip()
    if any(repair.name == "missing_closer" for repair in candidate.repairs):
        return False
    return rest == "```" or (closed and not rest)


def _less_latex_in(code: list[range], repairs: list[Repair]) -> list[Repair]:
    latex = {repair.offset for repair in repairs if repair.name == "latex_command"}
    undone = {offset for body in code for offset in latex.intersection(body)} if latex else set()
    return [repair for repair in repairs if repair.name != "latex_command" or repair.offset not in undone]


def _located(problem: Problem, root: Place, reply: str) -> Problem:
    offset = root.nearest(problem.path or ()).start
    return replace(Problem.at(reply, offset, problem.message), path=problem.path, rule=problem.rule)


def _needs_repairs(kind: Kind, repairs: list[Repair], reply: str) -> ReplyError:
    problems = [
        replace(
            Problem.at(reply, each.offset, f"needs a repair ({each.name}), and repairs are off"),
            path=each.path,
        )
        for each in repairs[:_MOST_LOCATED]
    ]
    return ReplyError(kind, problems, reply)
