"""Dotted paths into a row, such as `choices.0.text` or `choices[0].text`."""

from __future__ import annotations

import functools
import re
from typing import Any

MISSING: Any = object()


def find(row: Any, path: str) -> Any:
    return walk(row, path)[-1]


def walk(row: Any, path: str) -> list[Any]:
    """The row and each value on the way along the path. The last is MISSING if the way ends early."""
    if isinstance(row, dict) and path in row:
        return [row, row[path]]
    way = [row]
    for step in _steps(path):
        value = way[-1]
        if isinstance(value, dict) and step in value:
            way.append(value[step])
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            way.append(value[int(step)])
        else:
            return [*way, MISSING]
    return way


@functools.lru_cache
def _steps(path: str) -> tuple[str, ...]:
    return tuple(re.sub(r"\[(\d+)\]", r".\1", path).split("."))
