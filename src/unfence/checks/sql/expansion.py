"""How large a query grows when SQLite writes each named query and each column out wherever it is used.

Thirty named queries that each use the last one twice fit in a kilobyte, and would fill any memory.
"""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from unfence.checks.base import Flaw
from unfence.checks.sql.statement import Statement

_MOST_WORDS = 3_000_000
_MOST_COLUMNS_APART = 200
_DEEPEST = 30
_ANY = ""
_KEYWORDS = {"AS", "AND", "OR", "NOT", "IS", "NULL", "IN", "LIKE", "CASE", "WHEN", "THEN", "ELSE", "END"}
# SQLite does not write the columns of such a query out.
_COMPUTED_ONCE = ("GROUP", "OVER")


class Size(NamedTuple):
    words: int
    columns: dict[str, int]
    """The words that each name stands for; under `_ANY`, at most that many for any other."""


@dataclass
class _Column:
    name: str = _ANY
    made_of: Counter[str] = field(default_factory=Counter)


@dataclass
class _Query:
    renames_columns: bool = False
    computed_once: bool = False
    words: int = 0
    columns: list[_Column] = field(default_factory=list)
    sources: Counter[str] = field(default_factory=Counter)
    inner: list[_Query] = field(default_factory=list)
    in_columns: bool = False
    open_brackets: int = 0


def expands_too_far(statement: Statement, views: dict[str, Size]) -> Flaw | None:
    """`views` has each view that the code has created so far, and gains this statement's."""
    view = statement.created_view
    if not views and view is None and statement.words.count("SELECT") < 3:
        return None
    whole, named = _queries(statement)
    whole.renames_columns = view is not None and " ) AS " in statement.outline.partition(" SELECT ")[0] + " "
    sizes: dict[int, Size] = {}

    def size(query: _Query) -> Size:
        if id(query) not in sizes:
            sizes[id(query)] = Size(0, {})  # For a query that uses itself.
            used = [(1, size(each)) for each in query.inner]
            for name, count in query.sources.items():
                if count and (name in named or name in views):
                    used.append((count, size(named[name]) if name in named else views[name]))
            sizes[id(query)] = _grown(query, used)
        return sizes[id(query)]

    with suppress(RecursionError):
        if size(whole).words <= _MOST_WORDS:
            if view is not None:
                views[view.upper()] = size(whole)
            return None
    return Flaw(statement.start, "the queries in this statement use each other too many times", "too_large")


def _grown(query: _Query, used: list[tuple[int, Size]]) -> Size:
    given = {_ANY: 1}
    for _, source in used:
        given |= {name: max(words, given.get(name, 0)) for name, words in source.columns.items()}
    made: Counter[str] = Counter()
    for column in query.columns:
        words = sum(count * given.get(name, given[_ANY]) for name, count in column.made_of.items())
        made[column.name] = max(made[column.name], words)
    columns = {} if query.computed_once else given | made | {_ANY: given[_ANY]}
    if query.renames_columns or len(columns) > _MOST_COLUMNS_APART:
        columns = {_ANY: max(columns.values(), default=1)}
    return Size(query.words + made.total() + sum(count * source.words for count, source in used), columns)


def _queries(statement: Statement) -> tuple[_Query, dict[str, _Query]]:
    """The statement, and the queries that WITH names in it."""
    words = ["", *statement.words, ""]
    around, named = [_Query()], dict[str, _Query]()
    label, has_list = "", False  # Of the latest name that stands where WITH could be giving one.
    for at in range(1, len(words) - 1):
        before, word, after = words[at - 1 : at + 2]
        query = around[-1]
        query.words += 1
        if word == "(" and after in ("SELECT", "WITH", "VALUES"):
            around.append(_Query())
            if before in ("AS", "MATERIALIZED"):
                named[label], query.sources[label] = around[-1], 0
                around[-1].renames_columns = has_list
            else:
                query.inner.append(around[-1])
        elif word == ")" and not query.open_brackets and len(around) > 1:
            around.pop()
        elif word in ("(", ")"):
            query.open_brackets += 1 if word == "(" else -1
        elif word == "SELECT" or (word == "," and query.in_columns and not query.open_brackets):
            query.in_columns = True
            query.columns.append(_Column())
        elif word == "FROM" and before != "DISTINCT":
            query.in_columns = False
        elif word in _COMPUTED_ONCE or (before, word) == ("SELECT", "DISTINCT"):
            query.computed_once = True
        elif (word[0] in '_"' or word[0].isalpha()) and after != "." and word not in _KEYWORDS:
            name = statement.name(at - 1).upper()
            if query.in_columns:
                query.columns[-1].name = name
            elif before in ("WITH", "RECURSIVE", ",") and after in ("AS", "(") and not query.open_brackets:
                label, has_list = name, after == "("
            if before in ("FROM", "JOIN", ",", "IN", "(", ".") and not query.in_columns:
                query.sources[name] += 1
            for each in around[-_DEEPEST:] if before != "AS" and after != "(" else ():
                if each.in_columns:
                    each.columns[-1].made_of[name] += 1
    return around[0], named
