"""A failure on its way to a caller. Each protocol's `reply_writer` gives it its form."""

from __future__ import annotations

from typing import Any


class HttpError(Exception):
    """`param` is the part of the request that is at fault."""

    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.param = param
        self.headers: dict[str, str] = {}
        self.details: dict[str, Any] = {}
        """Further fields of the error's object."""


def invalid(param: str | None, problem: str) -> HttpError:
    return HttpError(400, "invalid_value", f"{param}: {problem}" if param else problem, param)


def unsupported(param: str, reason: str = "the gateway does not support this") -> HttpError:
    return HttpError(400, "unsupported_parameter", f"{param}: {reason}", param)
