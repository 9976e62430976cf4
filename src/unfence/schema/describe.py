"""Telling a model the shape of its answer: in what words, and where in the conversation.

The wording comes from measurement (docs/live-benchmark.md). Run that benchmark again after changing it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from unfence.schema.nodes import Node
from unfence.schema.sketch import Note, sketch_of

Message = dict[str, Any]

_OPENING_WORD = re.compile(r"^(?:The|An?|In) (?=[a-z])")
# A string that needs no quotes to be read as one: not a number, a literal, or several options.
_PLAIN_OPTION = re.compile(r'"(?!(?:true|false|null|or)")[A-Za-z][\w-]*"')


def tell_shape(
    messages: Sequence[Mapping[str, Any]],
    schema: Node,
    *,
    where: str,
    constrained: bool,
    reworded: Callable[[Note], Note] | None = None,
) -> list[Message]:
    """A copy of `messages` that tells the shape. `constrained`: a grammar will enforce the structure."""
    told = [dict(message) for message in messages]
    if where == "none":
        return told
    if where not in ("auto", "system", "after"):
        raise ValueError(f'shape is "auto", "none", "system" or "after", not {where!r}')
    shape = sketch_of(schema)
    # The grammar gives the structure, and a small model does no better for being shown it as well.
    sketch = "" if where == "auto" and constrained else shape.line
    notes = [note for note in (map(reworded, shape.notes) if reworded else shape.notes) if note]
    if not sketch and not notes:
        return told
    text = _wording(sketch, notes)
    return _in_the_system_turn(told, text) if where == "system" else _after_the_task(told, text)


def _wording(sketch: str, notes: Sequence[Note]) -> str:
    sentences = " ".join(map(_sentence, notes))
    if sketch:
        return f"Answer with JSON only, in this shape: {sketch}" + (f"\nThere, {sentences}" if notes else "")
    return f"Answer in JSON, where {sentences}"


def _sentence(note: Note) -> str:
    description = _OPENING_WORD.sub(lambda word: word[0].lower(), note.description).removesuffix(".")
    subject = f'"{note.path}"' if note.path else "the answer"
    return f"{subject} is {', '.join(filter(None, [description, _choice(note.options), *note.rules]))}."


def _choice(options: Sequence[str]) -> str:
    """Told "one of" a list of quoted options, a small model takes the first whatever the task."""
    if len(options) < 2:
        return "".join(options)
    if all(map(_PLAIN_OPTION.fullmatch, options)):
        options = [option.strip('"') for option in options]
    return f"the closest match among {', '.join(options[:-1])} or {options[-1]}"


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
    return {**message, "content": [*content, {"type": "text", "text": text}]}
