"""Arguments as literals: Python's, or Gemma's with its own quotes. Nothing is evaluated."""

from __future__ import annotations

import json
import re
from typing import Any

from unfence.data.syntax.escapes import decode
from unfence.data.syntax.faults import Cut, Unreadable, given_twice, too_deep
from unfence.data.syntax.place import Place
from unfence.data.syntax.tokens import read_bare_text, read_scalar
from unfence.data.values import same_value, show
from unfence.result import Repair
from unfence.tools.raw_call import CallSource, RawCall, field_of

STOPS = "the call stops before it is complete"
_GAP = r"\s*+(?>(?:#[^\n]*+\s*+)*)"
_SPACE = re.compile(_GAP)
_KEYWORD = re.compile(rf"{_GAP}((?>(?:[\w-]|\\_)+))\s*+(?:=(?!=)|:)\s*+")
_BARE_KEY = re.compile(r"([^\s:,{}\[\]\"'<][^:,{}\[\]\"'<\n]*+)")
_AFTER_VALUE = re.compile(rf"{_GAP}(,?){_GAP}")
# A quote between two letters is an apostrophe.
_STRING = re.compile(
    r"""(?s)(?P<prefix>[rRuU]?)(?P<quote>\"\"\"|'''|["'])"""
    r"""(?P<body>(?>(?:[^"'\\]++|\\.|(?!(?P=quote))["']|(?P<inner>(?<=[^\W\d])'(?=[^\W\d])))*))(?P<end>(?P=quote))?"""
)
_PYTHON_ESCAPE = re.compile(r"\\(?:\\|'|\r?\n|033|x[0-9a-fA-F]{2}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})")
_CONSTANTS = {"True": True, "False": False, "None": None}
_CONSTANT = re.compile(r"(?:True|False|None)\b")
_UNFINISHED = re.compile(r"[\w.+<|\"-]*+\s*+\Z")
_CLOSER_OF = {"[": "]", "(": ")", "{": "}"}


def read_python_arguments(source: CallSource, call: RawCall, start: int) -> int:
    """Reads from the opening parenthesis, and returns the end."""
    return _PythonLiterals(source, None).keywords(call, start)


def read_quoted_arguments(source: CallSource, call: RawCall, start: int, quote: re.Pattern[str]) -> int:
    """Reads from the opening brace, and returns the end."""
    return _PythonLiterals(source, quote).items(call.arguments, call.place, start, 1)


