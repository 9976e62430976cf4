"""A target as a JSON Schema, for back ends, advice and logs."""

from __future__ import annotations

import json
from functools import cache
from typing import Any

from unfence.errors import TargetError, format_path
from unfence.schema.annotations import MARK
from unfence.schema.model import Schema
from unfence.schema.nodes import ANNOTATIONS, CONSTRAINTS, DEFINITIONS, HOLD_NAMED_NODES, HOLD_NODES
from unfence.schema.target_of import TargetOf, as_given

_TYPES = "object, array, string, integer, number, boolean or null"
_NO_RULES = ANNOTATIONS | DEFINITIONS | {"$schema", "$id"}
_RULES = CONSTRAINTS | HOLD_NODES | HOLD_NAMED_NODES | {"type", "required", "enum", "const", "$ref"}


def json_schema_of(target: Any) -> dict[str, Any] | None:
    """None for no target and for one that is not data. A schema is returned itself: do not change it."""
    target = as_given(target)
    if target is None or isinstance(target, TargetOf):
        return None
    if isinstance(target, dict):
        return target
    from pydantic import PydanticUserError, TypeAdapter

    try:
        return TypeAdapter(target).json_schema(schema_generator=_generator())
    except PydanticUserError as error:
        raise TargetError(f"{target!r} has no JSON Schema: {error.message}") from error


@cache
def _generator() -> Any:
    from pydantic.json_schema import GenerateJsonSchema

    class WithMarks(GenerateJsonSchema):
        def function_after_schema(self, schema: Any) -> Any:
            written = super().function_after_schema(schema)
            mark = schema.get("metadata", {}).get(MARK)
            return {**written, **mark.keywords()} if mark else written

    return WithMarks


def model_of(target: object) -> Schema | None:
    """The target's JSON Schema, to be walked. A malformed one is a `TargetError`."""
    node = json_schema_of(target)
    if isinstance(as_given(target), dict) and node is not None:
        compiled(node)
    return None if node is None else Schema(node)


def _refuse_example(schema: dict[str, Any]) -> None:
    """JSON Schema ignores keys that it does not know, so an example of the answer would accept any reply."""
    examples = {key for key, held in schema.items() if held in ("str", "string") and key != "type"}
    if (examples or schema.keys() - _NO_RULES) and _RULES.isdisjoint(schema.keys() - examples - _NO_RULES):
        raise TargetError(
            'the dict has no "type" or "properties" at its top, so it would accept any JSON; a JSON '
            'Schema looks like {"type": "object", "properties": {"age": {"type": "integer"}}}'
        )


def compiled(schema: dict[str, Any]) -> Any:
    """A validator that asserts formats and fetches nothing. A malformed schema is a `TargetError`."""
    import jsonschema_rs

    _refuse_example(schema)
    try:
        plain = json.loads(json.dumps(schema, allow_nan=False))
        return jsonschema_rs.validator_for(plain, validate_formats=True, offline=True)
    except (TypeError, ValueError, RecursionError, jsonschema_rs.ReferencingError) as error:
        reason = str(error).partition("\n")[0]
        if "recursion" in reason.lower() and not hasattr(error, "instance_path"):
            reason = "it is nested too deeply"
        path = tuple(getattr(error, "instance_path", ()))
        if path[-1:] == ("type",):
            reason = f"{json.dumps(getattr(error, 'instance', None))} is no type; use {_TYPES}"
        place = f"{format_path(path)}: " if path else ""
        raise TargetError(f"the JSON Schema cannot be used: {place}{reason}") from None
