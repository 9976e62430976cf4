"""A reply that is still arriving, as the scanner reads it.

The scanner is the one that `parse` uses, run on the text so far whenever a chunk could change its reading.
A budget keeps that linear: where it is spent, the reading lags behind for a while.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from operator import attrgetter
from typing import Any, Generic, Protocol, TypeVar

from unfence.errors import ReplyError
from unfence.reply.reasoning import may_hold_markers
from unfence.reply.scan import outline_of, outline_so_far
from unfence.result import Trail

# After one of these, a marker may turn out to stand in a string or in code.
_QUOTE_SIGN = re.compile(r"""["'`”,}\n]""")
_LONGEST_MARKER = 40


class Budget:
    """How many characters may be read again."""

    def __init__(self) -> None:
        self._left = 1 << 18

    def earn(self, characters: int) -> None:
        self._left += 16 * characters

    def spend(self, characters: int, *, keeping: int = 0) -> bool:
        if affordable := self._left >= characters + keeping:
            self._left -= characters
        return affordable


class Preview(Protocol):
    """The answer so far, for show. Feeding it a whole reply, in any pieces, takes linear time."""

    def feed(self, chunk: str) -> None: ...

    @property
    def value(self) -> Any:
        """Plain data that later chunks may change in place; None before there is any."""

    def snapshot(self) -> Any:
        """`value` as a copy that later chunks leave alone."""


V = TypeVar("V", bound=Preview)


class GrowingReply(Generic[V]):
    """Feeds a view what the model says to its reader, and starts a new view when that is taken back."""

    def __init__(self, new_view: Callable[[], V]) -> None:
        self._new_view = new_view
        self.view = new_view()
        self._chunks = [""]
        """The text at the last scan, and the chunks since."""
        self._said = ""
        """What the view was given at the last scan."""
        self._held = 0
        """How many of the latest chunks the view was not given."""
        self._size = self._counted = 0
        self._budget = Budget()
        self._marker_seen = self._doubtful = False
        self._withholding = False
        """The text so far ends in reasoning, in what may be reasoning, or after the model's turn."""

    # Compiled, since it is read after every chunk.
    value: Any = property(attrgetter("view.value"))

    def snapshot(self) -> Any:
        return self.view.snapshot()

    def feed(self, chunk: str) -> None:
        self._chunks.append(chunk)
        if (">" in chunk or "]" in chunk or "▷" in chunk) and may_hold_markers(self._tail()):
            self._marker_seen = True
        if (self._marker_seen or (self._doubtful and _QUOTE_SIGN.search(chunk))) and self._may_scan():
            self._scan()
        elif self._withholding or self._marker_seen:
            self._held += 1
        else:
            self.view.feed(chunk)

    def _may_scan(self) -> bool:
        new = sum(map(len, self._chunks[self._counted :]))
        self._size, self._counted = self._size + new, len(self._chunks)
        self._budget.earn(new)
        # Some is kept back, so that the end of a long reasoning is noticed at once.
        return self._budget.spend(self._size, keeping=0 if self._marker_seen else 8 * self._size)

    def _tail(self) -> str:
        """The latest chunk, and enough before it to hold the start of a marker."""
        return "".join(self._chunks[-_LONGEST_MARKER:-1])[-_LONGEST_MARKER:] + self._chunks[-1]

    def _scan(self) -> None:
        text, before = "".join(self._chunks), self._said + "".join(self._chunks[1 : -1 - self._held])
        try:
            scan = outline_of(text, None, Trail())
        except ReplyError:  # It ends in reasoning.
            scan = outline_so_far(text)
        said, self._withholding = scan.text, scan.finished or len(scan.text) < len(text)
        self._chunks, self._said, self._held, self._counted = [text], said, 0, 1
        self._marker_seen, self._doubtful = False, True
        if not said.startswith(before):
            self.view, before = self._new_view(), ""
        self.view.feed(said[len(before) :])
