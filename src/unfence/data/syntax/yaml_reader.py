"""YAML as plain data with its places. The target gives the types, so `no` and `0150` may be strings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from unfence.data.syntax import elision
from unfence.data.syntax.escapes import may_hold_latex
from unfence.data.syntax.faults import Unreadable, too_deep
from unfence.data.syntax.place import Place
from unfence.data.syntax.tokens import refuse_thousands
from unfence.data.syntax.untyped import Wanted, add_member, refuse_placeholder
from unfence.data.values import show
from unfence.schema.shape import plain_name

_COLON = "\U0010fffd"
"""Stands for a colon inside a value, which models write and YAML forbids."""
_PLAIN_VALUE = re.compile(r"""(?m)^[ -]*+[^\s"'\[{#:][^\n:]*+: ++[^\s"'\[{|>&*!#][^\n]*+""")
_WORD_AND_COLON = re.compile(r"(?<!\w)(\w*+):(?=\s|\Z)")
_BRACKET = re.compile(r"[][{}]")
_MOST_BRACKETS = 50
"""The library's work for each token grows with the brackets that are open."""
_ODD_CHARACTER = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x85\u2028\u2029\\ud800-\\udfff]")
"""What YAML makes of `\\alpha`, `\\epsilon` or half of a character."""
_HASH = re.compile(r"(?:(?<=\s)|^)#[^\n]*+")
_NEXT_IS_KEY = re.compile(r"(?>(?:\s*+#[^\n]*+)*)\s*+[^\s-]")


def read_yaml(
    text: str, start: int, end: int, wanted: Wanted, names: frozenset[str], max_depth: int
) -> tuple[Any, Place]:
    """`names`: the plain names of all the target's keys. Raises `Unreadable`."""
    source = text[start:end]
    if _COLON in source:
        raise Unreadable(start + source.index(_COLON), "this is not a character")
    depths = accumulate(1 if each in "[{" else -1 for each in _BRACKET.findall(source))
    if max(depths, default=0) > _MOST_BRACKETS:
        raise Unreadable(start, f"YAML is nested more than {_MOST_BRACKETS} brackets deep", "too_large")

    def hide_colon(word: re.Match[str]) -> str:
        return word[0] if plain_name(word[1]) in names else word[1] + _COLON

    def hide_colons(line: re.Match[str]) -> str:
        key, colon, value = line[0].partition(":")
        return key + colon + _WORD_AND_COLON.sub(hide_colon, value)

    parsed = YAML(typ="base", pure=True).parse(_PLAIN_VALUE.sub(hide_colons, source))
    try:
        return _YamlBuilder(parsed, text, start, max_depth).document(wanted, end)
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "it holds something that YAML forbids"
        message = f"this is neither JSON nor valid YAML ({ascii(problem)[1:-1]})"
        raise Unreadable(start + (mark.index if mark else 0), message) from None


