"""The tolerant reader: one object or array, from its opener to its closer.

It keeps its place on an explicit stack and takes whole tokens only. When the text runs out it
raises `Cut` with `pos` at the unfinished token, so a stream calls `read` again with more. Containers
join their parent as they open, which makes `value` the part read so far.
"""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Collection
from typing import Any

from unfence.data.syntax import elision, quotes
from unfence.data.syntax.escapes import decode
from unfence.data.syntax.faults import Cut, Unreadable, given_twice, too_deep
from unfence.data.syntax.place import Place
from unfence.data.syntax.tokens import (
    GAP,
    GROUPED_NUMBERS,
    INVISIBLE,
    TWO_KINDS_OF_COMMA,
    read_bare_text,
    read_scalar,
)
from unfence.data.values import same_value, show
from unfence.reply.patterns import lazy_regex
from unfence.result import Repair

_KEY, _COLON, _VALUE, _COMMA = range(4)
_CLOSER_OF = {"{": "}", "[": "]", "(": ")"}
_ABSENT: Any = object()

_STARTS_NO_GAP = frozenset(map(chr, range(ord("!"), ord("~") + 1))) - frozenset("/#`;")
_SPACE = lazy_regex(r"[ \t\n\r]*+")
_ODD_SPACE = lazy_regex(rf"[\s{INVISIBLE}]++")
_PLAIN_KEY = lazy_regex(r'"([^"\\\x00-\x1f\ud800-\udfff]*+)":[ ]?')
_LITERALS = {"true": True, "false": False, "null": None}
_PLAIN_TEXT = r'[^"\\\x00-\x1f\ud800-\udfff”]*+'
# After a space or an opening bracket, a quote could open a quotation.
_PLAIN_STRING = rf'"({_PLAIN_TEXT})(?<![ (\[{{=:,`])"'
_PLAIN_SCALAR = r"(-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]++)?|true|false|null)"
_PLAIN_COMMA = r'(,)(?:(?<=\d,)[ \n]*+(?=\d)|[ \n]*+(?=["{\[(]))'
_PLAIN_PART = {
    closer: lazy_regex(rf"{key}(?:{_PLAIN_STRING}|{_PLAIN_SCALAR})(?:{_PLAIN_COMMA}|[ \n]*+(?=\{closer}))")
    for closer, key in (("}", rf'"({_PLAIN_TEXT})": ?'), ("]", "()"), (")", "()"))
}
# Only a word may lack its colon too: in `{"a": 2,000.50}` the digits after the comma are no key.
_BARE_KEY = lazy_regex(
    r"([\w$@][\w$.-]*+(?>(?: [\w$.-]++){0,4})(?=\"?\s*+[:：]|[\"\s]*+\Z)|[^\W\d]\w*+(?=\s))(\"(?=\s*+:))?"
)
_NOTHING_MORE = lazy_regex(r'"?\s*+\Z')
_COMMENT = lazy_regex(r"/\*.*?\*/|(?://|#)[^\n]*+", re.DOTALL)
_LIST_IN_BRACES = lazy_regex(r"""\s*+(?:"([^"\n]++)"|'([^'\n]++)')\s*+,\s*+["']""")
_CLOSING_FENCE = lazy_regex(r"```+[^\S\n]*+(?:\n|\Z)")
_AFTER_CLOSER = lazy_regex(
    rf"{GAP}(?:,?{GAP}(?:(?P<closer>[}}\]])|(?P<key>(?:\"[^\"\n]*+\"|'[^'\n]*+'|(?<=[\s,])\w++)\s*+:))|(?P<item>,|\())?"
)


class _WrittenFloat(float):
    def __init__(self, digits: str) -> None:
        self._digits = digits

    def __str__(self) -> str:
        return self._digits


class _Frame:
    """A container that is still open."""

    def __init__(self, closer: str, pos: int, is_object: bool) -> None:
        self.closer = closer
        self.is_object = is_object
        self.value: Any = {} if is_object else []
        self.place = Place(pos, pos, {} if is_object else [])
        self.comments: list[elision.Comment] = []
        self.bare: dict[int, int] = {}
        self.key = ""
        self.comma = -1
        """The offset of a comma that no value has followed yet."""
        self.doubled = False
        self.twin: Any = _ABSENT
        """The value that `key` had before, if the key comes twice."""


