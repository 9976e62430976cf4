import pickle

import pytest
from pydantic import BaseModel, Field

import unfence


class Stop(BaseModel):
    town_name: str
    nights: int = 1


class Route(BaseModel):
    stops: list[Stop]


@pytest.mark.parametrize(
    "reply",
    [
        '{"stops": [{"town_name": "Ely"}]}',
        'Here:\n```json\n{"stops": [{"town_name": "Ely"}]}\n```',
        '<think>{"stops": []}</think>{stops: [{town_name: "Ely",}]}',
        '{"Stops": [{"townName": "Ely"}]}',
        '{"result": {"stops": [{"Stop": {"town_name": "Ely"}}]}}',
        '{"stops": {"TownName": "Ely"}}',
        '[{"town_name": "Ely"}]',
    ],
)
def test_a_path_of_the_value_leads_to_what_the_model_wrote(reply):
    result = pickle.loads(pickle.dumps(unfence.try_parse(reply, Route)))
    span = result.span_of(("stops", 0, "town_name"))
    assert reply[span.start : span.end] == '"Ely"'
    assert result.span_of("stops[0].town_name") == span
    assert result.span_of("stops[0].nights") is None
    assert not result.evidence
    assert "evidence" not in result.to_dict()


class Guest(BaseModel, validate_by_name=True):
    full_name: str = Field(alias="fullName")
    age: int = Field(validation_alias="years")


@pytest.mark.parametrize("reply", ['[{"fullName": "Al", "years": 3}]', '[{"full_name": "Al", "age": 3},]'])
def test_paths_have_the_keys_that_the_type_writes(reply):
    result = pickle.loads(pickle.dumps(unfence.try_parse(reply, list[Guest], source="Al, 3")))
    assert list(result.evidence) == [(0, key) for key in result.to_dict()["value"][0]]


def test_a_part_of_json_in_a_string_has_the_span_of_the_string():
    result = unfence.try_parse(r'{"stops": "[{\"town_name\": \"Ely\"}]"}', Route)
    assert result.span_of("stops[0].town_name") == result.span_of("stops") == (10, 38)


def test_a_reply_without_an_answer_has_no_spans():
    assert unfence.try_parse("Sorry.", Route).span_of("stops") is None


def test_the_result_of_a_deeply_nested_reply_can_be_pickled():
    result = pickle.loads(pickle.dumps(unfence.try_parse("[" * 190 + "1," + "]" * 190)))
    assert result.span_of((0,) * 190) == (190, 191)
