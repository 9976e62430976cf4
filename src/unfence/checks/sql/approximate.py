"""SQL as sqlglot reads it: in any dialect, but leniently."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from unfence.checks.base import Flaw
from unfence.checks.sql.forms import ROUTINE, malformed
from unfence.checks.sql.statement import MOST_FLAWS, Script, Statement
from unfence.languages import without_literals
from unfence.languages.sanitize import blank, edited

_MOST_STEPS_A_TOKEN = 50

# sqlglot logs a warning for each statement that it passes unread. Here those are listed as unchecked.
_parsing = ContextVar("parsing", default=False)
logging.getLogger("sqlglot").addFilter(lambda record: not _parsing.get())


def read(code: str, name: str, *, lenient: bool = False) -> Script:
    """With `lenient`, a statement of a good outward form is not refused for being beyond sqlglot."""
    dialect = Dialect.get_or_raise(name)
    tokenizer = dialect.tokenizer()
    try:
        found = list(_statements(code, tokenizer.tokenize(code)))
        # sqlglot does not look into an EXPLAIN, so the word is blanked out and the rest is checked.
        blanks = [blank(each.start, each.explained.start) for each, _ in found if each.explained is not each]
        if blanks:
            code = edited(code, blanks)
            found = list(_statements(code, tokenizer.tokenize(code)))
    except (SqlglotError, RecursionError):
        after = tokenizer.tokens[-1].end + 1 if tokenizer.tokens else 0
        at = len(code) - len(code[after:].lstrip())
        return [Flaw(at, "a quote or a comment that opens here is not closed")], []
    flaws: list[Flaw] = []
    for statement, tokens in found:
        flaw = _parse(statement, tokens, code, dialect)
        flaw = malformed(statement, name) or (None if lenient else flaw)
        if flaw is None and statement.tree is None:
            flaw = Flaw(statement.start, "this statement is beyond the SQL parser", "unchecked")
        flaws += filter(None, [flaw])
        if len(flaws) >= MOST_FLAWS and flaw and flaw.kind != "unchecked":
            break
    return flaws, [statement for statement, _ in found]


def give_tree(statement: Statement, code: str, name: str) -> None:
    """For a statement that another parser has found in the code. It has no tree if sqlglot cannot read it."""
    dialect, inner = Dialect.get_or_raise(name), statement.explained
    with suppress(SqlglotError, RecursionError):
        tokens = dialect.tokenize(inner.text)
        for token in tokens:
            token.start += inner.start
            token.end += inner.start
        _parse(statement, tokens, code, dialect)


def literal_spans(code: str, names: tuple[str, ...]) -> list[tuple[int, int]]:
    for name in names:
        with suppress(SqlglotError, RecursionError):
            tokens = Dialect.get_or_raise(name).tokenize(code)
            return [(each.start, each.end) for each in tokens if code[each.end : each.end + 1] in "'\"`$"]
    return []


def _statements(code: str, tokens: list[Token]) -> Iterator[tuple[Statement, list[Token]]]:
    """Splits at semicolons, but not at those between a routine's BEGIN and END."""
    first = depth = 0
    is_routine: bool | None = None
    for index, token in enumerate([*tokens, None]):
        if token is None or (token.token_type == TokenType.SEMICOLON and depth <= 0):
            if index > first:
                start = tokens[first].start
                text = code[start : token.start if token else len(code)]
                statement = Statement(text, start, without_literals(text, "sql"), bool(is_routine))
                yield statement, tokens[first:index]
            first, depth, is_routine = index + 1, 0, None
        elif token.token_type == TokenType.BEGIN:
            if is_routine is None:
                head = " ".join(each.text.upper() for each in tokens[first : first + 12]) + " "
                is_routine = bool(ROUTINE.match(head))
            depth += is_routine
        elif depth and token.token_type == TokenType.CASE:
            depth += tokens[index - 1].token_type != TokenType.END
        elif depth and token.token_type == TokenType.END:
            following = tokens[index + 1].text.upper() if index + 1 < len(tokens) else ""
            depth -= following not in ("IF", "LOOP", "WHILE", "REPEAT")


class _TangledError(BaseException):
    """No `Exception`, which sqlglot would catch and go on."""


def _parse(statement: Statement, tokens: list[Token], code: str, dialect: Dialect) -> Flaw | None:
    """Gives the statement its tree, unless sqlglot cannot see into it."""
    if statement.is_procedural:
        return None
    quiet = _parsing.set(True)
    try:
        tree = _bounded_parser(dialect, len(tokens)).parse(tokens, code)[0]
    except ParseError as error:
        told = error.errors[0] if error.errors else {}
        place = told.get("line"), told.get("col")
        at = next((token.start for token in tokens if (token.line, token.col) == place), statement.start)
        reason = str(told.get("description", "")).partition(" but got <Token")[0]
        if not reason or reason.startswith(("Required keyword", "Invalid expression")):
            reason = "unexpected or incomplete SQL"
        return Flaw(at, f"{reason}, near {(told.get('highlight') or statement.words[0])[:40]!r}")
    except (RecursionError, _TangledError):
        return Flaw(statement.start, "the statement is nested too deeply", "too_large")
    except Exception:  # On odd input sqlglot also raises IndexError, AttributeError and others.
        return Flaw(statement.start, "this statement cannot be read")
    finally:
        _parsing.reset(quiet)
    # A statement that it does not know may also come back as a name with an alias.
    if tree is not None and not isinstance(tree, exp.Alias | exp.Column) and not tree.find(exp.Command):
        statement.tree = tree
    return None


def _bounded_parser(dialect: Dialect, tokens: int) -> Any:
    """sqlglot goes back to try another reading, which nesting makes exponential. So its steps are counted."""
    parser = dialect.parser()
    advance, steps = parser._advance, iter(range(_MOST_STEPS_A_TOKEN * tokens + 10_000))

    def counted(times: int = 1) -> None:
        if next(steps, None) is None:
            raise _TangledError
        advance(times)

    with suppress(AttributeError):  # The compiled build of sqlglot cannot be watched.
        parser._advance = counted  # type: ignore[method-assign]
    return parser
