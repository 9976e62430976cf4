"""Ollama's native chat API, which alone can be told not to cut a prompt, and to widen its context."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import AsyncGenerator
from dataclasses import replace
from typing import Any

import httpx2

from unfence.backends.blocking import each, settled
from unfence.backends.connection import Remote, checked_url, timeout_of
from unfence.backends.dialects import GRAMMAR, LOOSE, is_cloud_model
from unfence.backends.envelope import TOOL, TOOL_DESCRIPTION, Envelope
from unfence.backends.failures import ServiceFault, cleaned, lost, timed_out, unsendable_key
from unfence.backends.messages import Image, Message, is_text, text_of
from unfence.backends.ollama_host import is_local, ollama_url
from unfence.backends.protocol import Request, Stuck
from unfence.backends.reading import Reading
from unfence.errors import BackendError
from unfence.reply.reply import CallPiece, Reply
from unfence.reply.wire.decoder import BadResponse, field
from unfence.reply.wire.ollama import OllamaDecoder
from unfence.schema.nodes import takes_only_objects
from unfence.schema.translate import translate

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
_LOOPED = "token repeat limit"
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
        self._context = 0
        """The widest context that a call has needed. It stays, since each change reloads the model."""

    @property
    def address(self) -> str:
        return self._url

    def connect(self) -> httpx2.Client | httpx2.AsyncClient:
        return (httpx2.Client if self.blocking else httpx2.AsyncClient)(
            base_url=self._url,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else None,
            # A connection is cheap beside a reply, and a client that is never closed then holds none.
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0),
            trust_env=not is_local(self._url),
        )

    def body(self, request: Request) -> tuple[dict[str, Any], _Reading]:
        given = dict(request.options)
        body = {name: given.pop(name) for name in _REQUEST_OPTIONS if name in given}
        given = given.pop("options", {}) | given
        options: dict[str, Any] = {"num_predict": request.max_tokens}
        if (request.schema is not None or request.mode == "json") and "repeat_penalty" not in given:
            options |= _PENALTIES[request.stuck]
        if request.temperature is not None:
            options["temperature"] = request.temperature
        if request.logprobs and not self._cloud:
            body.setdefault("logprobs", True)
        if self._context:
            options["num_ctx"] = self._context
        body |= {
            "model": self._model,
            "messages": [_message(message) for message in request.messages],
            "stream": request.stream,
            "truncate": False,
            "shift": False,
            "options": options | given,
        }
        envelope = Envelope(None)
        if self._cloud and request.mode in ("schema", "json"):
            raise BackendError(f"{self.name}: Ollama's cloud ignores a format", kind="unsupported")
        if request.mode == "json":
            # "json" means an object, and a model that is held to one gives a list's first item alone.
            is_object = request.schema and takes_only_objects(request.schema)
            body["format"] = "json" if is_object else _OBJECT_OR_ARRAY
        elif request.schema is not None and request.mode == "schema":
            body["format"] = translate(request.schema, GRAMMAR).schema
        elif request.schema is not None and request.mode == "tool":
            envelope = Envelope(translate(request.schema, LOOSE).schema)
            function = {"name": TOOL, "description": TOOL_DESCRIPTION, "parameters": envelope.schema}
            body["tools"] = [{"type": "function", "function": function}]
        return body, _Reading(OllamaDecoder(), request, envelope)

    async def mended(self, fault: ServiceFault, request: Request, sent: dict[str, Any]) -> Request | None:
        if fault.kind(request) != "too_long" or _is_pinned(request):
            return None
        characters = sum(len(text_of(message)) for message in request.messages)
        tried = sent["options"].get("num_ctx", 0)
        limit = await self._limit(request)
        if tried >= limit or characters > limit * _MOST_CHARACTERS_A_TOKEN:
            return None
        needed = max(characters // 4 + request.max_tokens, 2 * (tried or _SMALLEST_DEFAULT_CONTEXT))
        return replace(request, options=_Widened(request.options, num_ctx=min(_power_of_two(needed), limit)))

    async def answered(self, request: Request, reply: Reply) -> None:
        if _is_pinned(request):
            return
        needed = request.options.get("num_ctx", 0)
        if reply.finish_reason == "length" and 0 < reply.usage.output_tokens < request.max_tokens:
            # It ran into the end of the context, not into the cap: the next attempt needs more.
            room = _power_of_two(reply.usage.input_tokens + request.max_tokens)
            needed = min(room, await self._limit(request))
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
        if request.mode == "schema" and died:
            return BackendError(str(error), kind="unsupported")
        return error

    def events(self, body: dict[str, Any], request: Request) -> AsyncGenerator[Any]:
        return self._post("/api/chat", body, request)

    async def _post(self, path: str, body: dict[str, Any], request: Request) -> AsyncGenerator[Any]:
        timeout = timeout_of(request)
        try:
            call = self.client.build_request("POST", path, json=body, timeout=timeout)
            response = await settled(self.client.send(call, stream=True))
            try:
                rest = b""
                streamed = response.is_success and body.get("stream")
                async for data in each(response.iter_bytes() if self.blocking else response.aiter_bytes()):
                    rest += data
                    if streamed:
                        # Not `iter_lines`, which also ends a line at characters that a JSON string may hold.
                        *lines, rest = rest.split(b"\n")
                        for line in filter(bytes.strip, lines):
                            yield _decoded(line)
                    yield None
                last = _decoded(rest)
                if not response.is_success and _LOOPED not in str(last):
                    raise ServiceFault(response.status_code, last, response.headers)
                # Half a line is a stream that broke off, which the missing `done` will tell.
                if last and not (streamed and isinstance(last, str)):
                    yield last
            finally:
                await settled(response.close() if self.blocking else response.aclose())
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            message = f"Ollama isn't running at {self._url} ({error}); start it with: ollama serve"
            raise BackendError(cleaned(message), kind="unreachable", retryable=True) from None
        except httpx2.TimeoutException:
            raise timed_out(self.name, request) from None
        except httpx2.RequestError as error:
            raise lost(self.name, error, [self._key]) from None

    async def _limit(self, request: Request) -> int:
        """The longest context that the model has; 0 if the server does not say."""
        try:
            shown = [
                event async for event in self._post("/api/show", {"model": self._model}, request) if event
            ]
            facts = field(shown[0] if shown else {}, "model_info", dict)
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


def _decoded(data: bytes) -> Any:
    try:
        return json.loads(data)
    except ValueError:
        return data.decode(errors="replace").strip()


def _message(message: Message) -> Message:
    parts = message["content"] if isinstance(message["content"], list) else []
    images = [*message.get("images", ()), *(_image(part) for part in parts if not is_text(part))]
    role = "system" if message["role"] == "developer" else message["role"]
    return {**message, "role": role, "content": text_of(message), **({"images": images} if images else {})}


def _image(part: Image | dict[str, Any]) -> str:
    if isinstance(part, Image):
        return part.base64
    link = part.get("image_url", "")
    if data := re.fullmatch(
        r"data:image/\w+;base64,(.*)", link["url"] if isinstance(link, dict) else link, re.S
    ):
        return data[1]
    raise BackendError(f"Ollama takes text and Image parts, not this {part['type']!r} part", kind="rejected")


class _Reading(Reading):
    def read(self, event: object) -> list[str | CallPiece]:
        looped = isinstance(event, dict) and _LOOPED in str(event.get("error"))
        return super().read({"done": False} if looped else event)
