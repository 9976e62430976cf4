"""Which format a file has, and the input and output that follow from it."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, Literal

from unfence import Code, Files, UnfenceError
from unfence.batch.csv_input import CsvInput
from unfence.batch.csv_output import EVIDENCE, ITEMS, TOKENS, CsvOutput
from unfence.batch.folder_input import FolderInput
from unfence.batch.input_lines import BadRow, InputLine, numbered, row_in
from unfence.batch.prompt_template import PromptTemplate
from unfence.batch.row_worker import RowWorker
from unfence.batch.value_fields import value_fields

FileFormat = Literal["jsonl", "csv"]
File = str | os.PathLike[str] | BinaryIO

_BY_ENDING: dict[str, FileFormat] = {
    ".csv": "csv",
    ".tsv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")


def path_of(file: File) -> Path | None:
    return Path(file) if isinstance(file, str | os.PathLike) else None


def format_of(file: File, otherwise: FileFormat = "jsonl") -> FileFormat:
    ending = path.suffix.lower() if (path := path_of(file)) else ""
    if ending in _WORKBOOKS:
        raise UnfenceError(f'{path} is a workbook; use a .csv file, which a spreadsheet saves as "CSV UTF-8"')
    return _BY_ENDING.get(ending, otherwise)


def open_input(
    source: File, formats: tuple[FileFormat, FileFormat], worker: RowWorker, stack: ExitStack
) -> tuple[Callable[[], Iterator[InputLine]], CsvInput | None]:
    """Its lines, and its table if it is one. `formats` are the input's and the output's."""
    if isinstance(worker.prompts, FolderInput):
        return worker.prompts.lines, None
    file = stack.enter_context(Path(source).open("rb")) if isinstance(source, str | os.PathLike) else source  # noqa: SIM115
    if "csv" not in formats:
        return lambda: numbered(file), None
    if not file.seekable() or file.tell():  # For a table, the input is read more than once.
        shutil.copyfileobj(file, copy := stack.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115
        file = copy
        file.seek(0)
    if formats[0] == "jsonl":
        return lambda: _from_the_start(file), None
    table = CsvInput(file, str(path_of(source) or "the input"), _needed_columns(worker))
    return table.lines, table


def _from_the_start(file: BinaryIO) -> Iterator[InputLine]:
    file.seek(0)
    return numbered(file)


def csv_output(
    lines: Iterator[InputLine],
    table: CsvInput | None,
    output: Path | None,
    worker: RowWorker,
    *,
    explode: bool,
) -> CsvOutput:
    """A file keeps the input's separator and BOM, for the same spreadsheet. A stream is plain."""
    delimiter = ","
    if output and output.suffix.lower() == ".tsv":
        delimiter = "\t"
    elif output and table and table.delimiter == ";":
        delimiter = ";"
    replies = () if worker.client else (worker.fields.text,)
    inputs = table.columns if table else _all_fields(lines)
    return CsvOutput(
        inputs=inputs,
        untouched=frozenset(table.columns if table else ()).difference(replies),
        value_fields=value_fields(worker.target, of_items=explode),
        extras=(
            *(["unchecked"] if isinstance(worker.target, Code | Files) else ()),
            *(EVIDENCE if worker.evidence else ()),
            *(["pages"] if isinstance(worker.prompts, FolderInput) else ()),
            *(TOKENS if worker.client or (not table and "custom_id" in inputs) else ()),
            *(ITEMS if explode else ()),
        ),
        prefix=worker.fields.result,
        delimiter=delimiter,
        bom=bool(output and table and table.has_bom),
    )


def _needed_columns(worker: RowWorker) -> dict[str, str]:
    fields = worker.fields
    if isinstance(worker.prompts, PromptTemplate):
        texts = dict.fromkeys(worker.prompts.paths, "--prompt")
    else:
        texts = {fields.text: "the prompt (--prompt or --field)" if worker.client else "the reply (--field)"}
    others = {
        fields.finish_reason: "--finish-reason-field",
        fields.schema: "--schema-field",
        fields.defines: "--defines-field",
        fields.ddl: "--ddl-field",
        fields.source: "--source-field",
    }
    return texts | {column: option for column, option in others.items() if column}


def _all_fields(lines: Iterator[InputLine]) -> tuple[str, ...]:
    rows = (row for row in map(row_in, lines) if not isinstance(row, BadRow))
    return tuple(dict.fromkeys(name for row in rows for name in row))
