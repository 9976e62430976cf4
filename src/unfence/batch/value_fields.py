"""The top-level fields of a target's value, which a table must know before its first row."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from unfence import TargetOf


def value_fields(target: Any) -> tuple[str, ...]:
    if target is None or isinstance(target, TargetOf):
        return ()
    if not isinstance(target, dict):
        from pydantic import PydanticUserError, TypeAdapter

        try:
            target = TypeAdapter(target).json_schema(mode="serialization")
        except PydanticUserError:  # A type with no JSON Schema: its value goes into one column.
            return ()
    return tuple(dict.fromkeys(_properties(target, target, set())))


def _properties(node: Any, root: dict[str, Any], seen: set[int]) -> Iterator[str]:
    if not isinstance(node, dict) or id(node) in seen:
        return
    seen.add(id(node))
    yield from node.get("properties", ())
    parts = [part for keyword in ("allOf", "anyOf", "oneOf") for part in node.get(keyword, ())]
    match node.get("$ref", "").split("/"):
        case ["#", section, name]:
            parts.append(root.get(section, {}).get(name))
    for part in parts:
        yield from _properties(part, root, seen)
