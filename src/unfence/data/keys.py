"""Which of an object's keys holds which field, and what becomes of the others."""

from __future__ import annotations

import contextlib
import copy
from dataclasses import dataclass, field
from typing import Any

from unfence.data.faults import show
from unfence.data.likeness import seems_to_hold
from unfence.data.read import same_value
from unfence.schema.shape import Field, Shape, plain_name


@dataclass(slots=True)
class Matched:
    fields: dict[str, Field] = field(default_factory=dict)
    """By the key as it was written."""
    unknown: list[str] = field(default_factory=list)
    faults: list[tuple[str, str]] = field(default_factory=list)
    """A key, and why it can be neither used nor dropped."""


def match_keys(value: dict[str, Any], shape: Shape, *, custom: bool) -> Matched:
    """`custom`: the user's code sees this object first, so its keys stay as they are."""
    matched = Matched()
    holders: dict[Field, str] = {}
    strangers = []
    for key in value:
        if own := shape.by_key.get(key):
            matched.fields[key] = own
            _hold(own, key, value, holders, matched)
        else:
            strangers.append(key)
    if not strangers or not shape.fields:
        matched.unknown = strangers
        return matched
    for key in strangers:
        like = shape.by_plain_name.get(plain_name(key))
        # Where an unknown key is kept and nothing is filled in, it is valid as it stands.
        if like and not custom and (like.required or shape.fills_defaults or shape.unknown_keys == "refused"):
            if like not in holders or shape.unknown_keys == "dropped":
                matched.fields[key] = like
                _hold(like, key, value, holders, matched)
                continue
        matched.unknown.append(key)
    if shape.fills_defaults and shape.unknown_keys != "refused":
        _guard_defaults(value, shape, [each for each in shape.fields if each not in holders], matched)
    return matched


def _hold(own: Field, key: str, value: dict[str, Any], holders: dict[Field, str], matched: Matched) -> None:
    first = holders.setdefault(own, key)
    if first != key and not same_value(value[first], value[key]):
        matched.faults.append((key, f"gives {show(first)} a second, different value; give it once"))


def _guard_defaults(value: dict[str, Any], shape: Shape, absent: list[Field], matched: Matched) -> None:
    """A default must not stand in for what the model gave under another key."""
    unknown = matched.unknown
    if shape.prepare and unknown:
        # The user's validator may know these keys. If it fails, it will again, and be reported then.
        with contextlib.suppress(Exception):
            prepared = shape.prepare(copy.deepcopy(value))
            absent = [each for each in absent if prepared.keys().isdisjoint(each.keys)]
            if len(absent) < len(shape.fields) - len(matched.fields):
                unknown = matched.unknown = [key for key in unknown if key in prepared]
    defaulted = [each for each in absent if not each.required]
    for key in unknown:
        if held := next((each for each in defaulted if seems_to_hold(key, value[key], each)), None):
            matched.faults.append((key, f"is not a known key; if it is {show(held.keys[0])}, use that name"))
    if unknown and len(defaulted) == len(shape.fields) and not matched.faults and not shape.values:
        matched.faults.append((unknown[0], f"is not a known key; expected {shape.wanted}"))
