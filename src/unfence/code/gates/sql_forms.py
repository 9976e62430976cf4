"""The outward form of SQL statements: where each ends, and what is malformed though sqlglot takes it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from unfence.code.gates.base import Flaw
from unfence.code.languages import without_literals
from unfence.code.select.code_or_prose import SQL_VERBS

_OBJECTS = (
    "TABLE|VIEW|INDEX|SCHEMA|DATABASE|SEQUENCE|TYPE|DOMAIN|EXTENSION|FUNCTION|PROCEDURE|PROC|ROUTINE|TRIGGER"
    "|RULE|POLICY|ROLE|USER|LOGIN|GROUP|EVENT|SERVER|TABLESPACE|AGGREGATE|OPERATOR|CAST|COLLATION|LANGUAGE"
    "|STATISTICS|PUBLICATION|SUBSCRIPTION|SYNONYM|PACKAGE|MACRO|SECRET|STAGE|STREAM|TASK|PIPE|WAREHOUSE"
    "|CATALOG|DICTIONARY|MODEL|SYSTEM|SESSION|PRIVILEGES|OWNED|TEXT SEARCH|DATA WRAPPER|FILE FORMAT|PARTITION"
    "|TAG|SHARE|INTEGRATION|VOLUME"
)
_MODIFIERS = (
    "OR REPLACE|OR ALTER|TEMP|TEMPORARY|GLOBAL|LOCAL|UNLOGGED|UNIQUE|MATERIALIZED|RECURSIVE|VIRTUAL|FOREIGN"
    "|EXTERNAL|CONSTRAINT|DEFAULT|CLUSTERED|NONCLUSTERED|COLUMNSTORE|FULLTEXT|SPATIAL|BITMAP|SECURE|TRANSIENT"
    r"|DYNAMIC|PUBLIC|FORCE|VECTOR|SEARCH|STORAGE|ICEBERG|ALGORITHM = \w+|DEFINER = \S+(?: @ ?\S+)?"
    r"|SQL SECURITY \w+"
)
_IF = r"(?:IF (?:NOT )?EXISTS )?(?:ONLY )?"
_NAME = r"\S++(?>(?: [.-] \S++)*)"
_ACTIONS = (
    "ADD|DROP|ALTER|RENAME|MODIFY|CHANGE|SET|RESET|UNSET|ENABLE|DISABLE|FORCE|NO|OWNER|ATTACH|DETACH|VALIDATE"
    "|CLUSTER|INHERIT|REPLICA|ENGINE|CONVERT|AUTO_INCREMENT|COMMENT|DEFAULT|CHARACTER|PARTITION|WITH|CHECK"
    "|NOCHECK|SWAP|SWITCH|TRUNCATE|EXCHANGE|REORGANIZE|REBUILD|MOVE|UPDATE|DELETE|ORDER|ROW_FORMAT|ALGORITHM|ON"
)
_AFTER_TABLE = (
    r"\(|AS|LIKE|PARTITION\w*|OF|CLONE|USING|WITH|ON|SELECT|ENGINE|CLUSTER|COMMENT|STORED|OPTIONS|SHALLOW|DEEP"
    "|COPY|LOCATION|ROW"
)
# For a statement that starts as the first pattern: what it must look like, and what to say if it does not.
_FORMS = [
    (re.compile(start), re.compile(form), message)
    for start, form, message in (
        (
            "(?:CREATE|ALTER|DROP) ",
            rf"\w+ (?:(?:{_MODIFIERS}) )*(?:{_OBJECTS}) \S",
            "expected what to create, alter or drop, such as TABLE or INDEX, and its name",
        ),
        (
            r"CREATE (?:TEMP\w* )?TABLE ",
            rf"CREATE (?:TEMP\w* )?TABLE {_IF}{_NAME} (?:{_AFTER_TABLE}) ",
            "expected the table's columns in brackets, or AS and a query",
        ),
        (
            r"CREATE (?:OR REPLACE )?(?:MATERIALIZED )?VIEW ",
            r".* AS (?:\( )*(?:SELECT|WITH|VALUES|TABLE|FROM) ",
            "expected AS and a query",
        ),
        (
            "ALTER TABLE ",
            rf"ALTER TABLE {_IF}{_NAME} (?:{_ACTIONS}) (?!COL(?:UM|OUMN|LUMN|MN|UNM) )\S",
            "expected a change to the table, such as ADD COLUMN",
        ),
        ("CREATE (?:UNIQUE )?INDEX ", r".* ON \S", "expected ON and a table"),
        ("UPDATE (?!STATISTICS)", r".* SET \S", "expected SET and the new values"),
        ("DELETE (?:FORM|FRM|FOM) ", "DELETE FROM", "expected FROM"),
        (
            "(?:INSERT|REPLACE) ",
            r".* (?:VALUES?|SELECT|SET|TABLE|FROM|EXEC|EXECUTE|FORMAT) ",
            "expected VALUES or a query",
        ),
        ("(?:GRANT|REVOKE) ", r".* (?:TO|FROM) \S", "expected TO or FROM, and a role"),
    )
]
_TOKEN = re.compile(r"[\w$@#]+|\"+|\S")
_ROUTINE = re.compile(rf"(?:CREATE|ALTER) (?:(?:{_MODIFIERS}) )*(?:TRIGGER|PROCEDURE|PROC|FUNCTION|EVENT) ")
_VERBS = frozenset(("(", *SQL_VERBS.split("|")))
_SENTENCE = re.compile(r"[A-Z][a-z]++(?>(?:,? [a-z]++){2,})[.!]?\s*+")
_CLAUSES = ("FROM", "WHERE", "HAVING", "UNION", ")", ",", "")
_TRAILING_COMMAS = ("bigquery", "duckdb", "snowflake", "clickhouse")
_DELETE_NEEDS_FROM = ("postgres", "mysql", "duckdb", "snowflake")
_CLAUSE_ORDER = {"JOIN": 0, "WHERE": 1, "GROUP BY": 2, "HAVING": 2, "ORDER BY": 3, "LIMIT": 4}
# The words that have no place in that order begin it anew.
_CLAUSE = re.compile(
    r"(?<!\S)(?<!\. )(?:[()]|JOIN|WHERE|GROUP BY|HAVING|ORDER BY|LIMIT(?= \d)"
    r"|SELECT|FROM|CONFLICT|UPDATE|DELETE|INSERT|WHEN|TTL|\| >)(?= )"
)
_LAST_WORD = re.compile(r"\n([A-Z][a-z]{2,}+)\s*+\Z")
_EXPLAIN = re.compile(
    r"EXPLAIN (?:\( (?!SELECT)[^()]*\) |(?:ANALYZE|VERBOSE|(?:QUERY )?PLAN|FOR|FORMAT = \w+) )*"
)
_CHANGING = (exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Into, exp.Create, exp.Drop, exp.Lock)


@dataclass
class Statement:
    text: str
    start: int
    tokens: list[Token]
    is_procedural: bool
    """It has statements inside it, as a trigger has."""
    tree: exp.Expr | None = None

    @cached_property
    def _found(self) -> list[re.Match[str]]:
        return list(_TOKEN.finditer(without_literals(self.text, "sql")))

    @cached_property
    def words(self) -> list[str]:
        """In upper case; strings and quoted names are runs of quotes."""
        return [word[0].upper() for word in self._found] or [""]

    @cached_property
    def outline(self) -> str:
        return " ".join(self.words) + " "

    @property
    def explained_at(self) -> int:
        """Where the statement begins that an EXPLAIN is about; for any other, its own start."""
        prefix = _EXPLAIN.match(self.outline)
        count = prefix[0].count(" ") if prefix else 0
        return self.place(count) if count < len(self.words) else self.start

    def place(self, word: int) -> int:
        return self.start + (self._found[min(word, len(self._found) - 1)].start() if self._found else 0)


def statements(code: str, tokens: list[Token]) -> Iterator[Statement]:
    """Splits at semicolons, but not at those between a routine's BEGIN and END."""
    first = depth = 0
    is_routine: bool | None = None
    for index, token in enumerate([*tokens, None]):
        if token is None or (token.token_type == TokenType.SEMICOLON and depth <= 0):
            if index > first:
                start = tokens[first].start
                text = code[start : token.start if token else len(code)]
                yield Statement(text, start, tokens[first:index], bool(is_routine))
            first, depth, is_routine = index + 1, 0, None
        elif token.token_type == TokenType.BEGIN:
            if is_routine is None:
                head = " ".join(each.text.upper() for each in tokens[first : first + 12]) + " "
                is_routine = bool(_ROUTINE.match(head))
            depth += is_routine
        elif depth and token.token_type == TokenType.CASE:
            depth += tokens[index - 1].token_type != TokenType.END
        elif depth and token.token_type == TokenType.END:
            following = tokens[index + 1].text.upper() if index + 1 < len(tokens) else ""
            depth -= following not in ("IF", "LOOP", "WHILE", "REPEAT")


