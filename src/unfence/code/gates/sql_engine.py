"""SQLite as its own judge, on an empty database in memory.

A statement is only compiled (EXPLAIN). One that changes the schema is also applied, so that later ones see
it; the tables have no rows, no file can be attached, no PRAGMA takes effect, and the work is bounded.
"""

from __future__ import annotations

import re
import sqlite3

from sqlglot import exp

from unfence.code.gates.base import Flaw
from unfence.code.gates.sql_forms import Statement
from unfence.errors import TargetError

_MOST_STEPS = 1_000_000
_LONGEST_VALUE = 10_000_000
_SYNTAX = re.compile(
    r"syntax error|incomplete input|unrecognized token|stack overflow|too (?:large|deep)|Recursion"
)
_NOT_BUILT_IN = re.compile(
    r"no such (?:function|module|collation)|unknown database|not authorized|interrupted"
)
_CULPRIT = re.compile(r'near "(.+)": |: "?([\w.]+)"?$|named (\w+)$')


class Scratchpad:
    def __init__(self, ddl: str | None) -> None:
        self._knows_tables = ddl is not None
        self._database = sqlite3.connect(":memory:", isolation_level=None)
        self._database.set_authorizer(_authorize)
        self._database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        self._database.set_progress_handler(lambda: 1, _MOST_STEPS)
        if ddl is not None:
            self._create(ddl)

    def _create(self, ddl: str) -> None:
        try:
            # `.schema` prints SQLite's own tables too, and they cannot be created.
            self._database.executescript(re.sub(r"(?i)CREATE TABLE sqlite_\w+ ?\([\w, ]*\)", "", ddl))
            if not self._database.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise ValueError("it creates no table; give the text of CREATE TABLE statements")
        except (sqlite3.Error, ValueError) as error:
            self.close()
            raise TargetError(f"SQLite cannot use the ddl: {error}") from None

    def close(self) -> None:
        self._database.close()

    def judge(self, statement: Statement) -> Flaw | None:
        verb = statement.words[0]
        as_it_is = verb == "EXPLAIN" or (self._knows_tables and verb in ("CREATE", "ALTER", "DROP"))
        try:
            self._database.execute(statement.text if as_it_is else f"EXPLAIN {statement.text}")
            tree = statement.tree
            # SQLite looks at the names in a view only when it is used.
            is_view = as_it_is and isinstance(tree, exp.Create) and tree.kind == "VIEW"
            if is_view and tree and (view := tree.this.find(exp.Table)):
                self._database.execute(f"EXPLAIN SELECT * FROM {view.sql('sqlite')}")
        except sqlite3.Error as error:
            return self._fault(statement, str(error))
        return None

    def _fault(self, statement: Statement, message: str) -> Flaw | None:
        if "bindings" in message or "binding parameter" in message:
            return None  # It compiled, and waits for its parameters.
        at = statement.start
        if culprit := _CULPRIT.search(message):
            word = re.search(rf"(?<!\w){re.escape(culprit[culprit.lastindex or 0])}(?!\w)", statement.text)
            at += word.start() if word else 0
        if _SYNTAX.search(message) or "one statement" in message:
            return Flaw(at, message)
        if _NOT_BUILT_IN.search(message):
            return Flaw(at, message, "unchecked")
        return Flaw(at, message, "invalid") if self._knows_tables else None


def _authorize(action: int, *details: str | None) -> int:
    if action == sqlite3.SQLITE_PRAGMA:
        return sqlite3.SQLITE_IGNORE
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK
