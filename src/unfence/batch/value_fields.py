"""The top-level fields of a target's value, which a table must know before its first row."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from unfence import TargetOf, UnfenceError


def value_fields(target: Any, *, of_items: bool) -> tuple[str, ...]:
    """With `of_items`, the target must be a list."""
    root = node = _schema_of(target)
    if of_items:
        if (whole := _referred_to(root, root) or root).get("type") != "array":
            raise UnfenceError('--explode needs a target that is a list: list[Record], or "type": "array"')
        node = whole.get("items", {})
    return tuple(dict.fromkeys(_properties(node, root, set())))


def _schema_of(target: Any) -> dict[str, Any]:
    if isinstance(target, dict):
        return target
    if target is not None and not isinstance(target, TargetOf):
        from pydantic import PydanticUserError, TypeAdapter

        with suppress(PydanticUserError):  # A type with no JSON Schema: its value goes into one column.
            return TypeAdapter(target).json_schema(mode="serialization")
    return {}


def _referred_to(node: dict[str, Any], root: dict[str, Any]) -> Any:
    match node.get("$ref", "").split("/"):
        case ["#", section, name]:
            return root.get(section, {}).get(name)
    return None


def _properties(node: Any, root: dict[str, Any], seen: set[int]) -> Iterator[str]:
    if not isinstance(node, dict) or id(node) in seen:
        return
    seen.add(id(node))
    yield from node.get("properties", ())
    parts = [part for keyword in ("allOf", "anyOf", "oneOf") for part in node.get(keyword, ())]
    for part in (*parts, _referred_to(node, root)):
        yield from _properties(part, root, seen)
