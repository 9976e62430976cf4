"""Which format a file has, and the input and output that follow from it."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from unfence import Code, Files
from unfence.batch.csv_input import CsvInput
from unfence.batch.csv_output import EVIDENCE, TOKENS, CsvOutput
from unfence.batch.lines import BadRow, Line, numbered, row_in
from unfence.batch.value_fields import value_fields
from unfence.batch.work import Work

Format = Literal["jsonl", "csv"]
File = str | os.PathLike[str] | BinaryIO


@dataclass(frozen=True)
class Input:
    lines: Callable[[], Iterator[Line]]
    table: CsvInput | None = None


def path_of(file: File) -> Path | None:
    return Path(file) if isinstance(file, str | os.PathLike) else None


def format_of(file: File, of_stream: Format = "jsonl") -> Format:
    if (path := path_of(file)) is None:
        return of_stream
    return "csv" if path.suffix.lower() in (".csv", ".tsv") else "jsonl"


def open_input(stack: ExitStack, source: File, formats: tuple[Format, Format], work: Work) -> Input:
    """`formats` are the input's and the output's. For a table, the input is read more than once."""
    file = stack.enter_context(open(source, "rb")) if isinstance(source, str | os.PathLike) else source
    if "csv" not in formats:
        return Input(lambda: numbered(file))
    if not file.seekable() or file.tell():
        stream, file = file, stack.enter_context(tempfile.TemporaryFile())
        shutil.copyfileobj(stream, file)
        file.seek(0)
    if formats[0] == "csv":
        table = CsvInput(file, str(path_of(source) or "the input"), _needed_columns(work))
        return Input(table.lines, table)

    def from_the_start() -> Iterator[Line]:
        file.seek(0)
        return numbered(file)

    return Input(from_the_start)


def csv_output(given: Input, output: Path | None, work: Work) -> CsvOutput:
    """A file keeps the input's separator and BOM, for the same spreadsheet. A stream is plain, for programs."""
    table, delimiter = given.table, ","
    if output and output.suffix.lower() == ".tsv":
        delimiter = "\t"
    elif output and table and table.delimiter == ";":
        delimiter = ";"
    replies = () if work.client else (work.fields.text,)
    return CsvOutput(
        inputs=table.columns if table else _all_fields(given.lines()),
        untouched=frozenset(table.columns if table else ()).difference(replies),
        value_fields=value_fields(work.target),
        extras=(
            *(["unchecked"] if isinstance(work.target, Code | Files) else ()),
            *(EVIDENCE if work.evidence else ()),
            *(TOKENS if work.client or not table else ()),
        ),
        prefix=work.fields.result,
        delimiter=delimiter,
        bom=bool(output and table and table.has_bom),
    )


def _needed_columns(work: Work) -> Sequence[str]:
    fields = work.fields
    texts = work.template.paths if work.template else (fields.text,)
    others = (fields.finish_reason, fields.schema, fields.defines, fields.ddl, fields.source)
    return (*texts, *filter(None, others))


def _all_fields(lines: Iterator[Line]) -> tuple[str, ...]:
    rows = (row for row in map(row_in, lines) if not isinstance(row, BadRow))
    return tuple(dict.fromkeys(name for row in rows for name in row))
