"""A stand-in for a model, for the tests of programs that use unfence."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence

from unfence.reply.reply import Reply
from unfence.wire.request import Mode, Request

__all__ = ["Scripted"]

_PIECE = 4
Line = str | Reply | BaseException | None


class Scripted:
    """Gives its replies in order, and keeps each `Request` in `requests`.

    A string is a reply with no finish reason, as a plain function gives it. An exception is raised.
    """

    name = "scripted"

    def __init__(self, *replies: Line | list[Line], modes: Sequence[Mode] = ("text",)) -> None:
        self._replies = [
            line for given in replies for line in (given if isinstance(given, list) else [given])
        ]
        self._lock = threading.Lock()
        self.modes = tuple(modes)
        self.requests: list[Request] = []

    def send(self, request: Request) -> Iterator[str | Reply]:
        with self._lock:
            self.requests.append(request)
            number = len(self.requests)
        if number > len(self._replies):
            raise AssertionError(f"call {number} to a model that was given {len(self._replies)} replies")
        line = self._replies[number - 1]
        if isinstance(line, BaseException):
            raise line
        reply = line if isinstance(line, Reply) else Reply(line)
        text = (reply.text or "") if request.stream else ""
        return iter([*(text[start : start + _PIECE] for start in range(0, len(text), _PIECE)), reply])
