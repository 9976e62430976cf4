"""The two commonest replies, which leave the rules nothing to decide. Any other gives None."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from jiter import from_json

from unfence.data.fast import is_within_bounds
from unfence.reply.reasoning import OPENING_WORDS, may_hold_markers

_PYTHON_CALL = re.compile(r"""\((?<=[\w"'.\\-]\()""")
_OPENERS = ("[TOOL_CALLS]", "<|python_tag|>", "<|tool_call|>")


def plain_words(reply: str, names: Iterable[str]) -> str | None:
    """The text of a reply without a sign that any call or marker needs."""
    for sign in "{<[◁~\ufeff":
        if sign in reply:
            return None
    if ("(" in reply and _PYTHON_CALL.search(reply)) or "```" in reply:
        return None
    if ":" in reply and any(word in reply for word in ("Action", "Thought", *names)):
        return None
    text = reply.strip()
    return None if text.startswith(OPENING_WORDS) else text


def valid_calls(reply: str, max_depth: int) -> list[tuple[str, Any]] | None:
    """The names and arguments in a reply that is nothing but valid JSON for calls, and their markers."""
    calls = []
    for body in _bodies(reply.strip()):
        try:
            value = from_json(data := body.encode(), allow_inf_nan=False, catch_duplicate_keys=True)
        except ValueError:
            return None
        if not is_within_bounds(value, data, max_depth) or may_hold_markers(body) or '"properties"' in body:
            return None
        for call in value if type(value) is list else [value]:
            if type(call) is not dict or len(call) != 2 or type(call.get("name")) is not str:
                return None
            calls.append((call["name"], call.get("arguments", call.get("parameters"))))
    return calls


def _bodies(text: str) -> list[str]:
    if text.startswith("<tool_call>") and text.endswith("</tool_call>"):
        return (
            re.split(r"</tool_call>\s*+<tool_call>", text[11:-12]) if text.count("<") > 2 else [text[11:-12]]
        )
    for opener in _OPENERS:
        text = text.removeprefix(opener)
    return [text] if text.endswith(("}", "]")) else []
