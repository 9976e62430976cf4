"""The ASGI app and its routes."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, Literal

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from unfence import Mode, Result
from unfence.gateway.chat import Chat
from unfence.gateway.chat_request import chat_request_of
from unfence.gateway.completion import Completion
from unfence.gateway.definitions import Definition
from unfence.gateway.errors import HttpError, http_error, invalid
from unfence.gateway.exchange import Exchange
from unfence.gateway.guard import Guard, json_body
from unfence.gateway.parse_request import ParseRequest
from unfence.gateway.parser import Parser
from unfence.gateway.upstream import Upstream
from unfence.runlog import RunLog

MAX_REQUESTS = 512


def create_app(
    upstream: str = "ollama",
    *,
    base_url: str | None = None,
    api_key: str | None = None,
    key: str | None = None,
    log: str | os.PathLike[str] | None = None,
    max_requests: int = MAX_REQUESTS,
    attempts: int = 3,
    mode: Mode | Literal["auto"] = "auto",
    max_tokens: int = 4096,
    timeout: float | None = 600,
) -> Starlette:
    """The gateway in front of "ollama", "openai" or "anthropic".

    `api_key` is the upstream's. `key` is what callers must send; without one, only loopback is answered.
    """
    run_log = RunLog(log) if log else None
    options = {"base_url": base_url, "api_key": api_key, "log": run_log or False, "timeout": timeout}
    # The caller's SDK waits when a service is busy. Doing so here too would multiply the calls.
    asking = {"attempts": attempts, "mode": mode, "max_tokens": max_tokens, "busy_retries": 0}
    models = Upstream(upstream, options | asking)
    parser = Parser()
    routes, guard = _Routes(models, parser, run_log), Guard(key, max_requests)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        with run_log or nullcontext():
            yield
            await models.close()
            parser.close()

    return Starlette(
        routes=[
            Route("/v1/chat/completions", _Guarded(routes.chat, guard), methods=["POST"]),
            Route("/v1/parse", _Guarded(routes.parse, guard), methods=["POST"]),
            Route("/v1/models", _Guarded(routes.models, guard), methods=["GET"]),
            Route("/health", _health),
        ],
        exception_handlers={HTTPException: _no_route},
        lifespan=lifespan,
    )


class _Routes:
    def __init__(self, upstream: Upstream, parser: Parser, log: RunLog | None) -> None:
        self._upstream = upstream
        self._parser = parser
        self._log = log

    async def chat(self, request: Request, exchange: Exchange) -> None:
        asked = chat_request_of(await json_body(request), self._upstream)
        async with self._upstream.model(asked.model) as model:
            chat = Chat(asked, model, self._parser, Completion(asked, exchange))
            await exchange.attend(chat.answer(), keep_alive=asked.stream)

    async def parse(self, request: Request, exchange: Exchange) -> None:
        body = await json_body(request)
        asked = ParseRequest.of(body)
        if "reply" not in body:
            raise invalid("reply", "Field required")
        await exchange.attend(self._parsed(asked, exchange))

    async def models(self, request: Request, exchange: Exchange) -> None:
        facts = {"object": "model", "created": 0, "owned_by": self._upstream.name}
        listed = [{"id": name} | facts for name in await self._upstream.models()]
        await exchange.json({"object": "list", "data": listed})

    async def _parsed(self, asked: ParseRequest, exchange: Exchange) -> None:
        definition = asked.definition()
        result = await self._parser.parse(
            definition, asked.whole_reply(), finish_reason=asked.finish_reason, source=asked.source
        )
        # What was too much for a worker must not be prepared here.
        if self._log and not (result.error and result.error.kind == "too_large"):
            await asyncio.to_thread(_record, self._log, result, definition)
        if result.error:
            await exchange.json(result.to_dict() | {"error": http_error(result.error).error}, 422)
        else:
            await exchange.json(result.to_dict())


@dataclass
class _Guarded:
    route: Callable[[Request, Exchange], Awaitable[None]]
    guard: Guard

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, exchange = Request(scope, receive), Exchange(receive, send)
        try:
            with self.guard.admit(request):
                await self.route(request, exchange)
        except ClientDisconnect:
            pass
        except Exception as error:
            await exchange.fail(http_error(error))


def _record(log: RunLog, result: Result[Any], definition: Definition) -> None:
    log.record(replace(result, target=definition.target))


async def _health(request: Request) -> JSONResponse:
    return JSONResponse({"status": "ok"})


async def _no_route(request: Request, error: Any) -> JSONResponse:
    message = "the gateway has POST /v1/chat/completions, POST /v1/parse, GET /v1/models and GET /health"
    failure = HttpError(error.status_code, "unknown_route", message)
    return JSONResponse({"error": failure.error}, failure.status, error.headers)
