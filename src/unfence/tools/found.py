"""All the calls of a reply, in its text and from the service, and what is left beside them."""

from __future__ import annotations

import json
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace

from unfence.code.select.next_turn import next_turn
from unfence.data.coerce.coercer import needs_repairs
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.errors import Problem, ReplyError
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.reply.reasoning import without_markers
from unfence.reply.scan import outline_of
from unfence.result import PassedOver, Span, Trail
from unfence.tools import lost, native
from unfence.tools.find import Finder
from unfence.tools.json_calls import Broken, calls_in, read_json
from unfence.tools.written import Names, Page, WrittenCall

_DOUBT = (
    'this may or may not be a call; write a call as {"name": ..., "arguments": {...}} on a line of its own, '
    "and a mention in backticks"
)


@dataclass(slots=True)
class Found:
    outline: Outline
    """Of the reply's own text."""
    page: Page
    finder: Finder
    service_reasoning: str = ""

    @property
    def text(self) -> str:
        """Where calls stood in it, there is a line break."""
        if self.finder.prose == [""]:
            return ""
        before, last = self.prose()
        return f"{before}\n{last.strip()}".strip()

    def prose(self) -> tuple[str, str]:
        """The text before the last call, and what follows that call as it stands."""
        prose, reply = self.finder.prose, self.outline.reply
        asides = iter(self.outline.asides)
        aside = next(asides, None)
        parts: list[list[str]] = [[]]
        for piece in prose:
            if isinstance(piece, str):
                parts.append([piece])
                continue
            pos, end = piece
            while aside and aside.start < end:
                parts[-1].append(reply[pos : aside.start])
                pos = max(pos, aside.end)
                if aside.end > end:
                    break
                aside = next(asides, None)
            parts[-1].append(reply[pos:end])
        *earlier, last = ("".join(part).removeprefix("\ufeff") for part in parts)
        return "\n".join(filter(None, map(str.strip, earlier))), last

    @property
    def reasoning(self) -> str:
        outline, thought = self.outline, self.finder.thought
        if not (outline.asides or thought):
            return self.service_reasoning
        spans = [Span(each.start, each.end) for each in outline.asides if each.kind == "reasoning"]
        written = (
            without_markers(outline.reply[start:end]).strip()
            for start, end in filter(None, [*spans, thought])
        )
        return "\n".join(filter(None, [self.service_reasoning, *written]))

    def accept(self, outline: Outline, trail: Trail) -> None:
        """Adds to the trail what was done. Raises if a call is broken, or if one may have been lost."""
        page, finder = self.page, self.finder
        trail.repairs += page.repairs
        trail.passed_over += finder.passed_over
        if finder.runs:
            trail.span = Span(finder.runs[0].start, finder.runs[-1].end)
        fault = finder.fault
        if outline.cut and not isinstance(fault, Cut):
            fault = Cut(len(outline.reply), "the reply reached the token limit, perhaps before a call")
        elif outline.unknown_ending and not fault and not page.calls:
            fault = Cut(len(outline.reply), "the reply ended for an unknown reason, perhaps early")
        elif outline.lone_closer_end and not fault:
            fault = self._call_around(outline.lone_closer_end)
        if not fault and finder.runs and len(finder.prose) > 1:
            fault = self._call_in_a_later_turn()
        if fault:
            raise ReplyError(fault.kind, [self._problem(fault, outline.reply)], outline.reply)
        if page.repairs and not page.repair:
            cut = any(each.name == "missing_closer" for each in page.repairs)
            raise needs_repairs("truncated" if cut else "syntax", page.repairs, outline.reply)

    def refuse_doubt(self) -> None:
        """A model that marks its calls has made no other. Otherwise, text may be a call that was not read."""
        finder, text = self.finder, self.outline.text
        doubt = finder.doubt
        if doubt is None and not self.page.calls:
            doubt = lost.call_in_labels(self.page.names, text)
        if (doubt is None and len(finder.prose) < 2) or any(call.marked for call in self.page.calls):
            return
        if doubt is None and finder.runs:
            between = (piece for piece in finder.prose if isinstance(piece, Span))
            doubt = next(
                (at for piece in between if (at := lost.call_beside(text, *piece)) is not None), None
            )
        if doubt is not None:
            raise ReplyError("ambiguous", [Problem.at(self.outline.reply, doubt, _DOUBT)], self.outline.reply)

    def _problem(self, fault: Unreadable, reply: str) -> Problem:
        """With the name of the call that was being read, if it has one yet."""
        calls = self.page.calls
        if not calls or calls[-1].start < self.finder.read_to or fault is not self.finder.fault:
            return Problem.at(reply, fault.offset, fault.message)
        last = calls[-1]
        where = "after" if last.place.start < last.place.end <= fault.offset else "in"
        return Problem.at(reply, fault.offset, f"{fault.message} ({where} the call of {last.name[:80]})")

    def _call_in_a_later_turn(self) -> Unreadable | None:
        text, runs = self.outline.text, self.finder.runs
        # A reply may open by repeating the user's own turn.
        turn = next_turn(text[: runs[-1].start], [Span(0, len(text) - len(text.lstrip()) + 1), *runs])
        if turn is None:
            return None
        return Unreadable(turn, "this begins a turn of the user; send only your answer", "ambiguous")

    def _call_around(self, closer_end: int) -> Unreadable | None:
        """If the end of the reasoning may stand in an argument, what follows it may be a piece of that."""
        reply = self.outline.reply
        if reply.find("{", 0, closer_end) < 0 and reply.find("(", 0, closer_end) < 0:
            return None
        page = replace(self.page, text=reply, calls=[], repairs=[], next_closer=-1, tried_closer=-1)
        finder = Finder(Outline(reply, reply), page).find()
        spans = [*finder.runs, *([Span(finder.read_to, len(reply))] if isinstance(finder.fault, Cut) else [])]
        for start, end in spans:
            if start < closer_end <= end and page.calls and page.calls[-1].start >= start:
                return Unreadable(start, "the reasoning ends inside this call", "ambiguous")
        return None


