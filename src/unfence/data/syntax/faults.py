"""How reading fails. These stay inside `data`: the chosen candidate's becomes a `ReplyError`."""

from __future__ import annotations

from unfence.data.values import show
from unfence.errors import Kind


class Unreadable(Exception):
    def __init__(self, offset: int, message: str, kind: Kind = "syntax") -> None:
        self.offset = offset
        self.message = message
        self.kind: Kind = kind


class Cut(Unreadable):
    """The text ends inside the value. More text could mend that."""

    def __init__(self, offset: int, message: str = "the answer stops before it is complete") -> None:
        super().__init__(offset, message, "truncated")


def too_deep(offset: int, most: int) -> Unreadable:
    return Unreadable(offset, f"nested more than {most} levels deep", "too_large")


def given_twice(offset: int, key: str) -> Unreadable:
    return Unreadable(offset, f"the key {show(key)} comes twice, with different values", "ambiguous")


def cut_in_string(text: str) -> Cut:
    escaped_end = text[-40:].rstrip("}] \n`").endswith('\\"')
    hint = "; a backslash before its last quote must be doubled" if escaped_end else ""
    return Cut(len(text), f"the answer stops inside a string{hint}")
