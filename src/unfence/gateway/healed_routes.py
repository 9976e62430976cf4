"""The routes whose answers the gateway checks."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from starlette.requests import Request

from unfence import Result
from unfence.gateway.definitions import TargetText
from unfence.gateway.errors import http_error
from unfence.gateway.exchange import Exchange
from unfence.gateway.guard import json_body
from unfence.gateway.healing import Healing
from unfence.gateway.parse_request import ParseRequest, read_parse_request
from unfence.gateway.parser import Parser
from unfence.gateway.passed_routes import pass_to_ollama
from unfence.gateway.providers import ProtocolName
from unfence.gateway.upstream import Upstream
from unfence.runlog import RunLog
from unfence.wire.chat.request_reader import read_chat
from unfence.wire.encoder import Encoder
from unfence.wire.fields import RequestFields
from unfence.wire.incoming import Incoming
from unfence.wire.messages.request_reader import read_messages
from unfence.wire.ollama import request_reader as ollama
from unfence.wire.ollama.reply_writer import OllamaEncoder
from unfence.wire.responses.request_reader import read_responses

ReadRequest = Callable[[RequestFields], tuple[Incoming, Encoder]]


class HealedRoutes:
    def __init__(self, upstream: Upstream, parser: Parser, log: RunLog | None) -> None:
        self._upstream = upstream
        self._parser = parser
        self._log = log

    async def chat(self, request: Request, exchange: Exchange) -> None:
        await self._answer("chat", read_chat, await json_body(request), exchange)

    async def responses(self, request: Request, exchange: Exchange) -> None:
        await self._answer("responses", read_responses, await json_body(request), exchange)

    async def messages(self, request: Request, exchange: Exchange) -> None:
        # Some of the fields that are passed on work only with this header.
        betas = request.headers.get("anthropic-beta") if self._upstream.name == "anthropic" else None
        headers = {"anthropic-beta": betas} if betas else None
        await self._answer("messages", read_messages, await json_body(request), exchange, headers)

    async def ollama_chat(self, request: Request, exchange: Exchange) -> None:
        body = await json_body(request, may_be_untyped=True)
        if self._upstream.name == "ollama" and body.get("messages") in (None, []):  # To load or unload.
            await pass_to_ollama(self._upstream, "/api/chat", body, exchange)
        else:
            await self._answer("ollama", ollama.read_chat, body, exchange)

    async def ollama_generate(self, request: Request, exchange: Exchange) -> None:
        body = await json_body(request, may_be_untyped=True)
        if self._upstream.name == "ollama" and not body.get("format"):  # Only Ollama has `raw` and `context`.
            await pass_to_ollama(self._upstream, "/api/generate", body, exchange)
        else:
            await self._answer("ollama", ollama.read_generate, body, exchange)

    async def parse(self, request: Request, exchange: Exchange) -> None:
        await exchange.attend(self._parsed(read_parse_request(await json_body(request)), exchange))

    async def _answer(
        self,
        spoken: ProtocolName,
        read: ReadRequest,
        body: dict[str, Any],
        exchange: Exchange,
        headers: dict[str, str] | None = None,
    ) -> None:
        fields = RequestFields(body)
        asked, encoder = read(fields)
        if isinstance(encoder, OllamaEncoder) and not asked.messages:
            await exchange.json(encoder.loaded())
            return
        provider = self._upstream.provider(asked.model)
        options, left_out = provider.options_for(asked, fields.rest, spoken)
        if headers:
            options["options"] = {**(options["options"] or {}), "extra_headers": headers}
        asked = replace(asked, messages=provider.messages_for(asked, spoken))
        exchange.encoder, exchange.streams = encoder, asked.stream
        exchange.name_left_out([*left_out, *fields.left_out()])
        async with self._upstream.model(asked.model) as model:
            await exchange.attend(Healing(asked, options, model, self._parser, exchange).answer())

    async def _parsed(self, asked: ParseRequest, exchange: Exchange) -> dict[str, Any]:
        result = await self._parser.parse(
            asked.definition, asked.reply, finish_reason=asked.finish_reason, source=asked.source
        )
        # What was too much for a worker must not be prepared here.
        if self._log and not (result.error and result.error.kind == "too_large"):
            await asyncio.to_thread(_record, self._log, result, asked.definition)
        if result.error is None:
            return result.to_dict()
        exchange.status = 422
        return result.to_dict() | exchange.encoder.error(http_error(result.error))


def _record(log: RunLog, result: Result[Any], definition: TargetText) -> None:
    log.record(replace(result, target=definition.target))
