"""Comments and dots that stand for code which the model left out.

Dots show it in any human language. Words are a further reason, where there are none.
"""

from __future__ import annotations

import re

from unfence.checks.base import Flaw
from unfence.languages import language_named, literals, without_literals
from unfence.reply import phrases

_DOTS = ("...", "…", "⋯", "。。。", "・・・")
_STOPS = (".", "!", ":", ",", "。")
# Not one after a number or a closing bracket, which is a remark on its line.
_HASH_COMMENT = re.compile(r"#(?<![\d)\]] #)(?<![\d)\]]  #)[^\n]*")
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
    hash_comments = language_named(language).hash_comments
    if hash_comments and "#" not in code and "..." not in code:
        return []
    flaws = _dots_among_statements(code, language) if "..." in code else []
    # Nearly all code is cleared without being lexed.
    maybe = _HASH_COMMENT if hash_comments else _COMMENT
    for comment in maybe.finditer(code):
        if _elides(code, comment):
            break
    else:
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
    start, end = comment.span()
    earlier, _, own = code[max(0, start - 200) : start].rpartition("\n")
    own = own.strip()
    # Beside whole code, such words abbreviate a remark or a sample of output.
    if end - start > _LONGEST or (own and not own.endswith(("...", "pass", "{", "[", "(", ":"))):
        return False
    text = comment[0].strip("#/*<!-> \t\r\n")
    if in_brackets := text[:1] in "([（" and text[-1:] in ")]）":
        text = text[1:-1].strip()
    if own.endswith("...") and own[:-3].rstrip()[-1:] in ":" and not (has_stubs or _FOR_A_TOOL.match(text)):
        return True
    words = text if text.replace(" ", "").isalnum() else " ".join(_WORD.findall(text))
    if phrases.says_only("code_left_out", words):
        return True
    is_last = own.endswith(("...", "pass")) or bool(_NOTHING_FOLLOWS.match(code, end))
    opens, closes = text.startswith(_DOTS), text.endswith(_DOTS)
    in_brackets = in_brackets or comment[0].startswith(("# <", "// <"))
    if not (is_last or opens or closes or in_brackets):
        return False
    sign, above = comment[0][0], earlier.rpartition("\n")[2].strip()
    # "... and so it is sorted." goes on from an earlier comment.
    is_a_sentence = (
        comment[0].rstrip().endswith(_STOPS)
        or own[-1:] == ":"
        or code[end : end + 200].lstrip().startswith(sign)
    )
    has_dots = (opens and (closes or not is_a_sentence)) or (closes and is_last)
    if (opens and closes and words) or (has_dots and not above.startswith(sign)):
        return True
    if is_last and phrases.says_only("placeholder", words):
        return True
    is_a_body = bool(own) or above.endswith((":", "{"))
    is_set_apart = opens or closes or is_a_body or in_brackets
    return is_set_apart and phrases.says_only("more_code", words)
