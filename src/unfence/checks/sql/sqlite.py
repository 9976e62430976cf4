"""SQLite as its own syntax check, on an empty database in memory.

A statement is only compiled (EXPLAIN). One that changes the schema is also applied, so that later ones see
it; the tables have no rows, no file can be attached, no PRAGMA takes effect, and the work is bounded.
"""

from __future__ import annotations

import re
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress

from unfence.checks.base import Flaw
from unfence.checks.sql.expansion import Size, expands_too_far
from unfence.checks.sql.statement import MOST_FLAWS, Statement, next_start
from unfence.errors import Problem, TargetError

_MOST_STEPS = 1_000_000
_LONGEST_VALUE = 10_000_000
# Each change of the schema reads all of it again.
_MOST_CHANGES = 1000
_MOST_SECONDS = 5
_CHANGES = ("CREATE", "ALTER", "DROP")
_NAME_PART = r"[\w$\x80-\U0010ffff]"
_LITERAL = re.compile(
    r"(?P<comment>--[^\n]*+|/\*(?=.).*?(?:\*/|\Z))|(?>(?:'[^']*+'?)+)|(?>(?:\"[^\"]*+\"?)+)|(?>(?:`[^`]*+`?)+)"
    # A parameter may have a suffix in brackets, in which a quote opens nothing.
    rf"|\[[^\]]*+\]?|(?:[@:#]|\$(?<!{_NAME_PART}\$))(?>(?:{_NAME_PART}|::)+)(?:\([^ \t-\r)]*+\)?)?",
    re.DOTALL,
)
_TRIGGER = re.compile(r"(?i)(?:EXPLAIN\s++(?:QUERY\s++PLAN\s++)?)?CREATE\s++(?:TEMP\w*+\s++)?TRIGGER\b")
_END_OF_TRIGGER = re.compile(r"(?i);\s*+END\s*+(?=;)|\Z")
_END = re.compile(r"(?=;)|\Z")
_TOO_LARGE = re.compile(
    r"stack overflow|too (?:large|deep|big|complex)|Recursion|^too many (?:ref|terms|col)"
)
_SYNTAX = re.compile(r"syntax error|incomplete input|unrecognized token|one statement")
_NOT_BUILT_IN = re.compile(
    r"no such (function|module|collation)(?: sequence)?: (.*)"
    r"|unknown database|not authorized|interrupted|sqlite_\w+ may not be modified"
)
_UNKNOWN_NAME = re.compile(r"no such (table|column|index|view|trigger): (?:main\.|temp\.)?(.*)", re.DOTALL)
_CULPRIT = re.compile(r'near "(.+)": |: "?([\w.]+)"?$|named (\w+)$')


def statements(code: str) -> Iterator[Statement]:
    bare = _LITERAL.sub(lambda found: (" " if found["comment"] else '"') * len(found[0]), code)
    end = 0
    while (start := next_start(bare, end)) < len(code):
        last = (_END_OF_TRIGGER if _TRIGGER.match(bare, start) else _END).search(bare, start)
        assert last is not None
        end = last.end()
        yield Statement(code[start:end], start, bare[start:end])


def flaws_in(script: Sequence[Statement], ddl: str | None) -> list[Flaw]:
    changes = sum(statement.words[0] in _CHANGES for statement in script)
    if changes > _MOST_CHANGES and ddl is not None:
        return [Flaw(None, f"the code changes the schema more than {_MOST_CHANGES:,} times", "too_large")]
    flaws: list[Flaw] = []
    views: dict[str, Size] = {}
    with closing(_Scratchpad()) as database:
        if ddl is not None:
            database.create(ddl)
        deadline = time.thread_time() + _MOST_SECONDS + len(script) / 1000
        for statement in script:
            if time.thread_time() > deadline:
                return [Flaw(statement.start, "the code takes too long to compile", "too_large")]
            if flaw := expands_too_far(statement, views) or database.flaw_in(statement):
                flaws.append(flaw)
                if len(flaws) >= MOST_FLAWS and flaw.kind != "unchecked":
                    break
    return flaws


