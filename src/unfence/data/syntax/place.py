"""Where each part of a value stands in the reply."""

from __future__ import annotations

from typing import Any

from unfence.errors import Path


class Place:
    """`parts` mirrors a container: a dict or list of places. `body` is a string's span inside its quotes."""

    __slots__ = ("body", "end", "parts", "start")

    def __init__(self, start: int, end: int, parts: Any = None, body: tuple[int, int] | None = None) -> None:
        self.start = start
        self.end = end
        self.parts = parts
        self.body = body

    def nearest(self, path: Path) -> Place:
        """The place at `path`, or that of its closest parent."""
        place = self
        for step in path:
            try:
                place = place.parts[step]
            except (LookupError, TypeError):
                break
        return place
