"""Anthropic's messages. Its API takes no temperature, so none is sent."""

from __future__ import annotations

import json
from typing import Any

from unfence.backends.connection import BadResponse, field
from unfence.backends.dialects import ANTHROPIC, LOOSE
from unfence.backends.envelope import TOOL, TOOL_DESCRIPTION, Envelope
from unfence.backends.failures import ServiceFault
from unfence.backends.messages import Image, text_of, with_images_as
from unfence.backends.protocol import Request
from unfence.backends.sdk import SdkRemote
from unfence.errors import BackendError
from unfence.reply.ending import ABORTED
from unfence.reply.reply import Reply, Usage
from unfence.schema.translate import translate

_SYSTEM_ROLES = ("system", "developer")
_FINISHED = ("end_turn", "tool_use")
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Anthropic(SdkRemote):
    title = "Anthropic"
    other_key_variables = ("ANTHROPIC_AUTH_TOKEN",)
    modes = ("schema", "tool", "text")

    def create(self, client: Any) -> Any:
        return client.messages.create

    def body(self, request: Request) -> tuple[dict[str, Any], _Reading]:
        messages = with_images_as(request.messages, _image)
        turns = [message for message in messages if message["role"] not in _SYSTEM_ROLES]
        system = [message for message in messages if message["role"] in _SYSTEM_ROLES]
        body: dict[str, Any] = {
            "model": self.model,
            "messages": turns,
            "max_tokens": request.max_tokens,
            "stream": request.stream,
            **request.options,
        }
        if "system" in body:
            system.insert(0, {"content": body["system"]})
        if any(isinstance(message["content"], list) for message in system):  # They may carry cache marks.
            body["system"] = [block for message in system for block in _blocks(message["content"])]
        elif system:
            body["system"] = "\n\n".join(map(text_of, system))
        envelope = Envelope(None)
        if request.mode == "json":
            raise BackendError(f"{self.name} has no JSON mode", kind="unsupported")
        if request.schema is not None and request.mode == "schema":
            strict = translate(request.schema, ANTHROPIC)
            if not strict.fits:
                raise BackendError(f"{self.name} cannot enforce {strict.obstacle}", kind="unsupported")
            wanted = {"type": "json_schema", "schema": strict.schema}
            body["output_config"] = {**body.get("output_config", {}), "format": wanted}
        elif request.schema is not None and request.mode == "tool":
            envelope = Envelope(translate(request.schema, LOOSE).schema)
            body["tools"] = [{"name": TOOL, "description": TOOL_DESCRIPTION, "input_schema": envelope.schema}]
            body["tool_choice"] = {"type": "tool", "name": TOOL}
        return body, _Reading(request, envelope)


def _blocks(content: Any) -> list[Any]:
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def _image(image: Image) -> dict[str, Any]:
    return {
        "type": "image",
        "source": {"type": "base64", "media_type": image.media_type, "data": image.base64},
    }


class _Reading:
    def __init__(self, request: Request, envelope: Envelope) -> None:
        self._request = request
        self._envelope = envelope
        self._text: list[str] = []
        self._calls: list[list[str]] = []
        self._message: dict[str, Any] = {}
        self._usage: dict[str, int] = {}

    def read(self, event: dict[str, Any]) -> str:
        match field(event, "type", str):
            case _ if event.get("error"):
                raise ServiceFault(200, event)
            case "message_start":
                self._note(field(event, "message", dict), event["message"])
            case "message_delta":
                self._note(field(event, "delta", dict), event)
            case "content_block_start":
                return self._block(field(event, "content_block", dict))
            case "content_block_delta":
                return self._delta(field(event, "delta", dict))
            case _ if "content" in event:
                self._note(event, event)
                for block in field(event, "content", list):
                    self._block(block)
        return ""

    def reply(self) -> Reply:
        if not self._message:
            raise BadResponse
        finish = self._message.get("stop_reason")
        text = "".join(self._text)
        if self._calls and self._request.mode == "tool":
            # The service closes the input of a call that was cut off, so that it looks whole.
            calls = self._calls if finish in _FINISHED else []
            text = "\n".join(self._envelope.opened("".join(parts) or "{}") for parts in calls)
        if finish == "stop_sequence":
            finish = None  # It may have come in the midst of the answer.
        elif finish == "model_context_window_exceeded":
            finish = "max_tokens"
        elif finish not in (*_FINISHED, "max_tokens", "refusal"):
            finish = ABORTED
        counts = self._usage
        usage = Usage(sum(counts.get(name, 0) for name in _INPUT_COUNTS), counts.get("output_tokens", 0))
        return Reply(text, finish, usage, self._message)

    def _note(self, message: dict[str, Any], counted: dict[str, Any]) -> None:
        self._message |= message
        self._usage |= {name: n for name, n in field(counted, "usage", dict).items() if isinstance(n, int)}

    def _block(self, block: dict[str, Any]) -> str:
        if field(block, "type", str) == "tool_use":
            given = block.get("input")
            self._calls.append([json.dumps(given, ensure_ascii=False)] if given else [])
        elif block.get("type") == "text":
            return self._delta(block)
        return ""

    def _delta(self, delta: dict[str, Any]) -> str:
        if self._calls and (arguments := field(delta, "partial_json", str)):
            self._calls[-1].append(arguments)
            return self._envelope.piece(arguments)
        self._text.append(field(delta, "text", str))
        return self._text[-1]
