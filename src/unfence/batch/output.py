"""The output file, which is also the only record of how far a run has come."""

from __future__ import annotations

import itertools
import json
import os
import stat
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from unfence import UnfenceError
from unfence.batch.lines import Line, read_row
from unfence.batch.work import outcome_of


@contextmanager
def open_output(path: Path, *, resume: bool) -> Iterator[BinaryIO]:
    with path.open("ab") as file:
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            _lock(file, path)
            if not resume and path.stat().st_size:
                raise UnfenceError(f"{path} exists; continue it with --resume, or remove it")
        elif resume:
            raise UnfenceError(f"cannot resume {path}: it is not a regular file")
        yield file


def skip_finished(
    path: Path, lines: Iterator[Line], result_field: str
) -> tuple[Counter[str], Iterator[Line]]:
    """The outcomes that `path` holds, and the lines still to do. A torn last line is cut off."""
    outcomes: Counter[str] = Counter()
    with path.open("rb") as file:
        for number, written in enumerate(file, 1):
            foreign = f"cannot resume: line {number} of {path} did not come from this input"
            if (line := next(lines, None)) is None:
                raise UnfenceError(foreign)
            _, opening = read_row(line, result_field)
            if not opening.startswith(written[: len(opening)]):
                raise UnfenceError(foreign)
            if not written.endswith(b"\n"):
                os.truncate(path, file.tell() - len(written))
                return outcomes, itertools.chain([line], lines)
            try:
                outcomes[outcome_of(json.loads(written[len(opening) :].rstrip()[:-1]))] += 1
            except (ValueError, LookupError, TypeError):
                raise UnfenceError(foreign) from None
    return outcomes, lines


def _lock(file: BinaryIO, path: Path) -> None:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UnfenceError(f"another run is writing {path}") from None
