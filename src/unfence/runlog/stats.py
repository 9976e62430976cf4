"""Failure rates and the commonest faults. Every count is read from an index; no reply is loaded."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

from unfence.runlog.queries import RunFilter

NO_MODEL = "(no model)"


@dataclass(slots=True)
class Rates:
    """A run that the back end never answered says nothing of the model, so the rates leave it out."""

    runs: int = 0
    unanswered: int = 0
    first_failures: int = 0
    final_failures: int = 0
    heuristic: int = 0
    """Runs whose value was repaired, or chosen over another candidate."""
    input_tokens: int = 0
    output_tokens: int = 0

    def add(self, first_outcome: str, outcome: str, heuristic: int, count: int, *tokens: int) -> None:
        self.runs += count
        self.input_tokens += tokens[0]
        self.output_tokens += tokens[1]
        if first_outcome == outcome == "backend":
            self.unanswered += count
            return
        self.first_failures += count * (first_outcome not in ("ok", "backend"))
        self.final_failures += count * (outcome != "ok")
        self.heuristic += count * heuristic

    @property
    def first_failure_rate(self) -> float | None:
        return _share(self.first_failures, self.runs - self.unanswered)

    @property
    def final_failure_rate(self) -> float | None:
        return _share(self.final_failures, self.runs - self.unanswered)

    @property
    def heuristic_rate(self) -> float | None:
        return _share(self.heuristic, self.runs - self.unanswered)

    def to_dict(self) -> dict[str, Any]:
        names = ("first_failure_rate", "final_failure_rate", "heuristic_rate")
        return asdict(self) | {name: getattr(self, name) for name in names}


@dataclass(frozen=True, slots=True)
class Stats:
    """Models, targets and faults stand with the commonest first; days in order."""

    total: Rates
    by_model: dict[str | None, Rates]
    by_target: dict[str, Rates]
    by_day: dict[str, Rates]
    errors: dict[str, int]
    paths: dict[str, int]
    repairs: dict[str, int]
    reviewed: int
    wrong: int

    @property
    def wrong_rate(self) -> float | None:
        return _share(self.wrong, self.reviewed)

    def to_dict(self) -> dict[str, Any]:
        return {
            "total": self.total.to_dict(),
            "by_model": [{"model": name, **rates.to_dict()} for name, rates in self.by_model.items()],
            "by_target": [{"target": name, **rates.to_dict()} for name, rates in self.by_target.items()],
            "by_day": [{"day": day, **rates.to_dict()} for day, rates in self.by_day.items()],
            "errors": self.errors,
            "paths": self.paths,
            "repairs": self.repairs,
            "review": {"reviewed": self.reviewed, "wrong": self.wrong, "wrong_rate": self.wrong_rate},
        }


def measure(db: sqlite3.Connection, selection: RunFilter, *, top: int) -> Stats:
    """`top` is how many of the commonest errors, paths and repairs are kept."""
    total = Rates()
    by_day, by_model, by_target = (defaultdict[Any, Rates](Rates) for _ in range(3))
    groups = db.execute(
        "SELECT day, model, target, first_outcome, outcome, heuristic,"
        " count(*), sum(input_tokens), sum(output_tokens) FROM runs"
        f" WHERE {selection.condition} GROUP BY day, model, target, first_outcome, outcome, heuristic",
        selection.parameters,
    )
    for day, model, target, *group in groups:
        for rates in (total, by_day[day], by_model[model], by_target[target]):
            rates.add(*group)
    reviewed, wrong = db.execute(
        "SELECT count(*), total(verdict = 'wrong') FROM runs INDEXED BY runs_reviewed"
        f" WHERE verdict IS NOT NULL AND {selection.condition}",
        selection.parameters,
    ).fetchone()
    return Stats(
        total,
        _busiest_first(by_model),
        _busiest_first(by_target),
        dict(sorted(by_day.items())),
        errors=_commonest(db, selection, "error", top),
        paths=_commonest(db, selection, "path", top),
        repairs=_commonest(db, selection, "repair", top),
        reviewed=reviewed,
        wrong=int(wrong),
    )


def percent(rate: float | None) -> str:
    """A rare failure is never rounded to none, nor a rare success to all."""
    if rate is None:
        return "–"
    if 0 < rate < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < rate < 1 else f"{rate:.1%}"


def _commonest(db: sqlite3.Connection, selection: RunFilter, kind: str, top: int) -> dict[str, int]:
    # The plus keeps SQLite on the index of names, in place of a look-up for each run.
    only = f"AND +run IN (SELECT key FROM runs WHERE {selection.condition})" if selection.parameters else ""
    rows = db.execute(
        f"SELECT name, sum(attempts) FROM tags WHERE kind = :kind {only}"
        f" GROUP BY name ORDER BY 2 DESC, name LIMIT {top:d}",
        selection.parameters | {"kind": kind},
    )
    return dict(rows)


def _busiest_first(groups: dict[Any, Rates]) -> dict[Any, Rates]:
    return dict(sorted(groups.items(), key=lambda group: -group[1].runs))


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
