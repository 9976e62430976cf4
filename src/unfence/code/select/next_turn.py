"""Finds where a model, having answered, goes on to make up the user's next turn."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence

from unfence.result import Span

# These are the markers of prompt templates, which are the same whatever language is spoken.
_USER = re.compile(
    r"^[ \t]*+(?:(?:#{2,3}|@@) ?(?:Instruction|Human|User|Question)(?::|[ \r]*+$)|(?:Human|User|USER|Q):)"
    r"|\[INST\]",
    re.MULTILINE,
)
_MODEL = re.compile(
    r"^[ \t]*+(?:(?:#{2,3}|@@) ?(?:Response|Assistant|Answer)\b|(?:Assistant|ASSISTANT|AI|A):)|\[/INST\]",
    re.MULTILINE,
)


def next_turn(reply: str, code: Sequence[Span]) -> int | None:
    """Where the turn begins. None if there is none, or if the reply opens by repeating the user's own."""
    for marker in _USER.finditer(reply):
        before = bisect_right(code, marker.start(), key=lambda span: span.start)
        if not before:
            return None
        if code[before - 1].end <= marker.start():
            return marker.start() if _MODEL.search(reply, marker.end()) else None
    return None
