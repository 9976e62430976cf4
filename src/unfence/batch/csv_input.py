"""CSV as input. The whole file is checked first, so that a fault in it costs no model call."""

from __future__ import annotations

import csv
import io
import json
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, suppress
from typing import BinaryIO

from unfence import UnfenceError
from unfence.batch.input_lines import InputLine, listed

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
_LINE_END = re.compile(r"\r\n?|\n")
_LARGEST_CELL = 2**31 - 1  # The most that Windows takes. The default is less than a long reply.


class CsvInput:
    def __init__(self, file: BinaryIO, name: str, needed: Mapping[str, str]) -> None:
        """`file` can seek. `needed` has the columns that it must have, each with the option that names it."""
        csv.field_size_limit(_LARGEST_CELL)
        self._file, self._name = file, name
        self.has_bom = file.read(len(BOM_UTF8)) == BOM_UTF8
        headers = {delimiter: self._first_row(delimiter) for delimiter in _DELIMITERS}
        self.delimiter = max(
            headers, key=lambda each: (set(needed) <= set(headers[each]), len(headers[each]))
        )
        self._header = header = headers[self.delimiter]
        if len(header) == 1:  # The separator may be any, so a comma in a cell need not be quoted.
            self.delimiter = _NO_DELIMITER
        if not header:
            raise UnfenceError(
                f"the first row of {name} must name the columns, but is empty or has a stray quote"
            )
        if lacking := [column for column in needed if column not in header]:
            raise UnfenceError(
                f'{name} has no column "{lacking[0]}" for {needed[lacking[0]]}. '
                f"Its first row must name the columns, and holds {listed(header)}"
            )
        # A spreadsheet pads rows with empty cells; pandas gives its index no name.
        filled = {place for _, cells in self._rows() for place, cell in enumerate(cells) if cell}
        self._names = {
            place: column or f"column {place + 1}"
            for place, column in enumerate(header)
            if column or place in filled
        }
        self.columns = tuple(self._names.values())
        if twice := [column for column, count in Counter(self.columns).items() if count > 1]:
            raise UnfenceError(f'{name} has two columns named "{twice[0]}"; rename one')

    def lines(self) -> Iterator[InputLine]:
        for row_number, (number, cells) in enumerate(self._rows(), 1):
            row = {column: cells[place] for place, column in self._names.items()}
            yield number, json.dumps(row, ensure_ascii=False).encode(), row_number

    def _first_row(self, delimiter: str) -> list[str]:
        with closing(self._records(delimiter)) as records, suppress(_BadQuote, StopIteration):
            return [_LINE_END.sub("\n", cell.strip()) for cell in next(records)[1]]
        return []

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        width = len(self._header)
        records = self._records(self.delimiter)
        next(records)
        for number, cells in records:
            if any(cell.strip() for cell in cells[width:]):
                raise UnfenceError(
                    f"line {number} of {self._name} has {len(cells)} cells, but the first row has {width}; "
                    f"put double quotes around a cell that holds {self.delimiter!r}"
                )
            yield number, (cells + [""] * width)[:width]

    def _records(self, delimiter: str) -> Generator[tuple[int, list[str]]]:
        """Those that hold anything, each with the number of its first line."""
        self._file.seek(0)
        text = io.TextIOWrapper(self._file, encoding="utf-8-sig", newline="")
        reader = csv.reader(text, delimiter=delimiter, strict=True)
        number = 1
        try:
            for cells in reader:
                if delimiter == "\t" and reader.line_num > number and _are_rows_of_their_own(cells):
                    raise _BadQuote(
                        f"lines {number} to {reader.line_num} of {self._name} look like rows, but a quote "
                        'joins them into one; put quotes around the cell that starts with ", and write its '
                        'own as "". If they are one row, save the file with commas'
                    )
                # An empty row with another separator is one cell.
                padding = " \t\xa0" + _DELIMITERS * (len(cells) == 1)
                if any(cell.strip(padding) for cell in cells):
                    yield number, cells
                number = reader.line_num + 1
        except UnicodeDecodeError:
            raise UnfenceError(f'{self._name} is not UTF-8 text; save it as "CSV UTF-8"') from None
        except csv.Error as error:
            raise _BadQuote(
                f"line {number} of {self._name} has a cell whose quotes do not match ({error}); "
                'write a quote inside a quoted cell as ""'
            ) from None
        finally:
            if not text.closed:
                text.detach()


def _are_rows_of_their_own(cells: list[str]) -> bool:
    """Many programs write tabs with no quoting, so there a quote that opens a cell may be its text."""
    widths = {line.count("\t") for line in _LINE_END.split("\t".join(cells)) if line.strip()}
    return len(widths) == 1 and any("\t" in cell for cell in cells)


def with_plain_line_ends(line: InputLine) -> InputLine:
    """The row as release 0.2.0 read it, and so as that release's output holds it."""
    text = re.sub(rb"(\\\\)|\\r(?:\\n)?", lambda escape: escape[1] or rb"\n", line[1])
    return line[0], text, line[2]


def count_rows(file: BinaryIO) -> int | None:
    """None for a file with a fault, which the run itself can tell better."""
    with suppress(UnfenceError):
        return sum(1 for _ in CsvInput(file, "", {}).lines())
    return None


class _BadQuote(UnfenceError):
    pass
