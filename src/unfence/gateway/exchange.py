"""The way back to one caller: one JSON body, or a stream of events in the caller's protocol.

Nothing is sent before it must be, so that a failure can have its own status for as long as possible. Events
wait in an outbox, so a caller who reads slowly does not hold up the upstream.
"""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine, Iterable
from typing import Any
from urllib.parse import quote

from starlette.requests import ClientDisconnect, Request
from starlette.types import Send

from unfence.result import as_json
from unfence.wire.decoder import Event
from unfence.wire.encoder import Channel, Encoder, Finish
from unfence.wire.http_error import HttpError

KEEP_ALIVE_SECONDS = 2
SECONDS_TO_READ = 120
"""A caller who reads nothing for this long has hung up."""
_MOST_NAMED = 40
_NO_BUFFERS = {"cache-control": "no-cache", "x-accel-buffering": "no"}

Outcome = Finish | Event | str | None
"""What a route ends with: a checked answer, a whole body, or nothing after a stream that it passed on."""


class Exchange:
    def __init__(self, request: Request, send: Send, encoder: Encoder) -> None:
        self.request = request
        self.encoder = encoder
        self.streams = False
        self.status = 200
        self.headers: dict[str, str] = {}
        """They go out with the first byte."""
        self.has_begun = False
        """The status is 200 now, whatever comes."""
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

    async def attend(self, work: Coroutine[Any, Any, Outcome]) -> None:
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

    def grow(self, channel: Channel, text: str) -> None:
        if text and self.streams:
            self._begin()
            self.emit(self.encoder.grow(channel, text))

    def emit(self, events: list[Event]) -> None:
        self._post(self.encoder.framed(events))

    async def fail(self, failure: HttpError) -> None:
        if self.has_begun:
            self.emit(self.encoder.fail(failure))
            await self._flush(more=False)
        else:
            self.headers |= failure.headers
            self.status = failure.status
            await self._whole(self.encoder.error(failure))

    async def _end(self, outcome: Outcome) -> None:
        if not self.streams:
            await self._whole(self.encoder.whole(outcome) if isinstance(outcome, Finish) else outcome)
            return
        if isinstance(outcome, Finish):
            self._begin()
            self.emit(self.encoder.finish(outcome))
        self._post(self.encoder.last_line)
        await self._flush(more=False)

    async def _whole(self, body: object) -> None:
        text, kind = (body, "text/plain") if isinstance(body, str) else (as_json(body), "application/json")
        await self._start({"content-type": kind, "content-length": str(len(data := text.encode()))})
        await self._send({"type": "http.response.body", "body": data})

    async def _wait(self) -> None:
        self._news.clear()
        try:
            async with asyncio.timeout(KEEP_ALIVE_SECONDS):
                await self._news.wait()
        except TimeoutError:
            if self.streams:
                self._begin()
                self._post(self.encoder.keep_alive())

    def _begin(self) -> None:
        if not self.has_begun:
            self.emit(self.encoder.opening())

    async def _hang_up(self) -> None:
        while (await self.request.receive())["type"] != "http.disconnect":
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
