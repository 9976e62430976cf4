"""The user's prompt as the task of a dialogue."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from unfence.errors import sendable
from unfence.wire.history import SYSTEM_ROLES, Image, Message, text_of

_IN_PLACE_OF_CONTENT = frozenset({"tool_calls", "function_call", "refusal", "audio", "images"})

Prompt = str | Sequence[Mapping[str, Any] | str | Image]


def task_of(prompt: Prompt, system: str | None) -> list[Message]:
    messages = messages_of(prompt)
    return with_system(messages, system) if system else messages


def with_system(messages: list[Message], text: str) -> list[Message]:
    """`text` at the end of the system turn, since many chat templates take only one."""
    first = messages[0]
    if first["role"] not in SYSTEM_ROLES:
        return [*messages_of([{"role": "system", "content": text}]), *messages]
    content = first["content"] or ""
    longer = f"{content}\n\n{text}" if isinstance(content, str) else [*content, text]
    return messages_of([{**first, "content": longer}, *messages[1:]])


def users_text(messages: list[Message]) -> str:
    return "\n\n".join(text_of(message) for message in messages if message["role"] == "user")


def messages_of(prompt: Prompt) -> list[Message]:
    """A string, a list of parts or a list of messages, as messages of our own to add to."""
    if not isinstance(prompt, Sequence) or isinstance(prompt, bytes):
        raise TypeError(f"a prompt is a string or a list of messages; got {type(prompt).__name__}")
    if not prompt:
        raise ValueError("the prompt is empty")
    if isinstance(prompt, str) or all(map(_is_part, prompt)):
        return [_message({"role": "user", "content": prompt})]
    return [_message(message) for message in prompt]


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
