"""Work spread over processes or threads: results in order, with only a few chunks held at a time."""

from __future__ import annotations

import itertools
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

from unfence import UnfenceError
from unfence.batch.lines import Line, in_chunks
from unfence.batch.work import Work, Written

_work: Work


def in_processes(work: Work, lines: Iterable[Line], jobs: int | None) -> Generator[list[Written]]:
    jobs = jobs or _cores()
    rest = in_chunks(lines)
    first = list(itertools.islice(rest, jobs))
    chunks = itertools.chain(first, rest)
    if len(first) <= 1:
        yield from map(work, chunks)
        return
    pool = ProcessPoolExecutor(len(first), initializer=_start_worker, initargs=(work,))
    try:
        yield from _in_order(pool, _do_work, chunks, ahead=3 * jobs)
    except BrokenExecutor:
        raise UnfenceError("a worker process died; the rows written so far are sound: --resume") from None


def in_threads(work: Work, lines: Iterable[Line], jobs: int) -> Generator[list[Written]]:
    # An answer that waits for an earlier one is paid for again after a kill, so few may wait.
    return _in_order(ThreadPoolExecutor(jobs), work, ([line] for line in lines), ahead=2 * jobs - 1)


def _in_order(
    pool: Executor, work: Callable[[list[Line]], list[Written]], chunks: Iterable[list[Line]], ahead: int
) -> Generator[list[Written]]:
    pending: deque[Future[list[Written]]] = deque()
    try:
        for chunk in chunks:
            pending.append(pool.submit(work, chunk))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker(work: Work) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would wait for ever once their parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do_work(chunk: list[Line]) -> list[Written]:
    return _work(chunk)
