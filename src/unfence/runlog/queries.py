"""Logged runs: choosing them, reading them back, marking and removing them."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Any, Literal

from unfence.result import Pick
from unfence.runlog.columns import from_exact, from_json, label
from unfence.runlog.database import LogError, timestamp, writing
from unfence.targets.stored import StoredTarget

_JSON_COLUMNS = {"span", "repairs", "passed_over", "unchecked", "error", "metadata", "prompt", "evidence"}
_RUNS_PRUNED_AT_ONCE = 5000


@dataclass(frozen=True, slots=True)
class RunFilter:
    """Which runs a command looks at."""

    since: date | None = None
    model: str | None = None
    target: str | None = None

    @property
    def parameters(self) -> dict[str, str]:
        given = {"since": label(self.since), "model": label(self.model), "target": label(self.target)}
        return {name: value for name, value in given.items() if value is not None}

    @property
    def condition(self) -> str:
        tests = {"since": "day >= :since", "model": "model = :model", "target": "target = :target"}
        return " AND ".join(f"runs.{tests[name]}" for name in self.parameters) or "1"

    def __str__(self) -> str:
        return ", ".join(f"{name} {value}" for name, value in self.parameters.items())


@dataclass(frozen=True, slots=True)
class LoggedAttempt:
    """A row of `attempts`. The two values stay JSON text, in which 1, 1.0 and true differ."""

    number: int
    time: str
    version: str
    model: str | None
    mode: str | None
    target: StoredTarget
    outcome: str
    input_tokens: int | None
    output_tokens: int | None
    seconds: float | None
    pick: Pick
    repair: bool
    finish_reason: str | None
    caveat: str | None
    span: list[int] | None
    repairs: list[dict[str, Any]]
    passed_over: list[dict[str, Any]]
    unchecked: list[dict[str, Any]]
    error: dict[str, Any] | None
    metadata: Any
    value: str | None
    schema_value: str | None
    reply: str | None
    prompt: Any
    source: str | None
    evidence: list[dict[str, Any]] | None

    def text_at(self, span: list[int] | None) -> str:
        return self.reply[slice(*span)] if self.reply and span else ""

    def to_dict(self) -> dict[str, Any]:
        target = self.target
        return {field.name: getattr(self, field.name) for field in fields(self)} | {
            "target": {"kind": target.kind, "name": target.name, "definition": from_json(target.definition)},
            "value": from_json(self.value),
            "schema_value": from_json(self.schema_value),
        }


@dataclass(frozen=True, slots=True)
class LoggedRun:
    id: str
    time: str
    model: str | None
    target: str
    outcome: str
    verdict: str | None
    attempts: tuple[LoggedAttempt, ...]

    def to_dict(self) -> dict[str, Any]:
        attempts = [attempt.to_dict() for attempt in self.attempts]
        return {field.name: getattr(self, field.name) for field in fields(self)} | {"attempts": attempts}


def find(db: sqlite3.Connection, start: str) -> LoggedRun:
    """The run with this ID, or the only one whose ID starts so."""
    rows = db.execute(
        "SELECT * FROM runs WHERE id >= :id AND id < :id || char(0x10ffff) ORDER BY id LIMIT 2",
        {"id": label(start)},
    ).fetchall()
    if not rows:
        raise LogError(f"no run has the ID {start}")
    if len(rows) > 1 and rows[0]["id"] != start:
        raise LogError(f"more than one ID starts with {start}, such as {rows[0]['id']} and {rows[1]['id']}")
    return _load(db, rows[0])


def every(db: sqlite3.Connection, selection: RunFilter) -> Iterator[LoggedRun]:
    return _select(db, selection, "ORDER BY key")


def latest(db: sqlite3.Connection, selection: RunFilter, count: int, *, failed: bool) -> list[LoggedRun]:
    only = "AND outcome != 'ok'" if failed else ""
    return list(_select(db, selection, f"{only} ORDER BY key DESC LIMIT {count:d}"))


def latest_with_error(db: sqlite3.Connection, selection: RunFilter, kind: str, count: int) -> list[LoggedRun]:
    """Runs in which any attempt had this kind of error, whether or not a later one did better."""
    rows = db.execute(
        "SELECT runs.* FROM tags CROSS JOIN runs ON runs.key = tags.run"
        f" WHERE kind = 'error' AND name = :kind AND {selection.condition} ORDER BY run DESC LIMIT {count:d}",
        selection.parameters | {"kind": kind},
    )
    return [_load(db, row) for row in rows]


def to_review(db: sqlite3.Connection, selection: RunFilter, count: int) -> list[LoggedRun]:
    """A random sample of the unmarked runs whose value a heuristic chose or repaired."""
    return list(
        _select(db, selection, f"AND heuristic AND verdict IS NULL ORDER BY random() LIMIT {count:d}")
    )


def most_doubtful(
    db: sqlite3.Connection, selection: RunFilter, count: int, *, unmarked: bool
) -> list[LoggedRun]:
    """Of the runs with evidence: first those with a value that the source lacks, then the least sure."""
    only = "AND coalesce(unsupported, confidence) IS NOT NULL" + " AND verdict IS NULL" * unmarked
    order = "coalesce(unsupported, 0) = 0, coalesce(confidence, 1), unsupported DESC, key DESC"
    return list(_select(db, selection, f"{only} ORDER BY {order} LIMIT {count:d}"))


def target_names(db: sqlite3.Connection, selection: RunFilter) -> list[str]:
    query = f"SELECT DISTINCT target FROM runs WHERE {selection.condition} ORDER BY 1"
    return [name for (name,) in db.execute(query, selection.parameters)]


def mark(db: sqlite3.Connection, run: LoggedRun, verdict: Literal["right", "wrong"]) -> None:
    db.execute("UPDATE runs SET verdict = ? WHERE id = ?", (verdict, run.id))


def count_before(db: sqlite3.Connection, moment: datetime) -> int:
    return int(db.execute("SELECT count(*) FROM runs WHERE time < ?", (timestamp(moment),)).fetchone()[0])


def prune(db: sqlite3.Connection, moment: datetime) -> int:
    """Removes the runs that began before `moment`, wipes their text and gives the space back."""
    db.execute("PRAGMA secure_delete = ON")
    removed = 0
    while True:
        with writing(db):
            count = db.execute(
                "DELETE FROM runs WHERE key IN (SELECT key FROM runs WHERE day <= ? AND time < ? LIMIT ?)",
                (timestamp(moment)[:10], timestamp(moment), _RUNS_PRUNED_AT_ONCE),
            ).rowcount
        # Unlike VACUUM, this holds the lock only briefly. `execute` would free a single page.
        db.executescript("PRAGMA incremental_vacuum")
        removed += count
        if count < _RUNS_PRUNED_AT_ONCE:
            break
        # Waiting writers look for the lock ten times a second.
        time.sleep(0.1)
    db.execute("DELETE FROM targets WHERE NOT EXISTS (SELECT 1 FROM attempts WHERE target = targets.key)")
    # The write-ahead file holds old pages too. Writers wait behind this, so it gives up on a long reader.
    db.execute("PRAGMA busy_timeout = 2000")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return removed


def _select(db: sqlite3.Connection, selection: RunFilter, rest: str) -> Iterator[LoggedRun]:
    rows = db.execute(f"SELECT * FROM runs WHERE {selection.condition} {rest}", selection.parameters)
    return (_load(db, row) for row in rows)


def _load(db: sqlite3.Connection, run: sqlite3.Row) -> LoggedRun:
    rows = db.execute(
        "SELECT attempts.*, kind, name, definition FROM attempts JOIN targets ON targets.key = target"
        " WHERE run = ? ORDER BY number, attempts.key",
        (run["key"],),
    )
    try:
        attempts = tuple(map(_attempt, rows))
    except (ValueError, RecursionError) as error:
        raise LogError(f"run {run['id']} is damaged: {error}") from error
    return LoggedRun(
        run["id"], run["time"], run["model"], run["target"], run["outcome"], run["verdict"], attempts
    )


def _attempt(row: sqlite3.Row) -> LoggedAttempt:
    columns = {field.name: row[field.name] for field in fields(LoggedAttempt)}
    columns |= {name: from_json(row[name]) for name in _JSON_COLUMNS}
    columns["target"] = StoredTarget(row["kind"], row["name"], row["definition"])
    columns |= {name: from_exact(row[name]) for name in ("reply", "source")}
    columns["repair"] = bool(row["repair"])
    return LoggedAttempt(**columns)
