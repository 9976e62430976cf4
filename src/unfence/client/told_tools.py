"""Tools for a model that has no support for them: in the prompt, and as a grammar."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from jiter import from_json

from unfence.client.prompts import with_system
from unfence.reply.reply import NativeCall
from unfence.schema.nodes import closed_object
from unfence.schema.offer import Offer, ToolDefinition
from unfence.wire.history import Message, attachments_of, calls_in, text_of, with_note

_CALL_FORM = '{"tool_calls": [{"name": "<tool>", "arguments": {...}}]}'
_TEXT_FORM = '{"text": "<your answer>"}'
# Shown `_TEXT_FORM` here, a small model answers "<your answer>".
_AFTER_RESULTS = "Answer from these results{how}, or call another tool if something is still missing."


def told(messages: list[Message], offer: Offer, *, constrained: bool) -> list[Message]:
    """`messages` with the tools in the system turn, and earlier calls and results as ordinary turns."""
    lines = ["You have these tools:", *map(_line, offer.tools)]
    lines.append(f"To call {'tools' if offer.parallel else 'one tool'}, answer only with: {_CALL_FORM}")
    if offer.required:
        lines.append(call_required(offer))
    else:
        lines.append(f"If no tool is needed, answer {f'with: {_TEXT_FORM}' if constrained else 'in words.'}")
    plain = with_system(as_plain_turns(messages), "\n".join(lines))
    if messages[-1]["role"] != "tool" or offer.required:
        return plain
    return with_note(plain, _AFTER_RESULTS.format(how=' as "text"' * constrained))


def call_required(offer: Offer) -> str:
    return f"You must call {f'the tool {offer.tools[0].name}' if len(offer.tools) == 1 else 'a tool'}."


def as_plain_turns(messages: list[Message]) -> list[Message]:
    """A chat template without tools drops calls, and knows no role for their results.

    A call is told with its result, in the user's turn: a small model repeats a call that it sees as its own.
    """
    calls: dict[str | None, NativeCall] = {}
    plain: list[Message] = []
    for message, following in pairwise([*messages, {"role": None}]):
        if message["role"] == "tool":
            call = calls.get(message.get("tool_call_id"))
            name = f"{call.name}({call.arguments})" if call else message.get("name") or "The tool"
            result = f"{name} returned: {text_of(message)}"
            plain[-1:] = with_note(plain[-1:], result, *attachments_of(message))
        elif not (made := calls_in(message)):
            plain.append(message)
        else:
            calls |= {call.id: call for call in made}
            if said := with_calls(text_of(message), () if following["role"] == "tool" else made):
                plain.append({"role": message["role"], "content": said})
    return plain


def with_calls(text: str | None, calls: Sequence[NativeCall]) -> str | None:
    """A turn as text alone. Services refuse a call with broken arguments, or one that has no result."""
    if not calls:
        return text
    written = (
        f'{{"name": {json.dumps(call.name)}, "arguments": {call.arguments or "{}"}}}' for call in calls
    )
    return f'{text or ""}\n{{"tool_calls": [{", ".join(written)}]}}'.lstrip()


def grammar(offer: Offer) -> dict[str, Any]:
    """The JSON Schema of a reply: calls, or else text."""
    homes = {f"tool{number}": tool for number, tool in enumerate(offer.tools)}
    calls = [
        closed_object(
            {"name": {"type": "string", "enum": [tool.name]}, "arguments": {"$ref": f"#/$defs/{home}"}}
        )
        for home, tool in homes.items()
    ]
    most = {} if offer.parallel else {"maxItems": 1}
    turn = closed_object({"tool_calls": {"type": "array", "items": {"anyOf": calls}, "minItems": 1, **most}})
    definitions = {home: _moved(tool.parameters, f"#/$defs/{home}") for home, tool in homes.items()}
    root = turn if offer.required else {"anyOf": [turn, closed_object({"text": {"type": "string"}})]}
    return root | {"$defs": definitions}


def text_in(reply: str | None, *, cut: bool) -> str | None:
    """The words of a reply that follows the grammar and calls nothing. Any other reply is kept."""
    try:
        text = reply or ""
        match (
            from_json(text.encode(), partial_mode="trailing-strings")
            if cut
            else json.loads(text, strict=False)
        ):
            case {"text": str(words), **rest} if not rest:
                return words
    except (ValueError, RecursionError):
        pass
    return reply


def as_preview(data: object) -> dict[str, Any] | None:
    """The start of a reply that follows the grammar, as a stream of `Tools` shows it."""
    if not isinstance(data, dict):
        return None
    calls = [
        {"name": "", "arguments": {}} | call for call in data.get("tool_calls") or () if type(call) is dict
    ]
    text = data.get("text")
    return {"text": text.strip() if isinstance(text, str) else "", "calls": calls}


def _line(tool: ToolDefinition) -> str:
    from unfence.schema.sketch import sketch_of

    shape = sketch_of(tool.parameters)
    parts = [f"- {tool.name}", shape.line or "{}", *tool.description.split()]
    for note in shape.notes:
        facts = filter(None, [note.description.removesuffix("."), " or ".join(note.options), *note.rules])
        parts += [f"{note.path}: {', '.join(facts)}."] if note.path else []
    return " ".join(parts)


def _moved(node: Any, home: str) -> Any:
    """A schema whose references to itself hold at `home` in another document."""
    if isinstance(node, list):
        return [_moved(each, home) for each in node]
    if not isinstance(node, dict):
        return node
    moved = {key: _moved(held, home) for key, held in node.items()}
    if isinstance(reference := node.get("$ref"), str) and reference.startswith("#"):
        moved["$ref"] = home + reference[1:]
    return moved
