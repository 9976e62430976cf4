"""Comparing and showing plain JSON data."""

from __future__ import annotations

import json

_MOST_SHOWN = 60


def same_value(first: object, second: object) -> bool:
    """Equal as JSON, where `true` is not `1`."""
    return first == second and json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def show(value: object) -> str:
    """A value for a message: as JSON, and short."""
    if isinstance(value, dict | list) and value:
        return "an object" if isinstance(value, dict) else "an array"
    if isinstance(value, str):
        value = value[: _MOST_SHOWN + 1]
    shown = json.dumps(value, ensure_ascii=False, default=str)
    return shown if len(shown) <= _MOST_SHOWN else shown[:_MOST_SHOWN] + "…"
