"""The shape of the flat form. Each field keeps the shape that it has in the target, marks and all."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from unfence.schema.flat_layout import FlatRecord, Group, Items, Layout, Leaf
from unfence.schema.shape import ANY, Field, Shape, plain_name

_NULL = Shape("null")


@dataclass(eq=False, repr=False)
class FlatShape(Shape):
    """An object that others were merged into."""

    record: FlatRecord | None = None
    misplaced: dict[str, str] = field(default_factory=dict)
    """Keys that may hold part of the answer where it will not be read, and what to do instead."""
    closed_prefixes: list[str] = field(default_factory=list)
    """Of the merged objects that refuse unknown keys."""

    def fault_of_key(self, key: str) -> str | None:
        if key in self.misplaced:
            return f"is not a known key; {self.misplaced[key]}"
        if key.startswith(tuple(self.closed_prefixes)) and plain_name(key) not in self.by_plain_name:
            return "is not a known key; leave it out"
        return None


def flat_shape(layout: Layout, nested: Shape) -> Shape:
    if layout is None or nested.kind == "null":
        return nested
    if nested.kind == "union":
        return replace(nested, members=tuple(flat_shape(layout, member) for member in nested.members))
    if isinstance(layout, Items):
        return replace(nested, kind="array", items=flat_shape(layout.record, nested.items or ANY))
    return _record(layout, nested)


def _record(record: FlatRecord, nested: Shape) -> FlatShape:
    flat = FlatShape(
        "object",
        nested.name,
        strict=nested.strict,
        custom=nested.custom,
        unknown_keys=nested.unknown_keys,
        fills_defaults=nested.fills_defaults,
        record=record,
    )
    flat.fields = tuple(_fields(record, nested, flat, "", may_vanish=False, custom=False))
    for key, part in record.parts.items():
        if isinstance(part, Group):
            flat.misplaced[key] = f"give its fields as {', '.join(leaf.name for _, leaf in part.leaves())}"
    return flat


def _fields(
    group: Group, nested: Shape, flat: FlatShape, prefix: str, *, may_vanish: bool, custom: bool
) -> Iterator[Field]:
    """`custom`: the user's code sees a merged object, and so these fields, before their types do."""
    flat.fills_defaults |= nested.fills_defaults
    if prefix and nested.unknown_keys == "refused":
        flat.closed_prefixes.append(prefix)
    for key, part in group.parts.items():
        own = nested.by_key.get(key)
        if own is None and nested.fields:
            # The schema shows a key that the type does not read, as for an `AliasPath`.
            leaves = [part] if isinstance(part, Leaf) else [leaf for _, leaf in part.leaves()]
            flat.misplaced |= {leaf.name: "leave it out" for leaf in leaves}
            continue
        shape = own.shape if own else ANY
        optional = may_vanish or not part.required
        if isinstance(part, Group):
            inner = next((each for each in shape.alternatives if each.kind == "object"), ANY)
            yield from _fields(
                part,
                inner,
                flat,
                f"{prefix}{key}_",
                may_vanish=optional or part.nullable,
                custom=custom or shape.custom or inner.custom,
            )
            continue
        shape = flat_shape(part.inner, shape)
        if null_is_absent := optional and not part.nullable:
            shape = Shape("union", members=(shape, _NULL))
        shape = replace(shape, custom=True) if custom else shape
        name = prefix + (own.name if own else key)
        yield Field(name, _keys(part, own, group), shape, not optional, null_is_absent=null_is_absent)


def _keys(leaf: Leaf, own: Field | None, group: Group) -> tuple[str, ...]:
    """A second alias is not decoded, so it serves only a field that is the same in both forms."""
    if own is None or leaf.inner is not None or not isinstance(group, FlatRecord):
        return (leaf.name,)
    return (leaf.name, *(key for key in own.keys if key not in group.names))
