"""What the built-in back ends share: an HTTP or SDK client, and the course of one call."""

from __future__ import annotations

import asyncio
import os
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from contextlib import aclosing, contextmanager
from dataclasses import replace
from typing import Any

import httpx2

from unfence.backends.blocking import settled
from unfence.backends.deadline import Deadline, opened_async, opened_blocking
from unfence.backends.failures import foreign, lost, timed_out, unsendable_key
from unfence.backends.http import LARGEST_BODY, BodyTooLarge, Events
from unfence.backends.protocol import MODES, Mode, ModelFacts, Piece, Request
from unfence.backends.reply_builder import ReplyBuilder
from unfence.errors import BackendError
from unfence.reply.reply import Reply
from unfence.wire.decoder import BadResponse, ErrorEvent, is_error
from unfence.wire.faults import ServiceFault, cleaned
from unfence.wire.thoughts import Thoughts
from unfence.wire.tool_names import NameStandIns

_LEAST_CAP = 256
TIME_TO_LIST = 30
# What a request can do without, since the reply is checked anyway, and how a service names each.
_WISHES = {
    "logprobs": re.compile(r"log_?probs", re.I),
    "parallel": re.compile(r"parallel_tool", re.I),
    "required": re.compile(r"tool[_ ]choice", re.I),
}


