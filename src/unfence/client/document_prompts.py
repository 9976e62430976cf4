"""The words around a document: for the model, and for the user when its parts disagree."""

from __future__ import annotations

import json
import re

from unfence.documents.document import Document
from unfence.documents.joining import PartAnswer, leaves, plain
from unfence.errors import Path, format_path, sendable
from unfence.result import Span
from unfence.wire.history import Message, with_note

_ONE_PART = (
    "That is one part of a longer document. Answer from this part alone. "
    "For what it does not say, give null or an empty list."
)
_AROUND_A_VALUE = 300
_AROUND_IN_A_MESSAGE = 40


def about(task: list[Message], text: str, *, is_whole: bool) -> list[Message]:
    """It names no place, so that the cache still has a part that has only moved."""
    shown = f"The text:\n{fenced(text)}"
    return with_note(task, shown if is_whole else f"{shown}\n{_ONE_PART}")


def to_settle(task: list[Message], path: Path, passages: list[str]) -> list[Message]:
    shown = "\n\n".join(f"Passage {number}:\n{fenced(each)}" for number, each in enumerate(passages, 1))
    asked = format_path(path) if path else "the answer"
    return with_note(
        task,
        f"{shown}\nThese passages of one document, in its order, seem to disagree on {asked}. "
        "Give the value that holds for the whole document, or null if they do not settle it.",
    )


def passage(document: Document, rival: PartAnswer, around: int = _AROUND_A_VALUE) -> str:
    """The whole part, for a value that does not stand in it."""
    start, end = _place_of(rival) or rival.part
    return document.text[max(start - around, rival.part.start) : min(end + around, rival.part.end)]


def disagreement(document: Document, rivals: list[PartAnswer]) -> str:
    lines = ["the document's parts disagree"]
    for rival in rivals:
        place, value = _place_of(rival), json.dumps(plain(rival.tree), ensure_ascii=False)
        words = " ".join(passage(document, rival, _AROUND_IN_A_MESSAGE).split())
        lines.append(f"{value} at {document.where(place or rival.part)}" + f": …{words}…" * bool(place))
    return "\n    ".join(lines)


def _place_of(rival: PartAnswer) -> Span | None:
    places = [leaf.place for _, leaf in leaves(rival.tree) if leaf.place]
    return Span(min(places).start, max(end for _, end in places)) if places else None


def fenced(text: str) -> str:
    """With more backticks than any in the text, so that the text cannot close the block."""
    fence = "`" * (1 + max(map(len, re.findall("```+", text)), default=2))
    return f"{fence}\n{sendable(text)}\n{fence}"
