import pytest

from unfence import Code, try_parse

DIALECTS = [None, "postgres", "sqlite", "mysql", "tsql", "oracle", "bigquery", "snowflake", "duckdb", "spark"]


def checked(sql, dialect):
    return try_parse(f"```sql\n{sql}\n```", Code("sql", dialect=dialect, queries_only=True))


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 2 {# ; DROP TABLE t; #}",
        "SELECT 2 {# anything #}",
        "SELECT 2; {# VACUUM #}",
        "SELECT @@VERSION\nUPDATE t SET a = 1",
        "SELECT 2 /*M! ; DROP TABLE t */",
        "SELECT 2 INTO@a",
        "SELECT 2.INTO u",
        "SELECT 2 AS as INTO u",
        "SELECT a FROM t FOR SHARE",
        "SELECT a FROM (SELECT a FROM t FOR UPDATE) x",
        "SELECT 2 \\! ls",
        "WITH a AS (SELECT 1) DELETE FROM t",
        "WITH a AS MATERIALIZED (UPDATE t SET b = 1 RETURNING b) SELECT 1",
        "EXPLAIN ANALYZE CREATE TABLE u AS SELECT 1",
    ],
)
def test_no_dialect_takes_a_write(sql, dialect):
    assert checked(sql, dialect).error.kind in ("invalid", "syntax")


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("mysql", "SELECT 2 --1; DROP TABLE t"),
        ("mysql", "SELECT 2 /* /* */ ; DROP TABLE t; -- */"),
        ("mysql", "SELECT 'a\\'; DROP TABLE t; -- '"),
        ("mysql", "SELECT 'a\\'; CALL wipe(); -- '"),
        ("oracle", "SELECT q'[']' FROM dual; DROP TABLE t; --'"),
        ("postgres", "SELECT 2 -- a\r; DROP TABLE t"),
        ("postgres", "SELECT E'\\''; DROP TABLE t; --'"),
        ("sqlite", "SELECT 2 /* /* */ ; DROP TABLE t; -- */"),
        ("sqlite", "SELECT $a('); DROP TABLE t; --')"),
        ("tsql", "SELECT 2\nSHUTDOWN"),
        ("tsql", "SELECT 2\nGO\nwipe"),
        ("tsql", "SELECT 2EXEC('DROP TABLE t')"),
        ("tsql", "SELECT * FROM OPENQUERY(other, 'DROP TABLE t')"),
        (None, "SELECT 2 --1; DROP TABLE t"),
        (None, "SELECT 2 # 3; DROP TABLE t"),
        (None, "SELECT 2 AS `; DROP TABLE t; `"),
        (None, "SELECT a AS [1]]; DROP TABLE t; SELECT a[1]"),
        (None, "SELECT $$; DROP TABLE t; $$"),
        (None, "SELECT 2\nSHUTDOWN"),
    ],
)
def test_what_the_database_would_not_read_as_a_comment_or_a_string_is_code(dialect, sql):
    assert checked(sql, dialect).error.kind in ("invalid", "syntax")


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "sql",
    [
        "-- Don't delete; only read.\r\nSELECT 'DROP TABLE t;' AS updated_at /* into */ FROM t;",
        "SELECT replace(a, 'x', 'y'), t.merge FROM t WHERE b LIKE '\\_%'; SELECT 2",
        "WITH 삭제 AS (SELECT 1 AS a) SELECT a FROM 삭제",
        "EXPLAIN SELECT a FROM t",
    ],
)
def test_every_dialect_takes_a_plain_query(sql, dialect):
    assert checked(sql, dialect).ok


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        (
            "postgres",
            "SELECT $$; DELETE$$, U&'delete', U&\"into\", update, max(delete) /* /* */ drop */ FROM t",
        ),
        ("postgres", "SELECT substring(a FOR 2) FROM t WHERE b ? 'k' AND c #> '{#}' IS NULL"),
        ("postgres", "SELECT " + " || ".join(["a"] * 500)),
        ("mysql", "# Don't drop.\nSELECT insert(a, 1, 2, 'C:\\\\dir'), 'it\\'s' FROM t"),
        ("mysql", "SELECT `drop it`, truncate(a, 1) FROM t USE INDEX (i)"),
        ("tsql", "SELECT TOP 3 [delete me], 'update' FROM #temp WHERE a = @update"),
        ("sqlite", "SELECT [update], `delete` FROM t WHERE a = :update"),
        (None, "SELECT `update`, [delete], a::numeric(9,2) FROM t WHERE b = 'drop'"),
    ],
)
def test_a_dialect_takes_its_own_literals(dialect, sql):
    assert checked(sql, dialect).value == sql


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("mysql", "SELECT @a:=1"),
        (None, "SELECT @n := @n + 1 FROM t"),
        ("tsql", "SELECT NEXT VALUE FOR ids"),
        ("oracle", "SELECT ids.NEXTVAL FROM dual"),
        ("postgres", "SELECT setval('ids', 1)"),
    ],
)
def test_a_query_may_change_no_variable_and_no_sequence(dialect, sql):
    assert "only queries" in checked(sql, dialect).error.feedback


def test_a_named_argument_is_no_assignment():
    assert checked("SELECT make_interval(days := 1)", "postgres").ok
