"""The one scanner of a reply: what the model said to its reader, and what is known of how it ended."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from unfence.errors import Problem, ReplyError
from unfence.reply.ending import AFTER_CALLS, ending_of
from unfence.reply.reasoning import Aside, find_unsaid, may_hold_markers
from unfence.reply.reply import Reply
from unfence.result import Trail


@dataclass(slots=True)  # Never changed, but a frozen one is slow to make.
class Scan:
    reply: str
    """The reply as it was passed."""
    text: str
    """The reply with reasoning, stop tokens and a leading BOM blanked out. Offsets and lines are kept."""
    finished: bool = False
    """There is evidence that the model had finished: its finish reason, or a leaked stop token."""
    cut: bool = False
    """The finish reason says that the reply was cut off."""
    unknown_ending: bool = False
    """The finish reason is a word that is not known, so an answer with no closing mark may be cut."""
    lone_closer_end: int | None = None
    """Where the reasoning ends, if the prompt had opened it."""
    response: Reply | None = None
    """The service's reply, with the calls and the reasoning that it set apart."""
    asides: tuple[Aside, ...] = ()
    """What was blanked out, in order."""
    ends_in_calls: bool = False
    """The finish reason says that the model called a tool."""


def scan_reply(reply: str, finish_reason: str | None, trail: Trail, response: Reply | None = None) -> Scan:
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
    return Scan(
        reply, text, finished, cut, unknown, lone_closer_end, response, asides, finish_reason in AFTER_CALLS
    )


def scan_so_far(start: str) -> Scan:
    """The scan of a reply that is still arriving. It ends where more text could change the reading."""
    text = _without_bom(start)
    unsaid = find_unsaid(text, more_may_come=True)
    text = blanked(text, unsaid.asides)[: unsaid.open_from]
    return Scan(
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
