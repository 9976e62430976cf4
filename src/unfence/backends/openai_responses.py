"""A chat completions request, rewritten for OpenAI's Responses API."""

from __future__ import annotations

from typing import Any

from unfence.backends.chat_form import calls_in, image_url
from unfence.backends.messages import Message, is_text, text_of
from unfence.backends.thoughts import recalled

_CHAT_ONLY = ("messages", "stream_options", "max_tokens", "max_completion_tokens", "response_format")


def as_responses(chat: dict[str, Any], model: str) -> dict[str, Any]:
    body = {"store": False} | {name: value for name, value in chat.items() if name not in _CHAT_ONLY}
    body["input"] = [item for message in chat["messages"] for item in _items(message, model)]
    body.setdefault("max_output_tokens", chat.get("max_tokens") or chat.get("max_completion_tokens"))
    if wanted := chat.get("response_format"):
        body["text"] = {**chat.get("text", {}), "format": _flat(wanted)}
    if tools := chat.get("tools"):
        # Unlike in chat, a function is strict unless it says otherwise.
        body["tools"] = [{"strict": False} | _flat(tool) if "function" in tool else tool for tool in tools]
    if effort := body.pop("reasoning_effort", None):
        body["reasoning"] = {**chat.get("reasoning", {}), "effort": effort}
    if body.pop("logprobs", None):
        body["include"] = [*chat.get("include", ()), "message.output_text.logprobs"]
    return body


def _flat(typed: dict[str, Any]) -> dict[str, Any]:
    """Chat nests the details under the type's name."""
    return {"type": typed["type"], **typed.get(typed["type"], {})}


def _items(message: Message, model: str) -> list[dict[str, Any]]:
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
    return [*(item for item in recalled(model, message) if "type" in item), *said, *calls]


def _part(part: dict[str, Any]) -> dict[str, Any]:
    if url := image_url(part):
        detail = part["image_url"].get("detail") if isinstance(part["image_url"], dict) else None
        return {"type": "input_image", "image_url": url, "detail": detail or "auto"}
    if part["type"] == "file":
        return _flat(part) | {"type": "input_file"}
    return part | {"type": "input_text"} if is_text(part) else part
