"""Looking a string or a number up in the source.

A text is a row of tokens: words, runs of digits, symbols, and single letters in scripts where a space does
not end each word. White space only parts tokens. A string stands in the source where its tokens do.
"""

from __future__ import annotations

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache

from unfence.evidence.folding import Folded
from unfence.evidence.numbers import numbers_in
from unfence.result import Span

_Place = tuple[int, int]
"""In the folded text."""

_COMPARISONS_A_STEP = 100
"""What `str.find` does in the time of one step in Python."""
_TOKEN = re.compile(r"w[wm]*|d+|[^ ]m*")
_NUMERAL = re.compile(r"-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]{1,99})?")
_INSIDE_A_NUMBER = re.compile(
    r"(?<=[0-9])(?:\.[0-9]|,[0-9]{3}(?![0-9]))|(?<=[0-9]\.)[0-9]|(?<=[0-9],)[0-9]{3}(?![0-9])"
)
# How a Korean particle, copula or common suffix starts.
_KOREAN_ENDINGS = (
    "은 는 이 가 을 를 의 에 엔 께 한 와 과 랑 로 으로 도 만 부터 까지 보다 처럼 마다"
    " 조차 밖에 뿐 나 든 라 란 야 아 요"
    " 예요 였 여 인 일 입 임 다 고 며 면 서 님 씨 들 쯤 경"
    " 행 발 짜리 하 해 했 할 합 함 되 된 될 됩 됐"
)
_ENDING = re.compile(
    rf"(?:{unicodedata.normalize('NFD', '|'.join(_KOREAN_ENDINGS.split()))})(?![\u11a8-\u11ff])"
)
# What Arabic and Hebrew write before a word: "and", prepositions, the article.
_PREFIX = re.compile(r"(?<!\w)(?:[وف]?(?:[بك]?ال|لل|[بكل])?|ו?ש?[בכלמ]?ה?)\Z")


class Source:
    def __init__(self, text: str) -> None:
        self._folded = Folded(text)
        self._places: dict[str | float, Sequence[Span]] = {}
        tokens, self._starts = _tokens_of(self._folded)
        self._tokens = tokens
        self._occurrences: dict[str, list[int]] = defaultdict(list)
        for index, token in enumerate(tokens):
            self._occurrences[token].append(index)
        # With one character for each token, a row of tokens is compared, or searched for, as a string.
        self._signs = {token: chr(number % sys.maxunicode) for number, token in enumerate(self._occurrences)}
        self._row = "".join(map(self._signs.__getitem__, tokens))

    def find(self, value: str | float) -> Span | None:
        """The first place where the value stands."""
        return next(iter(self.places(value)), None)

    def places(self, value: str | float) -> Sequence[Span]:
        """Every place where the value stands, in order. An empty string stands nowhere."""
        if value not in self._places:
            found = set(self._words(value) if isinstance(value, str) else ())
            if not isinstance(value, str) or _NUMERAL.fullmatch(value):
                found.update(self._numbers.get(Decimal(str(value)), ()))
            self._places[value] = [self._folded.span(*place) for place in sorted(found)]
        return self._places[value]

    @cached_property
    def _numbers(self) -> dict[Decimal, list[_Place]]:
        places = defaultdict(list)
        for number, start, end in numbers_in(self._folded):
            places[number].append((start, end))
        return places

    def _words(self, value: str) -> Iterator[_Place]:
        tokens, _ = _tokens_of(Folded(value))
        if not tokens or not all(token in self._signs for token in tokens):
            return
        for at in self._rows_of(tokens):
            start, last = self._starts[at], self._starts[at + len(tokens) - 1]
            end = last + len(tokens[-1])
            whole = self._is_edge(start, opening=True) and self._is_edge(end, opening=False)
            if whole and self._tokens[at : at + len(tokens)] == tokens:  # Past a million, signs are shared.
                yield start, end

    def _rows_of(self, tokens: list[str]) -> Iterator[int]:
        """Only where the rarest token occurs, unless a search of the whole text is quicker."""
        wanted = "".join(map(self._signs.__getitem__, tokens))
        occurrences, before = min(
            ((self._occurrences[token], index) for index, token in enumerate(tokens)),
            key=lambda each: len(each[0]),
        )
        if len(occurrences) * _COMPARISONS_A_STEP < len(self._row):
            starts = (each - before for each in occurrences if each >= before)
            yield from (at for at in starts if self._row.startswith(wanted, at))
            return
        at = -1
        while (at := self._row.find(wanted, at + 1)) >= 0:
            yield at

    def _is_edge(self, at: int, *, opening: bool) -> bool:
        """Whether a word may open or close between these two tokens."""
        text, classes = self._folded.text, self._folded.classes
        pair = classes[max(at - 4, 0) : at].rstrip("m")[-1:] + classes[at : at + 1]
        if pair == "pp":
            return bool(_PREFIX.search(text, max(at - 4, 0), at) if opening else _ENDING.match(text, at))
        return pair != "wd" and not _INSIDE_A_NUMBER.match(text, at)


def _tokens_of(folded: Folded) -> tuple[list[str], list[int]]:
    text = folded.text
    spans = [found.span() for found in _TOKEN.finditer(folded.classes)]
    return [text[start:end] for start, end in spans], [start for start, _ in spans]


@lru_cache(maxsize=2)
def source_of(text: str) -> Source:
    """Kept, since each attempt, call and item of one answer is looked up in the same text."""
    return Source(text)
