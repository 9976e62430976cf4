"""`Changes`: what a reply makes of the files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

from unfence.result import HasPlainForm


class Changes(Mapping[str, str | None], HasPlainForm):
    """From each changed path to its new text, or to None if the file is deleted."""

    __slots__ = ("_after", "_before", "_origins")

    def __init__(
        self, before: Mapping[str, str | None], after: Mapping[str, str | None], origins: Mapping[str, str]
    ) -> None:
        self._origins = origins
        self._after = {path: text for path, text in after.items() if text != before.get(path)}
        self._before = {path: before.get(path) for path in self._after}

    def __getitem__(self, path: str) -> str | None:
        return self._after[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._after)

    def __len__(self) -> int:
        return len(self._after)

    def __repr__(self) -> str:
        return f"Changes({self._after!r})"

    def to_dict(self) -> dict[str, Any]:
        return dict(self._after)

    def diff(self) -> str:
        """A unified diff, as `git apply` takes it."""
        from unfence.files.diffing import diff_of

        return "".join(diff_of(path, self._before[path], text) for path, text in self._after.items())

    def write(self, folder: str | os.PathLike[str], *, undoable: bool = True) -> None:
        """Makes all the changes under a folder, or none. `undoable=False` is for a scratch folder.

        Raises `TargetError` if a file there is not as it was read, and `ReplyError` if a link leads out.
        """
        from unfence.files.disk.writing import write_all

        write_all(folder, self._before, self._after, self._origins, undoable=undoable)
