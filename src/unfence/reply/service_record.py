"""What a service set apart, as one line after the reply's text: for the log, and for spans to point into.

A reader takes the calls and the reasoning from the `Reply`. Only a stored record is made a `Reply` again.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from unfence.reply.reply import NativeCall, Reply
from unfence.result import as_json

_OPENS, _CLOSES = "<from_service>{", "}</from_service>"
_ARGUMENTS = '"arguments": '
_STRING = r'"(?>(?:[^"\\]++|\\.)*)"'
_CALL = (
    rf'(?:"tool_calls": \[|\}}, )\{{(?:"id": (?P<id>{_STRING}), )?"name": (?P<name>{_STRING}), {_ARGUMENTS}'
)
_REASONING = rf'(?:\}}\](?:, )?)?(?:"reasoning": (?P<reasoning>{_STRING}))?{_CLOSES}'


def with_record(reply: Reply, *, reasoning: bool) -> str | None:
    fields = [f'"tool_calls": [{", ".join(map(_written, reply.calls))}]'] if reply.calls else []
    if reasoning and reply.reasoning:
        fields.append(f'"reasoning": {as_json(reply.reasoning)}')
    if not fields:
        return reply.text
    return "\n".join(filter(None, [reply.text, f"{_OPENS}{', '.join(fields)}{_CLOSES}"]))


def has_record(text: str) -> bool:
    return text.endswith(_CLOSES)


def split_record(text: str, response: Reply | None) -> tuple[str, Reply | None]:
    """The model's own text, and the service's reply."""
    start = text.rfind("\n") + 1
    if not text.startswith(_OPENS, start) or (response and len(response.text or "") == len(text)):
        return text, response
    own = text[: max(0, start - 1)]
    try:
        return own, response or _stored(text, start + len(_OPENS), own)
    except (ValueError, RecursionError):
        return text, None


def places_of_arguments(text: str, calls: tuple[NativeCall, ...]) -> Iterator[int]:
    """Where the arguments of each call stand in the record."""
    pos = text.rfind("\n") + 1
    for call in calls:
        pos = text.index(_ARGUMENTS, pos) + len(_ARGUMENTS)
        yield pos
        pos += len(call.arguments.strip())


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
    return f'{{{call_id}"name": {as_json(call.name)}, {_ARGUMENTS}{arguments}}}'


def _stored(text: str, pos: int, own: str) -> Reply:
    calls = []
    while head := re.compile(_CALL).match(text, pos):
        arguments, pos = json.JSONDecoder().raw_decode(text, head.end())
        arguments = arguments if isinstance(arguments, str) else text[head.end() : pos]
        calls.append(NativeCall(json.loads(head["name"]), arguments, json.loads(head["id"] or "null")))
    if (rest := re.compile(_REASONING).fullmatch(text, pos)) is None:
        raise ValueError("no record")
    return Reply(own, calls=tuple(calls), reasoning=json.loads(rest["reasoning"] or "null"))
