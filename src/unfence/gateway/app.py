"""The ASGI app and its routes."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Callable, Collection, Coroutine
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from unfence import Mode, Options
from unfence.gateway.errors import http_error
from unfence.gateway.exchange import Exchange, Outcome
from unfence.gateway.guard import Guard, json_body
from unfence.gateway.healed_routes import READERS, healed
from unfence.gateway.parse_route import parsed
from unfence.gateway.parser import Parser
from unfence.gateway.passed_routes import OLLAMAS_FACTS, PassedRoutes
from unfence.gateway.upstream import Upstream
from unfence.runlog import RunLog
from unfence.wire.chat.reply_writer import ChatEncoder
from unfence.wire.decoder import Event
from unfence.wire.encoder import Encoder
from unfence.wire.http_error import HttpError
from unfence.wire.messages.reply_writer import MessagesEncoder
from unfence.wire.ollama.reply_writer import GenerateEncoder, OllamaEncoder

MAX_REQUESTS = 512
TIMEOUT = 600

Handler = Callable[[Event, Exchange], Coroutine[Any, Any, Outcome]]
"""It gets the request's body, which is empty for a GET."""

_OUR_HEADERS = ("x-unfence-attempts", "x-unfence-repairs", "x-unfence-left-out", "retry-after")
_NO_ROUTE = (
    "the gateway answers at /v1/chat/completions, /v1/responses, /v1/messages, /api/chat, /api/generate and"
    " /v1/parse; it passes on the routes that list models and embed text, and none that changes the server"
)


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
    max_tokens: int | None = None,
    timeout: float | None = TIMEOUT,
    allow_hosts: Collection[str] = (),
    allow_origins: Collection[str] = (),
) -> Starlette:
    """The gateway in front of "ollama", "openai" or "anthropic".

    `api_key` is the upstream's. `key` is what callers must send; without one, only loopback is answered.
    """
    run_log = RunLog(log) if log else None
    # The caller's SDK waits when a service is busy. Doing so here too would multiply the calls.
    options = Options(log=run_log or False, timeout=timeout, attempts=attempts, mode=mode, busy_retries=0)
    if max_tokens is not None:
        options["max_tokens"] = max_tokens
    models, parser = Upstream(upstream, {"base_url": base_url, "api_key": api_key}, options), Parser()
    guard = Guard(key, max_requests, allow_hosts, allow_origins)
    cors = Middleware(CORSMiddleware, guard.origins, ["GET", "POST"], ["*"], expose_headers=_OUR_HEADERS)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        with run_log or nullcontext():
            yield
            await models.close()
            parser.close()

    table = _routes(models, parser, run_log)
    routes = [Route(path, _Guarded(handler, guard), methods=[method]) for method, path, handler in table]
    return Starlette(
        routes=[*routes, Route("/health", _health)],
        middleware=[cors] if guard.origins else [],
        exception_handlers={HTTPException: _no_route},
        lifespan=lifespan,
    )


def _routes(upstream: Upstream, parser: Parser, log: RunLog | None) -> list[tuple[str, str, Handler]]:
    passed = PassedRoutes(upstream)
    return [
        *(("POST", path, partial(healed, upstream, parser, path)) for path in READERS),
        ("POST", "/v1/parse", partial(parsed, parser, log)),
        ("GET", "/v1/models", passed.models),
        ("GET", "/v1/models/{name:path}", passed.models),
        ("POST", "/v1/embeddings", partial(passed.to_openai, "/embeddings", "input")),
        ("POST", "/v1/completions", partial(passed.to_openai, "/completions", "prompt")),
        ("POST", "/v1/messages/count_tokens", passed.count_tokens),
        *(("GET", path, partial(passed.ollama_facts, path)) for path in OLLAMAS_FACTS),
        ("POST", "/api/show", passed.ollama_show),
        ("POST", "/api/embed", partial(passed.ollama_embed, "/api/embed", "input")),
        ("POST", "/api/embeddings", partial(passed.ollama_embed, "/api/embeddings", "prompt")),
    ]


@dataclass
class _Guarded:
    handler: Handler
    guard: Guard

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        exchange = Exchange(request, send, _encoder_for(request))
        with suppress(ClientDisconnect):
            try:
                with self.guard.admit(request):
                    is_ollamas = isinstance(exchange.encoder, OllamaEncoder)
                    has_body = request.method == "POST"
                    body = await json_body(request, may_be_untyped=is_ollamas) if has_body else {}
                    await exchange.attend(self.handler(body, exchange))
            except ClientDisconnect:
                raise
            except Exception as error:
                await exchange.fail(http_error(error))


def _encoder_for(request: Request) -> Encoder:
    """The caller's protocol, for what is written before or without a request's own encoder."""
    path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    if path == "/" or path.startswith("/api/"):
        return GenerateEncoder() if path == "/api/generate" else OllamaEncoder()
    asks_for_models = path.startswith("/v1/models") and "anthropic-version" in request.headers
    return MessagesEncoder() if asks_for_models or path.startswith("/v1/messages") else ChatEncoder()


async def _health(request: Request) -> JSONResponse:
    return JSONResponse({"status": "ok"})


async def _no_route(request: Request, error: Any) -> JSONResponse:
    failure = HttpError(error.status_code, "unknown_route", _NO_ROUTE)
    return JSONResponse(_encoder_for(request).error(failure), failure.status, error.headers)
