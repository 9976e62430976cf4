"""The routes that need no healing. Each is passed on, or made up from what another kind of upstream has."""

from __future__ import annotations

from contextlib import aclosing

from unfence import BackendError
from unfence.gateway.errors import broken_off
from unfence.gateway.exchange import Exchange, Outcome
from unfence.gateway.providers import may_pass
from unfence.gateway.upstream import Upstream
from unfence.result import as_json
from unfence.wire.decoder import BadResponse, Event, field
from unfence.wire.fields import RequestFields
from unfence.wire.history import calls_in, text_of, without
from unfence.wire.http_error import HttpError, invalid
from unfence.wire.incoming import model_in
from unfence.wire.messages.reply_writer import MessagesEncoder
from unfence.wire.messages.request_reader import read_messages
from unfence.wire.messages.request_writer import messages_body
from unfence.wire.ollama.reply_writer import OllamaEncoder
from unfence.wire.request import Request
from unfence.wire.token_count import usual_tokens

OLLAMAS_FACTS: dict[str, Outcome] = {
    "/": "Ollama is running",  # Clients look for these words.
    "/api/version": {"version": "0.24.0"},  # The one whose protocol the gateway speaks.
    "/api/ps": {"models": []},
    "/api/tags": None,
}
_TEXT_FIELDS = ("model", "name", "input", "prompt", "suffix", "system", "template", "stop", "images")
_TOKENS_A_TURN = 4
_NO_DATE = "1970-01-01T00:00:00Z"


class PassedRoutes:
    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream
        self._is_ollama = upstream.name == "ollama"

    async def models(self, _: Event, exchange: Exchange) -> Event:
        names = await self._upstream.service.models()
        if wanted := exchange.request.path_params.get("name"):
            if wanted not in names and f"{wanted}:latest" not in names:
                raise HttpError(404, "model_not_found", f"the upstream has no model {wanted[:200]}")
            return self._model(wanted, exchange)
        # Anthropic's clients page by the ids, and Codex looks for `models`.
        ends = {"first_id": names[0] if names else None, "last_id": names[-1] if names else None}
        listed = [self._model(name, exchange) for name in names]
        return {"object": "list", "data": listed, "has_more": False, **ends, "models": []}

    async def to_openai(self, path: str, text_field: str, given: Event, exchange: Exchange) -> Outcome:
        fields = RequestFields(body := _passable(given, exchange))
        fields.take(text_field, str, list)
        exchange.streams = fields.take("stream", bool, default=False)
        return await _relayed(self._upstream, self._openai_path(path), body, exchange)

    async def count_tokens(self, given: Event, _: Exchange) -> Event:
        asked = read_messages(RequestFields(given))[0]
        if self._upstream.name == "anthropic":
            body = messages_body(Request(asked.messages, tools=asked.tools), asked.model)[0]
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

    async def ollama_facts(self, path: str, *_: object) -> Outcome:
        if self._is_ollama and path != "/":
            return await self._upstream.fetch(path)
        return OLLAMAS_FACTS[path] or {"models": [*map(_ollama_model, await self._upstream.service.models())]}

    async def ollama_show(self, given: Event, exchange: Exchange) -> Event:
        body = _passable(given | {"model": given.get("model") or given.get("name")}, exchange)
        if self._is_ollama:
            return await self._upstream.fetch("/api/show", without(body, "stream"))
        return _ollama_model(body["model"]) | {"model_info": {}, "parameters": "", "template": ""}

    async def ollama_embed(self, path: str, text_field: str, given: Event, exchange: Exchange) -> Event:
        """The older route takes one `prompt` and gives one `embedding`."""
        body = without(_passable(given, exchange), "stream")
        if self._is_ollama:
            return await self._upstream.fetch(path, body)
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

    def _model(self, name: str, exchange: Exchange) -> Event:
        if isinstance(exchange.encoder, MessagesEncoder):
            return {"id": name, "type": "model", "display_name": name, "created_at": _NO_DATE}
        return {"id": name, "object": "model", "created": 0, "owned_by": self._upstream.name}

    def _openai_path(self, path: str) -> str:
        if self._upstream.name == "anthropic":
            raise HttpError(404, "unknown_route", f"the upstream anthropic has no {path[1:]}")
        return f"/v1{path}" if self._is_ollama else path


def _ollama_model(name: str) -> Event:
    """What Ollama's clients need to know of another service's model."""
    words = dict.fromkeys(("parent_model", "format", "family", "parameter_size", "quantization_level"), "")
    listed = {"name": name, "model": name, "modified_at": _NO_DATE, "size": 0, "digest": ""}
    return listed | {"details": words | {"families": []}, "capabilities": ["completion", "tools"]}


async def pass_to_ollama(upstream: Upstream, path: str, given: Event, exchange: Exchange) -> Outcome:
    body = _passable(given, exchange)
    exchange.streams = body["stream"] = RequestFields(body).take("stream", bool, default=True)
    exchange.encoder.model = body["model"]
    return await _relayed(upstream, path, body, exchange)


async def _relayed(upstream: Upstream, path: str, body: Event, exchange: Exchange) -> Outcome:
    if not exchange.streams:
        if (whole := await upstream.fetch(path, body)).get("done") is False:
            raise broken_off()
        return whole
    has_ended = False
    async with aclosing(upstream.events(path, body)) as events:
        async for event in events:
            exchange.emit([event])
            choices = event.get("choices") or ()
            has_ended |= bool(event.get("done") or any(choice.get("finish_reason") for choice in choices))
    if not has_ended:
        raise broken_off()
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
