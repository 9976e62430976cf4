"""Prompts. A message's content is a string, or a list of parts: `Image`s and dicts with a `type`."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Message = dict[str, Any]

_IN_PLACE_OF_CONTENT = frozenset({"tool_calls", "function_call", "refusal", "audio", "images"})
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


Prompt = str | Sequence[Mapping[str, Any] | str | Image]


def messages_of(prompt: Prompt) -> list[Message]:
    """A string, a list of parts or a list of messages, as messages of our own to add to."""
    if not isinstance(prompt, Sequence) or isinstance(prompt, bytes):
        raise TypeError(f"a prompt is a string or a list of messages; got {type(prompt).__name__}")
    if not prompt:
        raise ValueError("the prompt is empty")
    if isinstance(prompt, str) or all(map(_is_part, prompt)):
        return [_message({"role": "user", "content": prompt})]
    return [_message(message) for message in prompt]


def text_of(message: Message) -> str:
    content = message["content"] or ""
    if isinstance(content, str):
        return content
    return "\n\n".join(part["text"] for part in content if is_text(part))


def is_text(part: object) -> bool:
    return isinstance(part, dict) and part.get("type") == "text"


def attachments_of(message: Message) -> list[Any]:
    """The parts that are not text."""
    content = message["content"]
    return [part for part in content if not is_text(part)] if isinstance(content, list) else []


def with_note(messages: list[Message], note: str, *attachments: object) -> list[Message]:
    """`note` at the end of the last user turn, since many chat templates refuse two in a row."""
    if not messages or messages[-1]["role"] != "user":
        parts = [_part(note), *attachments]
        return [*messages, {"role": "user", "content": parts if attachments else note}]
    *before, last = messages
    content = last["content"] or ""
    if isinstance(content, str) and not attachments:
        return [*before, {**last, "content": f"{content}\n\n{note}"}]
    earlier = [_part(content)] if isinstance(content, str) else content
    return [*before, {**last, "content": [*earlier, _part(note), *attachments]}]


def with_images_as(messages: list[Message], encode: Callable[[Image], dict[str, Any]]) -> list[Message]:
    return [
        {**message, "content": [encode(p) if isinstance(p, Image) else p for p in message["content"]]}
        if isinstance(message["content"], list)
        else message
        for message in messages
    ]


def sendable(text: str) -> str:
    """A lone surrogate cannot be written as UTF-8, so it goes as its escape."""
    return text.encode(errors="backslashreplace").decode()


def _is_part(item: object) -> bool:
    if isinstance(item, Mapping):
        return "type" in item and "role" not in item
    return isinstance(item, str | Image)


def _is_message(item: Mapping[str, Any]) -> bool:
    """Text under another key than "content" would be lost without a word."""
    role = item.get("role")
    return isinstance(role, str) and bool("content" in item or item.keys() & _IN_PLACE_OF_CONTENT)


def _message(message: object) -> Message:
    if not isinstance(message, Mapping) or not _is_message(message):
        raise TypeError(f'a message is a dict with "role" and "content"; got {message!r:.80}')
    content = message.get("content")
    if isinstance(content, str):
        content = sendable(content)
    elif content is not None:
        content = [_part(part) for part in (content if isinstance(content, list | tuple) else [content])]
    return {**message, "content": content}


def _part(part: object) -> Image | dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": sendable(part)}
    if isinstance(part, Image):
        return part
    if isinstance(part, Mapping) and part.get("type") == "text":
        if not isinstance(text := part.get("text"), str):
            raise TypeError(f'a part of type "text" has a string under "text"; got {part!r:.80}')
        return {**part, "text": sendable(text)}
    if isinstance(part, Mapping) and "type" in part:
        return dict(part)
    raise TypeError(f'a part of a message is a string, an Image or a dict with "type"; got {part!r:.80}')
