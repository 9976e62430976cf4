"""The user's prompt as the task of a dialogue."""

from __future__ import annotations

from unfence.backends.messages import Message, Prompt, messages_of, text_of

_SYSTEM_ROLES = ("system", "developer")


def task_of(prompt: Prompt, system: str | None) -> list[Message]:
    messages = messages_of(prompt)
    return with_system(messages, system) if system else messages


def with_system(messages: list[Message], text: str) -> list[Message]:
    """`text` at the end of the system turn, since many chat templates take only one."""
    first = messages[0]
    if first["role"] not in _SYSTEM_ROLES:
        return [*messages_of([{"role": "system", "content": text}]), *messages]
    content = first["content"] or ""
    longer = f"{content}\n\n{text}" if isinstance(content, str) else [*content, text]
    return messages_of([{**first, "content": longer}, *messages[1:]])


def users_text(messages: list[Message]) -> str:
    return "\n\n".join(text_of(message) for message in messages if message["role"] == "user")
