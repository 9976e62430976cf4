"""Where each part of a fitted value stands in the reply."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from unfence.data.syntax.json_reader import Reader
from unfence.data.syntax.place import Place
from unfence.errors import Path
from unfence.result import Locate, Located, Span
from unfence.schema.shape import Shape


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


def as_dumped(as_read: Locate, root: Shape) -> dict[Path, Located]:
    """With each field under the key that its type writes, which may not be the alias that it read."""
    found = as_read()
    known: dict[Path, tuple[Path, list[Shape]]] = {(): ((), [root])}
    for path in filter(None, found):
        (above, shapes), step = known[path[:-1]], path[-1]
        members = [each for shape in shapes for each in shape.alternatives]
        fields = [each.by_key[step] for each in members if isinstance(step, str) and step in each.by_key]
        others = (each.item(step) if isinstance(step, int) else each.values for each in members)
        key = (fields and fields[0].dumped_as) or step
        known[path] = (*above, key), list({*(each.shape for each in fields), *filter(None, others)})
    return {known[path][0]: part for path, part in found.items()}
