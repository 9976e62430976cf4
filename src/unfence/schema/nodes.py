"""A JSON Schema as plain data: its keywords, and copying it. `model.py` says what it means."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Node = dict[str, Any]

QUOTED = "x-quoted"
DEFINITIONS = frozenset({"$defs", "definitions"})
ANNOTATIONS = frozenset(
    {"title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "$comment", QUOTED}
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


def without_marks(node: Node) -> Node:
    """A copy without unfence's own keyword, which no server knows."""
    return map_children({keyword: held for keyword, held in node.items() if keyword != QUOTED}, without_marks)
