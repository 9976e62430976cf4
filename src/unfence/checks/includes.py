"""Keeps a C compiler from opening a file that the code names, other than a header on its own search path.

Comments and strings are not told from code here: whatever could be a directive is taken as one.
"""

from __future__ import annotations

import re

from unfence.checks.base import Flaw

_SPLICE = re.compile(r"\\[ \t\f\v]*+(?:\r\n?|\n)")
_DIRECTIVE = re.compile(r"(?:\A\ufeff?|[\r\n]|\*/)[ \t\f\v]*+(?:#|%:)[ \t\f\v]*+(?=([^\r\n]{0,300}))")
_OPENS_A_FILE = re.compile(r"(?:include(?:_next)?|import|embed)\b[ \t]*+(.*)")
_HEADER = re.compile(r'<{0}>|"{0}"'.format(r"(?>(?:\w[\w+.-]*+/)*)\w[\w+.-]*+"))
# A compiler quotes the file that `#line` names. A comment could hide any directive.
_NAMES_A_FILE = re.compile(r"/\*|line\b|\d|pragma\b.*(?:dependency|pch_preprocess)")
_FULL_PATH = re.compile(r"[<\"](?:[/\\~]|\w:)")


def includes_checked(code: str) -> str | Flaw:
    joined = _SPLICE.sub("", code)
    doubt = None
    for directive in _DIRECTIVE.finditer(joined):
        text = directive[1]
        opens = _OPENS_A_FILE.match(text)
        if opens and _FULL_PATH.match(opens[1]):
            return Flaw(_place(code, text), "name a header without its full path", "invalid")
        if doubt is None and (not _HEADER.match(opens[1]) if opens else _NAMES_A_FILE.match(text)):
            doubt = text
    if doubt is None:
        return code
    return Flaw(_place(code, doubt), "this may name any file, so the compiler was not asked", "unchecked")


def _place(code: str, text: str) -> int | None:
    return at if (at := code.find(text)) >= 0 else None
