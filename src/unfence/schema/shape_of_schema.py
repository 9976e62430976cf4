"""The shape of a JSON Schema. Where a keyword is not understood, the shape allows more, never less."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from unfence.errors import TargetError
from unfence.marks import Quoted
from unfence.schema.nodes import QUOTED, Node, below, resolve
from unfence.schema.shape import ANY, QUOTABLE, Field, Shape, check_or_null

_CONDITIONAL = ("anyOf", "oneOf", "if", "then", "else", "dependentSchemas", "dependencies")


def shape_of_schema(schema: Node) -> Shape:
    builder = _Builder(schema)
    root = builder.shape(schema)
    # A queue, since a schema may chain more definitions than Python has stack.
    while builder.unfilled:
        builder.fill(*builder.unfilled.pop())
    if any(node.get(QUOTED) and id(node) not in builder.marks_read for node in below(schema, schema)):
        raise TargetError(
            f'"{QUOTED}" cannot be checked where it stands; put it on a schema under "properties" or "items"'
        )
    for shape, mark in builder.marks:
        vars(shape).update(vars(_quoted(shape, mark, ())))
    check_or_null(root)
    return root


def _quoted(shape: Shape, mark: object, above: tuple[Shape, ...]) -> Shape:
    """A copy with the mark on its strings and numbers, since a definition may be used without it too."""
    if mark is not True and mark != "or_null":
        raise TargetError(f'"{QUOTED}" is true, false or "or_null"; got {mark!r:.80}')
    if shape.kind == "null" or shape in above:
        return shape
    above = (*above, shape)
    if shape.kind == "union":
        return replace(shape, members=tuple(_quoted(each, mark, above) for each in shape.members))
    if shape.items and not shape.first_items:
        return replace(shape, items=_quoted(shape.items, mark, above))
    if shape.kind not in QUOTABLE:
        raise TargetError(f'"{QUOTED}" belongs on a string or a number, not on {shape.wanted}')
    return replace(shape, quoted=Quoted(or_null=mark == "or_null"))


class _Builder:
    def __init__(self, root: Node) -> None:
        self._root = root
        self._shapes: dict[int, Shape] = {}
        self.marks: list[tuple[Shape, object]] = []
        self.marks_read: set[int] = set()
        self.unfilled: list[tuple[Shape, Node]] = []

    def shape(self, node: object) -> Shape:
        if not isinstance(node, dict):
            return ANY
        if id(node) not in self._shapes:
            self._shapes[id(node)] = Shape()
            self.unfilled.append((self._shapes[id(node)], node))
        return self._shapes[id(node)]

    def fill(self, shape: Shape, node: Node) -> None:
        parts = self._gather(node, ("allOf",))
        merged = {key: value for part in reversed(parts) for key, value in part.items()}
        if merged.get(QUOTED):
            self.marks.append((shape, merged[QUOTED]))
            self.marks_read.update(map(id, parts))
        title = merged.get("title") or node.get("$ref", "").rpartition("/")[2]
        shape.name = title if isinstance(title, str) and title else None
        choices = merged.get("anyOf") or merged.get("oneOf")
        types = merged.get("type") or (
            "object" if "properties" in merged else "array" if "items" in merged else []
        )
        types = [types] if isinstance(types, str) else types
        if "const" in merged or "enum" in merged:
            shape.kind = "enum"
            shape.options = (merged["const"],) if "const" in merged else tuple(merged["enum"])
        elif choices and "properties" not in merged and "items" not in merged and set(types) <= {"object"}:
            shape.kind = "union"
            shape.members = tuple(self.shape(choice) for choice in choices)
        elif len(types) == 1:
            self._fill_type(shape, types[0], parts, merged)
        elif types:
            shape.kind = "union"
            shape.members = tuple(
                self._fill_type(Shape(name=shape.name), each, parts, merged) for each in types
            )

    def _fill_type(self, shape: Shape, kind: Any, parts: list[Node], merged: Node) -> Shape:
        shape.kind = kind
        if kind == "string" and merged.get("format") in ("date", "date-time", "time", "duration"):
            shape.kind = "time"
        elif kind == "array":
            items = merged.get("items")
            first = items if isinstance(items, list) else merged.get("prefixItems", ())
            shape.first_items = tuple(self.shape(item) for item in first)
            shape.items = self.shape(items)
        elif kind == "object":
            self._fill_object(shape, parts, merged)
        return shape

    def _fill_object(self, shape: Shape, parts: list[Node], merged: Node) -> None:
        required = [
            key for part in parts if isinstance(part.get("required"), list) for key in part["required"]
        ]
        shapes = {
            key: self.shape(each) for part in reversed(parts) for key, each in _properties(part).items()
        }
        conditional = [each for part in parts for each in self._gather(part, ("allOf", *_CONDITIONAL))]
        for key in (*required, *(key for part in conditional for key in _properties(part))):
            shapes.setdefault(key, ANY)
        shape.fields = tuple(Field(key, (key,), each, key in required) for key, each in shapes.items())
        others = merged.get("additionalProperties", merged.get("unevaluatedProperties"))
        if any("patternProperties" in part for part in conditional):
            shape.values = ANY
        elif isinstance(others, dict):
            shape.values = self.shape(others)
        elif others is False:
            shape.unknown_keys = "refused"

    def _gather(self, node: Node, keywords: tuple[str, ...]) -> list[Node]:
        """`node` and every schema that it takes in through `$ref` and `keywords`."""
        found = [node]
        seen = {id(node)}
        for part in found:
            children = [resolve(part.get("$ref"), self._root)]
            for keyword in keywords:
                child = part.get(keyword)
                if keyword.startswith("depend") and isinstance(child, dict):
                    child = list(child.values())
                children += child if isinstance(child, list) else [child]
            for child in children:
                if isinstance(child, dict) and id(child) not in seen:
                    seen.add(id(child))
                    found.append(child)
        return found


def _properties(node: Node) -> Node:
    properties = node.get("properties")
    return properties if isinstance(properties, dict) else {}