class _YamlBuilder:
    def __init__(self, parsed: Iterator[Any], text: str, offset: int, max_depth: int) -> None:
        self._events = parsed
        self._text = text
        self._offset = offset
        self._max_depth = max_depth
        self._read_to = offset

    def document(self, wanted: Wanted, end: int) -> tuple[Any, Place]:
        first = next((each for each in self._events if isinstance(each, events.NodeEvent)), None)
        if first is None:
            raise Unreadable(self._offset, "the block holds no value")
        self._read_to = self._offset + first.start_mark.index
        value, place = self._node(first, wanted, 0)
        self._pass_comments(end)
        for event in self._events:
            start = self._offset + event.start_mark.index
            if isinstance(event, events.DocumentEndEvent) and event.explicit:
                raise Unreadable(start, "dots stand for values; write them all")
            if isinstance(event, events.NodeEvent) and getattr(event, "value", None) != "":
                raise Unreadable(start, "a second answer starts here", "ambiguous")
        return value, place

    def _node(self, event: Any, wanted: Wanted, depth: int) -> tuple[Any, Place]:
        start = self._offset + event.start_mark.index
        if event.anchor or event.tag:
            raise Unreadable(start, "a value starts with &, * or !; put a string in double quotes")
        if isinstance(event, events.ScalarEvent):
            return self._scalar(event, wanted)
        if depth >= self._max_depth:
            raise too_deep(start, self._max_depth)
        is_list = isinstance(event, events.SequenceStartEvent)
        value: Any = [] if is_list else {}
        place = Place(start, start, [] if is_list else {})
        while not isinstance(part := next(self._events), events.CollectionEndEvent):
            if is_list:
                item, item_place = self._node(part, wanted.item(len(value)), depth + 1)
                value.append(item)
                place.parts.append(item_place)
            else:
                self._member(part, value, place, wanted, depth + 1)
        if is_list and value and self._text[place.parts[-1].start : place.parts[-1].end] == value[-1]:
            elision.check_last_item(value[-1], place.parts[-1].start)
        if event.flow_style:
            self._pass_comments(self._offset + part.start_mark.index)
            self._read_to = self._offset + part.end_mark.index
        place.end = self._read_to
        return value, place

    def _member(self, event: Any, value: dict[str, Any], place: Place, wanted: Wanted, depth: int) -> None:
        if not isinstance(event, events.ScalarEvent):
            raise Unreadable(self._offset + event.start_mark.index, "a key must be a string")
        self._scalar(event, Wanted.of())
        key = event.value.replace(_COLON, ":")
        add_member(value, place, key, *self._node(next(self._events), wanted.under(key), depth))

    def _scalar(self, event: Any, wanted: Wanted) -> tuple[Any, Place]:
        start, end = self._offset + event.start_mark.index, self._offset + event.end_mark.index
        text = event.value.replace(_COLON, ":")
        if not (text or event.style):
            if not wanted.takes("null") or wanted.takes("array") or _HASH.search(self._rest_of_line()):
                raise Unreadable(self._read_to, "a value is missing")
            return None, Place(self._read_to, self._read_to)
        self._pass_comments(start)
        raw = self._text[start:end].rstrip()
        self._read_to = end if event.style in ("|", ">") else start + len(raw)
        if event.style == '"' and (may_hold_latex(raw) or _ODD_CHARACTER.search(text)):
            raise Unreadable(start, "a backslash in this string must be doubled")
        place = Place(start, start + len(raw))
        return text if event.style else self._plain(text, place, wanted), place

    def _plain(self, text: str, place: Place, wanted: Wanted) -> Any:
        refuse_placeholder(text, place.start)
        refuse_thousands(self._text, place.end)
        if text.endswith(","):
            raise Unreadable(
                place.end - 1, "this comma may be part of the value; put a string in double quotes"
            )
        if wanted.needs_parts(text):
            raise Unreadable(place.start, f"got {show(text)}; expected {wanted.shapes[0].wanted}")
        value = wanted.typed(text)
        is_text = isinstance(value, str) and wanted.takes("string", "any")
        if is_text and self._rest_of_line().lstrip().startswith("#"):
            raise Unreadable(place.end, "# may start a comment or be text; put the string in double quotes")
        return value

    def _rest_of_line(self) -> str:
        return self._text[self._read_to : self._read_to + 80].partition("\n")[0]

    def _pass_comments(self, end: int) -> None:
        """A comment may remark on its line, or head a key. Any other may stand for items, or be text."""
        if self._text.find("#", self._read_to, end) < 0:
            return
        for match in _HASH.finditer(self._text, self._read_to, end):
            comment = elision.read_comment(match, 1, after_comma=False)
            if comment.is_remark and match[0][1:2].strip():
                raise Unreadable(comment.offset, "# starts a comment here; put the string in double quotes")
            if not comment.is_remark and not _heads_a_key(self._text, comment.offset, end):
                raise elision.left_out(comment.offset)


def _heads_a_key(text: str, comment: int, next_scalar: int) -> bool:
    gap = _NEXT_IS_KEY.match(text, comment, min(next_scalar + 1, comment + 2000))
    if gap is None or gap.end() <= next_scalar or text[next_scalar] == "`":
        return False
    return comment - text.rfind("\n", 0, comment) <= next_scalar - text.rfind("\n", 0, next_scalar)
