"""A text without its markup, so that words are found across it. Every character keeps its place."""

from __future__ import annotations

import re

_JOINS = "\u00ad"
"""A soft hyphen, which folding removes."""
_BROKEN_WORD = re.compile(r"-(?<=[^\W\d]-)[ \t]*+\r?\n[ \t>]*+(?=[^\W\d])")
_MAIL_QUOTING = re.compile(r"^[ \t]*+>[ \t>]*+", re.MULTILINE)
_EMPHASIS = re.compile(r"(\*{1,3}+|`|\b_{1,3}+)([^\s*_`][^\n*_`]{0,200}+)(\1)")
_LINK = re.compile(r"(\[)([^\[\]\n]{1,200}+)(\]\([^\s()]{1,500}+\))")
_COMMA = re.compile(r",(?=\s)")


def without_markup(text: str) -> str:
    text = _BROKEN_WORD.sub(lambda found: _JOINS * len(found[0]), text)
    text = _MAIL_QUOTING.sub(lambda found: " " * len(found[0]), text)
    for around in (_LINK, _EMPHASIS):
        text = around.sub(lambda found: _JOINS * len(found[1]) + found[2] + _JOINS * len(found[3]), text)
    return _COMMA.sub(" ", text)