class Remote(ABC):
    name: str
    modes: Sequence[Mode] = MODES
    cap_for_none: int | None = None
    """For a service that insists on a limit on tokens."""
    binds_thoughts = False
    """It takes reasoning back only after the very messages that led to it."""
    takes_any_tool_name = False

    def __init__(self, name: str, *, blocking: bool) -> None:
        self.name = name
        self.blocking = blocking
        self._clients: dict[asyncio.AbstractEventLoop | None, Any] = {}
        self._lock = threading.Lock()
        self._process = os.getpid()
        self._refused: frozenset[str] = frozenset()
        """The parameters that this model has turned down."""

    @abstractmethod
    def connect(self) -> Any: ...

    @abstractmethod
    def body(self, request: Request) -> tuple[dict[str, Any], ReplyBuilder]:
        """What to send, and how to read what comes back."""

    @abstractmethod
    def events(self, body: dict[str, Any], deadline: Deadline) -> AsyncGenerator[Any]:
        """The reply's JSON events. Raises a `ServiceFault` for an error that the server sends."""

    @abstractmethod
    def call(self, path: str, body: dict[str, Any] | None, deadline: Deadline) -> AsyncGenerator[Any]:
        """As `events`, for any route of the service. Without a body it is a GET."""

    @abstractmethod
    async def listed(self, deadline: Deadline) -> list[str]:
        """The service's own names for its models."""

    @abstractmethod
    def error(self, fault: ServiceFault, request: Request) -> BackendError: ...

    @abstractmethod
    def unreachable(self, cause: Exception) -> str:
        """What to tell when no connection can be made."""

    @property
    @abstractmethod
    def address(self) -> object: ...

    @abstractmethod
    def keys(self) -> list[object]:
        """What no message may show."""

    async def mended(
        self, fault: ServiceFault, request: Request, sent: dict[str, Any], deadline: Deadline
    ) -> Request | None:
        """A request that avoids the fault, if there is one."""
        if fault.about_cap and request.max_tokens and request.max_tokens > _LEAST_CAP:
            return replace(request, max_tokens=request.max_tokens // 2)
        return None

    async def answered(self, request: Request, reply: Reply, deadline: Deadline) -> None:  # noqa: B027
        """A chance to learn from the request that got through."""

    def forked(self) -> None:
        """A connection that two processes share gives one of them the other's answer."""
        self._clients, self._lock = {}, threading.Lock()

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
        loop = self._loop()
        if client := self._clients.pop(loop, None):
            await settled((getattr(client, "aclose", None) or client.close)())

    async def models(self) -> list[str]:
        with self._told(Request([], timeout=TIME_TO_LIST)):
            try:
                return await self.listed(Deadline(TIME_TO_LIST))
            except ServiceFault as fault:
                raise self.error(fault, Request([])) from None

    async def facts(self) -> ModelFacts:
        return ModelFacts(cleaned(str(self.address)))

    async def passed_on(
        self, path: str, body: dict[str, Any] | None, timeout: float | None
    ) -> AsyncGenerator[Any]:
        """The JSON events with which the service answers at `path`, as they are."""
        request = Request([], timeout=timeout)
        with self._told(request):
            try:
                async with aclosing(self.call(path, body, Deadline(timeout))) as events:
                    async for event in events:
                        if isinstance(event, dict) and is_error(event):
                            raise ServiceFault(200, event)
                        yield event
            except ServiceFault as fault:
                raise self.error(fault, request) from None

    async def pieces(self, request: Request) -> AsyncGenerator[Piece]:
        deadline = Deadline(request.timeout)
        with self._told(request):
            names = NameStandIns(None if self.takes_any_tool_name else request)
            thoughts = Thoughts(self.name, request := names.sent(request), bound=self.binds_thoughts)
            request = replace(
                request, messages=thoughts.messages, max_tokens=request.max_tokens or self.cap_for_none
            )
            while True:
                request = _without(request, self._refused)
                body, builder = self.body(request)
                try:
                    async with aclosing(self.events(body, deadline)) as events:
                        async for event in events:
                            for piece in builder.read(event):
                                yield names.restored(piece)
                    reply = builder.reply()
                    break
                except ErrorEvent as event:
                    fault = ServiceFault(200, event.body)
                except ServiceFault as raised:
                    fault = raised
                if (written := fault.models_own()) is not None:
                    reply = builder.as_asked(Reply(**written))
                    break
                request = await self._next_try(fault, request, body, deadline)
            await self.answered(request, reply, deadline)
        thoughts.remember(reply.calls, builder.decoder.thoughts)
        yield replace(reply, calls=tuple(map(names.restored, reply.calls)))

    async def exchange(
        self, send: Callable[[], Any], deadline: Deadline, *, lines: bool = False, server_sent: bool = False
    ) -> AsyncGenerator[Any]:
        """The events in the response that `send` gives with its body unread."""
        async with (opened_blocking if self.blocking else opened_async)(send, deadline) as (response, chunks):
            # Some servers answer a stream with one whole reply, or with an error.
            server_sent &= "json" not in response.headers.get("content-type", "")
            async with aclosing(Events(response, lines=lines, server_sent=server_sent).of(chunks)) as events:
                async for event in events:
                    yield event

    async def _next_try(
        self, fault: ServiceFault, request: Request, sent: dict[str, Any], deadline: Deadline
    ) -> Request:
        if fault.status != 200:  # Nothing has been shown yet.
            for wish, sign in _WISHES.items():
                if sign.search(fault.said) and (plainer := _without(request, {wish})) is not request:
                    if wish != "logprobs" or request.tools is None:  # Some refuse them only beside tools.
                        self._refused |= {wish}
                    return plainer
            if mended := await self.mended(fault, request, sent, deadline):
                return mended
        raise self.error(fault, request)

    @contextmanager
    def _told(self, request: Request) -> Iterator[None]:
        """Turns what can go wrong on the way into a `BackendError`."""
        try:
            yield
        except BadResponse:
            raise foreign(self.name, self.address) from None
        except BodyTooLarge:
            message = f"{self.name} sent more than {LARGEST_BODY // 2**20} MiB"
            raise BackendError(message, blame="unclear") from None
        except RecursionError:
            message = f"{self.name}: the request or its reply is nested too deeply"
            raise BackendError(message, kind="rejected") from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise BackendError(self.unreachable(error), kind="unreachable", retryable=True) from None
        except (TimeoutError, httpx2.TimeoutException):
            raise timed_out(self.name, request) from None
        except httpx2.LocalProtocolError:
            raise unsendable_key(self.name) from None
        except httpx2.RequestError as error:
            raise lost(self.name, error, self.keys()) from None

    def _loop(self) -> asyncio.AbstractEventLoop | None:
        if self._process != os.getpid():
            self.forked()
            self._process = os.getpid()
        return None if self.blocking else asyncio.get_running_loop()


def _without(request: Request, wishes: frozenset[str] | set[str]) -> Request:
    if "logprobs" in wishes and request.logprobs:
        request = replace(request, logprobs=False)
    if "required" in wishes and request.tools and request.tools.required:
        request = replace(request, tools=replace(request.tools, required=False))
    if "parallel" in wishes and request.tools and not request.tools.parallel:
        request = replace(request, tools=replace(request.tools, parallel=True))
    return request
