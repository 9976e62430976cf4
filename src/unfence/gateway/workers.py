"""Worker processes for jobs that may be slow. In a thread, such a job would hold the interpreter's lock.

`multiprocessing` would run the main module of the program that mounts the gateway again in each worker.
"""

from __future__ import annotations

import asyncio
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import traceback
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from unfence.errors import UnfenceError

T = TypeVar("T")
Process = subprocess.Popen[bytes]

MOST_WORKERS = 8
_START = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as workers; workers.work()"


class GaveUp(Exception):
    """The job ran out of time, or crashed its worker."""


class Workers:
    """Each starts when it is first needed."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(MOST_WORKERS, "unfence-worker")
        self._idle: list[Process] = []
        weakref.finalize(self, _end, self._idle)

    async def run(self, job: Callable[[], T], seconds: float) -> T:
        """`seconds` does not count the wait for a worker."""
        outcome = await asyncio.wrap_future(self._threads.submit(self._run, pickle.dumps((job, seconds))))
        if isinstance(outcome, Exception):
            raise outcome
        return outcome  # type: ignore[return-value]

    def close(self) -> None:
        _end(self._idle)

    def _run(self, order: bytes) -> object:
        worker = self._take()
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(order)
            worker.stdin.flush()
            outcome = pickle.load(worker.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            _end([worker])
            raise GaveUp from None
        self._idle.append(worker)
        return outcome

    def _take(self) -> Process:
        with suppress(IndexError):
            while (worker := self._idle.pop()).poll() is not None:
                _end([worker])
            return worker
        return subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )


def _end(workers: list[Process]) -> None:
    while workers:
        with suppress(OSError), workers.pop() as worker:
            worker.kill()


def work() -> None:
    """A worker's life. It ends with its input, and so with the gateway."""
    # A service manager signals every process, and running requests still need their workers.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.SIG_IGN)
    orders, outcomes, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    with open(os.devnull, "w") as nowhere, suppress(EOFError, BrokenPipeError):
        while True:
            job, seconds = pickle.load(orders)
            # This timer fires even in the midst of compiled code.
            faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
            try:
                outcome = job()
            except UnfenceError as error:
                outcome = error
            except Exception:
                outcome = RuntimeError(f"in a worker: {traceback.format_exc()}")
            faulthandler.cancel_dump_traceback_later()
            outcomes.write(pickle.dumps(outcome))
            outcomes.flush()
