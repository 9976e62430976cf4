"""OpenAI's chat completions, and the servers that copy them."""

from __future__ import annotations

import json
import logging
from typing import Any

from unfence.backends.connection import BadResponse, field
from unfence.backends.dialects import LOOSE, OPENAI
from unfence.backends.envelope import ASK_FOR_ENVELOPE, TOOL, TOOL_DESCRIPTION, Envelope, is_json
from unfence.backends.failures import ServiceFault
from unfence.backends.messages import Image, text_of, with_images_as, with_note
from unfence.backends.protocol import Request
from unfence.backends.sdk import SdkRemote
from unfence.errors import BackendError
from unfence.reply.ending import ABORTED
from unfence.reply.reply import Reply, Usage
from unfence.schema.nodes import takes_only_objects
from unfence.schema.translate import translate


class OpenAI(SdkRemote):
    title = "OpenAI"
    _refused: frozenset[str] = frozenset()
    """The parameters that this model has turned down."""

    def create(self, client: Any) -> Any:
        return client.chat.completions.create

    def body(self, request: Request) -> tuple[dict[str, Any], _Reading]:
        messages = request.messages
        body: dict[str, Any] = {}
        envelope = Envelope(None)
        if request.mode == "json":
            body["response_format"] = {"type": "json_object"}
            if request.schema is not None and not takes_only_objects(request.schema):
                # A model that is held to an object would give a list's first item alone.
                messages = with_note(messages, ASK_FOR_ENVELOPE)
            elif not any("json" in text_of(message).lower() for message in messages):
                messages = with_note(messages, "Reply in JSON.")  # The mode is an error without the word.
        elif request.schema is not None and request.mode != "text":
            strict = translate(request.schema, OPENAI)
            envelope = Envelope((strict if strict.fits else translate(request.schema, LOOSE)).schema)
            named = {"name": TOOL, "strict": strict.fits}
            if request.mode == "schema":
                body["response_format"] = {
                    "type": "json_schema",
                    "json_schema": named | {"schema": envelope.schema},
                }
            else:
                function = named | {"description": TOOL_DESCRIPTION, "parameters": envelope.schema}
                # There is one tool, and more servers know this word than the form that names it.
                body |= {"tools": [{"type": "function", "function": function}], "tool_choice": "required"}
        body |= {"model": self.model, "messages": with_images_as(messages, _image), "stream": request.stream}
        body[self._cap_name()] = request.max_tokens
        if request.temperature is not None and "temperature" not in self._refused:
            body["temperature"] = request.temperature
        if request.stream and "stream_options" not in self._refused:
            body["stream_options"] = {"include_usage": True}
        # A call of one of the user's tools would be taken for the answer.
        ours = {name: body[name] for name in ("tools", "tool_choice") if name in body}
        return body | dict(request.options) | ours, _Reading(request, envelope)

    async def mended(self, fault: ServiceFault, request: Request, sent: dict[str, Any]) -> Request | None:
        said = f"{fault.detail('param')} {fault.message} {fault.detail('code')}".lower()
        if fault.rejected and any(sign in said for sign in _NOT_TAKEN):
            for name in ("temperature", "stream_options", "max_tokens", "max_completion_tokens"):
                # By what was sent, since a call that ran beside this one may have learnt it first.
                if name in said and name in sent and name not in request.options:
                    if name == "temperature" and request.temperature:
                        logging.getLogger("unfence").warning("%s takes no temperature", self.name)
                    if name.startswith("max") and self._refused >= _CAPS - {name}:
                        return None
                    self._refused |= {name}
                    return request
        return await super().mended(fault, request, sent)

    def _cap_name(self) -> str:
        # OpenAI's newer models refuse the old name; Ollama and others ignore the new one without a word.
        names = ["max_tokens", "max_completion_tokens"]
        if self.client.base_url.host.endswith(".openai.com"):
            names.reverse()
        return names[1] if names[0] in self._refused else names[0]