class _PythonLiterals:
    """A container joins its parent as it opens, so that a cut call shows what it has so far."""

    def __init__(self, source: CallSource, quote: re.Pattern[str] | None) -> None:
        self._source = source
        self._text = source.text
        self._quote = quote

    def keywords(self, call: RawCall, start: int) -> int:
        text = self._text
        unnamed: list[Any] = []
        places = Place(start, start, [])
        pos = _SPACE.match(text, start + 1).end()  # type: ignore[union-attr]
        while not text.startswith(")", pos):
            if keyword := _KEYWORD.match(text, pos):
                key = keyword[1].replace("\\", "")
                pos = self._member(call.arguments, call.place, key, keyword.end(), 1)
            else:
                pos = self._value(unnamed, places, None, pos, 0)
            pos = self._after_value(pos, ")")
        call.place.end = pos + 1
        if unnamed:
            self._name(call, unnamed, places.parts)
        return pos + 1

    def _name(self, call: RawCall, unnamed: list[Any], places: list[Place]) -> None:
        """An argument without a name has one reading if it is the only one, or a dict of them all."""
        shape = self._source.names.shape_of(call.name)
        value, place = unnamed[0], places[0]
        if len(unnamed) == 1 and not call.arguments:
            self._source.repairs.append(Repair("unnamed_argument", place.start))
            if type(value) is dict and (not shape.fields or all(field_of(shape, key) for key in value)):
                call.arguments, call.place = value, place
                return
            if len(shape.fields) == 1:
                key = shape.fields[0].keys[0]
                call.arguments[key], call.place.parts[key] = value, place
                return
        raise Unreadable(place.start, "an argument has no name; write name=value")

    def items(self, container: Any, place: Place, start: int, depth: int) -> int:
        text = self._text
        if depth > min(self._source.max_depth, 200):
            raise too_deep(start, depth - 1)
        closer = _CLOSER_OF[text[start]]
        pos = end = _SPACE.match(text, start + 1).end()  # type: ignore[union-attr]
        while not text.startswith(closer, pos):
            if closer == "}":
                key, pos = self._key(pos)
                end = self._member(container, place, key, pos, depth)
            else:
                end = self._value(container, place, None, pos, depth)
            pos = self._after_value(end, closer)
        if closer == ")" and len(container) == 1 and "," not in text[end:pos]:
            raise Unreadable(start, "parentheses around a value make an expression; write the value itself")
        place.end = pos + 1
        return pos + 1

    def _key(self, pos: int) -> tuple[str, int]:
        text = self._text
        if self._quote and (bare := _BARE_KEY.match(text, pos)):
            key, end = bare[1].rstrip(), bare.end()
        elif string := self._string(pos):
            key, end = string
        elif number := re.compile(r"-?[0-9]++|[^\W\d]\w*+").match(text, pos):
            key, end = number[0], number.end()
            self._source.repairs.append(Repair("bare_key", pos))
        else:
            raise self._unexpected(pos, "a key")
        end = _SPACE.match(text, min(end, len(text))).end()  # type: ignore[union-attr]
        if not text.startswith(":", end):
            raise self._unexpected(end, f"a colon after the key {show(key)}")
        return key, end + 1

    def _member(self, container: dict[str, Any], place: Place, key: str, pos: int, depth: int) -> int:
        if key not in container:
            return self._value(container, place, key, pos, depth)
        first = container[key]
        end = self._value(container, place, key, pos, depth)
        refuse_second_value(self._source, key, first, container[key], pos)
        return end

    def _value(self, container: Any, parent: Place, key: str | None, pos: int, depth: int) -> int:
        text = self._text
        pos += len(text[pos : pos + 200]) - len(text[pos : pos + 200].lstrip())
        opener = text[pos : pos + 1]
        value: Any
        if opener in _CLOSER_OF:
            value, end = {} if opener == "{" else [], -1
            place = Place(pos, pos, type(value)())
        else:
            value, end = self._string(pos) or self._scalar(pos)
            place = Place(pos, end)
        if key is None:
            container.append(value)
            parent.parts.append(place)
        else:
            container[key], parent.parts[key] = value, place
        if end > len(text):
            raise Cut(len(text), "the call stops inside a string")
        return self.items(value, place, pos, depth + 1) if end < 0 else end

    def _string(self, pos: int) -> tuple[str, int] | None:
        """The end of one that never closes is past the text."""
        text, repairs = self._text, self._source.repairs
        if self._quote and (opener := self._quote.match(text, pos)):
            end = text.find(opener[0], opener.end())
            if end < 0:
                return so_far(text[opener.end() :]), len(text) + 1
            return text[opener.end() : end], end + len(opener[0])
        string = _STRING.match(text, pos)
        if string is None:
            return None
        if string["inner"]:
            repairs.append(Repair("inner_quote", string.start("inner")))
        end = string.end() if string["end"] else len(text) + 1
        if string["prefix"] in ("r", "R"):
            return string["body"], end
        body = _PYTHON_ESCAPE.sub(_as_json_escape, string["body"])
        found: list[Repair] = []
        value = decode(body, string.start("body"), found, keep_latex=self._source.keep_latex)
        repairs += (each for each in found if each.name != "raw_control_character")
        return value, end

    def _scalar(self, pos: int) -> tuple[Any, int]:
        text = self._text
        if constant := _CONSTANT.match(text, pos):
            return _CONSTANTS[constant[0]], constant.end()
        if _UNFINISHED.match(text, pos):
            raise Cut(len(text), STOPS)
        if scalar := read_scalar(text, pos, self._source.repairs):
            return scalar
        if not self._quote:
            raise self._unexpected(pos, "a literal: a string in quotes, a number, True, False or None")
        self._source.repairs.append(Repair("bare_value", pos))
        return read_bare_text(text, pos)

    def _after_value(self, end: int, closer: str) -> int:
        after = _AFTER_VALUE.match(self._text, end)
        assert after is not None
        if not (after[1] or self._text.startswith(closer, after.end())):
            raise self._unexpected(after.end(), f"a comma or {closer}")
        return after.end()

    def _unexpected(self, pos: int, wanted: str) -> Unreadable:
        if pos >= len(self._text):
            return Cut(len(self._text), STOPS)
        found = show(self._text[pos : pos + 12])
        return Unreadable(pos, f"expected {wanted}, found {found}; no name or expression is evaluated")


def refuse_second_value(source: CallSource, key: str, first: object, second: object, pos: int) -> None:
    if not same_value(first, second):
        raise given_twice(pos, key)
    source.repairs.append(Repair("duplicate_key", pos))


def so_far(text: str) -> str:
    """A value that is still arriving, less what may be the start of its closing marker."""
    tail = text[-40:]
    piece = re.compile(r"\n?<[/|｜][^\n]*+\Z|\n?<?\Z|<e\w*+\Z|\](?:<(?:\][^\n]*+)?)?\Z").search(tail)
    return text[: len(text) - len(piece[0])] if piece else text


def _as_json_escape(escape: re.Match[str]) -> str:
    kind = escape[0][1]
    if kind in "xU":
        return json.dumps(chr(int(escape[0][2:], 16)))[1:-1]
    return {"\\": "\\\\", "'": "'", "0": "\\u001b"}.get(kind, "")
