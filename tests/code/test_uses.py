"""Code as a field of a type, and through the command line."""

import json
from typing import Annotated

import pytest
from click.testing import CliRunner
from pydantic import BaseModel

from unfence import Code, TargetError, parse, try_parse
from unfence.cli import main


class Fix(BaseModel):
    reason: str
    code: Annotated[str, Code("python", defines="f")]


def reply_with(code):
    return json.dumps({"reason": "r", "code": code})


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("def f():\n    return '\t\f'\n", "def f():\n    return '\t\f'\n"),
        ("```python\ndef f(): pass\n```", "def f(): pass"),
        ("```python\ndef f(): pass", "def f(): pass"),
        ("def f(): return “a”", 'def f(): return "a"'),
        ("def f():\n\times = 1", "def f():\n\times = 1"),
    ],
)
def test_a_field_is_unfenced_and_cleaned(written, expected):
    assert parse(reply_with(written), Fix).code == expected


@pytest.mark.parametrize(
    ("written", "words"), [("def f():\nreturn", "line 2"), ("g = 1", "define f"), ("No", "no python")]
)
def test_a_field_has_its_syntax_checked(written, words):
    (problem,) = try_parse(reply_with(written), Fix).error.problems
    assert problem.path == ("code",)
    assert words in str(problem)


def test_a_fields_bad_target_is_found_at_once():
    with pytest.raises(TargetError, match="cobol"):
        parse("[]", list[Annotated[str, Code("cobol")]])


def run(reply, *options):
    return CliRunner().invoke(main, ["parse", *options], input=reply.encode())


def test_the_command_prints_the_code_alone():
    result = run(
        "\ufeffHere:\r\n```py\r\ndef f():\r\n    pass\r\n```\r\n", "--code", "python", "--defines", "f"
    )
    assert (result.exit_code, result.stdout) == (0, "def f():\n    pass\n")


@pytest.mark.parametrize(
    ("reply", "options", "status", "words"),
    [
        ("def g(): pass", ["--code", "python", "--defines", "f"], 1, "must define f"),
        ("DELETE FROM t", ["--code", "sql", "--queries-only"], 1, "only queries"),
        ("SELECT 1", ["--code", "sql", "--dialect", "sequel"], 2, "postgres"),
        ("x", ["--code", "cobol"], 2, "python"),
    ],
)
def test_the_command_refuses(reply, options, status, words):
    result = run(reply, *options)
    assert (result.exit_code, result.stdout) == (status, "")
    assert words in result.stderr


@pytest.mark.parametrize("dialect", ["postgres", "sqlite"])
def test_the_command_reads_ddl(tmp_path, dialect):
    ddl = tmp_path / "tables.sql"
    ddl.write_bytes(b"\xef\xbb\xbfCREATE TABLE t (\r\n  a int\r\n);\r\n\r\n")
    options = ["--code", "sql", "--dialect", dialect, "--ddl", str(ddl)]
    assert run("SELECT a FROM t", *options).stdout == "SELECT a FROM t\n"
    assert "line 1, column 8" in run("SELECT b FROM t", *options).stderr
