"""Advice on a target that a small model will find hard to fill. The rules are rules of thumb."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from unfence.errors import Path, TargetError, format_path
from unfence.schema.export import model_of
from unfence.schema.model import Schema, within_stack
from unfence.schema.nodes import ANNOTATIONS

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
    if (root := model_of(target)) is None:
        return []
    linter = _Linter()
    with within_stack():
        fields = linter.visit(root, "", depth=0)
    if fields > MOST_FIELDS:
        reason = f"{fields:,} fields, and past about {MOST_FIELDS} small models skip and mix up fields"
        linter.advise("size", "", f"{reason}; drop what no code reads, or split the task into several calls")
    return [advice for advice in linter.found if advice.rule not in ignored]


class _Linter:
    def __init__(self) -> None:
        self.found: dict[Advice, None] = {}
        self._visits = 0
        self._open: set[Path] = set()
        self._sizes: dict[tuple[Path, int], int] = {}

    def advise(self, rule: str, path: str, message: str) -> None:
        self.found[Advice(rule, path.removeprefix(".") or "$", message)] = None

    def visit(self, given: Schema, path: str, depth: int) -> int:
        """Counts the fields. `depth` is the number of objects around."""
        self._visits += 1
        if self._visits > _MOST_VISITS:
            raise TargetError(f"the target is too large to lint: over {_MOST_VISITS:,} parts")
        whole = given.without_null
        schema = whole.own
        if schema.place in self._open:
            self.advise("nesting", path, _RECURSIVE)
            return 0
        self._open.add(schema.place)
        if len(options := schema.options or ()) > MOST_OPTIONS:
            reason = f"{len(options):,} options, and past about {MOST_OPTIONS} small models favour a few"
            self.advise("size", path, f"{reason}; choose a group first, then an option in it")
        if len(_types(schema)) > 1 or sum(bool(each.properties) for each in schema.members) > 1:
            self.advise("mixed-types", path, _UNION)
        elif whole.node.keys() <= ANNOTATIONS:
            self.advise("open-object", path, _ANYTHING)
        is_object = "object" in schema.named_types or schema.properties
        fields = self._visit_object(schema, path, depth, composed=bool(whole.bases)) if is_object else 0
        for item in _items(schema):
            if "array" in item.without_null.types:
                self.advise("nesting", path, _LIST_IN_LIST)
            fields += self.visit(item, f"{path}[]", max(depth, 1))
        fields += sum(self.visit(each, path, depth) for each in whole.bases if _declares(each))
        fields += max(
            (self.visit(each, path, depth) for each in schema.members if _declares(each)), default=0
        )
        self._open.remove(schema.place)
        return fields

    def _visit_object(self, schema: Schema, path: str, depth: int, *, composed: bool) -> int:
        others = schema.others
        # Silence about other keys is no invitation, unless no key is declared at all.
        is_open = not others.forbidden if others else not (schema.properties or composed or schema.members)
        if is_open or schema.patterns:
            self.advise("open-object", path, _OPEN_OBJECT)
        if depth == 2:
            self.advise("nesting", path, _TOO_DEEP)
        if not schema.properties:
            return self.visit(others, f"{path}.*", depth + 1) if others and _declares(others) else 0
        key = schema.place, min(depth, 2)
        if key not in self._sizes:
            self._sizes[key] = self._visit_fields(schema, path, depth)
        return self._sizes[key]

    def _visit_fields(self, schema: Schema, path: str, depth: int) -> int:
        among_strings = any(each.without_null.types == {"string"} for each in schema.properties.values())
        fields = 0
        for name, given in schema.properties.items():
            here, field = _field_path(path, name), given.without_null
            items = [item.without_null for item in _items(field)]
            if name not in schema.required:
                self.advise("optional", here, _OPTIONAL)
            if any(map(_is_free_text, items or [field])) and _looks_like_choice(name, field):
                self.advise("open-choice", here, _OPEN_CHOICE)
            if among_strings and _types(field) == {"number"} and not field.options:
                self.advise("mixed-types", here, _FRACTION)
            if among_strings and items and all(_types(item) in ({"integer"}, {"number"}) for item in items):
                self.advise("mixed-types", here, _NUMBERS)
            fields += self.visit(given, here, depth + 1) or 1
        return fields


def paths_by_place(root: Schema) -> dict[Path, str]:
    """The path that advice has, for the place of each subschema, such as `("$defs", "Item", "items")`."""
    paths: dict[Path, str] = {}
    waiting = [(root, "")]
    for given, path in waiting:
        if given.place not in paths:
            paths[given.place] = path.removeprefix(".") or "$"
            schema = given.own
            waiting += [(each, path) for each in (*given.bases, *schema.members)]
            waiting += [(each, _field_path(path, name)) for name, each in schema.properties.items()]
            waiting += [(each, f"{path}[]") for each in _items(schema)]
            waiting += [(schema.others, f"{path}.*")] if schema.others else []
    return paths


def _field_path(path: str, name: str) -> str:
    return path + ("." if name.isidentifier() else "") + format_path((name,))


def _items(schema: Schema) -> list[Schema]:
    return [each for each in schema.under("prefixItems", "items").values() if not each.forbidden]


def _declares(schema: Schema) -> bool:
    """False for a part that only adds a constraint, such as which fields are required."""
    return not schema.keywords.keys().isdisjoint(("type", "properties", "items", "anyOf", "oneOf"))


def _types(schema: Schema) -> frozenset[str]:
    types = schema.named_types.union(*(each.without_null.named_types for each in schema.members)) - {"null"}
    # Pydantic writes a Decimal as a number or a string of digits: one form, not a choice of two.
    decimal = types == {"number", "string"} and any("pattern" in each.keywords for each in schema.members)
    return frozenset({"number"}) if decimal or types == {"number", "integer"} else types


def _is_free_text(schema: Schema) -> bool:
    closers = {"enum", "const", "pattern", "format", "anyOf", "oneOf"}
    return schema.types == {"string"} and closers.isdisjoint(schema.keywords)


def _looks_like_choice(name: str, schema: Schema) -> bool:
    last_word = "".join(_WORD.findall(name)[-1:]).lower()
    description = schema.keywords.get("description", "")[:500]
    return last_word in _CHOICE_WORDS or bool(_LISTS_OPTIONS.search(description))
