"""A JSON Schema as plain data: its keywords, and copying it. `model.py` says what it means."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Node = dict[str, Any]

QUOTED = "x-quoted"
AFTER = "x-after"
DATE_ORDER = "x-date-order"
DECIMAL_MARK = "x-decimal-mark"
MARKS = frozenset({QUOTED, AFTER, DATE_ORDER, DECIMAL_MARK})
"""unfence's own keywords, which no server knows."""
DEFINITIONS = frozenset({"$defs", "definitions"})
ANNOTATIONS = MARKS | frozenset(
    {"title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "$comment"}
)
CONSTRAINTS = frozenset(
    {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
    | {"minLength", "maxLength", "pattern", "format", "minItems", "maxItems"}
    | {"uniqueItems", "contains", "not", "if", "dependentRequired", "dependentSchemas", "dependencies"}
    | {"propertyNames", "minProperties", "maxProperties", "unevaluatedProperties", "unevaluatedItems"}
    | {"patternProperties", "$dynamicRef", "$recursiveRef"}
)
HOLD_NAMED_NODES = DEFINITIONS | {"properties", "patternProperties", "dependentSchemas", "dependencies"}
HOLD_NODES = frozenset(
    {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "contentSchema"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames"}
    | {"allOf", "anyOf", "oneOf", "not", "if", "then", "else"}
)


def map_children(node: Node, change: Callable[[Node], Any]) -> Node:
    """A copy with `change` applied to each direct subschema. Data under `enum` or `default` is not one."""

    def each(held: Any) -> Any:
        if isinstance(held, list):
            return [each(item) for item in held]
        return change(held) if isinstance(held, dict) else held

    copy = dict(node)
    for keyword, held in node.items():
        if keyword in HOLD_NODES:
            copy[keyword] = each(held)
        elif keyword in HOLD_NAMED_NODES and isinstance(held, dict):
            copy[keyword] = {name: each(child) for name, child in held.items()}
    return copy


def closed_object(properties: Node) -> Node:
    """With all of these keys and no other."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def without_marks(node: Node) -> Node:
    return map_children({key: held for key, held in node.items() if key not in MARKS}, without_marks)
