"""How the values of a target are spelt in prose."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from unfence.data.coerce.scalars import convert, fits
from unfence.reply import phrases
from unfence.schema.shape import Shape

VERDICT_KINDS = frozenset(("enum", "boolean", "integer", "number", "decimal"))
NOTHING: Any = object()

_NUMBER = r"[-+−]?(?:[0-9]++(?>(?:(?:[.,]|\{,\}|,\\!|\\,)[0-9]++)*)|\.[0-9]++)"
_LATEX_GROUPING = re.compile(r"\{,\}|,\\!|\\,")
# Only ASCII letters bound a word, since other scripts attach particles or use no spaces.
_BOUNDED = r"(?<![a-z0-9_])(?:{})(?![a-z0-9_]|['’][a-z])"
# "1. " begins a point.
_POINT = re.compile(r"(?m)^[ \t*#]*+[0-9]++[.)]\** \S")
# "A rock", "I see", "no errors": the word, and not the option.
_ORDINARY_WORD = re.compile(r"I [a-z]|(?:A|[Nn]o) (?!(?:is|was|seems|fits|would|could|and|or|instead)\b)\w")


class Vocabulary:
    def __init__(self, shape: Shape) -> None:
        self._shapes = [each for each in shape.alternatives if each.kind in VERDICT_KINDS]
        options = [option for each in self._shapes for option in each.options]
        words = _words_for(shape, options)
        self._letters = {word for word in words if len(word) == 1}
        spellings = [_loosely(word) for word in sorted(words, key=len, reverse=True)]
        if shape.kinds & {"integer", "number", "decimal"} or {int, float} & set(map(type, options)):
            spellings.append(_NUMBER)
        self.pattern = re.compile(_BOUNDED.format("|".join(spellings) or "(?!)"), re.IGNORECASE)
        tops = [each.maximum for each in self._shapes if each.maximum is not None]
        top = "|".join(re.escape(f"{float(each):g}") for each in tops) or "(?!)"
        self.out_of = re.compile(rf"\**+(?: ?/ ?| out of )(?:{top})(?:\.0)?(?![\w/]|[.,]\d)")
        """`/10` after a number says nothing more, if the target goes up to 10."""

    def meaning(self, spelt: str) -> Any:
        """The target's value that the text stands for, or `NOTHING`."""
        text = plain_number(spelt)
        for shape in self._shapes:
            if shape.kind == "enum" and fits(text, shape):
                return text
            if converted := convert(text, text, shape):
                return converted.value
        return text if self.pattern.fullmatch(text) and not is_number(text) else NOTHING

    def is_value(self, spelt: str) -> bool:
        return self.meaning(spelt) is not NOTHING

    def same(self, one: str, other: str) -> bool:
        return one == other or NOTHING is not self.meaning(one) == self.meaning(other)

    def mentions(self, text: str, start: int, end: int) -> Iterator[re.Match[str]]:
        """The values that a stretch of prose names, less the numbers and words that have another job."""
        for match in self.pattern.finditer(text, start, end):
            if is_number(match[0]):
                line_start = max(0, match.start() - 8)
                point = _POINT.search(text, line_start, match.end() + 5)
                counts = phrases.pattern("counted").match(text, match.end())
                is_value = not (counts or (point and point.start() <= match.start()))
            else:
                is_letter = len(match[0]) == 1
                is_value = not _ORDINARY_WORD.match(text, match.start()) and (
                    not is_letter or match[0] in self._letters
                )
            if is_value:
                yield match


def _words_for(shape: Shape, options: list[Any]) -> list[str]:
    words = [option for option in options if isinstance(option, str) and option.strip()]
    words += (spelling for each in shape.alternatives for spelling in each.synonyms)
    if "boolean" in shape.kinds or bool in map(type, options):
        words += "true", "false", "yes", "no"
    return words


def is_number(spelt: str) -> bool:
    return spelt[-1:].isdigit() and re.fullmatch(_NUMBER, spelt) is not None


def plain_number(spelt: str) -> str:
    """LaTeX's `12{,}400` as `12,400`."""
    return _LATEX_GROUPING.sub(",", spelt).replace("−", "-") if is_number(spelt) else spelt


def _loosely(word: str) -> str:
    """`in_progress` also matches `In progress`."""
    return "[ _-]".join(map(re.escape, re.split(r"(?<=\w)[ _-](?=\w)", word.strip())))
