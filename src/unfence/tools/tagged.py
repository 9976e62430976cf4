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
from unfence.reply.markers import Family, any_of
from unfence.result import Repair
from unfence.schema.shape import ANY, Shape
from unfence.tools.json_calls import CLOSER, read_part
from unfence.tools.literals import STOPS, refuse_second_value, so_far
from unfence.tools.raw_call import CallSource, RawCall, field_of, shape_at

_TEXT_KINDS = frozenset({"string", "any", "time", "decimal"})
_CALL_ENDS = re.compile(rf"\s*+(?:{CLOSER.pattern})")
_SPACE = re.compile(r"\s*+")
_LAST_LINE = re.compile(rf"\n(?:{CLOSER.pattern})(?:\s*+(?:{CLOSER.pattern}))?\s*+\Z")
_CDATA = re.compile(r"(?s)<!\[CDATA\[((?>(?:(?!\]\]>).)*))\]\]>")


class _Patterns:
    def __init__(self, family: Family) -> None:
        assert family.tags and family.head
        self.tags = family.tags
        self.opens = re.compile(rf"\s*+{family.tags.opens}")
        self.tag = re.compile(family.tags.opens)
        self.closed_twice = re.compile(rf"(?:{family.tags.closes})\s*+\Z")
        opens = re.sub(r"\(\?P<\w+>", "(?:", family.tags.opens)
        head = family.head if family.head.startswith("<") else f"(?:{any_of('opens')}){family.head}"
        # The empty groups stand last, so that the search for the first character is quick.
        self.in_value = re.compile(
            rf"{family.tags.closes}(?P<closes>)(?:(?=\s*+(?:{opens}|{CLOSER.pattern}|\Z))(?P<ends>))?"
            rf"|{head}(?=\s*+{opens})(?P<quoted_call>)|{family.tags.opens}(?P<opens>)"
        )


_patterns = cache(_Patterns)


def read_tagged_arguments(source: CallSource, call: RawCall, start: int, family: Family) -> int:
    """Reads from the end of the call's head, and returns where its closing marker stands."""
    text, patterns = source.text, _patterns(family)
    shape = source.names.shape_of(call.name)
    pos = start
    while opener := patterns.opens.match(text, pos):
        key, begin = attribute(opener["key"].strip(), family), opener.end()
        try:
            end, pos = _end_of_value(source, call, shape, key, begin, patterns)
        except Cut:
            call.arguments[key] = so_far(text[begin:].removeprefix("\n" * patterns.tags.on_own_lines))
            raise
        if patterns.tags.on_own_lines:
            begin, end = without_line_breaks(text, begin, end)
        if patterns.tags.cdata and (section := _CDATA.fullmatch(text, begin, end)):
            begin, end = section.span(1)
        else:
            is_closed = end < pos and text[pos - 1] == ">"
            _refuse_unclear_end(text, opener, begin, end, patterns, is_closed=is_closed)
        value, place = _value(source, opener.groupdict(), begin, end, shape_at(shape, key))
        if key in call.arguments:
            refuse_second_value(source, key, call.arguments[key], value, begin)
        call.arguments[key], call.place.parts[key] = value, place
    call.place.end = pos
    if not _CALL_ENDS.match(text, pos):
        _without_closer(source, call, pos)
    return pos


def attribute(text: str, family: Family) -> str:
    return text.replace("&quot;", '"').replace("&amp;", "&") if family.tags and family.tags.entities else text


def _value(
    source: CallSource, told: dict[str, Any], start: int, end: int, wanted: Shape
) -> tuple[Any, Place]:
    """`told` is what the opening tag says of the type."""
    if told.get("string"):
        return source.text[start:end], Place(start, end)
    is_json = told.get("json") and "string" in wanted.kinds
    if not (is_json and (wanted.kind == "union" or source.text.startswith('"', start))):
        return typed(source, start, end, wanted)
    value, place = typed(source, start, end, ANY)
    with suppress(ValueError):
        value = from_json(value.encode()) if isinstance(value, str) else value
    return value, place


