"""Writes a request for the Responses API, by way of the one for a chat completion."""

from __future__ import annotations

from typing import Any

from unfence.wire.chat.request_writer import chat_body, noted
from unfence.wire.envelope import Envelope
from unfence.wire.history import THOUGHTS, Image, Message, calls_in, image_url, is_text, text_of, without
from unfence.wire.request import Request


def responses_body(request: Request, model: str) -> tuple[dict[str, Any], Envelope]:
    chat, envelope = chat_body(request, model, "max_output_tokens")
    body: dict[str, Any] = {"store": False} | without(chat, "messages", "stream_options", "response_format")
    body["input"] = [item for message in noted(request) for item in _items(message)]
    if verbosity := body.pop("verbosity", None):
        body["text"] = {**body.get("text", {}), "verbosity": verbosity}
    if wanted := chat.get("response_format"):
        body["text"] = {**body.get("text", {}), "format": _flat(wanted)}
    if tools := chat.get("tools"):
        # Unlike in chat, a function is strict unless it says otherwise.
        body["tools"] = [{"strict": False} | _flat(tool) if "function" in tool else tool for tool in tools]
    if effort := body.pop("reasoning_effort", None):
        body["reasoning"] = {**chat.get("reasoning", {}), "effort": effort}
    if body.pop("logprobs", None):
        body["include"] = [*chat.get("include", ()), "message.output_text.logprobs"]
    return body, envelope


def _flat(typed: dict[str, Any]) -> dict[str, Any]:
    """Chat nests the details under the type's name."""
    return {"type": typed["type"], **typed.get(typed["type"], {})}


def _items(message: Message) -> list[dict[str, Any]]:
    role, content = message["role"], message["content"]
    if isinstance(content, list) and role != "assistant":
        content = [_part(part) for part in content]
    elif not isinstance(content, list) or all(map(is_text, content)):
        content = text_of(message)
    if role == "tool":
        return [{"type": "function_call_output", "call_id": message.get("tool_call_id"), "output": content}]
    calls = [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in calls_in(message)
    ]
    own: Message = {name: message[name] for name in ("type", "id", "status", "phase") if name in message}
    said = [{"role": role, "content": content, **own}] if content or not calls else []
    return [*(item for item in message.get(THOUGHTS, ()) if "type" in item), *said, *calls]


def _part(part: Any) -> dict[str, Any]:
    if url := image_url(part):
        link = None if isinstance(part, Image) else part["image_url"]
        detail = link.get("detail") if isinstance(link, dict) else None
        return {"type": "input_image", "image_url": url, "detail": detail or "auto"}
    if part["type"] == "file":
        return _flat(part) | {"type": "input_file"}
    return {**part, "type": "input_text" if is_text(part) else part["type"]}
