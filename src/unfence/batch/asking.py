"""Asking a model each row's prompt, a few at once, and telling one row's trouble from the service's.

- The account's fault, or a server that cannot be reached, stops the run. No row is marked.
- Any other failure, such as a 500, may be either's. The row is marked only if the server then answers another
  prompt, and then fails on this row again. If it answers no other prompt, the run stops.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue

from unfence import AttemptsExhausted, BackendError
from unfence.batch.forms import Written
from unfence.batch.lines import Line
from unfence.batch.work import Work

_ANY_PROMPT = "Give a very short example of an answer."
_WITHOUT_A_REPLY = ("bad_row", "rejected", "exception", "backend")
_WAKE_SECONDS = 0.2  # On Windows, Ctrl-C does not end a wait.


class Asking:
    """`answered` is a row that the model has answered before, if there is one."""

    def __init__(self, work: Work, jobs: int, answered: Line | None) -> None:
        self._work, self._jobs, self._answered = work, jobs, answered
        self._queue: SimpleQueue[tuple[Line, Future[Written]] | None] = SimpleQueue()
        self._pending: deque[tuple[Line, Future[Written]]] = deque()
        self._threads = 0

    def rows(self, lines: Iterable[Line]) -> Generator[list[Written]]:
        """In order. A `BackendError` is raised in the place of the first row that has no result."""
        self._lines = iter(lines)
        try:
            while True:
                # An answer that waits for an earlier one is paid for again after a kill, so few may wait.
                while len(self._pending) < 2 * self._jobs - 1 and self._start_next():
                    pass
                if not self._pending:
                    return
                line, future = self._pending.popleft()
                try:
                    written = _result(future)
                except BackendError as error:
                    written = self._second_try(line, error)
                if written.error is None:
                    self._answered = line
                yield [written]
        finally:
            self._cancel_waiting()
            for _ in range(self._threads):
                self._queue.put(None)

    def _start_next(self) -> Future[Written] | None:
        if (line := next(self._lines, None)) is None:
            return None
        future: Future[Written] = Future()
        self._pending.append((line, future))
        self._queue.put((line, future))
        if self._threads < self._jobs:
            self._threads += 1
            # Not a ThreadPoolExecutor, whose calls would have to end before the program can.
            threading.Thread(target=self._serve, daemon=True).start()
        return future

    def _serve(self) -> None:
        while task := self._queue.get():
            line, future = task
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(self._work([line])[0])
                except BaseException as error:
                    future.set_exception(error)

    def _cancel_waiting(self) -> None:
        for _, future in self._pending:
            future.cancel()

    def _second_try(self, line: Line, error: BackendError) -> Written:
        if not (_may_be_the_rows(error) and self._server_answers()):
            raise error
        # The client has waited and tried several times already. Only a rate limit is worth that again.
        work = replace(self._work, options={"busy_retries": 0}) if error.blame == "unclear" else self._work
        try:
            return work([line])[0]
        except BackendError as again:
            if not _may_be_the_rows(again):
                raise
            return work.failed(line, again)

    def _server_answers(self) -> bool:
        """Only a call that starts now can tell. The next row costs nothing more, so it goes first."""
        with suppress(BackendError):
            if (future := self._start_next()) and _result(future).outcome not in _WITHOUT_A_REPLY:
                return True
        work = replace(self._work, options={"attempts": 1, "votes": 1, "busy_retries": 0, "log": False})
        try:
            if self._answered:
                return work([self._answered])[0].outcome not in _WITHOUT_A_REPLY
            assert work.client
            work.client.run(_ANY_PROMPT, work.target, **work.options)
        except AttemptsExhausted:
            pass
        except Exception:  # A user's model or validator may raise anything at a prompt that is not theirs.
            return False
        return True


def _may_be_the_rows(error: BackendError) -> bool:
    return error.blame != "account" and error.kind != "unreachable"


def _result(future: Future[Written]) -> Written:
    while not future.done():
        wait([future], _WAKE_SECONDS)
    return future.result()
