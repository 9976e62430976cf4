"""SQL, a statement at a time. sqlglot is a lenient reader, so this gate adds what it would let through."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from contextvars import ContextVar

from sqlglot import Dialect, exp
from sqlglot.dialects import DIALECT_MODULE_NAMES
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token

from unfence.code.gates.base import Flaw, Gate
from unfence.code.gates.sql_forms import Statement, changes_something, malformed, statements
from unfence.code.gates.sql_tables import Tables
from unfence.code.sanitize import Edit, edited
from unfence.errors import Problem, TargetError
from unfence.marks import Code

_DIALECT_NAMES = {"postgresql": "postgres", "pgsql": "postgres", "psql": "postgres", "sqlite3": "sqlite"}
_DIALECT_NAMES |= {"mariadb": "mysql", "mssql": "tsql", "t-sql": "tsql", "plsql": "oracle"}
_MOST_FAULTS = 20
_COMMON_DIALECTS = ("", "postgres", "mysql", "tsql")

# sqlglot logs a warning for each statement that it passes unread. Here those are listed as unchecked.
_judging = ContextVar("judging", default=False)
logging.getLogger("sqlglot").addFilter(lambda record: not _judging.get())


class SqlGate(Gate):
    def __init__(self, target: Code) -> None:
        super().__init__("sql")
        asked = (target.dialect or "").strip().lower()
        name = asked or target.language.strip().lower()
        name = _DIALECT_NAMES.get(name, name)
        if asked and name not in DIALECT_MODULE_NAMES:
            known = ", ".join(sorted(DIALECT_MODULE_NAMES))
            raise TargetError(f"unknown SQL dialect {target.dialect!r}; use one of {known}")
        self._dialects = (name,) if name in DIALECT_MODULE_NAMES else _COMMON_DIALECTS
        self._queries_only = target.queries_only
        self._ddl = None if target.ddl is None else target.ddl.removeprefix("\ufeff")
        self._tables = None if self._ddl is None else self._read_ddl(self._ddl)

    def _faults(self, code: str, defines: Sequence[str]) -> list[Flaw]:
        if foreign := self._foreign_characters(code):
            return foreign
        faults, read = self._read(code)
        if any(fault.kind == "syntax" for fault in faults):
            return faults
        if self._queries_only:
            faults += filter(None, map(changes_something, read))
        if self._dialects == ("sqlite",):
            from unfence.code.gates.sql_engine import Scratchpad

            with closing(Scratchpad(self._ddl)) as database:
                # SQLite has the last word on what sqlglot left unread.
                faults = [fault for fault in faults if fault.kind != "unchecked"]
                faults += filter(None, map(database.judge, read))
        elif self._tables is not None:
            tables = self._tables.copy()
            faults += (fault for statement in read for fault in tables.judge(statement))
        return faults

    def _literal_spans(self, code: str) -> list[tuple[int, int]]:
        for dialect in self._dialects:
            with suppress(SqlglotError):
                tokens = Dialect.get_or_raise(dialect).tokenize(code)
                return [(each.start, each.end) for each in tokens if code[each.end : each.end + 1] in "'\"`$"]
        return []

    def _read_ddl(self, ddl: str) -> Tables:
        tables = Tables()
        if self._dialects == ("sqlite",):
            from unfence.code.gates.sql_engine import Scratchpad

            Scratchpad(ddl).close()
            return tables
        faults, read = self._read(ddl)
        for fault in faults:
            if fault.kind != "unchecked":
                raise TargetError(f"ddl, {Problem.at(ddl, fault.offset or 0, fault.message)}")
        for statement in read:
            tables.judge(statement)
        if not tables.columns:
            raise TargetError("ddl creates no table; give the text of CREATE TABLE statements")
        return tables

    def _read(self, code: str) -> tuple[list[Flaw], list[Statement]]:
        """With no dialect named, the first of the common ones that reads the code."""
        quiet = _judging.set(True)
        try:
            failures = []
            for dialect in self._dialects:
                faults, read = _read(code, dialect)
                if all(fault.kind == "unchecked" for fault in faults):
                    return faults, read
                failures.append(faults)
            return failures[0], []
        finally:
            _judging.reset(quiet)


def _read(code: str, name: str) -> tuple[list[Flaw], list[Statement]]:
    dialect = Dialect.get_or_raise(name)
    tokenizer = dialect.tokenizer()
    try:
        found = list(statements(code, tokenizer.tokenize(code)))
        # sqlglot does not look into an EXPLAIN, so the word is blanked out and the rest is judged.
        if blanks := [
            Edit("explain", each.start, each.explained_at, " " * (each.explained_at - each.start))
            for each in found
            if each.explained_at > each.start
        ]:
            code = edited(code, blanks)
            found = list(statements(code, tokenizer.tokenize(code)))
    except SqlglotError:
        after = tokenizer.tokens[-1].end + 1 if tokenizer.tokens else 0
        at = len(code) - len(code[after:].lstrip())
        return [Flaw(at, "a quote or a comment that opens here is not closed")], []
    faults: list[Flaw] = []
    for statement in found:
        fault = _parse(statement, code, dialect)
        # SQLite judges its own syntax.
        fault = None if name == "sqlite" else malformed(statement, name) or fault
        if fault is None and statement.tree is None:
            fault = Flaw(statement.start, "this statement is beyond the SQL parser", "unchecked")
        faults += filter(None, [fault])
        if len(faults) >= _MOST_FAULTS and fault and fault.kind == "syntax":
            break
    return faults, found


def _parse(statement: Statement, code: str, dialect: Dialect) -> Flaw | None:
    """Gives the statement its tree, unless sqlglot cannot see into it."""
    if statement.is_procedural:
        return None
    try:
        tree = dialect.parser().parse(statement.tokens, code)[0]
    except ParseError as error:
        told = error.errors[0] if error.errors else {}
        at = next(_places(statement.tokens, told), statement.start)
        reason = str(told.get("description", "")).partition(" but got <Token")[0]
        if not reason or reason.startswith(("Required keyword", "Invalid expression")):
            reason = "unexpected or incomplete SQL"
        return Flaw(at, f"{reason}, near {told.get('highlight') or statement.words[0]!r}")
    except RecursionError:
        return Flaw(statement.start, "the statement is nested too deeply")
    except Exception:  # On odd input sqlglot also raises IndexError, AttributeError and others.
        return Flaw(statement.start, "this statement cannot be read")
    # A statement that it does not know may also come back as a name with an alias.
    if tree is not None and not isinstance(tree, exp.Alias | exp.Column) and not tree.find(exp.Command):
        statement.tree = tree
    return None


def _places(tokens: list[Token], told: dict[str, object]) -> Iterator[int]:
    return (token.start for token in tokens if (token.line, token.col) == (told.get("line"), told.get("col")))
