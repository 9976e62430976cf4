"""What asking gives back, and the events of a stream."""

from __future__ import annotations

import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from unfence.errors import BackendError, Path, ReplyError
from unfence.reply.reply import Usage
from unfence.result import Evidence, Result, Span
from unfence.wire.history import Message
from unfence.wire.request import Mode

T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Attempt:
    """One reply and what became of it. `number` counts from 1."""

    number: int
    result: Result[Any]
    mode: Mode
    usage: Usage
    seconds: float
    messages: list[Message] = field(repr=False)
    """What the model was sent."""
    raw: Any = field(default=None, repr=False)
    """The service's own response; of a stream, its last event."""

    @property
    def reply(self) -> str | None:
        return self.result.reply

    @property
    def error(self) -> ReplyError | None:
        return self.result.error

    def __getstate__(self) -> dict[str, Any]:
        # An error must get out of a worker process even if its target was made at run time.
        result = replace(self.result, target=_if_picklable(self.result.target))
        return vars(self) | {"result": result, "raw": _if_picklable(self.raw)}


def _if_picklable(value: object) -> object:
    try:
        pickle.dumps(value)
    except (pickle.PicklingError, AttributeError, TypeError):
        return None
    return value


@dataclass(frozen=True)
class Run(Generic[T_co]):
    """A valid answer and what it cost. `usage` and `seconds` cover every call."""

    value: T_co
    attempts: tuple[Attempt, ...]
    messages: list[Message] = field(repr=False)
    """The last request and its reply."""
    usage: Usage
    seconds: float
    id: str
    """The run's name in the log."""
    analysis: str | None = field(default=None, repr=False)
    cached: bool = False
    """The reply came from the cache, and `id` names the run that paid for it."""
    parts: Mapping[Span, Run[Any]] = field(default_factory=dict, repr=False, hash=False)
    """Of a document that was cut: each part's own run, by its span in the text."""
    in_document: Result[Any] | None = field(default=None, repr=False)

    @property
    def result(self) -> Result[Any]:
        """The last attempt's; of a document, with the places in all its text."""
        return self.in_document or self.attempts[-1].result

    @property
    def evidence(self) -> Mapping[Path, Evidence]:
        """For each string and number of the value: where the source has it, and how sure the model was."""
        return self.result.evidence


@dataclass(frozen=True)
class Partial:
    """The answer so far: plain data, not yet validated. It does not change once yielded."""

    attempt: int
    data: Any


@dataclass(frozen=True)
class Retry:
    """The partial answers and items so far are void. Mostly, the model is being asked again."""

    error: ReplyError | BackendError


@dataclass(frozen=True)
class Done(Generic[T_co]):
    run: Run[T_co]


class AttemptsExhausted(ReplyError):
    """No attempt gave a valid answer. `kind`, `problems` and `reply` are the last attempt's."""

    def __init__(self, last: ReplyError, attempts: Sequence[Attempt]) -> None:
        super().__init__(last.kind, last.problems, last.reply)
        self.attempts = tuple(attempts)

    @property
    def usage(self) -> Usage:
        return sum((each.usage for each in self.attempts), Usage())

    def __str__(self) -> str:
        count = len(self.attempts)
        return f"no valid answer in {count} attempt{'s' * (count != 1)}; the last was {super().__str__()}"


Missing = Mapping[Span, ReplyError | BackendError]


class DocumentFailed(AttemptsExhausted):
    """A part has no valid answer, or the parts' answers make no valid whole."""

    def __init__(
        self,
        cause: ReplyError,
        attempts: Sequence[Attempt],
        finished: Mapping[Span, Run[Any]],
        missing: Missing,
    ) -> None:
        super().__init__(cause, attempts)
        self.finished, self.missing = finished, missing

    def __str__(self) -> str:
        return ReplyError.__str__(self)


class DocumentStopped(BackendError):
    """The model could not be asked about some of the parts."""

    def __init__(
        self, message: str, cause: BackendError, finished: Mapping[Span, Run[Any]], missing: Missing
    ) -> None:
        super().__init__(message)
        vars(self).update(vars(cause), finished=finished, missing=missing)
