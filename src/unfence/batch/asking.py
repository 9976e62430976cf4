"""Asking a model each row's prompt, a few at once."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from unfence import BackendError, Client
from unfence.batch.forms import Written
from unfence.batch.lines import Line
from unfence.batch.work import Work
from unfence.client.scheduler import Scheduler


def asked(work: Work, client: Client, lines: Iterable[Line], jobs: int) -> Generator[list[Written]]:
    """In order. If the asking stops, the `BackendError` is raised at the first row that has no result."""

    def ask(line: Line, **options: Any) -> list[Written]:
        return replace(work, options=options)([line])

    scheduler = Scheduler[Line, list[Written]](ask, partial(client.run, target=work.target), jobs=jobs)
    # An answer that waits for an earlier one is paid for again after a kill, so few may wait.
    with closing(scheduler.run(lines, ahead=2 * jobs - 1)) as outcomes:
        for line, outcome in outcomes:
            if not isinstance(outcome, BackendError):
                yield outcome
            elif outcome is scheduler.gave_up:
                raise outcome
            else:
                yield [work.failed(line, outcome)]
