"""What a model is told of its target, seen in the request that it gets."""

import copy
import json
from datetime import date
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from unfence.schema.describe import tell_shape

TASK = [{"role": "user", "content": "Do it."}]


class Item(BaseModel):
    product: str = Field(description="The product's name.")
    quantity: int = Field(ge=1)


class Order(BaseModel):
    status: Literal["open", "paid"]
    items: list[Item]


class Point(BaseModel):
    x: int


ORDER_NOTES = (
    '"status" is the closest match among open or paid. "items[].product" is the product\'s name. '
    '"items[].quantity" is at least 1.'
)
POINT_SHAPE = 'Answer with JSON only, in this shape: {"x": <integer>}'


def told(schema, *, constrained):
    [message] = tell_shape(TASK, schema, where="auto", constrained=constrained)
    return message["content"].removeprefix("Do it.\n\n")


def sketch(schema):
    return told(schema, constrained=False).splitlines()[0].partition("shape: ")[2]


def notes(schema):
    return told(schema, constrained=True).removeprefix("Answer in JSON, where ")


def holding(node, **more):
    return {"type": "object", "properties": {"a": node}, "required": ["a"], **more}


def test_a_grammar_needs_only_what_it_hides():
    assert told(Order.model_json_schema(), constrained=True) == f"Answer in JSON, where {ORDER_NOTES}"


def test_nothing_is_said_where_a_grammar_hides_nothing():
    assert tell_shape(TASK, Point.model_json_schema(), where="auto", constrained=True) == TASK


def test_without_a_grammar_the_structure_is_told_too():
    assert sketch(Order.model_json_schema()) == (
        '{"status": "open" or "paid", "items": [{"product": "<string>", "quantity": <integer>}, ...]}'
    )
    assert told(Order.model_json_schema(), constrained=False).endswith(ORDER_NOTES)


