"""Text without the differences that do not count: case, quote style, Unicode form."""

from __future__ import annotations

import unicodedata
from array import array
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate

from unfence.result import Span

_PIECE = 1024
_ALIKE = {
    **dict.fromkeys('"`´‘’‚‛“”„‟«»‹›′ʼ「」『』', "'"),
    **dict.fromkeys("‐‑‒–—―−", "-"),
    **dict.fromkeys("İı", "i"),
    "٫": ".",
    "٬": ",",
}
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
_WITH_PARTICLES = ("HANGUL", "ARABIC", "HEBREW")


class _ByCharacter(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self._rule(chr(code)))


def _folded(character: str) -> str:
    if character in _ALIKE:
        return _ALIKE[character]
    if unicodedata.category(character) == "Cf" or "\ufe00" <= character <= "\ufe0f":
        return ""
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    parts = "".join(_ALIKE.get(part, part) for part in parts)
    # The digits of `²` and `½`, and the letters of `™` and `№`, must not join what stands beside them.
    category = unicodedata.category(character)
    return f" {parts}" if category == "No" else f" {parts} " if category == "So" else parts


def _class(character: str) -> str:
    if character.isspace():
        return " "
    if unicodedata.category(character)[0] == "M" or "\u1160" <= character <= "\u11ff":
        return "m"
    if character.isdecimal():
        return "d"
    if not character.isalpha():
        return "w" if character == "_" else "s"
    script = unicodedata.name(character, "")
    return "u" if script.startswith(_UNSPACED) else "p" if script.startswith(_WITH_PARTICLES) else "w"


_FOLDED = _ByCharacter(_folded)
_CLASSES = _ByCharacter(_class)


class Folded:
    """`classes` has a letter for each character of `text`.

    `w` is a letter of a script with spaces, `u` of one without, `p` of one that attaches particles to its
    words. `m` belongs to the character before it, `d` is a digit and `s` a symbol.
    """

    def __init__(self, original: str) -> None:
        text = original.translate(_FOLDED)
        # All is decomposed already, so this only sorts accents: in pieces, since that sort is quadratic.
        pieces = (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
        self.text = "".join(unicodedata.normalize("NFD", piece) for piece in pieces)
        self.classes = self.text.translate(_CLASSES)
        self._original = original
        self._ends: array[int] | None = None

    def written(self, start: int, end: int) -> str:
        return self._original[slice(*self.span(start, end))]

    def span(self, start: int, end: int) -> Span:
        """A part of `text` as a part of the original."""
        if self._original.isascii():
            return Span(start, end)
        if self._ends is None:
            self._ends = array("q", accumulate(map(len, map(_FOLDED.__getitem__, map(ord, self._original)))))
        return Span(bisect_right(self._ends, start), bisect_right(self._ends, end - 1) + 1)
