"""Parsing spread over processes: results in order, with only a few chunks held at a time."""

from __future__ import annotations

import itertools
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from typing import Any

from unfence import UnfenceError
from unfence.batch.input_lines import InputLine, in_chunks
from unfence.batch.output_format import OutputRow
from unfence.batch.row_worker import RowWorker

_MOST_ON_WINDOWS = 61

_worker: RowWorker
_stopped: Any


def in_processes(
    worker: RowWorker, lines: Iterable[InputLine], jobs: int | None
) -> Generator[list[OutputRow]]:
    jobs = jobs or _cores()
    if sys.platform == "win32":
        jobs = min(jobs, _MOST_ON_WINDOWS)
    rest = in_chunks(lines)
    first = list(itertools.islice(rest, jobs))
    chunks = itertools.chain(first, rest)
    if len(first) <= 1:
        yield from map(worker, chunks)
        return
    # Workers are asked to stop, since one that is killed while it sends a result hangs the pool.
    stopped = multiprocessing.RawValue("b", False)
    pool = ProcessPoolExecutor(len(first), initializer=_start_worker, initargs=(worker, stopped))
    pending: deque[Future[list[OutputRow]]] = deque()
    try:
        for chunk in chunks:
            pending.append(pool.submit(_do_work, chunk))
            if len(pending) >= 3 * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor:
        raise UnfenceError("a worker process died; the rows written so far are sound: --resume") from None
    finally:
        stopped.value = True
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker(worker: RowWorker, stopped: Any) -> None:
    global _worker, _stopped
    _worker, _stopped = worker, stopped
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would wait for ever once their parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do_work(chunk: list[InputLine]) -> list[OutputRow]:
    return _worker(line for line in chunk if not _stopped.value)
