"""Notations without types. Their scalars are text until the target says what is wanted."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from unfence.data.syntax.faults import Unreadable, given_twice
from unfence.data.syntax.place import Place
from unfence.data.values import same_value, show
from unfence.reply.patterns import lazy_regex
from unfence.result import Span
from unfence.schema.shape import ANY, Shape, plain_name

POINT = lazy_regex(
    r"(?m)^(?P<indent>[ \t]*+)(?:(?P<bullet>[-*+•])|(?P<number>[0-9]{1,4})[.)])[ \t]++(?P<text>\S.*+)"
)
_NUMBER = lazy_regex(r"-?(?:0|[1-9][0-9]{0,399})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_PLACEHOLDER = lazy_regex(r"\.\.\.|…|<[\w -]++>")
_BLANK_TO_FILL = lazy_regex(r"\[[^\W\d][\w ]++\]")
_SENTENCE = lazy_regex(r"(?s).{40}|.*[.!?,:;。！？]\Z")
_MARKED = lazy_regex(r"\*\*([^*\n]++)\*\*|`([^`\n]++)`")
_NOT_A_LETTER = lazy_regex(r"[\W_]++")
_NULLS = ("null", "Null", "NULL", "~")
_TRUTHS = {"true": True, "false": False}


def stripped(text: str, span: Span) -> Span:
    part = text[span.start : span.end].lstrip()
    start = span.end - len(part)
    return Span(start, start + len(part.rstrip()))


def unmarked(text: str, span: Span) -> Span:
    """Without white space, and without the bold or the backticks that enclose all of it."""
    span = stripped(text, span)
    marked = _MARKED.fullmatch(text, *span)
    return Span(*marked.span(marked.lastindex or 0)) if marked else span


def read_text(text: str, span: Span, wanted: Wanted) -> tuple[Any, Place]:
    """A cell, a point or a section of Markdown as a value. Raises `Unreadable`."""
    start, end = unmarked(text, span)
    raw = text[start:end].replace("\r\n", "\n")
    refuse_placeholder(raw, start)
    if raw.startswith("~~") or (_BLANK_TO_FILL.fullmatch(raw) and not wanted.takes("array")):
        raise Unreadable(start, f"{show(raw)} is not a value; write the value itself")
    if wanted.needs_parts(raw) and not raw.startswith("```"):
        raise Unreadable(start, f"got {show(raw)}; expected {wanted.shapes[0].wanted}")
    return wanted.typed(raw), Place(start, end)


def is_sentence(text: str) -> bool:
    """Whether the paragraph after this text could be more of it."""
    return _SENTENCE.match(text) is not None


def add_member(value: dict[str, Any], place: Place, key: str, item: Any, item_place: Place) -> None:
    if key in value and not same_value(value[key], item):
        raise given_twice(item_place.start, key)
    value[key], place.parts[key] = item, item_place


def refuse_placeholder(text: str, offset: int) -> None:
    if _PLACEHOLDER.fullmatch(text):
        raise Unreadable(offset, f"{show(text)} is not a value; write the value itself")


@dataclass(frozen=True, slots=True)
class Wanted:
    """The shapes that a part of the answer may have. None of them is a union."""

    shapes: tuple[Shape, ...]

    @staticmethod
    def of(*shapes: Shape | None) -> Wanted:
        members = (each for shape in shapes if shape for each in shape.alternatives)
        return Wanted(tuple(dict.fromkeys(members)) or (ANY,))

    def takes(self, *kinds: str) -> bool:
        return any(shape.kind in kinds for shape in self.shapes)

    @property
    def has_fields(self) -> bool:
        return any(shape.fields for shape in self.shapes)

    def names(self, key: str) -> bool:
        name = plain_name(key)
        return any(name in shape.by_plain_name for shape in self.shapes)

    def key_for(self, label: str) -> str:
        """The key that a heading such as `Unit price ($)` stands for, or else the heading."""
        keys = [key for shape in self.shapes for key in shape.by_key]
        letters = _NOT_A_LETTER.sub("", label).casefold()
        alike = {key for key in keys if _NOT_A_LETTER.sub("", key).casefold() == letters}
        return alike.pop() if len(alike) == 1 else label.strip()

    def has_required(self, keys: Iterable[str]) -> bool:
        names = set(map(plain_name, keys))
        return any(
            all(plain_name(field.keys[0]) in names for field in shape.fields if field.required)
            for shape in self.shapes
            if shape.fields
        )

    def under(self, key: str) -> Wanted:
        """One item may stand for a list, and a key that is not known may be a wrapper."""
        name = plain_name(key)
        shapes = self.shapes + Wanted.of(*(shape.items for shape in self.shapes)).shapes
        fields = (shape.by_key.get(key) or shape.by_plain_name.get(name) for shape in shapes)
        own = [each.shape for each in fields if each] or [each.values for each in shapes if each.values]
        return Wanted.of(*own or (ANY, *(each for each in self.shapes if each.kind in ("object", "array"))))

    def item(self, index: int) -> Wanted:
        """A list may stand for an object that holds one."""
        held = Wanted.of(*(shape.fields[0].shape for shape in self.shapes if len(shape.fields) == 1))
        lists = (shape for shape in self.shapes + held.shapes if shape.kind == "array")
        return Wanted.of(*(shape.item(index) for shape in lists))

    def needs_parts(self, text: str) -> bool:
        """Whether text stands where a list or an object should. `a, b` and `none` are no list of one."""
        only_containers = all(shape.kind in ("array", "object", "null") for shape in self.shapes)
        return only_containers and self.typed(text) is not None and not text.lstrip().startswith(("{", "["))

    def typed(self, text: str) -> Any:
        """What unquoted text means here. What stays text may still be converted when it is fitted."""
        if any(text in shape.options for shape in self.shapes):
            return text
        if text in _NULLS or (text == "None" and self.takes("null")):
            return None
        if not text:
            return "" if self.takes("string") and not self.takes("null") else None
        if text.lower() in _TRUTHS and self.takes("boolean", "enum", "any"):
            return _TRUTHS[text.lower()]
        return self._number(text) if self.takes("integer", "number", "enum", "any") else text

    def _number(self, text: str) -> Any:
        number = _NUMBER.fullmatch(text)
        if number and not number.lastindex:
            return int(text)
        is_float = (
            number and math.isfinite(float(text)) and (self.takes("number") or not self.takes("string"))
        )
        return float(text) if is_float else text
