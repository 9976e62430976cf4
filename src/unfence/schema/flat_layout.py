"""Where each field of a nested value stands in the flat form, and the way there and back.

Null in the flat form means "absent" exactly where the nested form cannot hold a null. Keys that the
schema does not declare are kept: those of a merged object stay behind under that object's own name.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from unfence.errors import Path, format_path

ESCAPE = "~"
"""Put before an undeclared key that happens to be spelt like a prefixed field."""


@dataclass(frozen=True)
class Leaf:
    """A field of the flat form. `required` and `nullable` are as in the nested form."""

    name: str
    required: bool
    nullable: bool
    inner: Layout = None

    @property
    def always_written(self) -> bool:
        return self.required or not self.nullable


@dataclass(frozen=True)
class Group:
    """An object whose fields were merged into the record around it."""

    parts: dict[str, Leaf | Group]
    required: bool = True
    nullable: bool = False

    def leaves(self, above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Leaf]]:
        for key, part in self.parts.items():
            if isinstance(part, Leaf):
                yield (*above, key), part
            else:
                yield from part.leaves((*above, key))

    def witnesses(self) -> Iterator[Leaf]:
        """The fields that are never null while the object is there."""
        for part in self.parts.values():
            if part.required and not part.nullable:
                yield from [part] if isinstance(part, Leaf) else part.witnesses()


@dataclass(frozen=True)
class FlatRecord(Group):
    """An object of the flat form: the root, or a list's item."""

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(leaf.name for _, leaf in self.leaves())

    def shadows(self, key: str) -> bool:
        """Whether an undeclared key needs `ESCAPE`."""
        bare = key.lstrip(ESCAPE)
        return bare in self.names and bare not in self.parts


@dataclass(frozen=True)
class Items:
    """A list of records."""

    record: FlatRecord


Layout = FlatRecord | Items | None
"""None stands for a value that is the same in both forms."""


class Clash(ValueError):
    """A flat value gives one thing twice: in a prefixed field, and under the object's own name."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{format_path(path)}: {reason}")
        self.path = path
        self.reason = reason


def changes_values(layout: Layout) -> bool:
    """False for a target that was flat already."""
    if isinstance(layout, Items):
        return changes_values(layout.record)
    return layout is not None and any(
        len(path) > 1 or not (leaf.required or leaf.nullable) or changes_values(leaf.inner)
        for path, leaf in layout.leaves()
    )


def encode(layout: Layout, value: Any) -> Any:
    if isinstance(layout, Items) and isinstance(value, list):
        return [encode(layout.record, item) for item in value]
    if isinstance(layout, FlatRecord) and isinstance(value, dict):
        flat: dict[str, Any] = {}
        rest = _spread(layout, value, flat)
        return flat | {ESCAPE + key if layout.shadows(key) else key: held for key, held in rest.items()}
    return value


def _spread(group: Group, nested: dict[str, Any], flat: dict[str, Any]) -> dict[str, Any]:
    """Writes the group's fields into `flat`, and returns what is left of `nested`."""
    rest = {key: held for key, held in nested.items() if key not in group.parts}
    for key, part in group.parts.items():
        if isinstance(part, Group):
            if left := _spread(part, nested.get(key) or {}, flat):
                rest[key] = left
        elif key in nested or part.always_written:
            flat[part.name] = encode(part.inner, nested.get(key))
    return rest


def decode(layout: Layout, value: Any, path: Path = ()) -> Any:
    if isinstance(layout, Items) and isinstance(value, list):
        return [decode(layout.record, item, (*path, index)) for index, item in enumerate(value)]
    if isinstance(layout, FlatRecord) and isinstance(value, dict):
        rest = {
            key.removeprefix(ESCAPE) if layout.shadows(key) else key: held
            for key, held in value.items()
            if key not in layout.names
        }
        return _gather(layout, value, rest, path)
    return value


def _gather(group: Group, flat: dict[str, Any], rest: dict[str, Any], path: Path) -> dict[str, Any]:
    """The group as an object. What the flat value leaves out stays out, for validation to judge."""
    nested: dict[str, Any] = {}
    for key, part in group.parts.items():
        if isinstance(part, Leaf):
            if part.name not in flat:
                continue
            if key in rest:
                raise Clash((*path, part.name), "given twice, here and in a nested object; keep this one")
            if flat[part.name] is not None or part.required or part.nullable:
                nested[key] = decode(part.inner, flat[part.name], (*path, part.name))
            continue
        leaves = [leaf for _, leaf in part.leaves()]
        written = [leaf.name for leaf in leaves if leaf.name in flat]
        if key in rest:
            if isinstance(rest[key], dict):
                nested[key] = _gather(part, flat, rest[key], path)
            elif any(flat[name] is not None for name in written):
                raise Clash((*path, written[0]), f'given beside "{key}"; leave "{key}" out')
        elif any(flat[name] is not None for name in written):
            nested[key] = _gather(part, flat, {}, path)
        elif part.nullable:
            if any(leaf.name in flat for leaf in part.witnesses()):
                nested[key] = None
        elif part.required and (written or not any(leaf.always_written for leaf in leaves)):
            nested[key] = _gather(part, flat, {}, path)
    return nested | {key: held for key, held in rest.items() if key not in nested}


def locate(layout: Layout, path: Path) -> tuple[Path, Group | None]:
    """A nested path in the flat form. That of a merged object is its record's path, and the object."""
    if isinstance(layout, Items) and path:
        inside, group = locate(layout.record, path[1:])
        return (path[0], *inside), group
    if not isinstance(layout, FlatRecord) or not path:
        return path, None
    group = layout
    for depth, step in enumerate(path, 1):
        part = group.parts.get(step) if isinstance(step, str) else None
        if part is None:
            return path, None
        if isinstance(part, Leaf):
            inside, group = locate(part.inner, path[depth:])
            return (part.name, *inside), group
        group = part
    return (), group
