"""Checks the tables and columns that a statement names against those created so far.

A name is refused only if nothing in reach could supply it. Where a source's columns are not known (a table
function, a view of `*`), any column may come from it. Case is ignored.
"""

from __future__ import annotations

import heapq
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice

from sqlglot import exp

from unfence.checks.base import Flaw
from unfence.checks.sql.statement import MOST_FLAWS, Statement

Columns = frozenset[str] | None
"""None where they are not known."""

_SCOPES = (exp.Select, exp.Update, exp.Delete, exp.Insert, exp.Merge, exp.SetOperation, exp.Create, exp.Alter)
_SOURCES = (exp.Table, exp.Subquery, exp.Unnest, exp.AlterColumn, exp.Drop)
_MOST_SOURCES = 1000
_NAMES_TABLES = re.compile(r"(?:SELECT|WITH|INSERT|UPDATE|DELETE|MERGE|TABLE|\() ")
_HIDES_TABLES = re.compile(r"CREATE EXTENSION |IMPORT FOREIGN SCHEMA ")
_NOT_COLUMNS = ("CONSTRAINT", "PRIMARY", "FOREIGN", "UNIQUE", "CHECK", "FULLTEXT", "SPATIAL")
_CATALOGS = ("information_schema", "pg_", "sqlite_", "sys", "mysql", "performance_schema")
_BUILT_IN_COLUMN = re.compile("rowid|oid|ctid|xmin|xmax|rownum|sysdate|systimestamp|current_\\w+|default")


@dataclass
class Tables:
    columns: dict[str, Columns] = field(default_factory=dict)

    def copy(self) -> Tables:
        return Tables(dict(self.columns))

    def follow(self, statement: Statement) -> list[Flaw]:
        """The unknown names of a statement. What it creates, alters or drops is so from then on."""
        if _HIDES_TABLES.match(statement.outline):
            return [Flaw(statement.start, "the tables that this may create are not known", "unchecked")]
        tree = statement.tree
        if tree is None:
            self._assume(statement)
            unread = [Flaw(statement.start, "the names in this statement could not be read", "unchecked")]
            return unread if _NAMES_TABLES.match(statement.explained.outline) else []
        if len(list(tree.find_all(*_SOURCES))) > _MOST_SOURCES:
            return [Flaw(statement.start, f"the statement names over {_MOST_SOURCES:,} tables", "too_large")]
        if isinstance(tree, exp.Create | exp.Alter | exp.Drop):
            if tree.args.get("kind") not in ("TABLE", "VIEW", "INDEX"):
                return []
            unknown = list(islice(self._apply(tree), MOST_FLAWS))
        elif isinstance(tree, (*_SCOPES, exp.Subquery, exp.TruncateTable)):
            if (into := tree.args.get("into")) and isinstance(into.this, exp.Table):
                self.columns[into.this.name.lower()] = _outputs(tree)
            unknown = list(islice(_SqlNames(self, tree).unknown(), MOST_FLAWS))
        else:
            return []
        return [Flaw(_place(node, statement), message, "invalid") for node, message in unknown]

    def _assume(self, statement: Statement) -> None:
        """After a statement that has no tree, only a plain list of columns is held against its table."""
        words = statement.words
        at = next((at + 1 for at, word in enumerate(words[:16]) if word in ("TABLE", "VIEW")), None)
        if at is None or words[0] not in ("CREATE", "ALTER"):
            return
        while words[at : at + 1] in (["IF"], ["NOT"], ["EXISTS"], ["ONLY"]):
            at += 1
        while words[at + 1 : at + 2] == ["."]:
            at += 2
        name, rest = statement.name(at).lower(), words[at + 1 :]
        if words[0] == "CREATE":
            is_plain = rest[:1] == ["("] and not {"LIKE", "INHERITS", "SELECT"}.intersection(rest)
            self.columns[name] = frozenset(_first_words(statement, at + 1)) if is_plain else None
        elif rest[:2] == ["RENAME", "TO"]:
            self.columns[statement.name(at + 3).lower()] = self.columns.pop(name, None)
        elif {"ADD", "RENAME", "CHANGE"} & {*rest} and not {"CONSTRAINT", "IDENTITY"} & {*rest[:8]}:
            self.columns[name] = None

    def _apply(self, tree: exp.Create | exp.Alter | exp.Drop) -> Iterator[tuple[exp.Expr, str]]:
        table = tree.find(exp.Table)
        if isinstance(tree, exp.Drop):
            for table in tree.find_all(exp.Table) if tree.args["kind"] != "INDEX" else ():
                if self.columns.pop(table.name.lower(), False) is False and not tree.args.get("exists"):
                    yield table, self.no_table(table.name)
        elif table is None or (isinstance(tree, exp.Alter) and tree.args["kind"] != "TABLE"):
            return
        elif isinstance(tree, exp.Alter):
            if table.name.lower() in self.columns:
                yield from self._alter(table.name.lower(), tree)
            elif not tree.args.get("exists"):
                yield table, self.no_table(table.name)
        else:
            if tree.args["kind"] != "INDEX":
                table = tree.this.find(exp.Table) or table
                name, created = table.name.lower(), _created_columns(tree)
                if name in self.columns and table.db:
                    # Schema names are ignored, so two tables of one name are taken as one.
                    earlier = self.columns[name]
                    self.columns[name] = created and earlier and created | earlier
                elif not (tree.args.get("exists") and name in self.columns):
                    self.columns[name] = created
            yield from _SqlNames(self, tree).unknown()

    def _alter(self, name: str, tree: exp.Alter) -> Iterator[tuple[exp.Expr, str]]:
        for action in tree.args.get("actions") or ():
            known = self.columns[name]
            if isinstance(action, exp.AlterRename):
                del self.columns[name]
                name = action.this.name.lower()
                self.columns[name] = known
                continue
            gone: list[exp.Expr] = []
            new = {column.name.lower() for column in action.find_all(exp.ColumnDef)}
            if isinstance(action, exp.RenameColumn):
                gone, new = [action.this], {action.args["to"].name.lower()}
            elif isinstance(action, exp.Drop) and action.args.get("kind") == "COLUMN":
                gone = list(action.find_all(exp.Column))
            elif old := action.args.get("rename_from"):
                gone = [old]
            if known is not None:
                for column in [action.this] if isinstance(action, exp.AlterColumn) else gone:
                    if column.name.lower() not in known and not action.args.get("exists"):
                        yield column, _no_column(column.name, known)
                self.columns[name] = known - {column.name.lower() for column in gone} | new
            for reference in action.find_all(exp.Reference):
                yield from _SqlNames(self, reference).unknown()

    def no_table(self, name: str) -> str:
        return f"there is no table {name} (the tables are {_listed(self.columns)})"


class _SqlNames:
    """The names in one statement."""

    def __init__(self, tables: Tables, tree: exp.Expr) -> None:
        self.tables = tables
        self.tree = tree
        self.ctes = {cte.alias.lower(): _derived_columns(cte) for cte in tree.find_all(exp.CTE)}
        self.aliases = Counter(alias.alias.lower() for alias in tree.find_all(exp.Alias))
        self.table_aliases = {alias.name.lower() for alias in tree.find_all(exp.TableAlias)}

    def unknown(self) -> Iterator[tuple[exp.Expr, str]]:
        # Each node comes with the sources of the scopes around it, innermost first.
        nodes: list[tuple[exp.Expr, tuple[dict[str, Columns], ...]]] = [(self.tree, ())]
        while nodes:
            node, reach = nodes.pop()
            if isinstance(node, _SCOPES):
                reach = (self._sources(node), *reach)
            if isinstance(node, exp.Table) and not self._exists(node):
                yield node, self.tables.no_table(node.name)
            elif isinstance(node, exp.Column) and (message := self._why_unknown(node, reach)):
                yield node, message
            elif isinstance(node, exp.Schema) and isinstance(node.parent, exp.Insert | exp.Reference):
                yield from self._not_columns_of(node.this, node.expressions)
            elif isinstance(node, exp.Join):
                yield from self._not_columns_of(node.this, node.args.get("using") or [])
            nodes += ((each, reach[1:] if _is_apart(each) else reach) for each in node.iter_expressions())

    def _not_columns_of(self, source: exp.Expr, names: list[exp.Expr]) -> Iterator[tuple[exp.Expr, str]]:
        known = self._columns(source)
        for each in names:
            if known is not None and each.name.lower() not in known:
                yield each, _no_column(each.name, known)

    def _exists(self, table: exp.Table) -> bool:
        name = table.name.lower()
        if not isinstance(table.this, exp.Identifier) or name in self.tables.columns or name in self.ctes:
            return True
        is_alias = table.db.lower() in self.table_aliases or (name in self.table_aliases and not table.alias)
        is_built_in = name.startswith(_CATALOGS[:3]) or table.db.lower().startswith(_CATALOGS)
        return is_alias or is_built_in or name == "dual"

    def _columns(self, source: exp.Expr) -> Columns:
        if not isinstance(source, exp.Table):
            return _derived_columns(source) if isinstance(source, exp.Subquery) else None
        if source.args.get("pivots") or source.alias_column_names:
            return None
        name = source.name.lower()
        return self.ctes[name] if name in self.ctes else self.tables.columns.get(name)

    def _sources(self, scope: exp.Expr) -> dict[str, Columns]:
        if isinstance(scope, exp.SetOperation):
            return {"": None}
        sources: dict[str, Columns] = {}
        inner = (*_SCOPES, exp.With)
        for node in scope.walk(prune=lambda node: node is not scope and isinstance(node, inner)):
            is_a_source = node.alias or isinstance(node.parent, exp.From | exp.Join)
            is_derived = isinstance(node, exp.Subquery) and is_a_source
            if is_derived or isinstance(node, exp.Table | exp.Unnest | exp.Lateral | exp.Values | exp.Pivot):
                name = node.alias_or_name.lower()
                if not (isinstance(node, exp.Values) and isinstance(node.parent, exp.Insert) and not name):
                    sources[name] = None if name in sources and not name else self._columns(node)
        if isinstance(scope, exp.Insert):
            sources["excluded"] = next(iter(sources.values()), None)
        return sources

    def _why_unknown(self, column: exp.Column, reach: tuple[dict[str, Columns], ...]) -> str | None:
        name, owner = column.name.lower(), column.table.lower()
        visible = [(alias, known) for sources in reach for alias, known in sources.items()]
        named = [known for alias, known in visible if alias == owner][:1] if owner else []
        if owner and not named:
            # `address.city` may be a field of a column.
            name = column.parts[0].name.lower()
        places = named or [known for _, known in visible]
        if column.is_star and named:
            return None
        if _BUILT_IN_COLUMN.fullmatch(name) or any(known is None or name in known for known in places):
            return None
        # `lower(email) AS email` does not supply its own column.
        own = column.find_ancestor(exp.Alias, exp.Select) if name in self.aliases else None
        is_alias = self.aliases[name] > (isinstance(own, exp.Alias) and own.alias.lower() == name)
        if not owner and (is_alias or any(alias == name for alias, _ in visible)):
            return None
        if owner and not named:
            return f"no table or alias {column.table} is in this query"
        return _no_column(column.name, frozenset().union(*filter(None, places)))


def _is_apart(node: exp.Expr) -> bool:
    """An arm of a UNION, or the query that fills a table, does not see the sources of its parent."""
    if isinstance(node.parent, exp.SetOperation):
        return node.arg_key in ("this", "expression", "with_")
    return isinstance(node.parent, exp.Insert | exp.Create) and isinstance(node, exp.Query | exp.With)


def _outputs(query: exp.Expr | None) -> Columns:
    while isinstance(query, exp.SetOperation | exp.Subquery):
        query = query.this
    if not isinstance(query, exp.Select):
        return None
    if all(isinstance(each, exp.Alias | exp.Column) and not each.is_star for each in query.expressions):
        return frozenset(each.alias_or_name.lower() for each in query.expressions)
    return None


def _derived_columns(source: exp.Expr) -> Columns:
    return frozenset(map(str.lower, source.alias_column_names)) or _outputs(source.this)


def _created_columns(tree: exp.Create) -> Columns:
    if tree.find(exp.LikeProperty, exp.InheritsProperty):
        return None
    listed = tree.this.expressions if isinstance(tree.this, exp.Schema) else []
    names = [each.name.lower() for each in listed if isinstance(each, exp.ColumnDef | exp.Identifier)]
    return frozenset(names) or _outputs(tree.expression)


def _first_words(statement: Statement, bracket: int) -> Iterator[str]:
    """Of each item in the list that opens at a word."""
    depth = 0
    for at, word in enumerate(statement.words[bracket:-1], bracket):
        depth += (word == "(") - (word == ")")
        if not depth:
            return
        if depth == 1 and word in ("(", ",") and statement.words[at + 1] not in _NOT_COLUMNS:
            yield statement.name(at + 1).lower()


def _no_column(name: str, known: frozenset[str]) -> str:
    return f"there is no column {name}" + (f" (the columns are {_listed(known)})" if known else "")


def _listed(names: Collection[str]) -> str:
    return ", ".join(heapq.nsmallest(40, names)) + (", ..." if len(names) > 40 else "")


def _place(node: exp.Expr, statement: Statement) -> int:
    name = node.find(exp.Identifier)
    return int(name.meta.get("start", statement.start)) if name else statement.start