def flaw_of(statement: Statement, error: sqlite3.Error) -> Flaw | None:
    """What SQLite says of a statement, at the word that it names."""
    message, at = str(error), statement.start
    if "bindings" in message or "binding parameter" in message:
        return None  # It compiled, and waits for its parameters.
    if culprit := _CULPRIT.search(message):
        word = re.search(rf"(?<!\w){re.escape(culprit[culprit.lastindex or 0])}(?!\w)", statement.text)
        at += word.start() if word else 0
    message = message.partition("\n")[0][:200]
    if _SYNTAX.search(str(error)):
        return Flaw(at, message)
    return Flaw(at, message, "too_large" if _TOO_LARGE.search(message) else "invalid")


class _Scratchpad:
    def __init__(self) -> None:
        self._knows_tables = False
        self._opaque_tables: set[str] = set()
        self._database = sqlite3.connect(":memory:", isolation_level=None, cached_statements=0)
        self._database.set_authorizer(_authorize)
        self._database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        self._database.set_progress_handler(lambda: 1, _MOST_STEPS)

    def close(self) -> None:
        self._database.close()

    def create(self, ddl: str) -> None:
        self._knows_tables = True
        for statement in statements(ddl):
            if statement.words[0] == "INSERT":  # The rows of a `.dump`.
                continue
            try:
                self._apply(statement)
            except sqlite3.Error as error:
                # `.schema` also prints SQLite's own tables, and those that a virtual table has made.
                if not re.search("reserved for internal use|already exists", str(error)):
                    problem = Problem.at(ddl, statement.start, str(error))
                    raise TargetError(f"SQLite cannot use the ddl, {problem}") from None
        if not self._opaque_tables and not self._database.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise TargetError("ddl creates no table; give the text of CREATE TABLE statements")

    def _apply(self, statement: Statement, tried: str = "") -> None:
        """What the user's program adds to SQLite is not here, so something stands in for it."""
        try:
            self._database.execute(statement.text)
        except sqlite3.Error as error:
            lacking = _NOT_BUILT_IN.fullmatch(str(error))
            if lacking is None or lacking[1] is None or lacking[0] == tried:
                raise
            if lacking[1] == "module":
                self._opaque_tables.add(statement.name(statement.words.index("USING") - 1).lower())
                return
            if lacking[1] == "collation":
                self._database.create_collation(lacking[2], lambda left, right: 0)
            else:
                self._database.create_function(lacking[2], -1, lambda *values: None, deterministic=True)
            self._apply(statement, lacking[0])

    def flaw_in(self, statement: Statement) -> Flaw | None:
        try:
            if self._knows_tables and statement.words[0] in _CHANGES:
                self._change(statement)
            else:
                self._compile(statement)
        except sqlite3.Error as error:
            flaw = flaw_of(statement, error)
            if flaw is None or flaw.kind != "invalid":
                return flaw
            unknown = _UNKNOWN_NAME.match(flaw.message)
            if _NOT_BUILT_IN.search(flaw.message) or (unknown and unknown[2].lower() in self._opaque_tables):
                return Flaw(flaw.offset, flaw.message, "unchecked")
            return flaw if self._knows_tables or not unknown else None
        return None

    def _change(self, statement: Statement) -> None:
        self._database.execute(statement.text)
        # SQLite looks at the names in a view only when it is used.
        if view := statement.created_view:
            self._database.execute(f"EXPLAIN SELECT * FROM {_quoted(view)}")

    def _compile(self, statement: Statement) -> None:
        text = statement.text if statement.words[0] == "EXPLAIN" else f"EXPLAIN {statement.text}"
        try:
            self._database.execute(text)
        except sqlite3.Error as error:
            unknown = _UNKNOWN_NAME.match(str(error))
            head = statement.words[:6]
            stops_early = "TRIGGER" in head or (head[0] == "ALTER" and "ADD" in head)
            if self._knows_tables or not (unknown and stops_early):
                raise
            # These look their table up before the rest is parsed, so an empty one stands in for it.
            kind, name = "VIEW" if " INSTEAD OF " in statement.outline else "TABLE", _quoted(unknown[2])
            self._database.execute(f'CREATE {kind} {name} AS SELECT 1 AS " "')
            try:
                self._database.execute(text)
            finally:
                with suppress(sqlite3.Error):
                    self._database.execute(f"DROP {kind} {name}")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _authorize(action: int, *details: str | None) -> int:
    if action == sqlite3.SQLITE_PRAGMA:
        return sqlite3.SQLITE_IGNORE
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK
