"""What is malformed in an SQL statement though sqlglot takes it."""

from __future__ import annotations

import re
from itertools import pairwise

from sqlglot import exp

from unfence.checks.base import Flaw
from unfence.checks.sql.statement import Statement
from unfence.languages.statements import SQL_VERBS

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
ROUTINE = re.compile(rf"(?:CREATE|ALTER) (?:(?:{_MODIFIERS}) )*(?:TRIGGER|PROCEDURE|PROC|FUNCTION|EVENT) ")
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


def malformed(statement: Statement, dialect: str) -> Flaw | None:
    words, outline = statement.words, statement.outline
    if words[0] == "DELIMITER":
        return Flaw(statement.start, "DELIMITER is for the mysql client; use plain semicolons")
    if words[0] not in _VERBS or (words[0] == "FROM" and dialect != "duckdb"):
        return Flaw(statement.start, f"a statement cannot begin with {statement.name(0)[:40]!r}")
    takes_any_words = isinstance(statement.tree, exp.Show | exp.Set | exp.Use | None)
    if takes_any_words and _SENTENCE.fullmatch(statement.text):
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
    return _missing_expression(statement, dialect) or _misplaced_clause(statement) or misread(statement)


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


def may_be_misread(statement: Statement) -> bool:
    """Whether a statement that a database's own grammar takes needs its tree for `misread`."""
    return statement.words[0] == "INSERT" or bool(_LAST_WORD.search(statement.text))


def misread(statement: Statement) -> Flaw | None:
    """What has a tree, though it is not what a database or the writer would mean."""
    tree, words = statement.tree, statement.words
    if isinstance(tree, exp.Update) and any(isinstance(each, exp.Column) for each in tree.expressions):
        return Flaw(statement.start, "expected = and a value for each column after SET")
    if isinstance(tree, exp.Insert) and isinstance(tree.this, exp.Schema):
        columns = len(tree.this.expressions)
        is_plain = isinstance(tree.expression, exp.Values) and " VALUES ROW " not in statement.outline
        for row in tree.expression.expressions if is_plain else ():
            if len(row.expressions) != columns:
                return Flaw(statement.start, f"a row has {len(row.expressions)} values for {columns} columns")
    if tree is not None and words[-2:-1] != ["AS"] and (word := _LAST_WORD.search(statement.text)):
        aliases = tree.find_all(exp.Alias, exp.TableAlias)
        is_alias = any(word[1] == (each.alias or each.name) for each in aliases)
        if is_alias and words.count(word[1].upper()) == 1:
            return Flaw(statement.start + word.start(1), "this word is not part of the statement")
    return None
