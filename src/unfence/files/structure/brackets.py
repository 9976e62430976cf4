"""The items and keys between brackets, in JSON and in the literals of any language."""

from __future__ import annotations

import re

from unfence.files.structure.entry import FileEntry
from unfence.languages import without_literals

_MARK = re.compile(r"[][(){},]")
_KEY = re.compile(r"""(?:"((?>(?:[^"\\\n]|\\.)*))"|'([^'\n]*+)'|([\w$.-]++))\s*+[:=]\s*+""")


def keyed(name: str | None, start: int, end: int, value: int, text: str, bare: str) -> FileEntry:
    """The entry whose value begins at `value`. In `bare`, comments are blank and strings are filled."""
    children = _items(text, bare, value)[0] if bare.startswith(("[", "{", "("), value) else []
    return FileEntry("value", name, start, end, children, commas=True)


def json_entries(text: str) -> list[FileEntry]:
    bare = without_literals(text, "json")
    if not bare.lstrip().startswith(("{", "[")):
        raise ValueError("it is neither an object nor a list")
    entries, end = _items(text, bare, len(bare) - len(bare.lstrip()))
    if bare[end:].strip():
        raise ValueError("more follows the closing bracket")
    return entries


def _items(text: str, bare: str, opener: int) -> tuple[list[FileEntry], int]:
    """They, and the offset past the closing bracket."""
    entries = []
    start = position = opener + 1
    inner: dict[int, list[FileEntry]] = {}
    while mark := _MARK.search(bare, position):
        position = mark.end()
        if mark[0] in "([{":
            inner[mark.start()], position = _items(text, bare, mark.start())
            continue
        if item := bare[start : mark.start()].lstrip():
            start = mark.start() - len(item)
            key = _KEY.match(text, start) if bare[opener] == "{" else None
            value = key.end() if key else start
            entries.append(
                FileEntry(
                    "group" if key and bare[value] == "{" else "value",
                    key[key.lastindex or 0] if key else None,
                    start,
                    start + len(item.rstrip()),
                    inner.get(value, ()) if bare[value] in "[{" else (),
                    commas=True,
                )
            )
        if mark[0] != ",":
            return entries, position
        start = position
    raise ValueError("a bracket is not closed")
