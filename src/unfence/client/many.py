"""What `map` gives for each prompt, and its progress bar."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from unfence.client.run import AttemptsExhausted, Run
from unfence.errors import BackendError
from unfence.reply.reply import Usage

T_co = TypeVar("T_co", covariant=True)
Progress = Callable[[int, int], object]
"""Called with the amount done since its last call, and the total."""


@dataclass(frozen=True)
class Outcome(Generic[T_co]):
    """What came of one prompt of `map`: a `run`, or an `error`."""

    run: Run[T_co] | None = None
    error: Exception | None = None
    usage: Usage = field(default_factory=Usage)

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def value(self) -> T_co:
        """The validated value. Raises the error if there is none."""
        if self.run is None:
            raise self.error or ValueError("there is no run")
        return self.run.value

    def __bool__(self) -> bool:
        return self.ok


async def outcome_of(asking: Awaitable[Run[Any]]) -> Outcome[Any]:
    """A `BackendError` is left to the scheduler."""
    try:
        run = await asking
    except BackendError:
        raise
    except AttemptsExhausted as error:
        return Outcome(error=error, usage=error.usage)
    except Exception as error:  # An empty cell, or the user's validator, must not cost the other results.
        return Outcome(error=error)
    return Outcome(run, usage=run.usage)


@contextmanager
def progress_bar(wanted: bool | Progress, total: int) -> Iterator[Callable[[int], object]]:
    """Gives the function that counts a further amount as done."""
    if callable(wanted):
        yield lambda amount: wanted(amount, total)
        return
    if not wanted:
        yield lambda amount: None
        return
    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=Console(stderr=True)) as bar:
        task = bar.add_task("asking", total=total)
        yield lambda amount: bar.advance(task, amount)
