"""Arguments as elements. Their text has no type and no escapes, so the tool's schema gives the type."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import cache
from typing import Any

from jiter import from_json

from unfence.data.coerce.scalars import fits
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.place import Place
from unfence.data.syntax.tokens import read_scalar
from unfence.data.values import show
from unfence.result import Repair
from unfence.schema.shape import ANY, Shape
from unfence.tools.dialects import CLOSER, OPENER, Dialect
from unfence.tools.json_calls import read_part
from unfence.tools.literals import refuse_second_value, so_far
from unfence.tools.written import Page, WrittenCall, field_of, shape_at

_TEXT_KINDS = frozenset({"string", "any", "time", "decimal"})
_CALL_ENDS = re.compile(rf"\s*+(?:{CLOSER})")
_SPACE = re.compile(r"\s*+")
_LAST_LINE = re.compile(rf"\n(?:{CLOSER})(?:\s*+(?:{CLOSER}))?\s*+\Z")
_CLOSER = re.compile(CLOSER)


class _Patterns:
    def __init__(self, dialect: Dialect) -> None:
        assert dialect.tags and dialect.head
        self.on_own_lines = dialect.tags.on_own_lines
        self.opens = re.compile(rf"\s*+{dialect.tags.opens}")
        self.tag = re.compile(dialect.tags.opens)
        self.closed_twice = re.compile(rf"(?:{dialect.tags.closes})\s*+\Z")
        self.typed = "string" in self.opens.groupindex
        opens = re.sub(r"\(\?P<\w+>", "(?:", dialect.tags.opens)
        head = dialect.head if dialect.head.startswith("<") else f"(?:{OPENER}){dialect.head}"
        # The empty groups stand last, so that the search for the first character is quick.
        self.in_value = re.compile(
            rf"{dialect.tags.closes}(?P<closes>)(?:(?=\s*+(?:{opens}|{CLOSER}|\Z))(?P<ends>))?"
            rf"|{head}(?=\s*+{opens})(?P<quoted_call>)|{dialect.tags.opens}(?P<opens>)"
        )


_patterns = cache(_Patterns)


def read_tagged_arguments(page: Page, call: WrittenCall, start: int, dialect: Dialect) -> int:
    """Reads from the end of the call's head, and returns where its closing marker stands."""
    text, patterns = page.text, _patterns(dialect)
    shape = page.names.shape_of(call.name)
    pos = start
    while opener := patterns.opens.match(text, pos):
        key, begin = opener["key"].strip(), opener.end()
        try:
            end, pos = _end_of_value(page, call, shape, key, begin, patterns)
        except Cut:
            call.arguments[key] = so_far(text[begin:].removeprefix("\n" * patterns.on_own_lines))
            raise
        if patterns.on_own_lines:
            begin, end = _without_line_breaks(text, begin, end)
        _refuse_unclear_end(text, opener, begin, end, patterns, is_closed=end < pos and text[pos - 1] == ">")
        if patterns.typed and opener["string"]:
            value, place = text[begin:end], Place(begin, end)
        else:
            wanted = shape_at(shape, key)
            is_json = patterns.typed and opener["json"] and "string" in wanted.kinds
            is_json = is_json and (wanted.kind == "union" or text.startswith('"', begin))
            value, place = typed(page, begin, end, ANY if is_json else wanted)
            if is_json and isinstance(value, str):
                with suppress(ValueError):
                    value = from_json(value.encode())
        if key in call.arguments:
            refuse_second_value(page, key, call.arguments[key], value, begin)
        call.arguments[key], call.place.parts[key] = value, place
    call.place.end = pos
    if not _CALL_ENDS.match(text, pos):
        following = _SPACE.match(text, pos).end()  # type: ignore[union-attr]
        if following == len(text) and page.finished and call.arguments:
            page.repairs.append(Repair("missing_closer", pos))
        elif text.find(">", following) < 0:
            raise Cut(len(text), "the call stops before it is complete")
        else:
            found = show(text[following : following + 20])
            raise Unreadable(following, f"expected an argument or the end of the call, found {found}")
    return pos


