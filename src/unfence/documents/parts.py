"""Cutting a text into overlapping parts. Every character is in at least one."""

from __future__ import annotations

import re
from collections.abc import Iterator

from unfence.result import Span

SMALLEST_PART = 500

_DEFINITION = (
    r"@|(?:async|class|contract|def|export|fn|func|function|impl|library|modifier|private|pub|public)\b"
)
_SENTENCE_END = r"""[.!?]["'”’)]* +|[。！？][”」』]*"""
# Best first. A cut is made at a match's end.
_CUTS = (
    re.compile(rf"\n\n(?=[^\s}})]|[ \t]+(?:{_DEFINITION}))"),  # Before a paragraph, or a definition in code.
    re.compile(r"\n\n"),
    re.compile(r"[.!?。！？]\n"),  # The lines of a PDF mostly end in the midst of a sentence.
    re.compile(r"\n"),
    re.compile(_SENTENCE_END),
    re.compile(r"[\s，、；]"),
    re.compile(r"[^\w.]"),
)


def split(text: str, size: int, within: Span | None = None) -> Iterator[Span]:
    """Parts of at most `size` characters, each of which repeats at least a tenth of that from the last."""
    start, stop = within or (0, len(text))
    while stop - start > size:
        end = _last_cut(text, start + size * 2 // 3, start + size)
        yield Span(start, end)
        start = _last_cut(text, end - size // 4, end - size // 10)
    yield Span(start, stop)


def smaller(text: str, part: Span) -> list[Span]:
    """For a part that is too long for the model. Empty if it cannot be cut further."""
    length = part.end - part.start
    return list(split(text, length * 2 // 3, part)) if length > SMALLEST_PART else []


def _last_cut(text: str, low: int, high: int) -> int:
    for pattern in _CUTS:
        if cuts := [match.end() for match in pattern.finditer(text, low, high)]:
            return cuts[-1]
    return high
