"""SEARCH/REPLACE blocks. The file's name stands outside them."""

from __future__ import annotations

import re
from dataclasses import replace

from unfence.files.diffing import shared_ends
from unfence.files.formats.lines import MARGIN, Lines, Read
from unfence.files.refusal import Refusal
from unfence.files.steps import Edit, Step

_OPENS = r"(?:<{3,9} ?(?i:SEARCH|ORIGINAL)|-{5,9} SEARCH)>?[ \t\r]*+$"
_CLOSES = r"(?:>{3,9} ?(?i:REPLACE|UPDATED)|\+{5,9} REPLACE)[ \t\r]*+$"
# Any other row of such signs is a broken marker, and must not be written into a file.
START = rf"{_OPENS}|{_CLOSES}|<{{5,9}}(?!<)|>{{7}} \w"
_MARKER = re.compile(rf"{MARGIN}(?:(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})|(?P<divides>={{3,9}})\s*+$)")
_LINE_HINT = re.compile(
    r":start_line: ?(\d{1,9}) *+(?:\n:end_line: ?\d++ *+)?(?:\n-{3,9} *+)?$", re.MULTILINE
)
_FORM = "write <<<<<<< SEARCH, the old lines, =======, the new lines and >>>>>>> REPLACE"


def read(lines: Lines, first: int, margin: str) -> Read:
    opener = _MARKER.match(lines.texts[first])
    if not (opener and opener["opens"]):
        if first == len(lines) - 1 and "<" in lines.texts[first]:
            raise Refusal("the reply ends as this edit begins", "truncated")
        raise Refusal(f"this edit has no beginning; {_FORM}", "syntax")
    dividers: list[tuple[int, str]] = []
    for index in range(first + 1, len(lines)):
        if not (marker := _MARKER.match(lines.texts[index])):
            continue
        if marker["opens"]:
            raise Refusal(f"this edit has no end; {_FORM}", "syntax")
        if marker["closes"]:
            divider = _divider(dividers, opener["opens"]) - first - 1
            body, at = lines.between(first + 1, index, margin), lines.starts[first]
            (line, old), (_, new) = _without_hint(body[:divider]), _without_hint(body[divider + 1 :])
            edit = replace(edit_between(at, old, new), line=line)
            return [Step("edit", at, None, edits=[edit])], index + 1
        if len(marker["margin"]) <= len(margin):
            dividers.append((index, marker["divides"]))
    raise Refusal("this edit is never closed with >>>>>>> REPLACE", "truncated")


def edit_between(at: int, old: list[str], new: list[str]) -> Edit:
    head, tail = shared_ends(old, new)
    return Edit(at, old, [*range(head), *new[head : len(new) - tail], *range(len(old) - tail, len(old))])


def _without_hint(lines: list[str]) -> tuple[int | None, list[str]]:
    """Roo Code writes a line number below a marker."""
    hint = _LINE_HINT.match("\n".join(lines[:3]))
    return (int(hint[1]), lines[hint[0].count("\n") + 1 :]) if hint else (None, lines)


def _divider(dividers: list[tuple[int, str]], opener: str) -> int:
    """A row of another length may underline a heading in the text."""
    length = len(opener) - len(opener.lstrip("<-"))
    found = [index for index, row in dividers if len(row) in (length, 7)] or [index for index, _ in dividers]
    if not found:
        raise Refusal(f"this edit has no ======= line; {_FORM}", "syntax")
    if len(found) > 1:
        raise Refusal("this edit has more than one ======= line; keep one, or send a diff", "ambiguous")
    return found[0]
