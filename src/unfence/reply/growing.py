"""The code block that has arrived so far, for show while a reply streams."""

from __future__ import annotations

import re

from unfence.reply.reasoning import REASONING_END, REASONING_START

_START = re.compile(REASONING_START)
_END = re.compile(REASONING_END)
_FENCE = re.compile(r"\s*(?:```|~~~)")


class GrowingBlock:
    """`value` is the whole lines of the latest fenced block, or None before the first."""

    def __init__(self) -> None:
        self.value: str | None = None
        self._line: list[str] = []
        self._in_block = False
        self._in_reasoning = False

    def snapshot(self) -> str | None:
        return self.value

    def feed(self, chunk: str) -> None:
        *ended, rest = chunk.split("\n")
        for piece in ended:
            self._take("".join([*self._line, piece]))
            self._line.clear()
        self._line.append(rest)

    def _take(self, line: str) -> None:
        if not self._in_block:
            if end := _END.search(line):
                self.value, self._in_reasoning, line = None, False, line[end.end() :]
            self._in_reasoning = self._in_reasoning or _START.search(line) is not None
            if not self._in_reasoning and _FENCE.match(line):
                self.value, self._in_block = "", True
        elif _FENCE.match(line):
            self._in_block = False
        else:
            # Taken out first: CPython extends a string in place only if nothing else refers to it.
            code, self.value = self.value or "", None
            code += line + "\n"
            self.value = code
