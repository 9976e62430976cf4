"""Trying each way of asking on a few prompts, to find the one that suits a model."""

from __future__ import annotations

import itertools
import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

from unfence.client.clients import Client
from unfence.client.question import Question
from unfence.client.run import Attempt, AttemptsExhausted, Run
from unfence.client.settings import Options, ShapePlace
from unfence.errors import BackendError, Path, format_path
from unfence.reply.reply import Usage
from unfence.result import to_plain
from unfence.wire.history import Message
from unfence.wire.request import WITH_SCHEMA, Mode

UNKNOWN: Any = object()
"""In place of an expected value, since null may be one."""

_Z_95 = 1.96
_THRESHOLDS = (0.0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 0.99)
_PROBE: list[Message] = [{"role": "user", "content": "?"}]


@dataclass(frozen=True)
class Task:
    messages: list[Message]
    expected: Any = UNKNOWN
    source: str | None = None


@dataclass(frozen=True)
class Way:
    mode: Mode
    shape: ShapePlace
    flat: bool


class Share(NamedTuple):
    hits: int
    total: int

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which stays wide at 0 of 5 and at 5 of 5."""
        hits, total = self
        if not total:
            return 0.0, 1.0
        middle = hits + _Z_95**2 / 2
        spread = _Z_95 * math.sqrt(hits * (total - hits) / total + _Z_95**2 / 4)
        scale = total + _Z_95**2
        return max(0.0, (middle - spread) / scale), min(1.0, (middle + spread) / scale)


class Rated(NamedTuple):
    """One string or number of an answer that has a confidence and a label."""

    confidence: float
    is_right: bool


@dataclass(frozen=True)
class Score:
    """How one way did. `right` counts the tasks with an expected value; the rest count all."""

    way: Way
    valid_first: Share
    valid: Share
    right: Share
    calls: int
    usage: Usage
    seconds: float
    misses: tuple[str, ...] = field(repr=False)
    """Why each task that was not valid, or not right, was not."""
    rated: tuple[Rated, ...] = field(default=(), repr=False)

    @property
    def thresholds(self) -> dict[float, Share]:
        """For each least confidence: the right values, of those that it keeps."""
        kept = {
            least: [each.is_right for each in self.rated if each.confidence >= least] for least in _THRESHOLDS
        }
        return {least: Share(sum(own), len(own)) for least, own in kept.items() if self.rated}

    @property
    def merit(self) -> Share:
        return self.right if self.right.total else self.valid

    def may_equal(self, better: Score) -> bool:
        return self.valid.hits > 0 and self.merit.interval[1] >= better.merit.interval[0]


def ways_to_try(
    target: Any,
    offered: Sequence[Mode],
    *,
    modes: Sequence[Mode] = (),
    shapes: Sequence[ShapePlace] = (),
    flats: Sequence[bool] = (False, True),
) -> list[Way]:
    """Each way that makes a request of its own. Without `modes`, those of `offered` that suit the target."""
    ways: dict[str, Way] = {}
    for wanted in modes or Question(target, Options()).modes(offered):
        for flat, shape in itertools.product(flats, shapes or _shapes_for(wanted)):
            question = Question(target, Options(mode=wanted, shape=shape, flat=flat))
            flattened = question.flat
            if flat and not flattened and len(flats) > 1:
                continue
            [mode] = question.modes(offered)
            told = question.told(_PROBE, constrained=mode in WITH_SCHEMA)
            ways.setdefault(repr((mode, flattened, told)), Way(mode, shape, flattened))
    return list(ways.values())


def _shapes_for(mode: Mode) -> tuple[ShapePlace, ...]:
    # With no grammar and no word of the shape, a model could only guess the keys.
    return ("auto", "none", "system", "after") if mode in WITH_SCHEMA else ("auto", "system", "after")


def try_way(
    client: Client, target: Any, tasks: Sequence[Task], way: Way, after_task: Callable[[], object]
) -> Score:
    """A prompt that is too long or too slow counts as a miss. Any other `BackendError` is raised."""
    attempts: list[Attempt] = []
    misses = []
    rated: list[Rated] = []
    valid_first = valid = right = 0
    began = time.perf_counter()
    for number, task in enumerate(tasks, 1):
        options: dict[str, Any] = asdict(way) | ({} if task.source is None else {"source": task.source})
        try:
            run = client.run(task.messages, target, on_attempt=attempts.append, **options)
        except (AttemptsExhausted, BackendError) as error:
            if isinstance(error, BackendError) and error.kind not in ("too_long", "timeout"):
                raise
            misses.append(f"task {number}: {error}")
        else:
            valid += 1
            valid_first += run.attempts[0].result.ok
            if task.expected is not UNKNOWN:
                rated += _rated(run, task.expected)
                if fault := difference(task.expected, to_plain(run.value)):
                    misses.append(f"task {number}: {fault}")
                else:
                    right += 1
        after_task()
    return Score(
        way,
        valid_first=Share(valid_first, len(tasks)),
        valid=Share(valid, len(tasks)),
        right=Share(right, sum(task.expected is not UNKNOWN for task in tasks)),
        calls=len(attempts),
        usage=sum((attempt.usage for attempt in attempts), Usage()),
        seconds=time.perf_counter() - began,
        misses=tuple(misses),
        rated=tuple(rated),
    )


def _rated(run: Run[Any], expected: Any) -> Iterator[Rated]:
    answer = to_plain(run.value)
    for path, evidence in run.evidence.items():
        if evidence.confidence is not None and (label := _at(expected, path)) is not UNKNOWN:
            yield Rated(evidence.confidence, _same_scalar(label, _at(answer, path)))


def _at(value: Any, path: Path) -> Any:
    """`UNKNOWN` under a key that is left out. Null where there is no such place, as past a list's end."""
    for step in path:
        if isinstance(value, dict):
            if (value := value.get(step, UNKNOWN)) is UNKNOWN:
                break
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def ranked(scores: Sequence[Score]) -> list[Score]:
    """Best first. Time plays no part: it depends on the server's cache and on what else is running."""

    def rank(score: Score) -> tuple[int, ...]:
        tokens = score.usage.input_tokens + score.usage.output_tokens
        return -score.right.hits, -score.valid.hits, -score.valid_first.hits, score.calls, tokens

    return sorted(scores, key=rank)


def difference(expected: Any, got: Any, path: Path = ()) -> str | None:
    """Where they first differ. Keys that `expected` leaves out, such as free text, are not judged."""
    if isinstance(expected, dict) and isinstance(got, dict):
        pairs: list[tuple[str | int, Any, Any]] = [
            (key, held, got.get(key)) for key, held in expected.items()
        ]
    elif isinstance(expected, list) and isinstance(got, list) and len(expected) == len(got):
        pairs = list(zip(itertools.count(), expected, got))
    elif _same_scalar(expected, got):
        return None
    else:
        return f"{format_path(path)}: got {_shown(got)}, expected {_shown(expected)}"
    return next(filter(None, (difference(ours, theirs, (*path, step)) for step, ours, theirs in pairs)), None)


def _same_scalar(expected: Any, got: Any) -> bool:
    # A Decimal is a string in plain data, and a spreadsheet's export may quote its numbers.
    if {type(got), type(expected)} in ({str, int}, {str, float}):
        try:
            return Decimal(str(got)) == Decimal(str(expected))
        except InvalidOperation:
            return False
    if isinstance(got, str) and isinstance(expected, str):
        return got.strip() == expected.strip()
    return bool(got == expected) and isinstance(got, bool) == isinstance(expected, bool)


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 80 else f"{text[:77]}..."
