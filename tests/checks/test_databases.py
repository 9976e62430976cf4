import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from psycopg.rows import dict_row
from real_tools import needs, postgres_server

from unfence import Code, TargetError, prepare, try_parse

SHOP = """
CREATE TABLE users (id int PRIMARY KEY, "이름" text);
CREATE VIEW named AS SELECT "이름" AS name FROM users;
INSERT INTO users VALUES (1, 'a');
"""


def checked(sql, **options):
    return try_parse(f"```sql\n{sql}\n```", Code("sql", **options))


@pytest.fixture(scope="module")
def server():
    with postgres_server() as address:
        yield address


@pytest.fixture
def postgres(server):
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"DROP SCHEMA public CASCADE; CREATE SCHEMA public; {SHOP}")
        yield connection


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db", check_same_thread=False)) as connection:
        connection.executescript(SHOP)
        yield connection


@pytest.fixture(params=["sqlite", "postgres"])
def connection(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT name FROM named WHERE name LIKE '%a%'",
        "SELECT id FROM users WHERE id = $1",
        "SELECT id FROM users WHERE id = :id LIMIT ?",
        "BEGIN; DELETE FROM users; INSERT INTO users VALUES (1, 'b'); COMMIT",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r",
    ],
)
def test_what_the_database_can_plan_passes_and_is_not_run(connection, sql):
    result = checked(sql, connection=connection)
    assert (result.value, result.unchecked) == (sql, ())
    assert connection.execute("SELECT * FROM users").fetchall() == [(1, "a")]


@pytest.mark.parametrize(
    ("sql", "name"),
    [
        ("SELECT '한글',\n  email FROM users", "email"),
        ("SELECT 1;\nDELETE FROM people", "people"),
        ("SELECT 1,\n  no_function(id) FROM users", "no_function"),
        ("SELECT 1,\n  id FROM users a, users b", "id"),
    ],
)
def test_the_database_names_what_is_wrong(connection, sql, name):
    error = checked(sql, connection=connection).error
    assert (error.kind, error.problems[0].line) == ("invalid", 3)
    assert error.problems[0].source[error.problems[0].column - 1 :].startswith(name)


def test_a_migration_is_checked_on_a_copy_of_the_tables(connection):
    migration = "SELECT 1;\nALTER TABLE users ADD COLUMN age int;\nSELECT age FROM users"
    assert [problem.line for problem in checked(migration, connection=connection).unchecked] == [3]
    assert checked(migration + " WHERE height > 1", connection=connection).error.kind == "invalid"
    assert checked("SELECT age FROM users", connection=connection).error.kind == "invalid"


def test_the_tables_are_read_anew(connection):
    target = prepare(Code("sql", connection=connection))
    assert try_parse("SELECT * FROM named", target).ok
    connection.execute("DROP VIEW named")
    connection.execute("CREATE TABLE tags (label text)")
    assert try_parse("SELECT * FROM named", target).error.kind == "invalid"
    assert "CREATE TABLE tags (label text)" in target.instructions()


def test_queries_only_holds(connection):
    assert (
        "only queries"
        in checked("DELETE FROM users", connection=connection, queries_only=True).error.feedback
    )


def test_threads_can_share_a_connection(connection):
    queries = [f"SELECT {name} FROM users" for name in ("id", "email")] * 10
    with ThreadPoolExecutor(4) as pool:
        assert (
            list(pool.map(lambda sql: checked(sql, connection=connection).ok, queries)) == [True, False] * 10
        )


def test_postgres_changes_nothing_even_where_its_planner_calls_a_function(postgres):
    postgres.execute(
        "CREATE SEQUENCE calls; CREATE FUNCTION sly() RETURNS bigint IMMUTABLE "
        "AS $$ BEGIN RETURN nextval('calls'); END $$ LANGUAGE plpgsql"
    )
    assert "read-only" in checked("SELECT sly()", connection=postgres).error.feedback
    assert checked("EXPLAIN ANALYZE SELECT nextval('calls'), 1 / (id - 1) FROM users", connection=postgres).ok
    assert postgres.execute("SELECT is_called FROM calls").fetchone() == (False,)


def test_postgres_takes_the_placeholders_of_its_drivers(postgres):
    assert checked("SELECT id FROM users WHERE id=%s", connection=postgres).ok
    assert checked("SELECT id FROM users WHERE id = ANY(%(ids)s)", connection=postgres).ok