def malformed(statement: Statement, dialect: str) -> Flaw | None:
    words, outline = statement.words, statement.outline
    if words[0] == "DELIMITER":
        return Flaw(statement.start, "DELIMITER is for the mysql client; use plain semicolons")
    if words[0] not in _VERBS or (words[0] == "FROM" and dialect != "duckdb"):
        return Flaw(statement.start, f"a statement cannot begin with {statement.tokens[0].text[:40]!r}")
    if isinstance(statement.tree, exp.Show | exp.Set | exp.Use | None) and _SENTENCE.fullmatch(
        statement.text
    ):
        return Flaw(statement.start, "this is a sentence, not a statement")
    for start, form, message in _FORMS:
        if start.match(outline) and not form.match(outline):
            return Flaw(statement.place(1), message)
    if words.count("(") != words.count(")") or (statement.is_procedural and "END" not in words[-2:]):
        return Flaw(statement.place(len(words)), "a bracket or a BEGIN is not closed")
    if words[0] == "(" and not isinstance(statement.tree, exp.Query):
        return Flaw(statement.start, "expected a query in these brackets")
    if words[0] == "DELETE" and "FROM" not in words and dialect in _DELETE_NEEDS_FROM:
        return Flaw(statement.place(1), "expected FROM")
    return _missing_expression(statement, dialect) or _misplaced_clause(statement) or _misread(statement)


