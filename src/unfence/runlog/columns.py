"""Python values as SQLite columns. SQLite's text can hold neither a lone surrogate nor, safely, a NUL."""

from __future__ import annotations

import json
import re
from typing import Any

_NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")


def label(text: object) -> str | None:
    """A name that is only ever shown, with what SQLite cannot hold as an escape."""
    return None if text is None else _NOT_TEXT.sub(lambda match: f"\\u{ord(match[0]):04x}", str(text))


def exact(text: str | None) -> str | bytes | None:
    """Text that must come back the same, character for character: a BLOB where TEXT will not do."""
    return text.encode(errors="surrogatepass") if text and _NOT_TEXT.search(text) else text


def from_exact(column: str | bytes | None) -> str | None:
    return column.decode(errors="surrogatepass") if isinstance(column, bytes) else column


def from_json(column: str | None) -> Any:
    return None if column is None else json.loads(column)
