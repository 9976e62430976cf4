"""The syntax checks that need no other program."""

from __future__ import annotations

from unfence import languages
from unfence.checks.base import NoCheck, SyntaxCheck
from unfence.errors import TargetError
from unfence.schema.annotations import Code, Compiler

LANGUAGES = tuple(name for name, record in languages.LANGUAGES.items() if record.checked_by)


def check_for(target: Code, language: str) -> SyntaxCheck:
    """The check that does no I/O. Each one's module is loaded here, so a program pays only for its own."""
    validate_options(target, language)
    if not target.gate:
        return NoCheck(language)
    match languages.language_named(language).checked_by:
        case "python":
            from unfence.checks.python import PythonCheck

            return PythonCheck(language)
        case "sql":
            from unfence.checks.sql.check import SqlCheck

            return SqlCheck(target)
        case "document":
            from unfence.checks.documents import DocumentCheck

            return DocumentCheck(language)
        case "grammar":
            from unfence.checks.grammars.check import GrammarCheck

            return GrammarCheck(language)
    error = TargetError(
        f"there is no syntax check for {target.language!r}; use one of {', '.join(LANGUAGES)}"
    )
    # A note shows in a traceback, and not on the command line or in the gateway.
    error.add_note("For any other language, give Code a compiler= of your own, or gate=False and a check=")
    raise error


def validate_options(target: Code, language: str) -> None:
    record = languages.language_named(language)
    for_sql = [name for name in ("dialect", "ddl", "queries_only") if getattr(target, name)]
    for_sql += ["connection"] * (target.connection is not None)
    needy = for_sql + [name for name in ("defines", "compiler") if getattr(target, name)]
    if not all(isinstance(name, str) and name.strip() for name in target.defines):
        raise TargetError(f"defines takes names; got {list(target.defines)!r}")
    if not all(isinstance(text, str | None) for text in (target.dialect, target.ddl)):
        raise TargetError("dialect and ddl take text: the dialect's name, and CREATE TABLE statements")
    if not isinstance(target.compiler, bool | Compiler):
        raise TargetError(f"compiler takes True or a Compiler([...]); got {target.compiler!r}")
    if not target.gate and needy:
        raise TargetError(f"{needy[0]} needs the syntax check; leave out gate=False")
    if for_sql and record.checked_by != "sql":
        raise TargetError(f"{for_sql[0]} is for SQL, not for {target.language}")
    if for_sql and isinstance(target.compiler, Compiler):
        raise TargetError(f"{for_sql[0]} needs the built-in check of SQL; give your own tool as a check=")
    if target.ddl is not None and target.connection is not None:
        raise TargetError("give the tables as ddl or by a connection, not both")
    if target.defines and record.checked_by and not record.is_program:
        raise TargetError(f"defines is for programming languages, not for {target.language}")
