"""The fast path: one valid value, bare or on its own lines in plain prose, read by compiled parsers.

It gives up on anything about which the long way could decide otherwise.
"""

from __future__ import annotations

from typing import Any

from jiter import from_json

from unfence.data.escapes import may_hold_latex
from unfence.reply.reasoning import may_hold_markers

_NUMBERS = bytes.maketrans(b"123456789E+", b"000000000ee")
_LONG_NUMBER = b"0" * 200


def read_clean(reply: str) -> tuple[Any, bytes, int, int] | None:
    """The value, its text and its span."""
    if reply[:1] in "{[" and reply[-1:] in "}]":
        start, end, body = 0, len(reply), reply
        if may_hold_markers(reply):
            return None
    else:
        start, other = reply.find("{"), reply.find("[")
        if start < 0 or 0 <= other < start:
            start, end = other, reply.rfind("]") + 1
        else:
            end = reply.rfind("}") + 1
        if (
            start < 0
            or end <= start
            or not _is_plain_prose(reply[:start], reply[end:])
            or may_hold_markers(reply)
        ):
            return None
        body = reply[start:end]
    try:
        text = body.encode()
        value = from_json(text, allow_inf_nan=False, catch_duplicate_keys=True)
    except ValueError:
        return None
    if "\\" in body and may_hold_latex(body):
        return None
    return value, text, start, end


def _is_plain_prose(before: str, after: str) -> bool:
    line = before[before.rfind("\n") + 1 :]
    if line and not line.isspace():
        return False
    if after and after[0] != "\n" and after.partition("\n")[0].strip():
        return False
    if '"' in before or "(" in before or before.lstrip().startswith(("'", "“", "‘")):
        return False
    return not (
        "{" in after or "[" in after or '"' in after or after.lstrip().startswith(("}", "]", ",", "'"))
    )


def is_within_bounds(value: Any, text: bytes, max_depth: int) -> bool:
    """Whether no number can have overflowed to infinity, and the nesting is within the limit."""
    numbers = text.translate(_NUMBERS)
    if b"e000" in numbers or _LONG_NUMBER in numbers:
        return False
    if len(text) <= 2 * max_depth or text.count(b"{") + text.count(b"[") <= max_depth:
        return True
    level = [value]
    for _ in range(max_depth):
        parts = (part for each in level for part in (each.values() if type(each) is dict else each))
        level = [part for part in parts if type(part) is dict or type(part) is list]
        if not level:
            return True
    return False
