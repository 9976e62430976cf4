"""The target for one part of a document: any field may be absent, and any list empty.

The items of a list keep all their rules, so that a bad one is asked about again in its own part.
"""

from __future__ import annotations

from dataclasses import is_dataclass
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, Field, RootModel, create_model
from pydantic.fields import FieldInfo
from typing_extensions import is_typeddict

from unfence.schema.export import json_schema_of
from unfence.schema.model import Schema
from unfence.schema.nodes import DEFINITIONS, Node, map_children

_OF_THE_WHOLE = {
    *("required", "minProperties", "dependentRequired", "dependentSchemas", "dependencies"),
    *("minItems", "contains", "minContains", "if", "then", "else", "default"),
}
_LISTS = (list, set, frozenset)


def part_target(target: Any) -> Any:
    if (node := json_schema_of(target)) is None:
        return target
    root = Schema(node)
    may_be_empty = root.without_null.types & {"array", "object"} and not (root.names_null or root.first_items)
    if not isinstance(target, dict):
        loose = _loose_type(target, ())
        return loose if may_be_empty else loose | None
    loose = _loose_schema(root, ())
    shared = {keyword: held for keyword, held in node.items() if keyword in DEFINITIONS | {"$schema"}}
    return _with_references_to(node, (loose if may_be_empty else _or_null(loose)) | shared)


def _loose_schema(schema: Schema, above: tuple[object, ...]) -> Node:
    schema = schema.without_null
    if schema.place in above or schema.members or schema.first_items:
        return schema.node
    node = {keyword: held for keyword, held in schema.keywords.items() if keyword not in _OF_THE_WHOLE}
    if schema.fields:
        inner = {name: _loose_schema(each, (*above, schema.place)) for name, each in schema.fields.items()}
        node["properties"] = {name: _or_null(each) for name, each in inner.items()}
    return node


def _or_null(node: Node) -> Node:
    notes = {keyword: node[keyword] for keyword in ("title", "description") if keyword in node}
    return notes | {"anyOf": [{key: node[key] for key in node if key not in notes}, {"type": "null"}]}


def _with_references_to(whole: Node, loose: Node) -> Node:
    """A `$ref` such as `#/properties/buyer` must still mean what it did."""

    def moved(node: Node) -> Node:
        node, (sign, *steps) = map_children(node, moved), str(node.get("$ref")).split("/")
        if sign == "#" and not DEFINITIONS.intersection(steps[:1]):
            node["$ref"] = "/".join(["#/$defs/whole", *steps])
        return node

    if (redirected := moved(loose)) != loose:
        kept = {key: held for key, held in moved(whole).items() if key not in DEFINITIONS | {"$id"}}
        redirected["$defs"] = redirected.get("$defs", {}) | {"whole": kept}
    return redirected


def _loose_type(hint: Any, above: tuple[object, ...]) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        inner = _loose_type(arguments[0], above)
        members = get_args(inner) if get_origin(inner) in (Union, UnionType) else (inner,)
        return inner if inner != arguments[0] or any(get_origin(each) in _LISTS for each in members) else hint
    if origin in (Union, UnionType) and len(others := set(arguments) - {type(None)}) == 1:
        return _loose_type(others.pop(), above) | None
    if hint in above or not (fields := _fields_of(hint)):
        return hint
    loose = {name: _loose_type(each.rebuild_annotation(), (*above, hint)) for name, each in fields.items()}
    if issubclass(hint, RootModel):
        return loose["root"]
    optional: dict[str, Any] = {
        name: (
            loose[name] | None,
            Field(None, validation_alias=each.validation_alias, description=each.description),
        )
        for name, each in fields.items()
    }
    config = getattr(hint, "model_config", None)
    return create_model(
        hint.__name__, __doc__=None if config is None else hint.__doc__, __config__=config, **optional
    )


def _fields_of(hint: Any) -> dict[str, FieldInfo]:
    if not isinstance(hint, type):
        return {}
    if issubclass(hint, BaseModel):
        return hint.model_fields
    if is_dataclass(hint) or is_typeddict(hint):
        hints = get_type_hints(hint, include_extras=True)
        return {name: FieldInfo.from_annotation(each) for name, each in hints.items()}
    return {}
