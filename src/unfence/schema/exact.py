"""A compiled test that JSON data already has a type's shape, so that fitting would leave it alone."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic_core import CoreSchema, SchemaValidator
from pydantic_core import core_schema as core

from unfence.schema.shape import ISO_FORMS, Shape

_NEVER = core.is_instance_schema(type("Never", (), {}))


def exact_test(shape: Shape) -> Callable[[Any], bool]:
    builder = _TestBuilder()
    root = builder.schema(shape)
    validator = SchemaValidator(
        core.definitions_schema(root, builder.definitions) if builder.definitions else root
    )
    return partial(validator.isinstance_python, strict=True)


class _TestBuilder:
    def __init__(self) -> None:
        self.definitions: list[CoreSchema] = []
        self._built: dict[Shape, CoreSchema] = {}
        self._recursive: set[Shape] = set()
        self._open: set[Shape] = set()

    def schema(self, shape: Shape) -> CoreSchema:
        reference = core.definition_reference_schema(str(id(shape)))
        if shape in self._open:
            self._recursive.add(shape)
            return reference
        if shape not in self._built:
            self._open.add(shape)
            built: Any = self._new(shape)
            self._open.remove(shape)
            if shape in self._recursive:
                self.definitions.append({**built, "ref": str(id(shape))})
                built = reference
            self._built[shape] = built
        return self._built[shape]

    def _new(self, shape: Shape) -> CoreSchema:
        match shape.kind:
            case "any":
                return core.any_schema()
            case "null":
                return core.none_schema()
            case "boolean":
                return core.bool_schema()
            # A Decimal's digits are lost once they are read as a float.
            case "integer" | "decimal":
                return core.int_schema()
            case "number":
                return _NEVER if shape.decimal_mark == "," else core.float_schema(allow_inf_nan=False)
            case "string":
                return _NEVER if shape.code or shape.synonyms else core.str_schema()
            case "time":
                iso = "[-+]?P.*" if shape.time_format == "duration" else ISO_FORMS[shape.time_format]
                return core.str_schema(pattern=f"^{iso}$")
            case "enum":
                return _options(shape.options)
            case "array":
                return self._array(shape)
            case "object":
                return self._object(shape)
        return self._union(shape.alternatives)

    def _array(self, shape: Shape) -> CoreSchema:
        items = {*shape.first_items, *([shape.items] if shape.items else [])}
        return core.list_schema(self.schema(items.pop()), fail_fast=True) if len(items) == 1 else _NEVER

    def _object(self, shape: Shape) -> CoreSchema:
        if not shape.fields and shape.values:
            return core.dict_schema(self._keys(shape.keys), self.schema(shape.values))
        if any(each.deep_paths for each in shape.fields):
            return _NEVER
        fields = {
            each.keys[0]: core.typed_dict_field(self.schema(each.shape), required=False)
            for each in shape.fields
        }
        return core.typed_dict_schema(fields, extra_behavior="forbid")

    def _keys(self, shape: Shape | None) -> CoreSchema | None:
        if shape and shape.kind == "integer":
            return core.str_schema(pattern=r"^(0|-?[1-9][0-9]*)$")
        return self.schema(shape) if shape else None

    def _union(self, members: tuple[Shape, ...]) -> CoreSchema:
        objects = [member for member in members if member.kind == "object"]
        choices: list[Any] = [self.schema(member) for member in members if member.kind != "object"]
        kinds = [member.kind for member in members]
        reads_digits = "decimal" in kinds or ("time" in kinds and len({*kinds} - {"null"}) > 1)
        if kinds.count("array") > 1 or reads_digits or any(member.code for member in members):
            return core.none_schema() if "null" in kinds else _NEVER
        if len(objects) == 1:
            choices.append(self.schema(objects[0]))
        elif objects and (tag := _tag(objects)):
            by_tag = {member.by_key[tag].shape.options[0]: self.schema(member) for member in objects}
            choices.append(core.tagged_union_schema(by_tag, tag))
        return core.union_schema(choices, mode="left_to_right") if choices else _NEVER


def _options(options: tuple[Any, ...]) -> CoreSchema:
    if all(type(option) is str for option in options):
        return core.literal_schema(list(options))
    if all(type(option) is int for option in options):
        return core.chain_schema([core.int_schema(), core.literal_schema(list(options))])
    return _NEVER


def _tag(objects: list[Shape]) -> str | None:
    """A key whose one allowed string differs in every member."""
    for key in objects[0].by_key:
        options = [member.by_key[key].shape.options if key in member.by_key else () for member in objects]
        tags = {each[0] for each in options if len(each) == 1 and type(each[0]) is str}
        if len(tags) == len(objects):
            return key
    return None
