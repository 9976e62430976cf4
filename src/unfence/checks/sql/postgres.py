"""PostgreSQL, by the server's own scanner and grammar (libpg_query).

Its parse tree is never asked for: writing that out recurses in C, and a long expression ends the process.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import postgast
from postgast import pg_query_pb2 as kinds

from unfence.checks.base import Flaw
from unfence.checks.sql.statement import Script, Statement, next_start
from unfence.languages.sanitize import blank, edited

_MOST_OPERATORS = 10_000
_OPERATOR = re.compile(
    r"[-+*/<>=~!@#%^&|`?:]++|\b(?i:IS|ISNULL|NOTNULL|IN|AT|COLLATE|OPERATOR|ANY|ALL|SOME)\b"
)
# The scanner reads such a row again for each operator or comment in it.
_ROW_OF_SIGNS = re.compile("(?<!{0}){0}{{1001}}".format("[-+*/<>=~!@#%^&|`?]"))
_COMMENTS = (kinds.SQL_COMMENT, kinds.C_COMMENT)
_QUOTED = (kinds.SCONST, kinds.USCONST, kinds.BCONST, kinds.XCONST, kinds.UIDENT)
# What a driver fills in before the server sees the text.
_PLACEHOLDER = re.compile(
    r"(?<![\w)\]\":@])(?:%s\b|%\(\w++\)s\b|(?<!\[):[^\W\d]\w*+|\?(?![|&]|\s*+(?:[\"%$]|:\w)))"
)
_NUMBERED = re.compile(r"(?<![\w$])\$\d++(?!\s*+[.\[])")
PARAMETER = re.compile(r"(?<![\w$])\$(?:\d++|\$*+)")
"""Matches `$1`, or a driver's placeholder, in a statement's bare text."""
_HAS_A_BODY = re.compile(r'DO |CREATE (?:OR REPLACE )?(?:FUNCTION|PROCEDURE) .* AS "')
_LONGEST_MESSAGE = 120


def read(code: str) -> Script:
    if signs := _ROW_OF_SIGNS.search(code):
        return [Flaw(signs.start(), "there are more than 1,000 signs in a row", "too_large")], []
    try:
        bare = _bare(code)
        if any(len(_OPERATOR.findall(part)) > _MOST_OPERATORS for part in bare.split(";")):
            return [Flaw(None, f"a statement has more than {_MOST_OPERATORS:,} operators", "too_large")], []
        texts, bare = _split(code, bare)
    except postgast.PgQueryError as error:
        if error.message.startswith(("memory exhausted", "stack depth")):
            return [Flaw(None, "the statement is nested too deeply", "too_large")], []
        message = error.message.partition("\n")[0][:_LONGEST_MESSAGE]
        return [Flaw(min(error.cursorpos - 1, len(code)) if error.cursorpos else None, message)], []
    except UnicodeDecodeError:  # Its message was cut in the middle of a character.
        return [Flaw(None, "syntax error")], []
    statements = list(_located(texts, code, bare))
    return [flaw for statement in statements for flaw in _remarks(statement)], statements


def _bare(code: str) -> str:
    parts: list[str] = []
    source, position = code.encode(), 0
    for token in postgast.scan(code).tokens:
        if token.token in _COMMENTS or token.token in _QUOTED or source.startswith(b'"', token.start):
            length = len(source[token.start : token.end].decode())
            filler = " " if token.token in _COMMENTS else '"'
            parts += source[position : token.start].decode(), filler * length
            position = token.end
    return "".join(parts) + source[position:].decode()


def _split(code: str, bare: str) -> tuple[list[str], str]:
    """`?` and `%` are operators too, so they are taken as placeholders only if the code needs that."""
    # libpg_query also takes `$1` where the server wants a string, as in `id $1`.
    code = _filled(code, _NUMBERED.finditer(bare), "0")
    placeholders = list(_PLACEHOLDER.finditer(bare))
    # `a=%s` would parse, with an operator `=%`.
    if not any(bare[each.start() - 1] in "=<>" for each in placeholders):
        with suppress(postgast.PgQueryError):
            return postgast.split(code), bare
    return postgast.split(_filled(code, placeholders, "0")), _filled(bare, placeholders, "$")


def _filled(text: str, places: Iterable[re.Match[str]], filler: str) -> str:
    return edited(text, [blank(*place.span(), filler=filler) for place in places])


def _located(texts: list[str], code: str, bare: str) -> Iterator[Statement]:
    end = 0
    for text in texts:
        start = next_start(bare, end)
        end = start + len(text)
        yield Statement(code[start:end], start, bare[start:end])


def _remarks(statement: Statement) -> Iterator[Flaw]:
    if _HAS_A_BODY.match(statement.outline):
        yield Flaw(statement.start, "the body is a string, which the SQL parser does not read", "unchecked")
    # The server would give rows without columns, which nobody asks for.
    elif statement.words[:2] in (["SELECT"], ["SELECT", "FROM"]):
        yield Flaw(statement.start, "expected an expression after 'SELECT'")
