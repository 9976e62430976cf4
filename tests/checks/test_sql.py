import pytest

from unfence import Code, parse, try_parse

DDL = """\ufeff-- The shop.\r
CREATE TABLE users (id int PRIMARY KEY, Name text);\r
CREATE TABLE orders (id int, user_id int REFERENCES users (id), total int);
CREATE VIEW big AS SELECT id, total AS amount FROM orders WHERE total > 9;
"""
DIALECTS = [None, "postgres", "mysql", "sqlite"]


def checked(sql, **options):
    return try_parse(f"```sql\n{sql}\n```", Code("sql", **options))


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "sql",
    [
        "SELEC 1",
        "SELECT",
        "SELECT FROM t",
        "SELECT a, FROM t",
        "SELECT a,, b FROM t",
        "SELECT * FORM t",
        "SELECT a FROM t GROUP BY",
        "SELECT a FROM t WHERE",
        "SELECT a FROM t JOIN u ON",
        "SELECT a FROM t ORDER BY a WHERE b = 1",
        "SELECT a FROM (SELECT a FROM t LIMIT 1 ORDER BY a) x",
        "SELECT a FROM t WHERE a = 1 JOIN u ON a = b",
        "UPDATE t SET a",
        "SELECT 1; Use the index",
        "SELECT 'open",
        "SELECT (1",
        "SELECT 1; That is all",
        "SELECT 1; Thanks",
        "SELECT 1; Show me the data",
        "SELECT 1; Set it up",
        "SELECT 1; Do it now",
        "CREATE TABEL t (a int)",
        "CRATE TABLE t (a int)",
        "CREATE TABLE t a int",
        "CREATE TABLE t (a int,)",
        "CREATE VIEW v AS SELEC 1",
        "CREATE INDEX i t (a)",
        "DROP TABEL t",
        "ALTER TABLE t AD a int",
        "UPDATE t",
        "UPDATE t SET",
        "INSERT INTO t",
        "DELETE FORM t",
        "EXPLAIN this query",
        "EXPLAIN SELECT * FORM t",
    ],
)
def test_broken_sql_is_refused(sql, dialect):
    assert checked(sql, dialect=dialect).error.kind == "syntax"


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        (None, "SELECT `a` FROM t LIMIT 1, 2"),
        (None, "SELECT TOP 3 a FROM t"),
        (None, "BEGIN; UPDATE t SET a = ';'; COMMIT; -- done"),
        (None, "(SELECT 1) UNION (SELECT 2)"),
        ("postgresql", "SELECT a::text, b ->> 'c' FROM t WHERE d = $1 AND 名 = '‘x’'"),
        ("postgres", "CREATE TYPE mood AS ENUM ('a'); INSERT INTO t DEFAULT VALUES"),
        ("postgres", "CREATE UNIQUE INDEX CONCURRENTLY ON t (lower(a)); GRANT SELECT, INSERT ON t TO u"),
        ("mysql", "CREATE TABLE `t` (a int AUTO_INCREMENT) ENGINE=InnoDB; INSERT INTO t SET a = 'it\\'s'"),
        ("bigquery", "SELECT a, FROM `p.d.t`"),
        ("duckdb", "FROM t"),
        ("mysql", "INSERT INTO t (a, b) VALUES ROW(1, 2); INSERT INTO t (a) VALUES (1), (DEFAULT)"),
        ("postgres", "SELECT rank() OVER (ORDER BY a), sum(a) FILTER (WHERE b) FROM t WHERE c LIMIT 1"),
        ("postgres", "SELECT a FROM t GROUP BY a UNION SELECT a FROM u JOIN v ON true WHERE b"),
        ("postgres", "INSERT INTO t SELECT a FROM u ORDER BY a ON CONFLICT (a) DO UPDATE SET a = 1 WHERE b"),
        ("postgres", "UPDATE t SET (a, b) = (1, 2), c = DEFAULT"),
        ("postgres", "CREATE EXTENSION IF NOT EXISTS pgcrypto"),
        ("postgres", "ALTER TABLE t ENABLE ROW LEVEL SECURITY"),
        ("postgres", "ALTER TYPE mood ADD VALUE 'b'"),
        ("tsql", "DELETE t WHERE a = 1"),
        ("sqlite", "CREATE TRIGGER g AFTER INSERT ON t BEGIN DELETE FROM u; END; SELECT ?, :a"),
    ],
)
def test_valid_sql_is_returned_as_written(dialect, sql, caplog):
    result = checked(sql, dialect=dialect)
    assert (result.value, result.unchecked, caplog.text) == (sql, (), "")


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        (None, "CREATE EXTENSION IF NOT EXISTS pgcrypto"),
        ("postgres", "DO $$ BEGIN PERFORM 1; END $$"),
        (None, "ALTER TABLE t ENABLE ROW LEVEL SECURITY"),
        (None, "ALTER TYPE mood ADD VALUE 'b'"),
        ("mysql", "CREATE PROCEDURE p() BEGIN IF 1 THEN SELECT 1; END IF; END"),
        ("sqlite", "SELECT my_function(1)"),
    ],
)
def test_what_the_parser_cannot_read_is_listed_as_unchecked(dialect, sql, caplog):
    result = checked(f"SELECT 1;\n{sql};", dialect=dialect)
    assert result.ok
    assert ([problem.line for problem in result.unchecked], caplog.text) == ([3], "")


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT u.name, sum(total) AS spent FROM users u JOIN orders o ON o.user_id = u.id "
        "GROUP BY 1 ORDER BY spent",
        "SELECT u.* FROM users u WHERE EXISTS (SELECT 1 FROM orders WHERE user_id = u.id AND name > '')",
        "WITH t (n) AS (SELECT id FROM users), s AS (SELECT * FROM t) SELECT s.n FROM s",
        "WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r) SELECT n FROM r",
        "SELECT x.n FROM (SELECT count(*) AS n FROM users) x",
        "SELECT id FROM users UNION SELECT amount FROM big ORDER BY id",
        "SELECT total AS total FROM orders",
        "INSERT INTO users (id, name) SELECT id, 'x' FROM orders",
        "INSERT INTO users (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET name = excluded.name",
        "UPDATE orders SET total = total + 1 WHERE user_id IN (SELECT id FROM users)",
        "CREATE TABLE tags (id int, label text); CREATE INDEX i ON tags (label); SELECT label FROM tags",
        "ALTER TABLE users ADD COLUMN age int; UPDATE users SET age = 1",
        "ALTER TABLE users RENAME COLUMN name TO title; ALTER TABLE users RENAME TO people; "
        "SELECT title FROM people",
        "CREATE TABLE copied AS SELECT id FROM users; SELECT id FROM copied; DROP TABLE IF EXISTS gone",
    ],
)
def test_known_names_pass(sql, dialect):
    assert checked(sql, dialect=dialect, ddl=DDL).value == sql


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("sql", "name"),
    [
        ("SELECT 1 FROM user_table", "user_table"),
        ("SELECT email FROM users", "email"),
        ("SELECT lower(email) AS email FROM users", "email"),
        ("SELECT u.total FROM users u JOIN orders o ON 1 = 1", "total"),
        ("SELECT o.id FROM users", "o"),
        ("SELECT total FROM big", "total"),
        ("SELECT 1 FROM users JOIN orders USING (email)", "email"),
        ("WITH t AS (SELECT id FROM users) SELECT name FROM t", "name"),
        ("SELECT id FROM users UNION SELECT email FROM orders", "email"),
        ("INSERT INTO users (email) VALUES (1)", "email"),
        ("UPDATE users SET email = 1", "email"),
        ("DELETE FROM users WHERE email = 1", "email"),
        ("EXPLAIN SELECT email FROM users", "email"),
        ("CREATE INDEX i ON users (email)", "email"),
        ("CREATE VIEW v AS SELECT email FROM users", "email"),
        ("ALTER TABLE people ADD COLUMN a int", "people"),
        ("ALTER TABLE users DROP COLUMN name; SELECT name FROM users", "name"),
        ("DROP TABLE users; SELECT 1 FROM users", "users"),
        ("SELECT age FROM users; ALTER TABLE users ADD COLUMN age int", "age"),
    ],
)
def test_unknown_names_are_refused(sql, name, dialect):
    error = checked(sql, dialect=dialect, ddl=DDL).error
    assert (error.kind, len(error.problems), error.problems[0].line) == ("invalid", 1, 2)
    assert name in error.problems[0].message


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM t",
        "SELECT 1; DROP TABLE t",
        "WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone",
        "WITH a AS (SELECT 1) UPDATE t SET b = 1",
        "SELECT * INTO u FROM t",
        "SELECT * FROM t FOR UPDATE",
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity",
        "SELECT pg_catalog.set_config('role', 'admin', false)",
        "SELECT dblink_exec('db', 'DELETE FROM t')",
        "EXPLAIN ANALYZE DELETE FROM t",
        "DO $$ BEGIN DELETE FROM t; END $$",
        "SELECT 1 /*! INTO OUTFILE 'x' */",
    ],
)
def test_queries_only(sql):
    assert checked(sql, dialect="postgres").ok
    assert "only queries" in checked(sql, dialect="postgres", queries_only=True).error.feedback


