"""A target as data. A type is kept as its name and JSON Schema, so that a log never names code to load."""

from __future__ import annotations

import dataclasses
import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from unfence.errors import TargetError
from unfence.runlog.columns import as_json, from_json
from unfence.schema.export import json_schema_of
from unfence.targets import Code

_LONGEST_NAME = 80


@dataclass(frozen=True)
class StoredTarget:
    kind: Literal["any", "schema", "type", "code"]
    name: str
    definition: str | None
    """JSON: the schema, or the fields of a `Code`."""

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(as_json([self.kind, self.name, self.definition]).encode()).hexdigest()

    @cached_property
    def rebuilt(self) -> Any:
        """The target to parse with, where a type's JSON Schema stands in for it."""
        if self.kind == "any":
            return None
        definition = from_json(self.definition)
        if not isinstance(definition, dict):
            raise TargetError(f"{self.name} has no JSON Schema")
        try:
            return Code(**definition) if self.kind == "code" else definition
        except TypeError as error:
            raise TargetError(f"{self.name} has options that this release does not know") from error


def stored(target: object) -> StoredTarget:
    if target is None:
        return StoredTarget("any", "any JSON", None)
    if isinstance(target, Code):
        return StoredTarget("code", f"{target.language} code", as_json(dataclasses.asdict(target)))
    if isinstance(target, dict):
        return _stored_schema(as_json(target))
    return _stored_type(_Same(target))


@lru_cache(maxsize=128)
def _stored_schema(definition: str) -> StoredTarget:
    schema = from_json(definition)
    fields = schema.get("properties")
    by_content = f"{{{', '.join(fields)}}}" if isinstance(fields, dict) else schema.get("type", "schema")
    return StoredTarget("schema", _short(str(schema.get("title") or by_content)), definition)


class _Same:
    """A cache key. Types may be unhashable, and `int | float` equals `float | int`; their texts differ."""

    def __init__(self, target: object) -> None:
        self.target = target

    def __hash__(self) -> int:
        return hash(repr(self.target))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and self.target == other.target


@lru_cache(maxsize=128)
def _stored_type(key: _Same) -> StoredTarget:
    target = key.target
    try:
        definition = as_json(json_schema_of(target))
    except TargetError:
        definition = None
    return StoredTarget("type", _short(_name_of(target)), definition)


def _name_of(hint: object) -> str:
    """Without modules and annotations, whose text may hold an address that differs in each process."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _name_of(arguments[0])
    if origin in (Union, UnionType):
        return " | ".join(map(_name_of, arguments))
    if origin is not None and arguments:
        return f"{_name_of(origin)}[{', '.join(map(_name_of, arguments))}]"
    return "None" if hint is type(None) else str(getattr(hint, "__name__", repr(hint)))


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
