"""HTTP for every built-in back end: the client's settings, and from a body to its JSON events."""

from __future__ import annotations

import json
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import suppress
from typing import Any

import httpx2

from unfence.backends.deadline import note_request, note_response
from unfence.wire.decoder import BadResponse
from unfence.wire.faults import ServiceFault, cleaned

LARGEST_BODY = 64 * 2**20
_LARGEST_ERROR = 2**20
_MOST_IDLE_CONNECTIONS = 64  # The pool looks at each of them on every call.


class BodyTooLarge(Exception):
    pass


def client_settings(*, blocking: bool, keep_alive: bool = True) -> dict[str, Any]:
    idle = _MOST_IDLE_CONNECTIONS if keep_alive else 0
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=idle)
    if blocking:
        return {
            "limits": limits,
            "event_hooks": {"request": [note_request], "response": [note_response, _cap]},
        }
    return {"limits": limits, "event_hooks": {"response": [_cap_async]}}


def checked_url(url: str, name: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL, UnicodeError):
        if (parsed := httpx2.URL(url)).scheme in ("http", "https") and parsed.host:
            return parsed
    raise ValueError(f"the base URL of {name} must be like http://HOST:PORT/PATH; got {cleaned(url)!r}")


class Events:
    """Cuts a body into events: server-sent ones, JSON lines, or the whole as one."""

    def __init__(self, response: httpx2.Response, *, lines: bool, server_sent: bool) -> None:
        self._response = response
        self._by_line = response.is_success and (lines or server_sent)
        self._server_sent = server_sent
        self._held = bytearray()
        self._data: list[bytes] = []
        self._is_error = False

    async def of(self, chunks: AsyncIterator[bytes]) -> AsyncGenerator[Any]:
        room = LARGEST_BODY
        async for chunk in chunks:
            if (room := room - len(chunk)) < 0:
                raise BodyTooLarge
            self._held += chunk
            if self._by_line and b"\n" in chunk:
                # As bytes, since text is also split at characters that a JSON string may hold.
                *lines, rest = bytes(self._held).split(b"\n")
                self._held = bytearray(rest)
                for event in self._in(lines):
                    yield event
        if not self._response.is_success:
            raise ServiceFault(self._response.status_code, self._error(), self._response.headers)
        if not self._by_line:
            yield _decoded(self._held)
            return
        with suppress(BadResponse):  # Half a line is a stream that broke off, which its missing end tells.
            for event in self._in([bytes(self._held), b""]):
                yield event

    def _in(self, lines: list[bytes]) -> Iterator[Any]:
        for line in map(bytes.strip, lines):
            if not self._server_sent:
                if line:
                    yield _decoded(line)
            elif line.startswith(b"data:"):
                self._data.append(line[5:].lstrip())
            elif line.startswith(b"event:"):
                self._is_error = line[6:].strip() == b"error"
            elif not line:
                data, self._data = b"\n".join(self._data), []
                if self._is_error:
                    raise ServiceFault(200, _leniently(data))
                if data and data != b"[DONE]":
                    yield _decoded(data)

    def _error(self) -> object:
        return _leniently(self._held[:_LARGEST_ERROR])


def _decoded(data: bytes | bytearray) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise BadResponse from None


def _leniently(data: bytes | bytearray) -> object:
    try:
        return _decoded(data)
    except BadResponse:
        return data.decode(errors="replace").strip()


class _Start(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """The start of an error's body, since an SDK reads all of one."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._room = _LARGEST_ERROR

    def __iter__(self) -> Iterator[bytes]:
        for data in self._stream:
            yield data
            if self._is_full_with(data):
                return

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for data in self._stream:
            yield data
            if self._is_full_with(data):
                return

    def close(self) -> None:
        self._stream.close()

    async def aclose(self) -> None:
        await self._stream.aclose()

    def _is_full_with(self, data: bytes) -> bool:
        self._room -= len(data)
        return self._room < 0


def _cap(response: httpx2.Response) -> None:
    if not response.is_success:
        response.stream = _Start(response.stream)


async def _cap_async(response: httpx2.Response) -> None:
    _cap(response)
