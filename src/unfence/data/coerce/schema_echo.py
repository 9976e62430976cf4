"""A schema that the model sent back in place of an answer."""

from __future__ import annotations

from unfence.data.coerce.wrappers import known_keys
from unfence.schema.shape import Shape

_SCHEMA_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")


def echoes_schema(value: object, shape: Shape) -> bool:
    """Whether the model sent back the schema that it was shown, perhaps with values written into it."""
    if not isinstance(value, dict):
        return False
    properties = value.get("properties")
    if properties is None and "items" not in value:
        return False
    for each in shape.alternatives:
        if each.kind == "array" and value.get("type") == "array" and isinstance(value.get("items"), dict):
            return True
        if not (isinstance(properties, dict) and properties and each.fields):
            continue
        describes = all(map(_is_schema, properties.values()))
        if "properties" in each.by_key:
            if describes and value.get("type") == "object" and properties.keys() == each.by_key.keys():
                return True
        elif known_keys(properties, each) and (
            describes or value.get("type") == "object" or "required" in value
        ):
            return True
    return False


def _is_schema(value: object) -> bool:
    return isinstance(value, dict) and (
        value.get("type") in _SCHEMA_TYPES or not value.keys().isdisjoint(("$ref", "anyOf", "oneOf", "enum"))
    )
