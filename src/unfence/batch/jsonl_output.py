"""JSON Lines as output: the input line, byte for byte, with the result spliced in before the last brace."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from unfence.batch.input_lines import BadRow, InputLine, row_in
from unfence.batch.output_format import RowResult
from unfence.batch.providers import is_anthropic_row

_PROVIDERS_RESULT = "provider_result"


@dataclass(frozen=True)
class JsonLinesOutput:
    result_field: str
    header: bytes = b""

    def read(self, line: InputLine) -> tuple[dict[str, Any] | BadRow, bytes]:
        row, text, name = row_in(line), line[1], self.result_field
        if isinstance(row, BadRow):
            return row, self._quoting(line)
        if name in row:
            if name != "result" or not is_anthropic_row(row) or _PROVIDERS_RESULT in row:
                fault = BadRow(f'the row has a "{name}" field already; name another with --result-field')
                return fault, self._quoting(line)
            # Theirs makes way, so that a reader finds ours under the same name in every row.
            text = json.dumps({_PROVIDERS_RESULT if key == name else key: row[key] for key in row}).encode()
        return row, b"%b%b%b: " % (text[:-1], b", " if row else b"", json.dumps(name).encode())

    def finish(self, opening: bytes, result: RowResult) -> bytes:
        return b"%b%b}\n" % (opening, json.dumps(result).encode())

    def records(self, file: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
        return ((record, record.endswith(b"\n")) for record in file)

    def openings(self, line: InputLine) -> Iterator[bytes]:
        yield self.read(line)[1]
        yield self._quoting(line)  # The first release took Anthropic's rows for bad ones.

    def result_in(self, rest: bytes) -> RowResult:
        return dict(json.loads(rest.rstrip()[:-1]))

    def _quoting(self, line: InputLine) -> bytes:
        kept = {"line": line[0], "input": line[1].decode(errors="backslashreplace"), self.result_field: None}
        return json.dumps(kept).removesuffix("null}").encode()
