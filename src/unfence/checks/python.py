"""Python, by the running interpreter's compiler: `ast.parse` would take a `return` outside a function."""

from __future__ import annotations

import ast
import re
import symtable
import warnings
from collections import Counter
from collections.abc import Sequence
from types import CodeType

from unfence.checks.base import Definition, Flaw, SyntaxCheck, offset_of, undefined
from unfence.languages import without_literals

_FILENAME = "<unfence>"
_SURELY_QUICK = 30_000
_MOST_ALIKE = 2000
_MOST_INNER = 5000
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_SCOPES = (*_DEFINITIONS, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPE = re.compile(r"(?:def|class)[\s\\]++([A-Za-z_0-9]++(?=[(:\[]))?|lambda|for\b")
_FURTHER_KEYWORD = re.compile(r",\s*+(?:[#\\]|\*\*|[^\s,=#\\]++\s*+[=#\\])")
_TOP_LEVEL = re.compile(r"^[\w@]", re.MULTILINE)


class PythonCheck(SyntaxCheck):
    def _find_flaws(self, code: str, defines: Sequence[str]) -> list[Flaw]:
        _silence_the_compiler()
        try:
            if _may_have_excess(code) and (excess := _excess(ast.parse(code, _FILENAME))):
                return [Flaw(None, f"the code has more than {excess}", "too_large")]
            module = compile(code, _FILENAME, "exec", dont_inherit=True)
            missing = [name for name in defines if not _holds(module, name) and not _assigns(code, name)]
        except SyntaxError as error:
            # Its line numbers count within the code, and the problem's own count within the reply.
            message = error.msg.partition(" (detected at line")[0].partition(" on line ")[0]
            return [Flaw(offset_of(code, error.lineno or 1, error.offset or 1), message)]
        except (RecursionError, MemoryError, OverflowError):
            return [Flaw(0, "the code is nested too deeply to compile", "too_large")]
        except ValueError as error:
            return [Flaw(0, str(error))]
        return [undefined(name, [inner.co_name for inner in _scopes(module)]) for name in missing]

    def extent(self, code: str, definition: Definition) -> tuple[int, int] | None:
        bare = without_literals(code, "python")
        starts = [line.start() for line in _TOP_LEVEL.finditer(bare)] + [len(code)]
        if definition.start not in starts:
            return None
        first = last = starts.index(definition.start)
        while first and bare[starts[first - 1]] == "@":
            first -= 1
        # Comments that stand before the next statement belong to it.
        end = len(bare[: starts[last + 1]].rstrip())
        return starts[first], end + len(code[end:].partition("\n")[0])


def _may_have_excess(code: str) -> bool:
    """A quick test that errs towards yes: a syntax tree costs several times as much as compiling."""
    if len(code) <= _SURELY_QUICK:
        return False
    scopes = Counter(_SCOPE.findall(code))
    return (
        scopes.total() > _MOST_INNER
        or max(scopes.values(), default=0) > _MOST_ALIKE
        or len(_FURTHER_KEYWORD.findall(code)) >= _MOST_ALIKE
    )


def _excess(module: ast.Module) -> str | None:
    """What the compiler compares pair by pair, if there is too much of it."""
    alike: Counter[str] = Counter()
    for statement in module.body:
        inner = 0
        for node in ast.walk(statement):
            if isinstance(node, _SCOPES):
                alike[getattr(node, "name", type(node).__name__)] += 1
                inner += 1
            if len(getattr(node, "keywords", None) or getattr(node, "kwd_attrs", ())) > _MOST_ALIKE:
                return f"{_MOST_ALIKE:,} keywords in one call"
        if inner > _MOST_INNER:
            return f"{_MOST_INNER:,} definitions inside one"
    return (
        f"{_MOST_ALIKE:,} definitions of one name" if max(alike.values(), default=0) > _MOST_ALIKE else None
    )


def _silence_the_compiler() -> None:
    """`catch_warnings` is not safe in threads, so one filter, for this file name alone, is kept in front."""
    first = warnings.filters[0] if warnings.filters else None
    if first is None or getattr(first[3], "pattern", None) != _FILENAME:
        warnings.filterwarnings("ignore", module=_FILENAME)


def _scopes(scope: CodeType) -> list[CodeType]:
    return [inner for inner in scope.co_consts if type(inner) is CodeType]


def _holds(scope: CodeType, dotted_name: str) -> bool:
    name, _, rest = dotted_name.partition(".")
    for inner in _scopes(scope):
        if inner.co_name == name and (not rest or _holds(inner, rest)):
            return True
        if inner.co_name == f"<generic parameters of {name}>" and _holds(inner, dotted_name):
            return True
    return False


def _assigns(code: str, name: str) -> bool:
    if name not in code:
        return False
    table = symtable.symtable(code, _FILENAME, "exec")
    return name in table.get_identifiers() and table.lookup(name).is_assigned()