@pytest.mark.parametrize(
    ("where", "given", "expected"),
    [
        ("none", [("user", "Do it.")], [("user", "Do it.")]),
        ("after", [("user", "Do it.")], [("user", f"Do it.\n\n{POINT_SHAPE}")]),
        ("after", [("assistant", "Hi.")], [("assistant", "Hi."), ("user", POINT_SHAPE)]),
        ("system", [("user", "Do it.")], [("system", POINT_SHAPE), ("user", "Do it.")]),
        (
            "system",
            [("system", "Be kind."), ("user", "Do it.")],
            [("system", f"Be kind.\n\n{POINT_SHAPE}"), ("user", "Do it.")],
        ),
        (
            "after",
            [("user", [{"type": "text", "text": "Do it."}])],
            [("user", [{"type": "text", "text": "Do it."}, {"type": "text", "text": POINT_SHAPE}])],
        ),
    ],
)
def test_where_it_is_told(where, given, expected):
    messages = [{"role": role, "content": content} for role, content in given]
    before = copy.deepcopy(messages)
    sent = tell_shape(messages, Point.model_json_schema(), where=where, constrained=True)
    assert [(message["role"], message["content"]) for message in sent] == expected
    assert messages == before


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({}, "<value>"),
        ({"type": "array", "items": {"type": "string"}}, '["<string>", ...]'),
        ({"type": ["integer", "null"]}, "<integer> or null"),
        ({"type": ["integer", "string", "null"]}, '<integer> or null or "<string>"'),
        ({"anyOf": [{"type": "boolean"}, {"type": "number"}]}, "true or false or <number>"),
        ({"prefixItems": [{"type": "integer"}, {"const": "é"}]}, '[<integer>, "é"]'),
        ({"items": [{"type": "integer"}], "additionalItems": {"type": "null"}}, "[<integer>, null, ...]"),
        ({"type": "object", "additionalProperties": {"type": "number"}}, '{"<key>": <number>, ...}'),
        ({"patternProperties": {"^x": True}, "type": "object"}, '{"<key matching ^x>": <value>, ...}'),
        ({"properties": {"a": True, "b": False}, "required": ["c"]}, '{"a": <value>, "c": <value>}'),
        (
            {"allOf": [holding({"type": "integer"}), {"properties": {"b": {}}}]},
            '{"a": <integer>, "b": <value>}',
        ),
        (
            {"type": "object", "oneOf": [holding({"const": 1}), holding({"const": 2})]},
            '{"a": 1} or {"a": 2}',
        ),
        (holding({"items": {"$ref": "#"}}), '{"a": [<same shape as the whole answer>, ...]}'),
        (holding({"$ref": "#/properties/a"}), '{"a": <value>}'),
        (holding({"$ref": "other.json"}), '{"a": <value>}'),
        (
            {"properties": {"a": {"$ref": "#/$defs/P"}, "b": {"$ref": "#/$defs/P"}}}
            | {"$defs": {"P": Point.model_json_schema()}},
            '{"a": {"x": <integer>}, "b": {"x": <integer>}}',
        ),
    ],
)
def test_sketch(schema, expected):
    assert sketch(schema) == expected


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        ({"description": "NATO code,\n  in full"}, "NATO code, in full"),
        ({"exclusiveMinimum": 0, "maximum": 1.5}, "more than 0, at most 1.5"),
        ({"minimum": 0, "exclusiveMinimum": True}, "more than 0"),
        ({"minimum": 0, "exclusiveMinimum": False}, "at least 0"),
        ({"pattern": r"^\d{5}$"}, r"matching the regular expression ^\d{5}$"),
        ({"type": "number", "minimum": 0, "maximum": 4.5}, "at least 0.0, at most 4.5"),
        ({"uniqueItems": True, "maxItems": 3}, "at most 3 items long, without repeats"),
        (
            {"oneOf": [{"const": 1, "description": "low"}, {"const": 2}]},
            "the closest match among 1 (low) or 2",
        ),
        ({"enum": ["low", "so-so", "high"]}, "the closest match among low, so-so or high"),
        ({"enum": ["new", "in review"]}, 'the closest match among "new" or "in review"'),
        ({"enum": ["true", "unknown"]}, 'the closest match among "true" or "unknown"'),
        ({"enum": ["1", "2"]}, 'the closest match among "1" or "2"'),
        ({"const": "cat"}, '"cat"'),
        ({"description": "In upper case"}, "in upper case"),
        ({"not": {"const": "x"}}, 'valid under {"not": {"const": "x"}}'),
        ({"allOf": [{"minimum": 1}, {"maximum": 2}]}, "at least 1, at most 2"),
    ],
)
def test_notes(node, expected):
    assert notes(holding(node)) == f'"a" is {expected}.'


def test_a_field_that_may_be_missing_is_told_so():
    class Visit(BaseModel):
        """A stay in hospital."""

        ended: Annotated[date | None, Field(description="The last day")] = None

    assert notes(Visit.model_json_schema()) == (
        "the answer is a stay in hospital. "
        '"ended" is the last day, a date as YYYY-MM-DD, possibly null, optional.'
    )


def test_the_members_of_a_union_keep_their_own_notes():
    schema = {"anyOf": [holding({"minimum": 1}, title="Cat"), holding({"maximum": 0})]}
    assert notes(schema) == '"(Cat).a" is at least 1. "(form 2).a" is at most 0.'


@pytest.mark.parametrize(
    "twice",
    [
        lambda ref: {"properties": {"a": ref, "b": dict(ref)}},
        lambda ref: {"anyOf": [ref, dict(ref)]},
        lambda ref: {"allOf": [ref, dict(ref)]},
    ],
)
def test_definitions_that_double_at_each_level_stay_small(twice):
    definitions = {f"d{level}": twice({"$ref": f"#/$defs/d{level + 1}"}) for level in range(60)}
    schema = {"$ref": "#/$defs/d0", "$defs": definitions | {"d60": {"type": "integer"}}}
    assert len(told(schema, constrained=False)) < 20 * len(json.dumps(schema))


def test_a_very_deep_schema_is_told_down_to_a_limit():
    schema = {"type": "integer"}
    for _ in range(2000):
        schema = holding(schema)
    assert sketch(schema) == '{"a": ' * 32 + "<value>" + "}" * 32
