import json

import pytest

import unfence

EDIT = {"type": "object", "properties": {"path": {"type": "string"}, "dryRun": {"type": "boolean"}}}
WRITTEN, MEANT = {"path": "a", "dry_run": True}, {"path": "a", "dryRun": True}


@pytest.mark.parametrize(
    ("schema", "put"),
    [
        (EDIT, lambda edit: edit),
        ({"type": "array", "items": EDIT}, lambda edit: [MEANT, edit]),
        ({"properties": {"edit": {"anyOf": [EDIT, {"type": "null"}]}}}, lambda edit: {"edit": edit}),
        ({"additionalProperties": EDIT}, lambda edit: {"first": edit}),
    ],
)
def test_an_optional_key_in_another_spelling_is_repaired(schema, put):
    reply = json.dumps(put(WRITTEN))
    assert unfence.parse(reply, schema) == put(MEANT)
    assert [each.name for each in unfence.try_parse(reply, schema).repairs] == ["key_spelling"]
    assert not unfence.try_parse(reply, schema, repair=False).ok


def test_in_a_tools_arguments_too():
    tools = unfence.Tools([{"name": "edit", "parameters": EDIT}])
    turn = unfence.parse(json.dumps({"name": "edit", "arguments": WRITTEN}), tools)
    assert turn.calls[0].arguments == MEANT


@pytest.mark.parametrize(
    "schema",
    [
        EDIT | {"additionalProperties": {"type": "boolean"}},
        {"anyOf": [EDIT, {"properties": {"dry_run": {"type": "boolean"}}}]},
    ],
)
def test_a_key_that_the_schema_describes_stays(schema):
    assert unfence.parse(json.dumps(WRITTEN), schema) == WRITTEN
