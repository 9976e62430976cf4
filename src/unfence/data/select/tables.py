"""A Markdown table or CSV is a list of records if its header has the target's keys."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from unfence.data.select.candidate import Candidate
from unfence.data.select.expected import Expected
from unfence.data.syntax.faults import Unreadable
from unfence.data.syntax.place import Place
from unfence.data.syntax.table_reader import HEADER, Table
from unfence.data.syntax.untyped import Wanted, stripped
from unfence.reply.outline import Outline
from unfence.reply.patterns import lazy_regex
from unfence.result import Span

_NEXT_LINE = lazy_regex(r"\n(?P<gap>(?>(?:[^\S\n]*+\n)*))(?P<line>[^\n]++)")


def may_hold_table(prose: str, expected: Expected) -> bool:
    return bool(expected.lists_of_records and HEADER.search(prose))


def tables(outline: Outline, row: Wanted, pos: int = 0) -> Iterator[Candidate]:
    """Those from `pos` on. `row`: what a record should be."""
    text = outline.text
    while header := HEADER.search(text, pos):
        table, pos = Table(header, row), header.end()
        is_markdown = table.separator == "|"
        if table.fits:
            pos = _end_of_rows(outline, table, header.end())
            span = stripped(text, Span(header.start(), pos))
            read = partial(_read, outline, table, span, Span(header.end(), pos))
            records = Candidate.read_as(
                "table" if is_markdown else "csv", span, read, [dict.fromkeys(table.keys)]
            )
            records.open_ended = True
            if is_markdown or pos > header.end():
                yield records


def _end_of_rows(outline: Outline, table: Table, pos: int) -> int:
    """CSV runs to the end of its block. Other rows end at a line that cannot be one."""
    block = outline.block_at(pos)
    end = block.end if block else len(outline.text)
    if block and table.separator != "|":
        return end
    while following := _NEXT_LINE.match(outline.text, pos, end):
        if not _is_row(following, table):
            break
        pos = following.end()
    return pos


def _is_row(following: re.Match[str], table: Table) -> bool:
    """After a blank line, it must look like one, and head no table of its own."""
    line = following["line"]
    if table.separator != "|":
        return not following["gap"] or line.count(table.separator) >= len(table.keys) - 1
    if following["gap"]:
        return line.lstrip().startswith("|") and not HEADER.match(following.string, following.start("line"))
    return "|" in line


def _read(outline: Outline, table: Table, span: Span, rows: Span) -> tuple[Any, Place]:
    text, pos = outline.text[: rows.end], rows.start
    records, place = [], Place(*span, [])
    while (following := _NEXT_LINE.match(text, pos)) and following["line"].strip():
        if following["gap"] and not (outline.block_at(pos) or table.separator == "|"):
            raise Unreadable(following.start("line"), "this may be one more row; put CSV in a fenced block")
        record, record_place = table.read_row(text, following.start("line"))
        records.append(record)
        place.parts.append(record_place)
        pos = text.find("\n", record_place.end) % (len(text) + 1)
    if not records:
        raise Unreadable(span.start, "the table has no rows; if there are none, write []")
    return records, place
