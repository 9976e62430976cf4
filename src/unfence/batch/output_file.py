"""The output file, which is also the only record of how far a run has come."""

from __future__ import annotations

import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any, BinaryIO

from unfence import UnfenceError
from unfence.batch.csv_input import with_plain_line_ends
from unfence.batch.input_lines import InputLine
from unfence.batch.output_format import OutputFormat, OutputRow

PathOrStream = str | os.PathLike[str] | IO[Any]


def refuse_shared_files(source: PathOrStream, output: PathOrStream, log: PathOrStream | None) -> None:
    read, written, logged = (None if each is None else _identity(each) for each in (source, output, log))
    if written and written == read:
        raise UnfenceError("the output exists as the input, and did not come from a run; name another file")
    if logged and logged in (read, written):
        role = "input" if logged == read else "output"
        raise UnfenceError(f"the log and the {role} are the same file, {log}; name another")


def _identity(place: PathOrStream) -> object:
    """None for a pipe, a terminal or a stream in memory."""
    is_path = isinstance(place, str | os.PathLike)
    with suppress(OSError, AttributeError):
        facts = os.stat(place if isinstance(place, str | os.PathLike) else place.fileno())
        return (facts.st_dev, facts.st_ino) if stat.S_ISREG(facts.st_mode) else None
    return os.path.normcase(os.path.realpath(str(place))) if is_path else None


@contextmanager
def open_output(path: Path, *, resume: bool) -> Iterator[BinaryIO]:
    with path.open("ab") as file:
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            _lock(file, path)
            if not path.stat().st_size:
                retry_path(path).unlink(missing_ok=True)  # It belongs to an output that is gone.
            elif not resume:
                raise UnfenceError(f"{path} exists; continue it with --resume, or remove it")
        elif resume:
            raise UnfenceError(f"cannot resume {path}: it is not a regular file")
        yield file


def skip_finished(
    path: Path, lines: Iterator[InputLine], form: OutputFormat, on_row: Callable[[InputLine, OutputRow], None]
) -> Iterator[InputLine]:
    """Shows each row that `path` holds, and gives the lines still to do. A torn last row is cut off."""
    with path.open("rb") as file:
        if not form.header.startswith(start := file.read(len(form.header))):
            raise UnfenceError(
                f"cannot resume: {path} has other columns than this input and target give, or was saved anew"
            )
        if start != form.header:
            os.truncate(path, 0)
            return lines
        for number, (record, whole) in enumerate(form.records(file), 1):
            foreign = f"cannot resume: row {number} of {path} did not come from this input, or was edited"
            if (line := next(lines, None)) is None:
                raise UnfenceError(foreign)
            openings = (each for way in (line, with_plain_line_ends(line)) for each in form.openings(way))
            opening = next((each for each in openings if each.startswith(record[: len(each)])), None)
            if opening is None:
                raise UnfenceError(foreign)
            try:
                result = form.result_in(record[len(opening) :])
                row = OutputRow.of(record, result)
            except (ValueError, LookupError, TypeError, StopIteration):
                if whole:
                    raise UnfenceError(foreign) from None
                result = {}
            if not whole and result.get("value") is not None and (result["error"] or {}).get("message"):
                # No run writes both, so a person has filled it in.
                raise UnfenceError(f"cannot resume: the last row of {path} has no line end; add one")
            if not whole:
                os.truncate(path, file.tell() - len(record))
                return chain([line], lines)
            on_row(line, row)
    return lines


def retry_path(output: Path) -> Path:
    """Where failed rows get their new results, until all have one. It is an output like any other."""
    return output.with_name(f"{output.name}.unfence-retry")


def create_like(output: Path, path: Path) -> None:
    """The rows are as private there as in the output."""
    path.touch(0o600)
    shutil.copymode(output, path)


def merged(output: Path, numbers: Sequence[int], form: OutputFormat) -> Path:
    """A copy of `output` beside it, in which the rows of these numbers are the retried ones."""
    copy = output.with_name(f"{output.name}.unfence-merged")
    create_like(output, copy)
    with output.open("rb") as old, retry_path(output).open("rb") as new, copy.open("wb") as file:
        file.write(old.read(len(form.header)))
        new.seek(len(form.header))
        retried, replaced = form.records(new), set(numbers)
        for number, (record, _) in enumerate(form.records(old), 1):
            file.write(next(retried)[0] if number in replaced else record)
        file.flush()
        os.fsync(file.fileno())
    return copy


def _lock(file: BinaryIO, path: Path) -> None:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UnfenceError(f"another run is writing {path}") from None
