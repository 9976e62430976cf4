"""Turns the pieces of one streamed reply into events."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any

from unfence.client.run import Partial
from unfence.streaming import Item, Stream
from unfence.wire.decoder import Growth
from unfence.wire.parts import CallPiece, ReasoningPiece


class Watcher:
    def __init__(
        self, stream: Stream[Any], *, items: bool = False, view: Callable[[Any], Any] | None = None
    ) -> None:
        self._stream = stream
        self._view = view
        self._wants_items = items
        self._shown: Any = None
        self._open_call: int | None = None
        self.items: list[Item] = []
        """Those that went out."""

    def events(self, piece: Growth, attempt: int) -> Iterator[Partial | Item]:
        if isinstance(piece, ReasoningPiece):
            return
        self._stream.feed(piece if isinstance(piece, str) else self._as_text(piece))
        data = self._stream.snapshot()
        if self._view is not None:
            data = self._view(data)
        if data != self._shown:
            self._shown = data
            yield Partial(attempt, data)
        if self._wants_items:
            closed, given = self._stream.items, len(self.items)
            # Once the stream has turned to another value, the end of the reply decides.
            if len(closed) > given and (not given or closed[given - 1] is self.items[-1]):
                self.items += closed[given:]
                yield from closed[given:]

    def _as_text(self, piece: CallPiece) -> str:
        """A service's call in the commonest dialect, for show only."""
        if piece.index == self._open_call:
            return piece.arguments
        closer = "" if self._open_call is None else "}\n</tool_call>"
        self._open_call = piece.index
        return f'{closer}\n<tool_call>\n{{"name": {json.dumps(piece.name)}, "arguments": {piece.arguments}'
