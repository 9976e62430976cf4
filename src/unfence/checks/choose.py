"""The judges that do I/O: a language's own tool, the user's database, the user's test command."""

from __future__ import annotations

from unfence.checks import in_process
from unfence.checks.base import Gate
from unfence.languages import language_named
from unfence.schema.annotations import Code, Compiler


def gate_for(target: Code, language: str) -> Gate:
    """The gate that asks the target's compiler or connection; with neither, the ordinary one."""
    in_process.check_options(target, language)
    if target.connection is not None:
        from unfence.checks.databases import DatabaseGate

        return DatabaseGate(target)
    has_its_own_parser = language_named(language).gate in ("python", "sql", "document")
    if isinstance(target.compiler, Compiler) or (target.compiler and not has_its_own_parser):
        from unfence.checks.compilers import CompilerGate

        return CompilerGate(target, language)
    return in_process.gate_for(target, language)


def has_compiler(language: str) -> bool:
    from unfence.checks.compiler_table import TOOLS

    return language in TOOLS
