"""Which other values of a reply contradict the chosen one."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from unfence.data.coerce.wrappers import is_item, is_whole
from unfence.data.select.candidate import Candidate
from unfence.data.values import same_value
from unfence.schema.shape import Field, Shape

_MOST_COMPARED = 20
"""Looking for a value among the parts of the answer costs a pass over it."""


def is_empty(value: Any) -> bool:
    if isinstance(value, dict):
        return all(part is None or part in ("", [], {}) for part in value.values())
    return isinstance(value, list) and not value


def rivals_of(
    chosen: Candidate, best: list[Candidate], alike: list[Candidate], text: str, shape: Shape
) -> list[Candidate]:
    """Those of `alike` that differ, and that rank with the chosen one (`best`) or come later."""
    value = chosen.value
    # An item outside the list may belong to it.
    equals = alike if is_empty(value) or chosen.is_run or is_item(value, shape) else best
    equals = [each for each in equals if not each.like_prose]
    if lacking := set(_empty_lists(value, shape)):
        ranked = set(map(id, equals))
        equals += [each for each in alike if id(each) not in ranked and _has_more(each, lacking, shape)]
    rivals = [each for each in equals if each is not chosen and not same_value(each.value, value)]
    rivals = [
        each
        for at, each in enumerate(rivals)
        if at >= _MOST_COMPARED or not (each.in_aside and is_part(each, value))
    ]
    ranked = set(map(id, equals))
    later = [
        each
        for each in alike
        if each.span.start > chosen.span.start
        and id(each) not in ranked
        and _may_replace(each, value, text, shape)
    ]
    return rivals + [
        each for at, each in enumerate(later) if at >= _MOST_COMPARED or not is_part(each, value)
    ]


def left_out_of(value: Any, strangers: list[Candidate], shape: Shape) -> list[Candidate]:
    """Values unlike the target that may be what an empty answer, or an empty list in it, should hold."""
    empty, lacking = is_empty(value), _empty_lists(value, shape)
    return [
        each
        for each in strangers
        if each.value
        and ((empty and each.stands_alone) or any(_fills(each, field.shape) for field in lacking))
    ]


def further_items(chosen: Candidate, strangers: list[Candidate], shape: Shape) -> list[Candidate]:
    """Items on their own lines after an object, which its list does not have."""
    if not isinstance(chosen.value, dict):
        return []
    later = [each for each in strangers if each.stands_alone and each.span > chosen.span]
    lists = [
        (field.shape, items)
        for field in (field for each in shape.alternatives for field in each.fields)
        for items in map(chosen.value.get, field.keys)
        if isinstance(items, list)
    ]
    return [
        each
        for at, each in enumerate(later)
        for wanted, items in lists
        if is_item(
            item := each.value[-1] if isinstance(each.value, list) and each.value else each.value, wanted
        )
        and (at >= _MOST_COMPARED or not is_part(replace(each, value=item), items))
    ]


def _may_replace(later: Candidate, value: Any, text: str, shape: Shape) -> bool:
    other = later.value
    if later.fault:
        return isinstance(value, dict) and any(key in value for key in later.keys_in(text))
    both_lists = isinstance(other, list) and isinstance(value, list)
    if both_lists and other and value and (later.like_prose or shape.kind != "any"):
        return type(other[0]) is type(value[0]) or {type(other[0]), type(value[0])} == {int, float}
    return not later.like_prose or (both_lists and not other)


def is_part(later: Candidate, whole: Any) -> bool:
    """Prose may quote an object of the answer, or some of its members."""
    part = later.value
    if later.fault or not (isinstance(part, dict) and part):
        return not later.fault and same_value(part, whole)
    holders = whole if isinstance(whole, list) else [whole]
    return any(
        isinstance(each, dict) and all(key in each and same_value(each[key], part[key]) for key in part)
        for each in holders
    )


def _empty_lists(value: Any, shape: Shape) -> list[Field]:
    """The list fields that an object leaves empty, or leaves to their defaults."""
    if not isinstance(value, dict):
        return []
    fields = (field for each in shape.alternatives for field in each.fields if "array" in field.shape.kinds)
    return [field for field in fields if not any(value.get(key) for key in field.keys)]


def _has_more(other: Candidate, lacking: set[Field], shape: Shape) -> bool:
    return isinstance(other.value, dict) and not lacking.issubset(_empty_lists(other.value, shape))


def _fills(other: Candidate, field: Shape) -> bool:
    value = other.value
    if isinstance(value, list) and is_whole(value, field):
        return other.stands_alone or other.labelled or is_item(value[0], field)
    return is_item(value, field)
