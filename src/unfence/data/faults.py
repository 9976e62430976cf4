"""How reading fails. These stay inside `data`: the chosen candidate's becomes a `ReplyError`."""

from __future__ import annotations

import json

from unfence.errors import Kind

_MOST_SHOWN = 60


class Unreadable(Exception):
    def __init__(self, offset: int, message: str, kind: Kind = "syntax") -> None:
        self.offset = offset
        self.message = message
        self.kind: Kind = kind


class Cut(Unreadable):
    """The text ends inside the value. More text could mend that."""

    def __init__(self, offset: int, message: str = "the answer stops before it is complete") -> None:
        self.offset = offset
        self.message = message
        self.kind = "truncated"


def cut_in_string(text: str) -> Cut:
    escaped_end = text[-40:].rstrip("}] \n`").endswith('\\"')
    hint = "; a backslash before its last quote must be doubled" if escaped_end else ""
    return Cut(len(text), f"the answer stops inside a string{hint}")


def show(value: object) -> str:
    """A value for a message: as JSON, and short."""
    if isinstance(value, dict | list) and value:
        return "an object" if isinstance(value, dict) else "an array"
    if isinstance(value, str):
        value = value[: _MOST_SHOWN + 1]
    shown = json.dumps(value, ensure_ascii=False, default=str)
    return shown if len(shown) <= _MOST_SHOWN else shown[:_MOST_SHOWN] + "…"
