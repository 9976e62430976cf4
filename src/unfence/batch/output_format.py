"""What a run asks of its output's format, and a row as it is written.

A record is an opening, which the input row alone decides, and then the result. So a resumed run can
tell which input a record came from.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Protocol

from unfence.batch.input_lines import BadRow, InputLine

RowResult = dict[str, Any]
"""A row's result, as the output format documents it."""


class OutputFormat(Protocol):
    @property
    def header(self) -> bytes: ...

    def read(self, line: InputLine) -> tuple[dict[str, Any] | BadRow, bytes]:
        """The row, or why there is none; and the opening of its record."""

    def finish(self, opening: bytes, result: RowResult) -> bytes: ...

    def records(self, file: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
        """Each record after the header, and whether it is whole."""

    def openings(self, line: InputLine) -> Iterator[bytes]:
        """What the line's record may start with, whichever release wrote it."""

    def result_in(self, rest: bytes) -> RowResult:
        """From what follows an opening: as much of the result as `OutputRow` holds."""


class OutputRow(NamedTuple):
    record: bytes
    outcome: str
    """"ok", "repaired" or an error's kind."""
    error: str | None
    may_be_retried: bool
    """It failed, and nobody has filled in a value since."""
    input_tokens: int
    output_tokens: int

    @classmethod
    def of(cls, record: bytes, result: RowResult) -> OutputRow:
        usage = result.get("usage")
        tokens = (int(usage["input_tokens"]), int(usage["output_tokens"])) if usage else (0, 0)
        if result["ok"]:
            return cls(record, "repaired" if result["repairs"] else "ok", None, False, *tokens)
        error = result["error"]
        return cls(record, str(error["kind"]), str(error["message"]), result["value"] is None, *tokens)
