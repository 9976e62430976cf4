"""Finds where a model, having answered, goes on to make up the user's next turn."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence

from unfence.result import Span

# These are the markers of prompt templates, which are the same whatever language is spoken.
_USER = re.compile(
    r"\n[ \t]*+(?:(?:#{2,3}|@@) ?(?:Instruction|Human|User|Question)(?::|[ \r]*+\n)|(?:Human|User|USER|Q):)"
    r"",
)
_MODEL = re.compile(
    r"\n[ \t]*+(?:(?:#{2,3}|@@) ?(?:Response|Assistant|Answer)\b|(?:Assistant|ASSISTANT|AI|A):)|\[/INST\]",
)


def next_turn(reply: str, code: Sequence[Span]) -> int | None:
    """Where the turn begins. None if there is none, or if the reply opens by repeating the user's own."""
    # A line break to search for is much quicker than the start of a line.
    lines = "\n" + reply.replace("[INST]", "\nUser:")
    for marker in _USER.finditer(lines):
        at = marker.start() - reply.startswith("[INST]", marker.start() - 1)
        before = bisect_right(code, at, key=lambda span: span.start)
        if not before:
            return None
        if code[before - 1].end <= at:
            return at if _MODEL.search(lines, marker.end()) else None
    return None
