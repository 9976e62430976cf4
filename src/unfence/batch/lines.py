"""The JSON Lines format, in and out.

An output line is its input line with the result spliced in before the last brace. So the input's
fields pass through byte for byte, and a resumed run can tell which input a line came from.
"""

from __future__ import annotations

import json
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from typing import Any

_CHUNK_ROWS = 1000
_CHUNK_BYTES = 1 << 20

Line = tuple[int | None, bytes]
"""A row's line number, if it has one, and its text."""


class BadRow(Exception):
    """The row lacks what is needed to work on it."""


def numbered(file: Iterable[bytes], first: int = 1) -> Iterator[Line]:
    for number, line in enumerate(file, first):
        # On any line, since files are joined with `cat`.
        if text := line.removeprefix(BOM_UTF8).strip():
            yield number, text


def in_chunks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    chunk: list[Line] = []
    size = 0
    for line in lines:
        chunk.append(line)
        size += len(line[1])
        if size >= _CHUNK_BYTES or len(chunk) >= _CHUNK_ROWS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def read_row(line: Line, result_field: str) -> tuple[dict[str, Any] | BadRow, bytes]:
    """The row, or why there is none; and its output line as far as the result's value."""
    number, text = line
    key = json.dumps(result_field).encode()
    try:
        row = _load(text, result_field)
    except BadRow as fault:
        kept = json.dumps({"line": number, "input": text.decode(errors="backslashreplace")})
        return fault, b"%b, %b: " % (kept[:-1].encode(), key)
    return row, b"%b%b%b: " % (text[:-1], b", " if row else b"", key)


def finish_line(opening: bytes, result: dict[str, Any]) -> bytes:
    return b"%b%b}\n" % (opening, json.dumps(result).encode())


def _load(text: bytes, result_field: str) -> dict[str, Any]:
    try:
        row = json.loads(text.decode())
    except UnicodeDecodeError:
        raise BadRow("the line is not UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise BadRow(f"the line is not JSON: {error.msg} (column {error.pos + 1})") from None
    except (ValueError, RecursionError) as error:
        raise BadRow(f"the line cannot be read: {error}") from None
    if not isinstance(row, dict):
        raise BadRow("the line is not a JSON object")
    if result_field in row:
        raise BadRow(f'the row has a "{result_field}" field already; name another with --result-field')
    return row
