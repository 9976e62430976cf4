"""The counts of a run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from unfence.batch.output_format import OutputRow


@dataclass(frozen=True)
class Summary:
    """Counts of the whole output. `resumed` rows were there already; `repaired` ones are among `ok`."""

    ok: int
    repaired: int
    errors: Mapping[str, int]
    resumed: int
    first_error: str | None
    """The number and the message of the first row that failed in this run."""
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def failed(self) -> int:
        return sum(self.errors.values())

    @property
    def rows(self) -> int:
        return self.ok + self.failed


class Tally:
    def __init__(self) -> None:
        self.resumed = 0
        self._outcomes: Counter[str] = Counter()
        self._first_error: tuple[int, str] | None = None
        self._input_tokens = self._output_tokens = 0

    def add(self, row: OutputRow, number: int | None = None) -> None:
        """`number` is the row's, if it was done in this run."""
        self._outcomes[row.outcome] += 1
        self._input_tokens += row.input_tokens
        self._output_tokens += row.output_tokens
        if number is None:
            self.resumed += 1
        elif row.error is not None and (self._first_error is None or number < self._first_error[0]):
            self._first_error = number, row.error

    def summary(self) -> Summary:
        errors = dict(self._outcomes.most_common())
        plain, repaired = errors.pop("ok", 0), errors.pop("repaired", 0)
        first = "row {}: {}".format(*self._first_error) if self._first_error else None
        tokens = self._input_tokens, self._output_tokens
        return Summary(plain + repaired, repaired, errors, self.resumed, first, *tokens)
