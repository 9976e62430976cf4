"""Splits a reply into its calls, those of the service included, its text and its reasoning."""

from __future__ import annotations

import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from unfence.data.coerce.coercer import needs_repairs
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.place import Place
from unfence.errors import Problem, ReplyError
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.reply.prose import Prose
from unfence.reply.reasoning import Aside, without_markers
from unfence.reply.scan import blanked
from unfence.reply.service_record import places_of_arguments
from unfence.result import PassedOver, Span, Trail
from unfence.tools.call_group import CallGroup
from unfence.tools.candidates import CallScanner
from unfence.tools.json_calls import valid_json
from unfence.tools.raw_call import CallSource, RawCall, ToolNames
from unfence.tools.rules import call_in_unknown_form, doubt_about

_PIECE_OF_A_MARKER = re.compile(r"(?:<[\w|｜▁:=/]*+|\[[A-Z_]*+|\{)\s*+\Z")


class SplitReply:
    def __init__(self, outline: Outline, names: ToolNames, reading: Reading, *, more_may_come: bool = False):
        self._outline, self._names, self._repair = outline, names, reading.repair
        text = _where_calls_may_be(outline, by_channel=names.are_tools and not names.forced)
        keep_latex, own = reading.repair and not names.are_tools, outline.reply[: len(text)]
        depth = reading.limits.depth
        self._source = CallSource(own, names, depth, outline.finished, keep_latex, more_may_come, [])
        self.scanner = CallScanner(self._source, text).scan()
        self.from_service = self._service_calls()
        self.groups = [group for group in self.scanner.groups if not self._is_quotation(group)]
        if self.groups and (self.from_service or len(self.groups) > 1):
            self._drop_repeats()
        self._made = [group for group in self.groups if group.calls]
        self.calls = [call for group in self._made for call in group.calls] + self.from_service
        self.repairs = [repair for group in self._made for repair in group.repairs]

    @property
    def text(self) -> str:
        """Where calls stood in it, there is a line break."""
        before, last = self.prose()
        return f"{before}\n{last.strip()}".strip()

    def prose(self) -> tuple[str, str]:
        """The text before the last call, and what follows that call as it stands."""
        reply, end = self._outline.reply, self.scanner.read_to
        said = {group.start: group.said for group in self.groups}
        asides = (Span(each.start, each.end) for each in self._outline.asides)
        gaps = [*asides, *self.scanner.left_out, *(group.span for group in self.groups)]
        parts: list[list[str]] = [[]]
        pos = int(reply.startswith("\ufeff"))
        for start, stop in sorted(gap for gap in gaps if gap.start < end):
            parts[-1].append(reply[pos:start])
            pos = max(pos, stop)
            if start in said:
                parts += [said.pop(start)], []
        parts[-1].append(reply[pos:end])
        *earlier, last = map("".join, parts)
        return "\n".join(filter(None, map(str.strip, earlier))), last

    @property
    def reasoning(self) -> str:
        outline, thought = self._outline, self.scanner.thought
        spans = [*(each[:2] for each in outline.asides if each.kind == "reasoning"), *filter(None, [thought])]
        parts = [without_markers(outline.reply[start:end]) for start, end in spans]
        apart = outline.response.reasoning if outline.response else None
        return "\n".join(filter(None, map(str.strip, [apart or "", *parts])))

    def accept(self, trail: Trail) -> None:
        """Adds to the trail what was done. Raises if a call is broken, may be lost, or may not be meant."""
        reply, repairs = self._outline.reply, self.repairs
        trail.repairs += repairs
        trail.passed_over += self.scanner.passed_over
        if self._made:
            trail.span = Span(self._made[0].start, self._made[-1].end)
        if self.from_service:
            trail.span = Span(trail.span.start if trail.span else len(self._outline.text), len(reply))
        if fault := self._cut_short() or self._broken_call() or self._doubt():
            raise ReplyError(fault.kind, [Problem.at(reply, fault.offset, fault.message)], reply)
        if repairs and not self._repair:
            is_cut = any(each.name == "missing_closer" for each in repairs)
            raise needs_repairs("truncated" if is_cut else "syntax", repairs, reply)

    def _cut_short(self) -> Cut | None:
        outline, text = self._outline, self._source.text
        has_calls = self.calls or self.scanner.fault
        if outline.finished or isinstance(self.scanner.fault, Cut):
            return None
        if outline.cut if has_calls else outline.unknown_ending:
            return Cut(len(text), "the reply was ended early, perhaps before a call")
        after = max(self.groups[-1].end if self.groups else 0, len(text) - 40)
        if (self.groups or outline.cut) and _PIECE_OF_A_MARKER.search(outline.text, after):
            return Cut(len(text), "the reply stops inside what may be a call")
        return None

    def _broken_call(self) -> Unreadable | None:
        """With the name of the call that was being read, if it has one yet."""
        fault, group = self.scanner.fault, self.scanner.unfinished
        if fault and group and group.calls:
            last = group.calls[-1]
            where = "after" if last.place.start < last.place.end <= fault.offset else "in"
            fault.message += f" ({where} the call of {last.name[:80]})"
        return fault

    def _doubt(self) -> Unreadable | None:
        outline, made = self._outline, self._made
        if outline.lone_closer_end and (call := self._call_around(outline.lone_closer_end)):
            return Unreadable(call.start, "the reasoning ends inside this call", "ambiguous")
        if not (self.calls or self.scanner.groups):
            return call_in_unknown_form(self.scanner.text, outline, self._names)
        if copied := next(filter(self._stands_in_a_result, made), None):
            message = "this call is copied from the result of a tool; say in words what you make of it"
            return Unreadable(copied.start, message, "ambiguous")
        if not made or (len(self.groups) == 1 and self._is_whole(made[0])):
            return None
        idle = sorted([*self.scanner.left_out, *(each.span for each in {*self.groups} - {*made})])
        return doubt_about(made, replace(outline, text=blanked(outline.text, idle)), self._names)

    def _is_whole(self, group: CallGroup) -> bool:
        return not (self._outline.text[: group.start].strip() or self._outline.text[group.end :].strip())

    def _call_around(self, closer_end: int) -> CallGroup | None:
        """If the end of the reasoning may stand in an argument, what follows it may be a piece of that."""
        source = replace(self._source, next_closer=-1, tried_closer=-1)
        scanner = CallScanner(source, source.text).scan()
        if (cut := scanner.unfinished) and isinstance(scanner.fault, Cut):
            cut.end = len(source.text)
            scanner.groups.append(cut)
        around = (each for each in scanner.groups if each.calls and each.start < closer_end <= each.end)
        return next(around, None)

    def _is_quotation(self, group: CallGroup) -> bool:
        """With no words around it, or after words of intent, the model may as well be obeying the result."""
        if not self._stands_in_a_result(group) or self._is_whole(group):
            return False
        return not Prose(self._outline.text, 0, group.start).says("intent")

    def _stands_in_a_result(self, group: CallGroup) -> bool:
        response = self._outline.response
        if not (response and response.tool_results and group.calls) or group.form == "arguments":
            return False
        # A result is often JSON, in whose strings the markup has escapes.
        markup = self._source.text[group.start : group.end].strip()
        forms = {markup, json.dumps(markup)[1:-1], json.dumps(markup, ensure_ascii=False)[1:-1]}
        return any(form in result for result in response.tool_results for form in forms)

    def _service_calls(self) -> list[RawCall]:
        """They are in the reply's record, if the target wanted them there."""
        outline, calls = self._outline, []
        if outline.response and len(outline.text) < len(outline.reply):
            given = outline.response.calls
            for call, start in zip(given, places_of_arguments(outline.reply, given), strict=True):
                value, place = call.arguments, Place(start, start)
                if (body := call.arguments.strip()).startswith("{"):
                    with suppress(ValueError):
                        value, place = valid_json(self._source, body, start)
                calls.append(RawCall(call.name, start, value, place, call.id))
        return calls

    def _drop_repeats(self) -> None:
        """A call that a service set apart and also left in, or that is made and also shown, is one call."""
        marked = [group for group in self.groups if group.marked and not group.fenced]
        if self.from_service or 0 < len(marked) < len(self.groups):
            self._drop(marked, Counter(map(self._key, self.from_service)))
            made = Counter(map(self._key, chain(self.from_service, *(group.calls for group in marked))))
            self.groups = [group for group in self.groups if not group.shares_line]  # Mentions, then.
            self._drop([group for group in self.groups if group.fenced or not group.marked], made)

    def _drop(self, groups: list[CallGroup], made: Counter[tuple[str, str]]) -> None:
        for group in groups:
            calls, group.calls = group.calls, []
            for call in calls:
                if made[key := self._key(call)]:
                    made[key] -= 1
                    span = Span(call.start, call.place.end)
                    self.scanner.passed_over.append(PassedOver(span, "shows a call that is made", "repeat"))
                else:
                    group.calls.append(call)

    def _key(self, call: RawCall) -> tuple[str, str]:
        arguments = call.arguments or {}
        with suppress(ValueError, TypeError, RecursionError):
            arguments = json.loads(arguments)  # type: ignore[arg-type]
        return self._names.offered(call.name) or call.name, json.dumps(arguments, sort_keys=True)


def _where_calls_may_be(outline: Outline, *, by_channel: bool) -> str:
    """The model's turn, less the channel for the user, and with the tokens that begin a call put back."""
    pieces: list[str] = []
    pos, is_for_user = 0, False
    for start, end, kind in (*outline.asides, Aside(len(outline.text), 0, "rest")):
        part = outline.text[pos:start]
        pieces.append(" " * len(part) if is_for_user else part)
        if kind == "rest":
            break
        pieces.append((outline.reply if kind == "call" else outline.text)[start:end])
        pos, is_for_user = end, by_channel and kind == "answer"
    return "".join(pieces)[: len(outline.text)]
