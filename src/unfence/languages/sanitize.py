"""Mends what a word processor or a chat window does to code, outside strings and comments only."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from unfence.errors import TargetError
from unfence.languages import LANGUAGES, NAMES, canonical, language_named, literals

_QUOTES = {'"': "“”„‟＂", "'": "‘’‚‛＇"}
_STRAIGHT = {curly: straight for straight, curlies in _QUOTES.items() for curly in curlies}
_SPACES = r"\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000"
_INVISIBLE = r"\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
_FULL_WIDTH = r"\uff01\uff03-\uff06\uff08-\uff5e"
_FULL_WIDTH_SHIFT = 0xFEE0
# In markup, the text between the tags is the author's.
_MENDABLE = [name for name, each in LANGUAGES.items() if each.checked_by and each.kind != "markup"]


@dataclass(frozen=True, slots=True)
class Replacement:
    """`code[start:end]` becomes `text`. The name is that of the repair."""

    name: str
    start: int
    end: int
    text: str


def sanitize(code: str, language: str) -> str:
    """The code with curly quotes, odd spaces, invisible and full-width characters and fence lines mended."""
    name = canonical(language)
    if name not in _MENDABLE:
        raise TargetError(f"the strings of {language!r} are not known; use one of {', '.join(_MENDABLE)}")
    return edited(code, list(edits(code, name)))


def legible(code: str, language: str) -> str:
    """For telling code by its looks, which the characters to be mended would spoil."""
    return code if _is_plain(code) else edited(code, list(edits(code, language)))


def edited(code: str, changes: Sequence[Replacement]) -> str:
    parts: list[str] = []
    position = 0
    for change in changes:
        parts += (code[position : change.start], change.text)
        position = change.end
    return "".join(parts) + code[position:]


def blank(start: int, end: int, name: str = "", filler: str = " ") -> Replacement:
    """Keeps the offsets. The last character of the filler is repeated."""
    return Replacement(name, start, end, filler.ljust(end - start, filler[-1]))


def offset_before(offset: int, changes: Sequence[Replacement]) -> int:
    """Where a place in the edited code was before the edits."""
    for change in changes:
        if change.start > offset:
            break
        offset += change.end - change.start - len(change.text)
    return offset


def edits(code: str, language: str) -> Iterator[Replacement]:
    if _is_plain(code):
        return
    pattern, position = _scanner(language), 0
    while found := pattern.search(code, position):
        start, position = found.span()
        first, kind = code[start], found.lastgroup
        if kind == "curly_quotes":
            width = 3 if position - start == 3 else 1
            position, closed = _string_end(code, position, first, width)
            if closed:
                straight = _STRAIGHT[first] * width
                yield Replacement(kind, start, start + width, straight)
                if code[position - width : position] != straight:
                    yield Replacement(kind, position - width, position, straight)
        elif kind == "full_width":
            yield Replacement(kind, start, start + 1, chr(ord(first) - _FULL_WIDTH_SHIFT))
        elif kind == "odd_space":
            yield Replacement(kind, start, position, " " * (position - start))
        elif kind in ("invisible_character", "stray_fence"):
            yield Replacement(kind, start, position, "")
        elif first in _QUOTES and (closer := _curly_closer(found[0])):
            position = start + closer + 1
            yield Replacement("curly_quotes", position - 1, position, first)


def _is_plain(code: str) -> bool:
    return code.isascii() and "```" not in code and "~~~" not in code


def _curly_closer(string: str) -> int | None:
    """In a string that opens with a straight quote and never closes, its only curly one."""
    if len(string) > 1 and string[-1] == string[0]:
        return None
    places = [at for at, character in enumerate(string) if character in _QUOTES[string[0]]]
    return places[0] if len(places) == 1 and not string[places[0] + 1 :][:1].isalnum() else None


def _string_end(code: str, position: int, opener: str, width: int) -> tuple[int, bool]:
    """Where a string that opens with a curly quote ends, and whether it has one reading."""
    straight = _STRAIGHT[opener]
    inner_pairs, straights = 0, []
    for found in _string_stops(straight, width).finditer(code, position):
        stop, end = found[0], found.end()
        if stop == "\n":
            break
        if stop[0] == "\\":
            continue
        in_a_word = code[end - 2].isalnum() and code[end : end + 1].isalnum()
        if width == 3:
            return end, True
        if stop == straight:
            straights.append(end)
        elif stop in "“‘" and code[end - 2].isspace() and code[end : end + 1].isalnum():
            inner_pairs += 1
        elif inner_pairs and not in_a_word:
            inner_pairs -= 1
        elif not (in_a_word and straight == "'"):
            # A straight quote inside would end the string once its delimiters are straight too.
            return end, not straights
    else:
        end = len(code)
    return (straights[0], True) if len(straights) == 1 else (end, False)


@cache
def _string_stops(straight: str, width: int) -> re.Pattern[str]:
    line_break = r"|\n" if width == 1 else ""
    return re.compile(rf"\\.|[{straight}{_QUOTES[straight]}]{{{width}}}{line_break}")


@cache
def _scanner(language: str) -> re.Pattern[str]:
    record = language_named(language)
    double, single = _QUOTES.values()
    triples = f"[{double}]{{3}}|[{single}]{{3}}|" if record.triple_quotes else ""
    mendable = {"curly_quotes": f"{triples}[{double}{single}]", "odd_space": f"[{_SPACES}]+"}
    if record.bare_strings:
        mendable["invisible_character"] = rf"(?<![^\x00-\x7f])[{_INVISIBLE}]+"
        mendable["curly_quotes"] = rf"(?<!\w){mendable['curly_quotes']}"
    else:
        mendable["invisible_character"] = f"[{_INVISIBLE}]+"
        comment = "＃.*|" if record.hash_comments else ""
        mendable["full_width"] = f"{comment}[{_FULL_WIDTH}]"
    if record.kind == "markup":
        mendable = {}
    elif record.bare_strings and record.kind == "document":
        mendable = {"odd_space": f"^[{_SPACES}]+|(?<=[:-])[{_SPACES}]"}
    # A fence for another language would be followed by code that does not belong here.
    tags = "|".join(re.escape(alias) for alias, name in NAMES.items() if name == language)
    fence_line = rf"^[ \t]*+(?:```++|~~~++)(?i: ?(?:{tags}))?[ \t\r]*+(?:\n|\Z)"
    groups = [f"(?P<{name}>{pattern})" for name, pattern in mendable.items()]
    return re.compile(
        "|".join((f"(?P<stray_fence>{fence_line})", literals(language).pattern, *groups)), re.MULTILINE
    )
