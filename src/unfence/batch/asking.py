"""Asking a model each row's prompt, a few at once."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from unfence import BackendError, Client
from unfence.batch.input_lines import InputLine
from unfence.batch.output_format import OutputRow
from unfence.batch.row_worker import RowWorker
from unfence.client.scheduler import Scheduler


def asked(
    worker: RowWorker, client: Client, lines: Iterable[InputLine], jobs: int
) -> Generator[list[OutputRow]]:
    """In order. If the asking stops, the `BackendError` is raised at the first row that has no result."""

    def ask(line: InputLine, **options: Any) -> list[OutputRow]:
        return replace(worker, options=options)([line])

    scheduler = Scheduler[InputLine, list[OutputRow]](
        ask, partial(client.run, target=worker.target), jobs=jobs
    )
    # An answer that waits for an earlier one is paid for again after a kill, so few may wait.
    with closing(scheduler.run(lines, ahead=2 * jobs - 1)) as outcomes:
        for line, outcome in outcomes:
            if not isinstance(outcome, BackendError):
                yield outcome
            elif outcome is scheduler.gave_up:
                raise outcome
            else:
                yield worker([line], outcome)
