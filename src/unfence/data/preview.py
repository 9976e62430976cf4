"""The part of a JSON answer or a table that has arrived so far. It is unvalidated, and only ever for show."""

from __future__ import annotations

import re
from itertools import islice
from typing import Any

from unfence.data.coerce import wrappers
from unfence.data.select.expected import Expected
from unfence.data.select.json_values import OPENERS
from unfence.data.syntax.escapes import decode
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.json_reader import Reader
from unfence.data.syntax.table_reader import HEADER, Table
from unfence.data.syntax.untyped import Wanted
from unfence.errors import Path
from unfence.reply.growing import Budget, GrowingReply

_OPENER = re.compile(r"[{\[]")
_UNFINISHED_ESCAPE = re.compile(r"(?:\\u[dD][89abAB]\w\w)?(?:\\\w{0,20})?\Z")
_UNDECIDED = re.compile(r"[{\[][\s{]*+[\w$ .+-]{0,60}+\Z")
_SHORT_TEXT = 32
"""Reading this much again needs no budget."""
_DECIDING_TEXT = 80
"""A quote this near the end of the text may yet turn out to close its string."""


class JsonPreview(GrowingReply["_GrowingJson"]):
    def __init__(self, expected: Expected, max_depth: int) -> None:
        super().__init__(lambda: _GrowingJson(expected, max_depth))

    def closed_items(self) -> list[tuple[Path, Any]]:
        return self.view.closed_items()


class _GrowingTable:
    """The rows of the first table that has the target's keys, up to the first line that is none."""

    def __init__(self, row: Wanted) -> None:
        self.rows: list[Any] = []
        self.open: Table | None = None
        self._row = row
        self._line_above, self._line = "", [""]

    def feed(self, prose: str) -> None:
        *line_ends, rest = prose.split("\n")
        for end in line_ends:
            self._take("".join(self._line) + end)
            self._line.clear()
        self._line.append(rest)

    def _take(self, line: str) -> None:
        if self.open:
            try:
                self.rows.append(self.open.read_row(line, 0)[0])
            except Unreadable:
                self.open = None
        elif not self.rows:
            tables = (Table(header, self._row) for header in HEADER.finditer(f"{self._line_above}\n{line}"))
            self.open = next((table for table in tables if table.fits), None)
            self._line_above = "" if self.open else line


