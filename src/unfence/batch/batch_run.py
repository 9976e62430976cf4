"""One run over an input: from where the output ends to where the input does, and its failed rows again."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import BinaryIO

from unfence import BackendError, Client
from unfence.batch import cluster, pools
from unfence.batch.input_lines import InputLine
from unfence.batch.output_file import create_like, merged, open_output, retry_path, skip_finished
from unfence.batch.output_format import OutputRow
from unfence.batch.recipe import keep_recipe, recipe_of, refuse_another_recipe
from unfence.batch.row_worker import RowWorker
from unfence.batch.shards import Shard
from unfence.batch.summary import Tally
from unfence.client.scheduler import Scheduler

_CALLS_AT_ONCE = 4


class BatchRun:
    def __init__(
        self,
        worker: RowWorker,
        jobs: int | None,
        limit: int | None,
        shards: list[Shard] | None,
        on_progress: Callable[[int], None],
    ) -> None:
        """With `shards`, the input is worked on by Ray."""
        self._worker, self._jobs, self._shards, self._on_progress = worker, jobs, shards, on_progress
        self._limit = limit
        self.tally = Tally()

    def to_stream(self, lines: Iterator[InputLine], sink: BinaryIO) -> None:
        self._on_progress(0)
        self._write(self._chunks(lines, 0), sink, count(1), is_empty=True)

    def to_file(self, lines: Iterator[InputLine], path: Path, *, resume: bool, retry_failed: bool) -> None:
        failed: dict[int, InputLine] = {}
        numbers, recipe = count(1), recipe_of(self._worker)

        def on_row(line: InputLine, row: OutputRow) -> None:
            number = next(numbers)
            if retry_failed and row.may_be_retried and number <= (self._limit or number):
                failed[number] = line
            else:
                self.tally.add(row)

        with open_output(path, resume=resume or retry_failed) as sink:
            if resume or retry_failed:
                refuse_another_recipe(path, recipe)
                lines = skip_finished(path, lines, self._worker.form, on_row)
            keep_recipe(path, recipe)
            self._on_progress(self.tally.resumed)
            done = self.tally.resumed + len(failed)
            self._write(self._chunks(lines, done), sink, numbers, is_empty=not path.stat().st_size)
            if not failed:
                return
            self._retry(failed, path)
            copy = merged(path, list(failed), self._worker.form)
        # Until here the output has only grown, so a kill at any moment loses no row.
        copy.replace(path.resolve())
        retry_path(path).unlink()

    def _retry(self, failed: dict[int, InputLine], output: Path) -> None:
        path, before = retry_path(output), self.tally.resumed
        create_like(output, path)
        with path.open("ab") as sink:
            lines = skip_finished(
                path, iter(failed.values()), self._worker.form, lambda _, row: self.tally.add(row)
            )
            self._on_progress(done := self.tally.resumed - before)
            numbers = islice(failed, done, None)
            self._write(self._chunks_here(lines), sink, numbers, is_empty=not path.stat().st_size)

    def _chunks(self, lines: Iterator[InputLine], skipped: int) -> Generator[list[OutputRow]]:
        if self._limit is not None:
            return self._chunks_here(islice(lines, max(self._limit - skipped, 0)))
        if self._shards is None:
            return self._chunks_here(lines)
        return cluster.on_ray(self._worker, self._shards, skipped, self._jobs)

    def _chunks_here(self, lines: Iterator[InputLine]) -> Generator[list[OutputRow]]:
        if self._worker.client:
            return self._asked(self._worker.client, lines, self._jobs or _CALLS_AT_ONCE)
        return pools.in_processes(self._worker, lines, self._jobs)

    def _asked(self, client: Client, lines: Iterator[InputLine], jobs: int) -> Generator[list[OutputRow]]:
        """In order. If the asking stops, the `BackendError` is raised at the first row without a result."""
        worker = self._worker
        scheduler = Scheduler[InputLine, list[OutputRow]](
            lambda line, **options: replace(worker, options=options)([line]),
            partial(client.run, target=worker.target),
            jobs=jobs,
        )
        # An answer that waits for an earlier one is paid for again after a kill, so few may wait.
        with closing(scheduler.run(lines, ahead=2 * jobs - 1)) as outcomes:
            for line, outcome in outcomes:
                if outcome is scheduler.gave_up:
                    raise outcome
                yield worker([line], outcome) if isinstance(outcome, BackendError) else outcome

    def _write(
        self, chunks: Generator[list[OutputRow]], sink: BinaryIO, numbers: Iterator[int], *, is_empty: bool
    ) -> None:
        # It waits for the first row, so that a run that could not start leaves nothing to resume or remove.
        header = self._worker.form.header if is_empty else b""
        try:
            with closing(chunks):
                for chunk in chunks:
                    sink.write(b"".join([header, *[row.record for row in chunk]]))
                    sink.flush()
                    header = b""
                    for row in chunk:
                        self.tally.add(row, next(numbers))
                    self._on_progress(len(chunk))
        except BackendError as error:
            error.args = (f"stopped at row {next(numbers)}: {error}",)
            raise
        sink.write(header)
        sink.flush()
