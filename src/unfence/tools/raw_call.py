"""A call as the model wrote it, and the names that it may call."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from unfence.data.syntax.place import Place
from unfence.reply.markers import NAMESPACES
from unfence.result import Repair
from unfence.schema.shape import ANY, Field, Shape, plain_name


@dataclass(slots=True)
class RawCall:
    """Nothing of it is checked yet. While it is being read, `arguments` is the part so far."""

    name: str
    start: int
    arguments: Any
    place: Place
    """Of the arguments."""
    id: str | None = None
    in_json: bool = False
    """The name stands in the same JSON as the arguments."""


class ToolNames:
    """The tools on offer, each with the shape of its arguments."""

    def __init__(
        self, shapes: Mapping[str, Shape], answer: Shape | None = None, required: bool = False
    ) -> None:
        """`answer`: the target is a type, for which a call of any name is a wrapper around that shape."""
        self.shapes = shapes
        self.are_tools = answer is None
        self.forced = next(iter(shapes)) if required and len(shapes) == 1 else None
        self._otherwise = answer or ANY
        self._by_spelling: dict[str, str | None] = {}
        for name in shapes:
            spelling = _spelling(name)
            self._by_spelling[spelling] = None if spelling in self._by_spelling else name

    def offered(self, written: str) -> str | None:
        """The one tool that a name stands for."""
        if written in self.shapes:
            return written
        # Without its tokens, Harmony's header has the format glued to the name.
        for name in (written, bare := without_namespace(written), bare.removesuffix("json")):
            if found := name if name in self.shapes else self._by_spelling.get(_spelling(name)):
                return found
        return None

    def shape_of(self, written: str) -> Shape:
        name = self.offered(written)
        return self._otherwise if name is None else self.shapes[name]

    def may_become_one(self, start: str) -> bool:
        """Whether more letters could make this the name of a tool."""
        starts = {_spelling(start), _spelling(without_namespace(start))}
        names = (*self._by_spelling, *map(_spelling, NAMESPACES))
        return any(name.startswith(each) for name in names for each in starts)


@dataclass(slots=True)
class CallSource:
    """What the readers of all dialects share while they read one reply."""

    text: str
    """The reply as it was passed, up to the end of the model's turn."""
    names: ToolNames
    max_depth: int
    finished: bool
    keep_latex: bool
    more_may_come: bool
    repairs: list[Repair]
    """Of the calls that are being read."""
    all_json_valid: bool = True
    next_closer: int = -1
    tried_closer: int = -1


def without_namespace(name: str) -> str:
    return name.partition(".")[2] if name.startswith(NAMESPACES) else name


def field_of(shape: Shape, key: str) -> Field | None:
    for each in shape.alternatives:
        if found := each.by_key.get(key) or each.by_plain_name.get(plain_name(key)):
            return found
    return None


def shape_at(shape: Shape, key: str) -> Shape:
    if field := field_of(shape, key):
        return field.shape
    return next((each.values for each in shape.alternatives if each.values), ANY)


def _spelling(name: str) -> str:
    """Services allow no dot in a name, so models meet it both ways. Markdown escapes an underscore."""
    return plain_name(name.replace(".", "").replace("\\", ""))
