"""The fast path: one valid value, bare or on its own lines in plain prose, read by compiled parsers.

It gives up on anything about which the long way could decide otherwise.
"""

from __future__ import annotations

import re
from typing import Any

from jiter import from_json

from unfence.data.select.choose import ANSWER_TO_COME
from unfence.data.select.find import OPENERS, openers
from unfence.data.select.sought import Sought
from unfence.data.select.structures import may_hold_structure
from unfence.data.syntax.escapes import as_json, may_need_repair
from unfence.data.syntax.faults import Unreadable
from unfence.reply.reasoning import may_hold_markers

_QUOTES = ('"', "'", "“", "‘")
_ONLY_TUPLES = re.compile(r"(?>(?:[^()]*+\([^()\[\]{},]*+,[^()\[\]{}]*+\))*)[^()]*+")
_NUMBERS = bytes.maketrans(b"123456789E+", b"000000000ee")
_ALWAYS_IN_BOUNDS = frozenset({str, int, bool, type(None)})
_LONG_NUMBER = b"0" * 200


def read_clean(reply: str, sought: Sought, repair: bool) -> tuple[Any, bytes, int, int] | None:
    """The value, its text as valid JSON, and its span. `repair`: repairs are allowed, and need no listing."""
    span = _only_value(reply, sought)
    if span is None or may_hold_markers(reply):
        return None
    start, end = span
    body = reply[start:end]
    if "\\" not in body or not may_need_repair(body):
        try:
            text = body.encode()
            return from_json(text, allow_inf_nan=False, catch_duplicate_keys=True), text, start, end
        except ValueError:
            pass
    if not repair:
        return None
    try:
        text = _repaired(body).encode()
        return from_json(text, allow_inf_nan=False, catch_duplicate_keys=True), text, start, end
    except (ValueError, Unreadable):
        return None


def _repaired(body: str) -> str:
    """Repairs line breaks, escapes and tuples, taking every quote that is not escaped for a delimiter."""
    has_escapes = "\\" in body
    has_escaped_quote = has_escapes and '\\"' in body
    if has_escaped_quote:
        if "\0" in body or "\1" in body:
            return body
        body = body.replace("\\\\", "\0").replace('\\"', "\1")
    parts = body.split('"')
    if "(" in (between := '"'.join(parts[::2])) and _ONLY_TUPLES.fullmatch(between):
        parts[::2] = between.replace("(", "[").replace(")", "]").split('"')
    if has_escapes:
        for index in range(1, len(parts), 2):
            part = parts[index]
            if has_escaped_quote:
                part = part.replace("\0", "\\\\").replace("\1", '\\"')
            parts[index] = _with_breaks_escaped(as_json(part) if "\\" in part else part)
    elif len(parts) > 1:
        parts[1::2] = _with_breaks_escaped('"'.join(parts[1::2])).split('"')
    return '"'.join(parts)


def _with_breaks_escaped(text: str) -> str:
    return text.replace("\n", "\\n").replace("\t", "\\t").replace("\r", "\\r")


def _only_value(reply: str, sought: Sought) -> tuple[int, int] | None:
    """Where a value may stand on its own lines, if nothing in the prose around it could be another."""
    if reply[:1] in "{[" and reply[-1:] in "}]":
        return 0, len(reply)
    if reply.startswith("```json\n{") and reply.endswith("}\n```"):
        return len("```json\n"), len(reply) - len("\n```")
    opener = OPENERS["{"].search(reply)
    opener = OPENERS["["].search(reply, 0, opener.end() if opener else len(reply)) or opener
    if opener is None:
        return None
    start = opener.start()
    fence = reply.find("\n```", start)
    end = reply.rfind("}" if opener[0] == "{" else "]", start, fence if fence > 0 else None) + 1
    before, after = reply[:start], reply[end:]
    if not end or before[before.rfind("\n") + 1 :].strip() or after.partition("\n")[0].strip():
        return None
    # A quote, a parenthesis or a closer next to the value could make it a piece of something else.
    if before.lstrip().startswith(_QUOTES) or before.rstrip().rstrip(":").rstrip().endswith('"'):
        return None
    if after.lstrip().startswith(("}", "]", ",", *_QUOTES)):
        return None
    if "\n(" in before or before.startswith("(") or (after != "\n```" and openers(after)):
        return None
    if (
        end - start == 3
        or may_hold_structure(f"{before}\n{after}", sought)
        or ANSWER_TO_COME.search(after[-80:])
    ):
        return None
    return start, end


def is_within_bounds(value: Any, text: bytes, max_depth: int) -> bool:
    """Whether no number can have overflowed to infinity, and the nesting is within the limit."""
    if type(value) is dict and _ALWAYS_IN_BOUNDS.issuperset(map(type, value.values())):
        return max_depth > 0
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
