"""What a row asks for: its reply or prompt, and its own target."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass
from typing import Any

from unfence import Code, Pick, Reply, TargetError, TargetOf, Tools, UnfenceError, prepare, try_parse
from unfence.batch.dotted_paths import MISSING, find, walk
from unfence.batch.input_lines import BadRow, listed
from unfence.batch.providers import (
    REFUSAL,
    batch_reply,
    raise_if_request_failed,
    response_in,
    text_in,
    with_calls_beside,
)


@dataclass(frozen=True, kw_only=True)
class Fields:
    """Where things stand in a row. All but `result` are dotted paths, such as `choices.0.text`."""

    text: str = "reply"
    finish_reason: str | None = None
    schema: str | None = None
    defines: str | None = None
    ddl: str | None = None
    source: str | None = None
    result: str = "result"


def checked_target(target: Any, fields: Fields, pick: Pick, *, asking: bool = False) -> Any:
    """The target as it was before any `prepare`. Raises now what would otherwise fail on every row."""
    if isinstance(target, TargetOf):
        target = try_parse("", target, source="").target
    if isinstance(target, Code):
        if fields.schema:
            raise UnfenceError("a schema field does not go with a code target")
    elif fields.defines or fields.ddl:
        raise UnfenceError("a field of required names or of DDL needs a code target (--code)")
    elif pick == "all":
        raise UnfenceError("--pick all needs a code target (--code)")
    if fields.result in ("line", "input"):
        raise UnfenceError(f'the result field cannot be "{fields.result}", which holds a bad line')
    prepare(target)
    if not (asking or fields.source or fields.schema):
        try:
            try_parse("", target)
        except TargetError:
            raise TargetError(
                "the target has Quoted values, so name each row's source: --source-field"
            ) from None
    return target


def reply_of(row: dict[str, Any], fields: Fields, target: object) -> Reply:
    *holders, found = walk(row, fields.text)
    if found is MISSING or not found:
        raise_if_request_failed(row)
    if found is MISSING:
        if fields.text != Fields.text or (reply := batch_reply(row)) is None:
            raise _lacking(row, fields.text)
    elif found is None or isinstance(found, str):
        reply = text_in(holders, found)
        if isinstance(target, Tools):
            reply = with_calls_beside(holders, reply)
    elif (reply := response_in(holders, found)) is None:
        raise_if_request_failed(row)
        raise BadRow(f'"{fields.text}" must be a string, null or a provider\'s response')
    path = fields.finish_reason
    # A refusal ends with "stop" too, and its words are no answer.
    if path and reply.finish_reason != REFUSAL and (named := find(row, path)) is not MISSING:
        return dataclasses.replace(reply, finish_reason=_text_or_null(named, path) or reply.finish_reason)
    return reply


def source_of(row: dict[str, Any], fields: Fields) -> str | None:
    return _text_or_null(required(row, fields.source), fields.source) if fields.source else None


def target_of(row: dict[str, Any], fields: Fields, target: object) -> object:
    """A null or an empty cell leaves the run's own target. A missing field is a fault, lest a row pass."""
    if isinstance(target, Code):
        if fields.defines and (names := required(row, fields.defines)) not in (None, ""):
            names = [names] if isinstance(names, str) else names
            if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
                raise BadRow(f'"{fields.defines}" must be a name or a list of names')
            target = dataclasses.replace(target, defines=(*target.defines, *names))
        if fields.ddl and (ddl := required(row, fields.ddl)) not in (None, ""):
            if not isinstance(ddl, str):
                raise BadRow(f'"{fields.ddl}" must be a string')
            target = dataclasses.replace(target, ddl=ddl)
    elif fields.schema:
        schema = required(row, fields.schema) if target is None else find(row, fields.schema)
        if schema not in (None, MISSING) and (schema != "" or target is None):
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


def _text_or_null(value: object, path: str) -> str | None:
    if value is not None and not isinstance(value, str):
        raise BadRow(f'"{path}" must be a string or null')
    return value


def required(row: dict[str, Any], path: str) -> Any:
    if (value := find(row, path)) is MISSING:
        raise _lacking(row, path)
    return value


def _lacking(row: dict[str, Any], path: str) -> BadRow:
    return BadRow(f'the row has no "{path}"' + (f"; its fields are {listed(row)}" if row else ""))
