"""Chooses the member of a union.

Pydantic takes any member that validates, even one that ignores every key. So the member that is closest
to the value is tried alone, and its failure is the error.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from unfence.data.coerce import wrappers
from unfence.data.coerce.outcome import Fitted, misfit
from unfence.data.coerce.scalars import fits, is_number, is_numeral
from unfence.data.coerce.validate import Invalid, validate_alone
from unfence.data.values import same_value, show
from unfence.errors import Path, Problem
from unfence.schema.shape import Shape

Trials = dict[Shape, Fitted]


def fit_union(value: Any, union: Shape, path: Path, fit: Callable[[Shape], Fitted], context: Any) -> Fitted:
    """`fit` fits the value to one member."""
    if "any" in union.kinds:
        return Fitted(value)
    if is_numeral(value) and "time" in union.kinds:
        message = f"got {show(value)}, which could be taken for a date; write a date in ISO 8601"
        return Fitted(value, problems=[Problem(message, path)])
    members = [each for each in union.alternatives if fits(value, each)]
    if members and not isinstance(value, dict | list):
        return fit(members[0])
    if isinstance(value, dict) and len(members) > 1:
        if wrong_tag := _wrong_tag(value, members, path, fit):
            return wrong_tag
        members = _closest(value, members)
    trials = {each: fit(each) for each in members or union.alternatives if each.kind != "null"}
    return _best_trial(value, trials, union, path, context)


def _best_trial(value: Any, trials: Trials, union: Shape, path: Path, context: Any) -> Fitted:
    # A key that one member finds suspect is not for another to drop.
    suspects = [trial for trial in trials.values() if trial.suspect_key]
    valid = {each: trial for each, trial in trials.items() if not trial.problems}
    if suspects or not valid:
        return _failure(value, trials, suspects, union, path)
    best = _least_changed(valid, value)
    if sum(fits(value, each) and bool(each.validate_alone) for each in union.alternatives) > 1:
        return _validated_member(value, best, union, path, context)
    return _only_reading(value, best, path)


def _failure(value: Any, trials: Trials, suspects: list[Fitted], union: Shape, path: Path) -> Fitted:
    """That of the closest member, if the value is of any member's kind."""
    if not isinstance(value, dict | list) or not (
        len(trials) == 1 or any(fits(value, each) for each in trials)
    ):
        return Fitted(value, problems=[misfit(value, union, path)], unions=[path])
    closest = suspects[0] if suspects else min(trials.values(), key=lambda trial: len(trial.problems))
    return replace(closest, unions=[*closest.unions, path]) if len(union.alternatives) > 2 else closest


def _only_reading(value: Any, trials: Trials, path: Path) -> Fitted:
    first, *others = trials.values()
    if other := next((each for each in others if not _same_reading(each.value, first.value)), None):
        return _ambiguous(
            first, f"{show(value)} can be read as {show(first.value)} or {show(other.value)}", path
        )
    return first


def _agrees(value: dict[str, Any], member: Shape) -> bool:
    return all(str(value.get(key, tag)).casefold() == str(tag).casefold() for key, tag in member.tags.items())


def possible_members(value: dict[str, Any], members: list[Shape]) -> list[Shape]:
    """Less those that a validator would refuse for a wrong tag or a missing key, if that leaves any."""
    possible = [
        each
        for each in members
        if each.custom
        or (
            _agrees(value, each)
            and not any(own.required and value.keys().isdisjoint(own.keys) for own in each.fields)
        )
    ]
    return possible or members


def _wrong_tag(
    value: dict[str, Any], members: list[Shape], path: Path, fit: Callable[[Shape], Fitted]
) -> Fitted | None:
    """A tag that is no member's is one problem, which lists them all."""
    if any(_agrees(value, each) for each in members) or any(not fit(each).problems for each in members):
        return None
    for key in members[0].tags:
        if key in value and all(key in each.tags for each in members):
            tags = Shape("enum", options=tuple(dict.fromkeys(each.tags[key] for each in members)))
            if not fits(value[key], tags):
                return Fitted(value, problems=[misfit(value[key], tags, (*path, key))], unions=[path])
    return None


def _closest(value: dict[str, Any], members: list[Shape]) -> list[Shape]:
    """The members whose tags `value` has, and among those the ones that know most of its keys."""
    scores = {
        each: (_agrees(value, each), len(value) if each.is_open else wrappers.known_keys(value, each))
        for each in members
    }
    best = max(scores.values())
    return [each for each in members if scores[each] == best]


def _least_changed(trials: Trials, value: Any) -> Trials:
    def cost(member: Shape) -> tuple[int, ...]:
        repairs = trials[member].repairs
        dropped = sum(repair.name == "unknown_key" for repair in repairs)
        listed = member.kind == "array" and not isinstance(value, list)
        return listed, dropped, len(repairs), member.kind == "string" and is_number(value)

    costs = {member: cost(member) for member in trials}
    least = min(costs.values())
    return {member: trial for member, trial in trials.items() if costs[member] == least}


def _validated_member(value: Any, trials: Trials, union: Shape, path: Path, context: Any) -> Fitted:
    results = {}
    failures = []
    for member, trial in trials.items():
        try:
            results[member] = validate_alone(member, trial.value, context, path)
        except Invalid as invalid:
            failures.append(invalid.problems)
    if not results:
        fewest = min(failures, key=len)
        return Fitted(value, problems=fewest, unions=[path])
    first = next(iter(results))
    records = [each for each in results if any(part.fills_defaults for part in (each, each.items or each))]
    if union.custom or all(results[each] == results[records[0]] for each in records):
        return trials[first]
    return replace(_ambiguous(trials[first], _tie(value, records, path), path), tied=results)


def _tie(value: Any, members: list[Shape], path: Path) -> str:
    names = [(each.items or each).name or each.wanted for each in members]
    message = f"fits {' and '.join(names)} alike"
    if isinstance(value, dict) and (not path or isinstance(path[0], int)) and len(path) <= 1:
        message += f"; wrap it in the name of one: {{{json.dumps(names[0])}: …}}"
    return message


def _ambiguous(trial: Fitted, message: str, path: Path) -> Fitted:
    return replace(trial, problems=[Problem(message, path)], ambiguous=True)


def _same_reading(first: object, second: object) -> bool:
    return first == second if is_number(first) and is_number(second) else same_value(first, second)
