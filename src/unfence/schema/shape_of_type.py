"""The shape of a Python type, read from Pydantic's core schema: only that knows aliases and strictness."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic_core import SchemaValidator, core_schema, to_jsonable_python

from unfence.errors import TargetError
from unfence.schema.annotations import MARK, After, Code, Quoted, Synonyms
from unfence.schema.shape import ANY, Field, Shape, ShapeKind, ValueMark, changes_for, check_or_null

Node = Mapping[str, Any]

_SCALARS: dict[str, ShapeKind] = {
    "none": "null",
    "bool": "boolean",
    "int": "integer",
    "float": "number",
    "decimal": "decimal",
    "str": "string",
    "bytes": "string",
    "uuid": "string",
    "url": "string",
}
_TIME_FORMATS = {"date": "date", "time": "time", "datetime": "date-time", "timedelta": "duration"}
_PASS_THROUGH = {
    "default": "schema",
    "function-after": "schema",
    "custom-error": "schema",
    "json-or-python": "json_schema",
    "lax-or-strict": "lax_schema",
    "call": "arguments_schema",
}
_UNKNOWN_KEYS: dict[str, Any] = {"ignore": "dropped", "allow": "kept", "forbid": "refused"}


def shape_of_type(schema: Node) -> Shape:
    return _TypeShapes(schema).build()


class _TypeShapes:
    def __init__(self, schema: Node) -> None:
        self._root = schema["schema"] if schema["type"] == "definitions" else schema
        self._definitions = {node["ref"]: node for node in schema.get("definitions", ())}
        self._built: dict[tuple[str, bool], Shape] = {}
        self._copies: list[tuple[Shape, Shape, dict[str, Any]]] = []

    def build(self) -> Shape:
        root = self._shape(self._root, {})
        # A copy may be of a shape that was still being built; each round settles one more link.
        for _ in range(3):
            for copy, original, changes in self._copies:
                vars(copy).update(
                    {f.name: getattr(original, f.name) for f in dataclasses.fields(Shape)}, **changes
                )
        check_or_null(root)
        return root

    def _like(self, original: Shape, copy: Shape | None = None, **changes: Any) -> Shape:
        copy = copy or Shape()
        self._copies.append((copy, original, changes))
        vars(copy).update(vars(original), **changes)
        return copy

    def _shape(self, node: Node, config: Node) -> Shape:
        shape = self._untitled(node, config)
        title = node.get("metadata", {}).get("pydantic_js_updates", {}).get("title")
        return self._like(shape, name=title) if title and not shape.name and not shape.fields else shape

    def _untitled(self, node: Node, config: Node) -> Shape:
        kind = node["type"]
        strict = bool(node.get("strict", config.get("strict")))
        if mark := node.get("metadata", {}).get(MARK):
            return self._marked(self._shape(node["schema"], config), mark)
        if kind == "definition-ref":
            key = (node["schema_ref"], strict)
            if key not in self._built:
                self._built[key] = Shape()
                self._like(self._shape(self._definitions[key[0]], config), self._built[key])
            return self._built[key]
        if node.get("on_error", "raise") != "raise":
            return self._unseen(node, Shape(custom=True))
        if kind in _PASS_THROUGH:
            return self._shape(node[_PASS_THROUGH[kind]], config)
        if kind in ("function-before", "function-wrap"):
            function = node["function"]
            inner = self._shape(node["schema"], config)
            alone = kind == "function-before" and function["type"] == "no-info" and not inner.custom
            return self._like(inner, custom=True, prepare=function["function"] if alone else None)
        if kind == "chain":
            return self._shape(node["steps"][0], config)
        if kind in _SCALARS:
            return Shape(_SCALARS[kind], strict=strict, maximum=node.get("le"))
        if kind in _TIME_FORMATS:
            return Shape("time", strict=strict, time_format=_TIME_FORMATS[kind])
        if kind == "enum" and issubclass(node["cls"], enum.Flag):
            return Shape("integer", strict=strict)
        if kind in ("literal", "enum"):
            options = tuple(_json_value(option) for option in node.get("expected") or node["members"])
            name = node["cls"].__name__ if kind == "enum" else None
            return Shape("enum", name, strict, custom="missing" in node, options=options)
        if kind in ("nullable", "union", "tagged-union"):
            return self._union(node, config)
        if kind in ("model", "dataclass"):
            changes = {"name": node["cls"].__name__}
            if node.get("custom_init"):
                changes |= {"custom": True, "prepare": None}
            return self._like(self._shape(node["schema"], node.get("config", {})), **changes)
        if kind in ("model-fields", "typed-dict", "dataclass-args"):
            return self._object(node, node.get("config", config))
        return self._collection(node, config, strict)

    def _collection(self, node: Node, config: Node, strict: bool) -> Shape:
        kind = node["type"]
        if kind == "generator":
            raise TargetError("Pydantic validates an Iterable only as it is consumed; use a list")
        if kind in ("list", "set", "frozenset", "deque"):
            return self._list(node.get("items_schema") or core_schema.any_schema(), config, strict)
        if kind == "tuple":
            items = tuple(self._shape(item, config) for item in node["items_schema"])
            repeated = node.get("variadic_item_index")
            if repeated is None:
                return Shape("array", strict=strict, first_items=items)
            if len(items) == 1:
                return self._list(node["items_schema"][0], config, strict)
            rest = items[repeated] if repeated == len(items) - 1 else ANY
            return Shape("array", strict=strict, first_items=items[:repeated], items=rest)
        if kind in ("arguments", "named-tuple"):
            parts = node.get("arguments_schema") or node["fields"]
            by_name = tuple(
                Field(
                    p["name"],
                    (p["name"],),
                    self._shape(p["schema"], config),
                    p["schema"]["type"] != "default",
                )
                for p in parts
            )
            as_array = Shape("array", first_items=tuple(each.shape for each in by_name))
            return Shape("union", members=(as_array, Shape("object", fields=by_name, unknown_keys="refused")))
        if "values_schema" in node or kind == "dict":
            keys = self._shape(node.get("keys_schema") or core_schema.any_schema(), config)
            values = self._shape(node.get("values_schema") or core_schema.any_schema(), config)
            if keys.quoted:
                raise TargetError("Quoted belongs on a value, not on a key")
            typed = keys.kind not in ("any", "string", "union") and not keys.custom
            return Shape("object", strict=strict, values=values, keys=keys if typed else None)
        return ANY if kind == "any" else self._unseen(node, Shape(custom=True))

    def _unseen(self, node: Node, shape: Shape) -> Shape:
        """`shape` in place of a part that is not looked into. A `Quoted` there would be no rule."""
        parts: list[Any] = [node]
        seen = set()
        for part in parts:
            if isinstance(part, Quoted):
                raise TargetError(
                    "Quoted cannot be checked under an AliasPath, PlainValidator, OnErrorOmit or Json"
                )
            if isinstance(part, dict | list | tuple) and id(part) not in seen:
                seen.add(id(part))
                parts += part.values() if isinstance(part, dict) else part
            elif isinstance(part, str) and part in self._definitions:
                parts.append(self._definitions[part])
        return shape

    def _list(self, item: Any, config: Node, strict: bool) -> Shape:
        alone = self._alone(core_schema.list_schema(item), config)
        return Shape("array", strict=strict, items=self._shape(item, config), validate_items=alone)

    def _union(self, node: Node, config: Node) -> Shape:
        if node["type"] == "nullable":
            inner = self._shape(node["schema"], config)
            return Shape("union", members=(inner, Shape("null")), cue=inner.cue)
        choices = node["choices"].values() if node["type"] == "tagged-union" else node["choices"]
        nodes = {id(each): each for each in (c[0] if isinstance(c, tuple) else c for c in choices)}
        members = tuple(
            self._like(self._shape(each, config), validate_alone=self._alone(each, config))
            for each in nodes.values()
        )
        by = node.get("discriminator")
        return Shape("union", members=members, custom=callable(by), discriminated=by is not None)

    def _object(self, node: Node, config: Node) -> Shape:
        declared = node["fields"]
        by_name = declared if isinstance(declared, dict) else {each["name"]: each for each in declared}
        fields = tuple(
            self._field(name, each, config) for name, each in by_name.items() if each.get("init", True)
        )
        extra = node.get("extra_behavior") or config.get("extra_fields_behavior") or "ignore"
        shape = Shape("object", fields=fields, unknown_keys=_UNKNOWN_KEYS[extra], fills_defaults=True)
        shape.strict = bool(config.get("strict"))
        if "extras_schema" in node:
            shape.values = self._shape(node["extras_schema"], config)
        if node["type"] == "typed-dict":
            shape.name = getattr(node.get("cls"), "__name__", None)
        return shape

    def _field(self, name: str, node: Node, config: Node) -> Field:
        alias = node.get("validation_alias") if config.get("validate_by_alias", True) else None
        paths = [[alias]] if isinstance(alias, str) else alias or []
        if paths and not isinstance(paths[0], list):
            paths = [paths]
        keys = [path[0] for path in paths]
        if not keys or config.get("validate_by_name") or config.get("populate_by_name"):
            keys.append(name)
        deep_paths = tuple(tuple(path) for path in paths if len(path) > 1)
        shape = self._unseen(node, ANY) if deep_paths else self._shape(node["schema"], config)
        required = node.get("required", True) and node["schema"]["type"] != "default"
        dumped_as = node.get("serialization_alias") or name
        return Field(name, tuple(dict.fromkeys(keys)), shape, required, deep_paths, dumped_as)

    def _alone(self, node: Any, config: Any) -> Any:
        @cache
        def validator() -> SchemaValidator:
            unnamed: Any = {key: value for key, value in node.items() if key != "ref"}
            return SchemaValidator(
                core_schema.definitions_schema(unnamed, list(self._definitions.values())), config
            )

        return lambda text, context: validator().validate_json(text, context=context)

    def _marked(self, shape: Shape, mark: After | Code | Synonyms | ValueMark) -> Shape:
        """`shape` with the mark on its single values, also through `| None` and `list[...]`."""
        if isinstance(mark, After):
            return self._like(shape, cue=mark.cue)
        if shape.kind == "union":
            return self._like(shape, members=tuple(self._marked(member, mark) for member in shape.members))
        if shape.kind == "array" and shape.items:
            return self._like(shape, items=self._marked(shape.items, mark))
        if shape.kind == "null":
            return shape
        if isinstance(mark, ValueMark):
            return self._like(shape, **changes_for(mark, shape))
        if isinstance(mark, Code):
            if shape.kind != "string":
                raise TargetError(f"Code belongs on a str field, not on {shape.wanted}")
            return self._like(shape, code=mark)
        return self._like(shape, synonyms=shape.synonyms | _synonyms_for(shape, mark))


def _synonyms_for(shape: Shape, mark: Synonyms) -> dict[str, Any]:
    synonyms = {spelling: _json_value(value) for spelling, value in mark.spellings.items()}
    for spelling, value in synonyms.items():
        if value is not None and shape.kind != "enum":
            raise TargetError(f"Synonyms belongs on an Enum or a Literal, not on {shape.wanted}")
        if value is not None and value not in shape.options:
            raise TargetError(f"the synonym {spelling!r} stands for {value!r}; use {shape.wanted}")
    return synonyms


def _json_value(option: object) -> Any:
    return to_jsonable_python(
        option.value if isinstance(option, enum.Enum) else option, serialize_unknown=True
    )
