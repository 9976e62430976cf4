import json
import subprocess
import sys

import pytest

# In a process of its own, with a cap on its memory and its processor time.
SCRIPT = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from unfence import Code, try_parse

for name, (language, options, code) in json.load(sys.stdin).items():
    error = try_parse(f"```{language}\\n{code}\\n```", Code(language, **options)).error
    print(json.dumps([name, error and error.kind]), flush=True)
"""
POSTGRES, SQLITE = {"dialect": "postgres"}, {"dialect": "sqlite", "ddl": "CREATE TABLE t0 (a int)"}


def chain(link, count):
    return "".join(link.format(n=n, m=n + 1) for n in range(count))


TOO_LARGE = {
    "open angle brackets": ("java", {}, "a<" * 20_000),
    "angle brackets and commas": ("csharp", {}, "a<a," * 10_000),
    "arrows": ("java", {}, "a=>" * 15_000),
    "pipes": ("bash", {}, "cat a" + " |\na" * 20_000 + " |"),
    "a dotted key": ("toml", {}, "a" + ".a" * 50_000 + " = 1"),
    "a quoted dotted key": ("toml", {}, "[a" + ' . "a.b"' * 20_000 + "]"),
    "repeated definitions": ("python", {}, "def f(): pass\n" * 10_000),
    "keywords": ("python", {}, "f(" + chain("a{n}=1,", 10_000) + ")"),
    "a long sum": ("sql", POSTGRES, "SELECT 1" + "+1" * 50_000),
    "deep brackets": ("sql", POSTGRES, "SELECT " + "(" * 20_000 + "1" + ")" * 20_000),
    "nested comments": ("sql", POSTGRES, "SELECT 1 " + "/*" * 100_000),
    "calls that sqlglot reads again": (
        "sql",
        {"dialect": "mysql"},
        "SELECT " + "DATE(" * 25 + "a" + ")" * 25,
    ),
    "many tables": ("sql", SQLITE, chain("CREATE TABLE t{m} (a int);", 3000)),
    "queries that double": (
        "sql",
        SQLITE,
        "WITH z AS (SELECT 1)" + chain(", t{m} AS (SELECT a + a AS a FROM t{n})", 40) + " SELECT a FROM t40",
    ),
    "renamed columns that double": (
        "sql",
        SQLITE,
        "WITH z AS (SELECT 1)"
        + chain(", t{m} (a) AS (SELECT a + a + 1 b FROM t{n})", 40)
        + " SELECT a FROM t40",
    ),
    "tables that double": (
        "sql",
        SQLITE,
        "WITH t0 AS (SELECT 1)"
        + chain(", t{m} AS (SELECT 1 FROM t{n} x, t{n} y)", 40)
        + " SELECT 1 FROM t40",
    ),
    "views that double": ("sql", SQLITE, chain("CREATE VIEW t{m} AS SELECT a + a AS a FROM t{n};", 40)),
    "long code": ("go", {}, "var a = `" + "a" * 2_000_000 + "`"),
}
LARGE = {
    "a shorter sum": ("sql", POSTGRES | {"queries_only": True}, "SELECT 1" + "+1" * 5000),
    "many tables in PostgreSQL": ("sql", POSTGRES, chain("CREATE TABLE t{m} (a int);", 5000)),
    "a chain of queries": (
        "sql",
        SQLITE,
        "WITH z AS (SELECT 1)"
        + chain(", t{m} AS (SELECT a + 1 AS a, a * a * a AS b{n} FROM t{n})", 40)
        + " SELECT a FROM t40",
    ),
    "many definitions": ("python", {}, chain("def f{n}(): pass\n", 3000)),
    "many comparisons": ("java", {}, "class A { void f() {" + "if (a < b) c = a < d;\n" * 1000 + "} }"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_past_a_limit_code_is_too_large_and_below_it_passes():
    cases = json.dumps(TOO_LARGE | LARGE)
    child = subprocess.run([sys.executable, "-c", SCRIPT], input=cases, capture_output=True, text=True)
    kinds = dict(map(json.loads, child.stdout.splitlines()))
    assert kinds == dict.fromkeys(TOO_LARGE, "too_large") | dict.fromkeys(LARGE), child.stderr
