"""HTTP for every built-in back end: the client's settings, and from a body to its JSON events."""

from __future__ import annotations

import json
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import suppress
from typing import Any, Literal

import httpx2

from unfence.backends.blocking import each, finish, settled
from unfence.backends.deadline import note_request, note_response
from unfence.wire.decoder import BadResponse
from unfence.wire.faults import ServiceFault, cleaned

LARGEST_BODY = 64 * 2**20
_LARGEST_ERROR = 2**20
_MOST_IDLE_CONNECTIONS = 64  # The pool looks at each of them on every call.

Cut = Literal["lines", "server-sent", None]
"""Where the body of a stream is cut into events. Any other body is one event."""


class BodyTooLarge(Exception):
    pass


def client_settings(*, blocking: bool, keep_alive: bool = True) -> dict[str, Any]:
    idle = _MOST_IDLE_CONNECTIONS if keep_alive else 0
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=idle)
    watched = {"request": [note_request], "response": [note_response, _cap]}
    return {"limits": limits, "event_hooks": watched if blocking else {"response": [_cap_async]}}


def checked_url(url: str, name: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL, UnicodeError):
        if (parsed := httpx2.URL(url)).scheme in ("http", "https") and parsed.host:
            return parsed
    raise ValueError(f"the base URL of {name} must be like http://HOST:PORT/PATH; got {cleaned(url)!r}")


async def events_in(response: httpx2.Response, chunks: AsyncIterator[bytes], cut: Cut) -> AsyncGenerator[Any]:
    is_json = "json" in response.headers.get("content-type", "")
    if not response.is_success or (is_json and cut == "server-sent"):
        cut = None  # Some servers answer a stream with one whole reply.
    events_of = _ServerSent().events if cut == "server-sent" else _json_lines
    room, held = LARGEST_BODY, bytearray()
    async for chunk in chunks:
        if (room := room - len(chunk)) < 0:
            raise BodyTooLarge
        held += chunk
        if cut and b"\n" in chunk:
            # As bytes, since text is also split at characters that a JSON string may hold.
            *lines, held = held.split(b"\n")
            for event in events_of(lines):
                yield event
    if not response.is_success:
        raise ServiceFault(response.status_code, _leniently(held[:_LARGEST_ERROR]), response.headers)
    if not cut:
        yield _decoded(held)
        return
    with suppress(BadResponse):  # Half a line is a stream that broke off, which its missing end tells.
        for event in events_of([held, bytearray()]):
            yield event


def _json_lines(lines: list[bytearray]) -> Iterator[Any]:
    return (_decoded(line) for line in lines if line.strip())


class _ServerSent:
    def __init__(self) -> None:
        self._data: list[bytearray] = []
        self._is_error = False

    def events(self, lines: list[bytearray]) -> Iterator[Any]:
        for line in map(bytearray.strip, lines):
            if line.startswith(b"data:"):
                self._data.append(line[5:].lstrip())
            elif line.startswith(b"event:"):
                self._is_error = line[6:].strip() == b"error"
            elif not line:
                data, self._data = b"\n".join(self._data), []
                if self._is_error:
                    raise ServiceFault(200, _leniently(data))
                if data and data != b"[DONE]":
                    yield _decoded(data)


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


def _cap(response: httpx2.Response) -> None:
    finish(_cap_async(response, blocking=True))


async def _cap_async(response: httpx2.Response, *, blocking: bool = False) -> None:
    """Leaves only the start of an error's body, since an SDK reads all of one."""
    if response.is_success:
        return
    stream: Any = response.stream
    start = bytearray()
    try:
        async for data in each(iter(stream) if blocking else stream):
            start += data
            if len(start) > _LARGEST_ERROR:
                break
    finally:
        await settled(stream.close() if blocking else stream.aclose())
    response.stream = httpx2.ByteStream(bytes(start))
