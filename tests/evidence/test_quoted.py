import json
import pickle
from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from pydantic import AliasPath, BaseModel, Field, PlainValidator, create_model, model_validator

import unfence
from unfence import Quoted

SOURCE = "Book Ely for 4 people at 12.50 each"
Name = Annotated[str, Quoted()]


class Booking(BaseModel):
    city: Annotated[str | None, Quoted()]
    time: Annotated[str | None, Quoted(or_null=True)] = None
    people: int = 1


class Trip(BaseModel):
    first_stop: Booking
    tags: list[str] = []


def holding(annotation, default=...):
    return create_model("Holder", it=(annotation, default))


@pytest.mark.parametrize("target", [Booking, unfence.prepare(Booking).stored().definition])
class TestATypeAndItsSchema:
    @pytest.fixture
    def schema(self, target):
        return json.loads(target) if isinstance(target, str) else target

    def test_an_unsupported_value_is_invalid(self, schema):
        error = unfence.try_parse('{"city": "York"}', schema, source=SOURCE).error
        assert error.kind == "invalid"
        assert 'city: got "York"; not in the given text; unless you can copy it' in error.feedback

    @pytest.mark.parametrize("said", ["noon", "null", "Not specified", ""])
    def test_or_null_is_a_repair(self, schema, said):
        reply = json.dumps({"city": "ELY", "time": said, "people": 4})
        result = unfence.try_parse(reply, schema, source=SOURCE)
        assert result.to_dict()["value"] == {"city": "ELY", "time": None, "people": 4}
        assert [(each.name, each.path) for each in result.repairs] == [("not_in_source", ("time",))]
        assert not unfence.try_parse(reply, schema, source=SOURCE, repair=False).ok

    def test_no_source_is_the_callers_mistake(self, schema):
        with pytest.raises(unfence.TargetError, match="source="):
            unfence.parse('{"city": "Ely"}', schema)


@pytest.mark.parametrize(
    ("annotation", "good", "bad"),
    [
        (list[Name], ["Ely"], ["Ely", "York"]),
        (Annotated[list[str], Quoted()], "Ely", "York"),
        (dict[str, Name], {"a": "Ely"}, {"a": "York"}),
        (tuple[int, Name], [9, "Ely"], [9, "York"]),
        (Name | Literal["unknown"], "unknown", "York"),
        (Annotated[Name, Field(max_length=9, pattern="^.+$")], "Ely", "York"),
        (Sequence[Name] | None, ["Ely"], ["York"]),
        (Name | list[str], ["York"], "York"),
        (Name | int, 9, "York"),
        (Annotated[int, Quoted()], "4", 5),
        (Annotated[Decimal, Quoted()], 12.5, 12.6),
        (Booking | Trip, {"first_stop": {"city": "Ely"}}, {"first_stop": {"City": "York"}}),
        (Booking, '{"city": "Ely"}', '{"city": "York"}'),
    ],
)
def test_quoted_holds_wherever_it_stands(annotation, good, bad):
    target = holding(annotation)
    assert unfence.try_parse(json.dumps({"it": good}), target, source=SOURCE).ok
    assert "the given text" in str(unfence.try_parse(json.dumps({"it": bad}), target, source=SOURCE).error)


def test_a_validator_that_renames_keys_does_not_get_around_it():
    class Renaming(BaseModel):
        city: Name

        @model_validator(mode="before")
        @classmethod
        def from_town(cls, data):
            return {"city": data["town"]}

    assert unfence.parse('{"town": "Ely"}', Renaming, source=SOURCE).city == "Ely"
    assert not unfence.try_parse('{"town": "York"}', Renaming, source=SOURCE).ok


@pytest.mark.parametrize("said", ['"null"', '"N/A"', '""', "7"])
def test_or_null_on_a_number_takes_words_for_no_value_too(said):
    target = holding(Annotated[int | None, Quoted(or_null=True)])
    assert unfence.parse(f'{{"it": {said}}}', target, source=SOURCE).it is None


def test_or_null_leaves_out_an_optional_key_that_cannot_be_null():
    schema = {"properties": {"city": {"type": "string", "x-quoted": "or_null"}}}
    assert unfence.parse('{"city": "York"}', schema, source=SOURCE) == {}


@pytest.mark.parametrize(
    "target",
    [
        holding(Annotated[bool, Quoted()]),
        holding(Annotated[Literal["a"], Quoted()]),
        holding(Annotated[Booking, Quoted()]),
        holding(Annotated[str, Quoted(or_null=True)]),
        holding(Annotated[list[str] | None, Quoted(or_null=True)]),
        holding(dict[Name, int]),
        holding(Annotated[Name, PlainValidator(str)]),
        holding(Name, Field(validation_alias=AliasPath("a", "b"))),
        tuple[Name, Annotated[Name, PlainValidator(str)]],
        {"type": "boolean", "x-quoted": True},
        {"type": "string", "x-quoted": "yes"},
        {"patternProperties": {"^a": {"type": "string", "x-quoted": True}}},
    ],
)
def test_a_mark_that_cannot_be_kept_is_refused(target):
    with pytest.raises(unfence.TargetError):
        unfence.prepare(target)


def test_the_flat_form_is_checked_and_has_nested_paths():
    flat = unfence.prepare(Trip).flattened()
    assert not unfence.try_parse('{"first_stop_city": "York"}', flat, source=SOURCE).ok
    result = unfence.try_parse('{"first_stop_city": "Ely", "first_stop_time": "1"}', flat, source=SOURCE)
    assert result.value.first_stop.time is None
    assert result.evidence == {("first_stop", "city"): unfence.Evidence("Ely", (20, 25), (5, 8))}


def test_a_nested_reply_does_not_get_around_the_flat_form():
    stop = {"type": "object", "properties": {"city": {"type": "string", "x-quoted": True}}}
    flat = unfence.prepare({"properties": {"stop": stop}, "required": ["stop"]}).flattened()
    assert unfence.parse('{"stop_city": "Ely"}', flat, source=SOURCE) == {"stop": {"city": "Ely"}}
    assert not unfence.try_parse('{"stop": {"city": "York"}}', flat, source=SOURCE).ok


def test_a_stream_ends_with_evidence_that_can_be_pickled_and_printed():
    stream = unfence.Stream(Booking, source=SOURCE)
    stream.feed('{"city": "ely", "people": 9}')
    result = pickle.loads(pickle.dumps(stream.try_finish()))
    assert result.span_of("people") == (26, 27)
    assert result.to_dict()["evidence"] == [
        {"path": "city", "value": "ely", "span": [9, 14], "source": [5, 8], "confidence": None},
        {"path": "people", "value": 9, "span": [26, 27], "source": None, "confidence": None},
    ]
