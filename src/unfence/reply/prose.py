"""A stretch of a reply's prose, and what its first and last words are."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from unfence.reply import phrases
from unfence.reply.lazy import lazy
from unfence.reply.patterns import lazy_regex
from unfence.result import Span

_REACH = 400
"""How much of either end speaks of what stands there."""
_SENTENCE_END = lazy_regex(r"\s(?<=[^\d\s][.!?]\s)\s*+|(?<=[。！？])")
_LINE = lazy_regex(r"\S[^\n]*+")
_DECORATION = "-*_>` \t\r\n"


class Prose:
    """It is false if it is blank. Making one copies nothing."""

    def __init__(self, reply: str, start: int, end: int) -> None:
        self._reply = reply
        self.start, self.end = start, end if end > start else start

    def __bool__(self) -> bool:
        return _LINE.search(self._reply, self.start, self.end) is not None

    @property
    def text(self) -> str:
        return self._reply[self.start : self.end]

    def lines(self) -> Iterator[tuple[Span, str]]:
        """The lines that are not blank, without the white space around them."""
        for match in _LINE.finditer(self._reply, self.start, self.end):
            line = match[0].rstrip()
            yield Span(match.start(), match.start() + len(line)), line

    @lazy
    def last_sentences(self) -> tuple[str, str]:
        """The last two, with "" for one that is missing. The end of a line ends a sentence."""
        sentences = ["", ""]
        for line in reversed(self._tail.split("\n")):
            if len(sentences) < 4:
                sentences[2:2] = _sentences(line)
        return sentences[-2], sentences[-1]

    @property
    def last_sentence(self) -> str:
        """The one that speaks of what follows: an earlier one may be a remark on what came before."""
        return self.last_sentences[1]

    @lazy
    def first_sentence(self) -> str:
        first = _LINE.search(self._reply, self.start, self.end)
        head = self._reply[first.start() : min(self.end, first.start() + _REACH)] if first else ""
        return next((each for line in head.split("\n") for each in _sentences(line)), "")

    @property
    def ends_in_colon(self) -> bool:
        return self._tail.rstrip(_DECORATION).endswith((":", "："))

    def says(self, purpose: str) -> bool:
        """Whether its last sentence has known words of that purpose."""
        return phrases.says(purpose, self.last_sentence)

    @property
    def _tail(self) -> str:
        # Blanked reasoning may stand between the words and what they introduce.
        end = self.end
        while end > self.start and self._reply[max(self.start, end - _REACH) : end].isspace():
            end -= _REACH
        return self._reply[max(self.start, end - 2 * _REACH) : max(self.start, end)].rstrip()[-_REACH:]


def _sentences(line: str) -> Iterable[str]:
    return filter(None, _SENTENCE_END.split(line.strip())) if line.strip(_DECORATION) else ()
