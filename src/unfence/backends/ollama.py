"""Ollama's native chat API, which alone can be told not to cut a prompt, and to widen its context."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import httpx2

from unfence.backends.chat_form import arguments_of, calls_in, image_data, image_url, parts_of, stop_list
from unfence.backends.connection import Remote
from unfence.backends.deadline import Deadline
from unfence.backends.dialects import GRAMMAR, LOOSE, is_cloud_model
from unfence.backends.envelope import TOOL, TOOL_DESCRIPTION, Envelope
from unfence.backends.failures import ServiceFault, cleaned, unsendable_key
from unfence.backends.http import checked_url, client_settings
from unfence.backends.messages import Message, is_text, text_of
from unfence.backends.ollama_host import is_local, ollama_url
from unfence.backends.ollama_tools import ollama_tool
from unfence.backends.protocol import Request, Stuck
from unfence.backends.reading import Reading
from unfence.errors import BackendError
from unfence.reply.reply import Reply
from unfence.schema.model import takes_only_objects
from unfence.schema.translate import translate
from unfence.wire.decoder import BadResponse, field
from unfence.wire.ollama import OllamaDecoder

# The rest of the user's options are the model's: Ollama ignores a key that is in the wrong place.
_REQUEST_OPTIONS = ("think", "keep_alive", "logprobs", "top_logprobs")
_OBJECT_OR_ARRAY = {"anyOf": [{"type": "object"}, {"type": "array"}]}
# The penalty counts the prompt's tokens too, so Ollama's 1.1 turns a model from the values it should copy.
# At 1.2 and above, values that were right began to change.
_PENALTIES: dict[Stuck | None, dict[str, float]] = {
    None: {"repeat_penalty": 1.0},
    "text": {"repeat_penalty": 1.15, "repeat_last_n": 256},  # Long, to take in the refused reply.
    "loop": {"repeat_penalty": 1.15, "repeat_last_n": 16},  # Short, to spare the values in the prompt.
    "value": {"repeat_penalty": 1.15, "repeat_last_n": 16},
}
_SMALLEST_DEFAULT_CONTEXT = 4096
_MOST_CHARACTERS_A_TOKEN = 16
_OLDEST = (0, 12, 6)
"""Older servers ignore `truncate` and `shift`."""
_DIED_AT_WORK = re.compile(r"runner has unexpectedly stopped|vocabulary required for format")
_RUNNER_DIED = re.compile(r"runner (?:has unexpectedly stopped|process)|vocabulary required for format")


class Ollama(Remote):
    # A tool call cannot be forced here, so `tool` is only ever the user's choice.
    modes = ("schema", "json", "text")

    def __init__(
        self, model: str, *, blocking: bool, base_url: str | None, api_key: str | None, sdk_client: Any
    ) -> None:
        super().__init__(f"ollama/{model}", blocking=blocking)
        if sdk_client is not None:
            raise ValueError("Ollama's SDK cannot forbid the cutting of a prompt: give base_url instead")
        self._model = model
        self._url = ollama_url(base_url or os.environ.get("OLLAMA_HOST", ""))
        self._key = (api_key or os.environ.get("OLLAMA_API_KEY", "")).strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise unsendable_key(self.name)
        self._cloud = checked_url(self._url, self.name).host == "ollama.com" or is_cloud_model(model)
        self._version_checked = self._cloud
        self._context = 0
        """The widest context that a call has needed. It stays, since each change reloads the model."""

    @property
    def address(self) -> str:
        return self._url

    def keys(self) -> list[object]:
        return [self._key]

    def unreachable(self, cause: Exception) -> str:
        return cleaned(f"Ollama isn't running at {self._url} ({cause}); start it with: ollama serve")

    def connect(self) -> httpx2.Client | httpx2.AsyncClient:
        return (httpx2.Client if self.blocking else httpx2.AsyncClient)(
            base_url=self._url,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else None,
            # Beside a blocking call a connection is cheap, and a client that is never closed then holds none.
            **client_settings(blocking=self.blocking, keep_alive=not self.blocking),
            trust_env=not is_local(self._url),
        )

    def body(self, request: Request) -> tuple[dict[str, Any], Reading]:
        given = dict(request.options)
        body = {name: given.pop(name) for name in _REQUEST_OPTIONS if name in given}
        given = given.pop("options", {}) | given
        if "stop" in given:
            given["stop"] = stop_list(given["stop"])
        options: dict[str, Any] = {"num_predict": request.max_tokens}
        wants_json = request.schema is not None or request.tools is not None or request.mode == "json"
        if wants_json and "repeat_penalty" not in given:
            options |= _PENALTIES[request.stuck]
        if request.temperature is not None:
            options["temperature"] = request.temperature
        if request.logprobs and not self._cloud:
            body.setdefault("logprobs", True)
        if self._context:
            options["num_ctx"] = self._context
        body |= {
            "model": self._model,
            "messages": _messages(request.messages),
            "stream": request.stream,
            "truncate": False,
            "shift": False,
            "options": options | given,
        }
        envelope = Envelope(None)
        if self._cloud and request.mode in ("schema", "json"):
            raise BackendError(f"{self.name}: Ollama's cloud ignores a format", kind="unsupported")
        if request.tools is not None:
            tools = request.tools.tools
            body["tools"] = [
                ollama_tool(t.name, t.description, translate(t.parameters, LOOSE).schema) for t in tools
            ]
        elif request.mode == "json":
            # "json" means an object, and a model that is held to one gives a list's first item alone.
            is_object = request.schema and takes_only_objects(request.schema)
            body["format"] = "json" if is_object else _OBJECT_OR_ARRAY
        elif request.schema is not None and request.mode == "schema":
            body["format"] = translate(request.schema, GRAMMAR).schema
        elif request.schema is not None and request.mode == "tool":
            envelope = Envelope(translate(request.schema, LOOSE).schema)
            body["tools"] = [ollama_tool(TOOL, TOOL_DESCRIPTION, envelope.schema or {})]
        return body, Reading(OllamaDecoder(), request, envelope)

    async def mended(
        self, fault: ServiceFault, request: Request, sent: dict[str, Any], deadline: Deadline
    ) -> Request | None:
        if fault.kind(request) != "too_long" or _is_pinned(request):
            return None
        characters = sum(len(text_of(message)) for message in request.messages)
        tried = sent["options"].get("num_ctx", 0)
        limit = await self._limit(deadline)
        if tried >= limit or characters > limit * _MOST_CHARACTERS_A_TOKEN:
            return None
        needed = max(characters // 4 + request.max_tokens, 2 * (tried or _SMALLEST_DEFAULT_CONTEXT))
        return replace(request, options=_Widened(request.options, num_ctx=min(_power_of_two(needed), limit)))

    async def answered(self, request: Request, reply: Reply, deadline: Deadline) -> None:
        if _is_pinned(request):
            return
        needed = request.options.get("num_ctx", 0)
        if reply.finish_reason == "length" and 0 < reply.usage.output_tokens < request.max_tokens:
            # It ran into the end of the context, not into the cap: the next attempt needs more.
            room = _power_of_two(reply.usage.input_tokens + request.max_tokens)
            needed = min(room, await self._limit(deadline))
        self._context = max(self._context, needed)

    def error(self, fault: ServiceFault, request: Request) -> BackendError:
        hint = ""
        if fault.status == 404 and "model" in fault.message:
            hint = f"get it with: ollama pull {shlex.quote(self._model)}"
        elif fault.status in (401, 404):
            hint = "check OLLAMA_API_KEY" if fault.status == 401 else "check OLLAMA_HOST or the base URL"
        elif fault.kind(request) == "too_long":
            remedy = "raise num_ctx" if _is_pinned(request) else "use a model with a longer context"
            hint = f"the prompt is too long: shorten it, or {remedy}"
        error = fault.error(request, self.name, [self._key], hint)
        died = _RUNNER_DIED.search(fault.message)
        if isinstance(request.options, _Widened) and (died or "memory" in fault.message):
            hint = f"the prompt is too long: it needs num_ctx {request.options['num_ctx']}"
            return BackendError(f"{error}; {hint}", kind="too_long")
        if request.mode == "schema" and _DIED_AT_WORK.search(fault.message):
            return BackendError(str(error), kind="unsupported")
        return error

    async def events(self, body: dict[str, Any], deadline: Deadline) -> AsyncGenerator[Any]:
        if not self._version_checked:
            await self._check_version(deadline)
        async with aclosing(self._call("/api/chat", body, deadline)) as events:
            async for event in events:
                yield event

    async def listed(self, deadline: Deadline) -> list[str]:
        tags = await self._fetch("/api/tags", None, deadline)
        return [field(model, "name", str) for model in field(tags, "models", list)]

    def _call(self, path: str, body: dict[str, Any] | None, deadline: Deadline) -> AsyncGenerator[Any]:
        client = self.client
        call = client.build_request("POST" if body else "GET", path, json=body, timeout=deadline.for_client())
        return self.exchange(
            partial(client.send, call, stream=True), deadline, lines=bool(body and body.get("stream"))
        )

    async def _fetch(self, path: str, body: dict[str, Any] | None, deadline: Deadline) -> Any:
        [whole] = [event async for event in self._call(path, body, deadline)]
        return whole

    async def _check_version(self, deadline: Deadline) -> None:
        """A proxy may not tell the version, and a build from source says 0.0.0: both pass."""
        with suppress(ServiceFault, BadResponse):
            told = field(await self._fetch("/api/version", None, deadline), "version", str)
            if (0, 0, 0) < tuple(map(int, re.findall(r"[0-9]{1,9}", told)[:3])) < _OLDEST:
                raise BackendError(
                    f"Ollama {cleaned(told)} cuts a long prompt without a word; "
                    f"update it to {'.'.join(map(str, _OLDEST))} or newer"
                )
        self._version_checked = True

    async def _limit(self, deadline: Deadline) -> int:
        """The longest context that the model has; 0 if the server does not say."""
        try:
            facts = field(
                await self._fetch("/api/show", {"model": self._model}, deadline), "model_info", dict
            )
            own = f"{facts.get('general.architecture')}.context_length"
            name = (
                own if own in facts else next((key for key in facts if key.endswith(".context_length")), "")
            )
            return int(field(facts, name, int))
        except (ServiceFault, BadResponse):
            return 0


class _Widened(dict[str, Any]):
    """Options whose `num_ctx` is ours, not the user's."""


