"""Text under marked keys is an object: `**Key:** value`, `## Key` and DSPy's `[[ ## key ## ]]`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

from unfence.data.select.candidate import Candidate
from unfence.data.select.expected import Expected
from unfence.data.select.points import is_offered, read_points
from unfence.data.select.tables import tables
from unfence.data.select.yaml_records import key_lines
from unfence.data.syntax.faults import Unreadable
from unfence.data.syntax.place import Place
from unfence.data.syntax.table_reader import HEADER
from unfence.data.syntax.untyped import POINT, Wanted, add_member, is_sentence, read_text, stripped
from unfence.reply.outline import Outline
from unfence.reply.patterns import lazy_regex
from unfence.result import Span

# Keys of one object have the same `form`: the level of a heading, or the indent and bullet of a bold key.
_KEYS = {
    "field_markers": lazy_regex(r"(?P<form>)\[\[ ## (?P<key>\w++) ## \]\]"),
    "headings": lazy_regex(r"(?m)^(?P<form>#{1,6}) ++(?:\d++[.)] )?\**+(?P<key>[^\n:：*]{1,60}+)[:：*]*+"),
    "bold_keys": lazy_regex(
        r"""^ (?P<form> [ \t]*+ (?:[-*][ ]++)? ) (?:\d++[.)][ ])?
            \*\* (?P<key> [^\n*:：]{1,60}+ ) (?: [:：]\*\* | \*\*[ ]?[:：] | \*\*(?=\r?$) )""",
        re.MULTILINE | re.VERBOSE,
    ),
}
_BOLD_IN_LINE = lazy_regex(r"\*\*(?P<key>[^\n*:：]{1,60}+)(?:[:：]\*\*|\*\*[:：])")
_DIVIDER = lazy_regex(r"(?m)^(?:(?P<level>#{1,6}) |(?:-{3,}|\*{3,})\r?$)")
_PARAGRAPH = lazy_regex(r"\n(?P<gap>[^\S\n]*+\n)?(?=[^\W\d]|\*\S|\()")


def sections(outline: Outline, expected: Expected) -> Iterator[Candidate]:
    """Two of the target's keys are needed, and all that it requires. One marker is enough."""
    wanted = expected.wanted
    for notation, pattern in _KEYS.items():
        marks = _of_one_object(list(pattern.finditer(outline.text)), outline, wanted)
        keys = [key for mark in marks if wanted.names(key := wanted.key_for(mark["key"]))]
        if not marks or (notation != "field_markers" and not (len(keys) > 1 and wanted.has_required(keys))):
            continue
        candidate = _Sections(outline, wanted, notation, marks).candidate(keys)
        # Points with bold keys often explain what the keys mean.
        if not marks[0]["form"].strip("# \t") or is_offered(candidate.span, outline, expected):
            yield candidate
            return


def _of_one_object(marks: list[re.Match[str]], outline: Outline, wanted: Wanted) -> list[re.Match[str]]:
    first = next((mark for mark in marks if wanted.names(wanted.key_for(mark["key"]))), None)
    block = first and outline.block_at(first.start())
    return [m for m in marks if first and m["form"] == first["form"] and outline.block_at(m.start()) is block]


