"""Where each part of a fitted value stands in the reply."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from unfence.data.syntax.json_reader import Reader
from unfence.data.syntax.place import Place
from unfence.errors import Path
from unfence.result import Located, Span


def locate(value: Any, place: Place, moves: Iterable[tuple[Path, Place]] = ()) -> dict[Path, Located]:
    """`moves` has the parts that fitting gave another path. A part with no place has its parent's."""
    moved = dict(moves)
    found = {}
    waiting: list[tuple[Path, Any, Place]] = [((), value, place)]
    while waiting:
        path, part, place = waiting.pop()
        place = moved.get(path, place)
        found[path] = Located(part, Span(place.start, place.end))
        if isinstance(part, dict | list):
            steps: Any = part if isinstance(part, dict) else range(len(part))
            waiting += (((*path, step), part[step], place.nearest((step,))) for step in reversed(steps))
    return found


def locate_clean(reply: str, start: int, max_depth: int) -> dict[Path, Located]:
    """For valid JSON that a compiled parser read, which keeps no places."""
    reader = Reader((), max_depth)
    reader.read(reply, start)
    return locate(reader.value, reader.place)
