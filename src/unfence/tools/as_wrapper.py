"""For a type or a JSON Schema, a call is a wrapper around the answer, and its name selects the member."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from unfence.data.coerce import wrappers
from unfence.data.coerce.coercer import needs_repairs
from unfence.data.reader import DataReader
from unfence.data.select.lone_scalars import whole_scalar
from unfence.data.syntax.place import Place
from unfence.data.values import show
from unfence.errors import Problem, ReplyError
from unfence.reply.call_keys import ARGUMENT_KEYS
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.reply.reply import Reply
from unfence.reply.scan import blanked
from unfence.reply.service_record import with_record
from unfence.result import PassedOver, Repair, Span, Trail
from unfence.schema.shape import Shape
from unfence.tools.json_calls import Placer
from unfence.tools.raw_call import RawCall, ToolNames, field_of
from unfence.tools.split import SplitReply

_FUNCTION = r"(?P<name>[a-z]++[_A-Z]\w++)"
_NAME_FIRST = re.compile(rf'(?:<|\{{\s*+"(?P<key>name|tool|function|action)": ?"){_FUNCTION}[>"]')
_NAME_BEFORE = re.compile(
    rf"(?:(?:\A|[\n<>\"*`:]) *+|\b(?=\w++\()){_FUNCTION}\W*+(?:\w*?name>\W*+)?"
    rf"(?:(?:[A-Za-z]++[ _])?(?i:{'|'.join(ARGUMENT_KEYS)})\W*+)?(?:json\s*+)?\Z"
)


def _records_listed_in(shape: Shape) -> list[Shape]:
    return [each.items for each in shape.alternatives if each.items and "object" in each.items.kinds]


class CallsAsWrappers:
    def __init__(self, reader: DataReader) -> None:
        self._reader = reader
        shape = reader.shape
        lists = _records_listed_in(shape)
        self._items = lists[0] if lists else None
        self._one = shape if "object" in shape.kinds or not lists else lists[0]
        """The shape of one call's arguments."""
        members = (member for each in (shape, *lists) for member in each.alternatives)
        named = {each.name: each for each in members if each.kind == "object" and each.name}
        self._names = ToolNames(named, answer=self._one)

    def text_of(self, reply: Reply) -> str | None:
        """A service's calls keep their names and their number, unless neither can matter."""
        names_matter = len(self._names.shapes) > 1 and reply.calls[0].name not in ("", "answer")
        if names_matter or len(reply.calls) > 1:
            return with_record(reply, reasoning=False)
        return "\n".join(filter(None, [reply.text, reply.calls[0].arguments]))

    def read(self, outline: Outline, reading: Reading, trail: Trail) -> Any:
        split = SplitReply(outline, self._names, reading)
        if self._are_data(split, outline):
            data = self._reader.read(outline, reading, trail)
            self._refuse_other_name(outline, trail)
            return data
        calls, reply = split.calls, outline.reply
        own = self._own(calls)
        beside = self._answer_beside(split, outline, reading)
        if beside and not own:
            trail.passed_over += (
                PassedOver(each.span, "calls another tool", "unlike_target") for each in split.groups
            )
            return self._reader.read(beside[0], reading, trail)
        self._refuse_other_tools(calls, reply)
        split.accept(trail)
        value = self._value(self._picked(calls, own, reading, trail, reply), outline, reading, trail)
        if beside and beside[1] != value and reading.pick == "auto":
            raise ReplyError(
                "ambiguous", [Problem("the reply has one answer in a call and another beside it")]
            )
        return value

    def _are_data(self, split: SplitReply, outline: Outline) -> bool:
        """Whether the calls are JSON that the reader of data takes as it is. True if there are none."""
        groups = [*split.groups, *filter(None, [split.scanner.unfinished])]
        calls = [call for group in groups for call in group.calls]
        if split.from_service:
            return False
        if not all(call.in_json for call in calls):
            string = whole_scalar(outline.text, self._reader.shape, repair=False)
            return string is not None and not string.repairs
        is_marked = any(each.marked and each.calls for each in split.groups)
        if outline.cut or "object" not in self._one.kinds or not is_marked:
            return True
        return not wrappers.is_call({"name": calls[0].name, "arguments": {}}, self._one)

    def _own(self, calls: list[RawCall]) -> list[RawCall]:
        named = [call for call in calls if self._names.offered(call.name)]
        return named or [call for call in calls if self._has_own_keys(call)]

    def _has_own_keys(self, call: RawCall) -> bool:
        return not isinstance(call.arguments, dict) or wrappers.is_whole(call.arguments, self._one)

    def _answer_beside(
        self, split: SplitReply, outline: Outline, reading: Reading
    ) -> tuple[Outline, Any] | None:
        prose = replace(outline, text=blanked(outline.text, (group.span for group in split.groups)))
        if "{" in prose.text and not split.scanner.fault:
            with suppress(ReplyError):
                return prose, self._reader.read(prose, reading, Trail())
        return None

    def _refuse_other_tools(self, calls: list[RawCall], reply: str) -> None:
        for call in calls if len(self._names.shapes) > 1 else ():
            if not (self._names.offered(call.name) or wrappers.unwrap(self._wrapped(call)[0], self._one)):
                raise self._no_tool(call.name, call.start, reply)

    def _refuse_other_name(self, outline: Outline, trail: Trail) -> None:
        """In a form of call that is not known, the arguments of another tool may fit a member."""
        if not trail.span or len(self._names.shapes) < 2:
            return
        text, start = outline.text, trail.span.start
        found = _NAME_FIRST.match(text, start) or _NAME_BEFORE.search(text, max(0, start - 200), start)
        if not found:
            return
        name, key = found["name"], found.groupdict().get("key")
        is_own = self._names.offered(name) or field_of(self._one, key or name)
        if not (is_own or wrappers.unwrap({"name": name, "arguments": {}}, self._one)):
            raise self._no_tool(name, found.start("name"), outline.reply)

    def _no_tool(self, name: str, start: int, reply: str) -> ReplyError:
        message = f"{show(name)} is not a tool; call one of {', '.join(map(show, self._names.shapes))}"
        return ReplyError("invalid", [Problem.at(reply, start, message)], reply)

    def _picked(
        self, calls: list[RawCall], own: list[RawCall], reading: Reading, trail: Trail, reply: str
    ) -> list[RawCall]:
        if self._items or len(calls) == 1:
            return calls
        rivals = own or calls
        if len(rivals) > 1 and reading.pick == "auto":
            problem = Problem.at(reply, rivals[1].start, f"got {len(rivals)} calls; make one")
            raise ReplyError("ambiguous", [problem], reply)
        largest = max(rivals, key=lambda call: len(repr(call.arguments)))
        picked = {"last": rivals[-1], "largest": largest}.get(reading.pick, rivals[0])
        spans = (Span(call.start, call.place.end) for call in calls if call is not picked)
        trail.passed_over += (PassedOver(span, "another call", "not_picked") for span in spans)
        return [picked]

    def _value(self, calls: list[RawCall], outline: Outline, reading: Reading, trail: Trail) -> Any:
        reply, placer = outline.reply, Placer(outline.reply, reading.limits.depth)
        for call in calls:
            call.arguments, call.place = placer.arguments(call, trail.repairs, keep_latex=reading.repair)
        value, place = self._joined(calls)
        answer = self._reader.coercer.coerce(value, place, reply, reading._replace(repair=True), trail)
        if calls[0].start >= len(outline.text):  # To take a service's own call apart is no repair.
            starts = {call.start for call in calls}
            trail.repairs[:] = [r for r in trail.repairs if r.name != "wrapper" or r.offset not in starts]
        elif value is calls[0].arguments:
            trail.repairs.append(Repair("wrapper", calls[0].start, ()))
        if trail.repairs and not reading.repair:
            raise needs_repairs("invalid", trail.repairs, reply)
        return answer

    def _joined(self, calls: list[RawCall]) -> tuple[Any, Place]:
        """For a list, calls are its items, unless one call holds it."""
        first = calls[0]
        if len(calls) == 1 and self._one is not self._items:
            return self._wrapped(first)
        if len(calls) == 1 and not (self._names.offered(first.name) or self._has_own_keys(first)):
            return first.arguments, first.place
        values, places = map(list, zip(*map(self._wrapped, calls), strict=True))
        return values, Place(places[0].start, places[-1].end, places)

    def _wrapped(self, call: RawCall) -> tuple[Any, Place]:
        """The call as fitting knows it. A target that would take that for data gets the arguments alone."""
        name, place = self._names.offered(call.name) or call.name, call.place
        for holder in ARGUMENT_KEYS:
            value = {"name": name, holder: call.arguments}
            if wrappers.is_call(value, self._one) and wrappers.unwrap(value, self._one):
                return value, Place(call.start, place.end, {"name": place, holder: place})
        return call.arguments, place