def _without_closer(source: CallSource, call: RawCall, pos: int) -> None:
    text = source.text
    following = _SPACE.match(text, pos).end()  # type: ignore[union-attr]
    if following == len(text) and source.finished and call.arguments:
        source.repairs.append(Repair("missing_closer", pos))
    elif text.find(">", following) < 0:
        raise Cut(len(text), STOPS)
    else:
        found = show(text[following : following + 20])
        raise Unreadable(following, f"expected an argument or the end of the call, found {found}")


def _end_of_value(
    source: CallSource, call: RawCall, shape: Shape, key: str, start: int, patterns: _Patterns
) -> tuple[int, int]:
    """Where the value ends, and where reading goes on. A closing tag counts if the call goes on after it."""
    text = source.text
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
            if following := _next_argument(source, call, shape, key, unclosed, plain):
                return following, following
            return token.start(), token.end()
    last_line = _LAST_LINE.search(text, max(start, len(text) - 80))
    if last_line and plain and not (unclosed or source.more_may_come):
        source.repairs.append(Repair("missing_closer", last_line.start()))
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
        unclear = bool(CLOSER.search(value)) or f"</{key}>" in value
    elif patterns.closed_twice.search(value, max(0, len(value) - 40)):
        unclear = not patterns.tag.search(value)
    else:
        indent = opener[0][: opener[0].find("<")].rpartition("\n")[2]
        unclear = bool(indent) and value.endswith(f"\n{indent}")
    if unclear:
        message = f"it is unclear where {show(key)} ends; close each argument once, and indent no tag"
        raise Unreadable(start, message, "ambiguous")


def _next_argument(
    source: CallSource, call: RawCall, shape: Shape, key: str, unclosed: list[re.Match[str]], plain: bool
) -> int | None:
    """Where an opening tag inside the value is really the next argument, after a missing closing tag."""
    for tag in unclosed:
        other = tag["key"].strip()
        is_awaited = other != key and other not in call.arguments and field_of(shape, other) is not None
        starts_line = source.text[tag.start() - 1] == "\n"
        if is_awaited and starts_line and plain:
            source.repairs.append(Repair("missing_closer", tag.start()))
            return tag.start()
        if is_awaited or starts_line:
            message = f"{show(other)} may be an argument, or text in {show(key)}; close each argument"
            raise Unreadable(tag.start(), message, "ambiguous")
    return None


def without_line_breaks(text: str, start: int, end: int) -> tuple[int, int]:
    line_break = "\r\n" if text.startswith("\r\n", start, end) else "\n"
    if text.startswith(line_break, start, end):
        start += len(line_break)
    return start, end - len(line_break) if text.endswith(line_break, start, end) else end


def typed(source: CallSource, start: int, end: int, shape: Shape) -> tuple[Any, Place]:
    """A text as the value that `shape` wants. What cannot be one stays text, for fitting to refuse."""
    text = source.text[start:end]
    if shape.kind == "string" or (word := text.strip()) in shape.options:
        return text, Place(start, end)
    begin = start + len(text) - len(text.lstrip())
    repairs_before = len(source.repairs)
    with suppress(Unreadable):
        value, place = _literal(source, word, begin)
        # Where a string would do too, only valid JSON is taken for anything else.
        is_sure = not _may_be_text(word, shape) or (len(source.repairs) == repairs_before and word != "None")
        if is_sure and any(fits(value, each) for each in shape.alternatives):
            return value, place
    del source.repairs[repairs_before:]
    if "string" in shape.kinds or "any" in shape.kinds:
        return text, Place(start, end)
    return word, Place(begin, begin + len(word))


def _may_be_text(word: str, shape: Shape) -> bool:
    return not _TEXT_KINDS.isdisjoint(shape.kinds) or any(word in each.options for each in shape.alternatives)


def _literal(source: CallSource, word: str, start: int) -> tuple[Any, Place]:
    if word.startswith(("{", "[", "(")):
        return read_part(source, start, start + len(word), finished=False)
    spelling: list[Repair] = []
    scalar = read_scalar(word, 0, spelling)
    if not scalar or scalar[1] < len(word):
        raise Unreadable(start, "no literal")
    if word not in ("True", "False", "None"):  # Some templates print Python's own spelling.
        source.repairs += (Repair(each.name, start) for each in spelling)
    return scalar[0], Place(start, start + len(word))
