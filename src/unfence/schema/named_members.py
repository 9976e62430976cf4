"""Asking for a union of types that their fields do not tell apart: each member goes under its name."""

from __future__ import annotations

from itertools import permutations

from unfence.schema.model import Schema
from unfence.schema.nodes import Node, closed_object
from unfence.schema.shape import Shape, plain_name


def with_named_members(node: Node, shape: Shape) -> Node:
    """Only the root and the items of a root list are changed, since only there a name selects a member."""
    root = Schema(node)
    path, union, members = (
        (("items",), root.items, shape.items)
        if shape.items and root.types == {"array"}
        else ((), root, shape)
    )
    records = [each for each in members.alternatives if each.fills_defaults and each.name]
    if members.custom or not any(_hides(*pair) for pair in permutations(records, 2)):
        return node
    names = {plain_name(each.name or "") for each in records}
    named = {"anyOf": [_under_its_name(each, names) for each in union.members]}
    if not path:
        return {keyword: held for keyword, held in node.items() if keyword not in ("$ref", "oneOf")} | named
    return node | {"items": named}


def _hides(record: Shape, other: Shape) -> bool:
    """Whether all that can be said for `other` is also a whole `record`."""
    return (
        other.by_key.keys() <= record.by_key.keys()
        and all(each.keys[0] in other.by_key for each in record.fields if each.required)
        and all(other.tags.get(key, tag) == tag for key, tag in record.tags.items())
    )


def _under_its_name(member: Schema, names: set[str]) -> Node:
    given = (member.keywords.get("title"), member.followed.place[-1])
    name = next((each for each in given if isinstance(each, str) and plain_name(each) in names), None)
    return member.node if name is None else closed_object({name: member.node})
