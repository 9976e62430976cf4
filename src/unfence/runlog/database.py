"""The file: its format, its migrations, and how it is opened.

Every later release must open what this one writes. A released migration is never edited: add another.
"""

from __future__ import annotations

import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from unfence.errors import UnfenceError

_APPLICATION_ID = int.from_bytes(b"unfc")
_PATIENCE_SECONDS = 30

_VERSION_1 = (
    """CREATE TABLE targets (
        key INTEGER PRIMARY KEY,
        digest TEXT NOT NULL UNIQUE,
        kind TEXT NOT NULL,
        name TEXT NOT NULL,
        definition TEXT
    )""",
    # Narrow on purpose: the rates are counted here, without reading a reply.
    """CREATE TABLE runs (
        key INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        time TEXT NOT NULL,
        day TEXT NOT NULL,
        model TEXT,
        target TEXT NOT NULL,
        attempts INTEGER NOT NULL,
        first_outcome TEXT NOT NULL,
        outcome TEXT NOT NULL,
        heuristic INTEGER NOT NULL,
        verdict TEXT
    )""",
    """CREATE TABLE attempts (
        key INTEGER PRIMARY KEY,
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        number INTEGER NOT NULL,
        target INTEGER NOT NULL REFERENCES targets,
        time TEXT NOT NULL,
        version TEXT NOT NULL,
        model TEXT,
        mode TEXT,
        outcome TEXT NOT NULL,
        input_tokens INTEGER,
        output_tokens INTEGER,
        seconds REAL,
        pick TEXT,
        repair INTEGER,
        finish_reason TEXT,
        caveat TEXT,
        span TEXT,
        repairs TEXT NOT NULL,
        passed_over TEXT NOT NULL,
        unchecked TEXT NOT NULL,
        error TEXT,
        metadata TEXT,
        value TEXT,
        schema_value TEXT,
        reply TEXT,
        prompt TEXT
    )""",
    """CREATE TABLE tags (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        kind TEXT NOT NULL,
        name TEXT NOT NULL,
        attempts INTEGER NOT NULL,
        PRIMARY KEY (run, kind, name)
    ) WITHOUT ROWID""",
    "CREATE INDEX runs_for_rates ON runs (day, model, target, first_outcome, outcome, heuristic)",
    "CREATE INDEX runs_reviewed ON runs (verdict) WHERE verdict IS NOT NULL",
    "CREATE INDEX attempts_of_run ON attempts (run, number)",
    "CREATE INDEX attempts_of_target ON attempts (target)",
    "CREATE INDEX tags_by_name ON tags (kind, name, run, attempts)",
)
_VERSION_2 = (
    "ALTER TABLE attempts ADD COLUMN source TEXT",
    "ALTER TABLE attempts ADD COLUMN evidence TEXT",
    "ALTER TABLE runs ADD COLUMN input_tokens INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE runs ADD COLUMN output_tokens INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE runs ADD COLUMN unsupported INTEGER",
    "ALTER TABLE runs ADD COLUMN confidence REAL",
    "DROP INDEX runs_for_rates",
    """UPDATE runs SET (input_tokens, output_tokens) = (
        SELECT coalesce(sum(input_tokens), 0), coalesce(sum(output_tokens), 0)
        FROM attempts WHERE run = runs.key
    )""",
    """CREATE INDEX runs_for_rates
        ON runs (day, model, target, first_outcome, outcome, heuristic, input_tokens, output_tokens)""",
)
MIGRATIONS = (_VERSION_1, _VERSION_2)


class LogError(UnfenceError):
    """The run log cannot be used: it is missing, damaged, not a run log, or from a newer release."""


def timestamp(moment: datetime) -> str:
    """Of one width and in UTC, so that the order of the texts is the order of the times."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def create(path: Path) -> None:
    """Makes an empty private file, unless one is there. SQLite gives its side files the same mode."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)


def uri_of(path: Path) -> str:
    """SQLite takes no host in a URI, so a Windows share is written as a path: file:////server/share."""
    return re.sub("^file://(?!/)", "file:////", path.as_uri()) + "?mode=rw"


def connect(path: Path) -> sqlite3.Connection:
    """Opens a log in today's format. A file that is refused is not written to."""
    if not path.is_file():
        raise LogError(f"{path} is not a file" if path.exists() else f"there is no run log at {path}")
    db = sqlite3.connect(
        uri_of(path.absolute()),
        uri=True,
        timeout=_PATIENCE_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )
    try:
        # A log may come from someone else, and its views and triggers with it.
        db.execute("PRAGMA trusted_schema = OFF")
        db.execute("PRAGMA foreign_keys = ON")
        version = checked_version(db, path)
        db.execute("PRAGMA synchronous = NORMAL")
        if version == 0:
            path.chmod(0o600)
            _start(db)
        if version < len(MIGRATIONS):
            db = _migrated(db, path)
    except BaseException:
        db.close()
        raise
    return db


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection to an existing log, with SQLite's errors as `LogError`."""
    try:
        with closing(connect(path)) as db:
            db.row_factory = sqlite3.Row
            yield db
    except sqlite3.Error as error:
        raise LogError(f"cannot use the run log {path}: {error}") from error


@contextmanager
def writing(db: sqlite3.Connection) -> Iterator[None]:
    """One transaction. It takes the write lock first, since SQLite does not wait to upgrade a read."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        yield


def checked_version(db: sqlite3.Connection, path: Path) -> int:
    # One statement, so one snapshot: another process may be making the tables just now.
    owner, version, has_tables = db.execute(
        "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if owner != _APPLICATION_ID and (owner or version or has_tables):
        raise LogError(f"{path} is a SQLite database, but not a run log")
    if version > len(MIGRATIONS):
        raise LogError(
            f"{path} has format version {version}, and this release reads up to {len(MIGRATIONS)};"
            " upgrade unfence"
        )
    return int(version)


def _start(db: sqlite3.Connection) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            db.execute("PRAGMA auto_vacuum = INCREMENTAL")
            db.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            # SQLite's own timeout does not cover a change of the journal mode.
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return


def _migrated(db: sqlite3.Connection, path: Path) -> sqlite3.Connection:
    """An older log that may not be written to is read from a temporary copy."""
    try:
        _migrate(db, path)
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith("SQLITE_READONLY"):
            raise
        copy = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        with closing(db):
            db.backup(copy)
        copy.execute("PRAGMA trusted_schema = OFF")
        _migrate(copy, path)
        copy.execute("PRAGMA query_only = ON")
        return copy
    return db


def _migrate(db: sqlite3.Connection, path: Path) -> None:
    with writing(db):
        for migration in MIGRATIONS[checked_version(db, path) :]:
            for statement in migration:
                db.execute(statement)
        db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
