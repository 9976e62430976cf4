"""Finds code among prose, in one pass over the lines.

Only what looks like prose is left out. A line that looks like neither prose nor code stays with the code,
so a misspelt statement fails the syntax check and is not dropped.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from unfence.code.pieces import Piece
from unfence.code.select.code_or_prose import is_prose, may_be_a_slip
from unfence.languages import language_named, literals, statement
from unfence.languages.sanitize import legible

_LINE = re.compile(r"^[ \t]*+(?=\S)(.*)", re.MULTILINE)
_ASCII_WORD = re.compile(r"\w", re.ASCII)
_LABEL = re.compile(
    r"\**(?:(?:Final |SQL ?|Python )?(?:Answer|Code|Query|Solution|Response|Command)|SQL|Python|A"
    r"|[A-Z][a-z']*+,?(?: [\w'’]++,?){1,20})\**:\**[ \t]++"
    r"|(?:python|javascript|sql) (?=def |function |SELECT )"
)
_QUERY_LABEL = re.compile(r"(?i)(?:final[ _])?(?:sql[ _]?query|sql|query|answer):\s++")
_QUOTED = re.compile(
    rf"(?:\A\s*+|^(?:{_LABEL.pattern}))"
    r"(?:\"((?>(?:[^\"\\]|\\[\"\\nt])*))\"|\"([^\\\n]*)\"|'([^'\\]*+)'|“([^“”\\]*+)”)[.;]?[ \t\r]*+$",
    re.MULTILINE,
)
_ESCAPED = {'\\"': '"', "\\\\": "\\", "\\n": "\n", "\\t": "\t"}
_ESCAPE = re.compile(r"\\.")
_BACKTICKED = re.compile(r"`([^`\n]++)`\.?\s*+")
_TAGGED = re.compile(r"(?i)[<\[](sql|query|python|answer|solution)[>\]] *+(.+)[<\[]/\1[>\]]\s*+")
_SUBHEADING = re.compile(r"#{2,6} \S.*+\s++(.*)")
_SQL_CONDITION = re.compile(r"(?i)(?!.*[.:!?]\s*+$)\w++ \S++ (?:[<>]|is (?:not )?null|like '|in \(|between )")
_SQL_AFTERWORD = re.compile(
    r"(?![a-z])[^\W\d]++(?::(?:\s|$)|：)|[A-Z][a-z']++,? \S++ .*[a-z][.:!?]\s*+$"
    r"|[^\x00-\x7f][^=<>'\"]*+(?<=[.:。：])\s*+$"
)
_SQL_CLAUSE = re.compile(
    r"(?i:from|where|join|left|right|inner|outer|full|cross|on|and|or|group|order|having|limit|offset|union"
    r"|except|intersect|set|values|returning|when|then|else|end|add|as|window|qualify)\b"
    r"(?!.*[a-z][.:!?]\s*+$|:)"
)


def code_among_prose(text: str, start: int, end: int, language: str) -> Iterator[Piece]:
    """The runs of lines between `start` and `end` that hold a statement."""
    if start < end:
        runs = _elements if language_named(language).kind == "markup" else _runs
        for first, last in runs(text[start:end], language):
            yield Piece.cut(text, start + first, start + last)


def quoted_queries(text: str, language: str) -> Iterator[Piece]:
    """A query in quotes, which opens the reply or follows a label."""
    for found in _QUOTED.finditer(text):
        group = found.lastindex or 0
        if statement(language).match(found[group]):
            piece = Piece.cut(text, *found.span(group))._replace(repair="quoted_code")
            if group == 1:
                piece = piece._replace(text=_ESCAPE.sub(lambda each: _ESCAPED[each[0]], piece.text))
            yield piece


def without_label(query: Piece, text: str) -> Piece:
    """A query whose label, such as `SQLQuery:`, has slipped into its block."""
    label = _QUERY_LABEL.match(query.text)
    if label is None or not statement("sql").match(query.text[label.end() :]):
        return query
    return query.part(text, label.end(), len(query.text))._replace(repair="label")


def _elements(text: str, language: str) -> Iterator[tuple[int, int]]:
    """In markup, prose between the tags is content."""
    page_end = text.rfind("</html>")
    last = text.rfind(">") if page_end < 0 or statement(language).search(text, page_end) else page_end + 6
    if (first := statement(language).search(text)) and last > first.start():
        yield first.start(), last + 1 + len(text[last + 1 :].partition("\n")[0].rstrip())


def _runs(text: str, language: str) -> Iterator[tuple[int, int]]:
    is_statement = statement(language).match
    start = end = position = 0
    indent: int | None = None  # That of the run's first statement; None until it has one.
    after_prose = False
    while found := _LINE.search(text, position):
        (line_start, position), at, line = found.span(), found.start(1), found[1]
        mended = legible(line, language) if line.isascii() or _ASCII_WORD.search(line) else line
        in_body = indent is not None and at - line_start > indent + 1
        labelled = None if in_body else _after_label(line, language)
        sure = labelled is not None or bool(
            is_statement(text, line_start) or (mended != line and is_statement(mended))
        )
        if not sure and (after_prose or not in_body):
            goes_on = indent is not None and not after_prose and _goes_on(text, end, at, line, language)
            reads_as_prose = is_prose(mended or line, language) or _heads_prose(text, at, language)
            if not goes_on and (reads_as_prose or (after_prose and in_body)):
                after_prose = True
                continue
        # Prose inside a body is the code's mistake, and stays. Elsewhere it parts two runs.
        if labelled or (after_prose and not in_body and (indent is None or line[0] != "}")):
            if indent is not None:
                yield start, end
            start, indent = at + labelled[0] if labelled else line_start, None
        if sure and indent is None:
            indent = at - line_start
        after_prose = labelled is not None and labelled[1] < len(line)
        if labelled and after_prose:
            end = at + labelled[1]
        else:
            end = position = _statement_end(text, max(start, at), language)
    if indent is not None:
        yield start, end


def _after_label(line: str, language: str) -> tuple[int, int] | None:
    """Where the code stands in a line such as `SQLQuery: SELECT 1` or `<sql>SELECT 1</sql>`."""
    if (tagged := _TAGGED.fullmatch(line)) and statement(language).match(tagged[2]):
        return tagged.span(2)
    label = _LABEL.match(line)
    record = language_named(language)
    if label is None or (record.like_a_label and re.match(record.like_a_label, line)):
        return None
    quoted = _BACKTICKED.fullmatch(line, label.end())
    start, end = quoted.span(1) if quoted else (label.end(), len(line))
    code = line[start:end]
    if (record.kind == "shell" and not quoted) or code.rstrip().endswith("."):
        return None
    return (start, end) if statement(language).match(code) else None


def _heads_prose(text: str, at: int, language: str) -> bool:
    """Where `#` begins a comment, only what follows tells a heading from one."""
    heading = _SUBHEADING.match(text, at)
    if heading is None or not heading[1] or statement(language).match(heading[1]):
        return False
    return is_prose(heading[1], language)


def _goes_on(text: str, end: int, at: int, line: str, language: str) -> bool:
    """Whether a line that is not indented, and may look like words, belongs to the code above it."""
    adjoins = text.count("\n", end, at) < 2
    record = language_named(language)
    if record.kind == "document" and record.bare_strings:
        return adjoins and ": " in line
    if record.kind != "query":
        below = _LINE.match(text, at + len(line) + 1)
        return adjoins and may_be_a_slip(line, below[1] if below else "", language)
    if text[max(0, end - 80) : end].rstrip().endswith(";"):
        return False
    is_clause = _SQL_CLAUSE.match(line) or _SQL_CONDITION.match(line)
    return bool(is_clause) or (adjoins and not _SQL_AFTERWORD.match(line))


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