@pytest.mark.parametrize(
    ("sql", "advice"),
    [
        ("INSERT INTO t (a, b) VALUES (1, 2), (1, 2, 3)", "3 values for 2 columns"),
        ("DELETE t WHERE a = 1", "expected FROM"),
        ("SELECT a FROM t GROUP BY a WHERE b", "WHERE must come before GROUP BY"),
        ("DELIMITER //", "use plain semicolons"),
    ],
)
def test_feedback_says_what_to_change(sql, advice):
    assert advice in checked(sql, dialect="mysql").error.feedback


def test_queries_only_takes_queries():
    sql = "WITH a AS (SELECT 'DELETE' AS updated) SELECT * FROM a UNION SELECT 'x'"
    assert parse(sql, Code("sql", queries_only=True)) == sql


def test_sqlite_touches_no_file_and_does_not_hang(tmp_path):
    endless = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r"
    sql = f"ATTACH '{tmp_path}/a' AS a; VACUUM INTO '{tmp_path}/b'; CREATE TABLE t AS {endless}"
    assert checked(sql, dialect="sqlite", ddl=DDL).unchecked
    assert list(tmp_path.iterdir()) == []


def test_the_tables_of_an_extension_are_unchecked_only_where_tables_are_checked():
    sql = "CREATE EXTENSION postgis"
    assert [each.line for each in checked(sql, dialect="postgres", ddl=DDL).unchecked] == [2]
    assert not checked(sql, dialect="postgres").unchecked
