"""Signed reasoning, kept for the next turn of a tool loop.

Anthropic, Gemini and the Responses API want it back beside the calls that it led to. A history in
OpenAI's chat form has no place for it, so it is found again by the first call's id.
"""

from __future__ import annotations

import re
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

from unfence.backends.messages import Message
from unfence.reply.reply import NativeCall

_MOST_TURNS = 1024
_UNGUESSABLE = re.compile(r"[A-Za-z0-9]{16}")  # Under "call_1", one conversation would get another's.
_KEPT: OrderedDict[tuple[str, str], list[dict[str, Any]]] = OrderedDict()


def remember(model: str, calls: Sequence[NativeCall], thoughts: list[dict[str, Any]]) -> None:
    if thoughts and calls and _UNGUESSABLE.search(id := calls[0].id or ""):
        _KEPT[model, id] = thoughts
        if len(_KEPT) > _MOST_TURNS:
            _KEPT.popitem(last=False)


def recalled(model: str, message: Message) -> list[dict[str, Any]]:
    calls = message.get("tool_calls")
    return _KEPT.get((model, str(calls[0].get("id"))), []) if calls else []
