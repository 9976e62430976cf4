"""Telling a model the shape of its answer: in what words, and where in the conversation.

The wording comes from measurement (docs/live-benchmark.md). Run that benchmark again after changing it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from unfence.schema.nodes import Node
from unfence.schema.outline import Note, outline

Message = dict[str, Any]


def tell_shape(
    messages: Sequence[Mapping[str, Any]], schema: Node, *, where: str, constrained: bool
) -> list[Message]:
    """A copy of `messages` that tells the shape. `constrained`: a grammar will enforce the structure."""
    told = [dict(message) for message in messages]
    if where == "none":
        return told
    if where not in ("auto", "system", "after"):
        raise ValueError(f'shape is "auto", "none", "system" or "after", not {where!r}')
    shape = outline(schema)
    lines = [f"- {_line(note)}" for note in shape.notes]
    if where == "auto" and constrained:
        if not lines:
            return told
        text = "\n".join(["Answer in JSON. Fields:", *lines])
    else:
        text = "\n".join([f"Answer with JSON only, in this shape:\n{shape.sketch}", *lines])
    return _after_the_task(told, text) if where == "after" else _in_the_system_turn(told, text)


def _line(note: Note) -> str:
    options = f"one of {', '.join(note.options)}" if note.options else ""
    said = "; ".join(filter(None, [note.description, options, ", ".join(note.rules)]))
    return f"{note.path}: {said}" if note.path else said


def _in_the_system_turn(messages: list[Message], text: str) -> list[Message]:
    if messages and messages[0]["role"] in ("system", "developer"):
        return [_extended(messages[0], text), *messages[1:]]
    return [{"role": "system", "content": text}, *messages]


def _after_the_task(messages: list[Message], text: str) -> list[Message]:
    if messages and messages[-1]["role"] == "user":
        return [*messages[:-1], _extended(messages[-1], text)]
    return [*messages, {"role": "user", "content": text}]


def _extended(message: Message, text: str) -> Message:
    content = message["content"]
    if isinstance(content, str):
        return {**message, "content": f"{content}\n\n{text}"}
    return {**message, "content": [*content, text]}
