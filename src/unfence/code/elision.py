"""Comments and dots that stand for code which the model left out.

Dots show it in any human language. Words are a further reason, where there are none.
"""

from __future__ import annotations

import re

from unfence import phrases
from unfence.code.gates.base import Flaw
from unfence.code.languages import language_named, literals, without_literals

_DOTS = ("...", "…", "⋯", "。。。", "・・・")
_STOPS = (".", "!", ":", ",", "。")
_COMMENT = re.compile(r"(?:#|//|--|/\*)[^\n]*")
_FOR_A_TOOL = re.compile(r"(?:type|pyright|mypy|pragma|pylint|fmt|ruff):|noqa")
_MEANT_TO_BE_EMPTY = re.compile(r"\bProtocol\b|abstractmethod|@(?:\w++\.)?overload")
_NOTHING_FOLLOWS = re.compile(r"\s*+(?:pass\b|\.\.\.|\}|\Z)")
_DOTS_ALONE = re.compile(r"^[ \t]*+(\.\.\.)[ \t]*+$", re.MULTILINE)
_WORD = re.compile(r"[^\W_]+")
_LONGEST = 120
_FARTHEST = 2000
_MESSAGE = "this {} stands for code that is left out; write all of it"


def elisions(code: str, language: str) -> list[Flaw]:
    flaws = _dots_among_statements(code, language) if "..." in code else []
    # Nearly all code is cleared without being lexed.
    if not any(_elides(code, comment) for comment in _COMMENT.finditer(code)):
        return flaws
    comments = [each for each in literals(language).finditer(code) if each.lastgroup == "comment"]
    has_stubs = bool(_MEANT_TO_BE_EMPTY.search(code))
    return flaws + [
        Flaw(each.start(), _MESSAGE.format("comment"), "invalid")
        for each in comments
        if _elides(code, each, has_stubs)
    ]


def _dots_among_statements(code: str, language: str) -> list[Flaw]:
    """`...` is a statement in Python. As a whole body it is a stub; after other statements it is a gap."""
    if language_named(language).kind != "program" or not _DOTS_ALONE.search(code):
        return []
    bare = without_literals(code, language)
    return [
        Flaw(dots.start(1), _MESSAGE.format("line"), "invalid")
        for dots in _DOTS_ALONE.finditer(bare)
        if bare[max(0, dots.start() - _FARTHEST) : dots.start()].rstrip('" \t\n')[-1:] not in ":,[("
    ]


def _elides(code: str, comment: re.Match[str], has_stubs: bool = False) -> bool:
    if len(comment[0]) > _LONGEST:
        return False
    text = comment[0].strip("#/*<!-> \t\r\n")
    if text[:1] in "([（" and text[-1:] in ")]）":
        text = text[1:-1].strip()
    *earlier, own = code[max(0, comment.start() - 200) : comment.start()].split("\n")
    own, above = own.strip(), earlier[-1].strip() if earlier else ""
    if (
        own.endswith("...")
        and own[:-3].rstrip()[-1:] in ":"
        and not has_stubs
        and not _FOR_A_TOOL.match(text)
    ):
        return True
    words = " ".join(_WORD.findall(text))
    is_a_body = own.endswith(("...", "pass")) or (not own and above.endswith((":", "{")))
    is_empty = bool(_NOTHING_FOLLOWS.match(code, comment.end()))
    if phrases.pattern("placeholder").fullmatch(words):
        return is_empty or own == "pass"
    # Beside whole code or among other comments, such words abbreviate a remark or a sample of output.
    if own and not own.endswith(("...", "pass", "{", "[", "(", ":")):
        return False
    opens, closes = text.startswith(_DOTS), text.endswith(_DOTS)
    sign, below = comment[0][0], code[comment.end() : comment.end() + 200].lstrip()
    # "... and so it is sorted." goes on from an earlier comment.
    is_a_sentence = not closes and (
        comment[0].rstrip().endswith(_STOPS) or below.startswith(sign) or own[-1:] == ":"
    )
    has_dots = (opens and not is_a_sentence) or (closes and is_empty)
    if (opens and closes and words) or (has_dots and not above.startswith(sign)):
        return True
    if phrases.pattern("code_left_out").fullmatch(words):
        return True
    may_be_a_gap = opens or closes or (is_a_body and (is_empty or bool(own)))
    return may_be_a_gap and bool(phrases.pattern("more_code").fullmatch(words))