def _end_of_value(
    page: Page, call: WrittenCall, shape: Shape, key: str, start: int, patterns: _Patterns
) -> tuple[int, int]:
    """Where the value ends, and where reading goes on. A closing tag counts if the call goes on after it."""
    text = page.text
    unclosed: list[re.Match[str]] = []
    in_quoted_call = False
    plain = True  # No closing tag has been taken for text.
    for token in patterns.in_value.finditer(text, start):
        kind = token.lastgroup
        if kind == "quoted_call":
            in_quoted_call, plain = True, False
        elif kind == "opens":
            if not in_quoted_call:
                unclosed.append(token)
        elif in_quoted_call:
            in_quoted_call = not _CALL_ENDS.match(text, token.end())
        elif kind == "closes":
            unclosed[-1:], plain = [], False
        else:
            if following := _next_argument(page, call, shape, key, unclosed, plain):
                return following, following
            return token.start(), token.end()
    last_line = _LAST_LINE.search(text, max(start, len(text) - 80))
    if last_line and plain and not (unclosed or page.more_may_come):
        page.repairs.append(Repair("missing_closer", last_line.start()))
        return last_line.start() + 1, last_line.start() + 1
    raise Cut(len(text), f"the argument {show(key)} has no closing tag")


def _refuse_unclear_end(
    text: str, opener: re.Match[str], start: int, end: int, patterns: _Patterns, *, is_closed: bool
) -> None:
    """The end of a value may be markup that went wrong, and no part of it."""
    key, value = opener["key"].strip(), text[start:end]
    if value.startswith("<![CDATA[") and value.endswith("]]>"):
        raise Unreadable(start, f"write the text of {show(key)} as it is, without CDATA", "ambiguous")
    if not is_closed:
        unclear = bool(_CLOSER.search(value)) or f"</{key}>" in value
    elif patterns.closed_twice.search(value, max(0, len(value) - 40)):
        unclear = not patterns.tag.search(value)
    else:
        indent = opener[0][: opener[0].find("<")].rpartition("\n")[2]
        unclear = bool(indent) and value.endswith(f"\n{indent}")
    if unclear:
        message = f"it is unclear where {show(key)} ends; close each argument once, and indent no tag"
        raise Unreadable(start, message, "ambiguous")


def _next_argument(
    page: Page, call: WrittenCall, shape: Shape, key: str, unclosed: list[re.Match[str]], plain: bool
) -> int | None:
    """Where an opening tag inside the value is really the next argument, after a missing closing tag."""
    for tag in unclosed:
        other = tag["key"].strip()
        is_awaited = other != key and other not in call.arguments and field_of(shape, other) is not None
        starts_line = page.text[tag.start() - 1] == "\n"
        if is_awaited and starts_line and plain:
            page.repairs.append(Repair("missing_closer", tag.start()))
            return tag.start()
        if is_awaited or starts_line:
            message = f"{show(other)} may be an argument, or text in {show(key)}; close each argument"
            raise Unreadable(tag.start(), message, "ambiguous")
    return None


def _without_line_breaks(text: str, start: int, end: int) -> tuple[int, int]:
    line_break = "\r\n" if text.startswith("\r\n", start, end) else "\n"
    if text.startswith(line_break, start, end):
        start += len(line_break)
    return start, end - len(line_break) if text.endswith(line_break, start, end) else end


def typed(page: Page, start: int, end: int, shape: Shape) -> tuple[Any, Place]:
    """A text as the value that `shape` wants. What cannot be one stays text, for fitting to refuse."""
    text = page.text[start:end]
    if shape.kind == "string" or (word := text.strip()) in shape.options:
        return text, Place(start, end)
    may_be_text = not _TEXT_KINDS.isdisjoint(shape.kinds) or any(
        word in each.options for each in shape.alternatives
    )
    begin = start + len(text) - len(text.lstrip())
    repairs_before = len(page.repairs)
    with suppress(Unreadable):
        read: tuple[Any, Place] | None = None
        spelling: list[Repair] = []
        if word.startswith(("{", "[", "(")):
            read = read_part(page, begin, end, finished=False)
        elif (scalar := read_scalar(word, 0, spelling)) and scalar[1] == len(word):
            read = scalar[0], Place(begin, begin + len(word))
            # Some templates print Python's own spelling.
            if word not in ("True", "False") and (may_be_text or word != "None"):
                page.repairs += (Repair(each.name, begin) for each in spelling)
        if read and any(fits(read[0], each) for each in shape.alternatives):
            # Where a string would do too, only valid JSON is taken for anything else.
            if not may_be_text or len(page.repairs) == repairs_before:
                return read
    del page.repairs[repairs_before:]
    if "string" in shape.kinds or "any" in shape.kinds:
        return text, Place(start, end)
    return word, Place(begin, begin + len(word))
