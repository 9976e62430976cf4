"""A long reply that is valid JSON until it is cut off, told by the compiled parser. It gives no answer."""

from __future__ import annotations

from typing import Any

from jiter import from_json

from unfence.data.syntax.faults import Cut, cut_in_string

_WORTH_A_TRY = 1000


def read_valid_start(text: str, start: int) -> tuple[Any, Cut] | None:
    """The part that is there, which shows what it was meant to be, and the fault."""
    if len(text) < _WORTH_A_TRY or text.endswith(("}", "]", "```")):
        return None
    data = text[start:].encode(errors="replace")
    try:
        from_json(data, allow_inf_nan=False, catch_duplicate_keys=True)
    except ValueError as error:
        if str(error).startswith("EOF"):
            cut = cut_in_string(text) if "a string" in str(error) else Cut(len(text))
            return from_json(data, partial_mode="trailing-strings"), cut
    return None
