"""The entries of a Python module, by `ast`."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from types import EllipsisType

from unfence.checks.in_process import check_for
from unfence.files.structure.brackets import keyed
from unfence.files.structure.entry import FileEntry
from unfence.languages import without_literals
from unfence.result import line_starts
from unfence.schema.annotations import Code

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_ACCESSORS = ("setter", "deleter")
# What `ast` leaves out of a function: the comments below its last statement.
_LAST_COMMENTS = r"(?:[ \t]*+#.*)?(?:(?:\n[ \t]*+(?=\n))*\n[ \t]{%d,}+#.*)*"


def entries(text: str) -> list[FileEntry]:
    # The check also refuses what would take too long, and keeps the compiler's warnings quiet.
    if "\r" in text or check_for(Code("python"), "python").flaws(text):
        raise ValueError("it does not compile")
    return _Module(text).body(ast.parse(text, "<unfence>"))


class _Module:
    def __init__(self, text: str) -> None:
        self.text, self.lines = text, text.split("\n")
        self.starts = line_starts(self.lines)

    @cached_property
    def bare(self) -> str:
        return without_literals(self.text, "python")

    def body(self, parent: ast.Module | ast.ClassDef) -> list[FileEntry]:
        """A string below a value describes it, and is a part of its entry."""
        found: list[FileEntry] = []
        for node in parent.body:
            span = self._span(node)
            match node:
                case ast.Pass() | ast.Expr(ast.Constant(value=EllipsisType())):
                    pass
                case ast.Expr(ast.Constant(value=str())) if not found:
                    found.append(FileEntry("header", "the docstring", *span))
                case ast.Expr(ast.Constant(value=str())) if found[-1].name and found[-1].role == "value":
                    found[-1] = FileEntry(
                        "value", found[-1].name, found[-1].start, span[1], found[-1].children
                    )
                case _:
                    found.append(self._statement(node, *span))
        return found

    def _statement(self, node: ast.stmt, start: int, end: int) -> FileEntry:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return self._definition(node)
            case ast.ImportFrom(module="__future__"):
                return FileEntry("header", self.text[start:end], start, end)
            case ast.Import(names) | ast.ImportFrom(names=names):
                is_from = isinstance(node, ast.ImportFrom)
                name = self.text[start:end].split()[1] if is_from else self.text[start:end]
                children = [FileEntry("value", None, *self._span(each)) for each in names]
                return FileEntry("import", name, start, end, children, is_from and names[0].name != "*")
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                if isinstance(value, ast.Dict | ast.List | ast.Set | ast.Tuple):
                    return keyed(name, start, end, self._span(value)[0], self.text, self.bare)
                return FileEntry("value", name, start, end)
            case ast.If(ast.Name("TYPE_CHECKING"), body, []):
                inner = [self._statement(one, *self._span(one)) for one in body]
                return FileEntry("value", "if TYPE_CHECKING", start, end, inner)
            case ast.If(ast.Compare(ast.Name("__name__"))):
                return FileEntry("value", "if __name__", start, end, list(self._inner(node)))
        return FileEntry("value", None, start, end, list(self._inner(node)))

    def _definition(self, node: _Definition) -> FileEntry:
        start, end = self._span(node)
        if node.decorator_list:
            start = self.text.rfind("@", 0, self._span(node.decorator_list[0])[0])
        if isinstance(node, ast.ClassDef):
            return FileEntry("group", node.name, start, end, self.body(node))
        attributes = (each.attr for each in node.decorator_list if isinstance(each, ast.Attribute))
        name = ".".join([node.name, *(each for each in attributes if each in _ACCESSORS)])
        if comments := re.compile(_LAST_COMMENTS % (node.col_offset + 1)).match(self.text, end):
            end = comments.end()
        return FileEntry(
            "function", name, start, end, list(self._inner(node)), parameters=ast.unparse(node.args)
        )

    def _inner(self, parent: ast.AST) -> Iterator[FileEntry]:
        """The definitions among a statement's own statements."""
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, _Definition):
                yield self._definition(node)
            elif isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case):
                yield from self._inner(node)

    def _span(self, node: ast.stmt | ast.expr | ast.alias) -> tuple[int, int]:
        start = self._offset(node.lineno, node.col_offset)
        return start, self._offset(node.end_lineno or 0, node.end_col_offset or 0)

    def _offset(self, number: int, byte: int) -> int:
        line = self.lines[number - 1]
        return self.starts[number - 1] + (byte if line.isascii() else len(line.encode()[:byte].decode()))
