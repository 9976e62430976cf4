"""Arguments as elements that have the names of their keys, and that nest.

A list has `item` elements, or its own element several times.
"""

from __future__ import annotations

import re
from typing import Any

from unfence.data.syntax.faults import Cut, Unreadable, too_deep
from unfence.data.syntax.place import Place
from unfence.data.values import show
from unfence.schema.shape import ANY, Shape
from unfence.tools.literals import STOPS, refuse_second_value, so_far
from unfence.tools.raw_call import CallSource, RawCall, shape_at
from unfence.tools.tagged import typed, without_line_breaks


def read_nested_arguments(source: CallSource, call: RawCall, start: int, prefix: str, element: str) -> int:
    """Reads from the end of the call's opening tag to the end of its closing one."""
    shape = source.names.shape_of(call.name)
    return _NestedElements(source, prefix).children(call.arguments, call.place, shape, element, start, 1)


class _NestedElements:
    def __init__(self, source: CallSource, prefix: str) -> None:
        self._source = source
        self._prefix = prefix
        self._tag = re.compile(rf"{prefix}<(?P<closes>/?)(?P<key>[^<>\n]{{1,200}}+)>")

    def children(self, into: Any, place: Place, shape: Shape, name: str, pos: int, depth: int) -> int:
        """Returns the end of the element `name`."""
        if depth > min(self._source.max_depth, 200):
            raise too_deep(pos, depth - 1)
        while True:
            tag = self._next(self._tag, pos)
            if self._source.text[pos : tag.start()].strip():
                raise Unreadable(pos, f"{show(name)} has both text and elements")
            if tag["closes"]:
                place.end = tag.start()
                return _closing(tag, name).end()
            if type(into) is dict:
                pos = self._member(into, place, shape_at(shape, tag["key"]), tag, depth)
            elif tag["key"] == "item":
                pos = self._item(into, place, shape, tag, depth)
            else:
                raise Unreadable(tag.start(), f"expected an item of the list {show(name)}")

    def _member(
        self, into: dict[str, Any], place: Place, shape: Shape, tag: re.Match[str], depth: int
    ) -> int:
        key = tag["key"]
        is_list = re.compile(r"\s*+(?:\[|<item>|</)").match(self._source.text, tag.end())
        is_item = "array" in shape.kinds and not (self._prefix or is_list)
        if is_item and type(into.setdefault(key, [])) is list:
            items = place.parts.setdefault(key, Place(tag.end(), tag.end(), []))
            items.end = end = self._item(into[key], items, shape, tag, depth)
            return end
        earlier = [into[key]] if key in into else []
        end = self._element(into, place, key, shape, tag, depth)
        for first in earlier:
            refuse_second_value(self._source, key, first, into[key], tag.start())
        return end

    def _item(self, into: list[Any], place: Place, shape: Shape, tag: re.Match[str], depth: int) -> int:
        wanted = next(filter(None, (each.item(len(into)) for each in shape.alternatives)), ANY)
        into.append(None)
        place.parts.append(place)
        return self._element(into, place, -1, wanted, tag, depth)

    def _element(
        self, into: Any, parent: Place, step: Any, shape: Shape, tag: re.Match[str], depth: int
    ) -> int:
        text, start = self._source.text, tag.end()
        # With no prefix, only the schema tells the tags in a text from those of the call.
        is_text = not self._prefix and "string" in shape.kinds
        ends = re.compile(rf"<(?P<closes>/)(?P<key>{re.escape(tag['key'])})>") if is_text else self._tag
        try:
            following = self._next(ends, start)
        except Cut:
            into[step] = so_far(text[start:])
            raise
        if following["closes"]:
            into[step], parent.parts[step] = self._leaf(start, _closing(following, tag["key"]).start(), shape)
            return following.end()
        is_list = following["key"] == "item" and ("array" in shape.kinds or "object" not in shape.kinds)
        kind = list if is_list else dict
        into[step], parent.parts[step] = kind(), Place(start, start, kind())
        return self.children(into[step], parent.parts[step], shape, tag["key"], start, depth + 1)

    def _leaf(self, start: int, end: int, shape: Shape) -> tuple[Any, Place]:
        text = self._source.text
        is_container = "string" not in shape.kinds and {"array", "object"} & {*shape.kinds}
        if is_container and not text[start:end].strip():
            empty = list if "array" in shape.kinds else dict
            return empty(), Place(start, end, empty())
        if not self._prefix:
            start, end = without_line_breaks(text, start, end)
            if text.startswith("<![CDATA[", start):
                raise Unreadable(start, "write the text as it is, without CDATA", "ambiguous")
        return typed(self._source, start, end, shape)

    def _next(self, tags: re.Pattern[str], pos: int) -> re.Match[str]:
        if tag := tags.search(self._source.text, pos):
            return tag
        raise Cut(len(self._source.text), STOPS)


def _closing(tag: re.Match[str], name: str) -> re.Match[str]:
    if tag["key"] != name:
        raise Unreadable(tag.start(), f"expected the closing tag of {show(name)}")
    return tag
