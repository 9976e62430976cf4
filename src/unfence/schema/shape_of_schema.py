"""The shape of a JSON Schema. Where a keyword is not understood, the shape allows more, never less."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from unfence.errors import TargetError
from unfence.schema.annotations import After, DateOrder, DecimalMark, Quoted
from unfence.schema.model import Schema
from unfence.schema.nodes import AFTER, DATE_ORDER, DECIMAL_MARK, QUOTED
from unfence.schema.shape import ANY, Field, Shape, ValueMark, changes_for, check_or_null

_CONDITIONAL = ("anyOf", "oneOf", "if", "then", "else", "dependentSchemas", "dependencies")
_Marks = tuple[ValueMark, ...]


def shape_of_schema(schema: Schema) -> Shape:
    builder = _SchemaShapes()
    root = builder.shape(schema)
    # A queue, since a schema may chain more definitions than Python has stack.
    while builder.unfilled:
        builder.fill(*builder.unfilled.pop())
    for each in schema.everything():
        for keyword in (QUOTED, DATE_ORDER, DECIMAL_MARK) if each.place not in builder.read else ():
            if each.node.get(keyword):
                raise TargetError(
                    f'"{keyword}" cannot be checked where it stands; '
                    'put it on a schema under "properties" or "items"'
                )
    check_or_null(root)
    return root


class _SchemaShapes:
    def __init__(self) -> None:
        self._shapes: dict[tuple[Schema, _Marks], Shape] = {}
        self.unfilled: list[tuple[Shape, Schema, _Marks]] = []
        self.read: set[object] = set()

    def shape(self, schema: Schema, marks: _Marks = ()) -> Shape:
        """`marks` are those of the union or list around it."""
        if not schema.node and not marks and len(schema.parts) == 1:
            return ANY
        if (schema, marks) not in self._shapes:
            shape = self._shapes[schema, marks] = Shape()
            self.unfilled.append((shape, schema, marks))
        return self._shapes[schema, marks]

    def fill(self, shape: Shape, schema: Schema, marks: _Marks) -> None:
        self.read.update(part.place for part in schema.parts)
        marks = tuple({type(each): each for each in (*marks, *_marks_of(schema))}.values())
        shape.name = schema.keywords.get("title") or schema.node.get("$ref", "").rpartition("/")[2] or None
        shape.cue = After(schema.keywords[AFTER]).cue if AFTER in schema.keywords else None
        has_parts = not schema.keywords.keys().isdisjoint(("properties", "items"))
        if schema.options is not None:
            shape.kind, shape.options = "enum", tuple(schema.options)
        elif schema.members and not has_parts and schema.types <= {"object"}:
            shape.kind = "union"
            shape.members = tuple(self.shape(member, marks) for member in schema.members)
        elif len(schema.types) > 1:
            shape.kind = "union"
            shape.members = tuple(
                self._typed(Shape(name=shape.name), each, schema, marks) for each in schema.keywords["type"]
            )
        elif schema.types:
            self._typed(shape, min(schema.types), schema, marks)
        if shape.kind in ("enum", "any"):
            _mark(shape, marks)

    def _typed(self, shape: Shape, kind: Any, schema: Schema, marks: _Marks) -> Shape:
        shape.kind, shape.maximum = kind, schema.keywords.get("maximum")
        if kind == "string" and schema.keywords.get("format") in ("date", "date-time", "time", "duration"):
            shape.kind, shape.time_format = "time", schema.keywords["format"]
        elif kind == "array":
            shape.first_items = tuple(self.shape(item, marks) for item in schema.first_items)
            shape.items = ANY if schema.items.forbidden else self.shape(schema.items, marks)
            shape.item_place = None if schema.items.free else schema.items.place
        elif kind == "object":
            self._fill_object(shape, schema)
        if kind not in ("array", "null"):
            _mark(shape, marks)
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


def _mark(shape: Shape, marks: _Marks) -> None:
    for mark in marks:
        # Pydantic writes a Decimal as a number or a string.
        if isinstance(mark, DecimalMark) and shape.kind == "string":
            continue
        vars(shape).update(changes_for(mark, shape))


def _marks_of(schema: Schema) -> Iterator[ValueMark]:
    for node in (part.node for part in schema.parts):
        if (quoted := node.get(QUOTED, False)) is not False:
            if quoted is not True and quoted != "or_null":
                raise TargetError(f'"{QUOTED}" is true, false or "or_null"; got {quoted!r:.80}')
            yield Quoted(or_null=quoted == "or_null")
        if DATE_ORDER in node:
            yield DateOrder(node[DATE_ORDER])
        if DECIMAL_MARK in node:
            yield DecimalMark(node[DECIMAL_MARK])
