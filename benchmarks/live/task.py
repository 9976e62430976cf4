"""A task with a known answer, and how a contender's try at it ended."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

ATTEMPTS = 3
MAX_TOKENS = 200
TEMPERATURE = 0


@dataclass(frozen=True)
class Task:
    """It has a `target` or `tools`. With tools, `expected` is a list of calls."""

    family: str
    number: int
    prompt: str
    expected: Any
    target: type[BaseModel] | None = None
    tools: tuple[Callable[..., None], ...] = ()
    source: str | None = None
    schema: dict[str, Any] | None = None
    """The target as it was given, if that was a JSON Schema."""


@dataclass(frozen=True)
class Outcome:
    """`value` is plain data, or None if no valid answer came."""

    value: Any
    calls: int
    tokens: int
    """Read and written, in all the calls."""
    confidence: dict[str, float | None] = field(default_factory=dict)


def same(one: object, other: object) -> bool:
    """Equal, whatever the letter case and the order of a list."""
    return _comparable(one) == _comparable(other)


def _comparable(value: object) -> object:
    if isinstance(value, dict):
        return {key: _comparable(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return sorted(map(_comparable, value), key=repr)
    return value.strip().casefold() if isinstance(value, str) else value
