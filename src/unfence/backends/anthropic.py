"""Anthropic's messages. Its API takes no temperature, so none is sent."""

from __future__ import annotations

from typing import Any

from unfence.backends.dialects import ANTHROPIC, LOOSE
from unfence.backends.envelope import TOOL, TOOL_DESCRIPTION, Envelope
from unfence.backends.messages import Image, text_of, with_images_as
from unfence.backends.protocol import Request
from unfence.backends.reading import Reading
from unfence.backends.sdk import SdkRemote
from unfence.errors import BackendError
from unfence.reply.wire.anthropic import AnthropicDecoder
from unfence.schema.translate import translate

_SYSTEM_ROLES = ("system", "developer")


class Anthropic(SdkRemote):
    title = "Anthropic"
    other_key_variables = ("ANTHROPIC_AUTH_TOKEN",)
    modes = ("schema", "tool", "text")

    def create(self, client: Any) -> Any:
        return client.messages.create

    def body(self, request: Request) -> tuple[dict[str, Any], Reading]:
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
        return body, Reading(AnthropicDecoder(), request, envelope)


def _blocks(content: Any) -> list[Any]:
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def _image(image: Image) -> dict[str, Any]:
    return {
        "type": "image",
        "source": {"type": "base64", "media_type": image.media_type, "data": image.base64},
    }
