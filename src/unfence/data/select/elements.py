"""The outermost elements of a reply: fields of the answer, a wrapper around it, or something else."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from unfence.data.select.candidate import Candidate, starts_line
from unfence.data.select.expected import Expected
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.place import Place
from unfence.data.syntax.tag_reader import OPENING_TAG, Element, Tags
from unfence.reply import phrases
from unfence.reply.outline import Outline
from unfence.reply.patterns import lazy_regex
from unfence.reply.scan import blanked
from unfence.result import Span

_OPENING_TAG = lazy_regex(OPENING_TAG)
_LOOSE_TAG = lazy_regex(r"<(?<!`<) ?(?P<name>[\w-]++)")
_MOST_WRAPPERS = 8
_UNFINISHED_TAG = lazy_regex(r"\s*+<[^<>]*+\Z")


class Elements:
    def __init__(
        self,
        outline: Outline,
        expected: Expected,
        max_depth: int,
        holds_one_value: Callable[[Span], bool],
        asides: list[Span],
    ) -> None:
        self._outline, self._expected, self._max_depth = outline, expected, max_depth
        self._holds_one_value = holds_one_value
        self._candidates: list[Candidate] = []
        self._asides = asides
        self._around: list[int] = []
        """The ends of the elements that the search is in."""
        self._siblings: list[Element] = []
        self._strays: list[Element] = []
        """The elements that are no part of an answer."""
        self._unclosed: re.Match[str] | None = None
        """A tag that starts a line and never closes, and so may have been cut."""

    @cached_property
    def _tags(self) -> Tags:
        # From the reply itself, since a field may be named like a tag for reasoning.
        return Tags(self._outline.reply, self._max_depth)

    def step_over(self, start: int) -> int:
        """Where the search goes on after the `<` at `start`: past an element, unless it is only a wrapper."""
        text = self._outline.text
        tag = _OPENING_TAG.match(text, start)
        # In a sentence, `<b>` and a space only name the tag.
        is_set_apart = starts_line(self._outline, start) or text.endswith((">", "> "), 0, start)
        if tag is None or (text.startswith((" ", "`"), tag.end()) and not is_set_apart):
            return start + 1
        element = self._tags.at.get(start)
        if element is None:
            return self._over_unclosed(tag) if is_set_apart else tag.end()
        self._around = [end for end in self._around if end > start] + [element.end]
        if len(self._around) > _MOST_WRAPPERS:
            return element.end
        if self._expected.outer.names(element.name):
            return self._over_field(element)
        return self._over_answer(element) or self._over_other(element, is_set_apart)

    def _over_field(self, element: Element) -> int:
        """A field such as `<answer>` may be a wrapper around the whole answer instead."""
        takes_container = self._expected.outer.under(element.name).takes("object", "array")
        if self._expected.is_answer_label(element.name) and not takes_container:
            if self._holds_one_value(element.content) and not self._has_fields():
                return element.content.start
            self._asides.append(element.content)
        self._siblings.append(element)
        return element.end

    def _over_answer(self, element: Element) -> int | None:
        """An element that holds the fields, or a scalar under a name such as `answer`."""
        expected, name = self._expected, element.name
        is_label, children = expected.is_answer_label(name), self._tags.children(element) or []
        read = partial(self._tags.read, element, expected.wanted)
        if self._holds_fields(element, children):
            candidate = self._add(element, element, read, {})
            if not (is_label or expected.wanted.takes("array")) and phrases.says_only("not_an_answer", name):
                candidate.fault = Unreadable(
                    element.start, f"<{name}> is no answer; give the answer by itself"
                )
        elif is_label and expected.takes_scalar and not (children or self._holds_one_value(element.content)):
            self._add(element, element, read, "")
        else:
            return None
        return element.end

    def _over_other(self, element: Element, is_set_apart: bool) -> int:
        holds_value = self._holds_one_value(element.content)
        if is_set_apart and not holds_value:
            self._strays.append(element)
        if not self._has_fields():
            has_one_child = len(self._tags.children(element) or ()) == 1
            if holds_value or has_one_child or self._expected.is_answer_label(element.name):
                return element.content.start
            self._asides.append(element.content)
        self._siblings.append(element)
        return element.end

    def candidates(self) -> list[Candidate]:
        if fields := self._fields():
            first, last = fields[0], fields[-1]
            read = partial(self._tags.record, fields, Place(first.start, last.end), self._expected.outer)
            record = self._add(first, last, read, {first.name: None})
            record.open_ended = True
            if missed := self._missed_field(fields):
                message = f"<{missed['name']}> cannot be read as a field; write the answer as JSON"
                record.fault = Unreadable(missed.start(), message)
        if self._candidates:
            latest = self._candidates[-1]
            if unclosed := self._unclosed or _UNFINISHED_TAG.match(self._outline.text, latest.span.end):
                latest.fault = self._never_closed(unclosed.start())
            elif stray := self._strays and self._stray_item():
                message = f"this <{stray.name}> does not fit the others; write the answer as JSON"
                latest.fault = Unreadable(stray.start, message)
        return self._candidates

    def _missed_field(self, fields: list[Element]) -> re.Match[str] | None:
        """A tag for one more key that is broken, or was taken for prose."""
        expected, given = self._expected, {each.name for each in fields}
        rest = blanked(self._outline.text, [(each.start, each.end) for each in fields])
        tags = (tag for tag in _LOOSE_TAG.finditer(rest) if tag["name"] not in given)
        tags = (tag for tag in tags if expected.outer.names(tag["name"]))
        return next((tag for tag in tags if not expected.is_answer_label(tag["name"])), None)

    def _stray_item(self) -> Element | None:
        """An element outside the answers that is named like a part of one, and so may be a further item."""
        spans = sorted(each.span for each in self._candidates)
        strays = set(self._strays)

        def is_part(element: Element) -> bool:
            after = bisect_left(spans, (element.start + 1,))
            return after > 0 and element.end <= spans[after - 1].end and element not in strays

        def is_wrapper(element: Element) -> bool:
            after = bisect_left(spans, (element.content.start,))
            return after < len(spans) and spans[after].start < element.end

        names = {each.name for each in self._tags.at.values() if is_part(each)}
        return next((each for each in self._strays if each.name in names and not is_wrapper(each)), None)

    def _has_fields(self) -> bool:
        return bool(self._siblings) and self._expected.outer.names(self._siblings[-1].name)

    def _over_unclosed(self, tag: re.Match[str]) -> int:
        text, name = self._outline.text, tag["name"]
        self._unclosed = self._unclosed or tag
        if not self._expected.outer.names(name) or self._expected.is_answer_label(name):
            return tag.end()
        span = Span(tag.start(), len(text))
        self._candidates.append(
            Candidate(span, {name: None}, Place(*span), fault=self._never_closed(span.start))
        )
        return span.end

    def _never_closed(self, offset: int) -> Unreadable:
        return (Unreadable if self._outline.finished else Cut)(offset, "a tag is never closed")

    def _holds_fields(self, element: Element, children: list[Element]) -> bool:
        if self._expected.wanted.takes("array"):
            children = [each for child in children for each in self._tags.children(child) or [child]]
        names = [child.name for child in children] + [each[1] for each in self._tags.attributes(element)]
        return any(map(self._expected.outer.names, names))

    def _fields(self) -> list[Element]:
        """The elements that are named for a key, with those that stand right beside them."""
        names = self._expected.outer.names
        if not any(names(each.name) for each in self._siblings):
            return []
        groups: list[list[Element]] = []
        for element in sorted([*self._siblings, *self._set_aside()], key=lambda each: each.start):
            if groups and self._tags.after_space(groups[-1][-1].end) == element.start:
                groups[-1].append(element)
            else:
                groups.append([element])
        return [each for run in groups if any(names(each.name) for each in run) for each in run]

    def _set_aside(self) -> list[Element]:
        """Fields such as `<reasoning>`, which the scanner took for reasoning as a whole."""
        text = self._outline.text
        fields = []
        end, reach = 0, self._siblings[-1].end
        for start in sorted(start for start in self._tags.at if text[start] == " "):
            if start >= end:
                if start > reach and start > self._tags.after_space(reach):
                    break
                element = self._tags.at[start]
                end, reach = element.end, max(reach, element.end)
                if self._expected.outer.names(element.name) and start >= (self._outline.lone_closer_end or 0):
                    fields.append(element)
        return fields

    def _add(self, first: Element, last: Element, read: Callable[[], Any], like: object) -> Candidate:
        candidate = Candidate.read_as("tags", Span(first.start, last.end), read, like)
        candidate.stands_alone = starts_line(self._outline, first.start)
        self._candidates.append(candidate)
        return candidate