def test_the_users_transaction_is_left_as_it_was(postgres, server):
    with psycopg.connect(server, row_factory=dict_row) as mine:
        assert not checked("SELECT email FROM users", connection=mine).ok
        assert mine.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
        mine.execute("CREATE TABLE drafts (id int)")
        assert not checked("SELECT email FROM drafts", connection=mine).ok
        assert "drafts (id integer)" in prepare(Code("sql", connection=mine)).instructions()
        mine.execute("INSERT INTO drafts VALUES (1)")
        assert mine.execute("SHOW statement_timeout").fetchone() == {"statement_timeout": "0"}
    assert postgres.execute("SELECT * FROM drafts").fetchall() == [(1,)]


def test_a_bad_connection_is_the_callers_mistake(connection):
    with pytest.raises(TargetError, match="not to mysql"):
        checked("SELECT 1", connection=connection, dialect="mysql")
    with pytest.raises(TargetError, match="not both"):
        checked("SELECT 1", connection=connection, ddl=SHOP)
    with pytest.raises(TargetError, match="sqlite3, psycopg"):
        checked("SELECT 1", connection="shop.db")
    connection.close()
    with pytest.raises(TargetError, match="closed"):
        checked("SELECT 1", connection=connection)


@pytest.mark.parametrize("dialect", ["postgres", None])
def test_ddl_takes_what_pg_dump_prints(postgres, server, dialect):
    postgres.execute("""
        CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN size AS int CHECK (VALUE > 0);
        CREATE TABLE orders (id int GENERATED ALWAYS AS IDENTITY, n serial, user_id int REFERENCES users,
            mood mood[] DEFAULT '{}', at timestamptz DEFAULT now(), span interval day to second(3),
            bits bit varying(4), note text COLLATE "C") PARTITION BY RANGE (at);
        CREATE TABLE old_orders PARTITION OF orders DEFAULT;
        CREATE MATERIALIZED VIEW totals AS SELECT count(*) AS total FROM orders;
        CREATE FUNCTION touch() RETURNS trigger AS $$ BEGIN RETURN NEW; END $$ LANGUAGE plpgsql;
        CREATE TRIGGER touched BEFORE UPDATE ON users FOR EACH ROW EXECUTE FUNCTION touch();
        CREATE POLICY own ON users USING (id = 1); ALTER TABLE users ENABLE ROW LEVEL SECURITY;
        COMMENT ON TABLE users IS 'who; buys'; GRANT SELECT ON users TO PUBLIC;
    """)
    dump = subprocess.run([needs("pg_dump"), "-s", "-C", server], capture_output=True, text=True, check=True)
    options = {"dialect": dialect, "ddl": dump.stdout}
    assert checked('SELECT "이름", note, bits, name, total FROM users, orders, named, totals', **options).ok
    for table in ("users", "orders", "named", "totals"):
        assert "no column email" in checked(f"SELECT email FROM {table}", **options).error.feedback


@pytest.mark.parametrize("dialect", ["sqlite", None])
@pytest.mark.parametrize("command", [".schema", ".dump"])
def test_ddl_takes_what_sqlite_prints(sqlite, tmp_path, command, dialect):
    sqlite.create_collation("korean", lambda left, right: 0)
    sqlite.create_function("slug", 1, str, deterministic=True)
    sqlite.executescript("""
        CREATE TABLE orders (id integer PRIMARY KEY AUTOINCREMENT, note COLLATE korean CHECK (slug(note)));
        CREATE TABLE tags (label text PRIMARY KEY ON CONFLICT IGNORE) STRICT, WITHOUT ROWID;
        CREATE VIRTUAL TABLE search USING fts5(body);
        CREATE TRIGGER gone AFTER DELETE ON users BEGIN DELETE FROM orders; END; ANALYZE;
    """)
    dump = subprocess.run([needs("sqlite3"), tmp_path / "shop.db", command], capture_output=True, text=True)
    options = {"dialect": dialect, "ddl": dump.stdout}
    assert checked("SELECT note, label, name FROM orders, tags, named", **options).ok
    assert "email" in checked("SELECT email FROM orders, tags", **options).error.feedback
    if command == ".schema":
        assert checked("SELECT body FROM search", **options).ok
