"""Asking many prompts at once, with each one's outcome in its place."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from unfence.backends.messages import Prompt
from unfence.client.run import AttemptsExhausted, Run
from unfence.errors import BackendError
from unfence.reply.reply import Usage

T_co = TypeVar("T_co", covariant=True)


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


class Queue:
    """Hands the prompts to any number of workers, which may be threads or tasks."""

    def __init__(self, prompts: list[Prompt], run: Callable[[Prompt], Awaitable[Run[Any]]]) -> None:
        self._prompts = prompts
        self._run = run
        self._left = list(reversed(range(len(prompts))))
        self._fatal: Outcome[Any] | None = None
        self.outcomes: list[Outcome[Any]] = [Outcome()] * len(prompts)

    async def work(self, advance: Callable[[], object]) -> None:
        while True:
            try:
                index = self._left.pop()
            except IndexError:
                return
            self.outcomes[index] = await self._outcome(self._prompts[index])
            advance()

    def abandon(self) -> None:
        self._left.clear()

    async def _outcome(self, prompt: Prompt) -> Outcome[Any]:
        if self._fatal is not None:
            return self._fatal
        try:
            run = await self._run(prompt)
        except AttemptsExhausted as error:
            return Outcome(error=error, usage=sum((each.usage for each in error.attempts), Usage()))
        except Exception as error:  # An empty cell, or the user's validator, must not cost the other results.
            if isinstance(error, BackendError) and error.blame in ("account", "service"):
                self._fatal = Outcome(error=error)
            return Outcome(error=error)
        return Outcome(run, usage=run.usage)


@contextmanager
def progress_bar(total: int, *, shown: bool) -> Iterator[Callable[[], object]]:
    """Gives the function that counts one prompt as done."""
    if not shown:
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as bar:
        task = bar.add_task("asking", total=total)
        yield lambda: bar.advance(task)
