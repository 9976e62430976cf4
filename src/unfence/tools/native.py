"""What a service set apart, as one line after the reply's text, so that the text gives the same turn."""

from __future__ import annotations

import json

from unfence.reply.reply import NativeCall, Reply
from unfence.result import as_json

OPENS, CLOSES = "<from_service>", "</from_service>"
CALLS_KEY, REASONING_KEY = '"tool_calls": ', '"reasoning": '


def with_native_line(reply: Reply, *, reasoning: bool) -> str | None:
    fields = [f"{CALLS_KEY}[{', '.join(map(_written, reply.calls))}]"] if reply.calls else []
    if reasoning and reply.reasoning:
        fields.append(REASONING_KEY + as_json(reply.reasoning))
    if not fields:
        return reply.text
    return "\n".join(filter(None, [reply.text, f"{OPENS}{{{', '.join(fields)}}}{CLOSES}"]))


def native_line_start(text: str) -> int | None:
    if text.endswith(CLOSES) and text.startswith(OPENS + "{", start := text.rfind("\n") + 1):
        return start
    return None


def _written(call: NativeCall) -> str:
    """Arguments that are not one valid object go in a string, where they can change nothing else."""
    arguments = call.arguments.strip() or "{}"
    try:
        is_object = arguments[0] == "{" and json.loads(arguments) is not None
    except (ValueError, RecursionError):
        is_object = False
    # In valid JSON, a line break is only ever space.
    arguments = arguments.replace("\n", " ") if is_object else as_json(arguments)
    call_id = f'"id": {as_json(call.id)}, ' if call.id else ""
    return f'{{{call_id}"name": {as_json(call.name)}, "arguments": {arguments}}}'
