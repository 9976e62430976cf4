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
from unfence.backends.http import LARGEST_BODY, BodyTooLarge, Cut, events_in
from unfence.backends.protocol import ModelFacts, Piece
from unfence.errors import BackendError
from unfence.reply.reply import Reply
from unfence.wire.decoder import BadResponse, Event, checked, field
from unfence.wire.faults import ServiceFault, cleaned
from unfence.wire.reply_builder import ReplyBuilder
from unfence.wire.request import MODES, Mode, Request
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


Outgoing = tuple[str, Event, ReplyBuilder]
"""A route of the service, the body for it, and how to read what comes back."""


class Remote(ABC):
    model_list: tuple[str, str, str]
    """The route that lists the models, the field that holds them, and the field with each one's name."""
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
    async def outgoing(self, request: Request, deadline: Deadline) -> Outgoing: ...

    @abstractmethod
    def call(self, path: str, body: Event | None, deadline: Deadline) -> AsyncGenerator[Any]:
        """The JSON events of a route; without a body it is a GET. An error status is a `ServiceFault`."""

    @abstractmethod
    def error(self, fault: ServiceFault, request: Request) -> BackendError: ...

    @property
    @abstractmethod
    def address(self) -> object: ...

    @abstractmethod
    def keys(self) -> list[object]:
        """What no message may show."""

    def unreachable(self, cause: Exception) -> str:
        """What to tell when no connection can be made."""
        return cleaned(f"{self.name}: cannot reach {self.address} ({cause})", self.keys())

    async def mended(
        self, fault: ServiceFault, request: Request, sent: Event, deadline: Deadline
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
        path, holder, name = self.model_list
        with self._told(Request([], timeout=TIME_TO_LIST)):
            listed = await self.fetch(path, None, Deadline(TIME_TO_LIST))
            return [field(model, name, str) for model in field(listed, holder, list)]

    async def facts(self) -> ModelFacts:
        return ModelFacts(cleaned(str(self.address)))

    async def fetch(self, path: str, body: Event | None, deadline: Deadline) -> Any:
        [whole] = [event async for event in self.call(path, body, deadline)]
        return whole

    async def passed_on(self, path: str, body: Event | None, timeout: float | None) -> AsyncGenerator[Event]:
        """The JSON events with which the service answers at `path`, as they are."""
        with self._told(Request([], timeout=timeout)):
            async with aclosing(self.call(path, body, Deadline(timeout))) as events:
                async for event in events:
                    yield checked(event)

    async def pieces(self, request: Request) -> AsyncGenerator[Piece]:
        deadline = Deadline(request.timeout)
        with self._told(request):
            names = NameStandIns(Request([]) if self.takes_any_tool_name else request)
            request = replace(names.sent(request), max_tokens=request.max_tokens or self.cap_for_none)
            thoughts = Thoughts(self.name, request, bound=self.binds_thoughts)
            request = replace(request, messages=thoughts.messages)
            while True:
                request = _without(request, self._refused)
                path, body, builder = await self.outgoing(request, deadline)
                try:
                    async with aclosing(self.call(path, body, deadline)) as events:
                        async for event in events:
                            for piece in builder.read(event):
                                yield names.restored(piece)
                    parts = builder.decoder.parts()
                    break
                except ServiceFault as fault:
                    if (written := fault.models_own()) is not None:
                        parts = written | {"raw": fault.body}
                        break
                    request = await self._next_try(fault, request, body, deadline)
            reply = Reply(**builder.as_asked(parts))
            await self.answered(request, reply, deadline)
        thoughts.remember(reply.calls, builder.decoder.thoughts)
        yield replace(reply, calls=tuple(map(names.restored, reply.calls)))

    async def exchange(self, send: Callable[[], Any], deadline: Deadline, cut_at: Cut) -> AsyncGenerator[Any]:
        """The events in the response that `send` gives with its body unread."""
        opened = (opened_blocking if self.blocking else opened_async)(send, deadline)
        async with opened as (response, chunks), aclosing(events_in(response, chunks, cut_at)) as events:
            async for event in events:
                yield event

    def unsendable_key(self) -> BackendError:
        problem = "the key or a header holds a character that cannot be sent"
        return BackendError(f"{self.name}: {problem}", blame="account")

    async def _next_try(
        self, fault: ServiceFault, request: Request, sent: Event, deadline: Deadline
    ) -> Request:
        if fault.status != 200:  # Nothing has been shown yet.
            for wish, sign in _WISHES.items():
                if sign.search(fault.said) and (plainer := _without(request, {wish})) is not request:
                    if wish != "logprobs" or request.tools is None:  # Some refuse them only beside tools.
                        self._refused |= {wish}
                    return plainer
            if mended := await self.mended(fault, request, sent, deadline):
                return mended
        raise self.error(fault, request) from None

    @contextmanager
    def _told(self, request: Request) -> Iterator[None]:
        """Turns what can go wrong on the way into a `BackendError`."""
        try:
            yield
        except ServiceFault as fault:
            raise self.error(fault, request) from None
        except BadResponse:
            problem = f"what {cleaned(str(self.address))} sent is not a chat reply; check the base URL"
            raise BackendError(f"{self.name}: {problem}") from None
        except BodyTooLarge:
            message = f"{self.name} sent more than {LARGEST_BODY // 2**20} MiB"
            raise BackendError(message, blame="unclear") from None
        except RecursionError:
            message = f"{self.name}: the request or its reply is nested too deeply"
            raise BackendError(message, kind="rejected") from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise BackendError(self.unreachable(error), kind="unreachable", retryable=True) from None
        except (TimeoutError, httpx2.TimeoutException):
            message = f"{self.name} did not finish its reply in {request.timeout or 0:g} s; raise the timeout"
            raise BackendError(message, kind="timeout", retryable=True) from None
        except httpx2.LocalProtocolError:
            raise self.unsendable_key() from None
        except httpx2.RequestError as error:
            message = f"{self.name} broke off: {cleaned(str(error), self.keys())}"
            raise BackendError(message, kind="busy", blame="unclear", retryable=True) from None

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
