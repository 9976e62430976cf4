"""One time limit for a whole call. An HTTP client's own timeouts start again with every byte."""

from __future__ import annotations

import asyncio
import contextvars
import socket
import threading
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any

import httpx2

_TIME_TO_CONNECT = 10
_WATCH: contextvars.ContextVar[_Watch] = contextvars.ContextVar("watch")


class Deadline:
    """Raises `TimeoutError` once `seconds` have passed."""

    def __init__(self, seconds: float | None) -> None:
        self._end = time.monotonic() + seconds if seconds and seconds < threading.TIMEOUT_MAX else None

    def left(self) -> float | None:
        if self._end is None:
            return None
        if (left := self._end - time.monotonic()) <= 0:
            raise TimeoutError
        return left

    def for_client(self) -> httpx2.Timeout:
        left = self.left()
        return httpx2.Timeout(left, connect=min(left or _TIME_TO_CONNECT, _TIME_TO_CONNECT))


Opened = tuple[httpx2.Response, AsyncGenerator[bytes]]
"""A response, and its body as it comes."""


@asynccontextmanager
async def opened_async(send: Callable[[], Any], deadline: Deadline) -> AsyncIterator[Opened]:
    async def body() -> AsyncGenerator[bytes]:
        async with aclosing(response.aiter_bytes()) as chunks:
            while True:
                async with asyncio.timeout(deadline.left()):
                    data = await anext(chunks, None)
                if data is None:
                    return
                yield data

    async with asyncio.timeout(deadline.left()):
        response = await send()
    try:
        async with aclosing(body()) as chunks:
            yield response, chunks
    finally:
        await response.aclose()


@asynccontextmanager
async def opened_blocking(send: Callable[[], Any], deadline: Deadline) -> AsyncIterator[Opened]:
    async def body() -> AsyncGenerator[bytes]:
        try:
            for data in response.iter_bytes():
                deadline.left()
                yield data
        except Exception:
            deadline.left()  # The watch may have caused it.
            raise
        deadline.left()

    watch = _Watch(send, deadline)
    try:
        response = watch.response.result(deadline.left())
    except BaseException:
        watch.give_up()
        raise
    try:
        async with aclosing(body()) as chunks:
            yield response, chunks
    finally:
        watch.over.set()
        response.close()


class _Watch:
    """A thread that waits for the headers in the caller's place, and then cuts the line at the deadline."""

    def __init__(self, send: Callable[[], httpx2.Response], deadline: Deadline) -> None:
        self.response: Future[httpx2.Response] = Future()
        self.over = threading.Event()
        self.line: Any = None
        """The network stream, once it is known."""
        run = contextvars.copy_context().run
        threading.Thread(target=run, args=(self._run, send, deadline), daemon=True).start()

    def give_up(self) -> None:
        self.over.set()
        if not self.response.done():
            self._cut()
        self.response.add_done_callback(lambda sent: None if sent.exception() else sent.result().close())

    def _run(self, send: Callable[[], httpx2.Response], deadline: Deadline) -> None:
        _WATCH.set(self)
        try:
            response = send()
        except BaseException as error:
            self.response.set_exception(error)
            return
        note_response(response)
        self.response.set_result(response)
        with suppress(TimeoutError):
            self.over.wait(deadline.left())
        if not (self.over.is_set() or response.is_closed):
            self._cut()

    def _cut(self) -> None:
        if self.line is not None and (plug := self.line.get_extra_info("socket")):
            with suppress(OSError):
                socket.socket.shutdown(plug, socket.SHUT_RDWR)  # Closing would not wake a waiting reader.


def note_request(request: httpx2.Request) -> None:
    """A client's hook, so that a new connection can be cut before any answer."""

    def trace(event: str, facts: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            _WATCH.get().line = facts["return_value"]

    request.extensions["trace"] = trace


def note_response(response: httpx2.Response) -> None:
    if response.http_version != "HTTP/2":  # Other calls share that connection.
        _WATCH.get().line = response.extensions.get("network_stream")
