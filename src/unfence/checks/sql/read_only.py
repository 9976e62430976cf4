"""`queries_only`. It fails closed: text is a string or a comment only if the database surely agrees."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from sqlglot import Dialect, exp

from unfence.checks.base import Flaw
from unfence.checks.sql.statement import Statement

_QUERIES = ("SELECT", "WITH", "VALUES", "TABLE", "FROM", "(")
_WRITES = "INSERT|UPDATE|DELETE|MERGE|INTO|CREATE|ALTER|DROP|TRUNCATE|GRANT|REVOKE|EXEC|EXECUTE"
# T-SQL needs no semicolon, so any of its statements may follow a query. GO begins a batch of anything.
_TSQL_WRITES = (
    "|ADD|BACKUP|BEGIN|CHECKPOINT|COMMIT|DBCC|DECLARE|DENY|GO|KILL|OPENDATASOURCE|OPENQUERY|OPENROWSET"
    "|RECONFIGURE|RESTORE|REVERT|ROLLBACK|SAVE|SET|SETUSER|SHUTDOWN|TRIGGER|UPDATETEXT|USE|WAITFOR|WRITETEXT"
)
_TSQL = ("", "tsql", "fabric")
_MYSQL = ("", "mysql", "doris", "starrocks", "singlestore")
_WORD = re.compile(r"\d[\w.]*+|[@#]*+[^\W\d]\w*+|\S")
_BEFORE_A_NAME = re.compile(r".* (?:[.,=]|AS|SELECT|WHERE|AND|OR|(?:ORDER|GROUP) BY)|.* CHARACTER")
_NO_STATEMENT = re.compile(r"\w+ [,)]|(?:INSERT|TRUNCATE) \(|USE (?:INDEX|KEY)")
_HAS_EFFECTS = re.compile(  # Built-in functions.
    r"PG_(?:TERMINATE|CANCEL|RELOAD|PROMOTE|SWITCH|CREATE|DROP|NOTIFY|(?:TRY_)?ADVISORY|STAT\w*_RESET)\w*"
    r"|LO_(?:CREATE?|UNLINK|IMPORT|EXPORT|PUT|FROM_BYTEA|TRUNCATE)|LOWRITE|DBLINK(?:_EXEC)?|SET_CONFIG"
    r"|GET_LOCK|LOAD_EXTENSION|WRITEFILE"
)
_LOCK = re.compile(r"(?:FOR|KEY|IN) SHARE|(?:FOR|KEY) UPDATE")
_RUN_BY_MYSQL = re.compile(r"/\*M?!")
_SKIPPED_BY_SQLGLOT = re.compile(r"\{#")


def writes(script: Sequence[Statement], dialect: str) -> list[Flaw]:
    """For statements whose strings and comments the database's own rules have found."""
    flaws = (
        _no_query(each.explained)
        or _false_comment(_RUN_BY_MYSQL.search(each.text), each.start)
        or _writing_word(each.bare, each.start, len(each.bare), dialect)
        for each in script
    )
    return list(filter(None, flaws))


def may_write(code: str, script: Sequence[Statement], dialect: str) -> list[Flaw]:
    """For what sqlglot has read. The dialect is "" if the user has named none."""
    if flaws := [flaw for each in script if (flaw := _no_query(each.explained))]:
        return flaws
    bare, sure = _surely_bare(code, dialect)
    comment = _RUN_BY_MYSQL.search(code) or _SKIPPED_BY_SQLGLOT.search(bare)
    flaw = _false_comment(comment, 0) or _writing_word(bare, 0, sure, dialect)
    if flaw is not None:
        return [flaw]
    return [_refusal(each.start, "and this one cannot be read") for each in script if not _is_query(each)]


def _is_query(statement: Statement) -> bool:
    return isinstance(statement.tree, exp.Query | exp.Values) and not statement.tree.find(exp.Lock)


def _refusal(offset: int, reason: str) -> Flaw:
    return Flaw(offset, f"only queries are allowed, {reason}", "invalid")


def _no_query(statement: Statement) -> Flaw | None:
    return None if statement.words[0] in _QUERIES else _refusal(statement.start, f"not {statement.words[0]}")


def _false_comment(found: re.Match[str] | None, start: int) -> Flaw | None:
    return found and _refusal(start + found.start(), f"and a database may run what follows {found[0]}")


