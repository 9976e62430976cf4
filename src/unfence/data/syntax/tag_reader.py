"""XML-like tags as plain data with its places. They need not be well-formed: `Dogs & bikes` is text."""

from __future__ import annotations

import re
from dataclasses import dataclass
from html import unescape
from typing import Any

from unfence.data.syntax.faults import Unreadable, too_deep
from unfence.data.syntax.place import Place
from unfence.data.syntax.untyped import Wanted, add_member, refuse_placeholder
from unfence.result import Span

_NAME = r"[^\W\d][\w.:-]{0,80}+"
_ATTRIBUTE = re.compile(rf"""\s++({_NAME})\s*+=\s*+("[^"<]*+"|'[^'<]*+')""")
OPENING_TAG = rf"""<(?P<name>{_NAME})(?>(?:\s++{_NAME}\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'))*)\s*+/?>"""
_TAG = re.compile(rf"{OPENING_TAG}|</(?P<closed>{_NAME})\s*+>|<!\[CDATA\[(?s:.*?)(?:\]\]>|\Z)")
_SPACE = re.compile(r"\s*+")
_CDATA = re.compile(r"<!\[CDATA\[((?s:(?!\]\]>).)*)\]\]>")
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});")
_NOT_ESCAPED = re.compile(r"<|&(?!#?\w++;)")
_LEADING_LINES = re.compile(r"(?>(?:[^\S\n]*+\n)*)")


@dataclass(frozen=True, slots=True)
class Element:
    name: str
    start: int
    content: Span
    end: int


class Tags:
    """The elements of a text. A closing tag pairs with the nearest open tag of its name."""

    def __init__(self, text: str, max_depth: int) -> None:
        self.text = text
        self.at: dict[int, Element] = {}
        self._max_depth = max_depth
        still_open: dict[str, list[tuple[int, int]]] = {}
        for tag in _TAG.finditer(text):
            start, end = tag.span()
            if name := tag["name"]:
                if text[end - 2] == "/":
                    self.at[start] = Element(name, start, Span(end, end), end)
                else:
                    still_open.setdefault(name, []).append((start, end))
            elif opened := still_open.get(tag["closed"]):
                first, content = opened.pop()
                self.at[first] = Element(tag["closed"], first, Span(content, start), end)

    def children(self, element: Element) -> list[Element] | None:
        """None if it holds text too."""
        children = []
        pos = element.content.start
        while (pos := self.after_space(pos)) < element.content.end:
            child = self.at.get(pos)
            if child is None or child.end > element.content.end:
                return None
            children.append(child)
            pos = child.end
        return children

    def attributes(self, element: Element) -> list[re.Match[str]]:
        return list(_ATTRIBUTE.finditer(self.text, element.start, element.content.start))

    def after_space(self, pos: int) -> int:
        return _SPACE.match(self.text, pos).end()  # type: ignore[union-attr]

    def read(self, element: Element, wanted: Wanted, depth: int = 0) -> tuple[Any, Place]:
        """Raises `Unreadable`."""
        if depth >= self._max_depth:
            raise too_deep(element.start, self._max_depth)
        children, attributes = self.children(element), self.attributes(element)
        if children is None and any(wanted.names(each[1]) for each in attributes):
            raise Unreadable(element.content.start, f"<{element.name}> holds text that belongs to no key")
        keys = [child.name for child in children or ()] + [each[1] for each in attributes]
        is_one_item = any(map(wanted.item(0).names, keys)) and not wanted.takes("object")
        if attributes and children == [] and not (is_one_item or wanted.takes("object", "any")):
            raise Unreadable(element.start, f"<{element.name}> is empty; write its value between the tags")
        if children is None or not wanted.takes("object", "array", "any"):
            return self._scalar(element, wanted)
        if wanted.takes("array") and not is_one_item and not any(wanted.names(c.name) for c in children):
            return self._items(children, Place(element.start, element.end), wanted, depth)
        if not (children or attributes):
            return self._scalar(element, wanted)
        value, place = self.record(children, Place(element.start, element.end), wanted, depth)
        for attribute in attributes:
            item = wanted.under(attribute[1]).typed(_unescaped(attribute[2][1:-1]))
            add_member(value, place, attribute[1], item, Place(*attribute.span(2)))
        return value, place

    def record(
        self, elements: list[Element], place: Place, wanted: Wanted, depth: int = 0
    ) -> tuple[Any, Place]:
        """Elements as the members of one object. A name that comes again gives the items of a list."""
        by_name: dict[str, list[Element]] = {}
        for element in elements:
            by_name.setdefault(element.name, []).append(element)
        value: dict[str, Any] = {}
        place.parts = {}
        for name, same in by_name.items():
            inner = wanted.under(name)
            if len(same) > 1 and (inner.takes("array") or not wanted.names(name)):
                items = self._items(same, Place(same[0].start, same[-1].end), inner, depth + 1)
                add_member(value, place, name, *items)
                continue
            for element in same:
                add_member(value, place, name, *self.read(element, inner, depth + 1))
        return value, place

    def _items(self, items: list[Element], place: Place, wanted: Wanted, depth: int) -> tuple[Any, Place]:
        if odd := next((each for each in items if each.name != items[0].name), None):
            raise Unreadable(odd.start, f"expected <{items[0].name}>, like the other items")
        read = [self.read(each, wanted.item(index), depth + 1) for index, each in enumerate(items)]
        place.parts = [each for _, each in read]
        return [each for each, _ in read], place

    def _scalar(self, element: Element, wanted: Wanted) -> tuple[Any, Place]:
        content = self.text[element.content.start : element.content.end].rstrip()
        # The first line of a block keeps its indent, if other lines follow.
        skipped = _LEADING_LINES.match(content).end()  # type: ignore[union-attr]
        if not skipped or "\n" not in content[skipped:]:
            skipped = len(content) - len(content.lstrip())
        start, text = element.content.start + skipped, content[skipped:]
        place = Place(start, start + len(text))
        if wanted.needs_parts(text):
            raise Unreadable(start, f"<{element.name}> holds text, where its parts should have tags")
        if cdata := _CDATA.fullmatch(text.strip()):
            return cdata[1], place
        refuse_placeholder(text, start)
        return wanted.typed(_unescaped(text)), place


def _unescaped(text: str) -> str:
    """Entities count only in text that is escaped throughout."""
    return text if _NOT_ESCAPED.search(text) else _ENTITY.sub(lambda entity: unescape(entity[0]), text)
