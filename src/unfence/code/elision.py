"""Comments and dots that stand for code which the model left out.

Dots show it in any human language, and so does a comment that is all there is of a function. Words are a
further reason, where there is neither.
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
_EMPTY_FUNCTION = re.compile(  # Comments are all that its body holds, apart from `pass`.
    r"(?>(?:(?:import|from) .*+\s++)*)(?!class )\w[^{\n]*?\)[^{:\n]*+[:{]\s++"
    r"(?>(?:(?:#|//).*+\s*+)+)(?:pass|\.\.\.|\};?)\s*+"
)
_WORD = re.compile(r"[^\W_]+")
_ONLY_WORDS = re.compile(r"[#/]++(?>(?: [A-Za-z0-9]++)+)")
_LONGEST = 120
_FARTHEST = 2000
_MESSAGE = "this {} stands for code that is left out; write all of it"


def elisions(code: str, language: str) -> list[Flaw]:
    flaws = _dots_among_statements(code, language) if "..." in code else []
    # Nearly all code is cleared without being lexed.
    maybe = _HASH_COMMENT if language_named(language).hash_comments else _COMMENT
    if not any(map(_elides, maybe.finditer(code))):
        return flaws
    has_stubs = bool(_MEANT_TO_BE_EMPTY.search(code))
    return flaws + [
        Flaw(each.start(), _MESSAGE.format("comment"), "invalid")
        for each in literals(language).finditer(code)
        if each.lastgroup == "comment" and _elides(each, has_stubs)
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


def _elides(match: re.Match[str], has_stubs: bool = False) -> bool:
    code, (start, end) = match.string, match.span()
    if end - start > _LONGEST:
        return False
    earlier, _, beside = code[start - 200 if start > 200 else 0 : start].rpartition("\n")
    beside = beside.strip()
    # Beside whole code, such words abbreviate a remark or a sample of output.
    if beside and not beside.endswith(("...", "pass", "{", "[", "(", ":")):
        return False
    if not beside and _ONLY_WORDS.fullmatch(match[0]) and not _NOTHING_FOLLOWS.match(code, end):
        return phrases.says_only("code_left_out", match[0].lstrip("#/ "))
    comment = _CodeComment(match, beside, earlier.rpartition("\n")[2].strip())
    return (not has_stubs and comment.explains_an_empty_body()) or comment.has_dots() or comment.has_words()


class _CodeComment:
    def __init__(self, match: re.Match[str], beside: str, above: str) -> None:
        self.match, self.code, self.beside, self.above = match, match.string, beside, above
        text = match[0].strip("#/*<!-> \t\r\n")
        self.in_brackets = text[:1] in "([（" and text[-1:] in ")]）"
        self.text = text = text[1:-1].strip() if self.in_brackets else text
        self.words = " ".join(_WORD.findall(text))
        self.opens, self.closes = text.startswith(_DOTS), text.endswith(_DOTS)
        self.is_last = beside.endswith(("...", "pass")) or _NOTHING_FOLLOWS.match(match.string, match.end())

    def explains_an_empty_body(self) -> bool:
        """`def f(): ...  # as before`, or the only function of the code with a comment for its body."""
        if self.beside.endswith("...") and self.beside[:-3].rstrip()[-1:] in ":":
            return not _FOR_A_TOOL.match(self.text)
        return bool(self.is_last and len(self.code) < _FARTHEST and _EMPTY_FUNCTION.fullmatch(self.code))

    def has_dots(self) -> bool:
        """At both ends; at the start of what is no sentence; or at the end of a body."""
        if self.opens and self.closes and self.words:
            return True
        # "... and so it is sorted." goes on from an earlier comment.
        if self.above.startswith(self.match[0][0]):
            return False
        return bool(self.opens or self.is_last) if self.closes else self.opens and not self._is_a_sentence()

    def has_words(self) -> bool:
        if phrases.says_only("code_left_out", self.words):
            return True
        if self.is_last and phrases.says_only("placeholder", self.words):
            return True
        is_a_body = self.is_last and (self.beside or self.above.endswith((":", "{")))
        is_marked = self.opens or self.closes or self.in_brackets or self.match[0].startswith(("# <", "// <"))
        return bool(is_a_body or is_marked) and phrases.says_only("more_code", self.words)

    def _is_a_sentence(self) -> bool:
        whole, end = self.match[0], self.match.end()
        goes_on = self.code[end : end + 200].lstrip().startswith(whole[0])
        return goes_on or whole.rstrip().endswith(_STOPS) or self.beside.endswith(":")
