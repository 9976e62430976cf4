import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from unfence.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, ["parse", *map(str, arguments)], input=stdin, catch_exceptions=False)


@pytest.mark.parametrize(("bom", "line_end"), [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n"), (b"", b"\r")])
def test_the_example_however_it_is_saved(tmp_path, bom, line_end):
    for name in ("reply.txt", "review.schema.json"):
        (tmp_path / name).write_bytes(bom + (EXAMPLES / name).read_bytes().replace(b"\n", line_end))
    result = run(tmp_path / "reply.txt", "--schema", tmp_path / "review.schema.json")
    assert (result.exit_code, result.stderr) == (0, "")
    assert json.loads(result.stdout)["findings"] == [
        {"title": 'The "name" field goes into SQL unescaped', "severity": "high", "line": 42},
        {"title": r"Pattern \d+ is not anchored", "severity": "low", "line": 7},
    ]


def test_explain_marks_the_span_the_repairs_the_losers_and_the_error():
    result = run("--explain", stdin='Like {"a": 0}:\n{a: 1,\n "b": 2/3}\n')
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.splitlines()[:10] == [
        "reply:",
        '  1 | Like {"a": 0}:',
        "> 2 | {a: 1,",
        '> 3 |  "b": 2/3}',
        "chosen: 2:1 to 3:10 (marked >)",
        "repair: 2:2 bare_key",
        'passed over: 1:6 inside a sentence: {"a": 0}',
        'problem: 3:7 "2/3" is not a JSON value; put text in double quotes, '
        "and write a number as one plain number",
        '     "b": 2/3}',
        "          ^",
    ]


def test_control_sequences_never_reach_the_terminal():
    result = run("--explain", stdin='["\x1b[2J\x9b"]')
    assert json.loads(result.stdout) == ["\x1b[2J\x9b"]
    assert not {"\x1b", "\x9b"} & set(result.output)


@pytest.mark.parametrize(
    ("arguments", "stdin", "status", "message"),
    [
        (["--no-repair"], "[1, 2,]", 1, "trailing_comma"),
        ([], "[1, 2]\n[3, 4]", 1, "ambiguous"),
        (["--pick", "last"], "[1, 2]\n[3, 4]", 0, "4"),
        (["--finish-reason", "stop"], "[1, 2", 0, "2"),
        (["--max-depth", "1"], "[[1]]", 1, "too_large"),
        (["--max-size", "3"], "[1, 2]", 1, "too_large"),
        ([], "[1]".encode("utf-16"), 2, "not UTF-8"),
        (["missing.txt"], None, 2, "No such file"),
        (["--schema", EXAMPLES / "reply.txt"], "[]", 2, "is not JSON"),
        (["--type", "nowhere:Model"], "[]", 2, "No module named"),
        (["--type", "json:loads", "--code", "python"], "[]", 2, "only one of"),
        (["--defines", "f"], "[]", 2, "goes with --code"),
        (["--pick", "all"], "[]", 2, "goes with --code"),
    ],
)
def test_options_and_failures(arguments, stdin, status, message):
    result = run(*arguments, stdin=stdin)
    assert (result.exit_code, message in (result.stderr if status else result.stdout)) == (status, True)


def test_a_type_from_the_working_folder(tmp_path):
    (tmp_path / "shop.py").write_text("import pydantic\nclass Pot(pydantic.BaseModel):\n    litres: int\n")
    command = [Path(sys.executable).with_name("unfence"), "parse", "--type", "shop:Pot"]
    done = subprocess.run(
        command, input="{litres: '2'}", cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert json.loads(done.stdout) == {"litres": 2}
