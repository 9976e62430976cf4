"""The code block that has arrived so far, for show while a reply streams."""

from __future__ import annotations

from unfence.code.select.search import seen_as_code
from unfence.languages import language_named
from unfence.reply.fences import may_hold_a_fence
from unfence.reply.growing import Budget
from unfence.reply.outline import Outline


class CodePreview:
    """`value` is the whole lines of the latest block of the language, or None before the first."""

    def __init__(self, language: str) -> None:
        self._language = language_named(language)
        self.value: str | None = None
        self._lines: list[str] = []
        self._size = 0
        self._unfinished: list[str] = []
        self._budget = Budget()
        self._stale = self._is_open = self._has_margin = False

    def snapshot(self) -> str | None:
        return self.value

    def feed(self, chunk: str) -> None:
        self._budget.earn(len(chunk))
        ended, line_break, rest = chunk.rpartition("\n")
        if line_break:
            self._take("".join([*self._unfinished, ended, line_break]))
            self._unfinished.clear()
        self._unfinished.append(rest)

    def _take(self, lines: str) -> None:
        self._lines.append(lines)
        self._size += len(lines)
        if self._stale or self._has_margin or may_hold_a_fence(lines):
            self._stale = not self._budget.spend(self._size)
            if not self._stale:
                self._find_block()
        elif self._is_open:
            # Taken out first: CPython extends a string in place only if nothing else refers to it.
            code, self.value = self.value or "", None
            code += lines.replace("\r\n", "\n")
            self.value = code

    def _find_block(self) -> None:
        text = "".join(self._lines)
        self._lines = [text]
        blocks = seen_as_code(Outline(text, text), self._language).blocks
        ours = [block for block in blocks if block.language == self._language.name]
        ours = ours or [block for block in blocks if block.language is None]
        if not ours:
            self.value, self._is_open, self._has_margin = None, False, False
            return
        block = ours[-1]
        self.value = block.text + "\n" if block.start < len(text) else ""
        self._is_open = not block.closed
        self._has_margin = self._is_open and text[block.with_fences.start] not in "`~"
