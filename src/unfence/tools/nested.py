"""Arguments as elements that have the names of their keys, and that nest. A list has `item` elements."""

from __future__ import annotations

import re
from typing import Any

from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.place import Place
from unfence.data.values import show
from unfence.schema.shape import ANY, Shape
from unfence.tools.literals import refuse_second_value, so_far
from unfence.tools.tagged import typed
from unfence.tools.written import Page, WrittenCall, shape_at


def read_nested_arguments(page: Page, call: WrittenCall, start: int, prefix: str) -> int:
    """Reads from the end of the call's head, and returns where its closing marker stands."""
    elements = _Elements(page, re.compile(rf"{prefix}<(?P<closes>/?)(?P<key>[^<>\n]{{1,200}}+)>"))
    shape = page.names.shape_of(call.name)
    return elements.children(call.arguments, call.place, shape, "invoke", start, 1).start()


class _Elements:
    def __init__(self, page: Page, tag: re.Pattern[str]) -> None:
        self._page = page
        self._tag = tag

    def children(
        self, into: Any, place: Place, shape: Shape, name: str, pos: int, depth: int
    ) -> re.Match[str]:
        """Returns the closing tag of the element `name`."""
        page, text = self._page, self._page.text
        if depth > min(page.max_depth, 200):
            raise Unreadable(pos, f"nested more than {depth - 1} levels deep", "too_large")
        while True:
            tag = self._next_tag(pos)
            if text[pos : tag.start()].strip():
                raise Unreadable(pos, f"{show(name)} has both text and elements")
            if tag["closes"]:
                place.end = tag.start()
                return _closing(tag, name)
            if type(into) is list:
                if tag["key"] != "item":
                    raise Unreadable(tag.start(), f"expected an item of the list {show(name)}")
                items = next(filter(None, (each.item(len(into)) for each in shape.alternatives)), ANY)
                into.append(None)
                place.parts.append(place)
                pos = self._element(into, place, -1, items, tag, depth)
            else:
                key = tag["key"]
                earlier = [into[key]] if key in into else []
                pos = self._element(into, place, key, shape_at(shape, key), tag, depth)
                for first in earlier:
                    refuse_second_value(page, key, first, into[key], tag.start())

    def _element(
        self, into: Any, parent: Place, step: Any, shape: Shape, tag: re.Match[str], depth: int
    ) -> int:
        text, start = self._page.text, tag.end()
        try:
            following = self._next_tag(start)
        except Cut:
            into[step] = so_far(text[start:])
            raise
        if following["closes"]:
            end = _closing(following, tag["key"]).start()
            if (
                not text[start:end].strip()
                and "string" not in shape.kinds
                and {"array", "object"} & {*shape.kinds}
            ):
                empty = list if "array" in shape.kinds else dict
                into[step], parent.parts[step] = empty(), Place(start, end, empty())
            else:
                into[step], parent.parts[step] = typed(self._page, start, end, shape)
            return following.end()
        is_list = following["key"] == "item" and ("array" in shape.kinds or "object" not in shape.kinds)
        kind = list if is_list else dict
        into[step], parent.parts[step] = kind(), Place(start, start, kind())
        return self.children(into[step], parent.parts[step], shape, tag["key"], start, depth + 1).end()

    def _next_tag(self, pos: int) -> re.Match[str]:
        if tag := self._tag.search(self._page.text, pos):
            return tag
        raise Cut(len(self._page.text), "the call stops before it is complete")


def _closing(tag: re.Match[str], name: str) -> re.Match[str]:
    if tag["key"] != name:
        raise Unreadable(tag.start(), f"expected the closing tag of {show(name)}")
    return tag
