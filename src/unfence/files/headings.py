"""Which lines of a file stand under the heading of a hunk, such as `@@ def price(n):`."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from unfence.files.text import indent_width, words_of

_SECTION = re.compile(r"#{1,6} |\[")
_DEFINITION = re.compile(r"\b(?:def|class|function|func|fn|fun) (\w++) ?[(:{]")
# `price` in `async def price(n):`, since a model may shorten the line.
_NAME = re.compile(r"\b\w++(?= ?[(:={<]|$)")


class Headings:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._by_text: defaultdict[str, list[int]] = defaultdict(list)
        self._by_name: defaultdict[str | None, list[int]] = defaultdict(list)
        self._reach: dict[str, list[int]] = {}
        for number, line in enumerate(lines):
            self._by_text[line.strip()].append(number)
            if (name := _name_in(line)) and self._opens_a_block(number):
                self._by_name[name].append(number)

    def agree(self, heading: str, first: int, last: int) -> bool:
        """A heading that is not in the file points at no other place.

        Git names the line above a hunk, so a hunk may begin with the line that ends the heading's block.
        """
        heads = self._by_text[heading] or self._by_name[_name_in(heading)]
        if heading not in self._reach:
            self._reach[heading] = list(accumulate(map(self._end_of, heads), max, initial=-1))
        return not heads or first <= self._reach[heading][bisect_right(heads, last)]

    def is_made_up(self, heading: str) -> bool:
        return bool((defined := _DEFINITION.search(heading)) and defined[1] not in self._words)

    @cached_property
    def _words(self) -> set[str]:
        return set(words_of("\n".join(self._lines)))

    def _below(self, head: int) -> Iterator[tuple[int, str]]:
        return ((at, self._lines[at]) for at in range(head + 1, len(self._lines)) if self._lines[at].strip())

    def _opens_a_block(self, head: int) -> bool:
        _, below = next(self._below(head), (0, ""))
        return indent_width(below) > indent_width(self._lines[head]) or below.strip() == "{"

    def _end_of(self, head: int) -> int:
        """Where the next section or definition begins. Any other heading only stands above its hunk."""
        own, ends = self._lines[head], iter(list[int]())
        if section := _SECTION.match(own):
            ends = (at for at, line in self._below(head) if line.startswith(section[0]))
        elif self._opens_a_block(head):
            beside = re.compile(rf"\s{{0,{indent_width(own)}}}(?:[\w$]|{re.escape(own.lstrip()[0])})")
            ends = (at for at, line in self._below(head) if beside.match(line))
        return next(ends, len(self._lines))


def _name_in(line: str) -> str | None:
    return name[0] if (name := _NAME.search(line.strip()[:200])) else None
