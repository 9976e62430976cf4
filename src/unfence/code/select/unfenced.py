"""Finds code among prose, in one pass over the lines.

Only what looks like prose is left out. A line that looks like neither prose nor code stays with the code,
so a misspelt statement fails the syntax check and is not dropped.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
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
_DEPTH = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
_ESCAPE = re.compile(r"\\.")
_BACKTICKED = re.compile(r"`([^`\n]++)`\.?\s*+")
_TAGGED = re.compile(r"(?i)[<\[](sql|query|python|answer|solution)[>\]] *+(.+)[<\[]/\1[>\]]\s*+")
_SUBHEADING = re.compile(r"#{2,6} \S.*+\s++(.*)")
_SQL_AFTERWORD = re.compile(
    r"(?![a-z])[^\W\d]++(?::(?:\s|$)|：)|[A-Z][a-z']++,? \S++ .*[a-z][.:!?]\s*+$"
    r"|[^\x00-\x7f][^=<>'\"]*+(?<=[.:。：])\s*+$"
)
_SQL_CLAUSE = re.compile(
    r"(?i:from|where|join|left|right|inner|outer|full|cross|on|and|or|group|order|having|limit|offset|union"
    r"|except|intersect|set|values|returning|when|then|else|end|add|as|window|qualify)\b"
    r"(?!.*[a-z][.:!?]\s*+$|:)"
    r"|(?i:(?!.*[.:!?]\s*+$)\w++ \S++ (?:[<>]|is (?:not )?null|like '|in \(|between ))"  # Whre a is null
)


def code_among_prose(text: str, start: int, end: int, language: str) -> Iterator[Piece]:
    """The stretches of lines between `start` and `end` that hold a statement."""
    if start < end:
        spans = _elements if language_named(language).kind == "markup" else _statements
        for first, last in spans(text[start:end], language):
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


@dataclass
class _Stretch:
    start: int
    end: int = 0
    indent: int | None = None
    """That of its first statement; None until it has one."""


def _statements(text: str, language: str) -> list[tuple[int, int]]:
    stretches, position, after_prose = [_Stretch(0)], 0, False
    while match := _LINE.search(text, position):
        (line_start, position), at, line, last = match.span(), match.start(1), match[1], stretches[-1]
        in_body = last.indent is not None and at - line_start > last.indent + 1
        if not in_body and (code := _after_label(line, language)):
            after_prose = code[1] < len(line)
            end = at + code[1] if after_prose else _statement_end(text, at + code[0], language)
            stretches.append(_Stretch(at + code[0], end, at - line_start))
            position = max(position, end)
            continue
        is_sure = (in_body and not after_prose) or _is_statement(match, language)
        if not is_sure and (after_prose if in_body else _is_left_out(match, last, after_prose, language)):
            after_prose = True
            continue
        # Prose inside a body is the code's mistake, and stays. Elsewhere it parts two stretches.
        if after_prose and not in_body and (last.indent is None or line[0] != "}"):
            stretches.append(last := _Stretch(line_start))
        if is_sure and last.indent is None:
            last.indent = at - line_start
        after_prose = False
        last.end = position = _statement_end(text, at, language)
    return [(each.start, each.end) for each in stretches if each.indent is not None]


def _is_statement(line: re.Match[str], language: str) -> bool:
    if statement(language).match(line.string, line.start()):
        return True
    return not line[1].isascii() and bool(statement(language).match(_legible(line[1], language)))


def _is_left_out(line: re.Match[str], above: _Stretch, after_prose: bool, language: str) -> bool:
    text, at = line.string, line.start(1)
    if above.indent is not None and not after_prose and _goes_on(text, above.end, at, line[1], language):
        return False
    return is_prose(_legible(line[1], language) or line[1], language) or _heads_prose(text, at, language)


def _legible(line: str, language: str) -> str:
    """A line that is all in another script keeps its punctuation."""
    return legible(line, language) if line.isascii() or _ASCII_WORD.search(line) else line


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
    below = heading[1] if (heading := _SUBHEADING.match(text, at)) else ""
    return bool(below) and not statement(language).match(below) and is_prose(below, language)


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
    return bool(_SQL_CLAUSE.match(line)) or (adjoins and not _SQL_AFTERWORD.match(line))


def _statement_end(text: str, position: int, language: str) -> int:
    """The first line end that is outside brackets, strings and comments."""
    depth = 0
    for token in _tokens(language).finditer(text, position):
        if token[0] == "\n" and depth <= 0:
            return token.start()
        depth += _DEPTH.get(token[0], 0)
    return len(text)


@cache
def _tokens(language: str) -> re.Pattern[str]:
    return re.compile(rf"{literals(language).pattern}|\\\r?\n|[\n()\[\]{{}}]")
