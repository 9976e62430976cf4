"""A failure on its way to a caller. Each protocol's `reply_writer` gives it its form."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class HttpError(Exception):
    """`param` is the part of the request that is at fault. `details` go into the error's object."""

    status: int
    code: str
    message: str
    param: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)


def invalid(param: str | None, problem: str) -> HttpError:
    return HttpError(400, "invalid_value", f"{param}: {problem}" if param else problem, param)


def unsupported(param: str, reason: str = "the gateway does not support this") -> HttpError:
    return HttpError(400, "unsupported_parameter", f"{param}: {reason}", param)
