"""How sure the model was of each value: from its tokens, or from the agreement of several replies."""

from __future__ import annotations

import json
import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from unfence.errors import Path
from unfence.reply.reply import Token
from unfence.result import Evidence, Result, Span, to_plain

_QUOTES = "\"'"
_Fact = tuple[Path, str]


def by_tokens(result: Result[Any], tokens: Sequence[Token]) -> Result[Any]:
    """`result` with the probability of each value's own tokens, if `tokens` spell its reply."""
    reply = result.reply or ""
    # Services garble a character that is split over tokens, so places are counted in ASCII characters alone.
    spelt = [_ascii(token.text) for token in tokens]
    shift = b"".join(spelt).rfind(_ascii(reply))
    if not tokens or shift < 0:
        return result
    ends = list(accumulate(map(len, spelt)))
    starts = [0, *ends[:-1]]
    before = [*accumulate(map(str.isascii, reply), initial=shift)]

    def confidence(span: Span) -> float | None:
        # A grammar forces the quotes, and a forced token may have any probability.
        start, end = span
        if end - start > 2 and reply[start] in _QUOTES and reply[end - 1] in _QUOTES:
            start, end = start + 1, end - 1
        first = (bisect_right if reply[start].isascii() else bisect_left)(ends, before[start])
        last = (bisect_left if reply[end - 1].isascii() else bisect_right)(starts, before[end])
        own = [
            token.logprob
            for index, token in enumerate(tokens[first:last], first)
            if not token.text.isascii()
            or not token.text
            or (ends[index] > before[start] and starts[index] < before[end])
        ]
        return min(1.0, math.exp(sum(own))) if own else None

    return _rated(
        result,
        {
            path: confidence(each.span)
            for path, each in result.evidence.items()
            if each.span and each.span.start < each.span.end
        },
    )


def by_votes(results: Sequence[Result[Any]], votes: int) -> tuple[int, Result[Any]]:
    """Which valid result agrees most with the others; and it, with each value's share of `votes`."""
    ballots = [set(_facts(to_plain(result.value))) for result in results]

    def agreement(index: int) -> float:
        ours = ballots[index]
        return sum(len(ours & theirs) / len(ours | theirs) for theirs in ballots)

    best = max(range(len(results)), key=agreement)
    # Evidence has the values as they were written, before a type's validators.
    support = Counter(fact for result in results for fact in {*map(_fact_of, result.evidence.items())})
    shares = {entry[0]: support[_fact_of(entry)] / votes for entry in results[best].evidence.items()}
    return best, _rated(results[best], shares)


def _rated(result: Result[Any], confidences: Mapping[Path, float | None]) -> Result[Any]:
    evidence = {
        path: replace(each, confidence=confidences.get(path)) for path, each in result.evidence.items()
    }
    return replace(result, evidence=evidence)


def _ascii(text: str) -> bytes:
    return text.encode("ascii", "ignore")


def _fact_of(entry: tuple[Path, Evidence]) -> _Fact:
    return _fact(entry[0], entry[1].value)


def _fact(path: Path, value: object) -> _Fact:
    """Without list indices, so that one more item in a reply does not outvote all that follow it."""
    return tuple(step for step in path if isinstance(step, str)), json.dumps(value)


def _facts(value: object, path: Path = ()) -> Iterator[_Fact]:
    if value and isinstance(value, dict | list):
        for step, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _facts(part, (*path, step))
    else:
        yield _fact(path, value)
