import pickle

import pytest
from pydantic import BaseModel

import unfence
from unfence.testing import Scripted


class City(BaseModel):
    name: str


@pytest.mark.parametrize(
    ("target", "reply"),
    [
        (None, "[1]"),
        (City, '{"name": "Ely"}'),
        (City.model_json_schema(), '{"name": "Ely"}'),
        (unfence.Code("python"), "```python\nx = 1\n```"),
        (unfence.Tools([City]), '<tool_call>{"name": "City", "arguments": {"name": "Ely"}}</tool_call>'),
        (unfence.Files(), "a.py\n```python\nx = 1\n```"),
    ],
    ids=["any", "type", "schema", "code", "tools", "files"],
)
def test_a_prepared_target_is_taken_wherever_its_target_is(target, reply):
    prepared, expected = unfence.prepare(target), unfence.parse(reply, target)
    assert unfence.prepare(prepared) is prepared
    assert (
        unfence.parse(reply, prepared)
        == unfence.parse(reply, pickle.loads(pickle.dumps(prepared)))
        == expected
    )
    asked, as_given = (unfence.ask(Scripted(reply), "?", each) for each in (prepared, target))
    assert asked == as_given
    stream = unfence.Stream(prepared)
    stream.feed(reply)
    assert stream.finish() == expected


def test_a_prepared_schema_does_not_follow_later_changes_to_the_dict():
    schema = {"type": "array", "items": {"type": "integer"}}
    prepared = unfence.prepare(schema)
    schema["items"]["type"] = "string"
    assert (unfence.parse('["1"]', prepared), unfence.parse('["1"]', schema)) == ([1], ["1"])


def test_a_target_that_cannot_be_used_fails_when_it_is_prepared():
    with pytest.raises(unfence.TargetError):
        unfence.prepare({"type": "text"})
