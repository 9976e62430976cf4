"""Input rows. Whatever the file's format, each travels as a line of JSON."""

from __future__ import annotations

import json
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import Any

_CHUNK_ROWS = 1000
_CHUNK_BYTES = 1 << 20
_NAMES_SHOWN = 10

InputLine = tuple[int | None, bytes, int]
"""A row's line number, if it has one; its text; and its number among the rows of its file or shard."""


class BadRow(Exception):
    """The row lacks what is needed to work on it."""


def numbered(file: Iterable[bytes], first: int = 1) -> Iterator[InputLine]:
    rows = count(1)
    for number, line in enumerate(file, first):
        # On any line, since files are joined with `cat`.
        if text := line.removeprefix(BOM_UTF8).strip():
            yield number, text, next(rows)


def in_chunks(lines: Iterable[InputLine]) -> Iterator[list[InputLine]]:
    chunk: list[InputLine] = []
    size = 0
    for line in lines:
        chunk.append(line)
        size += len(line[1])
        if size >= _CHUNK_BYTES or len(chunk) >= _CHUNK_ROWS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def row_in(line: InputLine) -> dict[str, Any] | BadRow:
    try:
        row = json.loads(line[1].decode())
    except UnicodeDecodeError:
        return BadRow("the line is not UTF-8 text")
    except json.JSONDecodeError as error:
        return BadRow(f"the line is not JSON: {error.msg} (column {error.pos + 1})")
    except (ValueError, RecursionError) as error:
        return BadRow(f"the line cannot be read: {error}")
    return row if isinstance(row, dict) else BadRow("the line is not a JSON object")


def listed(names: Iterable[str]) -> str:
    """The first few names of fields, for a message."""
    shown = [json.dumps(name[:60], ensure_ascii=False) for name in islice(names, _NAMES_SHOWN + 1)]
    return ", ".join(shown[:_NAMES_SHOWN]) + ", ..." * (len(shown) > _NAMES_SHOWN)