def _missing_expression(statement: Statement, dialect: str) -> Flaw | None:
    words = statement.words
    need_more = {"BY"} | ({"ON"} if "JOIN" in words else set())
    need_more |= set() if dialect in _TRAILING_COMMAS else {","}
    for index, (word, following) in enumerate(pairwise([*words, ""])):
        if (word in need_more or (word == "SELECT" and not index)) and following in _CLAUSES:
            return Flaw(statement.place(index), f"expected an expression after {word!r}")
    return None


def _misplaced_clause(statement: Statement) -> Flaw | None:
    """sqlglot takes a query's clauses in any order."""
    if statement.tree is None:
        return None
    reached = [""]  # The latest clause in each open bracket.
    for found in _CLAUSE.finditer(statement.outline):
        word = found[0]
        if word == "(":
            reached.append("")
        elif word == ")":
            del reached[max(1, len(reached) - 1) :]
        elif word not in _CLAUSE_ORDER:
            reached[-1] = ""
        elif _CLAUSE_ORDER[word] < _CLAUSE_ORDER.get(reached[-1], 0):
            at = statement.place(statement.outline.count(" ", 0, found.start()))
            return Flaw(at, f"{word} must come before {reached[-1]}")
        else:
            reached[-1] = word
    return None


def _misread(statement: Statement) -> Flaw | None:
    """What sqlglot makes a tree of, though it is not what a database or the writer would mean."""
    tree, words = statement.tree, statement.words
    if isinstance(tree, exp.Update) and any(isinstance(each, exp.Column) for each in tree.expressions):
        return Flaw(statement.start, "expected = and a value for each column after SET")
    if isinstance(tree, exp.Insert) and isinstance(tree.this, exp.Schema):
        columns = len(tree.this.expressions)
        for row in tree.expression.expressions if isinstance(tree.expression, exp.Values) else ():
            if "ROW" not in words and len(row.expressions) != columns:
                return Flaw(statement.start, f"a row has {len(row.expressions)} values for {columns} columns")
    if tree is not None and words[-2:-1] != ["AS"] and (word := _LAST_WORD.search(statement.text)):
        aliases = tree.find_all(exp.Alias, exp.TableAlias)
        is_alias = any(word[1] == (each.alias or each.name) for each in aliases)
        if is_alias and words.count(word[1].upper()) == 1:
            return Flaw(statement.start + word.start(1), "this word is not part of the statement")
    return None


def changes_something(statement: Statement) -> Flaw | None:
    """For `queries_only`. What cannot be seen into is refused too."""
    tree = statement.tree
    if "/*!" in statement.text:
        return Flaw(statement.start, "only queries are allowed, and MySQL runs a /*! comment", "invalid")
    if isinstance(tree, exp.Query | exp.Values):
        if (change := tree.find(*_CHANGING)) is None:
            return None
        word = "a lock" if isinstance(change, exp.Lock) else change.key.upper()
        at = statement.words.index(word) if word in statement.words else 0
        return Flaw(statement.place(at), f"only queries are allowed, and this one holds {word}", "invalid")
    return Flaw(statement.start, f"only queries are allowed, not {statement.words[0]}", "invalid")
