"""One run over an input: from where the output ends to where the input does, and its failed rows again."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from itertools import count, islice
from pathlib import Path
from typing import BinaryIO

from unfence import BackendError
from unfence.batch import cluster, pools
from unfence.batch.asking import asked
from unfence.batch.forms import Written
from unfence.batch.lines import Line
from unfence.batch.output import create_like, merged, open_output, retry_path, skip_finished
from unfence.batch.pieces import Piece
from unfence.batch.summary import Tally
from unfence.batch.work import Work

_CALLS_AT_ONCE = 4


class Job:
    def __init__(
        self, work: Work, jobs: int | None, pieces: list[Piece] | None, on_progress: Callable[[int], None]
    ) -> None:
        """With `pieces`, the input is worked on by Ray."""
        self._work, self._jobs, self._pieces, self._on_progress = work, jobs, pieces, on_progress
        self.tally = Tally()

    def to_stream(self, lines: Iterator[Line], sink: BinaryIO) -> None:
        self._on_progress(0)
        self._write(self._chunks(lines, 0), sink, count(1), is_empty=True)

    def to_file(self, lines: Iterator[Line], path: Path, *, resume: bool, retry_failed: bool) -> None:
        failed: dict[int, Line] = {}
        numbers = count(1)

        def on_row(line: Line, written: Written) -> None:
            number = next(numbers)
            if retry_failed and written.error is not None:
                failed[number] = line
            else:
                self.tally.add(written)

        with open_output(path, resume=resume or retry_failed) as sink:
            if resume or retry_failed:
                lines = skip_finished(path, lines, self._work.form, on_row)
            self._on_progress(self.tally.resumed)
            done = self.tally.resumed + len(failed)
            self._write(self._chunks(lines, done), sink, numbers, is_empty=not path.stat().st_size)
            if not failed:
                return
            self._retry(failed, path)
            copy = merged(path, list(failed), self._work.form)
        # Until here the output has only grown, so a kill at any moment loses no row.
        copy.replace(path.resolve())
        retry_path(path).unlink()

    def _retry(self, failed: dict[int, Line], output: Path) -> None:
        path, before = retry_path(output), self.tally.resumed
        create_like(output, path)
        with path.open("ab") as sink:
            lines = skip_finished(
                path, iter(failed.values()), self._work.form, lambda _, row: self.tally.add(row)
            )
            self._on_progress(done := self.tally.resumed - before)
            numbers = islice(failed, done, None)
            self._write(self._chunks_here(lines), sink, numbers, is_empty=not path.stat().st_size)

    def _chunks(self, lines: Iterator[Line], skipped: int) -> Generator[list[Written]]:
        if self._pieces is None:
            return self._chunks_here(lines)
        return cluster.on_ray(self._work, self._pieces, skipped, self._jobs)

    def _chunks_here(self, lines: Iterator[Line]) -> Generator[list[Written]]:
        if self._work.client:
            return asked(self._work, self._work.client, lines, self._jobs or _CALLS_AT_ONCE)
        return pools.in_processes(self._work, lines, self._jobs)

    def _write(
        self, chunks: Generator[list[Written]], sink: BinaryIO, numbers: Iterator[int], *, is_empty: bool
    ) -> None:
        # It waits for the first row, so that a run that could not start leaves nothing to resume or remove.
        header = self._work.form.header if is_empty else b""
        try:
            with closing(chunks):
                for chunk in chunks:
                    sink.write(b"".join([header, *[written.record for written in chunk]]))
                    sink.flush()
                    header = b""
                    for written in chunk:
                        self.tally.add(written, next(numbers))
                    self._on_progress(len(chunk))
        except BackendError as error:
            error.args = (f"stopped at row {next(numbers)}: {error}",)
            raise
        sink.write(header)
        sink.flush()
