"""Writing the log. Nothing that goes wrong here may cost the caller a result."""

from __future__ import annotations

import atexit
import os
import sqlite3
import sys
import threading
import warnings
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from unfence.errors import BackendError
from unfence.result import Result
from unfence.runlog import database
from unfence.runlog.columns import label
from unfence.runlog.entry import Entry, Row, to_row

_ADD_TO_RUN = """
    INSERT INTO runs (
        id, time, day, model, target, attempts, first_outcome, outcome, heuristic, unsupported, confidence
    ) VALUES (
        :id, :time, substr(:time, 1, 10), :model, :name, :number, :outcome, :outcome, :heuristic,
        :unsupported, :confidence
    ) ON CONFLICT (id) DO UPDATE SET
        attempts = :number, outcome = :outcome, heuristic = :heuristic, verdict = NULL,
        unsupported = :unsupported, confidence = :confidence
    WHERE :number >= attempts
"""
_ADD_TOKENS = """
    UPDATE runs SET input_tokens = input_tokens + ?, output_tokens = output_tokens + ? WHERE key = ?
"""
_ADD_TAG = """
    INSERT INTO tags VALUES (?, ?, ?, 1) ON CONFLICT (run, kind, name) DO UPDATE SET attempts = attempts + 1
"""

_lock = threading.RLock()
_logs: weakref.WeakSet[RunLog] = weakref.WeakSet()


class LogWarning(UserWarning):
    """An attempt could not be logged."""


def default_path() -> Path:
    """The file that UNFENCE_LOG names, or else one in the user's state folder."""
    if named := os.environ.get("UNFENCE_LOG"):
        return Path(named).expanduser()
    from platformdirs import user_state_path

    return user_state_path("unfence", appauthor=False) / "log.db"


class RunLog:
    """A log file, made on the first write. Threads may share one, and processes the file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(os.path.expanduser(path)).absolute()
        self._db: sqlite3.Connection | None = None

    def record(self, result: Result[Any] | BackendError, **details: Any) -> None:
        """Logs one attempt; `details` are the keyword fields of an `Entry`. Warns if it cannot."""
        self.record_many([Entry(result, **details)])

    def record_many(self, entries: Iterable[Entry]) -> None:
        """Logs attempts in one transaction. Warns if it cannot."""
        rows = []
        for entry in entries:
            try:
                rows.append(to_row(entry))
            except Exception as error:  # The user's serializers and schema hooks run here.
                self._warn(error)
        try:
            self._write(rows)
        except Exception as error:
            self.close()
            self._warn(error)

    def close(self) -> None:
        """Lets go of the file. A later write opens it again."""
        with _lock:
            if self._db is not None:
                self._db = None
                self._disconnect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return RunLog, (self.path,)

    def __repr__(self) -> str:
        return f"RunLog({str(self.path)!r})"

    def _write(self, rows: list[Row]) -> None:
        if not rows:
            return
        with _lock:
            if self._db is None:
                database.create(self.path)
                self._db = database.connect(self.path)
                self._disconnect = weakref.finalize(self, self._db.close)
                # At exit, another thread or exit handler may still be logging.
                self._disconnect.atexit = False
                _logs.add(self)
            with database.writing(self._db):
                # A newer release may have migrated the file since it was opened.
                database.checked_version(self._db, self.path)
                for row in rows:
                    _insert(self._db, row)

    def _warn(self, error: Exception) -> None:
        message = f"cannot write to the run log {self.path}: {error}"
        try:
            warnings.warn(message, LogWarning, stacklevel=1)
        except LogWarning:  # Under `-W error`.
            print(f"unfence: {message}", file=sys.stderr)


def _insert(db: sqlite3.Connection, row: Row) -> None:
    target, name = row.target, label(row.target.name)
    db.execute(
        "INSERT OR IGNORE INTO targets (digest, kind, name, definition) VALUES (?, ?, ?, ?)",
        (target.digest, target.kind, name, target.definition),
    )
    doubts = {"heuristic": row.heuristic, "unsupported": row.unsupported, "confidence": row.confidence}
    db.execute(_ADD_TO_RUN, row.columns | doubts | {"id": row.run_id, "name": name})
    run_key, target_key = db.execute(
        "SELECT runs.key, targets.key FROM runs, targets WHERE id = ? AND digest = ?",
        (row.run_id, target.digest),
    ).fetchone()
    if row.columns["number"] == 1:
        db.execute(
            "UPDATE runs SET first_outcome = :outcome WHERE key = :key AND first_outcome != :outcome",
            {"outcome": row.columns["outcome"], "key": run_key},
        )
    if any(tokens := [row.columns[kind] or 0 for kind in ("input_tokens", "output_tokens")]):
        db.execute(_ADD_TOKENS, (*tokens, run_key))
    names, marks = ", ".join(row.columns), ", ".join("?" * len(row.columns))
    db.execute(
        f"INSERT INTO attempts (run, target, {names}) VALUES (?, ?, {marks})",
        (run_key, target_key, *row.columns.values()),
    )
    db.executemany(_ADD_TAG, [(run_key, *tag) for tag in row.tags])


def _close_all() -> None:
    for log in list(_logs):
        log.close()


def _before_fork() -> None:
    # A child that inherits a connection believes that it holds the parent's file locks, and loses rows.
    _lock.acquire()
    _close_all()


atexit.register(_close_all)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_lock.release, after_in_child=_lock.release)
