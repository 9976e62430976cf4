"""Ollama's native chat API, which alone can be told not to cut a prompt, and to widen its context."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import httpx2

from unfence.backends.connection import TIME_TO_LIST, Outgoing, Remote
from unfence.backends.deadline import Deadline
from unfence.backends.http import Cut, checked_url, client_settings
from unfence.backends.ollama_host import is_loopback, ollama_url
from unfence.backends.protocol import ModelFacts
from unfence.errors import BackendError
from unfence.reply.reply import Reply
from unfence.wire.decoder import BadResponse, field
from unfence.wire.faults import ServiceFault, cleaned
from unfence.wire.history import text_of
from unfence.wire.ollama.reply_reader import OllamaDecoder
from unfence.wire.ollama.request_writer import is_cloud_model, ollama_body
from unfence.wire.reply_builder import ReplyBuilder
from unfence.wire.request import USUAL_CAP, Request

_SMALLEST_DEFAULT_CONTEXT = 4096
_MOST_CHARACTERS_A_TOKEN = 16
_OLDEST = (0, 12, 6)
"""Older servers ignore `truncate` and `shift`."""
_DIED_AT_WORK = re.compile(r"runner has unexpectedly stopped|vocabulary required for format")
_RUNNER_DIED = re.compile(r"runner (?:has unexpectedly stopped|process)|vocabulary required for format")


class Ollama(Remote):
    # A tool call cannot be forced here, so `tool` is only ever the user's choice.
    modes = ("schema", "json", "text")
    takes_any_tool_name = True
    model_list = ("/api/tags", "models", "name")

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
            raise self.unsendable_key()
        self._cloud = checked_url(self._url, self.name).host == "ollama.com" or is_cloud_model(model)
        self._version_checked = self._cloud
        self._facts: ModelFacts | None = None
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
            trust_env=not is_loopback(httpx2.URL(self._url).host),
        )

    async def outgoing(self, request: Request, deadline: Deadline) -> Outgoing:
        if self._cloud and request.mode in ("schema", "json"):
            raise BackendError(f"{self.name}: Ollama's cloud ignores a format", kind="unsupported")
        if self._cloud:
            request = replace(request, logprobs=False)
        body, envelope = ollama_body(request, self._model)
        if self._context:
            body["options"].setdefault("num_ctx", self._context)
        if not self._version_checked:
            await self._check_version(deadline)
        return "/api/chat", body, ReplyBuilder(OllamaDecoder(), request, envelope)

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
        room = characters // 4 + (request.max_tokens or USUAL_CAP)
        needed = max(room, 2 * (tried or _SMALLEST_DEFAULT_CONTEXT))
        return replace(request, options=_Widened(request.options, num_ctx=min(_power_of_two(needed), limit)))

    async def answered(self, request: Request, reply: Reply, deadline: Deadline) -> None:
        if _is_pinned(request):
            return
        needed, cap = request.options.get("num_ctx", 0), request.max_tokens or USUAL_CAP
        if reply.finish_reason == "length" and 0 < reply.usage.output_tokens < cap:
            # It ran into the end of the context, not into the cap: the next attempt needs more.
            room = _power_of_two(reply.usage.input_tokens + cap)
            needed = min(room, await self._limit(deadline))
        self._context = max(self._context, needed)

    def error(self, fault: ServiceFault, request: Request) -> BackendError:
        hint = ""
        if fault.status == 404 and self._model.startswith("ollama/"):
            hint = "leave out ollama/ before the model's name"
        elif fault.status == 404 and "model" in fault.message:
            hint = f"get it with: ollama pull {shlex.quote(self._model) if request.messages else 'NAME'}"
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

    async def facts(self) -> ModelFacts:
        if self._facts is None:
            deadline, digest = Deadline(TIME_TO_LIST), None
            with self._told(Request([], timeout=TIME_TO_LIST)):
                with suppress(ServiceFault, BadResponse):
                    tags = field(await self.fetch("/api/tags", None, deadline), "models", list)
                    digests = {field(tag, "name", str).lower(): field(tag, "digest", str) for tag in tags}
                    digest = digests.get(name := self._model.lower()) or digests.get(f"{name}:latest")
                self._facts = ModelFacts(cleaned(self._url), digest, await self._limit(deadline) or None)
        return self._facts

    def call(self, path: str, body: dict[str, Any] | None, deadline: Deadline) -> AsyncGenerator[Any]:
        client = self.client
        call = client.build_request("POST" if body else "GET", path, json=body, timeout=deadline.for_client())
        cut: Cut = "server-sent" if path.startswith("/v1/") else "lines"
        send = partial(client.send, call, stream=True)
        return self.exchange(send, deadline, cut if body and body.get("stream") else None)

    async def _check_version(self, deadline: Deadline) -> None:
        """A proxy may not tell the version, and a build from source says 0.0.0: both pass."""
        with suppress(ServiceFault, BadResponse):
            told = field(await self.fetch("/api/version", None, deadline), "version", str)
            if (0, 0, 0) < tuple(map(int, re.findall(r"[0-9]{1,9}", told)[:3])) < _OLDEST:
                raise BackendError(
                    f"Ollama {cleaned(told)} cuts a long prompt without a word; "
                    f"update it to {'.'.join(map(str, _OLDEST))} or newer"
                )
        self._version_checked = True

    async def _limit(self, deadline: Deadline) -> int:
        """The longest context that the model has; 0 if the server does not say."""
        with suppress(ServiceFault, BadResponse):
            facts = field(await self.fetch("/api/show", {"model": self._model}, deadline), "model_info", dict)
            names = [f"{facts.get('general.architecture')}.context_length", *facts]  # Its own comes first.
            lengths = (field(facts, name, int) for name in names if name.endswith(".context_length"))
            return next(filter(None, lengths), 0)
        return 0


class _Widened(dict[str, Any]):
    """Options whose `num_ctx` is ours, not the user's."""


def _is_pinned(request: Request) -> bool:
    """A `num_ctx` of the user's is kept to: it may be all that their memory allows."""
    options = request.options
    return not isinstance(options, _Widened) and "num_ctx" in (*options, *options.get("options", ()))


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
