"""The one model of a JSON Schema. Fitting, the outline, lint, flatten and translate all read this.

A `Schema` is one subschema. What it says includes what it takes in through `$ref` and `allOf`; where two of
those give one keyword, the outer one is told, so the model allows more than the schema, never less. Only a
`$ref` that is a pointer into the document is followed. Nothing here changes its input.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from unfence.errors import Path, TargetError
from unfence.schema.nodes import ANNOTATIONS, DEFINITIONS, HOLD_NAMED_NODES, HOLD_NODES, Node

# What may stand beside a `$ref` or a union without narrowing it.
_SILENT = ANNOTATIONS | DEFINITIONS | {"$schema", "$id", "id"}
_SIGNS = {
    "object": {"properties", "required", "additionalProperties", "patternProperties"},
    "array": {"items", "prefixItems"},
}
_SHARED_BY_MEMBERS = frozenset({"type", "properties", "required", "items", "prefixItems"})


class Schema:
    """`node` is the subschema as written, and `place` its path in the document. It must be well formed."""

    def __init__(
        self, node: object, place: Path = (), root: Schema | None = None, also: Iterable[Schema] = ()
    ) -> None:
        self.forbidden, self.free = node is False, node is True
        self.node: Node = node if isinstance(node, dict) else {"not": {}} if self.forbidden else {}
        self.place = place
        self.root: Schema = root or self
        self._also = tuple(also)
        self._known: dict[object, Schema] = root._known if root else {(): self}

    # As written.

    def _child(self, node: object, place: Path) -> Schema:
        if place not in self._known:
            self._known[place] = Schema(node, place, self.root)
        return self._known[place]

    def under(self, *keywords: str) -> dict[Any, Schema]:
        """The subschemas written under one keyword, by name or index; under several, by place."""
        if len(keywords) != 1:
            return {each.place: each for keyword in keywords for each in self.under(keyword).values()}
        held, place = self.node.get(keywords[0]), (*self.place, *keywords)
        steps: Iterable[tuple[Any, object]]
        if isinstance(held, list):
            steps = enumerate(held)
        elif isinstance(held, dict) and keywords[0] in HOLD_NAMED_NODES:
            steps = held.items()
        else:
            return {None: self._child(held, place)} if isinstance(held, dict | bool) else {}
        return {step: self._child(node, (*place, step)) for step, node in steps if not isinstance(node, list)}

    @cached_property
    def reference(self) -> Schema | None:
        """What a pointer such as `#/$defs/Item` points at; None for any other kind of `$ref`."""
        ref = self.node.get("$ref")
        if not isinstance(ref, str) or not (ref == "#" or ref.startswith("#/")):
            return None
        node: Any = self.root.node
        place: list[str | int] = []
        for token in unquote(ref).split("/")[1:]:
            try:
                step = int(token) if isinstance(node, list) else token.replace("~1", "/").replace("~0", "~")
                node = node[step]
            except (LookupError, TypeError, ValueError):
                return None
            place.append(step)
        return self._child(node, tuple(place))

    @cached_property
    def bases(self) -> list[Schema]:
        """What it takes in through `$ref` and `allOf`."""
        return [*filter(None, [self.reference]), *self.under("allOf").values()]

    @cached_property
    def own(self) -> Schema:
        """Itself without its bases."""
        node = {keyword: held for keyword, held in self.node.items() if keyword not in ("$ref", "allOf")}
        return Schema(node, self.place, self.root, self._also)

    @cached_property
    def followed(self) -> Schema:
        """What it only stands for, if it adds no rule, with the outer description and default on top."""
        inner, seen = self, set()
        while len(inner.bases) == len(inner.node.keys() - _SILENT) == 1 and not inner._also:
            if inner.bases[0] in seen:
                break
            seen.add(inner.bases[0])
            inner = inner.bases[0]._annotated(inner)
        return inner

    @cached_property
    def without_null(self) -> Schema:
        """`X` for "X or null", written as a list of types or as a union of two. It is followed."""
        whole = self.followed
        if "null" in whole.types and len(others := whole.types - {"null"}) == 1:
            return Schema({**whole.node, "type": min(others)}, whole.place, self.root, whole._also)
        if whole.node.keys() - _SILENT in ({"anyOf"}, {"oneOf"}) and not whole._also:
            kept = [member.followed for member in whole.members if member.types != {"null"}]
            if len(kept) == 1:
                return kept[0]._annotated(whole)
        return whole

    def _annotated(self, outer: Schema) -> Schema:
        notes = {keyword: held for keyword, held in outer.node.items() if keyword in ANNOTATIONS}
        return Schema(self.node | notes, self.place, self.root) if notes else self

    def reach(self, step: Callable[[Schema], Iterable[Schema]]) -> list[Schema]:
        """Itself and all that `step` leads to, each once, and itself last."""
        found: dict[Schema, None] = {}
        waiting = [self]
        while waiting:
            if (each := waiting.pop()) not in found:
                found[each] = None
                waiting += step(each)
        return list(reversed(found))

    @cached_property
    def uses(self) -> list[Schema]:
        """The subschemas that it holds or refers to. A definition counts only where it is used."""
        keywords = (self.node.keys() & (HOLD_NODES | HOLD_NAMED_NODES)) - DEFINITIONS
        return [*filter(None, [self.reference]), *self.under(*sorted(keywords)).values()]

    def everything(self) -> list[Schema]:
        return self.reach(lambda each: each.uses)

    @property
    def holds_itself(self) -> bool:
        return any(self.place == used.place for each in self.everything() for used in each.uses)

    # With its bases.

    @cached_property
    def parts(self) -> list[Schema]:
        """Its bases at any depth, and then itself."""
        return self.reach(lambda each: (*each._also, *each.bases))

    @cached_property
    def keywords(self) -> Node:
        return {keyword: held for part in self.parts for keyword, held in part.own.node.items()}

    def _merged(self, keyword: str) -> dict[Any, Schema]:
        return next((part.under(keyword) for part in reversed(self.parts) if keyword in part.node), {})

    @cached_property
    def named_types(self) -> frozenset[str]:
        named = self.keywords.get("type", ())
        return frozenset([named] if isinstance(named, str) else named)

    @cached_property
    def types(self) -> frozenset[str]:
        """Those that it names, or else the one that its keywords speak of. Empty if it does neither."""
        implied = [name for name, signs in _SIGNS.items() if not signs.isdisjoint(self.keywords)]
        return self.named_types or frozenset(implied[:1])

    @property
    def options(self) -> list[Any] | None:
        """The values of a `const` or an `enum`."""
        return [self.keywords["const"]] if "const" in self.keywords else self.keywords.get("enum")

    @cached_property
    def members(self) -> list[Schema]:
        """Of a union."""
        return list((self._merged("anyOf") or self._merged("oneOf")).values())

    @cached_property
    def forms(self) -> list[Schema]:
        """The members, each with the type and fields that the union gives to all of them."""
        shared = [
            Schema(node, part.place, self.root)
            for part in self.parts
            if (node := {key: held for key, held in part.node.items() if key in _SHARED_BY_MEMBERS})
        ]
        members = [member for member in self.members if not member.forbidden]
        return [Schema(each.node, each.place, self.root, shared) for each in members] if shared else members

    @cached_property
    def properties(self) -> dict[str, Schema]:
        given: dict[str, list[Schema]] = {}
        for part in self.parts:
            for name, child in part.under("properties").items():
                given.setdefault(name, []).append(child)
        return {name: self._all_of(*children) for name, children in given.items()}

    def _all_of(self, *schemas: Schema) -> Schema:
        *others, last = schemas
        if not others or last.forbidden:
            return last
        return self._known.setdefault(schemas, Schema(last.node, last.place, self.root, others))

    @cached_property
    def required(self) -> dict[str, None]:
        """An ordered set."""
        return {name: None for part in self.parts for name in part.node.get("required", ())}

    @cached_property
    def fields(self) -> dict[str, Schema]:
        """The properties that may be given, and the keys that are required without being described."""
        bare = {name: self._anything("properties", name) for name in self.required}
        in_order = self.properties | bare | self.properties
        return {name: each for name, each in in_order.items() if not each.forbidden}

    @property
    def patterns(self) -> dict[str, Schema]:
        return self._merged("patternProperties")

    @property
    def others(self) -> Schema | None:
        """Of the keys that it does not name; None if it says nothing of them."""
        return self._merged("additionalProperties").get(None)

    @property
    def first_items(self) -> list[Schema]:
        """Of a tuple, in any draft."""
        return list(self._merged("items" if self._old_tuple else "prefixItems").values())

    @property
    def items(self) -> Schema:
        """Of the items after the first ones."""
        keyword = "additionalItems" if self._old_tuple else "items"
        return self._merged(keyword).get(None) or self._anything(keyword)

    @property
    def _old_tuple(self) -> bool:
        return isinstance(self.keywords.get("items"), list)

    def _anything(self, *steps: str) -> Schema:
        return Schema(True, (*self.place, *steps), self.root)

    @property
    def names_null(self) -> bool:
        return any("null" in each.types for each in (self, *self.members))

    @cached_property
    def may_be_null(self) -> bool:
        """False only where null is certain to be refused."""
        self.may_be_null = True  # The answer for a schema that refers to itself.
        if "$ref" in self.node:  # Whether its neighbours count depends on the draft.
            return self.reference is None or self.reference.may_be_null
        own = self.own
        return (
            "null" in (own.named_types or {"null"})
            and None in self.node.get("enum", [None])
            and all(each.may_be_null for each in self.bases)
            and (not own.members or any(each.may_be_null for each in own.members))
            # Draft 4 has no `const`.
            and (self.node.get("const") is None or "draft-04" in self.root.node.get("$schema", ""))
        )


def takes_only_objects(root: Node) -> bool:
    """False if the root, or a member of its union, is of another type."""
    schema = Schema(root)
    return all(each.types <= {"object"} for each in schema.members or [schema])


@contextmanager
def within_stack() -> Iterator[None]:
    """Around a walk, or as its decorator: definitions can be chained further than Python can follow."""
    try:
        yield
    except RecursionError:
        raise TargetError("the target is nested too deeply") from None
