"""The routes that need no healing. Each is passed on, or made up from what another kind of upstream has."""

from __future__ import annotations

from contextlib import aclosing
from typing import Any

from starlette.requests import Request

from unfence import BackendError
from unfence.gateway.exchange import Exchange
from unfence.gateway.guard import json_body
from unfence.gateway.providers import may_pass
from unfence.gateway.upstream import Upstream
from unfence.result import as_json
from unfence.wire.decoder import BadResponse, Event, field
from unfence.wire.fields import RequestFields
from unfence.wire.history import calls_in, text_of, without
from unfence.wire.http_error import HttpError, invalid
from unfence.wire.incoming import Incoming, model_in
from unfence.wire.messages.reply_writer import MessagesEncoder
from unfence.wire.messages.request_reader import read_messages
from unfence.wire.messages.request_writer import messages_body
from unfence.wire.ollama.reply_writer import OllamaEncoder
from unfence.wire.request import Request as ModelRequest
from unfence.wire.token_count import usual_tokens

_OLLAMA_VERSION = "0.24.0"  # The one whose protocol the gateway speaks.
_TEXT_FIELDS = ("model", "name", "input", "prompt", "suffix", "system", "template", "stop", "images")
_TOKENS_A_TURN = 4
_NO_DATE = "1970-01-01T00:00:00Z"


class PassedRoutes:
    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream
        self._is_ollama = upstream.name == "ollama"

    async def models(self, request: Request, exchange: Exchange) -> None:
        names = await self._upstream.models()
        if wanted := request.path_params.get("name"):
            if wanted not in names and f"{wanted}:latest" not in names:
                raise HttpError(404, "model_not_found", f"the upstream has no model {wanted[:200]}")
            await exchange.json(self._model(wanted, exchange))
            return
        # Anthropic's clients page by the ids, and Codex looks for `models`.
        ends = {"first_id": names[0] if names else None, "last_id": names[-1] if names else None}
        listed = [self._model(name, exchange) for name in names]
        await exchange.json({"object": "list", "data": listed, "has_more": False, **ends, "models": []})

    async def embeddings(self, request: Request, exchange: Exchange) -> None:
        await self._pass_to_openai("/embeddings", "input", request, exchange)

    async def completions(self, request: Request, exchange: Exchange) -> None:
        await self._pass_to_openai("/completions", "prompt", request, exchange)

    async def count_tokens(self, request: Request, exchange: Exchange) -> None:
        asked, _ = read_messages(RequestFields(await json_body(request)))
        await exchange.attend(self._counted(asked))

    async def ollama_tags(self, request: Request, exchange: Exchange) -> None:
        if self._is_ollama:
            await exchange.json(await self._upstream.fetch("/api/tags"))
        else:
            await exchange.json({"models": [*map(_ollama_model, await self._upstream.models())]})

    async def ollama_version(self, request: Request, exchange: Exchange) -> None:
        ours = {"version": _OLLAMA_VERSION}
        await exchange.json(await self._upstream.fetch("/api/version") if self._is_ollama else ours)

    async def ollama_ps(self, request: Request, exchange: Exchange) -> None:
        await exchange.json(await self._upstream.fetch("/api/ps") if self._is_ollama else {"models": []})

    async def ollama_root(self, request: Request, exchange: Exchange) -> None:
        await exchange.body(b"Ollama is running", "text/plain")  # Clients look for these words.

    async def ollama_show(self, request: Request, exchange: Exchange) -> None:
        given = await json_body(request, may_be_untyped=True)
        body = _passable(given | {"model": given.get("model") or given.get("name")}, exchange)
        if self._is_ollama:
            await exchange.json(await self._upstream.fetch("/api/show", without(body, "stream")))
        else:
            unknown = {"model_info": {}, "parameters": "", "template": ""}
            await exchange.json(_ollama_model(body["model"]) | unknown)

    async def ollama_embed(self, request: Request, exchange: Exchange) -> None:
        """The older route, `/api/embeddings`, takes one `prompt` and gives one `embedding`."""
        route = request.url.path.rpartition("/")[2]
        body = without(_passable(await json_body(request, may_be_untyped=True), exchange), "stream")
        if self._is_ollama:
            await exchange.attend(self._upstream.fetch(f"/api/{route}", body))
        else:
            await exchange.attend(self._embedded(body, "input" if route == "embed" else "prompt", exchange))

    def _model(self, name: str, exchange: Exchange) -> Event:
        if isinstance(exchange.encoder, MessagesEncoder):
            return {"id": name, "type": "model", "display_name": name, "created_at": _NO_DATE}
        return {"id": name, "object": "model", "created": 0, "owned_by": self._upstream.name}

    def _openai_path(self, path: str) -> str:
        if self._upstream.name == "anthropic":
            raise HttpError(404, "unknown_route", f"the upstream anthropic has no {path[1:]}")
        return f"/v1{path}" if self._is_ollama else path

    async def _pass_to_openai(self, path: str, text_field: str, request: Request, exchange: Exchange) -> None:
        body = _passable(await json_body(request), exchange)
        RequestFields(body).take(text_field, str, list)
        exchange.streams = RequestFields(body).take("stream", bool, default=False)
        await exchange.attend(_relayed(self._upstream, self._openai_path(path), body, exchange))

    async def _embedded(self, body: Event, text_field: str, exchange: Exchange) -> Event:
        fields = RequestFields(body)
        sent = {"model": model_in(fields), "input": fields.take(text_field, str, list)}
        sent |= {"dimensions": size} if (size := fields.maybe("dimensions", int)) else {}
        exchange.name_left_out(name for name, value in fields.rest.items() if value != {})
        answer = await self._upstream.fetch(self._openai_path("/embeddings"), sent)
        try:
            entries = sorted(field(answer, "data", list), key=lambda entry: field(entry, "index", int))
            vectors = [field(entry, "embedding", list) for entry in entries]
            count = field(field(answer, "usage", dict), "prompt_tokens", int)
            whole = {"model": sent["model"], "embeddings": vectors, "prompt_eval_count": count}
            first = vectors[0]
        except (BadResponse, IndexError):
            raise BackendError("the upstream's answer holds no embeddings") from None
        return whole if text_field == "input" else {"embedding": first}

    async def _counted(self, asked: Incoming) -> Any:
        if self._upstream.name == "anthropic":
            body, _ = messages_body(ModelRequest(asked.messages, tools=asked.tools), asked.model)
            body = without(body, "max_tokens", "stream")
            try:
                return await self._upstream.fetch("/v1/messages/count_tokens", body)
            except BackendError as error:
                if error.status != 404:  # Servers that copy the protocol often lack this route.
                    raise
        texts = [text_of(turn) + "".join(c.arguments for c in calls_in(turn)) for turn in asked.messages]
        tools = asked.tools.tools if asked.tools else ()
        texts += [f"{tool.name} {tool.description} {as_json(tool.parameters)}" for tool in tools]
        return {"input_tokens": sum(usual_tokens(text) + _TOKENS_A_TURN for text in texts)}


