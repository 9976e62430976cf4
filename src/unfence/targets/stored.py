"""A target as data. A type is kept as its name and JSON Schema, so that a log never names code to load."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

from unfence.errors import TargetError
from unfence.result import as_json

# The module that restores each kind. A log may come from anywhere, so it cannot name one.
_MODULES = {"schema": "data", "type": "data", "code": "code", "tools": "tools", "files": "files"}
_LONGEST_NAME = 80


@dataclass(frozen=True)
class StoredTarget:
    kind: str
    """`any`, `schema`, `type`, `code`, `tools` or `files`."""
    name: str
    definition: str | None
    """JSON: the schema, or the options of another kind. None if the target cannot be written down."""

    @classmethod
    def of(cls, kind: str, name: str, definition: object) -> StoredTarget:
        return cls(kind, _short(name), None if definition is None else as_json(definition))

    @cached_property
    def digest(self) -> str:
        import hashlib

        return hashlib.sha256(as_json([self.kind, self.name, self.definition]).encode()).hexdigest()

    @cached_property
    def rebuilt(self) -> Any:
        """The target to parse with, where a type's JSON Schema stands in for it."""
        if self.kind == "any":
            return None
        definition = json.loads(self.definition or "null")
        if not isinstance(definition, dict):
            raise TargetError(f"{self.name} has no JSON Schema")
        try:
            return import_module(f"unfence.targets.{_MODULES[self.kind]}").restored(definition)
        except (TypeError, KeyError) as error:
            raise TargetError(f"{self.name} has options that this release does not know") from error


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
