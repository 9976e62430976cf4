"""Finds where a model, having answered, goes on to make up the user's next turn."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable

from unfence.reply import phrases
from unfence.reply.patterns import lazy_regex
from unfence.result import Span

# The markers of prompt templates are the same whatever language is spoken.
_USER = lazy_regex(r"(?:#+|@@) ?(?:Instruction|Human|User|Question):?|(?:Human|User|USER|Q):")
_MODEL = lazy_regex(r"(?:#+|@@) ?(?:Response|Assistant|Answer):?|(?:Assistant|ASSISTANT|AI|A):")
_LABEL = lazy_regex(r"\n *+(?![a-z])((?:##++|@@) ?(\w++)(?:[:：]|(?= *+\r?\n))|(\w++)[:：])")


def next_turn(reply: str, spans: Iterable[Span]) -> int | None:
    """Where the turn begins. None if there is none, or if the reply opens by repeating the user's own."""
    # A line break to search for is much quicker than the start of a line.
    lines = "\n" + reply.replace("[INST]", "\nUser:").replace("[/INST]", "\nAI:   ")
    labels = list(_LABEL.finditer(lines))
    code = list(spans) if len(labels) > 1 else []
    for number, label in enumerate(labels[:-1], 1):
        if _is_of(label, _USER, "user_turn"):
            at = label.start() - reply.startswith("[INST]", label.start() - 1)
            before = bisect_right(code, at, key=lambda span: span.start)
            if not before:
                return None
            if code[before - 1].end <= at:
                return at if any(_is_of(each, _MODEL, "model_turn") for each in labels[number:]) else None
    return None


def _is_of(label: re.Match[str], markers: re.Pattern[str], purpose: str) -> bool:
    return bool(markers.fullmatch(label[1]) or phrases.says_only(purpose, label[2] or label[3]))
