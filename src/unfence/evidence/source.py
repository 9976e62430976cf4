"""Looking a string or a number up in the source.

A text is a row of tokens: words, runs of digits, symbols, and single letters in scripts where a space does
not end each word. White space only parts tokens. A string stands in the source where its tokens do.
"""

from __future__ import annotations

import re
import sys
import unicodedata
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import count

from unfence.evidence.folding import Folded
from unfence.evidence.numbers import numbers_in
from unfence.result import Span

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
        self._found: dict[str, Span | None] = {}
        self._tokens, self._starts = _tokens_of(self._folded)
        # With one character for each token, `str.find` does the search, and only where all of them occur.
        self._last = dict(zip(self._tokens, count()))
        self._first = dict(zip(reversed(self._tokens), count(len(self._tokens) - 1, -1)))
        self._signs = {token: chr(number % sys.maxunicode) for number, token in enumerate(self._last)}
        self._row = "".join(map(self._signs.__getitem__, self._tokens))

    def find(self, value: str | float) -> Span | None:
        """The first place where the value stands. An empty string stands nowhere."""
        if not isinstance(value, str):
            return self._number(repr(value))
        if value not in self._found:
            self._found[value] = self._words(value) or (
                self._number(value) if _NUMERAL.fullmatch(value) else None
            )
        return self._found[value]

    def _number(self, digits: str) -> Span | None:
        place = self._numbers.get(Decimal(digits))
        return place and self._folded.span(*place)

    @cached_property
    def _numbers(self) -> dict[Decimal, tuple[int, int]]:
        places: dict[Decimal, tuple[int, int]] = {}
        for number, start, end in numbers_in(self._folded):
            places.setdefault(number, (start, end))
        return places

    def _words(self, value: str) -> Span | None:
        tokens, _ = _tokens_of(Folded(value))
        if not tokens or not all(token in self._signs for token in tokens):
            return None
        wanted = "".join(map(self._signs.__getitem__, tokens))
        at = max(self._first[token] - index for index, token in enumerate(tokens))
        stop = min(self._last[token] - index for index, token in enumerate(tokens)) + len(tokens)
        while (at := self._row.find(wanted, at, max(stop, 0))) >= 0:
            start, end = self._starts[at], self._starts[at + len(tokens) - 1] + len(tokens[-1])
            whole = self._is_edge(start, opening=True) and self._is_edge(end, opening=False)
            if whole and self._tokens[at : at + len(tokens)] == tokens:
                return self._folded.span(start, end)
            at += 1
        return None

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
