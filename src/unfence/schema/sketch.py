"""A JSON Schema in few words: a one-line sketch of its structure, and notes on its fields.

A small model copies a raw schema back instead of filling it in, so it is shown this instead. The sketch only
informs the model; the reply is validated against the whole schema all the same.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import lru_cache

from unfence.errors import Path
from unfence.schema.constraints import as_json, rules_of
from unfence.schema.model import Schema
from unfence.schema.nodes import QUOTED, Node

_DEEPEST = 32
# Definitions that use each other twice over would double the sketch at each level.
_PLACES_BEFORE_BACK_REFERENCES = 200
_MOST_PLACES = 5000

_Paths = dict[Path, str]


@dataclass(frozen=True)
class Note:
    """What the structure does not say of one place. `path` is like `items[].price`, or empty."""

    path: str
    description: str
    options: tuple[str, ...]
    rules: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.description or self.options or self.rules)


@dataclass(frozen=True)
class Sketch:
    line: str
    notes: tuple[Note, ...]


def sketch_of(schema: Node) -> Sketch:
    try:
        return _sketch_of_json(json.dumps(schema, default=str))
    except RecursionError:  # Too deep to be a key. The walk has a limit of its own.
        return _sketch(schema)


@lru_cache(64)  # A gateway is asked for the same schemas again and again.
def _sketch_of_json(text: str) -> Sketch:
    return _sketch(json.loads(text))


def _sketch(schema: Node) -> Sketch:
    walk = _Walk()
    line = walk.sketch(Schema(schema), "", {})
    return Sketch(line, tuple(dict.fromkeys(walk.notes)))


class _Walk:
    def __init__(self) -> None:
        self.notes: list[Note] = []
        self.first_paths: _Paths = {}
        self.places = 0

    def sketch(self, given: Schema, path: str, above: _Paths, *, optional: bool = False) -> str:
        """`above` holds the path of each definition that this place stands in."""
        self.places += 1
        if len(above) >= _DEEPEST or self.places > _MOST_PLACES:
            return "<value>"
        schema = given.without_null
        nullable = given.names_null and not schema.names_null
        options = _options(schema)
        # Told of null, a small model gives it for values that are there. `or_null` removes the others.
        tells_null = nullable and schema.keywords.get(QUOTED) != "or_null"
        rules = [*rules_of(schema.keywords), *["possibly null"] * tells_null, *["optional"] * optional]
        description = " ".join(str(schema.keywords.get("description", "")).split())
        if note := Note(path, description, options, tuple(rules)):
            self.notes.append(note)
        return (" or ".join(options) or self._once(schema, path, above)) + " or null" * nullable

    def _once(self, schema: Schema, path: str, above: _Paths) -> str:
        earlier = above if self.places <= _PLACES_BEFORE_BACK_REFERENCES else self.first_paths
        if schema.place in earlier and schema.uses:
            return f"<same shape as {earlier[schema.place] or 'the whole answer'}>"
        self.first_paths.setdefault(schema.place, path)
        above = {**above, schema.place: path}
        sketches = [
            self.sketch(form, path + _label(form, number), above)
            for number, form in enumerate(schema.forms, 1)
        ] or [self._of_type(name, schema, path, above) for name in sorted(schema.types)]
        return " or ".join(dict.fromkeys(sketches)) or "<value>"

    def _of_type(self, name: str, schema: Schema, path: str, above: _Paths) -> str:
        if name == "object":
            return self._object(schema, path, above)
        if name == "array":
            return self._array(schema, path, above)
        return {"string": '"<string>"', "null": "null", "boolean": "true or false"}.get(name, f"<{name}>")

    def _object(self, schema: Schema, path: str, above: _Paths) -> str:
        prefix = f"{path}." if path else ""
        entries = [
            f"{as_json(name)}: "
            + self.sketch(child, prefix + name, above, optional=name not in schema.required)
            for name, child in schema.fields.items()
        ]
        open_keys = {f"key matching {key}": child for key, child in schema.patterns.items()}
        others = schema.others or Schema(True)
        if not others.forbidden and not (others.free and (entries or open_keys)):
            open_keys["key"] = others
        entries += [
            f'"<{key}>": {self.sketch(child, f"{prefix}*", above)}, ...' for key, child in open_keys.items()
        ]
        return "{" + ", ".join(entries) + "}"

    def _array(self, schema: Schema, path: str, above: _Paths) -> str:
        entries = [self.sketch(child, f"{path}[{at}]", above) for at, child in enumerate(schema.first_items)]
        if not schema.items.forbidden and not (schema.items.free and entries):
            entries.append(self.sketch(schema.items, f"{path}[]", above) + ", ...")
        return "[" + ", ".join(entries) + "]"


def _label(form: Schema, number: int) -> str:
    return f"({form.keywords.get('title', f'form {number}')})" if form.properties else ""


def _options(schema: Schema) -> tuple[str, ...]:
    """The values of a closed choice, also of one that is written as a union of constants."""
    if schema.options or not all(member.options for member in schema.members):
        return tuple(map(as_json, schema.options or ()))
    return tuple(
        as_json(option) + (f" ({member.keywords['description']})" if "description" in member.keywords else "")
        for member in schema.members
        for option in member.options or ()
    )
