"""Comparing and showing plain JSON data."""

from __future__ import annotations

import json

_MOST_SHOWN = 60


def same_value(first: object, second: object) -> bool:
    """Equal as JSON, where `true` is not `1`."""
    return first == second and json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def is_part(part: object, whole: object) -> bool:
    """Whether `part` is the whole, or some members of it or of one of its items."""
    if not (isinstance(part, dict) and part):
        return same_value(part, whole)
    return any(
        isinstance(each, dict) and all(key in each and same_value(each[key], part[key]) for key in part)
        for each in (whole if isinstance(whole, list) else [whole])
    )


def show(value: object) -> str:
    """A value for a message: as JSON, and short."""
    if isinstance(value, dict | list) and value:
        return "an object" if isinstance(value, dict) else "an array"
    if isinstance(value, str):
        value = value[: _MOST_SHOWN + 1]
    shown = json.dumps(value, ensure_ascii=False, default=str)
    return shown if len(shown) <= _MOST_SHOWN else shown[:_MOST_SHOWN] + "…"
