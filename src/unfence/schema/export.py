"""A target as a JSON Schema, for back ends, advice and logs."""

from __future__ import annotations

from typing import Any

from unfence.errors import TargetError
from unfence.targets import Code


def json_schema_of(target: Any) -> dict[str, Any] | None:
    """None for no target and for `Code`. A schema is returned itself: do not change it."""
    if target is None or isinstance(target, Code):
        return None
    if isinstance(target, dict):
        return target
    from pydantic import PydanticUserError, TypeAdapter

    try:
        return TypeAdapter(target).json_schema()
    except PydanticUserError as error:
        raise TargetError(f"{target!r} has no JSON Schema: {error.message}") from error
