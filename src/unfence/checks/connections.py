"""What is asked of the user's database: its tables, and whether it can plan a statement. Nothing is run."""

from __future__ import annotations

import inspect
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from unfence.checks.base import Flaw
from unfence.checks.sql import sqlite
from unfence.checks.sql.expansion import expands_too_far
from unfence.checks.sql.statement import Statement
from unfence.errors import TargetError
from unfence.languages.sanitize import Replacement, edited, offset_before

_SQLITE_TABLES = (
    r"SELECT sql FROM sqlite_master WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite\_%' ESCAPE '\'"
)
_POSTGRES_TABLES = """
SELECT pg_catalog.format('CREATE TABLE %s (%s)', c.oid::pg_catalog.regclass, pg_catalog.string_agg(
    pg_catalog.format('%I %s', a.attname, pg_catalog.format_type(a.atttypid, a.atttypmod)), ', '
    ORDER BY a.attnum))
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
    AND (n.nspname !~ '^(pg_|information_schema$)' OR n.oid = pg_catalog.pg_my_temp_schema())
    AND pg_catalog.has_schema_privilege(n.oid, 'USAGE')
    AND pg_catalog.has_column_privilege(c.oid, a.attnum, 'SELECT, INSERT, UPDATE')
GROUP BY c.oid ORDER BY c.oid
"""
# With the last setting, the server ends each string where the check's parser did.
_POSTGRES_GUARDS = (
    "transaction_read_only = on",
    "statement_timeout = '10s'",
    "lock_timeout = '5s'",
    "standard_conforming_strings = on",
)
# The classes of SQLSTATE that are about the connection or the server, and not about the statement.
_SERVER_TROUBLE = ("08", "25P", "28", "40", "53", "55P", "57P", "58", "XX")
# A connection has one transaction, whatever the thread, and two targets may share it.
_one_at_a_time = threading.Lock()


class Sqlite:
    dialect = "sqlite"

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def tables(self) -> str:
        try:
            rows = self._rows(_SQLITE_TABLES)
        except sqlite3.Error as error:
            raise _unusable(error) from error
        return "".join(f"{sql.decode() if isinstance(sql, bytes) else sql};\n" for (sql,) in rows)

    def flaw_in(self, statement: Statement) -> Flaw | None:
        if flaw := expands_too_far(statement, {}):
            return flaw
        try:
            # An EXPLAIN notices no change of the schema: it is read first, and is part of the cache's key.
            self._rows(f"EXPLAIN /* {hash(self.tables())} */ {statement.text}")
        except sqlite3.Error as error:
            return sqlite.flaw_of(statement, error)
        return None

    def _rows(self, sql: str) -> list[Any]:
        with _one_at_a_time, closing(self._connection.cursor()) as cursor:
            cursor.row_factory = None
            return cursor.execute(sql).fetchall()


class Postgres:
    dialect = "postgres"

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def tables(self) -> str:
        with self._reading() as cursor:
            cursor.execute(_POSTGRES_TABLES)
            rows = [list(row.values()) if isinstance(row, Mapping) else row for row in cursor.fetchall()]
        return "".join(f"{row[0]};\n" for row in rows)

    def flaw_in(self, statement: Statement) -> Flaw | None:
        from unfence.checks.sql.postgres import PARAMETER

        # The options are given, so the statement cannot begin with its own.
        changes = [Replacement("", 0, 0, "EXPLAIN (ANALYZE false) ")]
        changes += (Replacement("", *found.span(), " NULL ") for found in PARAMETER.finditer(statement.bare))
        with self._reading() as cursor:
            try:
                cursor.execute(edited(statement.text, changes))
            except self._connection.Error as error:
                told = error.diag
                if not told.sqlstate or told.sqlstate.startswith(_SERVER_TROUBLE):
                    raise
                at = statement.start + max(0, offset_before(int(told.statement_position or 1) - 1, changes))
                message = "; ".join(filter(None, (told.message_primary, told.message_hint)))[:300]
                if told.sqlstate.startswith(("54", "57014")):
                    return Flaw(at, message, "too_large")
                return Flaw(at, message, "syntax" if told.sqlstate == "42601" else "invalid")
        return None

    @contextmanager
    def _reading(self) -> Iterator[Any]:
        """A cursor that can change nothing. The user's transaction, or the lack of one, is left as it was."""
        connection = self._connection
        try:
            with _one_at_a_time, closing(connection.cursor()) as cursor:
                was_idle = connection.info.transaction_status == 0
                cursor.execute("BEGIN" if was_idle and connection.autocommit else "SAVEPOINT unfence")
                try:
                    for guard in _POSTGRES_GUARDS:
                        cursor.execute(f"SET LOCAL {guard}")
                    yield cursor
                finally:
                    if not was_idle:
                        cursor.execute("ROLLBACK TO SAVEPOINT unfence")
                        cursor.execute("RELEASE SAVEPOINT unfence")
                    elif connection.autocommit:
                        cursor.execute("ROLLBACK")
                    else:
                        connection.rollback()
        except connection.Error as error:
            raise _unusable(error) from error


def database_of(connection: Any) -> Sqlite | Postgres:
    if isinstance(connection, sqlite3.Connection):
        return Sqlite(connection)
    packages = {kind.__module__.partition(".")[0] for kind in type(connection).__mro__}
    rollback = getattr(connection, "rollback", None)
    if packages & {"psycopg", "psycopg2"} and rollback and not inspect.iscoroutinefunction(rollback):
        return Postgres(connection)
    raise TargetError(
        "connection takes a connection of sqlite3, psycopg or psycopg2 that is not async; "
        f"got {type(connection).__name__}. For another database, give its tables as ddl"
    )


def _unusable(error: Exception) -> TargetError:
    return TargetError(f"the connection cannot be used: {str(error).strip()}")
