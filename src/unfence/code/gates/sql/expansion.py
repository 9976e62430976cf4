"""How large a query grows when SQLite writes each named query and each column out wherever it is used.

Thirty named queries that each use the last one twice fit in a kilobyte, and would fill any memory.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from unfence.code.gates.base import Flaw
from unfence.code.gates.sql.statement import Statement

_MOST_WORDS = 3_000_000
_NOT_COLUMNS = frozenset(
    ("AND", "OR", "NOT", "IS", "NULL", "IN", "LIKE", "AS", "CASE", "WHEN", "THEN", "ELSE", "END")
)
# SQLite does not write the columns of such a query out.
_COMPUTED_ONCE = frozenset(("GROUP", "DISTINCT", "OVER"))


@dataclass
class _Query:
    words: int = 0
    repeats: int = 1
    """The most times that one of its columns is made from the same name."""
    names: Counter[str] = field(default_factory=Counter)
    inner: list[_Query] = field(default_factory=list)
    in_column: Counter[str] | None = None
    open_brackets: int = 0
    computed_once: bool = False


def expands_too_far(statement: Statement, views: dict[str, int]) -> Flaw | None:
    """`views` has the size of each view that the code has created so far, and gains this statement's."""
    view = statement.created_view
    if not views and view is None and statement.words.count("SELECT") < 3:
        return None
    whole, named = _queries(statement)
    sizes: dict[int, int] = {}

    def size(query: _Query) -> int:
        if id(query) not in sizes:
            sizes[id(query)] = 0  # For a query that uses itself.
            used = sum(map(size, query.inner))
            used += sum(
                count * size(each) for name, count in query.names.items() for each in named.get(name, ())
            )
            used += sum(count * views.get(name, 0) for name, count in query.names.items())
            sizes[id(query)] = query.words + used * (1 if query.computed_once else query.repeats)
        return sizes[id(query)]

    try:
        if size(whole) <= _MOST_WORDS:
            if view is not None:
                views[view.upper()] = size(whole)
            return None
    except RecursionError:
        pass
    return Flaw(statement.start, "the queries in this statement use each other too many times", "too_large")


def _queries(statement: Statement) -> tuple[_Query, dict[str, list[_Query]]]:
    words = ["", *statement.words, ""]
    open_queries, named = [_Query()], dict[str, list[_Query]]()
    label = ""  # The latest name that stands where WITH could be giving one.
    for at in range(1, len(words) - 1):
        before, word, after = words[at - 1 : at + 2]
        query = open_queries[-1]
        query.words += 1
        if word == "(" and after in ("SELECT", "WITH", "VALUES"):
            open_queries.append(_Query())
            if before in ("AS", "MATERIALIZED"):
                named.setdefault(label, []).append(open_queries[-1])
                query.names[label] = 0
            else:
                query.inner.append(open_queries[-1])
        elif word == ")" and not query.open_brackets and len(open_queries) > 1:
            open_queries.pop()
        elif word in ("(", ")"):
            query.open_brackets += 1 if word == "(" else -1
        elif word == "SELECT" or (word == "," and query.in_column is not None and not query.open_brackets):
            query.in_column = Counter()
        elif word == "FROM":
            query.in_column = None
        elif word in _COMPUTED_ONCE:
            query.computed_once = True
        elif (word[0] in '_"' or word[0].isalpha()) and word not in _NOT_COLUMNS and after != ".":
            name = statement.name(at - 1).upper()
            if before in ("WITH", "RECURSIVE", ",") and after in ("AS", "(") and not query.open_brackets:
                label = name
            if query.in_column is None and before in ("FROM", "JOIN", ",", "IN", "(", "."):
                query.names[name] += 1
            elif query.in_column is not None and before != "AS" and after != "(":
                query.in_column[name] += 1
                query.repeats = max(query.repeats, query.in_column[name])
    return open_queries[0], named
