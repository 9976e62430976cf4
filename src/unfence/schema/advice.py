"""Advice on a target that a small model will find hard to fill. The rules are rules of thumb."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from unfence.errors import Path, TargetError, format_path
from unfence.schema import nodes
from unfence.schema.nodes import Node
from unfence.schema.usable import usable_schema_of

RULES = ("nesting", "optional", "open-object", "open-choice", "mixed-types", "size")
MOST_FIELDS = 20
MOST_OPTIONS = 30
_MOST_VISITS = 50_000

# Not "state", "class" or "role", which are as often a place, a name or a job.
_CHOICE_WORDS = frozenset(
    {"severity", "status", "priority", "category", "categories", "kind", "type", "level", "label", "labels"}
    | {"sentiment", "verdict", "decision", "outcome", "intent", "urgency", "confidence", "likelihood"}
    | {"classification", "difficulty", "mode", "polarity", "rating", "grade"}
)
_STEPS = {
    "items": "[]",
    "prefixItems": "[]",
    "additionalProperties": ".*",
    "allOf": "",
    "anyOf": "",
    "oneOf": "",
}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LISTS_OPTIONS = re.compile(r"\bone of\b(?! the\b).*(,|\bor\b)", re.IGNORECASE)

_TOO_DEEP = (
    "nested deeper than a list of flat objects, and small models lose track of the brackets; "
    "move its fields up with a prefix (flat=True does so where it can), or ask for it in another call"
)
_LIST_IN_LIST = "a list in a list, and small models lose track of the brackets; use a list of flat objects"
_RECURSIVE = "recursive, so there is no end to its depth; use a flat list whose items name their parent"
_OPTIONAL = (
    "optional, so a field that the model forgot looks like one that does not apply; "
    "make it required, and nullable if it may have no value"
)
_OPEN_OBJECT = (
    "takes keys that are not declared, so the model must invent them and no grammar can guide it; "
    "declare each field, or use a list of objects with a name and a value"
)
_ANYTHING = "takes any value, so the model must invent its form; give it a type"
_OPEN_CHOICE = (
    'free text that looks like a choice, so "High" and "pretty high" both pass; '
    "if code branches on it, make it an enum or a Literal"
)
_UNION = (
    "a union, so the model must choose a form as well as a value; "
    "use one type, or a flat object with an enum that names the case"
)
_FRACTION = (
    "a fractional number among strings, where small models add quotes and units; "
    "use an integer in a fixed unit (cents, percent), an enum, or a string if only people read it"
)
_NUMBERS = (
    "a list of numbers among strings, where small models write ranges and quotes; "
    "use named integer fields (start, end), or a string if only people read it"
)


@dataclass(frozen=True, slots=True)
class Advice:
    """`path` is like `findings[].severity`, or `$` for the root. `message` is the reason and the remedy."""

    rule: str
    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message} [{self.rule}]"


def lint(target: object, *, ignore: Iterable[str] = ()) -> list[Advice]:
    """What will cost a small model most in this target, in the order of its fields."""
    ignored = {ignore} if isinstance(ignore, str) else set(ignore)
    if unknown := ignored.difference(RULES):
        raise ValueError(f"no rule is named {min(unknown)!r}; the rules are {', '.join(RULES)}")
    with usable_schema_of(target) as root:
        if root is None:
            return []
        linter = _Linter(root)
        fields = linter.visit(root, "", depth=0)
    if fields > MOST_FIELDS:
        reason = f"{fields:,} fields, and past about {MOST_FIELDS} small models skip and mix up fields"
        linter.advise("size", "", f"{reason}; drop what no code reads, or split the task into several calls")
    return [advice for advice in linter.found if advice.rule not in ignored]


class _Linter:
    def __init__(self, root: Node) -> None:
        self.found: dict[Advice, None] = {}
        self._root = root
        self._visits = 0
        # By the identity of an object's `properties`, which every use of a definition shares.
        self._open: set[int] = set()
        self._sizes: dict[tuple[int, int], int] = {}

    def advise(self, rule: str, path: str, message: str) -> None:
        self.found[Advice(rule, path.removeprefix(".") or "$", message)] = None

    def visit(self, node: object, path: str, depth: int, above: tuple[int, ...] = ()) -> int:
        """Counts the fields. `depth` is the objects around; `above` is what was passed since the last."""
        if id(node) in above:
            self.advise("nesting", path, _RECURSIVE)
            return 0
        self._visits += 1
        if self._visits > _MOST_VISITS:
            raise TargetError(f"the target is too large to lint: over {_MOST_VISITS:,} parts")
        above = (*above, id(node))
        node = self._core(node)
        if len(options := node.get("enum", ())) > MOST_OPTIONS:
            reason = f"{len(options):,} options, and past about {MOST_OPTIONS} small models favour a few"
            self.advise("size", path, f"{reason}; choose a group first, then an option in it")
        if self._is_union(node):
            self.advise("mixed-types", path, _UNION)
        elif node.keys() <= nodes.ANNOTATIONS:
            self.advise("open-object", path, _ANYTHING)
        fields = self._visit_object(node, path, depth) if _is_object(node) else 0
        for item in self._items(node):
            if "array" in nodes.types_of(self._core(item)):
                self.advise("nesting", path, _LIST_IN_LIST)
            fields += self.visit(item, f"{path}[]", max(depth, 1), above)
        # A part that declares nothing only adds a constraint, such as which fields are required.
        parts = [
            [self.visit(part, path, depth, above) for part in group if self._declares(part)]
            for group in (node.get("allOf", ()), nodes.members(node))
        ]
        return fields + sum(parts[0]) + max(parts[1], default=0)

    def _visit_object(self, node: Node, path: str, depth: int) -> int:
        properties = node.get("properties")
        others = node.get("additionalProperties")
        # Silence about other keys is no invitation, unless no key is declared at all.
        declares = properties or others is False or "allOf" in node or nodes.members(node)
        if not declares or others not in (None, False) or "patternProperties" in node:
            self.advise("open-object", path, _OPEN_OBJECT)
        if id(properties) in self._open:
            self.advise("nesting", path, _RECURSIVE)
            return 0
        if depth == 2:
            self.advise("nesting", path, _TOO_DEEP)
        if not properties:
            return self.visit(others, f"{path}.*", depth + 1) if self._declares(others) else 0
        key = id(properties), min(depth, 2)
        if key not in self._sizes:
            self._open.add(id(properties))
            self._sizes[key] = self._visit_fields(node, path, depth)
            self._open.remove(id(properties))
        return self._sizes[key]

    def _visit_fields(self, node: Node, path: str, depth: int) -> int:
        cores = {name: self._core(child) for name, child in node["properties"].items()}
        among_strings = any(nodes.types_of(core) == {"string"} for core in cores.values())
        required = set(node.get("required", ()))
        fields = 0
        for name, core in cores.items():
            here = _field_path(path, name)
            items = [self._core(item) for item in self._items(core)]
            if name not in required:
                self.advise("optional", here, _OPTIONAL)
            if any(map(_is_free_text, items or [core])) and _looks_like_choice(name, core):
                self.advise("open-choice", here, _OPEN_CHOICE)
            if among_strings and self._types(core) == {"number"} and "enum" not in core:
                self.advise("mixed-types", here, _FRACTION)
            if (
                among_strings
                and items
                and all(self._types(item) in ({"integer"}, {"number"}) for item in items)
            ):
                self.advise("mixed-types", here, _NUMBERS)
            fields += self.visit(node["properties"][name], here, depth + 1) or 1
        return fields

    def _core(self, node: object) -> Node:
        return nodes.without_null(nodes.follow(node, self._root), self._root)

    def _items(self, node: Node) -> list[Any]:
        items = node.get("items", [])
        listed = [*node.get("prefixItems", ()), *(items if isinstance(items, list) else [items])]
        return [item for item in listed if item is not False]

    def _declares(self, part: object) -> bool:
        return bool(self._core(part).keys() & {"type", "properties", "items", "anyOf", "oneOf", "allOf"})

    def _types(self, node: Node) -> set[str]:
        members = [self._core(member) for member in nodes.members(node)]
        types = nodes.types_of(node).union(*map(nodes.types_of, members)) - {"null"}
        # Pydantic writes a Decimal as a number or a string of digits: one form, not a choice of two.
        decimal = types == {"number", "string"} and any("pattern" in member for member in members)
        return {"number"} if decimal or types == {"number", "integer"} else types

    def _is_union(self, node: Node) -> bool:
        objects = [member for member in nodes.members(node) if "properties" in self._core(member)]
        return len(self._types(node)) > 1 or len(objects) > 1


def paths_by_place(root: Node) -> dict[Path, str]:
    """The path that advice has, for the place of each subschema, such as `("$defs", "Item", "items")`."""
    paths: dict[Path, str] = {}
    waiting: list[tuple[Any, Path, str]] = [(root, (), "")]
    for node, place, path in waiting:
        if place in paths or not isinstance(node, dict | bool):
            continue
        paths[place] = path.removeprefix(".") or "$"
        for keyword, held in node.items() if isinstance(node, dict) else ():
            here = (*place, keyword)
            inside = path + _STEPS.get(keyword, "")
            if keyword == "$ref":
                waiting.append((nodes.resolve(held, root), tuple(held.split("/")[1:]), path))
            elif keyword == "properties":
                waiting += [(child, (*here, name), _field_path(path, name)) for name, child in held.items()]
            elif keyword in _STEPS and isinstance(held, list):
                waiting += [(child, (*here, index), inside) for index, child in enumerate(held)]
            elif keyword in _STEPS:
                waiting.append((held, here, inside))
    return paths


def _field_path(path: str, name: str) -> str:
    return path + ("." if name.isidentifier() else "") + format_path((name,))


def _is_object(node: Node) -> bool:
    return "object" in nodes.types_of(node) or "properties" in node


def _is_free_text(node: Node) -> bool:
    closers = {"enum", "const", "pattern", "format", "anyOf", "oneOf"}
    return nodes.types_of(node) == {"string"} and not node.keys() & closers


def _looks_like_choice(name: str, node: Node) -> bool:
    last_word = "".join(_WORD.findall(name)[-1:]).lower()
    return last_word in _CHOICE_WORDS or bool(_LISTS_OPTIONS.search(node.get("description", "")[:500]))
