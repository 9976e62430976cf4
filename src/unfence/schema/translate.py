"""Rewriting a JSON Schema in a service's dialect.

What is left out only widens the schema, and the whole target is validated afterwards.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

from unfence.errors import Path
from unfence.schema.grammar_patterns import plain_pattern
from unfence.schema.nodes import Node, follow, may_be_null, resolve, types_of

BOUNDS = frozenset({"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"})
_LIMITS = BOUNDS | {"multipleOf", "minLength", "maxLength", "minItems", "maxItems", "pattern", "format"}
_OTHER_CONSTRAINTS = frozenset(
    {"uniqueItems", "contains", "not", "if", "dependentRequired", "dependentSchemas", "dependencies"}
    | {"propertyNames", "minProperties", "maxProperties", "unevaluatedProperties", "unevaluatedItems"}
    | {"patternProperties", "$dynamicRef", "$recursiveRef"}
)
_ADD_KEYS = frozenset({"if", "dependentRequired", "dependentSchemas", "dependencies", "minProperties"})
_OBJECT_SIGNS = frozenset({"properties", "additionalProperties", "patternProperties"})
# Spelt out: to a grammar `{}` is an object, and OpenAI refuses an array without `items`.
_ANY_REFERENCE = {"$ref": "#/$defs/Any-value"}
_ANY_VALUE = {
    "anyOf": [
        *({"type": name} for name in ("string", "number", "boolean", "null", "object")),
        {"type": "array", "items": _ANY_REFERENCE},
    ]
}
_LONGEST_REPEAT = 100  # A grammar spells out each repeat, and too many kill the server.


@dataclass(frozen=True)
class Dialect:
    limits: frozenset[str]
    formats: frozenset[str]
    seen_by_model: bool = True
    """So descriptions are kept, and a limit that is left out is told in one."""
    closed: bool = False
    """Every object lists its keys, and every value has a type."""
    all_required: bool = False
    recursion: bool = True
    number_bounds: bool = False
    most_min_items: int = _LONGEST_REPEAT


@dataclass
class Translation:
    schema: Node = field(default_factory=dict)
    left_out: list[tuple[Path, str]] = field(default_factory=list)
    obstacle: str | None = None
    """Why the dialect cannot express the schema at all."""

    @property
    def fits(self) -> bool:
        return self.obstacle is None


def translate(schema: Node, dialect: Dialect) -> Translation:
    return _Translator(schema, dialect).run()


class _Translator:
    def __init__(self, root: Node, dialect: Dialect) -> None:
        self._root = root
        self._dialect = dialect
        self._done = Translation()
        self._names: dict[str, str] = {}
        self._definitions: Node = {}

    def run(self) -> Translation:
        schema = self._node(self._root, ())
        if "$ref" in schema:  # Services look for the root's type in place.
            schema = dict(self._definitions[schema["$ref"].rpartition("/")[2]])
        self._done.schema = schema | ({"$defs": self._definitions} if self._definitions else {})
        self._done.left_out = list(dict.fromkeys(self._done.left_out))
        return self._done

    def _node(self, node: object, path: Path) -> Node:
        given = node if isinstance(node, dict) else {}
        sent = self._structure(given, path)
        notes = [given["description"]] if isinstance(given.get("description"), str) else []
        for keyword, value in given.items():
            if keyword in _LIMITS and (taken := self._limit(keyword, value, sent)) is not None:
                sent[keyword] = taken
            elif keyword in _LIMITS or (keyword in _OTHER_CONSTRAINTS and _constrains(keyword, value)):
                self._done.left_out.append((path, keyword))
                notes.append(f"{keyword}: {json.dumps(value, ensure_ascii=False)}")
            elif keyword == "default" and value is not None:
                notes.append(f"default: {json.dumps(value, ensure_ascii=False)}")
        if not self._dialect.seen_by_model:
            return _or_number(sent)
        if notes:
            # OpenAI allows nothing beside a `$ref`.
            sent = {"anyOf": [sent]} if "$ref" in sent and path else sent
            sent["description"] = "\n".join(notes)
        return sent

    def _structure(self, node: Node, path: Path) -> Node:
        if "const" in node or "enum" in node:
            return self._choice(node, path)
        types = types_of(node) or _implied_types(node)
        composed = [keyword for keyword in ("$ref", "allOf", "anyOf", "oneOf") if keyword in node]
        has_own_shape = node.keys() & {"properties", "items", "prefixItems"} or types - {"object", "array"}
        if len(composed) == 1 and not has_own_shape and (sent := self._composed(node, composed[0], path)):
            return sent
        self._done.left_out += [(path, keyword) for keyword in composed]
        if not types:
            self._cannot(path, "type", "a value of any type")
            self._definitions["Any-value"] = _ANY_VALUE
            return dict(_ANY_REFERENCE)
        sent = {"type": node.get("type") or min(types)}
        if "object" in types:
            sent |= self._object(node, path, has_more_keys=bool(composed or node.keys() & _ADD_KEYS))
        if "array" in types:
            sent["items"] = self._items(node, path)
        return sent

    def _choice(self, node: Node, path: Path) -> Node:
        values = [node["const"]] if "const" in node else node["enum"]
        if any(isinstance(value, dict | list) for value in values):
            self._cannot(path, "const" if "const" in node else "enum", "a choice among objects or lists")
        names = list(dict.fromkeys(_TYPE_NAMES.get(type(value), "object") for value in values))
        return {"type": names[0], "enum": values} if len(names) == 1 else {"enum": values}

    def _composed(self, node: Node, keyword: str, path: Path) -> Node | None:
        held = node[keyword]
        if keyword == "$ref":
            return self._reference(held, path)
        if keyword == "allOf":
            return self._node(held[0], (*path, keyword, 0)) if len(held) == 1 else None
        if keyword == "oneOf" and "discriminator" not in node:
            self._done.left_out.append((path, keyword))
        # A member that only adds a constraint has the type of its parent.
        inherited = {"type": node["type"]} if "type" in node else {}
        members = [
            (at, inherited | m if isinstance(m, dict) else m) for at, m in enumerate(held) if m is not False
        ]
        return {"anyOf": [self._node(member, (*path, keyword, at)) for at, member in members]}

    def _reference(self, ref: str, path: Path) -> Node | None:
        """Every target moves under `$defs`, the one place where all services look."""
        target = resolve(ref, self._root)
        if target is None:
            return None
        if ref not in self._names:
            name = re.sub(r"[^A-Za-z0-9]", "", ref.rpartition("/")[2]) or "Root"
            # A grammar's rules are named after definitions, and its own are in lower case.
            name = name[0].upper() + name[1:]
            while name in self._names.values():
                name += "X"
            self._names[ref] = name
            self._definitions[name] = self._node(target, tuple(ref.split("/")[1:]))
        elif self._names[ref] not in self._definitions and not self._dialect.recursion:
            self._cannot(path, "$ref", "a recursive schema")
        return {"$ref": f"#/$defs/{self._names[ref]}"}

    def _object(self, node: Node, path: Path, *, has_more_keys: bool) -> Node:
        required = list(node.get("required", ()))
        given = dict.fromkeys(required, True) | node.get("properties", {})
        order = dict.fromkeys([*node.get("properties", ()), *required])
        kept = {name: given[name] for name in order if given[name] is not False}
        properties = {name: self._node(held, (*path, "properties", name)) for name, held in kept.items()}
        others, closed = node.get("additionalProperties", True), self._dialect.closed
        if "patternProperties" in node or (has_more_keys and others is not False):
            others = True
        elif node.get("properties") and ("additionalProperties" not in node or (others is True and closed)):
            others = False  # Keys that nobody named are allowed, but not wanted.
        if others is not False:
            self._cannot(path, "additionalProperties", "an object with open keys")
        if isinstance(others, dict):
            others = self._node(others, (*path, "additionalProperties"))
        if self._dialect.all_required:
            if not all(name in required or self._can_say_nothing(held) for name, held in kept.items()):
                self._cannot(path, "required", "an optional field with no default")
            required = list(properties)
        return {"properties": properties, "required": required, "additionalProperties": others}

    def _can_say_nothing(self, node: object) -> bool:
        """Whether an optional field can be made required without forcing the model to invent a value."""
        followed = follow(node, self._root)
        may_be_empty = types_of(followed) == {"array"} and not followed.get("minItems")
        return "default" in followed or may_be_empty or may_be_null(node, self._root)

    def _items(self, node: Node, path: Path) -> Node:
        keyword = "items" if isinstance(node.get("items"), list) else "prefixItems"
        if keyword not in node:
            return self._node(node.get("items"), (*path, "items"))
        self._done.left_out.append((path, keyword))
        members = [self._node(item, (*path, keyword, at)) for at, item in enumerate(node[keyword])]
        rest = "additionalItems" if keyword == "items" else "items"
        if node.get(rest) is not False and node.get("maxItems", len(members) + 1) > len(members):
            members.append(self._node(node.get(rest), (*path, rest)))
        # Equal members would make a grammar ambiguous, and slow.
        distinct = [member for at, member in enumerate(members) if member not in members[:at]]
        return {"anyOf": distinct}

    def _limit(self, keyword: str, value: Any, sent: Node) -> Any:
        """The value to send for a limit; None if the dialect cannot take it."""
        dialect = self._dialect
        if keyword not in dialect.limits or isinstance(value, bool) or "type" not in sent or "enum" in sent:
            return None
        if keyword == "pattern":
            return plain_pattern(value)
        if keyword == "format":
            return value if value in dialect.formats else None
        if keyword in BOUNDS or keyword == "multipleOf":
            whole = types_of(sent) - {"null"} == {"integer"} and isinstance(value, int)
            return value if abs(value) < 2**31 and (whole or dialect.number_bounds) else None
        most = dialect.most_min_items if keyword == "minItems" else _LONGEST_REPEAT
        return int(value) if value <= most else None

    def _cannot(self, path: Path, keyword: str, what: str) -> None:
        if self._dialect.closed:
            self._done.left_out.append((path, keyword))
            self._done.obstacle = self._done.obstacle or what


_TYPE_NAMES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    type(None): "null",
    list: "array",
}


def _or_number(sent: Node) -> Node:
    """A model that starts on a digit, where a grammar allows a string or null, is pushed to null.

    So a free string or null may also be a number, which the repair `number_as_string` takes as written.
    """
    if sent.keys() == {"type"} and types_of(sent) == {"string", "null"}:
        return {"type": [*sent["type"], "number"]}
    if sent.get("anyOf") in ([{"type": "string"}, {"type": "null"}], [{"type": "null"}, {"type": "string"}]):
        return {"anyOf": [*sent["anyOf"], {"type": "number"}]}
    return sent


def _constrains(keyword: str, value: object) -> bool:
    return (keyword, value) != ("uniqueItems", False)


def _implied_types(node: Node) -> set[str]:
    if node.keys() & _OBJECT_SIGNS:
        return {"object"}
    return {"array"} if node.keys() & {"items", "prefixItems"} else set()
