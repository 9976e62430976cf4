"""Finds the parts of a reply that are in one of the formats."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from unfence.files.formats import file_tag, patch_envelope, search_replace, unified_diff
from unfence.files.formats.lines import MARGIN, Lines, Read
from unfence.files.refusal import Refusal
from unfence.files.steps import Step

_READERS: dict[str, tuple[str, Callable[[Lines, int, str], Read]]] = {
    "search": (search_replace.START, search_replace.read),
    "envelope": (patch_envelope.START, patch_envelope.read),
    "diff": (unified_diff.START, unified_diff.read),
    "fenced_diff": (unified_diff.FENCE_START, unified_diff.read_fenced),
    "tag": (file_tag.START, file_tag.read),
}
_START = re.compile(
    f"^{MARGIN}(?:{'|'.join(f'(?P<{name}>{start})' for name, (start, _) in _READERS.items())})", re.MULTILINE
)


@dataclass(frozen=True, slots=True)
class Marked:
    """A stretch in one of the formats that mark their own beginning."""

    start: int
    end: int
    format: str
    steps: list[Step]
    fault: Refusal | None = None


def marked_parts(text: str, finished: bool) -> Iterator[Marked]:
    lines = None
    position = 0
    while start := _START.search(text, position):
        lines = lines or Lines(text, finished)
        first = bisect_left(lines.starts, start.start())
        name = start.lastgroup or ""
        position = lines.starts[first + 1]
        begin = position if name == "fenced_diff" else start.start()
        try:
            if read := _READERS[name][1](lines, first, start["margin"]):
                position = lines.starts[read[1]]
                yield Marked(begin, position - 1, name, read[0])
        except Refusal as fault:
            yield Marked(start.start(), position - 1, name, [], fault)
            if name == "diff":  # Each of its hunks would otherwise be read again, as the first of a diff.
                fence = text.find("\n```", position - 1)
                position = len(text) if fence < 0 else fence
        if position > len(text):
            return
