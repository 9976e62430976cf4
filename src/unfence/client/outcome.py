"""What `map` gives for each prompt."""

from __future__ import annotations

from collections.abc import Awaitable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from unfence.client.run import AttemptsExhausted, Run
from unfence.errors import BackendError
from unfence.reply.reply import Usage

T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Outcome(Generic[T_co]):
    """What came of one prompt of `map`: a `run`, or an `error`."""

    run: Run[T_co] | None = None
    error: Exception | None = None
    usage: Usage = field(default_factory=Usage)

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def value(self) -> T_co:
        """The validated value. Raises the error if there is none."""
        if self.run is None:
            raise self.error or ValueError("there is no run")
        return self.run.value

    def __bool__(self) -> bool:
        return self.ok


async def outcome_of(asking: Awaitable[Run[Any]]) -> Outcome[Any]:
    """A `BackendError` is left to the scheduler."""
    try:
        run = await asking
    except BackendError:
        raise
    except AttemptsExhausted as error:
        return Outcome(error=error, usage=error.usage)
    except Exception as error:  # An empty cell, or the user's validator, must not cost the other results.
        return Outcome(error=error)
    return Outcome(run, usage=run.usage)
