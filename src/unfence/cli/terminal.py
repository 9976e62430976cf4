"""Writing to the terminal. Model text is untrusted, so its control characters are shown, not sent."""

from __future__ import annotations

import io
import json
import os
import re
import sys
from functools import partial

import click

from unfence.result import to_plain

REFUSED = 1
WRONG_USE = 2
BACKEND_FAILED = 3
INTERRUPTED = 130

_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """`text` with control characters, direction overrides and lone surrogates as JSON escapes."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text.replace("\r\n", "\n"))


def tell(message: str) -> None:
    click.echo(harmless(message), err=True)


def print_json(value: object) -> None:
    click.echo(harmless(json.dumps(value, default=to_plain, ensure_ascii=False, indent=2)).encode())


def print_code(code: str) -> None:
    """Exactly as it is into a pipe or a file; harmless on a terminal."""
    shown = harmless(code) if sys.stdout.isatty() else code
    click.echo(shown.encode(errors="backslashreplace"))


def print_value(value: object, text: str | None) -> None:
    """`text` is the value's own form, if it has one other than JSON."""
    if text is None:
        print_json(value)
    else:
        print_code(text)


def write_private(path: os.PathLike[str], page: str) -> None:
    """A page quotes replies or a whole document, so only its owner may read a new one."""
    with open(path, "wb", opener=partial(os.open, mode=0o600)) as file:
        file.write(harmless(page).encode())
    tell(f"Wrote {path}")


def use_utf8() -> None:
    """Windows gives a pipe or a file its old code page, which cannot hold most of what models write."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
