"""A reply as lines that know their offsets."""

from __future__ import annotations

import re

from unfence.files.steps import Step
from unfence.result import line_starts

MARGIN = r"(?P<margin>(?>(?:[ \t]*+> )*)[ \t]*+)"
"""What a list or a quotation puts before each line."""
FENCE = re.compile(r"(```++|~~~++)[^`]*+")

Read = tuple[list[Step], int] | None


class Lines:
    def __init__(self, text: str, finished: bool) -> None:
        pieces = text.split("\n")
        self.starts = line_starts(pieces)
        self.texts = [piece.removesuffix("\r") for piece in pieces] if "\r" in text else pieces
        self._pieces, self.finished = pieces, finished

    def __len__(self) -> int:
        return len(self.texts)

    def inside(self, index: int, margin: str) -> str:
        """A line without its margin."""
        line = self.texts[index]
        return "" if margin and line == margin.rstrip() else line.removeprefix(margin)

    def as_written(self, start: int, end: int, margin: str) -> str:
        """With any carriage returns."""
        return "".join(f"{line.removeprefix(margin)}\n" for line in self._pieces[start:end])

    def fence_above(self, index: int, margin: str) -> str:
        above = next(
            (text for at in range(index - 1, -1, -1) if (text := self.inside(at, margin).strip())), ""
        )
        return fence[1] if (fence := FENCE.fullmatch(above)) else ""

    def between(self, start: int, end: int, margin: str) -> list[str]:
        """Without the margin, if all of them have it."""
        lines = self.texts[start:end]
        if margin and all(line.startswith(margin) or not line.strip(" \t>") for line in lines):
            return [line[len(margin) :] for line in lines]
        return lines