class _GrowingJson:
    """Holds only the unread text, and reads an unfinished token again within a linear budget."""

    def __init__(self, expected: Expected, max_depth: int) -> None:
        self.value: Any = None
        self._expected = expected
        self._max_depth = max_depth
        self._pending: list[str] = []
        self._pending_size = 0
        self._counted = 0
        """How many of the pending chunks that size counts."""
        self._budget = Budget()
        self._reader: Reader | None = None
        self._shown: Reader | None = None
        self._shown_stands_alone = self._stands_alone = False
        self._items: list[Any] = []
        """Of a list that is written as a run of objects."""
        self._table = _GrowingTable(expected.wanted.item(0))
        self._broken = False
        self._starts_line = True
        self._slot: tuple[Any, Any] | None = None
        """Where an unfinished string is shown."""
        self._quote = ""
        """Its quote, while text can be added to it without reading it again."""
        self._held = ""
        self._in_key = False
        self._closed: list[tuple[Path, Any]] = []
        self._walked_root: object = None
        self._walked: dict[Path, int] = {}
        """For each container outside the lists, and each of those lists, how many of its parts are done."""

    def snapshot(self) -> Any:
        """A copy of `value` that never changes. Only what is still open is copied."""
        if self._shown is None or self._shown is not self._reader:
            return self._items.copy() or self.value
        inner = None
        for container, key in reversed(self._shown.open_containers):
            outer = container.copy()
            if inner is not None:
                outer[key if isinstance(outer, dict) else -1] = inner
            inner = outer
        return [*self._items[:-1], inner] if self._items else inner

    def closed_items(self) -> list[tuple[Path, Any]]:
        """The whole items of the outermost lists. The same list grows until another value is shown."""
        root = self.value
        if root is not self._walked_root:
            self._closed, self._walked_root, self._walked = [], root, {}
        if isinstance(root, dict | list):
            is_open = self._reader is not None and self._reader is self._shown
            frames = self._reader.open_containers if self._reader and is_open else []
            self._walk(root, (), {id(container) for container, _ in frames})
        return self._closed

    def _walk(self, container: Any, path: Path, open_ids: set[int]) -> None:
        done = self._walked.get(path, 0)
        is_list = isinstance(container, list)
        latest = range(len(container))[::-1] if is_list else reversed(container)
        steps = [*islice(latest, len(container) - done)][::-1]
        for step in steps:
            part = container[step]
            if not is_list and isinstance(part, dict | list):
                self._walk(part, (*path, step), open_ids)
            in_string = self._slot is not None and self._slot[0] is container and done == len(container) - 1
            if in_string or id(part) in open_ids:
                break
            if is_list:
                self._closed.append(((*path, step), part))
            done += 1
        self._walked[path] = done

    def feed(self, chunk: str) -> None:
        self._pending.append(chunk)
        more = None
        if self._quote:
            if self._held or "\\" in chunk:
                more = self._more_of_string(chunk)
            elif self._quote not in chunk:
                more = chunk
        if more is not None:
            container, key = self._slot  # type: ignore[misc]
            # Taken out first: CPython extends a string in place only if nothing else refers to it.
            shown = container[key]
            container[key] = None
            shown += more
            container[key] = shown
        elif not self._in_key or '"' in chunk:
            self._read_again()

    def _read_again(self) -> None:
        self._quote = ""
        if len(self._pending[0]) < _SHORT_TEXT or self._is_affordable():
            text = "".join(self._pending)
            rest = text[self._advance(text) :]
            self._pending, self._counted, self._pending_size = [rest], 1, len(rest)
            self._in_key = not self._slot and self._reader is not None and rest.rfind('"') == 0

    def _is_affordable(self) -> bool:
        new = sum(map(len, self._pending[self._counted :]))
        self._pending_size, self._counted = self._pending_size + new, len(self._pending)
        self._budget.earn(new)
        return self._budget.spend(self._pending_size)

    def _more_of_string(self, chunk: str) -> str | None:
        """What a chunk with an escape adds to the unfinished string. None if it may close the string."""
        body = self._held + chunk
        if self._quote in body.replace("\\\\", "").replace("\\" + self._quote, ""):
            return None
        more, self._held = _decoded_so_far(body)
        return more

    def _advance(self, text: str) -> int:
        """Reads as far as it can, and returns where to go on."""
        pos = 0
        while True:
            reader = self._reader
            if reader is None:
                pos = self._find_start(text, pos)
                if (reader := self._reader) is None:
                    return pos
            if self._slot:
                container, key = self._slot
                del container[key]
                self._slot = None
            try:
                is_whole = reader.read(text, pos, more_may_come=True)
            except Unreadable as fault:
                pos = reader.pos
                in_string = text[pos : pos + 1] in ('"', "'") and self._show_string(reader, text[pos:])
                if in_string or type(fault) is Cut:
                    if reader is not self._shown:
                        self._show(reader, complete=False)
                    return pos
                # What follows may be pieces of this value, so only a fresh start is shown after it.
                self._broken = self._broken or reader is self._shown
                pos = max(pos, fault.offset)
            else:
                pos = reader.pos
                if reader is not self._shown:
                    self._show(reader, complete=is_whole)
                if not is_whole:
                    return pos
            self._reader = None
            self._starts_line = False

    def _show(self, reader: Reader, *, complete: bool) -> None:
        value = reader.value
        if self._shown_stands_alone > self._stands_alone:
            return
        is_prose = isinstance(value, list) and not self._stands_alone and (len(value) < 2 or not complete)
        is_prose = is_prose and not (value and isinstance(value[0], dict | list | str))
        if not (value or complete) and self._shown:
            return
        # A long value is judged by its start alone, to stay linear.
        if not is_prose and (complete or len(value) < 50) and self._expected.resembles(value):
            self._shown, self._shown_stands_alone = reader, self._stands_alone
            if wrappers.is_item(value, self._expected.shape):
                self._items.append(value)
            else:
                self._items = []
            self.value = self._items or value

    def _show_string(self, reader: Reader, token: str) -> bool:
        awaited = reader.awaited
        if awaited is None:
            return False
        container, key = awaited
        quote, body = token[0], token[1:]
        if isinstance(container, dict) and key in container:
            return True
        tail = max(0, len(body) - _DECIDING_TEXT)
        doubtful = body.replace("\\\\", "  ").replace("\\" + quote, "  ").find(quote, tail)
        shown, self._held = _decoded_so_far(body if doubtful < 0 else body[:doubtful])
        self._quote = quote if doubtful < 0 else ""
        if isinstance(container, list):
            container.append(shown)
            self._slot = container, -1
        else:
            container[key] = shown
            self._slot = container, key
        return True

    def _find_start(self, text: str, pos: int) -> int:
        """Passes prose. Sets the reader if a value starts at the returned place."""
        while opener := _OPENER.search(text, pos):
            start = opener.start()
            self._pass_prose(text[pos:start])
            pos = opener.end()
            may_open = not (self._table.open and not self._starts_line)  # In a row, it is a part of a cell.
            if may_open and _UNDECIDED.match(text, start):
                return start
            if may_open and not self._broken and _opens_value(text, start):
                self._reader = Reader(self._expected.keys, self._max_depth, keep_digits=True)
                self._stands_alone = self._starts_line
                return start
            self._pass_prose(opener[0])
        self._pass_prose(text[pos:])
        return len(text)

    def _pass_prose(self, prose: str) -> None:
        _, newline, line = prose.rpartition("\n")
        self._starts_line = (self._starts_line or bool(newline)) and not line.strip()
        self._table.feed(prose)
        if self._table.rows and self._shown is None:
            self.value = self._items = self._table.rows


def _opens_value(text: str, start: int) -> bool:
    opener = OPENERS[text[start]].match(text, start)
    return opener is not None and opener.lastgroup != "words"


def _decoded_so_far(body: str) -> tuple[str, str]:
    """The value of the start of a string, and the escape at its end that more text may change."""
    if "\\" not in body:
        return body, ""
    unpaired = body.replace("\\\\", "  ")
    end = _UNFINISHED_ESCAPE.search(unpaired, max(0, len(body) - 30)).start()  # type: ignore[union-attr]
    try:
        return decode(body[:end], 0, []), body[end:]
    except Unreadable:
        return "", ""
