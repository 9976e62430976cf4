"""Makes a reply's outline: sets aside what is not said to its reader, and notes how it ended."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from unfence.errors import Problem, ReplyError
from unfence.reply.ending import AFTER_CALLS, ending_of
from unfence.reply.outline import Outline
from unfence.reply.reasoning import Aside, find_unsaid, may_hold_markers
from unfence.reply.reply import Reply
from unfence.result import Trail


def outline_of(reply: str, finish_reason: str | None, trail: Trail, response: Reply | None = None) -> Outline:
    """Raises if the provider withheld the reply, or if the reasoning never closes."""
    ending = ending_of(finish_reason)
    if ending == "refused":
        raise ReplyError("refused", [Problem(f"the provider ended the reply with {finish_reason}")], reply)
    text = _without_bom(reply)
    stopped, lone_closer_end = False, None
    asides: tuple[Aside, ...] = ()
    if may_hold_markers(text):
        unsaid = find_unsaid(text)
        trail.passed_over += unsaid.passed_over
        if unsaid.open_from is not None:
            message = "the reasoning never ends, and no answer follows"
            raise ReplyError("truncated", [Problem.at(text, unsaid.open_from, message)])
        stopped, lone_closer_end, asides = unsaid.stopped, unsaid.lone_closer_end, tuple(unsaid.asides)
        text = blanked(text, asides)
    cut = ending == "cut"
    finished = not cut and (stopped or ending == "finished")
    unknown = ending == "unknown" and not stopped
    return Outline(
        reply, text, finished, cut, unknown, lone_closer_end, response, asides, finish_reason in AFTER_CALLS
    )


def outline_so_far(start: str) -> Outline:
    """The outline of a reply that is still arriving. It ends where more text could change the reading."""
    text = _without_bom(start)
    unsaid = find_unsaid(text, more_may_come=True)
    text = blanked(text, unsaid.asides)[: unsaid.open_from]
    return Outline(
        start[: len(text)],
        text,
        unsaid.stopped,
        False,
        False,
        unsaid.lone_closer_end,
        None,
        tuple(unsaid.asides),
    )


def blanked(text: str, spans: Iterable[tuple[Any, ...]]) -> str:
    """The text with spaces in place of the spans, which are in order. Offsets and lines are kept."""
    pieces: list[str] = []
    pos = 0
    for start, end, *_ in spans:
        lines = text[start:end].split("\n")
        pieces += text[pos:start], "\n".join([" " * len(line) for line in lines])
        pos = end
    pieces.append(text[pos:])
    return "".join(pieces)


def _without_bom(reply: str) -> str:
    return " " + reply[1:] if reply.startswith("\ufeff") else reply