def _ollama_model(name: str) -> Event:
    """What Ollama's clients need to know of another service's model."""
    words = dict.fromkeys(("parent_model", "format", "family", "parameter_size", "quantization_level"), "")
    listed = {"name": name, "model": name, "modified_at": _NO_DATE, "size": 0, "digest": ""}
    return listed | {"details": words | {"families": []}, "capabilities": ["completion", "tools"]}


async def pass_to_ollama(upstream: Upstream, path: str, given: Event, exchange: Exchange) -> None:
    body = _passable(given, exchange)
    exchange.streams = body["stream"] = RequestFields(body).take("stream", bool, default=True)
    exchange.encoder.model = body["model"]
    await exchange.attend(_relayed(upstream, path, body, exchange))


async def _relayed(upstream: Upstream, path: str, body: Event, exchange: Exchange) -> Any:
    if not exchange.streams:
        return await upstream.fetch(path, body)
    has_ended = False
    async with aclosing(upstream.events(path, body)) as events:
        async for event in events:
            exchange.emit([event])
            choices = event.get("choices") or ()
            has_ended |= bool(event.get("done") or any(choice.get("finish_reason") for choice in choices))
    if not has_ended:
        raise BackendError("the upstream gave up on the reply before its end", retryable=True)
    return None


def _passable(given: Event, exchange: Exchange) -> Event:
    """Text may speak of a URL. Some servers fetch one that stands in an object or in another field."""
    model_in(RequestFields(given))
    for name in _TEXT_FIELDS:
        value = given.get(name)
        if any(isinstance(each, dict) for each in (value if isinstance(value, list) else [value])):
            raise invalid(name, "must be text or tokens")
    known = {*_TEXT_FIELDS, "logprobs", "top_logprobs"}
    if isinstance(exchange.encoder, OllamaEncoder):
        known.add("options")  # They only steer the model.
    body = {name: value for name, value in given.items() if name in known or may_pass(name, value)}
    exchange.name_left_out(name for name in given if name not in body)
    return body
