"""The user's database as the syntax check."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from unfence.checks.base import Flaw, SyntaxCheck, refusals
from unfence.checks.connections import database_of
from unfence.checks.sql.check import SqlCheck, dialect_of
from unfence.checks.sql.statement import MOST_FLAWS, Statement
from unfence.errors import TargetError
from unfence.schema.annotations import Code

_MOST_STATEMENTS = 1000
_PLANNED = ("SELECT", "WITH", "VALUES", "TABLE", "(", "INSERT", "REPLACE", "UPDATE", "DELETE", "MERGE")
_TRANSACTION = ("BEGIN", "START", "COMMIT", "END", "ROLLBACK", "SAVEPOINT", "RELEASE")


class DatabaseCheck(SyntaxCheck):
    """It asks the database anew for each reply, since the tables may change."""

    def __init__(self, target: Code) -> None:
        super().__init__("sql")
        self.database = database_of(target.connection)
        if dialect_of(target) not in ("", self.database.dialect):
            raise TargetError(f"the connection is to {self.database.dialect}, not to {dialect_of(target)}")
        self._target = replace(target, connection=None, dialect=self.database.dialect)
        self.offline = self._sql = SqlCheck(self._target)
        if not self._sql.is_exact:
            raise TargetError("a connection to PostgreSQL needs the package postgast; install it, or use ddl")

    def _find_flaws(self, code: str, defines: Sequence[str]) -> list[Flaw]:
        if refusals(doubts := self._sql.flaws(code)):
            return doubts
        script = [each.explained for each in self._sql.statements(code) if each.words[0] not in _TRANSACTION]
        if len(script) > _MOST_STATEMENTS:
            return [Flaw(None, f"the code has more than {_MOST_STATEMENTS:,} statements", "too_large")]
        flaws: list[Flaw] = []
        for statement in script:
            if not _can_be_planned(statement):
                return flaws or self._from_here_on(statement, code, doubts)
            flaws += filter(None, [self.database.flaw_in(statement)])
            if len(flaws) >= MOST_FLAWS or (flaws and flaws[-1].kind == "too_large"):
                break
        return flaws

    def _from_here_on(self, statement: Statement, code: str, doubts: list[Flaw]) -> list[Flaw]:
        """What follows may rest on this statement, which is never run. So a copy of the tables checks it."""
        if tables := self.database.tables():
            rest = " " * statement.start + code[statement.start :]
            doubts = SqlCheck(replace(self._target, ddl=tables)).flaws(rest)
        return [*doubts, Flaw(statement.start, "from here on the database was not asked", "unchecked")]


def _can_be_planned(statement: Statement) -> bool:
    creates_a_table = statement.words[0] == "SELECT" and "INTO" in statement.words
    return statement.words[0] in _PLANNED and not creates_a_table
