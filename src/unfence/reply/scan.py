"""The one scanner of a reply: what the model said to its reader, and what is known of how it ended."""

from __future__ import annotations

from dataclasses import dataclass

from unfence.errors import Problem, ReplyError
from unfence.reply.ending import ending_of
from unfence.reply.reasoning import find_unsaid, may_hold_markers
from unfence.reply.reply import Reply
from unfence.result import Span, Trail


@dataclass(frozen=True, slots=True)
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


def scan_reply(reply: str, finish_reason: str | None, trail: Trail, response: Reply | None = None) -> Scan:
    """Raises if the provider withheld the reply, or if the reasoning never closes."""
    ending = ending_of(finish_reason)
    if ending == "refused":
        raise ReplyError("refused", [Problem(f"the provider ended the reply with {finish_reason}")], reply)
    text = " " + reply[1:] if reply.startswith("\ufeff") else reply
    stopped, lone_closer_end = False, None
    if may_hold_markers(text):
        spans, stopped, lone_closer_end = find_unsaid(text, trail)
        text = _blanked(text, spans)
    cut = ending == "cut"
    finished = not cut and (stopped or ending == "finished")
    return Scan(reply, text, finished, cut, ending == "unknown" and not stopped, lone_closer_end, response)


def _blanked(text: str, spans: list[Span]) -> str:
    pieces: list[str] = []
    pos = 0
    for start, end in spans:
        pieces += text[pos:start], "\n".join(" " * len(line) for line in text[start:end].split("\n"))
        pos = end
    return "".join(pieces)
