"""The way back to one caller: one JSON body, or server-sent events.

Nothing is sent before it must be, so that a failure can have its own status for as long as possible.
"""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine
from typing import Any

from starlette.types import Receive, Send

from unfence.gateway.errors import HttpError
from unfence.result import as_json

KEEP_ALIVE_SECONDS = 2
_EVENTS = {"content-type": "text/event-stream", "cache-control": "no-cache", "x-accel-buffering": "no"}


class Exchange:
    def __init__(self, receive: Receive, send: Send) -> None:
        self.headers: dict[str, str] = {}
        """They go out with the first byte."""
        self._receive = receive
        self._send = send
        self._started = False
        self._ended = False
        self._quiet = True

    async def attend(self, work: Coroutine[Any, Any, None], *, keep_alive: bool = False) -> None:
        """Runs `work`, and cancels it if the caller hangs up. The request's body must have been read."""
        working, hanging_up = asyncio.create_task(work), asyncio.create_task(self._hang_up())
        tasks, patience = (working, hanging_up), KEEP_ALIVE_SECONDS if keep_alive else None
        try:
            while not (await asyncio.wait(tasks, timeout=patience, return_when=asyncio.FIRST_COMPLETED))[0]:
                if self._quiet and not self._ended:
                    await self._write(": keep-alive\n\n")
                self._quiet = True
        finally:
            hanging_up.cancel()
            if working.cancel():
                await asyncio.wait([working])
        if not working.cancelled():
            working.result()

    async def json(self, body: object, status: int = 200) -> None:
        data = as_json(body).encode()
        await self._start(status, {"content-type": "application/json", "content-length": str(len(data))})
        await self._send({"type": "http.response.body", "body": data})

    async def event(self, data: object) -> None:
        await self._write(_event(data))

    async def last_events(self, events: list[dict[str, Any]]) -> None:
        await self._write("".join(map(_event, events)) + "data: [DONE]\n\n", more=False)

    async def fail(self, failure: HttpError) -> None:
        if self._started:
            await self._write(_event({"error": failure.error}), more=False)
        else:
            self.headers |= failure.headers
            await self.json({"error": failure.error}, failure.status)

    async def _hang_up(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass

    async def _write(self, text: str, *, more: bool = True) -> None:
        self._quiet, self._ended = False, not more
        if not self._started:
            await self._start(200, _EVENTS)
        await self._send({"type": "http.response.body", "body": text.encode(), "more_body": more})

    async def _start(self, status: int, headers: dict[str, str]) -> None:
        self._started = True
        pairs = [(name.encode(), value.encode()) for name, value in (headers | self.headers).items()]
        await self._send({"type": "http.response.start", "status": status, "headers": pairs})


def _event(data: object) -> str:
    text = as_json(data)
    if not text.isascii():  # Some clients end a line at these.
        text = text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
    return f"data: {text}\n\n"