class Reader:
    def __init__(
        self,
        target_keys: Collection[str],
        max_depth: int,
        *,
        keep_latex: bool = True,
        keep_digits: bool = False,
    ) -> None:
        """`keep_digits`: `str` of a float gives its text, such as `3.10`."""
        self.value: Any = None
        self.place = Place(0, 0)
        self.repairs: list[Repair] = []
        self.pos = 0
        self.guessed_closer = False
        """A wrong closer was read as the right one, which holds only if all the others add up."""
        self._target_keys = target_keys
        self._max_depth = max_depth
        self._keep_latex = keep_latex
        self._keep_digits = keep_digits
        self._run_starts = "" if keep_digits else '"0123456789'
        self._stack: list[_Frame] = []
        self._expected = _VALUE
        self._last_was_bare = False
        self._more_may_come = False
        self._has_trailing_commas = False
        self._other_quotes = ""
        """The quotes, other than JSON's, that have delimited a string so far."""

    @property
    def open_containers(self) -> list[tuple[Any, str]]:
        """Each with its latest key, outermost first."""
        return [(frame.value, frame.key) for frame in self._stack]

    @property
    def awaited(self) -> tuple[Any, str] | None:
        """The container and key that the token at `pos` is a value for, if it is a value."""
        if self._expected != _VALUE or not self._stack:
            return None
        return self._stack[-1].value, self._stack[-1].key

    def read(self, text: str, pos: int, *, finished: bool = False, more_may_come: bool = False) -> bool:
        """Reads until the root closes. `finished`: the model is known to have ended where `text` does.

        False if more may come, and the text ends between two tokens.
        """
        self._more_may_come = more_may_come
        stack = self._stack
        size = len(text)
        if not stack:
            pos = self._open(text, pos)
        while stack:
            if pos < size and text[pos] in " \n\t\r":
                pos = _SPACE.match(text, pos).end()  # type: ignore[union-attr]
            self.pos = pos
            if pos == size:
                if more_may_come:
                    return False
                self._close_all(pos, finished)
                break
            char = text[pos]
            if char == ",":
                pos = self._comma(pos)
            elif char in "}])":
                pos = self._close(text, pos)
            elif char in self._run_starts and (past := self._plain_run(text, pos)) > pos:
                pos = past
            elif char in _STARTS_NO_GAP or (past := self._gap(text, pos)) == pos:
                pos = _READ_EXPECTED[self._expected](self, text, pos)
            else:
                pos = past
        self.pos = self.place.end
        return True

    def _plain_run(self, text: str, pos: int) -> int:
        """A quick way through members or items that are valid, and followed by another or the closer."""
        frame = self._stack[-1]
        if self._expected != (_KEY if frame.closer == "}" else _VALUE):
            return pos
        values, places, is_object = frame.value, frame.place.parts, frame.is_object
        match_next = _PLAIN_PART[frame.closer].match
        last = None
        while (part := match_next(text, pos)) and not (is_object and part[1] in values):
            key, value, scalar, _ = part.groups()
            if scalar is None:
                start, end = body = part.span(2)
                place = Place(start - 1, end + 1, None, body)
            else:
                value = _plain_scalar(scalar)
                place = Place(*part.span(3))
            if is_object:
                values[key], places[key] = value, place
            else:
                values.append(value)
                places.append(place)
            last, pos = part, part.end()
        if last:
            frame.key, frame.twin, frame.comma = last[1], _ABSENT, last.start(4)
            self._last_was_bare = False
            if frame.comma < 0:
                self._expected = _COMMA
        return pos

    def _gap(self, text: str, pos: int) -> int:
        """Passes what may stand between tokens. A token may start here after all."""
        if text[pos] == "，":
            self._repair("full_width_punctuation", pos)
            return self._comma(pos)
        if text[pos] == ";" and self._expected == _COMMA and text[pos - 1] in ")]}":
            self._repair("semicolon", pos)
            return self._comma(pos)
        if text.startswith("```", pos):
            self._close_all(pos, _CLOSING_FENCE.match(text, pos) is not None)
            return pos + 1
        if space := _ODD_SPACE.match(text, pos):
            self._repair("odd_space", pos)
            return space.end()
        return self._comment(text, pos)

    def _comment(self, text: str, pos: int) -> int:
        frame = self._stack[-1]
        if text[pos] == "#" and self._expected == _VALUE and text[pos + 1 : pos + 2].strip():
            return pos  # A colour or a tag.
        comment = _COMMENT.match(text, pos)
        if self._more_may_come and text[pos] in "/#" and (comment is None or comment.end() == len(text)):
            raise Cut(len(text))
        if comment is None:
            if text.startswith("/*", pos):
                raise Cut(len(text))
            return pos
        frame.comments.append(elision.read_comment(comment, len(frame.value), after_comma=frame.comma >= 0))
        self._repair("comment", pos)
        return comment.end()

    def _key(self, text: str, pos: int) -> int:
        if plain := _PLAIN_KEY.match(text, pos):
            return self._take_key(plain[1], _VALUE, plain.end())
        frame, char = self._stack[-1], text[pos]
        if char in quotes.CLOSERS:
            end = quotes.key_end(text, pos)
            if end == 0:
                raise Cut(len(text))
            if char != '"' or text[end - 1] != '"':
                self._other_quote(text[end - 1], pos)
            key = decode(text[pos + 1 : end - 1], pos + 1, self.repairs, keep_latex=self._keep_latex)
        elif char == "{" and not frame.value and not frame.doubled:
            self._repair("doubled_braces", pos)
            frame.doubled = True
            return pos + 1
        elif bare := _BARE_KEY.match(text, pos):
            key, end = bare[1], bare.end()
            if _NOTHING_MORE.match(text, end):
                raise Cut(len(text))
            self._repair("missing_quote" if bare[2] else "bare_key", pos)
        else:
            raise Unreadable(pos, f"expected a key in double quotes, found {show(text[pos : pos + 10])}")
        return self._take_key(key, _COLON, end)

    def _take_key(self, key: str, expected: int, end: int) -> int:
        frame = self._stack[-1]
        frame.key = key
        frame.twin = frame.value.get(key, _ABSENT)
        frame.comma = -1
        self._expected = expected
        return end

    def _colon(self, text: str, pos: int) -> int:
        self._expected = _VALUE
        if text[pos] in ":：":
            if text[pos] != ":":
                self._repair("full_width_punctuation", pos)
            return pos + 1
        if text[pos] not in quotes.CLOSERS and text[pos] not in "{[" and not read_scalar(text, pos, []):
            raise Unreadable(pos, f"expected a colon after the key {show(self._stack[-1].key)}")
        self._repair("missing_colon", pos)
        return pos

    def _value(self, text: str, pos: int) -> int:
        char = text[pos]
        if char in quotes.CLOSERS:
            return self._string(text, pos)
        if char in "{[(":
            return self._open(text, pos)
        if scalar := read_scalar(text, pos, self.repairs):
            value, end = scalar
            if self._more_may_come and end == len(text):
                raise Cut(end)
            if self._keep_digits and type(value) is float and repr(value) != text[pos:end]:
                value = _WrittenFloat(text[pos:end])
            self._add(value, Place(pos, end))
            return end
        return self._bare_value(text, pos)

    def _bare_value(self, text: str, pos: int) -> int:
        frame = self._stack[-1]
        word, end = read_bare_text(text, pos)
        self._repair("missing_quote" if text[end] == '"' else "bare_value", pos)
        if text[end] == '"':
            # After a quoted string, this could as well be the rest of that string.
            if " " in word or (frame.value and not frame.is_object):
                raise Unreadable(end, "this quote opens no string and closes none")
            end += 1
        elif not frame.is_object:
            frame.bare[len(frame.value)] = pos
        self._add(word, Place(pos, end))
        self._last_was_bare = True
        return end

    def _string(self, text: str, pos: int) -> int:
        frame = self._stack[-1]
        start, body_end, end = quotes.plain_string(text, pos, frame.closer, mixed="”" in self._other_quotes)
        if body_end < 0:
            keys = ChainMap(frame.value, {frame.key: None}) if frame.is_object else None
            string = quotes.DoubtfulString(text, pos, frame.closer, self._target_keys, keys)
            body_end, end = string.read(self.repairs)
            if self._more_may_come and _NOTHING_MORE.match(text, end):
                raise Cut(len(text))
        elif self._more_may_come and end == len(text):
            raise Cut(end)
        if text[pos] != '"' or start > pos + 1 or text[body_end] == "”":
            self._other_quote(text[body_end], pos)
        python = "'" in self._other_quotes
        value = decode(text[start:body_end], start, self.repairs, keep_latex=self._keep_latex, python=python)
        self._add(value, Place(pos, end, body=(start, body_end)))
        return end

    def _other_quote(self, quote: str, pos: int) -> None:
        self._repair("quote_style", pos)
        if quote not in self._other_quotes:
            self._other_quotes += quote

    def _open(self, text: str, pos: int) -> int:
        if len(self._stack) >= self._max_depth:
            raise too_deep(pos, self._max_depth)
        opener = text[pos]
        is_object = opener == "{"
        if opener == "(":
            self._repair("tuple", pos)
        elif is_object and (first := _LIST_IN_BRACES.match(text, pos + 1)):
            # After one of the target's keys, the comma more likely stands for a colon.
            if (first[1] or first[2]) not in self._target_keys:
                self._repair("braces_for_list", pos)
                is_object = False
        frame = _Frame(_CLOSER_OF[opener], pos, is_object)
        if self._stack:
            self._attach(frame.value, frame.place)
        else:
            self.value, self.place = frame.value, frame.place
        self._stack.append(frame)
        self._expected = _KEY if is_object else _VALUE
        return pos + 1

    def _attach(self, value: object, place: Place) -> None:
        frame = self._stack[-1]
        frame.comma = -1
        if frame.is_object:
            frame.value[frame.key] = value
            frame.place.parts[frame.key] = place
        else:
            frame.value.append(value)
            frame.place.parts.append(place)

    def _add(self, value: object, place: Place) -> None:
        self._attach(value, place)
        self._completed(value, place)

    def _completed(self, value: object, place: Place) -> None:
        frame = self._stack[-1]
        self._expected = _COMMA
        self._last_was_bare = False
        if frame.twin is not _ABSENT:
            if not same_value(frame.twin, value):
                raise given_twice(place.start, frame.key)
            self._repair("duplicate_key", place.start)

    def _comma(self, pos: int) -> int:
        frame = self._stack[-1]
        if self._expected == _COMMA:
            self._expected = _KEY if frame.is_object else _VALUE
        elif self._expected == _KEY or (not frame.is_object and not frame.value and frame.comma < 0):
            self._repair("stray_comma", pos)
        else:
            raise self._missing_value(pos)
        frame.comma = pos
        return pos + 1

    def _missing_comma(self, text: str, pos: int) -> int:
        frame = self._stack[-1]
        if frame.is_object:
            self._expected = _KEY
        else:
            openers = "{[(" if isinstance(frame.value[-1], list) else "{["
            delimited = text[pos] in quotes.CLOSERS or text[pos] in openers or read_scalar(text, pos, [])
            on_new_line = "\n" in text[frame.place.parts[-1].end : pos]
            # Words beside a quoted item may be part of it, or prose.
            if not (on_new_line if self._last_was_bare else delimited):
                raise Unreadable(
                    pos, f"expected a comma or {frame.closer}, found {show(text[pos : pos + 10])}"
                )
            self._expected = _VALUE
        self._repair("missing_comma", pos)
        return pos

    def _missing_value(self, pos: int) -> Unreadable:
        frame = self._stack[-1]
        what = f"the key {show(frame.key)} has no value" if frame.is_object else "an item is missing"
        return Unreadable(pos, what)

    def _close(self, text: str, pos: int) -> int:
        frame = self._stack[-1]
        if frame.is_object and self._expected in (_COLON, _VALUE):
            raise self._missing_value(pos)
        end = pos + 1
        if text[pos] != frame.closer:
            return self._wrong_closer(text, pos)
        if frame.doubled:
            end = _SPACE.match(text, end).end() + 1  # type: ignore[union-attr]
            if text[end - 1 : end] != "}":
                raise Cut(len(text)) if end > len(text) else Unreadable(pos, "{{ is closed by a single }")
        if not frame.is_object:
            _refuse_other_readings(frame, text)
        self._pop(end)
        return end

    def _wrong_closer(self, text: str, pos: int) -> int:
        """What follows shows which container must be open after it."""
        stack = self._stack
        after = _AFTER_CLOSER.match(text, pos + 1)
        assert after is not None
        if self._more_may_come and len(text) - pos < 40:
            raise Cut(len(text))
        wanted = after["closer"] or {"key": "}", "item": "]"}.get(after.lastgroup or "")
        *_, grandparent, parent, top = None, None, *(frame.closer for frame in stack[-3:])
        if _may_close_wrongly(stack[-1], text[pos]):
            self.guessed_closer = True
            if wanted == parent:
                self._repair("wrong_closer", pos)
                self._pop(pos + 1)
                return pos + 1
            if text[pos] == parent and wanted == grandparent:
                self._repair("missing_closer", pos)
                self._pop(pos)
                return pos
            if wanted == top:
                self._repair("stray_closer", pos)
                return pos + 1
        raise Unreadable(pos, f"expected {top}, found {text[pos]}")

    def _close_all(self, pos: int, finished: bool) -> None:
        complete = self._expected == _COMMA and not self._last_was_bare and not self.guessed_closer
        if not (finished and complete):
            raise Cut(pos)
        frame = self._stack[-1]
        end = max(part.end for part in (frame.place.parts.values() if frame.is_object else frame.place.parts))
        while self._stack:
            self._repair("missing_closer", end)
            self._pop(end)

    def _pop(self, end: int) -> None:
        frame = self._stack[-1]
        if frame.comments:
            comma_promises = not (frame.is_object or self._has_trailing_commas)
            elision.check_comments(frame.comments, len(frame.value), frame.is_object, comma_promises)
        if frame.bare:
            is_root = len(self._stack) == 1
            elision.check_bare_items(frame.bare, frame.value, is_tuple=frame.closer == ")", is_root=is_root)
        self._stack.pop()
        if frame.comma >= 0 and frame.closer != ")":
            self._repair("trailing_comma", frame.comma)
            self._has_trailing_commas = True
        frame.place.end = end
        if self._stack:
            self._completed(frame.value, frame.place)

    def _repair(self, name: str, offset: int) -> None:
        self.repairs.append(Repair(name, offset))


_READ_EXPECTED = (Reader._key, Reader._colon, Reader._value, Reader._missing_comma)


def _plain_scalar(word: str) -> object:
    return _LITERALS[word] if word in _LITERALS else float(word) if "." in word else int(word)


def _refuse_other_readings(items: _Frame, text: str) -> None:
    if items.closer == ")" and len(items.value) == 1 and items.comma < 0:
        raise Unreadable(items.place.start, "parentheses around a value are not JSON")
    if GROUPED_NUMBERS.match(text, items.place.start):
        raise Unreadable(items.place.start, TWO_KINDS_OF_COMMA, "ambiguous")


def _may_close_wrongly(frame: _Frame, closer: str) -> bool:
    """`[}` is no evidence of an empty list, `[0, 1)` is an interval, and `("a"]` no tuple."""
    items = frame.value
    is_row = isinstance(items, list) and len(items) > 1 and str in map(type, items[-3:])
    return bool(items) and (is_row or ")" not in (frame.closer, closer)) and not frame.doubled
