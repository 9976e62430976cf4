"""One small gate a language. A gate judges code and never runs it."""

from __future__ import annotations

from unfence.code.gates.base import Gate, OpenGate
from unfence.errors import TargetError
from unfence.marks import Code

_DOCUMENTS = ("json", "toml", "yaml")
_GRAMMARS = ("javascript", "typescript", "go", "rust", "java", "c", "cpp", "bash", "solidity")
LANGUAGES = ("python", "sql", *_DOCUMENTS, *_GRAMMARS)


def gate_for(target: Code, language: str) -> Gate:
    """Each gate's module is loaded here, so that a program pays only for its own language."""
    _check_options(target, language)
    if not target.gate:
        return OpenGate(language)
    if language == "python":
        from unfence.code.gates.python import PythonGate

        return PythonGate(language)
    if language == "sql":
        from unfence.code.gates.sql import SqlGate

        return SqlGate(target)
    if language in _DOCUMENTS:
        from unfence.code.gates.documents import DocumentGate

        return DocumentGate(language)
    if language in _GRAMMARS:
        from unfence.code.gates.grammars import GrammarGate

        return GrammarGate(language)
    raise TargetError(
        f"there is no gate for {target.language!r}; use one of {', '.join(LANGUAGES)}, or "
        f"Code({target.language!r}, gate=False) with a check= of your own"
    )


def _check_options(target: Code, language: str) -> None:
    for_sql = [name for name in ("dialect", "ddl", "queries_only") if getattr(target, name)]
    if not all(isinstance(name, str) and name.strip() for name in target.defines):
        raise TargetError(f"defines takes names; got {list(target.defines)!r}")
    if not all(isinstance(text, str | None) for text in (target.dialect, target.ddl)):
        raise TargetError("dialect and ddl take text: the dialect's name, and CREATE TABLE statements")
    if not target.gate and (needy := for_sql + ["defines"] * bool(target.defines)):
        raise TargetError(f"{needy[0]} needs the gate; leave out gate=False")
    if for_sql and language != "sql":
        raise TargetError(f"{for_sql[0]} is for SQL, not for {target.language}")
    if target.defines and language in ("sql", *_DOCUMENTS):
        raise TargetError(f"defines is for programming languages, not for {target.language}")
