"""A target as a flat schema. Whatever could not be turned back exactly stays as it is."""

from __future__ import annotations

import copy
import itertools
from dataclasses import dataclass, field
from typing import Any

from unfence.errors import Path, TargetError
from unfence.result import to_plain
from unfence.schema import flat_layout, nodes
from unfence.schema.export import model_of
from unfence.schema.flat_layout import ESCAPE, FlatRecord, Group, Items, Layout, Leaf
from unfence.schema.model import Schema, within_stack
from unfence.schema.nodes import Node

MOST_FIELDS = 10_000
"""A few definitions that each use the next one twice would otherwise make millions."""

# These speak of a value as a whole, so they would not hold once its fields are renamed or filled with null.
_BINDING = frozenset(
    {"$ref", "allOf", "anyOf", "oneOf", "not", "if", "enum", "const"}
    | {"patternProperties", "propertyNames", "unevaluatedProperties", "minProperties", "maxProperties"}
    | {"dependencies", "dependentRequired", "dependentSchemas", "prefixItems", "contains"}
)
_OF_THE_DOCUMENT = nodes.DEFINITIONS | {"$schema", "$id", "id", "$anchor"}


@dataclass(frozen=True)
class Flat:
    """The flat form of a target: its JSON Schema, and the way there and back."""

    schema: dict[str, Any]
    layout: Layout = field(repr=False)
    """For unfence itself; its form may change."""

    def encode(self, nested: Any) -> Any:
        """A valid value of the target, as JSON data that fits `schema`."""
        return flat_layout.encode(self.layout, _as_data(nested))

    def decode(self, flat_value: Any) -> Any:
        """Flat JSON data as nested JSON data, not validated. `ValueError` if it holds a field twice."""
        return flat_layout.decode(self.layout, flat_value)


def flatten(target: object) -> Flat:
    """The target with nested objects as prefixed fields, and optional fields as required and nullable."""
    if (root := model_of(target)) is None:
        raise TargetError("only a type or a JSON Schema can be flattened")
    flattener = _Flattener(root)
    with within_stack():
        schema, layout = flattener.value(root) if _has_only_pointers(root) else (root.node, None)
        return Flat(copy.deepcopy(flattener.document(schema) if layout else root.node), layout)


def _as_data(value: Any) -> Any:
    """JSON data stays as it is, which `to_plain` alone does not promise."""
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: _as_data(held) for key, held in value.items()}
    if isinstance(value, list):
        return [_as_data(item) for item in value]
    return value if value is None or type(value) in (str, int, float, bool) else to_plain(value)


def _has_only_pointers(root: Schema) -> bool:
    """Whether parts can be moved without changing what a reference means."""
    parts = root.everything()
    if any(each.node.keys() & {"$dynamicRef", "$recursiveRef"} for each in parts):
        return False
    references = [each.reference for each in parts if "$ref" in each.node]
    ids = (str(each.node.get("$id", each.node.get("id", "#"))) for each in parts if each is not root)
    return not references or (all(references) and all(each.startswith("#") for each in ids))


@dataclass
class _FlatDraft:
    """A flat object while its fields are collected."""

    taken: set[str]
    properties: dict[str, Node] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    closed: bool = True

    def name(self, path: tuple[str, ...]) -> str:
        """`a_b`; if that is taken, `a__b`, and so on."""
        if len(path) == 1:
            return path[0]
        spellings = (("_" * width).join(path).lstrip(ESCAPE) for width in itertools.count(1))
        name = next(spelling for spelling in spellings if spelling not in self.taken)
        self.taken.add(name)
        return name


