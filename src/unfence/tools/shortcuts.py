"""The commonest replies, which leave the rules nothing to decide. Any other gives None."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from unfence.reply.outline import Outline
from unfence.reply.reasoning import OPENING_WORDS, may_hold_markers
from unfence.reply.reply import Reply
from unfence.result import Span
from unfence.tools.json_calls import strict_json

PlainCall = tuple[str | None, str, Any]
"""The id, the name and the arguments."""
_PYTHON_CALL = re.compile(r"""\((?<=[\w"'.\\-]\()""")
_BETWEEN_CALLS = re.compile(r"</tool_call>\s*+<tool_call>")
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


def written_calls(reply: str, max_depth: int) -> list[PlainCall] | None:
    """Those of a reply that is nothing but valid JSON for calls, and their markers."""
    calls: list[PlainCall] = []
    for body in _bodies(reply.strip()):
        value = _valid(body, max_depth)
        if not value or may_hold_markers(body) or '"properties"' in body:
            return None
        for call in value if type(value) is list else [value]:
            if type(call) is not dict or len(call) != 2 or type(call.get("name")) is not str:
                return None
            calls.append((None, call["name"], call.get("arguments", call.get("parameters"))))
    return calls or None


def service_calls(reply: Reply, max_depth: int) -> list[PlainCall]:
    return [(call.id, call.name, _valid(call.arguments, max_depth)) for call in reply.calls]


def span_of_calls(outline: Outline) -> Span:
    if outline.response and outline.response.calls:
        return Span(len(outline.text), len(outline.reply))
    own = outline.reply[: len(outline.text)]
    return Span(len(own) - len(own.lstrip()), len(own.rstrip()))


def may_quote_a_result(reply: Reply) -> bool:
    """Any call that `written_calls` reads has one of these keys."""
    return any("arguments" in result or "parameters" in result for result in reply.tool_results)


def _valid(body: str, max_depth: int) -> Any:
    try:
        return strict_json(body, max_depth)
    except ValueError:
        return None


def _bodies(text: str) -> list[str]:
    if text.startswith("<tool_call>") and text.endswith("</tool_call>"):
        return _BETWEEN_CALLS.split(text[11:-12])
    for opener in _OPENERS:
        text = text.removeprefix(opener)
    return [text] if text.endswith(("}", "]")) else []
