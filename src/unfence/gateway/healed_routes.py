"""The routes whose answers the gateway checks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from unfence.gateway.exchange import Exchange, Outcome
from unfence.gateway.healing import Healing
from unfence.gateway.parser import Parser
from unfence.gateway.passed_routes import pass_to_ollama
from unfence.gateway.providers import ProtocolName
from unfence.gateway.upstream import Upstream
from unfence.wire.chat.request_reader import read_chat
from unfence.wire.decoder import Event
from unfence.wire.encoder import Encoder
from unfence.wire.fields import RequestFields
from unfence.wire.incoming import Incoming
from unfence.wire.messages.request_reader import read_messages
from unfence.wire.ollama import request_reader as ollama
from unfence.wire.ollama.reply_writer import OllamaEncoder
from unfence.wire.responses.request_reader import read_responses

READERS: dict[str, tuple[ProtocolName, Callable[[RequestFields], tuple[Incoming, Encoder]]]] = {
    "/v1/chat/completions": ("chat", read_chat),
    "/v1/responses": ("responses", read_responses),
    "/v1/messages": ("messages", read_messages),
    "/api/chat": ("ollama", ollama.read_chat),
    "/api/generate": ("ollama", ollama.read_generate),
}


async def healed(upstream: Upstream, parser: Parser, path: str, body: Event, exchange: Exchange) -> Outcome:
    if upstream.name == "ollama" and _is_ollamas_own(path, body):
        return await pass_to_ollama(upstream, path, body, exchange)
    spoken, read = READERS[path]
    asked, encoder = read(fields := RequestFields(body))
    if isinstance(encoder, OllamaEncoder) and not asked.messages:
        return encoder.loaded()
    provider = upstream.provider(asked.model)
    options, left_out = provider.options_for(asked, fields.rest, spoken)
    betas = exchange.request.headers.get("anthropic-beta")
    if betas and spoken == provider.protocol == "messages":  # Some fields that are passed on need it.
        options["options"] = {**(options["options"] or {}), "extra_headers": {"anthropic-beta": betas}}
    asked = replace(asked, messages=provider.messages_for(asked, spoken))
    exchange.encoder, exchange.streams = encoder, asked.stream
    exchange.name_left_out([*left_out, *fields.left_out()])
    async with upstream.model(asked.model) as model:
        return await Healing(asked, options, model, parser, exchange).answer()


def _is_ollamas_own(path: str, body: Event) -> bool:
    """Only Ollama can load or unload a model, and only its generate has `raw` and `context`."""
    if path == "/api/chat":
        return body.get("messages") in (None, [])
    return path == "/api/generate" and not body.get("format")
