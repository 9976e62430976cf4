"""Makes a reply's outline: sets aside what is not said to its reader, and notes how it ended."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from unfence.errors import Problem, ReplyError
from unfence.reply.outline import Outline
from unfence.reply.reasoning import Unsaid, find_unsaid, may_hold_markers
from unfence.reply.reply import Reply
from unfence.reply.service_record import has_record, split_record
from unfence.result import Trail
from unfence.wire.ending import AFTER_CALLS, ending_of


def outline_of(reply: str, finish_reason: str | None, trail: Trail, response: Reply | None = None) -> Outline:
    """Raises if the provider withheld the reply, or if the reasoning never closes."""
    ending = ending_of(finish_reason)
    if ending == "refused":
        raise ReplyError("refused", [Problem(f"the provider ended the reply with {finish_reason}")], reply)
    text = _without_bom(reply)
    if has_record(text):
        text, response = split_record(text, response)
    outline = Outline(reply, text, ending == "finished", ending == "cut", ending == "unknown")
    outline.response, outline.ends_in_calls = response, finish_reason in AFTER_CALLS
    if may_hold_markers(text):
        unsaid = find_unsaid(text)
        trail.passed_over += unsaid.passed_over
        if unsaid.open_from is not None:
            message = "the reasoning never ends, and no answer follows"
            raise ReplyError("truncated", [Problem.at(text, unsaid.open_from, message)])
        _set_aside(outline, unsaid)
    return outline


def outline_so_far(start: str) -> Outline:
    """The outline of a reply that is still arriving. Its text ends where more could change the reading."""
    outline = Outline(start, _without_bom(start))
    _set_aside(outline, unsaid := find_unsaid(outline.text, more_may_come=True))
    outline.text = outline.text[: unsaid.open_from]
    return outline


def _set_aside(outline: Outline, unsaid: Unsaid) -> None:
    outline.text = blanked(outline.text, unsaid.asides)
    outline.asides, outline.unknown_tokens = tuple(unsaid.asides), tuple(unsaid.unknown_tokens)
    outline.lone_closer_end = unsaid.lone_closer_end
    if unsaid.stopped:
        outline.finished, outline.unknown_ending = not outline.cut, False


def blanked(text: str, spans: Iterable[tuple[Any, ...]], filler: str = " ") -> str:
    """The text with the filler in place of the spans, which are in order. Offsets and lines are kept."""
    pieces: list[str] = []
    pos = 0
    for start, end, *_ in spans:
        lines = text[start:end].split("\n")
        pieces += text[pos:start], "\n".join([filler * len(line) for line in lines])
        pos = end
    pieces.append(text[pos:])
    return "".join(pieces)


def _without_bom(reply: str) -> str:
    return " " + reply[1:] if reply.startswith("\ufeff") else reply
