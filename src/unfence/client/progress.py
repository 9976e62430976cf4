"""The progress of many calls: a bar on stderr, or the user's function."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def progress_of(
    wanted: bool | Callable[..., Any], total: int | None, label: str = "asking", *, stays: bool = True
) -> Iterator[Callable[..., None]]:
    """Gives `advance(amount, total=None)`, to call with each further amount done, and a new total if any."""
    if wanted is not True:
        yield lambda amount, total=total: wanted(amount, total) if callable(wanted) else None
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn())
    with Progress(
        *columns,
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=not stays,
        auto_refresh=False,  # No drawing thread, since batch forks while the bar is up.
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(label, total=total)

        def advance(amount: int, total: int | None = None) -> None:
            bar.update(task, advance=amount, total=total, refresh=True)

        yield advance
