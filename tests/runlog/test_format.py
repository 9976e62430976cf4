"""Release 0.1.0 wrote `version_1.db`, and 0.2.0 `version_2.db`. They are never made again."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from log_support import ADA, as_json, sql, unfence_log

from unfence import try_parse
from unfence.runlog import LogWarning, RunLog, database

COMMANDS = ["stats", "show", "review", "replay", "report", "prune --older-than 0s"]
TABLES = "SELECT name, sql FROM sqlite_master ORDER BY name"


@pytest.fixture
def old(tmp_path):
    return shutil.copyfile(Path(__file__).with_name("version_1.db"), tmp_path / "old.db")


def test_version_1_is_read(old):
    stats = as_json(old, "stats")
    counts = {"runs": 8, "unanswered": 1, "first_failures": 3, "final_failures": 2}
    assert stats["total"].items() >= counts.items()
    assert stats["review"] == {"reviewed": 1, "wrong": 0, "wrong_rate": 0}
    first, second = as_json(old, "show", "retried")["attempts"]
    assert (first["outcome"], second["value"]) == ("invalid", {"name": "Ada", "age": 36})
    assert as_json(old, "show", "binary")["attempts"][0]["reply"] == "no\0 \ud800"
    assert "Sample failures" in unfence_log(old, "report").stdout


def test_version_1_is_replayed(old):
    replayed = as_json(old, "replay")
    assert (replayed["attempts"], replayed["same"], replayed["different"]) == (9, 6, 0)


def test_version_1_is_written_to_and_has_the_tables_of_a_new_log(old, log):
    with RunLog(old) as again:
        again.record(try_parse(ADA))
    log.record(try_parse(ADA))
    assert as_json(old, "stats")["total"]["runs"] == 9
    assert sql(old, TABLES) == sql(log, TABLES)


def test_version_2_is_read_and_replayed(tmp_path):
    stored = shutil.copyfile(Path(__file__).with_name("version_2.db"), tmp_path / "stored.db")
    counts = {"runs": 4, "first_failures": 1, "input_tokens": 12, "output_tokens": 5}
    assert as_json(stored, "stats")["total"].items() >= counts.items()
    [attempt] = as_json(stored, "show", "supported")["attempts"]
    assert [(each["value"], each["source"]) for each in attempt["evidence"]] == [("Oslo", [10, 14])]
    assert as_json(stored, "replay")["same"] == 5


def test_a_later_migration_runs_once_and_whole_or_not_at_all(old, monkeypatch):
    released, step = database.MIGRATIONS, "ALTER TABLE runs ADD COLUMN cost REAL"
    monkeypatch.setattr(database, "MIGRATIONS", (*released, (step, "not SQL")))
    unfence_log(old, "stats", status=2)
    monkeypatch.setattr(database, "MIGRATIONS", (*released, (step,)))
    assert as_json(old, "stats") == as_json(old, "stats")
    assert sql(old, "SELECT count(*), count(cost) FROM runs") == [(8, 0)]
    assert sql(old, "PRAGMA user_version") == [(len(released) + 1,)]


@pytest.mark.parametrize(
    ("change", "message"),
    [("PRAGMA user_version = 99", "format version 99"), ("PRAGMA application_id = 0", "not a run log")],
)
def test_a_newer_or_foreign_file_is_refused_untouched(old, change, message):
    sql(old, change)
    old.chmod(0o644)
    before = old.read_bytes(), old.stat().st_mode, old.stat().st_mtime_ns
    with pytest.warns(LogWarning, match=message):
        RunLog(old).record(try_parse(ADA))
    for command in COMMANDS:
        assert message in unfence_log(old, *command.split(), status=2).stderr
    assert (old.read_bytes(), old.stat().st_mode, old.stat().st_mtime_ns) == before
    assert list(old.parent.iterdir()) == [old]


def test_a_writer_stops_when_a_newer_release_takes_the_file_over(log):
    log.record(try_parse(ADA))
    sql(log, "PRAGMA user_version = 99")
    with pytest.warns(LogWarning, match="format version 99"):
        log.record(try_parse(ADA))
    assert sql(log, "SELECT count(*) FROM attempts") == [(1,)]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_missing_or_damaged_log_is_named(old, command):
    missing = old.with_name("missing.db")
    assert f"no run log at {missing}" in unfence_log(missing, *command.split(), status=2).stderr
    assert not missing.exists()
    old.write_bytes(old.read_bytes()[:5000])
    assert f"cannot use the run log {old}" in unfence_log(old, *command.split(), status=2).stderr


def test_the_migration_keeps_every_cell_and_totals_the_tokens(old):
    sql(old, "UPDATE attempts SET input_tokens = 10, output_tokens = number")
    before = {table: sql(old, f"SELECT * FROM {table}") for table in ("targets", "runs", "attempts", "tags")}
    total = as_json(old, "stats")["total"]
    assert (total["input_tokens"], total["output_tokens"]) == (90, 10)
    for table, rows in before.items():
        assert [row[: len(rows[0])] for row in sql(old, f"SELECT * FROM {table}")] == rows


def test_a_read_only_version_1_is_read_and_left_as_it_is(old, monkeypatch):
    connect, before = sqlite3.connect, old.read_bytes()
    # File modes do not hold for root.
    monkeypatch.setattr(sqlite3, "connect", lambda path, **rest: connect(path.replace("=rw", "=ro"), **rest))
    assert as_json(old, "stats")["total"]["runs"] == 8
    assert "readonly" in unfence_log(old, "prune", "--older-than", "0s", status=2).stderr
    assert old.read_bytes() == before


@pytest.mark.parametrize(("uri", "opened"), [("file://{}", "file://{}"), ("file:/{}", "file:///{}")])
def test_sqlite_takes_the_uri_of_a_local_file_and_of_a_windows_share(old, uri, opened):
    # With one slash less, the first folder reads as a server's name, which SQLite refuses.
    given = database.uri_of(SimpleNamespace(as_uri=lambda: uri.format(old)))
    assert given == f"{opened.format(old)}?mode=rw"
    with closing(sqlite3.connect(given, uri=True)) as db:
        assert db.execute("SELECT count(*) FROM runs").fetchone() == (8,)
