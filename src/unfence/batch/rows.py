"""What a row asks for: its reply or prompt, and its own target."""

from __future__ import annotations

import dataclasses
import functools
import json
import re
from dataclasses import dataclass
from typing import Any

from unfence import Code, UnfenceError
from unfence.batch.lines import BadRow
from unfence.parsing import prepare

_MISSING: Any = object()


@dataclass(frozen=True, kw_only=True)
class Fields:
    """Where things stand in a row. All but `result` are dotted paths, such as `choices.0.text`."""

    text: str = "reply"
    finish_reason: str | None = None
    schema: str | None = None
    defines: str | None = None
    ddl: str | None = None
    result: str = "result"


def check_setup(target: object, fields: Fields) -> None:
    """Raises now what would otherwise fail on every row."""
    if isinstance(target, Code):
        if fields.schema:
            raise UnfenceError("a schema field does not go with a code target")
    elif fields.defines or fields.ddl:
        raise UnfenceError("a field of required names or of DDL needs a code target (--code)")
    if fields.result in ("line", "input"):
        raise UnfenceError(f'the result field cannot be "{fields.result}", which holds a bad line')
    prepare(target)


def reply_of(row: dict[str, Any], fields: Fields) -> str | None:
    reply = _required(row, fields.text)
    if reply is not None and not isinstance(reply, str):
        raise BadRow(f'"{fields.text}" must be a string or null')
    return reply


def prompt_of(row: dict[str, Any], fields: Fields) -> Any:
    prompt = _required(row, fields.text)
    if not prompt or not (isinstance(prompt, str) or _are_messages(prompt)):
        raise BadRow(f'"{fields.text}" must be a prompt: a string, or a list of messages')
    return prompt


def finish_reason_of(row: dict[str, Any], fields: Fields) -> str | None:
    path = fields.finish_reason or _beside_choice(fields.text)
    reason = _find(row, path) if path else None
    if reason is None or reason is _MISSING:
        return None
    if not isinstance(reason, str):
        raise BadRow(f'"{path}" must be a string or null')
    return reason


def target_of(row: dict[str, Any], fields: Fields, target: object) -> object:
    """A null leaves the run's own target. A missing field is a fault, lest a row pass unchecked."""
    if isinstance(target, Code):
        if fields.defines and (names := _required(row, fields.defines)) is not None:
            names = [names] if isinstance(names, str) else names
            if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
                raise BadRow(f'"{fields.defines}" must be a name or a list of names')
            target = dataclasses.replace(target, defines=(*target.defines, *names))
        if fields.ddl and (ddl := _required(row, fields.ddl)) is not None:
            if not isinstance(ddl, str):
                raise BadRow(f'"{fields.ddl}" must be a string')
            target = dataclasses.replace(target, ddl=ddl)
    elif fields.schema:
        schema = _required(row, fields.schema) if target is None else _find(row, fields.schema)
        if schema is not None and schema is not _MISSING:
            return _as_schema(schema, fields.schema)
    return target


def _as_schema(schema: object, path: str) -> dict[str, Any]:
    try:
        schema = json.loads(schema) if isinstance(schema, str) else schema
    except ValueError as error:
        raise BadRow(f'"{path}" is not JSON: {error}') from None
    if not isinstance(schema, dict):
        raise BadRow(f'"{path}" must be a JSON Schema object')
    return schema


def _are_messages(prompt: object) -> bool:
    return isinstance(prompt, list) and all(
        isinstance(message, dict) and {"role", "content"} <= message.keys() for message in prompt
    )


def _required(row: dict[str, Any], path: str) -> Any:
    if (value := _find(row, path)) is _MISSING:
        raise BadRow(f'the row has no "{path}"')
    return value


def _find(row: dict[str, Any], path: str) -> Any:
    if path in row:
        return row[path]
    value: Any = row
    for step in _steps(path):
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return _MISSING
    return value


@functools.lru_cache
def _steps(path: str) -> tuple[str, ...]:
    return tuple(re.sub(r"\[(\d+)\]", r".\1", path).split("."))


@functools.lru_cache
def _beside_choice(path: str) -> str | None:
    """In OpenAI's format a reply's finish reason stands in the same choice."""
    choice = re.match(r"(?:.*\.)?choices\.\d+\.", ".".join(_steps(path)))
    return f"{choice[0]}finish_reason" if choice else None
