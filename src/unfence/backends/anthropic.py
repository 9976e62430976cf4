"""Anthropic's messages. Its API takes no temperature, so none is sent."""

from __future__ import annotations

import re
from typing import Any

from unfence.backends.chat_form import arguments_of, calls_in, image_data, image_url, parts_of, stop_list
from unfence.backends.dialects import ANTHROPIC, LOOSE
from unfence.backends.envelope import TOOL, TOOL_DESCRIPTION, Envelope
from unfence.backends.messages import Message, text_of
from unfence.backends.protocol import Request
from unfence.backends.reading import Reading
from unfence.backends.sdk import SdkRemote
from unfence.backends.thoughts import recalled
from unfence.errors import BackendError
from unfence.schema.offer import Offer
from unfence.schema.translate import translate
from unfence.wire.messages import AnthropicDecoder

_SYSTEM_ROLES = ("system", "developer")
_CHAT_KEYS = ("name", "tool_calls", "function_call", "refusal", "annotations", "audio", "reasoning_content")


class Anthropic(SdkRemote):
    title = "Anthropic"
    other_key_variables = ("ANTHROPIC_AUTH_TOKEN",)
    modes = ("schema", "tool", "text")
    whole_list = (("limit", 1000),)

    def route(self, client: Any, body: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        return client.messages, {"messages": [], "max_tokens": body.get("max_tokens")}

    def body(self, request: Request) -> tuple[dict[str, Any], Reading]:
        system = [message for message in request.messages if message["role"] in _SYSTEM_ROLES]
        body: dict[str, Any] = {
            "model": self.model,
            "messages": self._turns([m for m in request.messages if m["role"] not in _SYSTEM_ROLES]),
            "max_tokens": request.max_tokens,
            "stream": request.stream,
            **request.options,
        }
        if stop := body.pop("stop", None):
            body["stop_sequences"] = stop_list(stop)
        if "system" in body:
            system.insert(0, {"content": body["system"]})
        if any(isinstance(message["content"], list) for message in system):  # They may carry cache marks.
            body["system"] = [block for message in system for block in _blocks(message)]
        elif system:
            body["system"] = "\n\n".join(map(text_of, system))
        envelope = Envelope(None)
        if request.mode == "json":
            raise BackendError(f"{self.name} has no JSON mode", kind="unsupported")
        if request.tools is not None:
            body |= _offered(request.tools)
        elif request.schema is not None and request.mode == "schema":
            strict = translate(request.schema, ANTHROPIC)
            if not strict.fits:
                raise BackendError(f"{self.name} cannot enforce {strict.obstacle}", kind="unsupported")
            wanted = {"type": "json_schema", "schema": strict.schema}
            body["output_config"] = {**body.get("output_config", {}), "format": wanted}
        elif request.schema is not None and request.mode == "tool":
            envelope = Envelope(translate(request.schema, LOOSE).schema)
            body["tools"] = [{"name": TOOL, "description": TOOL_DESCRIPTION, "input_schema": envelope.schema}]
            body["tool_choice"] = {"type": "tool", "name": TOOL}
        return body, Reading(AnthropicDecoder(), request, envelope)

    def _turns(self, messages: list[Message]) -> list[Message]:
        turns: list[Message] = []
        after_result = False
        for message in messages:
            if after_result and message["role"] in ("tool", "user"):  # All results go in one user turn.
                turns[-1]["content"] += [_result(message)] if message["role"] == "tool" else _blocks(message)
            elif message["role"] == "tool":
                turns.append({"role": "user", "content": [_result(message)]})
            else:
                turns.append(self._turn(message))
            after_result = message["role"] == "tool"
        return turns

    def _turn(self, message: Message) -> Message:
        turn = {name: value for name, value in message.items() if name not in _CHAT_KEYS}
        uses = [
            {"type": "tool_use", "id": _id(call.id), "name": call.name, "input": arguments_of(call)}
            for call in calls_in(message)
        ]
        if uses:
            said = [block for block in _blocks(message) if block.get("text", ".").strip()]
            return turn | {"content": [*recalled(self.name, message), *said, *uses]}
        return turn | {"content": _content(message)}


def _offered(offer: Offer) -> dict[str, Any]:
    tools = [
        {
            "name": tool.name,
            "description": tool.description,
            "input_schema": {"type": "object"} | tool.parameters,
        }
        for tool in offer.tools
    ]
    choice: dict[str, Any] = {"type": "any" if offer.required else "auto"}
    if not offer.parallel:
        choice["disable_parallel_tool_use"] = True
    return {"tools": tools, "tool_choice": choice}


def _result(message: Message) -> dict[str, Any]:
    marks: Message = {name: message[name] for name in ("is_error", "cache_control") if name in message}
    id = _id(message.get("tool_call_id"))
    return {"type": "tool_result", "tool_use_id": id, "content": _content(message), **marks}


def _id(given: object) -> str:
    """Another model's ids may hold characters that are refused here."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", str(given))


def _content(message: Message) -> str | list[dict[str, Any]]:
    return _blocks(message) if isinstance(message["content"], list) else text_of(message)


def _blocks(message: Message) -> list[dict[str, Any]]:
    return [_image(url) if (url := image_url(part)) else part for part in parts_of(message)]


def _image(url: str) -> dict[str, Any]:
    if data := image_data(url):
        return {"type": "image", "source": {"type": "base64", "media_type": data[0], "data": data[1]}}
    return {"type": "image", "source": {"type": "url", "url": url}}