def _writing_word(bare: str, start: int, sure: int, dialect: str) -> Flaw | None:
    """From `sure` on nothing is masked, so the words around a word say nothing of it."""
    writing = re.compile(_WRITES + (_TSQL_WRITES if dialect in _TSQL else ""))
    found = list(_WORD.finditer(bare))
    words = ["", "", *(each[0].upper() for each in found), ""]
    for at, match in enumerate(found):
        earlier, before, word, after = words[at : at + 4]
        is_sure = (found[at + 1] if after else match).end() <= sure
        if _LOCK.fullmatch(f"{before} {word}"):
            reason = "a lock"
        elif (earlier, before, word) == ("NEXT", "VALUE", "FOR") or word in ("NEXTVAL", "SETVAL"):
            reason = "a change to a sequence"
        elif after == "(" and _HAS_EFFECTS.fullmatch(word):
            reason = f"{word.lower()}, which changes something"
        elif (before, word) == (":", "=") and dialect in _MYSQL:
            reason = "an assignment"
        elif word == "\\" or (word == ";" and after not in (*_QUERIES, "EXPLAIN", ";", "")):
            # A client takes a backslash as a command of its own. In a string that is in doubt, it is none.
            if word == "\\" and not is_sure and after in ("'", '"', "\\"):
                continue
            reason = f"{word} {after[:20]}"
        # A number needs no space after it.
        elif verb := writing.search(word) if word[0].isdigit() else writing.fullmatch(word):
            is_name = _BEFORE_A_NAME.fullmatch(f" {earlier} {before}")
            is_name = is_name or _NO_STATEMENT.fullmatch(f"{word} {after}")
            if is_sure and verb[0] == word and (before == "." if word == "INTO" else is_name):
                continue
            reason = verb[0]
        else:
            continue
        if match.start() >= sure:
            reason += " after a quote or a comment that databases read differently; write those plainly"
        return _refusal(start + match.start(), f"and this one holds {reason}")
    return None


def _surely_bare(code: str, dialect: str) -> tuple[str, int]:
    """The code with its literals masked as far as every reading agrees, and how far that is."""
    parts: list[str] = []
    position = 0
    for found in _literals(dialect).finditer(code):
        if found.lastgroup in ("doubt", "odd"):
            return "".join(parts) + code[position:], found.start()
        parts += code[position : found.start()], (" " if found["comment"] else '"') * len(found[0])
        position = found.end()
    return "".join(parts) + code[position:], len(code)


@cache
def _literals(dialect: str) -> re.Pattern[str]:
    quotes = Dialect.get_or_raise(dialect).tokenizer_class.IDENTIFIERS if dialect else ()
    dashes = r"--(?=\s|\Z)" if dialect in _MYSQL else "--"
    dashes += "|#" if dialect in ("mysql", "bigquery") else ""
    # Where a backslash stands before no quote, a string ends at the same place whether that escapes or not.
    plain = [
        rf"{quote}(?>(?:[^{quote}\\]++|\\[^{quote}])*){quote}" for quote in "'\"`"[: 2 + ("`" in quotes)]
    ]
    plain += [r"`\w++`", r"\[(?>(?:[^\]]++|\]\])*)\]" if ("[", "]") in quotes else r"\[\w++\](?!\])"]
    doubtful = ["['\"`]|--|/[*/]", r"\$[^\s$]*+\$"]
    doubtful += [] if dialect in _TSQL[1:] else ["#"]
    doubtful += [r"\["] if not dialect or ("[", "]") in quotes else []
    return re.compile(
        # A template's comment, triple quotes, Oracle's q'[...]', and SQLite's parameter with brackets.
        r"(?P<odd>\{#|'''|\"\"\"|(?<![^\W\d])[nN]?[qQ]'|[$@:]\w++(?>(?:::)*)\((?![\w,]*+[\s)]))"
        rf"|(?P<comment>(?:{dashes})[^\\\n\r\v\f\x85\u2028\u2029]*+(?=\r?\n|\Z)"
        r"|/\*(?!\+)(?>(?:[^*/]++|\*(?!/)|/(?!\*))*)\*/)"
        rf"|{'|'.join(plain)}|(?P<doubt>{'|'.join(doubtful)})"
    )
