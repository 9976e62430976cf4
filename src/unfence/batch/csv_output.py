"""CSV as output: the input's columns, the value's top-level fields, and then how the row fared."""

from __future__ import annotations

import csv
import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from unfence import UnfenceError
from unfence.batch.input_lines import BadRow, InputLine, row_in
from unfence.batch.output_format import RowResult

# The signs are also listed at full width, which East Asian spreadsheets take for the same.
_FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f\ufeff]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[+-]?[0-9]+(?:[.,][0-9]+)?")
# Not only the file's own separator: a spreadsheet may split at the others too, and find a formula there.
_SPLITS = re.compile(r'[",;|\t\r\n]')
TOKENS = ("input_tokens", "output_tokens")
EVIDENCE = ("unsupported", "confidence")
ITEMS = ("item", "items")


@dataclass(frozen=True, kw_only=True)
class CsvOutput:
    inputs: Sequence[str]
    untouched: frozenset[str]
    """The input columns that were the user's own cells already."""
    value_fields: Sequence[str]
    extras: Sequence[str]
    """Which further facts of a result have a column."""
    prefix: str
    delimiter: str
    bom: bool

    @cached_property
    def header(self) -> bytes:
        own = [f"{self.prefix}_{fact}" for fact in self._facts]
        taken = {*self.inputs, *own}
        fields = [f"{self.prefix}_{name}" if name in taken else name for name in self.value_fields]
        names = [*self.inputs, *fields, *own]
        if twice := next((name for name in (*fields, *own) if names.count(name) > 1), None):
            raise UnfenceError(
                f'two columns would be named "{twice}"; give another prefix with --result-field'
            )
        return BOM_UTF8 * self.bom + self._record(n if n in self.untouched else _cell(n) for n in names)

    def read(self, line: InputLine) -> tuple[dict[str, Any] | BadRow, bytes]:
        row = row_in(line)
        given = {} if isinstance(row, BadRow) else row
        cells = [given[name] if name in self.untouched else _cell(given.get(name)) for name in self.inputs]
        return row, self._record([*cells, ""]).removesuffix(b"\r\n")

    def finish(self, opening: bytes, result: RowResult) -> bytes:
        rest, values = result["value"], [None] * len(self.value_fields)
        if self.value_fields and isinstance(rest, dict):
            values = [rest.get(name) for name in self.value_fields]
            rest = {name: value for name, value in rest.items() if name not in self.value_fields} or None
        evidence = result.get("evidence", ())
        ratings = (each["confidence"] for each in evidence if each["confidence"] is not None)
        facts = {
            **dict.fromkeys(("value", "other"), rest),
            "ok": result["ok"],
            "error": result["error"] and result["error"]["message"],
            "repairs": " ".join(dict.fromkeys(repair["name"] for repair in result["repairs"])),
            "unchecked": "\n".join(problem["message"] for problem in result.get("unchecked", ())),
            "unsupported": ", ".join(each["path"] for each in evidence if each["source"] is None),
            "confidence": min(ratings, default=None),
            "pages": " ".join(map(str, sorted({each["page"] for each in evidence if "page" in each}))),
            **{name: result.get(name) for name in ITEMS},
            **result.get("usage", {}),
        }
        return opening + self._record(map(_cell, [*values, *map(facts.get, self._facts)]))

    def records(self, file: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
        lines: list[bytes] = []
        quotes = 0
        for line in file:
            lines.append(line)
            quotes += line.count(b'"')
            if quotes % 2 == 0 and line.endswith(b"\n"):
                yield b"".join(lines), True
                lines = []
        if lines:
            yield b"".join(lines), False

    def openings(self, line: InputLine) -> Iterator[bytes]:
        yield self.read(line)[1]

    def result_in(self, rest: bytes) -> RowResult:
        csv.field_size_limit(max(csv.field_size_limit(), len(rest)))
        try:
            [cells] = csv.reader([rest.decode()], delimiter=self.delimiter)
        except csv.Error as error:
            raise ValueError(error) from None
        facts = dict(zip(self._facts, cells[len(self.value_fields) :], strict=True))
        return {
            "ok": {"true": True, "false": False}[facts["ok"].lower()],
            "value": "".join(cells[: len(self.value_fields) + 1]) or None,
            "error": {"kind": facts["error"].partition(":")[0], "message": facts["error"]},
            "repairs": facts["repairs"],
            "usage": {name: facts.get(name) or 0 for name in TOKENS},
        }

    @cached_property
    def _facts(self) -> tuple[str, ...]:
        return "other" if self.value_fields else "value", "ok", "error", "repairs", *self.extras

    def _record(self, cells: Iterable[str]) -> bytes:
        quoted = ('"{}"'.format(cell.replace('"', '""')) if _SPLITS.search(cell) else cell for cell in cells)
        return f"{self.delimiter.join(quoted)}\r\n".encode(errors="backslashreplace")


def _cell(value: object) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
