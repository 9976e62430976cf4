"""OpenAI's chat completions, and the servers that copy them."""

from __future__ import annotations

import logging
from dataclasses import replace
from typing import Any

from unfence.backends.dialects import LOOSE, OPENAI
from unfence.backends.envelope import ASK_FOR_ENVELOPE, TOOL, TOOL_DESCRIPTION, Envelope
from unfence.backends.failures import ServiceFault
from unfence.backends.messages import Image, text_of, with_images_as, with_note
from unfence.backends.protocol import Request
from unfence.backends.reading import Reading
from unfence.backends.sdk import SdkRemote
from unfence.errors import BackendError
from unfence.reply.ending import ending_of
from unfence.reply.reply import Reply
from unfence.reply.wire.chat import ChatDecoder
from unfence.reply.wire.decoder import is_json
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
        if request.logprobs and "logprobs" not in self._refused:
            body["logprobs"] = True
        # A call of one of the user's tools would be taken for the answer.
        ours = {name: body[name] for name in ("tools", "tool_choice") if name in body}
        return body | dict(request.options) | ours, _Reading(ChatDecoder(), request, envelope)

    async def mended(self, fault: ServiceFault, request: Request, sent: dict[str, Any]) -> Request | None:
        said = f"{fault.detail('param')} {fault.message} {fault.detail('code')}".lower()
        if "logprobs" in said and "logprobs" in sent and "logprobs" not in request.options:
            self._refused |= {"logprobs"}
            return request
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


class _Reading(Reading):
    def reply(self) -> Reply:
        reply = super().reply()
        if reply.raw.get("system_fingerprint") == "fp_ollama" and self._was_cut(reply.usage.input_tokens):
            raise BackendError(
                f"Ollama's /v1 cut the prompt to {reply.usage.input_tokens} tokens; "
                "name the model as ollama/NAME, whose context can be widened",
                kind="too_long",
            )
        is_empty = not reply.text and ending_of(reply.finish_reason) == "finished"
        if is_empty and self.request.mode == "schema" and is_json(thought := reply.reasoning or ""):
            # LM Studio's grammar starts at once, and it files the answer as thought.
            return replace(reply, text=self._envelope.opened(thought), reasoning=None)
        return reply

    def _was_cut(self, prompt_tokens: int) -> bool:
        """Only the count gives it away: it fills a default context, or is less than a token a word."""
        words = sum(len(text_of(message).split()) for message in self.request.messages)
        return prompt_tokens in _OLLAMA_CONTEXTS or 0 < prompt_tokens < words
