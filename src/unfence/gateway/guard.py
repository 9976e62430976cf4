"""Who may use the gateway, and how much of it.

Without a key, the address is the only protection. A web page can reach loopback too, so what marks a
browser's request is refused: an `Origin`, another site's name as `Host`, and a form's content type.
Only the origins and names that the operator lists are let in.
"""

from __future__ import annotations

import asyncio
import hmac
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import jiter
from starlette.requests import Request

from unfence.backends.ollama_host import is_loopback
from unfence.wire.http_error import HttpError, invalid

LARGEST_BODY = 16 * 2**20
_SECONDS_FOR_BODY = 60
_forbidden = partial(HttpError, 403, "forbidden")
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^\s/*]+")
_PORT = re.compile(r":[0-9]*\Z")


class Guard:
    def __init__(
        self, key: str | None, max_requests: int, hosts: Collection[str], origins: Collection[str]
    ) -> None:
        self._key = key.encode() if key else None
        self._max_requests = max_requests
        self._running = 0
        self._hosts = {_host_name(host) for host in hosts}
        self.origins = [origin.rstrip("/") for origin in origins]
        if any(not name or "*" in name or "/" in name for name in self._hosts):
            raise ValueError("an allowed host is one name, such as host.docker.internal")
        if any(not _ORIGIN.fullmatch(origin) for origin in self.origins):
            raise ValueError("an allowed origin is like app://obsidian.md, with no * and no path")

    @contextmanager
    def admit(self, request: Request) -> Iterator[None]:
        """Holds one of the places for running requests."""
        origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site", "none")
        if origin not in self.origins and (origin is not None or site != "none"):
            raise _forbidden("the gateway takes no requests from web pages; see --allow-origin")
        if self._key is None:
            self._check_local(request)
        elif not any(hmac.compare_digest(given.encode("latin-1"), self._key) for given in _keys_in(request)):
            problem = "send the gateway's key: Authorization: Bearer KEY"
            raise HttpError(401, "invalid_api_key", problem, headers={"www-authenticate": "Bearer"})
        if self._running >= self._max_requests:
            problem = f"{self._running} requests are already running"
            raise HttpError(429, "too_many_requests", problem, headers={"retry-after": "1"})
        self._running += 1
        try:
            yield
        finally:
            self._running -= 1

    def _check_local(self, request: Request) -> None:
        # A mounted app does not choose where it listens. A Unix socket has no port.
        address, port = request.scope.get("server") or (None, None)
        if address and port and not is_loopback(address):
            raise _forbidden("without a key, the gateway answers only on a loopback address")
        if not (is_loopback(named := _host_name(request.headers.get("host", ""))) or named in self._hosts):
            problem = "without a key, the gateway answers only to localhost or 127.0.0.1; see --allow-host"
            raise _forbidden(problem)


def _host_name(host: str) -> str:
    return _PORT.sub("", host).strip("[]").lower()


def _keys_in(request: Request) -> list[str]:
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    return [bearer if scheme.lower() == "bearer" else "", request.headers.get("x-api-key", "")]


async def json_body(request: Request, *, may_be_untyped: bool) -> dict[str, Any]:
    """Ollama's clients may name no content type, and its examples with curl name that of a form."""
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    is_untyped = not kind or request.headers.get("user-agent", "").startswith("curl/")
    if kind != "application/json" and not (may_be_untyped and is_untyped):
        raise HttpError(415, "unsupported_media_type", "send the header Content-Type: application/json")
    if request.headers.get("content-encoding", "identity") != "identity":
        raise HttpError(415, "unsupported_media_type", "send the body without compression")
    try:
        async with asyncio.timeout(_SECONDS_FOR_BODY):
            body = await _bytes_of(request)
        data = jiter.from_json(body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False, cache_mode="keys")
    except TimeoutError:
        raise HttpError(408, "request_timeout", f"the body took more than {_SECONDS_FOR_BODY} s") from None
    except ValueError as error:
        raise invalid(None, f"the body is not JSON in UTF-8: {error}") from None
    if not isinstance(data, dict):
        raise invalid(None, "the body must be a JSON object")
    return data


async def _bytes_of(request: Request) -> bytes:
    size, chunks = 0, []
    if int(request.headers.get("content-length", 0)) <= LARGEST_BODY:
        async for chunk in request.stream():
            if (size := size + len(chunk)) > LARGEST_BODY:
                break
            chunks.append(chunk)
        else:
            return b"".join(chunks)
    raise HttpError(413, "request_too_large", f"the body is larger than {LARGEST_BODY // 2**20} MiB")
