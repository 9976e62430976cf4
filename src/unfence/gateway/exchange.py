"""The way back to one caller: one JSON body, or a stream of events in the caller's protocol.

Nothing is sent before it must be, so that a failure can have its own status for as long as possible. Events
wait in an outbox, so a caller who reads slowly does not hold up the upstream.
"""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine, Iterable
from typing import Any
from urllib.parse import quote

from starlette.requests import ClientDisconnect
from starlette.types import Receive, Send

from unfence.result import as_json
from unfence.wire.decoder import Event
from unfence.wire.encoder import Encoder, Finish
from unfence.wire.http_error import HttpError

KEEP_ALIVE_SECONDS = 2
SECONDS_TO_READ = 120
"""A caller who reads nothing for this long has hung up."""
_MOST_NAMED = 40
_NO_BUFFERS = {"cache-control": "no-cache", "x-accel-buffering": "no"}


class Exchange:
    def __init__(self, receive: Receive, send: Send, encoder: Encoder) -> None:
        self.encoder = encoder
        self.streams = False
        self.status = 200
        self.headers: dict[str, str] = {}
        """They go out with the first byte."""
        self.has_begun = False
        """The status is 200 now, whatever comes."""
        self._receive = receive
        self._send = send
        self._left_out: dict[str, None] = {}
        self._outbox: list[str] = []
        self._news = asyncio.Event()
        self._headers_sent = False

    def name_left_out(self, names: Iterable[str]) -> None:
        self._left_out |= dict.fromkeys(names)
        if self._left_out:
            named = (quote(name[:80]) for name in [*self._left_out][:_MOST_NAMED])
            self.headers["x-unfence-left-out"] = ", ".join(named)

    async def attend(self, work: Coroutine[Any, Any, Finish | Event | None]) -> None:
        """Runs `work` and sends what it ends with; or cancels it, if the caller hangs up.

        The request's body must have been read.
        """
        working, hanging_up = asyncio.create_task(work), asyncio.create_task(self._hang_up())
        for task in (working, hanging_up):
            task.add_done_callback(lambda _: self._news.set())
        try:
            while not (working.done() or hanging_up.done()):
                await self._flush() if self._outbox else await self._wait()
        finally:
            hanging_up.cancel()
            if working.cancel():
                await asyncio.wait([working])
        if not working.cancelled():
            await self._end(working.result())

    def emit(self, events: list[Event]) -> None:
        self._post(self.encoder.framed(events))

    async def json(self, body: object) -> None:
        await self.body(as_json(body).encode(), "application/json")

    async def body(self, data: bytes, media_type: str) -> None:
        await self._start({"content-type": media_type, "content-length": str(len(data))})
        await self._send({"type": "http.response.body", "body": data})

    async def fail(self, failure: HttpError) -> None:
        if self.has_begun:
            self.emit(self.encoder.fail(failure))
            await self._flush(more=False)
        else:
            self.headers |= failure.headers
            self.status = failure.status
            await self.json(self.encoder.error(failure))

    async def _end(self, outcome: Finish | Event | None) -> None:
        if not self.streams:
            await self.json(self.encoder.whole(outcome) if isinstance(outcome, Finish) else outcome)
            return
        if isinstance(outcome, Finish):
            self.emit(self.encoder.finish(outcome))
        self._post(self.encoder.last_line)
        await self._flush(more=False)

    async def _wait(self) -> None:
        self._news.clear()
        try:
            async with asyncio.timeout(KEEP_ALIVE_SECONDS if self.streams else None):
                await self._news.wait()
        except TimeoutError:
            self._post(self.encoder.keep_alive())

    async def _hang_up(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass

    def _post(self, text: str) -> None:
        self.has_begun = True
        self._outbox.append(text)
        self._news.set()

    async def _flush(self, *, more: bool = True) -> None:
        text, self._outbox = "".join(self._outbox), []
        if not self._headers_sent:
            await self._start({"content-type": self.encoder.media_type} | _NO_BUFFERS)
        try:
            async with asyncio.timeout(SECONDS_TO_READ):
                await self._send({"type": "http.response.body", "body": text.encode(), "more_body": more})
        except TimeoutError:
            raise ClientDisconnect from None

    async def _start(self, headers: dict[str, str]) -> None:
        self._headers_sent = True
        pairs = [(name.encode(), value.encode()) for name, value in (headers | self.headers).items()]
        await self._send({"type": "http.response.start", "status": self.status, "headers": pairs})
