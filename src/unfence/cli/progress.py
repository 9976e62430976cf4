"""The progress bar of the long commands. It is drawn on stderr, and only if that is a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Callable[..., None]]:
    """Gives `advance(amount, total=None)`, to call with each further amount done, and a new total if any."""
    if not sys.stderr.isatty():
        yield lambda amount, total=None: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    with Progress(
        *columns,
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,  # No drawing thread, since batch forks while the bar is up.
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(label, total=total)

        def advance(amount: int, total: int | None = None) -> None:
            bar.update(task, advance=amount, total=total, refresh=True)

        yield advance