def _is_pinned(request: Request) -> bool:
    """A `num_ctx` of the user's is kept to: it may be all that their memory allows."""
    options = request.options
    return not isinstance(options, _Widened) and "num_ctx" in (*options, *options.get("options", ()))


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def _messages(messages: list[Message]) -> list[Message]:
    names: dict[str | None, str] = {}
    sent = []
    for message in messages:
        turn = {**message, "content": text_of(message)}
        if message["role"] == "developer":
            turn["role"] = "system"
        if images := [_image(part) for part in parts_of(message) if not is_text(part)]:
            turn["images"] = [*message.get("images", ()), *images]
        if calls := calls_in(message):
            names |= {call.id: call.name for call in calls if call.id}
            turn["tool_calls"] = [
                given | {"function": given["function"] | {"arguments": arguments_of(call)}}
                for given, call in zip(message["tool_calls"], calls, strict=True)
            ]
        if message["role"] == "tool" and (
            name := turn.pop("name", None) or names.get(turn.get("tool_call_id"))
        ):
            turn.setdefault("tool_name", name)
        sent.append(turn)
    return sent


def _image(part: Any) -> str:
    if data := image_data(image_url(part)):
        return data[1]
    raise BackendError(f"Ollama takes text and Image parts, not this {part['type']!r} part", kind="rejected")
