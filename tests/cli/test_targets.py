"""The options that every command shares: the kinds of target, and the source."""

import json

import pytest
from click.testing import CliRunner

from unfence.cli import main

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {"type": "function", "function": {"name": "get_weather", "parameters": CITY}}
CALL = '<tool_call>{"name": "get_weather", "arguments": {"city": "Oslo"}}</tool_call>'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def parse(reply, *options, status=0):
    done = CliRunner().invoke(main, ["parse", *options], input=reply, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


@pytest.mark.parametrize("saved", [[WEATHER], {"tools": [WEATHER]}, WEATHER])
def test_tools_from_a_file(folder, saved):
    (folder / "tools.json").write_text(json.dumps(saved), encoding="utf-8-sig")
    [call] = json.loads(parse(CALL, "--tools", "tools.json").stdout)["calls"]
    assert (call["name"], call["arguments"]) == ("get_weather", {"city": "Oslo"})


def test_tools_from_a_module(folder):
    (folder / "own_tools.py").write_text("def get_weather(city: str): ...\nTOOLS = [get_weather]\n")
    assert "Oslo" in parse(CALL, "--tools", "own_tools:TOOLS").stdout
    assert "get_time" in parse(CALL.replace("weather", "time"), "--tools", "own_tools:TOOLS", status=1).stderr


@pytest.mark.parametrize(("content", "said"), [(None, "tools.json"), ("[", "is not JSON"), ("[1]", "tool")])
def test_tools_that_cannot_be_used_are_wrong_use(folder, content, said):
    if content:
        (folder / "tools.json").write_text(content)
    assert said in parse(CALL, "--tools", "tools.json", status=2).stderr


def test_files_print_a_diff_and_write_nothing(folder):
    (folder / "a.py").write_text("x = 1\n")
    reply = "a.py\n```\n<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE\n```"
    assert "-x = 1\n+x = 2\n" in parse(reply, "--files", ".").stdout
    assert (folder / "a.py").read_text() == "x = 1\n"


def test_explain_shows_each_value_beside_its_source(folder):
    (folder / "mail.txt").write_text("Hello,\r\nI want a room in OSLO, please.", newline="")
    shown = parse('{"city": "Oslo", "nights": 3}', "--source", "mail.txt", "--explain").stderr
    assert 'value: city = "Oslo": source 2:18 o, I want a room in [OSLO], please.' in shown
    assert "value: nights = 3: not in the source" in shown


def test_json_prints_the_whole_result_also_for_a_refusal():
    assert json.loads(parse("[1,]", "--json").stdout).items() >= {"value": [1], "feedback": None}.items()
    refused = json.loads(parse("[1,", "--json", status=1).stdout)
    assert (refused["ok"], refused["error"]["kind"]) == (False, "truncated")
    assert refused["feedback"].startswith("Your reply was cut off")


@pytest.mark.parametrize(
    ("saved", "refused"),
    [
        ({"city": "Rome"}, True),
        ({"city": {"type": "string"}}, True),
        ({"name": "trip", "schema": CITY}, True),
        (CITY, False),
        ({"anyOf": [CITY]}, False),
        ({}, False),
    ],
)
def test_a_file_that_only_looks_like_a_schema_is_refused(folder, saved, refused):
    (folder / "trip.json").write_text(json.dumps(saved))
    parse('{"city": "Oslo"}', "--schema", "trip.json", status=2 if refused else 0)


def test_a_missing_file_and_a_file_in_place_of_a_module_are_told_in_words():
    assert parse("", "--tools", "no.json", status=2).stderr == "unfence: no.json: No such file or directory\n"
    assert "name the module, not its file" in parse("", "--type", "models.py:Trip", status=2).stderr


@pytest.mark.parametrize("group", [[], ["log"]])
def test_no_command_is_cut_short_in_the_list_of_commands(group):
    listed = CliRunner().invoke(main, [*group, "--help"], terminal_width=78).stdout.partition("Commands:")[2]
    assert listed and "..." not in listed


def test_lint_offers_only_the_targets_that_it_takes():
    shown = CliRunner().invoke(main, ["lint", "--help"]).stdout
    assert "--type" in shown and "--code" not in shown


def test_a_cue_for_a_schema_or_a_type(folder):
    (folder / "grade.json").write_text('{"type": "integer"}')
    for target in (["--schema", "grade.json"], ["--type", "builtins:int"]):
        assert parse("Score: 2\nAll in all => 4", *target, "--after", "=>").stdout == "4\n"


@pytest.mark.parametrize(
    ("code", "flag"),
    [("def f(:", "--no-gate"), ("def f():\n    # ... rest of the code\n    pass", "--allow-elided")],
)
def test_parse_takes_the_flags_of_apply(code, flag):
    reply = f"```python\n{code}\n```"
    parse(reply, "--code", "python", status=1)
    assert parse(reply, "--code", "python", flag).stdout.strip() == code
    assert "goes with --code or --files" in parse("{}", flag, status=2).stderr


def test_long_help_is_in_sections():
    shown = CliRunner().invoke(main, ["batch", "--help"]).stdout
    assert shown.index("The model:") < shown.index("  --base-url") < shown.index("How it is asked:")
