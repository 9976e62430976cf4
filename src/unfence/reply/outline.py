"""The outline of a reply: its reasoning, other turns, markers, fenced blocks and prose.

It answers what every reader asks of a candidate: does it stand alone, what introduces it, what follows it,
and is it inside something. Each fact is worked out on first use and kept, and no question costs a pass over
the reply, so a reader may ask about every candidate.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from operator import attrgetter

from unfence.reply.fences import Block, fenced_blocks
from unfence.reply.lazy import lazy
from unfence.reply.patterns import lazy_regex
from unfence.reply.prose import Prose
from unfence.reply.reasoning import Aside
from unfence.reply.reply import Reply
from unfence.result import Span

_REACH = 400
"""How far along a line a question looks. A longer line is prose, whatever it holds."""
_BLANK_TO_LINE_END = lazy_regex(r"[^\S\n]*+(?:\n|\Z)")
_TAG = lazy_regex(r"<(?P<closes>/?)(?P<name>[^\W\d][\w-]*+)(?: [^<>\n]{0,200}+)?>")
_BACKTICKED = lazy_regex(r"`(?<!``)([^`\n]++)`(?!`)")
_OPENS_AT = attrgetter("with_fences.start")
_TEXT = lazy_regex(r"\S")


@dataclass  # Never changed, but a frozen one is slow to make.
class Outline:
    reply: str
    """The reply as it was passed."""
    text: str
    """The reply with its asides and a leading BOM blanked out. Offsets and lines are kept.

    It ends before the record of what the service set apart.
    """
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
    """Reasoning, other turns and markers: what is not said to the reader. In order."""
    ends_in_calls: bool = False
    """The finish reason says that the model called a tool."""
    unknown_tokens: tuple[Span, ...] = ()
    """Template tokens that are not known, outside strings and code. They are not blanked."""

    @lazy
    def blocks(self) -> list[Block]:
        """The fenced blocks, in order."""
        return fenced_blocks(self.text)

    @lazy
    def said(self) -> Span:
        """From the first character that is said to the last."""
        first = _TEXT.search(self.text)
        return Span(first.start(), len(self.text.rstrip())) if first else Span(0, 0)

    def prose(self) -> list[Prose]:
        """The stretches outside the blocks, in order: one more than there are blocks."""
        return self._stretches

    # Is it inside something?

    def block_at(self, offset: int) -> Block | None:
        """The block that an offset is in, its fences included."""
        index = bisect_right(self.blocks, offset, key=_OPENS_AT) - 1
        return self.blocks[index] if index >= 0 and offset < self.blocks[index].with_fences.end else None

    def block_filled_by(self, span: Span) -> Block | None:
        """The block that holds this and nothing else."""
        block = self.block_at(span.start)
        if block and self.is_blank(block.start, span.start) and self.is_blank(span.end, block.end):
            return block
        return None

    def with_fences(self, span: Span) -> Span:
        """The span, and the fences of the block that it fills."""
        block = self.block_filled_by(span)
        return block.with_fences if block else span

    def in_quotation(self, offset: int) -> bool:
        """On a line of a block quote, or between backticks."""
        before = self.line_before(offset)
        return before.lstrip().startswith(">") or before.replace("```", "").count("`") % 2 == 1

    def in_quotation_marks(self, offset: int) -> bool:
        before = self.line_before(offset)
        return before.count('"') % 2 == 1 or before.count("“") > before.count("”")

    def backticked(self, start: int) -> list[Span]:
        """What stands between single backticks and is more than a word, from an offset on."""
        return [Span(*match.span(1)) for match in _BACKTICKED.finditer(self.text, start) if " " in match[1]]

    def element_at(self, offset: int) -> str | None:
        """The name of the outermost element, such as `<example>`, whose content an offset is in."""
        index = bisect_right(self._elements, offset, key=lambda each: each[0].start) - 1
        return self._elements[index][1] if index >= 0 and offset < self._elements[index][0].end else None

    # Does it stand alone?

    def is_blank(self, start: int, end: int) -> bool:
        return _TEXT.search(self.text, start, end) is None

    def line_before(self, offset: int) -> str:
        """What stands on the line up to the offset."""
        return self.text[max(0, offset - _REACH) : offset].rpartition("\n")[2]

    def line_after(self, offset: int) -> str:
        return self.text[offset : offset + _REACH].partition("\n")[0]

    def starts_line(self, offset: int) -> bool:
        return not self.line_before(offset).strip()

    def ends_line(self, offset: int) -> bool:
        return _BLANK_TO_LINE_END.match(self.text, offset) is not None

    def stands_alone(self, span: Span) -> bool:
        """On lines of its own, or the whole of a block."""
        return (self.starts_line(span.start) and self.ends_line(span.end)) or bool(self.block_filled_by(span))

    def starts_with(self, span: Span) -> bool:
        return span.start <= self.said.start or self.with_fences(span).start <= self.said.start

    def ends_with(self, span: Span) -> bool:
        return span.end >= self.said.end or self.with_fences(span).end >= self.said.end

    def is_whole(self, span: Span) -> bool:
        """Nothing else is said, apart from fences around it."""
        return self.starts_with(span) and self.ends_with(span)

    # What introduces it, and what follows it?

    def before(self, span: Span, *, since: int = 0) -> Prose:
        """The prose that leads to a span, or to the block that it is in, from the block before."""
        block = self.block_at(span.start)
        end = block.with_fences.start if block else span.start
        index = bisect_left(self.blocks, end, key=_OPENS_AT) - 1
        return Prose(self.text, max(since, self.blocks[index].with_fences.end if index >= 0 else 0), end)

    def after(self, span: Span, *, until: int | None = None) -> Prose:
        """The prose that follows a span, or the block that it is in, up to the next block."""
        block = self.block_at(max(span.start, span.end - 1))
        start = block.with_fences.end if block else span.end
        end = self._stretches[bisect_left(self.blocks, start, key=_OPENS_AT)].end
        return Prose(self.text, start, end if until is None else min(end, until))

    @lazy
    def _elements(self) -> list[tuple[Span, str]]:
        closed: list[tuple[Span, str]] = []
        opened: dict[str, int] = {}
        for tag in _TAG.finditer(self.text):
            if not tag["closes"]:
                opened[tag["name"]] = tag.end()
            elif (start := opened.pop(tag["name"], None)) is not None:
                while closed and closed[-1][0].start >= start:
                    closed.pop()
                closed.append((Span(start, tag.start()), tag["name"]))
        return closed

    @lazy
    def _stretches(self) -> list[Prose]:
        stretches, start = [], 0
        for block in self.blocks:
            stretches.append(Prose(self.text, start, block.with_fences.start))
            start = block.with_fences.end
        return [*stretches, Prose(self.text, start, len(self.text))]
