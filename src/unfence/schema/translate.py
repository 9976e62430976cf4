"""Rewriting a JSON Schema in a service's dialect.

What is left out only widens the schema, and the whole target is validated afterwards.

No rule about the inside of a string or a number is sent as one. A grammar that meets a model which is copying
a text bends the copy: 150 becomes 15 under a maximum of 100, "27 September" becomes the year 2799, and a
string is closed mid-word. Each of those would pass as valid.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from unfence.errors import Path
from unfence.schema.dialects import Dialect
from unfence.schema.model import Schema, within_stack
from unfence.schema.nodes import CONSTRAINTS, QUOTED, Node

_ADD_KEYS = frozenset({"if", "dependentRequired", "dependentSchemas", "dependencies", "minProperties"})
# Spelt out: to a grammar `{}` is an object, and OpenAI refuses an array without `items`.
_ANY_REFERENCE = {"$ref": "#/$defs/Any-value"}
_ANY_VALUE = {
    "anyOf": [
        *({"type": name} for name in ("string", "number", "boolean", "null", "object")),
        {"type": "array", "items": _ANY_REFERENCE},
    ]
}


@dataclass
class Translation:
    schema: Node = field(default_factory=dict)
    left_out: list[tuple[Path, str]] = field(default_factory=list)
    obstacle: str | None = None
    """Why the dialect cannot express the schema at all."""

    @property
    def fits(self) -> bool:
        return self.obstacle is None


@within_stack()
def translate(schema: Node, dialect: Dialect) -> Translation:
    """The result is shared between callers, so none may change it."""
    return _translation(json.dumps(schema, default=str), dialect)


@lru_cache(128)  # A gateway is asked for the same schemas again and again.
def _translation(text: str, dialect: Dialect) -> Translation:
    return _Translator(dialect).run(Schema(json.loads(text)))


class _Translator:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._done = Translation()
        self._names: dict[Path, str] = {}
        self._definitions: Node = {}

    def run(self, root: Schema) -> Translation:
        schema = self._node(root)
        if "$ref" in schema:  # Services look for the root's type in place.
            schema = dict(self._definitions[schema["$ref"].rpartition("/")[2]])
        self._done.schema = schema | ({"$defs": self._definitions} if self._definitions else {})
        self._done.left_out = list(dict.fromkeys(self._done.left_out))
        return self._done

    def _node(self, schema: Schema) -> Node:
        given, path = {} if schema.forbidden else schema.node, schema.place
        sent = self._structure(schema)
        notes = [given["description"]] if isinstance(given.get("description"), str) else []
        for keyword, value in given.items():
            if self._takes_count(keyword, value) and "items" in sent:
                sent[keyword] = int(value)
            elif keyword in CONSTRAINTS and (keyword, value) != ("uniqueItems", False):
                self._done.left_out.append((path, keyword))
                notes.append(f"{keyword}: {json.dumps(value, ensure_ascii=False)}")
            elif keyword == "default" and value is not None:
                notes.append(f"default: {json.dumps(value, ensure_ascii=False)}")
        if not self._dialect.seen_by_model:
            own = schema.without_null.keywords
            return _or_number(sent) if own.get(QUOTED) and "format" not in own else sent
        if notes:
            # OpenAI allows nothing beside a `$ref`.
            sent = {"anyOf": [sent]} if "$ref" in sent and path else sent
            sent["description"] = "\n".join(notes)
        return sent

    def _structure(self, whole: Schema) -> Node:
        """Of a schema that is composed in more than one way, or has a shape too, only its own is sent."""
        schema, path = whole.own, whole.place
        if schema.options is not None:
            return self._choice(schema.options, schema)
        types = schema.types
        composed = [keyword for keyword in ("$ref", "allOf", "anyOf", "oneOf") if keyword in whole.node]
        has_own_shape = whole.node.keys() & {"properties", "items", "prefixItems"} or types - {
            "object",
            "array",
        }
        if len(composed) == 1 and not has_own_shape and (sent := self._composed(whole)):
            return sent
        self._done.left_out += [(path, keyword) for keyword in composed]
        if not types:
            self._cannot(path, "type", "a value of any type")
            self._definitions["Any-value"] = _ANY_VALUE
            return dict(_ANY_REFERENCE)
        sent = {"type": schema.keywords.get("type") or min(types)}
        if "object" in types:
            sent |= self._object(schema, has_more_keys=bool(composed or schema.node.keys() & _ADD_KEYS))
        if "array" in types:
            sent["items"] = self._items(schema)
        return sent

    def _choice(self, values: list[Any], schema: Schema) -> Node:
        if any(isinstance(value, dict | list) for value in values):
            keyword = "const" if "const" in schema.node else "enum"
            self._cannot(schema.place, keyword, "a choice among objects or lists")
        names = list(dict.fromkeys(_TYPE_NAMES.get(type(value), "object") for value in values))
        return {"type": names[0], "enum": values} if len(names) == 1 else {"enum": values}

    def _composed(self, schema: Schema) -> Node | None:
        if schema.reference:
            return self._reference(schema.reference, schema.place)
        if not schema.own.members:
            return self._node(schema.bases[0]) if len(schema.bases) == 1 else None
        if "oneOf" in schema.node and "discriminator" not in schema.node:
            self._done.left_out.append((schema.place, "oneOf"))
        return {"anyOf": [self._node(form) for form in schema.forms]}

    def _reference(self, target: Schema, path: Path) -> Node:
        """Every target moves under `$defs`, the one place where all services look."""
        place = target.place
        if place not in self._names:
            name = re.sub(r"[^A-Za-z0-9]", "", str(place[-1]) if place else "") or "Root"
            # A grammar's rules are named after definitions, and its own are in lower case.
            name = name[0].upper() + name[1:]
            while name in self._names.values():
                name += "X"
            self._names[place] = name
            self._definitions[name] = self._node(target)
        elif self._names[place] not in self._definitions and not self._dialect.recursion:
            self._cannot(path, "$ref", "a recursive schema")
        return {"$ref": f"#/$defs/{self._names[place]}"}

    def _object(self, schema: Schema, *, has_more_keys: bool) -> Node:
        properties = {name: self._node(each) for name, each in schema.fields.items()}
        given = schema.others
        others: Node | bool
        if schema.patterns or (has_more_keys and not (given and given.forbidden)):
            others = True
        elif given and not given.free:
            others = False if given.forbidden else self._node(given)
        else:  # Keys that nobody named are allowed, but not wanted.
            others = not schema.properties or bool(given and not self._dialect.closed)
        if others is not False:
            self._cannot(schema.place, "additionalProperties", "an object with open keys")
        required = list(schema.required)
        if self._dialect.all_required:
            if not all(name in required or _can_say_nothing(each) for name, each in schema.fields.items()):
                self._cannot(schema.place, "required", "an optional field with no default")
            required = list(properties)
        return {"properties": properties, "required": required, "additionalProperties": others}

    def _items(self, schema: Schema) -> Node:
        if not schema.first_items:
            return self._node(schema.items)
        self._done.left_out.append((schema.place, str(schema.first_items[0].place[-2])))
        members = [self._node(item) for item in schema.first_items]
        if not schema.items.forbidden and schema.node.get("maxItems", len(members) + 1) > len(members):
            members.append(self._node(schema.items))
        # Equal members would make a grammar ambiguous, and slow.
        return {"anyOf": [member for at, member in enumerate(members) if member not in members[:at]]}

    def _takes_count(self, keyword: str, value: Any) -> bool:
        most = {"minItems": self._dialect.most_min_items, "maxItems": self._dialect.most_max_items}
        return keyword in most and value <= most[keyword]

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


def _can_say_nothing(schema: Schema) -> bool:
    """Whether an optional field can be made required without forcing the model to invent a value."""
    may_be_empty = schema.types == {"array"} and not schema.keywords.get("minItems")
    return "default" in schema.keywords or may_be_empty or schema.may_be_null


def _or_number(sent: Node) -> Node:
    """A model that starts on a digit, where a grammar allows a string or null, is pushed to null.

    So a quoted string or null may also be a number, which the repair `number_as_string` takes as written.
    Where nothing checks the value against the source, this let in four invented values for each right one.
    """
    if sent.keys() == {"type"} and Schema(sent).types == {"string", "null"}:
        return {"type": [*sent["type"], "number"]}
    if sent.get("anyOf") in ([{"type": "string"}, {"type": "null"}], [{"type": "null"}, {"type": "string"}]):
        return {"anyOf": [*sent["anyOf"], {"type": "number"}]}
    return sent
