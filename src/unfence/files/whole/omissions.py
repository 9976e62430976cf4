"""Dots or a comment that stand for something which is left out, in a whole file or in an edit."""

from __future__ import annotations

from collections import Counter

from unfence.code.elision import elisions
from unfence.files.refusal import Refusal
from unfence.files.syntax import line_at, refusal_of
from unfence.files.text import is_prose
from unfence.files.whole.gaps import gaps
from unfence.languages import language_of_path


def omission_in(path: str, before: str, after: str) -> Refusal | None:
    return _stated_omission(path, before, after) or _stand_in(path, before, after)


def _stated_omission(path: str, before: str, after: str) -> Refusal | None:
    """Dots, and comments whose words say that code is left out, unless the file had them."""
    if is_prose(path):
        return None
    language = language_of_path(path)
    # A file of an unknown language is read with each of the two common kinds of comment.
    for name in (language.name,) if language else ("python", "javascript"):
        if flaws := elisions(after, name):
            were_there = Counter(line_at(before, flaw.offset or 0) for flaw in elisions(before, name))
            for flaw in flaws:
                were_there[line := line_at(after, flaw.offset or 0)] -= 1
                if were_there[line] < 0:
                    return refusal_of(flaw, after)
    return None


def _stand_in(path: str, before: str, after: str) -> Refusal | None:
    """Whatever its words, a comment that is most of what replaces old code may mean that code."""
    for gap in gaps(before, after, has_comments=not is_prose(path)):
        has_shrunk = gap.code_lines > 2 * len(gap.instead) or (gap.code_lines and gap.ends_in_a_remark)
        if gap.gone and (marks := gap.dots or (gap.remarks if has_shrunk else [])):
            message = "this seems to stand for code that is left out; write all of it, or nothing there"
            return Refusal(f"{message}: {marks[0][:160]}")
    return None
