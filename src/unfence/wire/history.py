"""A conversation in OpenAI's chat form, which stands between all protocols.

A message's content is a string, or a list of parts: `Image`s and dicts with a `type`.
"""

from __future__ import annotations

import base64
import json
import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from unfence.errors import BackendError, sendable
from unfence.wire.parts import NativeCall

Message = dict[str, Any]
Part = dict[str, Any]

SYSTEM_ROLES = ("system", "developer")
REASONING_KEYS = ("reasoning", "reasoning_content")
THOUGHTS = "unfence_thoughts"
"""The key under which a message holds its reasoning in the form in which the service gave it."""

_DATA_URL = re.compile(r"data:(image/[\w.+-]+);base64,(.*)", re.S)
_IMAGE_TYPES = re.compile(
    rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8)|(?P<webp>RIFF.{4}WEBP)", re.S
)


@dataclass(frozen=True, init=False)
class Image:
    """A PNG, JPEG, GIF or WebP picture in a prompt, from a file or from its bytes."""

    data: bytes = field(repr=False)
    media_type: str

    def __init__(self, source: str | os.PathLike[str] | bytes) -> None:
        data = source if isinstance(source, bytes) else Path(source).read_bytes()
        if not (found := _IMAGE_TYPES.match(data)):
            name = "the data" if isinstance(source, bytes) else os.fspath(source)
            raise ValueError(f"{name} is not a PNG, JPEG, GIF or WebP image")
        object.__setattr__(self, "data", data)
        object.__setattr__(self, "media_type", f"image/{found.lastgroup}")

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()


def text_of(message: Message) -> str:
    return "\n\n".join(part["text"] for part in parts_of(message) if is_text(part))


def is_text(part: object) -> bool:
    return isinstance(part, dict) and part.get("type") == "text"


def attachments_of(message: Message) -> list[Any]:
    """The parts that are not text."""
    return [part for part in parts_of(message) if not is_text(part)]


def text_part(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def with_note(messages: list[Message], note: str, *attachments: object) -> list[Message]:
    """`note` at the end of the last user turn, since many chat templates refuse two in a row."""
    if not messages or messages[-1]["role"] != "user":
        parts = [text_part(sendable(note)), *attachments]
        return [*messages, {"role": "user", "content": parts if attachments else note}]
    *before, last = messages
    content = last["content"] or ""
    if isinstance(content, str) and not attachments:
        return [*before, {**last, "content": f"{content}\n\n{note}"}]
    earlier = [text_part(content)] if isinstance(content, str) else content
    return [*before, {**last, "content": [*earlier, text_part(sendable(note)), *attachments]}]


def calls_in(message: Message) -> list[NativeCall]:
    calls = []
    for call in message.get("tool_calls") or ():
        function = call.get("function") if isinstance(call, dict) else None
        if not isinstance(function, dict) or not isinstance(function.get("name"), str):
            form = '{"id": ..., "function": {"name": ..., "arguments": ...}}'
            problem = f"a tool call in the messages is like {form}; got {call!r:.80}"
            raise BackendError(problem, kind="rejected")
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
    return content if isinstance(content, list) else [text_part(content)] if content else []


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


def tool_call(call: NativeCall) -> dict[str, Any]:
    """An entry of a message's `tool_calls`."""
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}


def turn_of(role: str, content: str | list[Part], calls: Collection[NativeCall] = (), **more: Any) -> Message:
    """A message. Of `more`, only what is not empty goes in."""
    more["tool_calls"] = [*map(tool_call, calls)]
    said = content or (None if calls else "")
    return {"role": role, "content": said} | {name: value for name, value in more.items() if value}


def in_call_order(messages: list[Message]) -> list[Message]:
    """Results in the order of their calls. A chat template shows no ids, so a model pairs them by place."""
    ordered: list[Message] = []
    for are_results, turns in groupby(messages, lambda message: message["role"] == "tool"):
        calls = calls_in(ordered[-1]) if are_results and ordered else []
        places = {call.id: place for place, call in enumerate(calls) if call.id}
        ordered += sorted(turns, key=lambda turn: places.get(turn.get("tool_call_id", ""), len(calls)))
    return ordered


def without(message: Message, *keys: str) -> Message:
    return {key: held for key, held in message.items() if key not in keys}
