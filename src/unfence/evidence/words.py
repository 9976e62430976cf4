"""Where a string stands in a text.

A text is a row of tokens: words, runs of digits, symbols, and single letters in scripts where a space does
not end each word. White space only parts tokens. A string stands in the text where its tokens do.
"""

from __future__ import annotations

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

from unfence.evidence.folding import Folded
from unfence.result import Span

_COMPARISONS_A_STEP = 100
"""What `str.find` does in the time of one step in Python."""
_TOKEN = re.compile(r"w[wm]*|d+|[^ ]m*")
_INSIDE_A_NUMBER = re.compile(
    r"""(?<=[0-9]) (?: \.[0-9] | ,[0-9]{3}(?![0-9]) )    # 3|.5 and 1|,500
    | (?<=[0-9]\.) [0-9] | (?<=[0-9],) [0-9]{3}(?![0-9])  # 3.|5 and 1,|500""",
    re.VERBOSE,
)
_AFTER_A_MINUS = re.compile(r"(?<=-)(?<![^\s(:=]-)[$€£¥₩]?[0-9]")
_INSIDE_A_NAME = re.compile(r"(?<=[a-z])(?:\+\+|[+#](?![\w(]))|(?<=[a-z]\+)\+")  # C|++, C|#, C+|+
_INSIDE_AN_ADDRESS = re.compile(r"(?<=[a-z0-9][.+-])[a-z0-9]|(?<=[a-z0-9])[.-]?[a-z0-9]")
_INSIDE_A_CODE = re.compile(r"(?<=[0-9]-)[0-9]|(?<=[0-9])-[0-9]")  # 800-|555-1234, INV-2024|-001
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


class Words:
    def __init__(self, folded: Folded) -> None:
        self._folded = folded
        self._tokens, self._starts = _tokens_of(folded)
        self._occurrences: dict[str, list[int]] = defaultdict(list)
        for index, token in enumerate(self._tokens):
            self._occurrences[token].append(index)
        # With one character for each token, a row of tokens is compared, or searched for, as a string.
        self._signs = {token: chr(number % sys.maxunicode) for number, token in enumerate(self._occurrences)}
        self._row = "".join(map(self._signs.__getitem__, self._tokens))

    def places(self, value: str) -> Iterator[Span]:
        tokens, _ = _tokens_of(Folded(value))
        if not tokens or not all(token in self._signs for token in tokens):
            return
        is_one_word = len(value.split()) == 1
        cut = _INSIDE_AN_ADDRESS if "@" in tokens else _INSIDE_A_CODE if "-" in tokens else None
        for at in self._rows_of(tokens):
            start, end = self._starts[at], self._starts[at + len(tokens) - 1] + len(tokens[-1])
            if is_one_word and cut and any(cut.match(self._folded.text, each) for each in (start, end)):
                continue
            # Past a million different tokens, signs are shared.
            is_same = self._tokens[at : at + len(tokens)] == tokens
            if is_same and self._may_open(start) and self._may_close(end):
                yield self._folded.span(start, end)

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

    def _may_open(self, at: int) -> bool:
        text, pair = self._folded.text, self._classes_around(at)
        if pair == "pp":
            return bool(_PREFIX.search(text, max(at - 4, 0), at))
        return pair != "wd" and not (_INSIDE_A_NUMBER.match(text, at) or _AFTER_A_MINUS.match(text, at))

    def _may_close(self, at: int) -> bool:
        text, pair = self._folded.text, self._classes_around(at)
        if pair == "pp":
            return bool(_ENDING.match(text, at))
        return pair != "wd" and not (_INSIDE_A_NUMBER.match(text, at) or _INSIDE_A_NAME.match(text, at))

    def _classes_around(self, at: int) -> str:
        classes = self._folded.classes
        return classes[max(at - 4, 0) : at].rstrip("m")[-1:] + classes[at : at + 1]


def _tokens_of(folded: Folded) -> tuple[list[str], list[int]]:
    text = folded.text
    spans = [found.span() for found in _TOKEN.finditer(folded.classes)]
    return [text[start:end] for start, end in spans], [start for start, _ in spans]
