"""A part of a reply that may be the answer."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from unfence.data.select.expected import Expected
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.place import Place
from unfence.data.syntax.tokens import INVISIBLE
from unfence.data.values import is_part
from unfence.reply.outline import Outline
from unfence.reply.patterns import lazy_regex
from unfence.result import Repair, Span

MOST_COMPARED = 20
"""Looking for a value among the parts of the answer costs a pass over it."""
_OPENING_MARK = lazy_regex(rf"(?:\A|```[\w-]*+|<\w++>)[\s{INVISIBLE}]*+\Z")
_KEY = lazy_regex(r"[\"'{\s](\w[\w -]{0,80}?)(?=\\?[\"']?\s?[:=])")


@dataclass(slots=True)
class Candidate:
    span: Span
    value: Any
    """Of a broken one, the part that was read."""
    place: Place
    repairs: list[Repair] = field(default_factory=list)
    fault: Unreadable | None = None
    stands_alone: bool = True
    """It is fenced or has its own lines."""
    labelled: bool = False
    """It follows a colon and ends its line."""
    like_prose: bool = False
    """`[1]` or `[]` in a sentence."""
    in_aside: bool = False
    """It stands in an element or a record that is not the answer."""
    open_ended: bool = False
    """No mark of its own shows where it ends."""

    @staticmethod
    def read_as(notation: str, span: Span, read: Callable[[], tuple[Any, Place]], like: object) -> Candidate:
        """`like` stands in for a value that cannot be read, and shows what it was meant to be."""
        candidate = Candidate(span, like, Place(*span), [Repair(notation, span.start)])
        try:
            candidate.value, candidate.place = read()
        except Unreadable as fault:
            candidate.fault = fault.with_traceback(None)
        return candidate

    def is_written_as(self, *notations: str) -> bool:
        return bool(self.repairs) and self.repairs[0].name in notations

    def is_closed(self, outline: Outline) -> bool:
        """A bracket, a quote, a tag or a fence shows that it is complete."""
        if self.open_ended or any(repair.name == "missing_closer" for repair in self.repairs):
            return False
        place, block = self.place, outline.block_at(self.span.start)
        return place.parts is not None or bool(
            place.body or place.end < self.span.end or (block and block.closed)
        )

    def resembles(self, expected: Expected, text: str) -> bool:
        if expected.resembles(self.value):
            return True
        if self.fault is None or not self.stands_alone:
            return False
        # What was read of a broken one may say nothing yet: its other keys, or its place, have to.
        return isinstance(self.fault, Cut) or not expected.keys.isdisjoint(_KEY.findall(text, *self.span))

    def corrections_among(self, others: list[Candidate], expected: Expected, text: str) -> list[Candidate]:
        """The later values that could take its place."""
        later = [each for each in others if each.span.start > self.span.start]
        return self.not_quoted_by([each for each in later if each._may_replace(self.value, expected, text)])

    def not_quoted_by(
        self, others: list[Candidate], may_quote: Callable[[Candidate], bool] = lambda _: True
    ) -> list[Candidate]:
        """The others, less those that only say a part of this value again."""
        return [
            each
            for at, each in enumerate(others)
            if at >= MOST_COMPARED or each.fault or not (may_quote(each) and is_part(each.value, self.value))
        ]

    def _may_replace(self, value: Any, expected: Expected, text: str) -> bool:
        if self.fault:
            return isinstance(value, dict) and not value.keys().isdisjoint(_KEY.findall(text, *self.span))
        if not (isinstance(self.value, list) and isinstance(value, list)):
            return not self.like_prose
        if self.value and value and (self.like_prose or expected.shape.kind != "any"):
            return {type(self.value[0]), type(value[0])} in ({type(value[0])}, {int, float})
        return not (self.like_prose and self.value)

    @property
    def may_only_contradict(self) -> bool:
        return self.like_prose or self.in_aside

    @property
    def is_empty(self) -> bool:
        if isinstance(self.value, dict):
            return all(part is None or part in ("", [], {}) for part in self.value.values())
        return isinstance(self.value, list) and not self.value

    @property
    def size(self) -> int:
        return self.span.end - self.span.start


def is_inside(offset: int, spans: list[Span]) -> bool:
    """Whether it is after the start of one of these, which are in order, and before its end."""
    index = bisect_left(spans, (offset,)) - 1
    return index >= 0 and offset < spans[index].end


def starts_line(outline: Outline, offset: int) -> bool:
    """Whether only space, a fence or a tag stands before the offset on its line."""
    if outline.text[offset - 1 : offset] == "\n":
        return True
    line = outline.line_before(offset)
    return not line or _OPENING_MARK.search(line, max(0, len(line.rstrip()) - 80)) is not None