class _Flattener:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._fields = 0
        self._witnessed: dict[Path, bool] = {}
        self._definitions: dict[str, Any] = {}
        self._names: dict[str, str] = {}

    def document(self, schema: Node) -> Node:
        draft = {"$schema": self._root.node["$schema"]} if "$schema" in self._root.node else {}
        return draft | schema | ({"$defs": self._definitions} if self._definitions else {})

    def value(self, given: Schema) -> tuple[Node, Layout]:
        """The flat schema of a record or of a list of records; anything else as it is."""
        core = given.without_null
        is_list = core.named_types == {"array"} and _BINDING.isdisjoint(core.node) and not core.first_items
        layout: Layout
        if _is_record(core):
            schema, layout = self._record(core)
        elif is_list and _is_record(core.items.without_null):
            items, record = self.value(core.items)
            assert isinstance(record, FlatRecord)
            schema, layout = self._own_keywords(core, "items") | {"items": items}, Items(record)
        else:
            return self._moved(given.followed.node), None
        return (_or_null(schema) if core is not given.followed and given.may_be_null else schema), layout

    def _record(self, core: Schema) -> tuple[Node, FlatRecord]:
        draft = _FlatDraft({key.lstrip(ESCAPE) for key in core.properties})
        record = FlatRecord(self._parts(core, (), draft, may_vanish=False))
        schema = self._own_keywords(core, "properties", "required", "additionalProperties")
        if draft.notes:
            schema["description"] = "\n".join(filter(None, [core.node.get("description"), *draft.notes]))
        schema["properties"] = draft.properties
        if required := [leaf.name for _, leaf in record.leaves() if leaf.always_written]:
            schema["required"] = required
        if draft.closed:
            schema["additionalProperties"] = False
        return schema, record

    def _parts(
        self, record: Schema, above: tuple[str, ...], draft: _FlatDraft, *, may_vanish: bool
    ) -> dict[str, Leaf | Group]:
        draft.closed &= record.node.get("additionalProperties") is False
        self._fields += len(record.properties)
        if self._fields > MOST_FIELDS:
            raise TargetError(f"the target is too large to flatten: over {MOST_FIELDS:,} fields")
        parts: dict[str, Leaf | Group] = {}
        for key, child in record.properties.items():
            path, core = (*above, key), child.without_null
            required, nullable = key in record.required, child.may_be_null
            if self._merges(core, required, nullable):
                if "description" in core.node:
                    draft.notes.append(f"{'_'.join(path)}_*: {core.node['description']}")
                inside = self._parts(core, path, draft, may_vanish=may_vanish or nullable or not required)
                parts[key] = Group(inside, required, nullable)
                continue
            schema, inner = (self._moved(child.followed.node), None) if core.properties else self.value(child)
            leaf = parts[key] = Leaf(draft.name(path), required, nullable, inner)
            needs_null = leaf.always_written and (may_vanish or not required)
            gains_null = needs_null and not (nullable and _names_null(schema))
            draft.properties[leaf.name] = _or_null(schema) if gains_null else schema
        return parts

    def _merges(self, core: Schema, required: bool, nullable: bool) -> bool:
        if core.named_types != {"object"} or not _is_record(core):
            return False
        # All nulls can stand for "absent" or for "null", not both, and only if no real value looks so.
        return (required and not nullable) or ((required or not nullable) and self._has_witness(core))

    def _has_witness(self, record: Schema) -> bool:
        """Whether some flat field is never null while this object is there."""
        if record.place not in self._witnessed:
            always = (record.properties[key] for key in record.required)
            self._witnessed[record.place] = any(
                not self._merges(core, required=True, nullable=False) or self._has_witness(core)
                for core in (child.without_null for child in always if not child.may_be_null)
            )
        return self._witnessed[record.place]

    def _own_keywords(self, schema: Schema, *replaced: str) -> Node:
        """What still holds for a flattened node. Its default and examples are in the nested form."""
        stale = {"default", "examples", *replaced}
        return self._moved({keyword: held for keyword, held in schema.node.items() if keyword not in stale})

    def _moved(self, node: Node) -> Node:
        """A copy for the flat document. Its `$ref`s point at copies of their nested targets."""
        own = {keyword: held for keyword, held in node.items() if keyword not in _OF_THE_DOCUMENT}
        moved = nodes.map_children(own, self._moved)
        if "$ref" in moved:
            moved["$ref"] = f"#/$defs/{self._define(moved['$ref'])}"
        return moved

    def _define(self, ref: str) -> str:
        if ref not in self._names:
            name = "".join(filter(str.isalnum, ref.rpartition("/")[2].encode("ascii", "ignore").decode()))
            name = name or "Root"
            while name in self._definitions:
                name += "_"
            self._names[ref] = name
            self._definitions[name] = False
            if (target := Schema({"$ref": ref}, root=self._root).reference) and not target.forbidden:
                self._definitions[name] = self._moved(target.node)
        return self._names[ref]


def _is_record(schema: Schema) -> bool:
    return (
        bool(schema.properties)
        and schema.types == {"object"}
        and _BINDING.isdisjoint(schema.node)
        and schema.node.get("additionalProperties", True) in (True, False, {})
        and schema.properties.keys() >= schema.required.keys()
        and not schema.holds_itself
    )


def _names_null(schema: Node) -> bool:
    if schema.keys() & (_BINDING - {"anyOf", "enum"}):
        return False
    return {"type": "null"} in schema["anyOf"] if "anyOf" in schema else "null" in Schema(schema).types


def _or_null(schema: Node) -> Node:
    notes = {keyword: held for keyword, held in schema.items() if keyword in nodes.ANNOTATIONS}
    rules = {keyword: held for keyword, held in schema.items() if keyword not in notes}
    return {"anyOf": [rules, {"type": "null"}], **notes}
