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
_LOOSE_ROW = lazy_regex(r"\n[^|\n]*+\n[ \t]*+(?P<row>\|[^\n]*+)(?!\n[ \t|:]*+-)")
_AMOUNT = lazy_regex(r"(?P<sign>\D{0,4})(?P<digits>\d[\d,. ]{0,20}?)(?:[.,](?P<decimals>\d\d?))?\D{0,8}")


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


def further_rows(outline: Outline, span: Span, row: Wanted) -> list[int]:
    """Where this table may go on: a row with no header, or as wide a table with only some of the keys."""
    text = outline.text
    others = [(header, Table(header, row)) for header in HEADER.finditer(text) if header["ruler"]]
    widths, loose = {len(table.keys) for _, table in others if table.fits}, _LOOSE_ROW.search(text, span.end)
    return ([loose.start("row")] if loose else []) + [
        header.start()
        for header, table in others
        if not table.fits and len(table.keys) in widths
        if sum(map(row.names, table.keys)) >= max(1, len(table.keys) - 1)
    ]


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
    if _ends_in_total(text, [list(row.parts.values()) for row in place.parts]):
        raise Unreadable(place.parts[-1].start, "this row may be a total; write only the records, as JSON")
    return records, place


def _ends_in_total(text: str, rows: list[list[Place]]) -> bool:
    """In any language: the last row alone is bold, or each of its amounts is the sum of its column."""
    is_bold = [all(text.startswith("**", each.end) for each in row if each.end > each.start) for row in rows]
    sums = []
    for column in zip(*rows, strict=True):
        *above, last = (_amount(text[each.start : each.end]) for each in column)
        is_numbering = [*above, last] == [100 * (row + 1) for row in range(len(rows))]
        if last and not is_numbering:
            sums.append(last == sum(filter(None, above)) and last not in above)
    return is_bold[-1] > is_bold[0] or (bool(sums) and all(sums))


def _amount(cell: str) -> int | None:
    """In hundredths: `$1,250.50` and `1.250,5 kg` alike."""
    if not (amount := _AMOUNT.fullmatch(cell)):
        return None
    digits, decimals = re.sub(r"\D", "", amount["digits"]), amount["decimals"] or ""
    return int(digits + decimals.ljust(2, "0")) * (-1 if "-" in amount["sign"] else 1)
