"""Reading a reply in the flat form as the user's nested type."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

from unfence.parsing import try_parse
from unfence.result import Result
from unfence.schema.flat import Flat


def try_parse_flat(reply: str | None, target: Any, flat: Flat, **options: Any) -> Result[Any]:
    """As `try_parse(reply, target)`, for a reply that was asked for as `flat.schema`."""
    last = {name: options.pop(name) for name in ("check", "context") if name in options}
    read = try_parse(reply, flat.schema, **options)
    if not read.ok:
        return read
    nested = try_parse(json.dumps(flat.decode(read.value)), target, **last)
    return replace(read, _value=nested._value, error=nested.error, target=target)
