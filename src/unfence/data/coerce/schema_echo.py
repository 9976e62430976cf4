"""A schema that the model sent back in place of an answer."""

from __future__ import annotations

from typing import Any

from unfence.data.coerce.wrappers import known_keys
from unfence.schema.shape import Shape

_SCHEMA_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")


def echoes_schema(value: object, shape: Shape) -> bool:
    """Whether the model sent back the schema that it was shown, perhaps with values written into it."""
    if not isinstance(value, dict) or value.keys().isdisjoint(("properties", "items")):
        return False
    if "array" in shape.kinds and value.get("type") == "array" and isinstance(value.get("items"), dict):
        return True
    return any(_describes(value, each) for each in shape.alternatives if each.fields)


def _describes(value: dict[str, Any], shape: Shape) -> bool:
    properties = value.get("properties")
    if not (isinstance(properties, dict) and properties):
        return False
    signs = all(map(_is_schema, properties.values())), value.get("type") == "object"
    if "properties" in shape.by_key:
        return all(signs) and properties.keys() == shape.by_key.keys()
    return bool(known_keys(properties, shape)) and (any(signs) or "required" in value)


def _is_schema(value: object) -> bool:
    return isinstance(value, dict) and (
        value.get("type") in _SCHEMA_TYPES or not value.keys().isdisjoint(("$ref", "anyOf", "oneOf", "enum"))
    )
