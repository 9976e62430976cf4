"""Walking a JSON Schema. A node is a schema or a subschema; `root` is the document that it stands in.

Nothing here changes its input, and only a `$ref` that is a pointer into the root is ever followed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

Node = dict[str, Any]

QUOTED = "x-quoted"
DEFINITIONS = frozenset({"$defs", "definitions"})
ANNOTATIONS = frozenset(
    {"title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "$comment", QUOTED}
)
_HOLD_NAMED_NODES = DEFINITIONS | {"properties", "patternProperties", "dependentSchemas", "dependencies"}
_HOLD_NODES = frozenset(
    {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "contentSchema"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames"}
    | {"allOf", "anyOf", "oneOf", "not", "if", "then", "else"}
)
# What may stand beside a `$ref` or a union without narrowing it.
_SILENT = ANNOTATIONS | DEFINITIONS | {"$schema", "$id", "id"}


def resolve(ref: object, root: Node) -> Any:
    """What a pointer such as `#/$defs/Item` points at; None for any other kind of `$ref`."""
    if not isinstance(ref, str) or not (ref == "#" or ref.startswith("#/")):
        return None
    node: Any = root
    for token in unquote(ref).split("/")[1:]:
        step = token.replace("~1", "/").replace("~0", "~")
        try:
            node = node[int(step) if isinstance(node, list) else step]
        except (LookupError, TypeError, ValueError):
            return None
    return node


def follow(node: object, root: Node) -> Node:
    """The node behind any `$ref` or one-member `allOf`, with the outer description and default on top.

    `true` is `{}` and `false` is `{"not": {}}`. A `$ref` with constraints beside it is left in place.
    """
    followed = _as_dict(node)
    seen: set[int] = set()
    while True:
        keywords = followed.keys() - _SILENT
        if keywords == {"$ref"}:
            inner = resolve(followed["$ref"], root)
        elif keywords == {"allOf"} and len(followed["allOf"]) == 1:
            inner = followed["allOf"][0]
        else:
            return followed
        if inner is None or id(inner) in seen:
            return followed
        seen.add(id(inner))
        followed = _annotated(_as_dict(inner), followed)


def without_null(node: Node, root: Node) -> Node:
    """`X` for "X or null", written as a list of types or as a union of two; any other node as it is."""
    if isinstance(node.get("type"), list) and len(others := types_of(node) - {"null"}) == 1:
        return {**node, "type": others.pop()}
    if node.keys() - _SILENT in ({"anyOf"}, {"oneOf"}):
        followed = [follow(member, root) for member in members(node)]
        kept = [member for member in followed if types_of(member) != {"null"}]
        if len(kept) == 1:
            return _annotated(kept[0], node)
    return node


def types_of(node: Node) -> set[str]:
    """The names under `type`; empty if the node has none."""
    named = node.get("type", ())
    return {named} if isinstance(named, str) else set(named)


def members(node: Node) -> list[Any]:
    """The members of a union; empty if the node is none."""
    return [*node.get("anyOf", ()), *node.get("oneOf", ())]


def takes_only_objects(root: Node) -> bool:
    """False if the root, or a member of its union, names another type."""
    node = follow(root, root)
    return all(types_of(follow(member, root)) <= {"object"} for member in members(node) or [node])


def may_be_null(node: object, root: Node) -> bool:
    """False only where null is certain to be refused."""
    known: dict[int, bool] = {}

    def ask(part: object) -> bool:
        if id(part) not in known:
            known[id(part)] = True  # The answer for a part that refers to itself.
            known[id(part)] = judge(follow(part, root))
        return known[id(part)]

    def judge(part: Node) -> bool:
        if "$ref" in part:  # Whether its neighbours count depends on the draft.
            return ask(resolve(part["$ref"], root))
        return (
            "null" in (types_of(part) or {"null"})
            and None in part.get("enum", [None])
            and all(map(ask, part.get("allOf", ())))
            and any(map(ask, members(part) or [True]))
            # Draft 4 has no `const`.
            and (part.get("const") is None or "draft-04" in root.get("$schema", ""))
        )

    return ask(node)


def map_children(node: Node, change: Callable[[Node], Any]) -> Node:
    """A copy with `change` applied to each direct subschema. Data under `enum` or `default` is not one."""

    def each(held: Any) -> Any:
        if isinstance(held, list):
            return [each(item) for item in held]
        return change(held) if isinstance(held, dict) else held

    copy = dict(node)
    for keyword, held in node.items():
        if keyword in _HOLD_NODES:
            copy[keyword] = each(held)
        elif keyword in _HOLD_NAMED_NODES and isinstance(held, dict):
            copy[keyword] = {name: each(child) for name, child in held.items()}
    return copy


def without_marks(node: Node) -> Node:
    """A copy without unfence's own keyword, which no server knows."""
    return map_children({keyword: held for keyword, held in node.items() if keyword != QUOTED}, without_marks)


def below(node: Node, root: Node) -> Iterator[Node]:
    """Each node that `node` uses, at any depth and through `$ref`s, once. Itself only if it is recursive."""
    seen: set[int] = set()
    waiting = [node]
    while waiting:
        parent = waiting.pop()
        children = [resolve(parent.get("$ref"), root)]
        map_children({key: held for key, held in parent.items() if key not in DEFINITIONS}, children.append)
        for child in children:
            if isinstance(child, dict) and id(child) not in seen:
                seen.add(id(child))
                waiting.append(child)
                yield child


def is_recursive(node: Node, root: Node) -> bool:
    """Whether an object holds itself. Works on what `follow` returns, which shares its `properties`."""
    properties = node.get("properties")
    return bool(properties) and any(child.get("properties") is properties for child in below(node, root))


def _as_dict(node: object) -> Node:
    if isinstance(node, dict):
        return node
    return {"not": {}} if node is False else {}


def _annotated(inner: Node, outer: Node) -> Node:
    notes = {keyword: held for keyword, held in outer.items() if keyword in ANNOTATIONS}
    return {**inner, **notes} if notes else inner