class _Sections:
    def __init__(self, outline: Outline, wanted: Wanted, notation: str, marks: list[re.Match[str]]) -> None:
        self._outline, self._wanted, self._notation, self._marks = outline, wanted, notation, marks
        block = outline.block_at(marks[0].start())
        self._limit = block.end if block else outline.said.end

    def candidate(self, keys: list[str]) -> Candidate:
        ends = [mark.start() for mark in self._marks[1:]] + [self._limit]
        all_keys = {each.keys[0] for shape in self._wanted.shapes for each in shape.fields}
        # Another key is a remark, unless it may hold a field that is missing.
        kept = [
            (mark, self._body(mark, end))
            for mark, end in zip(self._marks, ends, strict=True)
            if (key := self._wanted.key_for(mark["key"])) in keys
            or not (all_keys.issubset(keys) or key == "completed" or self._outline.is_blank(mark.end(), end))
        ]
        span = stripped(self._outline.text, Span(kept[0][0].start(), kept[-1][1].end))
        candidate = Candidate.read_as(
            self._notation, span, partial(self._read, kept, span), dict.fromkeys(keys)
        )
        candidate.span = Span(span.start, candidate.place.end)
        candidate.open_ended = self._marks[-1]["key"] != "completed"
        if not candidate.open_ended:
            candidate.span = Span(span.start, self._marks[-1].end())
        return candidate

    def _body(self, mark: re.Match[str], end: int) -> Span:
        """Up to the next key, or to a rule or a heading that is not below the key's own level."""
        level = mark["form"].count("#") or 6
        dividers = _DIVIDER.finditer(self._outline.text, mark.end(), end)
        for divider in dividers if self._notation != "field_markers" else ():
            ends_it = len(divider["level"]) <= level if divider["level"] else self._ends_at_rule(divider, end)
            if ends_it and not self._outline.block_at(divider.start()):
                return Span(mark.end(), divider.start())
        return Span(mark.end(), end)

    def _ends_at_rule(self, rule: re.Match[str], end: int) -> bool:
        return end == self._limit or self._outline.is_blank(rule.end(), end)

    def _read(self, kept: list[tuple[re.Match[str], Span]], span: Span) -> tuple[Any, Place]:
        value: dict[str, Any] = {}
        place = Place(*span, {})
        for mark, body in kept:
            key = self._wanted.key_for(mark["key"])
            body = self._without_remarks(mark, body, self._wanted.under(key))
            add_member(value, place, key, *self._value(body, self._wanted.under(key)))
            place.end = body.end
        self._refuse_doubtful_remarks([mark for mark, _ in kept], value)
        text = self._outline.text[span.start : span.end]
        for other in chain(key_lines(text), _BOLD_IN_LINE.finditer(text)):
            if self._wanted.names(other["key"]) and self._wanted.key_for(other["key"]) not in value:
                raise Unreadable(span.start + other.start("key"), "this key is not written like the others")
        return value, place

    def _refuse_doubtful_remarks(self, kept: list[re.Match[str]], value: dict[str, Any]) -> None:
        """`**Final score:**` may correct `**Score:**`, and `**However:**` go on with the text above it."""
        is_after_text, offsets = False, {mark.start() for mark in kept}
        for mark in self._marks:
            key = self._wanted.key_for(mark["key"])
            if mark.start() in offsets:
                is_after_text = (
                    isinstance(value[key], str) and is_sentence(value[key]) and mark is not kept[-1]
                )
            elif mark.start() > kept[0].start() and key != "completed":
                if (is_after_text and self._notation == "bold_keys") or self._wanted.names(
                    key.rpartition(" ")[2]
                ):
                    raise Unreadable(
                        mark.start("key"), "this may belong to another key; write the answer as JSON"
                    )

    def _without_remarks(self, mark: re.Match[str], body: Span, wanted: Wanted) -> Span:
        """No mark shows where the last value ends, or whether a paragraph belongs to a short bold one."""
        outline, is_last = self._outline, body.end == self._limit
        start, end = stripped(outline.text, body)
        if start == end and (is_last or not wanted.takes("string", "null")):
            raise Unreadable(mark.start("key"), "a value is missing")
        further = (
            self._further_paragraph(mark, start, end) if is_last or self._notation == "bold_keys" else None
        )
        if further is None:
            return Span(start, end)
        first = stripped(outline.text, Span(start, further.start()))
        if self._is_text(first, wanted):
            is_certain, value = not is_last, Span(start, end)
        else:
            has_number = any(map(str.isdigit, outline.text[further.end() : end]))  # It may correct the value.
            is_certain, value = is_last and bool(further["gap"]) and not has_number, first
        if not is_certain:
            raise Unreadable(further.end(), "this may be more of the value above; write the answer as JSON")
        return value

    def _further_paragraph(self, mark: re.Match[str], start: int, end: int) -> re.Match[str] | None:
        outline, is_inline = self._outline, not self._outline.ends_line(mark.end())
        breaks = (each for each in _PARAGRAPH.finditer(outline.text, start, end) if each["gap"] or is_inline)
        block = outline.block_at(mark.start())
        return next((each for each in breaks if outline.block_at(each.start()) is block), None)

    def _is_text(self, paragraph: Span, wanted: Wanted) -> bool:
        """Whether the value may be prose of several paragraphs."""
        is_long = self._notation != "bold_keys" or is_sentence(self._outline.text[slice(*paragraph)])
        return is_long and wanted.takes("string", "any")

    def _value(self, body: Span, wanted: Wanted) -> tuple[Any, Place]:
        text = self._outline.text
        if wanted.takes("array", "any") and self._outline.starts_line(body.start):
            line_start = body.start - len(self._outline.line_before(body.start))
            lines = list(POINT.finditer(text, line_start, body.end))
            if lines and (lines[0].end("indent"), lines[-1].end()) == body:
                return read_points(text[: body.end], lines, wanted)
            table = HEADER.match(text, line_start) and next(
                tables(self._outline, wanted.item(0), line_start), None
            )
            if table and table.span == body and not table.fault:
                return table.value, table.place
        return read_text(text, body, wanted)
