"""For code that walks a user's JSON Schema and trusts its keywords to have the right types."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from unfence.errors import TargetError
from unfence.schema.export import compiled, json_schema_of
from unfence.schema.nodes import Node


@contextmanager
def usable_schema_of(target: object) -> Iterator[Node | None]:
    """The target's JSON Schema. One that is malformed, or too deep to walk, is a `TargetError`."""
    schema = json_schema_of(target)
    if isinstance(target, dict):
        compiled(target)
    try:
        yield schema
    except RecursionError:
        raise TargetError("the target is nested too deeply") from None
