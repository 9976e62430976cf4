"""Stretches of code, and the way back from a place in them to a place in the reply."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from unfence.reply.fences import Block, dedent
from unfence.result import Span

_JOINT = "\n\n"
_ODD_INDENT = re.compile(r"\n(?>(?:  )*) \S")


class Piece(NamedTuple):
    """`text` has the lines of the reply from `start` on, each less some of its margin."""

    text: str
    start: int
    end: int
    tagged: bool = False
    """Its fence names the wanted language."""
    closed: bool = True
    filename: str | None = None
    repair: str | None = None
    """The name of the repair that took it out of its quotes, or took off its label."""
    indent: int = 0
    """What was taken off each line, beyond the fence's own margin."""

    @classmethod
    def of(cls, block: Block, reply: str, *, tagged: bool) -> Piece:
        return cls(block.text, block.start, block.end, tagged, block.closed, block.filename).trimmed(reply)

    @classmethod
    def cut(cls, reply: str, start: int, end: int) -> Piece:
        return cls(reply[start:end].replace("\r\n", "\n"), start, end).trimmed(reply)

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def trimmed(self, reply: str) -> Piece:
        """Without blank lines around it and the indent that all its lines share."""
        text, start = self.text, self.start
        if not text[:1].isspace() and not text[-1:].isspace():
            return self
        lead = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
        for _ in range(text.count("\n", 0, lead)):
            start = reply.index("\n", start) + 1
        text = text[lead:].rstrip()
        indent = len(text) - len(text.lstrip())
        if text[:1] == " " and text[1:2].strip() and not _ODD_INDENT.search(text):
            text = text[1:]  # Many tokenizers begin a reply with a space.
        elif text[:1].isspace():
            text = dedent(text)
        return self._replace(text=text, start=start, indent=indent)

    def part(self, reply: str, start: int, end: int) -> Piece:
        first, last = places([self], reply, [start, end])
        return self._replace(text=self.text[start:end], start=first, end=last).trimmed(reply)


def joined(pieces: Sequence[Piece]) -> str:
    return pieces[0].text if len(pieces) == 1 else _JOINT.join([piece.text for piece in pieces])


def places(pieces: Sequence[Piece], reply: str, offsets: Sequence[int]) -> list[int]:
    """For rising offsets in the joined pieces, the offsets in the reply."""
    found: list[int] = []
    line_start = 0
    for piece in pieces:
        position = piece.start
        for line in piece.text.split("\n"):
            if len(found) == len(offsets):
                return found
            stop = reply.find("\n", position, piece.end)
            stop = piece.end if stop < 0 else stop
            # Only its margin and its end differ, so the line is found from the right.
            begins = position + max(0, len(reply[position:stop].rstrip()) - len(line.rstrip()))
            while len(found) < len(offsets) and offsets[len(found)] <= line_start + len(line):
                found.append(begins + max(0, offsets[len(found)] - line_start))
            position, line_start = stop + 1, line_start + len(line) + 1
        line_start += len(_JOINT) - 1
    return found + [pieces[-1].end] * (len(offsets) - len(found))
