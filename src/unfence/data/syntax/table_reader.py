"""The rows of a Markdown table or of CSV as records, a row at a time so that a stream can read them too."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Any

from unfence.data.syntax import elision
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.place import Place
from unfence.data.syntax.untyped import Wanted, add_member, read_text, refuse_placeholder, stripped, unmarked
from unfence.data.values import show
from unfence.reply import phrases
from unfence.reply.patterns import lazy_regex
from unfence.result import Span

_NAME = r'[ ]?"?\w[\w #%()./-]{0,60}+"?'
HEADER = lazy_regex(
    rf"""^ (?: [^\n|]*+ \| [^\n]*+ (?P<ruler> \n (?=[^\n|]*+\|) [ \t|:]*+ - [-|: \t]*+ \r? $ )  # a | b, -|-
          | [ ]*+ {_NAME} (?P<separator>[,;\t]) {_NAME} (?>(?: (?P=separator) {_NAME} )*)  # a,b
            (?<!\.) [ \r]*+ $ )
    """,
    re.MULTILINE | re.VERBOSE,
)
_PIPE = lazy_regex(r"(?<!\\)\|")
_QUOTED_CELL = r'[ ]*+"(?P<quoted>(?>(?:[^"]++|"")*))"[ \r]*+'
_CSV_CELL = {
    mark: lazy_regex(rf'(?:{_QUOTED_CELL}|(?![ ]*+")[^{mark}\n]*+)(?P<end>{mark}|(?=\n)|\Z)')
    for mark in ",;\t"
}
_SIGN_OF_DATA = lazy_regex(r"[^-:.\s⋮⋯…]")


class Table:
    def __init__(self, header: re.Match[str], wanted: Wanted) -> None:
        """`header` is a match of `HEADER`, and `wanted` is what a row should be."""
        self._wanted = wanted
        self.separator = header["separator"] or "|"
        self._is_tight = f"{self.separator} " not in header[0]
        self._has_borders = header[0].partition("\n")[0].rstrip().endswith("|")
        text = header.string
        try:
            cells = self._cells(text, header.start())[0]
        except Unreadable:
            cells = []
        self._names = [text[slice(*unmarked(text, cell))] for cell in cells]
        self.keys = list(map(wanted.key_for, self._names))
        # Any sentence with a comma looks like CSV, so that needs two of the target's keys.
        needed = 1 if self.separator == "|" else 2
        self.fits = sum(map(wanted.names, self.keys)) >= needed and wanted.has_required(self.keys)

    def read_row(self, text: str, start: int) -> tuple[dict[str, Any], Place]:
        """Raises `Unreadable`."""
        cells, end = self._cells(text, start)
        lacks_border = self._has_borders and not text[start:end].rstrip().endswith("|")
        if lacks_border and not text[end : end + 2].strip():
            raise Cut(end, "the table stops inside a row")
        if len(cells) != len(self.keys):
            raise Unreadable(start, f"this row has {len(cells)} cells, and the header has {len(self.keys)}")
        self._refuse_other_row([text[slice(*unmarked(text, cell))] for cell in cells], start)
        row: dict[str, Any] = {}
        place = Place(*stripped(text, Span(start, end)), {})
        for key, cell in zip(self.keys, cells, strict=True):
            add_member(row, place, key, *self._value(text, cell, self._wanted.under(key)))
        if len(row) > 1 and sum(each == "" for each in row.values()) == len(row) - 1:
            raise Unreadable(start, "this row has one cell filled, like a heading or a remark")
        return row, place

    def _refuse_other_row(self, cells: list[str], start: int) -> None:
        filled = list(filter(_SIGN_OF_DATA.search, cells))
        says_nothing = [phrases.says_only("nothing", each) for each in filled if each != "0"]
        if cells == self._names or not filled or (says_nothing and all(says_nothing)):
            raise Unreadable(start, "this row holds no record; write every row, and nothing else")
        # `| Other costs | 12 |` is a record, and `| 3 more | - |` and `| etc. | etc. |` are none.
        elision.check_last_item(filled[0 if len(filled) < len(cells) else -1].strip("()"), start)
        if phrases.says_only("total", filled[0].rstrip(":：")):
            raise Unreadable(start, f"{show(filled[0])} sums up the rows and is no record; leave it out")

    def _value(self, text: str, cell: Span, wanted: Wanted) -> tuple[Any, Place]:
        if self.separator == "|":
            value, place = read_text(text, cell, wanted)
            return value.replace("\\|", "|") if isinstance(value, str) else value, place
        raw = text[cell.start : cell.end]
        refuse_placeholder(raw, cell.start)
        is_quoted = text.endswith('"', 0, cell.start)
        if self._is_tight and raw and text.endswith(f"{self.separator} ", 0, cell.start):
            raise Unreadable(cell.start - 2, "this may be text; put a cell that holds it in double quotes")
        return wanted.typed(raw.replace('""', '"') if is_quoted else raw), Place(*cell)

    def _cells(self, text: str, start: int) -> tuple[list[Span], int]:
        """Of the row that starts here, and where it ends."""
        if self.separator != "|":
            return self._csv_cells(text, start)
        end = len(text) if (end := text.find("\n", start)) < 0 else end
        first, last = stripped(text, Span(start, end))
        pipes = [pipe.start() for pipe in _PIPE.finditer(text, first, last)]
        edges = [first - 1] * (pipes[:1] != [first]) + pipes + [last] * (pipes[-1:] != [last - 1])
        return [Span(left + 1, right) for left, right in pairwise(edges)], end

    def _csv_cells(self, text: str, pos: int) -> tuple[list[Span], int]:
        cells = []
        while cell := _CSV_CELL[self.separator].match(text, pos):
            is_quoted = cell["quoted"] is not None
            cells.append(
                Span(*cell.span("quoted")) if is_quoted else stripped(text, Span(pos, cell.start("end")))
            )
            pos = cell.end()
            if not cell["end"]:
                return cells, pos
        raise Unreadable(pos, 'the quotes of this cell do not match; write a quote inside a cell as ""')
