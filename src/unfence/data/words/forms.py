"""Finds the places where a reply states a verdict: in a box, after a label, in a conclusion, or alone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from unfence.data.words.vocabulary import Vocabulary
from unfence.reply import phrases
from unfence.reply.outline import Outline
from unfence.result import Span

Form = Literal["box", "cue", "label", "conclusion", "line"]

_TEXT_STYLE = r"\\(?:boxed|fbox|text(?:bf|rm|it)?|math(?:bf|rm)|bf)\b"
_OPENER = rf"""\s++|[*`"'“‘「$({{\[]|\\[(\[$]|{_TEXT_STYLE}|<\|begin_of_box\|>"""
_CLOSERS = re.compile(r"""(?>(?:[*`"'”’」$)}\]]|[ ]?\\[)\]]|[ ]*+<\|end_of_box\|>)*)""")
_MOST_OPENERS = 12
_BOX = re.compile(
    r"""
      \\(?:boxed|fbox) \s*+ \{ (?: [a-z][ ]?= )?                     # \boxed{72}, \boxed{x = 72}
      (?P<latex> (?: [^{}] | \{ (?>(?: [^{}] | \{[^{}]{0,99}+\} ){0,99}) \} ){0,200} ) \}
    | (?<![\w\[\]]) \[\[ (?P<brackets> [^\[\]\n]{1,200}+ ) \]\] (?![(\]])  # [[6]]
    | <\|begin_of_box\|> (?P<tokens> [^<]{1,200}+ ) <\|end_of_box\|>
    """,
    re.VERBOSE,
)
_SENTENCE_START = re.compile(r"(?s).*(?:[.!?][*\"”)$]*+\s|[。！？])")
_DECORATION = re.compile(rf"(?>(?:[#•-]|[0-9]++[.)]|<\w++>|{_OPENER})*)")
_LINE_MARK = re.compile(r"(?:#++|[-*•]|[0-9]++[.)]) ++(?=\S)")
_LINE_END = re.compile(r"[.!。]?[*`\"”]*+[^\S\n]*+(?:\n|\Z)")


@dataclass(frozen=True, slots=True)
class StatedValue:
    form: Form
    span: Span
    """From the words or the mark that begin it, to what closes its value."""
    value: Span | None
    """None if what stands there is no value of the target."""
    marked_off: bool = False
    """The value has brackets or emphasis of its own, so it cannot be the first word of a phrase."""


class Forms:
    """The forms that one target's verdict may have in one reply."""

    def __init__(self, outline: Outline, vocabulary: Vocabulary) -> None:
        self._outline = outline
        self._text = outline.text
        self._vocabulary = vocabulary
        self._opener = re.compile(rf"(?i){_OPENER}|(?:{_words('option_word')})")

    def after_cue(self, cue: str) -> Iterator[StatedValue]:
        """`[RESULT] 4`"""
        for match in re.finditer(cue_pattern(cue), self._text):
            yield self._value_after("cue", match.start(), match.end())

    def after_label(self, label: str) -> Iterator[StatedValue]:
        """`**Score:** 7`, `Score (1-10): 7`, a heading, or `<score>7</score>`"""
        as_tag = rf"<(?:{label})>(?=[^<]{{1,200}}+</)"
        as_key = rf"(?:{label})(?: ?\([^()\n]{{1,30}}\))?[* ]*+(?:[:：=]|(?=\r?\n))"
        for match in re.finditer(f"(?i){as_tag}|{as_key}", self._text):
            if self._follows_therefore(match.start()):
                yield self._value_after("label", match.start(), match.end())

    def in_boxes(self) -> Iterator[StatedValue]:
        for box in _BOX.finditer(self._text):
            start, end = box.span(box.lastgroup or 0)
            if not self._outline.is_blank(start, end):
                inner = self._value_after("box", start, start)
                rest = self._text[inner.span.end : end]
                # "\textbf{(C) } 12" is an option and its text.
                is_option = inner.marked_off and rest[:1] == " " and "(" in self._text[start : inner.span.end]
                fills = not rest.strip(" .}\n") or (is_option and not self._vocabulary.pattern.search(rest))
                closed = _closed(self._text, box.end())
                yield StatedValue("box", Span(box.start(), closed), inner.value if fills else None, True)

    def in_conclusions(self) -> Iterator[StatedValue]:
        """`The answer is (C).` and `Therefore, Output (b) is better.`"""
        for match in re.finditer(rf"(?i)(?:{_words('verdict_is')})\**+[:：]?", self._text):
            before = sentence_before(self._outline, match.start()).rstrip(" *")
            if before.endswith((*",;:，：—", " and")) or self._follows_therefore(match.start()):
                yield self._value_after("conclusion", match.start(), match.end())
        judged = re.compile(rf"(?i){_CLOSERS.pattern} ?(?:{_words('is_verdict')})(?![a-z])")
        for value in self._vocabulary.pattern.finditer(self._text):
            if (words := judged.match(self._text, value.end())) and self._follows_therefore(value.start()):
                end = _closed(self._text, words.end())
                yield StatedValue("conclusion", Span(value.start(), end), Span(*value.span()))

    def on_lines(self) -> Iterator[StatedValue]:
        """Each line that is a value and nothing more."""
        for prose in self._outline.prose():
            for span, line in prose.lines():
                mark = _LINE_MARK.match(line)
                statement = self._value_after("line", span.start, span.start + (mark.end() if mark else 0))
                if (value := statement.value) and value.start < span.end:
                    if _LINE_END.match(self._text, statement.span.end):
                        yield statement

    def _value_after(self, form: Form, start: int, position: int) -> StatedValue:
        text, lead_end = self._text, position
        for _ in range(_MOST_OPENERS):
            if value := self._vocabulary.pattern.match(text, position):
                end = _closed(text, (self._vocabulary.out_of.match(text, value.end()) or value).end())
                return StatedValue(form, Span(start, end), Span(*value.span()), end > value.end())
            if not (opener := self._opener.match(text, position)):
                break
            position = opener.end()
        return StatedValue(form, Span(start, lead_end), None)

    def _follows_therefore(self, offset: int) -> bool:
        """It begins its sentence, or only words such as "therefore" lead to it."""
        before = sentence_before(self._outline, offset)
        leads = rf"(?i)(?:(?<![a-z])(?:{_words('therefore')})[,，、:：]?|\A{_DECORATION.pattern})"
        return bool(re.search(rf"{leads}(?:{self._opener.pattern[4:]})*\Z", before[-60:]))


def cue_pattern(cue: str) -> str:
    """The cue in any case and with any spaces, but not as a part of a longer word."""
    words = r"\s*+".join(map(re.escape, cue.split()))
    return rf"(?i)(?:(?<![a-z0-9])|(?![a-z0-9])){words}(?:(?![a-z])|(?<![a-z]))\**+[:：]?"


def sentence_before(outline: Outline, offset: int) -> str:
    line = outline.line_before(offset)
    earlier = _SENTENCE_START.match(line)
    return line[earlier.end() :] if earlier else line


def _closed(text: str, position: int) -> int:
    closers = _CLOSERS.match(text, position)
    return closers.end() if closers else position


def _words(purpose: str) -> str:
    return phrases.pattern(purpose).pattern
