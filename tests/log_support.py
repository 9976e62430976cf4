"""What the tests of the run log share."""

import json
import sqlite3
from contextlib import closing

from click.testing import CliRunner

from unfence.cli import main

PERSON = {
    "title": "Person",
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer"}},
    "required": ["name", "age"],
}
ADA = '{"name": "Ada", "age": 36}'


def unfence_log(log, *arguments, status=0, typed=None):
    words = ["log", *map(str, arguments), "--log", str(getattr(log, "path", log))]
    done = CliRunner().invoke(main, words, input=typed, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def as_json(log, *arguments, status=0):
    return json.loads(unfence_log(log, *arguments, "--json", status=status).stdout)


def sql(log, statement, *parameters):
    with closing(sqlite3.connect(getattr(log, "path", log))) as db, db:
        return db.execute(statement, parameters).fetchall()


def backdate(log, run_id, day):
    sql(log, "UPDATE runs SET day = ?, time = ? WHERE id = ?", day, f"{day}T12:00:00.000Z", run_id)
