"""Cutting a file into overlapping parts. Every character is in at least one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

SMALLEST_PART = 500

# Best first: a definition after a blank line, any paragraph, any line. A cut is made at a match's end.
_DEFINITION = (
    r"@|(?:async|class|contract|def|export|fn|func|function|impl|library|modifier|private|pub|public)\b"
)
_CUTS = tuple(map(re.compile, (rf"\n\n(?=[^\s}})]|[ \t]+(?:{_DEFINITION}))", r"\n\n", r"\n")))


@dataclass(frozen=True, slots=True)
class Part:
    file: str
    start_line: int
    text: str

    @property
    def end_line(self) -> int:
        return self.start_line + self.text.count("\n", 0, len(self.text) - 1)


def split(whole: Part, size: int) -> Iterator[Part]:
    """Parts of at most `size` characters, each of which repeats at least a tenth of that from the last."""
    text, start, line = whole.text, 0, whole.start_line
    while len(text) - start > size:
        end = _last_cut(text, start + size * 2 // 3, start + size)
        yield Part(whole.file, line, text[start:end])
        following = _last_cut(text, end - size // 4, end - size // 10)
        line += text.count("\n", start, following)
        start = following
    yield Part(whole.file, line, text[start:])


def _last_cut(text: str, low: int, high: int) -> int:
    for pattern in _CUTS:
        if cuts := [match.end() for match in pattern.finditer(text, low, high)]:
            return cuts[-1]
    return high


def smaller(part: Part) -> list[Part]:
    """For a part that is too long for the model. Empty if it cannot be cut further."""
    return list(split(part, len(part.text) * 2 // 3)) if len(part.text) > SMALLEST_PART else []
