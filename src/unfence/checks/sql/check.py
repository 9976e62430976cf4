"""The syntax check for SQL: syntax, then `queries_only`, then the names of `ddl`."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec

from sqlglot.dialects import DIALECT_MODULE_NAMES

from unfence.checks.base import Flaw, SyntaxCheck, refusals
from unfence.checks.sql import approximate, read_only, sqlite
from unfence.checks.sql.dumps import sql_of
from unfence.checks.sql.forms import may_be_misread, misread
from unfence.checks.sql.statement import MOST_FLAWS, Script, Statement
from unfence.checks.sql.tables import Tables
from unfence.errors import Problem, TargetError
from unfence.schema.annotations import Code

_DIALECT_NAMES = {"postgresql": "postgres", "pgsql": "postgres", "psql": "postgres", "sqlite3": "sqlite"}
_DIALECT_NAMES |= {"mariadb": "mysql", "mssql": "tsql", "t-sql": "tsql", "plsql": "oracle"}
_COMMON_DIALECTS = ("", "postgres", "mysql", "tsql")


def dialect_of(target: Code) -> str:
    """By sqlglot's name; "" if the target names none."""
    asked = (target.dialect or "").strip().lower()
    name = asked or target.language.strip().lower()
    name = _DIALECT_NAMES.get(name, name)
    if asked and name not in DIALECT_MODULE_NAMES:
        known = ", ".join(sorted(DIALECT_MODULE_NAMES))
        raise TargetError(f"unknown SQL dialect {target.dialect!r}; use one of {known}")
    return name if name in DIALECT_MODULE_NAMES else ""


class SqlCheck(SyntaxCheck):
    def __init__(self, target: Code) -> None:
        super().__init__("sql")
        self._dialect = dialect_of(target)
        self._readings = (self._dialect,) if self._dialect else _COMMON_DIALECTS
        # Some platforms have no wheel of postgast.
        self._has_postgres = find_spec("postgast") is not None
        self.is_exact = self._dialect == "sqlite" or (self._dialect == "postgres" and self._has_postgres)
        self._queries_only = target.queries_only
        self._ddl = None if target.ddl is None else sql_of(target.ddl)
        self._tables = None if self._ddl is None else self._read_ddl(self._ddl)

    def statements(self, code: str) -> list[Statement]:
        return self._read(code)[1]

    def _find_flaws(self, code: str, defines: Sequence[str]) -> list[Flaw]:
        if foreign := self._foreign_characters(code):
            return foreign
        flaws, script = self._read(code)
        if self._dialect == "sqlite":
            flaws = sqlite.flaws_in(script, self._ddl)
        elif self._dialect == "postgres" and not self.is_exact:
            flaws.append(Flaw(None, "postgast is not installed, so the check is approximate", "unchecked"))
        if any(flaw.kind in ("syntax", "too_large") for flaw in flaws):
            return flaws
        if self._queries_only and self.is_exact:
            flaws = read_only.writes(script, self._dialect) + flaws
        elif self._queries_only:
            flaws = read_only.may_write(code, script, self._dialect) + flaws
        if self._tables is not None:
            flaws += _unknown_names(self._tables.copy(), script, {flaw.offset for flaw in flaws})
        return flaws

    def _literal_spans(self, code: str) -> list[tuple[int, int]]:
        return approximate.literal_spans(code, self._readings)

    def _read_ddl(self, ddl: str) -> Tables | None:
        if self._dialect == "sqlite":
            sqlite.flaws_in([], ddl)
            return None
        readings = [self._read_as(ddl, name, is_ddl=True) for name in self._readings]
        flaws, script = min(readings, key=lambda each: (bool(refusals(each[0])), len(each[0])))
        for flaw in refusals(flaws):
            raise TargetError(f"ddl, {Problem.at(ddl, flaw.offset or 0, flaw.message)}")
        tables = Tables()
        for statement in script:
            tables.follow(statement)
        if not tables.columns:
            raise TargetError("ddl creates no table; give the text of CREATE TABLE statements")
        return tables

    def _read(self, code: str) -> Script:
        """With no dialect named, the first of the common ones that reads the code."""
        if self._dialect == "sqlite":
            return [], list(sqlite.statements(code))
        failures = []
        for name in self._readings:
            flaws, script = self._read_as(code, name)
            if not refusals(flaws):
                return flaws, script
            failures.append(flaws)
        return failures[0], []

    def _read_as(self, code: str, name: str, *, is_ddl: bool = False) -> Script:
        if name != "postgres" or not self._has_postgres:
            return approximate.read(code, name, lenient=is_ddl)
        from unfence.checks.sql import postgres

        flaws, script = postgres.read(code)
        for statement in script:
            if self._ddl is not None or not self.is_exact or may_be_misread(statement):
                approximate.give_tree(statement, code, name)
                flaws += filter(None, [misread(statement)])
        return flaws, script


def _unknown_names(tables: Tables, script: list[Statement], told: set[int | None]) -> list[Flaw]:
    flaws: list[Flaw] = []
    for statement in script:
        found = tables.follow(statement)
        flaws += (flaw for flaw in found if flaw.kind != "unchecked" or flaw.offset not in told)
        if len(flaws) >= MOST_FLAWS and refusals(found):
            break
    return flaws
