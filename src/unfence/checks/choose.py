"""Chooses a target's syntax check, among them those that do I/O: a compiler, and the user's database."""

from __future__ import annotations

from unfence.checks import in_process
from unfence.checks.base import SyntaxCheck
from unfence.languages import language_named
from unfence.schema.annotations import Code, Compiler


def check_for(target: Code, language: str) -> SyntaxCheck:
    """The check that asks the target's compiler or connection; with neither, the ordinary one."""
    in_process.validate_options(target, language)
    if target.connection is not None:
        from unfence.checks.databases import DatabaseCheck

        return DatabaseCheck(target)
    has_its_own_parser = language_named(language).checked_by in ("python", "sql", "document")
    if isinstance(target.compiler, Compiler) or (target.compiler and not has_its_own_parser):
        from unfence.checks.compilers import CompilerCheck

        return CompilerCheck(target, language)
    return in_process.check_for(target, language)


def has_compiler(language: str) -> bool:
    from unfence.checks.compiler_table import COMPILERS

    return language in COMPILERS
