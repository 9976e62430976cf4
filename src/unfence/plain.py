"""Values as plain JSON data, and as JSON text."""

from __future__ import annotations

import json
from typing import Any


class HasPlainForm:
    """A value of unfence's own."""

    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError


def to_plain(value: object) -> Any:
    """A validated value as plain JSON data, under the names that the model uses."""
    from pydantic_core import to_jsonable_python

    if isinstance(value, HasPlainForm):
        return value.to_dict()
    return to_jsonable_python(value, by_alias=True, serialize_unknown=True)


_encode = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=to_plain
).encode


def as_json(value: object) -> str:
    try:
        text = _encode(value)
    except ValueError:  # JSON has no NaN or Infinity, so they become strings.
        text = _encode(json.loads(json.dumps(value, default=to_plain), parse_constant=str))
    return text.encode(errors="backslashreplace").decode()
