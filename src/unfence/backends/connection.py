"""What the built-in back ends share: an HTTP or SDK client, and the course of one call."""

from __future__ import annotations

import asyncio
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any

import httpx2

from unfence.backends.blocking import settled
from unfence.backends.failures import ServiceFault, cleaned, foreign, timed_out
from unfence.backends.protocol import MODES, Mode, Piece, Request
from unfence.backends.reading import Reading
from unfence.errors import BackendError
from unfence.reply.reply import Reply
from unfence.reply.wire.decoder import BadResponse, ErrorEvent

_LEAST_CAP = 256
_TIME_TO_CONNECT = 10


class Remote(ABC):
    name: str
    modes: Sequence[Mode] = MODES

    def __init__(self, name: str, *, blocking: bool) -> None:
        self.name = name
        self.blocking = blocking
        self._clients: dict[asyncio.AbstractEventLoop | None, Any] = {}
        self._lock = threading.Lock()

    @abstractmethod
    def connect(self) -> Any: ...

    @abstractmethod
    def body(self, request: Request) -> tuple[dict[str, Any], Reading]:
        """What to send, and how to read what comes back."""

    @abstractmethod
    def events(self, body: dict[str, Any], request: Request) -> AsyncGenerator[Any]:
        """The reply's JSON events; None only shows that time passes.

        Raises a `ServiceFault` for what the server says, and a `BackendError` for a failed connection.
        """

    @abstractmethod
    def error(self, fault: ServiceFault, request: Request) -> BackendError: ...

    @property
    @abstractmethod
    def address(self) -> object: ...

    async def mended(self, fault: ServiceFault, request: Request, sent: dict[str, Any]) -> Request | None:
        """A request that avoids the fault, if there is one."""
        if fault.about_cap and request.max_tokens > _LEAST_CAP:
            return replace(request, max_tokens=request.max_tokens // 2)
        return None

    async def answered(self, request: Request, reply: Reply) -> None:  # noqa: B027
        """A chance to learn from the request that got through."""

    @property
    def client(self) -> Any:
        # An async client's connections belong to one event loop, and a script may run several in turn.
        loop = self._loop()
        with self._lock:
            if loop not in self._clients:
                self._clients = {old: c for old, c in self._clients.items() if old and not old.is_closed()}
                self._clients[loop] = self.connect()
            return self._clients[loop]

    async def close(self) -> None:
        if client := self._clients.pop(self._loop(), None):
            await settled((getattr(client, "aclose", None) or client.close)())

    async def pieces(self, request: Request) -> AsyncGenerator[Piece]:
        while True:
            body, reading = self.body(request)
            # The clients' own timeouts start again with every byte.
            deadline = time.monotonic() + (request.timeout or float("inf"))
            try:
                async with aclosing(self.events(body, request)) as events:
                    async for event in events:
                        if time.monotonic() > deadline:
                            raise timed_out(self.name, request)
                        for piece in () if event is None else reading.read(event):
                            yield piece
                reply = reading.reply()
                break
            except ErrorEvent as event:
                raise self.error(ServiceFault(200, event.body), request) from None
            except ServiceFault as fault:
                mended = None if fault.status == 200 else await self.mended(fault, request, body)
                if mended is None:
                    raise self.error(fault, request) from None
                request = mended
            except BadResponse:
                raise foreign(self.name, self.address) from None
        await self.answered(request, reply)
        yield reply

    def _loop(self) -> asyncio.AbstractEventLoop | None:
        return None if self.blocking else asyncio.get_running_loop()


def checked_url(url: str, name: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL, UnicodeError):
        if (parsed := httpx2.URL(url)).scheme in ("http", "https") and parsed.host:
            return parsed
    raise ValueError(f"the base URL of {name} must be like http://HOST:PORT/PATH; got {cleaned(url)!r}")


def timeout_of(request: Request) -> httpx2.Timeout:
    return httpx2.Timeout(request.timeout, connect=min(request.timeout or _TIME_TO_CONNECT, _TIME_TO_CONNECT))
