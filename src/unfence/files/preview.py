"""The files that have arrived so far, for show while a reply streams."""

from __future__ import annotations

import re

from unfence.files.formats.lines import FENCE
from unfence.reply.file_names import LONGEST_LINE, label_in, paths_in
from unfence.reply.info_string import read_info

_EDIT_HEADER = re.compile(r"(?:\+\+\+ (?:b/)?(?!/dev/null)|\*\*\* (?:Add|Update|Delete) File: *+)([^\t\r]++)")


class GrowingFiles:
    """`value` maps each path to the whole lines that are written for it: its text, or its edits."""

    def __init__(self) -> None:
        self.value: dict[str, str] | None = None
        self._line: list[str] = []
        self._named: str | None = None
        self._path: str | None = None
        self._fences: list[str] = []
        self._at_first_line = False

    def snapshot(self) -> dict[str, str] | None:
        return self.value and dict(self.value)

    def feed(self, chunk: str) -> None:
        *ended, rest = chunk.split("\n")
        for piece in ended:
            self._take("".join([*self._line, piece]).removesuffix("\r"))
            self._line.clear()
        self._line.append(rest)

    def _take(self, line: str) -> None:
        if FENCE.fullmatch(line.strip()) and self._takes_fence(line.strip()):
            return
        at_first_line, self._at_first_line = self._at_first_line, False
        if header := _EDIT_HEADER.match(line[:LONGEST_LINE]):
            self._path = header[1]
        elif self._fences or (self._path and line[:1] in "+- @"):
            self._path = self._path or (label_in(line) if at_first_line else None)
            self._add(line)
        elif line.strip():
            paths = paths_in(line)
            self._named, self._path = label_in(line) or (paths[0] if len(paths) == 1 else None), None

    def _takes_fence(self, line: str) -> bool:
        """Whether it opens or closes a block, and is not a fence inside one."""
        info = line.lstrip("`~")
        if not self._fences:
            self._path, self._named, self._at_first_line = read_info(info).filename or self._named, None, True
        if info or not self._fences:
            self._fences.append(line.removesuffix(info))
            return len(self._fences) == 1
        if line.startswith(self._fences[-1]):
            self._fences.pop()
        if not self._fences:
            self._path = None
        return not self._fences

    def _add(self, line: str) -> None:
        if self._path:
            files = self.value = self.value or {}
            # Taken out first: CPython extends a string in place only if nothing else refers to it.
            text, files[self._path] = files.get(self._path, ""), ""
            text += line + "\n"
            files[self._path] = text
