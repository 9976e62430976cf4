"""Many tasks that ask one model, a few at once: for `map`, batches, documents and the audit.

There is one rule for giving up.

- The account's fault, or a server that cannot be reached, stops the asking.
- A request that the server turns down fails only its task. One that is too long is cut smaller, if it can be.
- Any other failure, such as a 500, may be either's. So the server is asked a short question. If it answers,
  the task is tried once more, and a second failure is its own. If it does not, the asking stops.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from unfence.backends.blocking import finish, pull, settled
from unfence.errors import BackendError, ReplyError

T = TypeVar("T")
R = TypeVar("R")
_Start = Callable[[], Coroutine[Any, Any, Any]]

_SHORT_QUESTION = "Give a very short example of an answer."
_JUST_ONE_CALL = {
    "attempts": 1,
    "votes": 1,
    "busy_retries": 0,
    "analyse_first": False,
    "document": None,
    "cache": False,
    "log": False,
    "check": None,
    "on_attempt": None,
}
_WAKE_SECONDS = 0.2  # On Windows, Ctrl-C does not end a wait.


class Scheduler(Generic[T, R]):
    """`ask(task, **options)` does one task, with those options laid over the client's own.

    `probe(prompt, **options)` asks the same model for the same target. `smaller(task)` gives the tasks that
    take the place of one that is too long.
    """

    def __init__(
        self,
        ask: Callable[..., R | Coroutine[Any, Any, R]],
        probe: Callable[..., object],
        *,
        jobs: int,
        smaller: Callable[[T], Iterable[T]] = lambda task: (),
    ) -> None:
        self._ask, self._probe, self._jobs, self._smaller = ask, probe, jobs, smaller
        self.gave_up: BackendError | None = None
        """Why the asking stopped. It is the outcome of every task that has no other."""

    def run(self, tasks: Iterable[T], *, ahead: int | None = None) -> Generator[tuple[T, R | BackendError]]:
        """`outcomes` for a caller that blocks."""
        return pull(self.outcomes(tasks, blocking=True, ahead=ahead))

    async def outcomes(
        self, tasks: Iterable[T], *, blocking: bool, ahead: int | None = None
    ) -> AsyncGenerator[tuple[T, R | BackendError]]:
        """Each task with what came of it, in order. At most `ahead` are begun and not yet given."""
        if self._jobs == 1:
            for task in tasks:
                for outcome in await self._done(task):
                    yield outcome
            return
        workers = _Threads(self._jobs) if blocking else _Tasks(self._jobs)
        try:
            for task in tasks:
                workers.start(partial(self._done, task))
                if len(workers.pending) == ahead:
                    for outcome in await workers.oldest():
                        yield outcome
            while workers.pending:
                for outcome in await workers.oldest():
                    yield outcome
        finally:
            await workers.stop()

    async def _done(self, task: T) -> list[tuple[T, R | BackendError]]:
        outcome = await self._tried(task)
        if isinstance(outcome, BackendError) and not self.gave_up and may_be_the_servers(outcome):
            outcome = await self._second_try(task, outcome)
        if not isinstance(outcome, BackendError):
            return [(task, outcome)]
        if outcome.kind == "too_long" and (pieces := list(self._smaller(task))):
            return [each for piece in pieces for each in await self._done(piece)]
        return [(task, self.gave_up if self.gave_up and may_be_the_servers(outcome) else outcome)]

    async def _tried(self, task: T, **options: object) -> R | BackendError:
        if self.gave_up:
            return self.gave_up
        try:
            return await settled(self._ask(task, **options))  # type: ignore[no-any-return]
        except BackendError as error:
            if error.blame == "account" or error.kind == "unreachable":
                self.gave_up = self.gave_up or error
            return error

    async def _second_try(self, task: T, error: BackendError) -> R | BackendError:
        try:
            with suppress(ReplyError):
                await settled(self._probe(_SHORT_QUESTION, **_JUST_ONE_CALL))
        except Exception:  # A user's model or validator may raise anything at a prompt that is not theirs.
            self.gave_up = self.gave_up or error
        # The client has waited and tried several times already. Only a rate limit is worth that again.
        return await self._tried(task, **({"busy_retries": 0} if error.blame == "unclear" else {}))


def may_be_the_servers(error: BackendError) -> bool:
    """What a server does not support is mostly the target, which every task shares."""
    return error.blame != "request" or error.kind == "unsupported"


class _Threads:
    """Not a ThreadPoolExecutor, whose calls would have to end before the program can."""

    def __init__(self, jobs: int) -> None:
        self._jobs, self._started = jobs, 0
        self._queue: SimpleQueue[tuple[_Start, Future[Any]] | None] = SimpleQueue()
        self.pending: deque[Future[Any]] = deque()

    def start(self, work: _Start) -> None:
        self.pending.append(future := Future[Any]())
        self._queue.put((work, future))
        if self._started < self._jobs:
            self._started += 1
            threading.Thread(target=copy_context().run, args=(self._serve,), daemon=True).start()

    async def oldest(self) -> Any:
        while not self.pending[0].done():
            wait([self.pending[0]], _WAKE_SECONDS)
        return self.pending.popleft().result()

    async def stop(self) -> None:
        for future in self.pending:
            future.cancel()
        for _ in range(self._started):
            self._queue.put(None)

    def _serve(self) -> None:
        while waiting := self._queue.get():
            work, future = waiting
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(finish(work()))
                except BaseException as error:
                    future.set_exception(error)


class _Tasks:
    def __init__(self, jobs: int) -> None:
        import asyncio

        self._asyncio = asyncio
        self._turns = asyncio.Semaphore(jobs)
        self.pending: deque[asyncio.Task[Any]] = deque()

    def start(self, work: _Start) -> None:
        self.pending.append(self._asyncio.create_task(self._in_turn(work)))

    async def oldest(self) -> Any:
        return await self.pending.popleft()

    async def stop(self) -> None:
        for task in self.pending:
            task.cancel()
        await self._asyncio.gather(*self.pending, return_exceptions=True)

    async def _in_turn(self, work: _Start) -> Any:
        async with self._turns:
            return await work()
