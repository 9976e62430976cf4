"""OpenAI's chat completions and Responses API, and the servers that copy them."""

from __future__ import annotations

import logging
import re
from dataclasses import replace
from typing import Any

from unfence.backends.chat_form import calls_in, image_url
from unfence.backends.deadline import Deadline
from unfence.backends.dialects import LOOSE, OPENAI
from unfence.backends.envelope import ASK_FOR_ENVELOPE, TOOL, TOOL_DESCRIPTION, Envelope
from unfence.backends.failures import ServiceFault
from unfence.backends.messages import Image, Message, text_of, with_images_as, with_note
from unfence.backends.openai_responses import as_responses
from unfence.backends.protocol import Request
from unfence.backends.reading import Reading
from unfence.backends.sdk import SdkRemote
from unfence.backends.thoughts import recalled
from unfence.errors import BackendError
from unfence.reply.ending import ending_of
from unfence.reply.reply import Reply
from unfence.schema.model import takes_only_objects
from unfence.schema.offer import Offer
from unfence.schema.translate import translate
from unfence.wire.chat import ChatDecoder
from unfence.wire.decoder import is_json
from unfence.wire.responses import ResponsesDecoder

_RESPONSES = "responses/"
_OLLAMA_CONTEXTS = (4096, 32768, 262144)
_CAPS = frozenset({"max_tokens", "max_completion_tokens"})
_NOT_TAKEN = re.compile(
    r"unsupported|not support|unrecognized|unknown|not permitted|deprecated|only \S+ is allowed"
)
_NEEDS_RESPONSES = re.compile(r"v1/responses|responses (?:api|endpoint)")


class OpenAI(SdkRemote):
    title = "OpenAI"

    def route(self, client: Any, body: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        return (client.responses, {}) if "input" in body else (client.chat.completions, {"messages": []})

    def body(self, request: Request) -> tuple[dict[str, Any], Reading]:
        body, envelope = self._chat_body(request)
        needs = "tools" in body and "tools in chat" in self._refused
        if needs or "chat" in self._refused or self.model.startswith(_RESPONSES):
            return as_responses(body, self.name), Reading(ResponsesDecoder(), request, envelope)
        body["messages"] = [self._with_signatures(message) for message in body["messages"]]
        return body, _ChatReading(ChatDecoder(), request, envelope)

    def _chat_body(self, request: Request) -> tuple[dict[str, Any], Envelope]:
        messages = request.messages
        body: dict[str, Any] = {}
        envelope = Envelope(None)
        if request.tools is not None:
            body |= _offered(request.tools)
        elif request.mode == "json":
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
        body |= {"model": self.model.removeprefix(_RESPONSES), "stream": request.stream}
        body["messages"] = with_images_as(messages, _image)
        body[self._cap_name()] = request.max_tokens
        if request.temperature is not None and "temperature" not in self._refused:
            body["temperature"] = request.temperature
        if request.stream and "stream_options" not in self._refused:
            body["stream_options"] = {"include_usage": True}
        if request.logprobs:
            body["logprobs"] = True
        # A call of one of the user's tools would be taken for the answer.
        ours = {name: body[name] for name in ("tools", "tool_choice") if name in body}
        return body | dict(request.options) | ours, envelope

    def _with_signatures(self, message: Message) -> Message:
        """Gemini refuses a call that comes back without the signature that it gave it."""
        if not (calls_in(message) and (signed := recalled(self.name, message))):
            return message
        by_id = {signature.get("id"): signature for signature in signed}
        return message | {
            "tool_calls": [by_id.get(call.get("id"), {}) | call for call in message["tool_calls"]]
        }

    async def mended(
        self, fault: ServiceFault, request: Request, sent: dict[str, Any], deadline: Deadline
    ) -> Request | None:
        said = fault.said.lower()
        if "messages" in sent and fault.status in (400, 404) and _NEEDS_RESPONSES.search(said):
            self._refused |= {"tools in chat" if "tools" in sent and "tool" in said else "chat"}
            return request
        if fault.rejected and _NOT_TAKEN.search(said):
            for name in ("temperature", "stream_options", "max_tokens", "max_completion_tokens"):
                # By what was sent, since a call that ran beside this one may have learnt it first.
                if name in said and name in sent and name not in request.options:
                    if name == "temperature" and request.temperature:
                        logging.getLogger("unfence").warning("%s takes no temperature", self.name)
                    if name.startswith("max") and self._refused >= _CAPS - {name}:
                        return None
                    self._refused |= {name}
                    return request
        return await super().mended(fault, request, sent, deadline)

    def _cap_name(self) -> str:
        # OpenAI's newer models refuse the old name; Ollama and others ignore the new one without a word.
        names = ["max_tokens", "max_completion_tokens"]
        if self.client.base_url.host.endswith(".openai.com"):
            names.reverse()
        return names[1] if names[0] in self._refused else names[0]


def _offered(offer: Offer) -> dict[str, Any]:
    # Not strict, which would make the model fill in every optional argument.
    functions = (
        {"name": t.name, "description": t.description, "parameters": t.parameters} for t in offer.tools
    )
    body: dict[str, Any] = {"tools": [{"type": "function", "function": function} for function in functions]}
    if offer.required:
        body["tool_choice"] = "required"
    if not offer.parallel:
        body["parallel_tool_calls"] = False
    return body


def _image(image: Image) -> dict[str, Any]:
    return {"type": "image_url", "image_url": {"url": image_url(image)}}


class _ChatReading(Reading):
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
