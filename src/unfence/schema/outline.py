"""A JSON Schema in few words: a one-line sketch of its structure, and notes on its fields.

A small model copies a raw schema back instead of filling it in, so it is shown this instead. The outline only
informs the model; the reply is validated against the whole schema all the same.
"""

from __future__ import annotations

from dataclasses import dataclass

from unfence.schema.nodes import Node, follow, members, resolve, types_of, without_null
from unfence.schema.rules import as_json, rules_of

_DEEPEST = 32
# Definitions that use each other twice over would double the outline at each level.
_PLACES_BEFORE_BACK_REFERENCES = 200
_MOST_PLACES = 5000

_IMPLIED_TYPES = {"properties": "object", "required": "object", "items": "array", "prefixItems": "array"}
_HOLDERS = ("anyOf", "oneOf", "properties", "items", "prefixItems", "additionalProperties")
_NOTHING: tuple[object, ...] = (None, True, False, {}, [])

_Paths = dict[tuple[str, int], str]


@dataclass(frozen=True)
class Note:
    """What the structure does not say of one place. `path` is like `items[].price`, or empty."""

    path: str
    description: str
    options: tuple[str, ...]
    rules: tuple[str, ...]


@dataclass(frozen=True)
class Outline:
    sketch: str
    notes: tuple[Note, ...]


def outline(schema: Node) -> Outline:
    walk = _Walk(schema)
    sketch = walk.sketch(schema, "", {})
    return Outline(sketch, tuple(dict.fromkeys(walk.notes)))


class _Walk:
    def __init__(self, root: Node) -> None:
        self.root = root
        self.notes: list[Note] = []
        self.first_paths: _Paths = {}
        self.kept: list[object] = []  # So that no id is used twice.
        self.places = 0

    def sketch(self, given: object, path: str, above: _Paths, *, optional: bool = False) -> str:
        """`above` holds the path of each definition that this place stands in."""
        self.places += 1
        if len(above) >= _DEEPEST or self.places > _MOST_PLACES:
            return "<value>"
        node = self._merged(given)
        present = self._merged(without_null(node, self.root))
        nullable = _names_null(node, self.root) and not _names_null(present, self.root)
        options = self._options(present)
        rules = [*rules_of(present), *["possibly null"] * nullable, *["optional"] * optional]
        description = " ".join(str(present.get("description", "")).split())
        if description or options or rules:
            self.notes.append(Note(path, description, options, tuple(rules)))
        return (" or ".join(options) or self._once(present, path, above)) + " or null" * nullable

    def _once(self, node: Node, path: str, above: _Paths) -> str:
        # A followed node is a copy, but it shares what it holds with its definition.
        keyword = next((keyword for keyword in _HOLDERS if node.get(keyword) not in _NOTHING), "")
        held = node[keyword] if keyword else object()
        identity = (keyword, id(held))
        earlier = above if self.places <= _PLACES_BEFORE_BACK_REFERENCES else self.first_paths
        if identity in earlier:
            return f"<same shape as {earlier[identity] or 'the whole answer'}>"
        self.kept.append(held)
        self.first_paths.setdefault(identity, path)
        above = {**above, identity: path}
        if members(node):
            return self._union(node, path, above)
        implied = {name for keyword, name in _IMPLIED_TYPES.items() if keyword in node}
        names = sorted(types_of(node) or implied)
        return " or ".join(self._of_type(name, node, path, above) for name in names) or "<value>"

    def _union(self, node: Node, path: str, above: _Paths) -> str:
        shared = {keyword: node[keyword] for keyword in ("type", *_IMPLIED_TYPES) if keyword in node}
        sketches = []
        for number, given in enumerate(members(node), 1):
            member = _both(shared, self._merged(given))
            label = f"({member.get('title', f'form {number}')})" if "properties" in member else ""
            sketches.append(self.sketch(member, path + label, above))
        return " or ".join(dict.fromkeys(sketches))

    def _of_type(self, name: str, node: Node, path: str, above: _Paths) -> str:
        if name == "object":
            return self._object(node, path, above)
        if name == "array":
            return self._array(node, path, above)
        return {"string": '"<string>"', "null": "null", "boolean": "true or false"}.get(name, f"<{name}>")

    def _object(self, node: Node, path: str, above: _Paths) -> str:
        prefix = f"{path}." if path else ""
        required = node.get("required", ())
        properties = node.get("properties", {})
        fields = properties | {name: True for name in required if name not in properties}
        entries = [
            f"{as_json(name)}: {self.sketch(child, prefix + name, above, optional=name not in required)}"
            for name, child in fields.items()
            if child is not False
        ]
        open_keys = {f"key matching {key}": held for key, held in node.get("patternProperties", {}).items()}
        others = node.get("additionalProperties", True)
        if isinstance(others, dict) or (others and not entries and not open_keys):
            open_keys["key"] = others
        entries += [
            f'"<{key}>": {self.sketch(child, f"{prefix}*", above)}, ...' for key, child in open_keys.items()
        ]
        return "{" + ", ".join(entries) + "}"

    def _array(self, node: Node, path: str, above: _Paths) -> str:
        first, rest = node.get("prefixItems", []), node.get("items", True)
        if isinstance(rest, list):  # A tuple before draft 2020-12.
            first, rest = rest, node.get("additionalItems", True)
        entries = [self.sketch(child, f"{path}[{index}]", above) for index, child in enumerate(first)]
        if isinstance(rest, dict) or (rest and not first):
            entries.append(self.sketch(rest, f"{path}[]", above) + ", ...")
        return "[" + ", ".join(entries) + "]"

    def _options(self, node: Node) -> tuple[str, ...]:
        """The values of a closed choice, also of one that is written as a union of constants."""
        choices = [follow(member, self.root) for member in members(node)]
        if own := _listed(node):
            return own
        if not all(map(_listed, choices)):
            return ()
        return tuple(
            f"{option} ({choice['description']})" if "description" in choice else option
            for choice in choices
            for option in _listed(choice)
        )

    def _merged(self, given: object, above: frozenset[int] = frozenset()) -> Node:
        """The node with its `$ref` and the parts of its `allOf` folded in."""
        node = follow(given, self.root)
        if "$ref" not in node and "allOf" not in node:
            return node
        merged: Node = {}
        for part in [resolve(node.get("$ref"), self.root), *node.get("allOf", ())]:
            self.places += 1
            if id(part) not in above and len(above) < _DEEPEST and self.places <= _MOST_PLACES:
                merged = _both(merged, self._merged(part, above | {id(part)}))
        return _both(merged, {key: held for key, held in node.items() if key not in ("$ref", "allOf")})


def _both(first: Node, second: Node) -> Node:
    both = first | second
    if "properties" in first and "properties" in second:
        ours, theirs = first["properties"], second["properties"]
        twice = {name: {"allOf": [ours[name], theirs[name]]} for name in ours if name in theirs}
        both["properties"] = ours | theirs | twice
    if "required" in first and "required" in second:
        both["required"] = [*first["required"], *second["required"]]
    return both


def _names_null(node: Node, root: Node) -> bool:
    return any("null" in types_of(follow(part, root)) for part in [node, *members(node)])


def _listed(node: Node) -> tuple[str, ...]:
    return tuple(map(as_json, [node["const"]] if "const" in node else node.get("enum", ())))
