"""Finds code among prose, in one pass over the lines.

Only what looks like prose is left out. A line that looks like neither prose nor code stays with the code,
so a misspelt statement fails the gate and is not dropped.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from unfence.code.looks import LABEL, is_prose, statement
from unfence.code.pieces import Piece
from unfence.reply.languages import literals

_LINE = re.compile(r"^[ \t]*+(?=\S)", re.MULTILINE)
_SQL_AFTERWORD = re.compile(r"[A-Z][A-Za-z]*+:\s|[A-Z][a-z]++,? (?:\S++ )++\S*[a-z][.:!?]\s*$")
_SQL_CLAUSE = re.compile(
    r"(?i:from|where|join|left|right|inner|outer|full|cross|on|and|or|group|order|having|limit|offset|union|except"
    r"|intersect|set|values|returning|when|then|else|end|add|as|window|qualify|go)\b(?!.*[a-z][.:!?]\s*$)"
)
_TYPED_NAME = re.compile(r"\w+: (?:[A-Z]\w*|int|str|float|bool|list|dict)\b[^=(\n]*=")
_BACKTICKED = re.compile(r"`([^`\n]+)`\.?\s*")


def code_among_prose(text: str, start: int, end: int, language: str) -> Iterator[Piece]:
    """The runs of lines between `start` and `end` that hold a statement."""
    for first, last in _runs(text[start:end], language):
        code = text[start + first : start + last].replace("\r\n", "\n")
        yield Piece(code, start + first, start + last).trimmed(text)


def _runs(text: str, language: str) -> Iterator[tuple[int, int]]:
    is_statement = statement(language).match
    start = end = position = 0
    indent: int | None = None  # That of the run's first statement.
    interrupted = False
    while found := _LINE.search(text, position):
        line_start, at = found.span()
        line_end = text.find("\n", at)
        line_end = len(text) if line_end < 0 else line_end
        line = text[at:line_end]
        deeper = indent is not None and at - line_start > indent + 1
        labelled = None if deeper else _after_label(line, language)
        if labelled is not None:
            if indent is not None:
                yield start, end
            start, indent, interrupted = at + labelled[0], at - line_start, False
            end = position = _statement_end(text, start, language)
            if labelled[1] < len(line):
                end, position, interrupted = at + labelled[1], line_end, True
            continue
        sure = bool(is_statement(text, line_start))
        if interrupted and (sure or line[0] in "#/}"):
            # Prose inside a body is the code's mistake; elsewhere it parts two pieces of code.
            interrupted = False
            if not deeper and line[0] != "}":
                yield start, end
                start, indent = line_start, None
        if not sure and (interrupted or (not deeper and _ends_code(text, line, end, at, indent, language))):
            position, interrupted = line_end, indent is not None
            start = start if interrupted else line_end + 1
            if interrupted and not deeper and not is_prose(line, language) and _may_be_code(line):
                yield start, end
                start, indent, interrupted = line_start, None, False
                end = position = _statement_end(text, at, language)
            continue
        if sure and indent is None:
            indent = at - line_start
        end = position = _statement_end(text, at, language)
    if indent is not None:
        yield start, end


def _may_be_code(line: str) -> bool:
    return line[0].isalpha() or line[0] in "_\"'"


def _after_label(line: str, language: str) -> tuple[int, int] | None:
    """Where the code stands in a line such as `SQLQuery: SELECT 1`."""
    label = LABEL.match(line)
    if label is None or language == "yaml" or _TYPED_NAME.match(line):
        return None
    quoted = _BACKTICKED.fullmatch(line, label.end())
    start, end = quoted.span(1) if quoted else (label.end(), len(line))
    code = line[start:end]
    if language == "bash" and not quoted:
        return None
    return (start, end) if statement(language).match(code) and not code.rstrip().endswith(".") else None


def _ends_code(text: str, line: str, end: int, at: int, indent: int | None, language: str) -> bool:
    if language == "sql" and _SQL_CLAUSE.match(line):
        return False
    if language == "sql" and indent is not None:
        # The lines of one statement need not be indented, and a column's name looks like a word.
        unfinished = not text[max(0, end - 80) : end].rstrip().endswith(";")
        if unfinished and text.count("\n", end, at) < 2:
            return bool(_SQL_AFTERWORD.match(line))
    return is_prose(line, language)


def _statement_end(text: str, position: int, language: str) -> int:
    """The first line end that is outside brackets, strings and comments."""
    depth = 0
    for token in _tokens(language).finditer(text, position):
        sign = token[0]
        if sign == "\n":
            if depth <= 0:
                return token.start()
        elif sign in ("(", "[", "{"):
            depth += 1
        elif sign in (")", "]", "}"):
            depth -= 1
    return len(text)


@cache
def _tokens(language: str) -> re.Pattern[str]:
    return re.compile(rf"{literals(language).pattern}|\\\r?\n|[\n()\[\]{{}}]")
