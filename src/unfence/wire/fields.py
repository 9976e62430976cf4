"""Reading the JSON of a caller's request. An error names its field, and no field is dropped in silence."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from unfence.errors import Path, format_path
from unfence.wire.http_error import HttpError, invalid, unsupported

MOST_OBJECTS = 30_000

_REQUIRED: Any = object()
_KINDS = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}


class RequestFields:
    """One object of a request. Each field is taken once, and `rest` holds the others.

    Null counts as missing, since SDKs send it for what is not set.
    """

    def __init__(self, given: object, place: Path = (), opened: list[RequestFields] | None = None) -> None:
        self._place = place
        if not isinstance(given, dict):
            raise self.invalid(None, "must be an object")
        self.rest: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        self._opened = [] if opened is None else opened
        """All objects of the request."""
        self._opened.append(self)
        if len(self._opened) > MOST_OBJECTS:
            problem = f"there are more than {MOST_OBJECTS:,} messages, parts, calls and tools in all"
            raise HttpError(413, "request_too_large", problem, str(place[0]))

    def take(self, name: str, *kinds: type, default: Any = _REQUIRED) -> Any:
        if name not in self.rest:
            if default is _REQUIRED:
                raise self.invalid(name, "is required")
            return default
        value = self.rest.pop(name)
        if type(value) in kinds or (type(value) is int and float in kinds):
            return value
        raise self.invalid(name, f"must be {' or '.join(_KINDS[kind] for kind in kinds)}")

    def maybe(self, name: str, *kinds: type) -> Any:
        return self.take(name, *kinds, default=None)

    def one_of(self, name: str, words: Collection[str], default: Any = _REQUIRED) -> Any:
        if (word := self.take(name, str, default=default)) not in words:
            raise self.invalid(name, f"must be one of {', '.join(words)}")
        return word

    def holds(self, name: str, kind: type) -> bool:
        return type(self.rest.get(name)) is kind

    def child(self, name: str, default: Any = _REQUIRED) -> RequestFields:
        return RequestFields(self.take(name, dict, default=default), (*self._place, name), self._opened)

    def children(self, name: str, default: Any = _REQUIRED) -> list[RequestFields]:
        items = enumerate(self.take(name, list, default=default))
        return [RequestFields(item, (*self._place, name, index), self._opened) for index, item in items]

    def take_rest(self) -> dict[str, Any]:
        rest, self.rest = self.rest, {}
        return rest

    def skip(self, *names: str) -> None:
        """For fields that ask for nothing, such as those that an SDK sends back with a reply."""
        for name in names:
            self.rest.pop(name, None)

    def leave_out(self, kind: str) -> None:
        """The whole object is left out, and is named by its `kind`."""
        self.rest = {kind: True}

    def refuse(self, *names: str, reason: str = "the gateway does not support this") -> None:
        """For fields without which the answer would mean something else."""
        for name in names:
            if self.rest.pop(name, None):
                raise unsupported(self.param(name), reason)

    def left_out(self) -> list[str]:
        """What was not taken from the objects inside the request, as `messages.cache_hint`."""
        return [
            ".".join(step for step in (*inner._place, name) if isinstance(step, str))
            for inner in self._opened[1:]
            for name, value in inner.rest.items()
            if value not in ([], {}, "")
        ]

    def invalid(self, name: str | None, problem: str) -> HttpError:
        return invalid(self.param(name), problem)

    def param(self, name: str | None) -> str:
        return format_path(self._place if name is None else (*self._place, name))[:200]