_OLLAMA_CONTEXTS = (4096, 32768, 262144)
_CAPS = frozenset({"max_tokens", "max_completion_tokens"})
_NOT_TAKEN = ("unsupported", "not support", "unrecognized", "unknown", "not permitted", "deprecated")


def _image(image: Image) -> dict[str, Any]:
    return {"type": "image_url", "image_url": {"url": f"data:{image.media_type};base64,{image.base64}"}}


class _Reading:
    def __init__(self, request: Request, envelope: Envelope) -> None:
        self._request = request
        self._envelope = envelope
        self._texts: dict[str, list[str]] = {"content": [], "reasoning": [], "refusal": []}
        self._calls: dict[int, list[str]] = {}
        self._finish: str | None = None
        self._usage = Usage()
        self._last: dict[str, Any] | None = None

    def read(self, event: dict[str, Any]) -> str:
        choices = field(event, "choices", list)
        if event.get("error"):
            raise ServiceFault(200, event)
        if usage := field(event, "usage", dict):
            self._usage = Usage(field(usage, "prompt_tokens", int), field(usage, "completion_tokens", int))
        if not (choice := next((c for c in choices if not field(c, "index", int)), None)):
            return ""
        self._last = event
        self._finish = field(choice, "finish_reason", str) or self._finish
        message = field(choice, "delta" if self._request.stream else "message", dict)
        text = _content(message)
        self._texts["content"].append(text)
        self._texts["refusal"].append(field(message, "refusal", str))
        self._texts["reasoning"].append(
            str(message.get("reasoning") or message.get("reasoning_content") or "")
        )
        for place, call in enumerate(field(message, "tool_calls", list)):
            text = _arguments(field(call, "function", dict))
            index = field(call, "index", int) if self._request.stream else place
            self._calls.setdefault(index, []).append(text)
        return self._envelope.piece(text)

    def reply(self) -> Reply:
        if self._last is None:
            raise BadResponse
        if self._last.get("system_fingerprint") == "fp_ollama" and self._prompt_was_cut():
            raise BackendError(
                f"Ollama's /v1 cut the prompt to {self._usage.input_tokens} tokens; "
                "name the model as ollama/NAME, whose context can be widened",
                kind="too_long",
            )
        content, reasoning, refusal = ("".join(parts) for parts in self._texts.values())
        finish = self._finish
        if refusal:
            return Reply(refusal, "refusal", self._usage, self._last)
        if finish in ("error", "abort") or (self._request.stream and finish is None):
            finish = ABORTED
        elif self._calls and finish in ("stop", "tool_calls", "function_call"):
            # Routers write these over "length", so they are no evidence that the model had finished.
            finish = "length" if self._usage.output_tokens >= self._request.max_tokens else None
        elif finish == "stop" and self._usage.output_tokens == self._request.max_tokens:
            finish = None  # Some servers have no other word for the cap.
        if finish == "length" and content.strip() == reasoning.strip():
            content = ""  # Thinking that was cut off, sent again as if it were the answer.
        elif finish == "stop" and self._request.mode == "schema" and not content and is_json(reasoning):
            content = reasoning  # LM Studio's grammar starts at once, and it files the answer as thought.
        answers = ["".join(parts) for parts in self._calls.values()] if self._request.mode == "tool" else []
        text = "\n".join(self._envelope.opened(answer) for answer in answers or [content])
        return Reply(text, finish, self._usage, self._last)

    def _prompt_was_cut(self) -> bool:
        """Only the count gives it away: it fills a default context, or is less than a token a word."""
        words = sum(len(text_of(message).split()) for message in self._request.messages)
        return self._usage.input_tokens in _OLLAMA_CONTEXTS or 0 < self._usage.input_tokens < words


def _content(message: dict[str, Any]) -> str:
    if isinstance(parts := message.get("content"), list):
        return "".join(field(part, "text", str) for part in parts if field(part, "type", str) == "text")
    return str(field(message, "content", str))


def _arguments(function: dict[str, Any]) -> str:
    if isinstance(arguments := function.get("arguments"), dict):
        return json.dumps(arguments, ensure_ascii=False)
    return str(field(function, "arguments", str))
