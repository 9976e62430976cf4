"""Reading messages in OpenAI's chat form, for the services that have another."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

from unfence.backends.messages import Image, Message
from unfence.errors import BackendError
from unfence.reply.reply import NativeCall

_DATA_URL = re.compile(r"data:(image/[\w.+-]+);base64,(.*)", re.S)


def calls_in(message: Message) -> list[NativeCall]:
    calls = []
    for call in message.get("tool_calls") or ():
        function = call.get("function") if isinstance(call, dict) else None
        if not isinstance(function, dict) or not isinstance(function.get("name"), str):
            form = '{"id": ..., "function": {"name": ..., "arguments": ...}}'
            raise BackendError(
                f"a tool call in the messages is like {form}; got {call!r:.80}", kind="rejected"
            )
        arguments = function.get("arguments") or "{}"
        text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        calls.append(NativeCall(function["name"], text, call.get("id")))
    return calls


def arguments_of(call: NativeCall) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(arguments := json.loads(call.arguments), dict):
            return arguments
    raise BackendError(f"the arguments of {call.name} in the messages are no JSON object", kind="rejected")


def parts_of(message: Message) -> list[Any]:
    content = message["content"]
    return content if isinstance(content, list) else [{"type": "text", "text": content}] if content else []


def image_url(part: Image | dict[str, Any]) -> str | None:
    """The URL of a picture; None for another kind of part."""
    if isinstance(part, Image):
        return f"data:{part.media_type};base64,{part.base64}"
    link = part.get("image_url") if part.get("type") == "image_url" else None
    url = link.get("url") if isinstance(link, dict) else link
    return url if isinstance(url, str) else None


def image_data(url: str | None) -> tuple[str, str] | None:
    """The media type and the base64 text of a picture that its URL holds."""
    return (found[1], found[2]) if (found := _DATA_URL.fullmatch(url or "")) else None


def stop_list(stop: object) -> object:
    return [stop] if isinstance(stop, str) else stop
