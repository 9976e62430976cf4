"""The shape of a JSON Schema. Where a keyword is not understood, the shape allows more, never less."""

from __future__ import annotations

from typing import Any

from unfence.errors import TargetError
from unfence.schema.annotations import After, Quoted
from unfence.schema.model import Schema
from unfence.schema.nodes import AFTER, QUOTED
from unfence.schema.shape import ANY, Field, Shape, check_or_null, quotable

_CONDITIONAL = ("anyOf", "oneOf", "if", "then", "else", "dependentSchemas", "dependencies")


def shape_of_schema(schema: Schema) -> Shape:
    builder = _Builder()
    root = builder.shape(schema, None)
    # A queue, since a schema may chain more definitions than Python has stack.
    while builder.unfilled:
        builder.fill(*builder.unfilled.pop())
    if any(each.node.get(QUOTED) and each.place not in builder.read for each in schema.everything()):
        raise TargetError(
            f'"{QUOTED}" cannot be checked where it stands; put it on a schema under "properties" or "items"'
        )
    check_or_null(root)
    return root


class _Builder:
    def __init__(self) -> None:
        self._shapes: dict[tuple[Schema, Quoted | None], Shape] = {}
        self.unfilled: list[tuple[Shape, Schema, Quoted | None]] = []
        self.read: set[object] = set()

    def shape(self, schema: Schema, quoted: Quoted | None = None) -> Shape:
        """`quoted` is the mark of the union or list around it."""
        if not schema.node and not quoted and len(schema.parts) == 1:
            return ANY
        if (schema, quoted) not in self._shapes:
            shape = self._shapes[schema, quoted] = Shape()
            self.unfilled.append((shape, schema, quoted))
        return self._shapes[schema, quoted]

    def fill(self, shape: Shape, schema: Schema, quoted: Quoted | None) -> None:
        self.read.update(part.place for part in schema.parts)
        quoted = _mark_of(schema) or quoted
        shape.name = schema.keywords.get("title") or schema.node.get("$ref", "").rpartition("/")[2] or None
        shape.cue = After(schema.keywords[AFTER]).cue if AFTER in schema.keywords else None
        has_parts = not schema.keywords.keys().isdisjoint(("properties", "items"))
        if schema.options is not None:
            shape.kind, shape.options = "enum", tuple(schema.options)
        elif schema.members and not has_parts and schema.types <= {"object"}:
            shape.kind = "union"
            shape.members = tuple(self.shape(member, quoted) for member in schema.members)
        elif len(schema.types) > 1:
            shape.kind = "union"
            shape.members = tuple(
                self._typed(Shape(name=shape.name), each, schema, quoted) for each in schema.keywords["type"]
            )
        elif schema.types:
            self._typed(shape, min(schema.types), schema, quoted)
        if quoted and shape.kind in ("enum", "any"):
            quotable(shape, f'"{QUOTED}"')

    def _typed(self, shape: Shape, kind: Any, schema: Schema, quoted: Quoted | None) -> Shape:
        shape.kind = kind
        if kind == "string" and schema.keywords.get("format") in ("date", "date-time", "time", "duration"):
            shape.kind = "time"
        elif kind == "array":
            shape.first_items = tuple(self.shape(item, quoted) for item in schema.first_items)
            shape.items = ANY if schema.items.forbidden else self.shape(schema.items, quoted)
            shape.item_place = None if schema.items.free else schema.items.place
        elif kind == "object":
            self._fill_object(shape, schema)
        if quoted and kind not in ("array", "null"):
            quotable(shape, f'"{QUOTED}"').quoted = quoted
        return shape

    def _fill_object(self, shape: Shape, schema: Schema) -> None:
        conditional = schema.reach(lambda each: (*each.bases, *each.under(*_CONDITIONAL).values()))
        shapes = {key: self.shape(each) for key, each in schema.fields.items()}
        shapes |= {key: ANY for part in conditional for key in part.under("properties") if key not in shapes}
        shape.fields = tuple(Field(key, (key,), each, key in schema.required) for key, each in shapes.items())
        others = schema.others or schema.under("unevaluatedProperties").get(None)
        if any("patternProperties" in part.node for part in conditional):
            shape.values = ANY
        elif others and others.forbidden:
            shape.unknown_keys = "refused"
        elif others and not others.free:
            shape.values = self.shape(others)


def _mark_of(schema: Schema) -> Quoted | None:
    marks = [mark for part in schema.parts if (mark := part.node.get(QUOTED, False)) is not False]
    if any(mark is not True and mark != "or_null" for mark in marks):
        raise TargetError(f'"{QUOTED}" is true, false or "or_null"; got {marks[-1]!r:.80}')
    return Quoted(or_null=marks[-1] == "or_null") if marks else None