def find_calls(outline: Outline, names: Names, reading: Reading, *, more_may_come: bool = False) -> Found:
    reply = outline.reply
    native_start = native.native_line_start(reply)
    end = len(reply) if native_start is None else native_start
    if native_start is not None and outline.asides and outline.asides[-1].end > end:
        outline = outline_of(reply[:end], "stop" if outline.finished else None, Trail())
    if outline.asides and outline.asides[-1].kind == "rest":
        end = min(end, outline.asides[-1].start)
    depth, repair = reading.limits.depth, reading.repair
    page = Page(reply[:end], names, depth, outline.finished, repair, more_may_come, [], [])
    found = Found(outline, page, Finder(outline, page).find())
    if len(page.calls) > 1 and any(call.fenced for call in page.calls):
        _drop_repeats(found, [call for call in page.calls if call.marked], only_fenced=True)
    if native_start is not None and not found.finder.fault:
        page.text = reply
        try:
            _add_native(found, native_start)
        except Unreadable as fault:
            found.finder.fault = fault
    return found


def _add_native(found: Found, start: int) -> None:
    page = found.page
    opening = start + len(native.OPENS)
    # The reasoning is our own JSON, so nothing in it is LaTeX to keep.
    line, _, reasoning = page.text[opening : -len(native.CLOSES)].rpartition(native.REASONING_KEY)
    with suppress(ValueError):
        if line and isinstance(said := json.loads(reasoning[:-1]), str):
            found.service_reasoning = said.strip()
    if not page.text.startswith(native.CALLS_KEY, opening + 1):
        return
    try:
        value, place = read_json(page, opening + 1 + len(native.CALLS_KEY), marked=False)
    except Broken as broken:
        raise broken.fault from None
    if (listed := calls_in(value, place, page, marked=True)) is None:
        raise Unreadable(start, "expected a list of calls")
    for call in listed[0]:
        call.in_json, call.marked = False, True
    _drop_repeats(found, listed[0], only_fenced=False)
    page.calls += listed[0]
    found.finder.runs.append(Span(start, len(page.text)))


def _drop_repeats(found: Found, made: list[WrittenCall], *, only_fenced: bool) -> None:
    """A call that was made, and is also shown in the text, is one call."""
    page = found.page

    def key(call: WrittenCall) -> tuple[str, str]:
        arguments = call.arguments
        with suppress(ValueError, TypeError, RecursionError):
            arguments = json.loads(arguments)
        return page.names.offered(call.name) or call.name, json.dumps(arguments, sort_keys=True)

    left = Counter(map(key, made)) if page.calls else Counter()
    kept = []
    for call in page.calls:
        if (call.fenced or not only_fenced) and left[spelt := key(call)]:
            left[spelt] -= 1
            span = Span(call.start, call.place.end)
            found.finder.passed_over.append(PassedOver(span, "shows a call that is also made", "repeat"))
        else:
            kept.append(call)
    page.calls = kept
