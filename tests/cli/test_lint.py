import json

import pytest
from click.testing import CliRunner

from unfence.cli import main

ITEM = {
    "type": "object",
    "properties": {"status": {"type": "string", "maxLength": 9}},
    "required": ["status"],
}
SCHEMA = {"type": "object", "properties": {"item": {"$ref": "#/$defs/Item"}}, "$defs": {"Item": ITEM}}


@pytest.fixture
def lint(tmp_path):
    def run(*arguments, schema=SCHEMA):
        (tmp_path / "schema.json").write_text(json.dumps(schema))
        return CliRunner().invoke(main, ["lint", "--schema", str(tmp_path / "schema.json"), *arguments])

    return run


def test_advice_is_a_line_each_and_status_1(lint):
    result = lint()
    assert result.exit_code == 1
    assert [(line.split(":")[0], line.split()[-1]) for line in result.stdout.splitlines()] == [
        ("item", "[optional]"),
        ("item.status", "[open-choice]"),
    ]


def test_no_advice_is_status_0(lint):
    result = lint("--ignore", "optional", "--ignore", "open-choice")
    assert (result.exit_code, result.stdout) == (0, "")


def test_a_model_adds_what_it_will_not_enforce(lint):
    last = json.loads(lint("--model", "ollama/any", "--json").stdout)[-1]
    assert (last["rule"], last["path"]) == ("unenforced", "item.status")
    assert '"maxLength"' in last["message"]
    assert "unenforced" not in lint("--model", "ollama/any", "--ignore", "unenforced").stdout


def test_flat_prints_the_schema_alone(lint):
    result = lint("--flat")
    assert result.exit_code == 0
    assert json.loads(result.stdout)["required"] == ["item_status"]
    assert result.stderr.startswith("item_status: free text")


def test_a_field_name_cannot_steer_the_terminal(lint):
    result = lint(schema={"properties": {"\x9b2J\x1b[2J": {"type": "string"}}})
    assert result.stdout.startswith(r'["\u009b2J\u001b[2J"]: optional')


@pytest.mark.parametrize(
    ("arguments", "schema", "said"),
    [
        (["--ignore", "nope"], SCHEMA, "nope"),
        (["--model", "llama"], SCHEMA, "ollama/NAME"),
        ([], {"type": "strng"}, "cannot be used"),
        (["--flat"], {"$ref": "#/$defs/Missing"}, "cannot be used"),
    ],
)
def test_wrong_use(lint, arguments, schema, said):
    result = lint(*arguments, schema=schema)
    assert result.exit_code == 2
    assert said in result.stderr


def test_a_target_is_needed():
    assert CliRunner().invoke(main, ["lint"]).exit_code == 2
