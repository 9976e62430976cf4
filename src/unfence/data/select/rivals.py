"""Which other values of a reply contradict the chosen one."""

from __future__ import annotations

from typing import Any

from unfence.data.coerce.wrappers import is_item, is_whole
from unfence.data.select.candidate import Candidate
from unfence.data.values import same_value
from unfence.schema.shape import Shape

_MOST_COMPARED = 20
"""Looking for a value among the parts of the answer costs a pass over it."""


def is_empty(value: Any) -> bool:
    if isinstance(value, dict):
        return all(part is None or part in ("", [], {}) for part in value.values())
    return isinstance(value, list) and not value


def rivals_of(
    chosen: Candidate,
    best: list[Candidate],
    alike: list[Candidate],
    strangers: list[Candidate],
    like_prose: list[Candidate],
    shape: Shape,
) -> list[Candidate]:
    """`best`: those of `alike` that rank with the chosen one."""
    value, empty = chosen.value, is_empty(chosen.value)
    # An item outside the list may belong to it.
    equals = alike if empty or chosen.is_run or is_item(value, shape) else best
    rivals = [each for each in equals if each is not chosen and not same_value(each.value, value)]
    ranked = set(map(id, equals))
    later = [
        each
        for each in alike + like_prose
        if each.span.start > chosen.span.start and id(each) not in ranked and _may_replace(each, value, shape)
    ]
    rivals += [each for at, each in enumerate(later) if at >= _MOST_COMPARED or not _is_part(each, value)]
    lacking = _empty_lists(value, shape)
    for each in strangers:
        if each.value and ((empty and each.stands_alone) or any(_fills(each, list_) for list_ in lacking)):
            rivals.append(each)
    return rivals


def _may_replace(later: Candidate, value: Any, shape: Shape) -> bool:
    other = later.value
    if later.fault:
        return isinstance(other, dict) and isinstance(value, dict) and not value.keys().isdisjoint(other)
    both_lists = isinstance(other, list) and isinstance(value, list)
    if both_lists and other and value and (later.like_prose or shape.kind != "any"):
        return type(other[0]) is type(value[0]) or {type(other[0]), type(value[0])} == {int, float}
    return not later.like_prose or (both_lists and not other)


def _is_part(later: Candidate, whole: Any) -> bool:
    """Prose may quote an object of the answer, or some of its members."""
    part = later.value
    if later.fault or not (isinstance(part, dict) and part):
        return not later.fault and same_value(part, whole)
    holders = whole if isinstance(whole, list) else [whole]
    return any(
        isinstance(each, dict) and all(key in each and same_value(each[key], part[key]) for key in part)
        for each in holders
    )


def _empty_lists(value: Any, shape: Shape) -> list[Shape]:
    """The list fields that an object leaves empty, or leaves to their defaults."""
    if not isinstance(value, dict):
        return []
    fields = (field for each in shape.alternatives for field in each.fields if "array" in field.shape.kinds)
    return [field.shape for field in fields if not any(value.get(key) for key in field.keys)]


def _fills(other: Candidate, field: Shape) -> bool:
    value = other.value
    if isinstance(value, list) and is_whole(value, field):
        return other.stands_alone or other.labelled or is_item(value[0], field)
    return is_item(value, field)
