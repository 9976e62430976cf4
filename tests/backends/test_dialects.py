import copy
import re
from typing import Annotated, Any, Literal

import jsonschema_rs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, TypeAdapter

from unfence.backends.dialects import ANTHROPIC, GRAMMAR, LOOSE, OPENAI, unenforced
from unfence.schema.grammar_patterns import plain_pattern
from unfence.schema.translate import translate


class Address(BaseModel):
    zip: str = Field(pattern=r"^\d{5}$")
    note: str = Field(max_length=5000)


class Order(BaseModel):
    address: Address = Field(description="Where to.")
    pattern: Annotated[int, Field(ge=1)]
    price: Annotated[float, Field(gt=0)]
    tags: set[str] = Field(min_length=2)


class Tree(BaseModel):
    children: list["Tree"]


def schema_of(target):
    return TypeAdapter(target).json_schema()


def holding(**properties):
    return {"type": "object", "properties": properties}


def test_a_grammar_gets_only_what_it_can_take():
    schema = schema_of(Order)
    untouched = copy.deepcopy(schema)
    assert translate(schema, GRAMMAR).schema == {
        "type": "object",
        "properties": {
            "address": {"$ref": "#/$defs/Address"},
            "pattern": {"type": "integer", "minimum": 1},
            "price": {"type": "number"},
            "tags": {"type": "array", "items": {"type": "string"}, "minItems": 2},
        },
        "required": ["address", "pattern", "price", "tags"],
        "additionalProperties": False,
        "$defs": {
            "Address": {
                "type": "object",
                "properties": {
                    "zip": {"type": "string", "pattern": "^[0-9]{5}$"},
                    "note": {"type": "string"},
                },
                "required": ["zip", "note"],
                "additionalProperties": False,
            }
        },
    }
    assert schema == untouched


@pytest.mark.parametrize(
    ("model", "more"),
    [
        ("openai/m", []),
        ("ollama/m", [("price", "exclusiveMinimum")]),
        ("anthropic/m", [("pattern", "minimum"), ("price", "exclusiveMinimum"), ("tags", "minItems")]),
    ],
)
def test_unenforced(model, more):
    assert unenforced(model, schema_of(Order)) == [
        (("$defs", "Address", "properties", "note"), "maxLength"),
        *((("properties", name), keyword) for name, keyword in [*more, ("tags", "uniqueItems")]),
    ]


@pytest.mark.parametrize(
    ("schema", "openai", "anthropic"),
    [
        (schema_of(Order), True, True),
        (schema_of(Tree), True, False),
        (schema_of(dict[str, int]), False, False),
        (schema_of(list[Any]), False, False),
        (holding(a={"type": ["string", "null"]}, b={"type": "integer", "default": 1}), True, True),
        (holding(a={"type": "string"}), False, True),
    ],
)
def test_what_fits_a_strict_subset(schema, openai, anthropic):
    assert (translate(schema, OPENAI).fits, translate(schema, ANTHROPIC).fits) == (openai, anthropic)


def test_openais_subset():
    sent = translate(schema_of(Order) | {"required": ["address", "pattern", "price"]}, LOOSE).schema
    assert sent["required"] == ["address", "pattern", "price"]
    assert sent["properties"]["address"] == {
        "anyOf": [{"$ref": "#/$defs/Address"}],
        "description": "Where to.",
    }
    assert translate(holding(a={"type": ["string", "null"]}), OPENAI).schema["required"] == ["a"]


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (schema_of(Tree), {"children": [{"children": []}]}),
        (schema_of(tuple[int, str]), [1, "a"]),
        (schema_of(Literal[1, "a", None]), None),
        (schema_of(dict[str, Any]), {"a": [1]}),
        (holding(a={}), {"a": 1}),
        (holding(a={"$ref": "#"}), {"a": {"a": {}}}),
        (holding(a={"$ref": "#/definitions/x~1y"}) | {"definitions": {"x/y": {"type": "null"}}}, {"a": None}),
        (holding(a={"$ref": "#/properties/b"}, b={"type": "null"}), {"a": None}),
        (holding(a={"$ref": "#b"}, b={"$anchor": "b", "type": "null"}), {"a": None}),
        ({"allOf": [holding(a=True), holding(b=True)]}, {"a": 1, "b": 2}),
        (holding(a=True) | {"oneOf": [holding(b=True) | {"required": ["b"]}]}, {"a": 1, "b": 2}),
        (
            holding(a=True) | {"if": {"required": ["a"]}, "then": holding(b=True) | {"required": ["b"]}},
            {"a": 1, "b": 2},
        ),
        (holding(a=True) | {"dependentRequired": {"a": ["b"]}}, {"a": 1, "b": 2}),
        (holding(a=True) | {"required": ["b"]}, {"b": 2}),
        (holding(a=False) | {"patternProperties": {"^x": True}, "additionalProperties": False}, {"x": 2}),
        ({"type": "array", "prefixItems": [{"type": "null"}], "items": {"type": "string"}}, [None, "a"]),
        ({"type": "object", "anyOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"b": 1}),
    ],
)
@pytest.mark.parametrize("dialect", [GRAMMAR, LOOSE])
def test_a_valid_answer_stays_possible(schema, value, dialect):
    assert jsonschema_rs.is_valid(schema, value)
    assert jsonschema_rs.is_valid(translate(schema, dialect).schema, value)


@pytest.mark.parametrize(
    ("pattern", "sent"),
    [
        (r"^\d{5}$", "^[0-9]{5}$"),
        (r"^[A-Z\d]{2,3}-\d+(?:\.\d\d)?$", r"^[A-Z0-9]{2,3}-[0-9]+(\.[0-9][0-9])?$"),
        (r"^(a|b)*$", "^(a|b)*$"),
        *(
            (pattern, None)
            for pattern in [
                *(r"\d+", r"^a", r"^a\$", r"^a|b$", r"^.*$", r"^[^a]$", r'^"$', r"^[ -~]$", r"^[A-z]$"),
                *(
                    r"^\w+$",
                    r"^(?=a)a$",
                    r"^a+?$",
                    r"^a{5000}$",
                    r"^(a{60}){60}$",
                    r"^(a|)$",
                    r"^(a*)*$",
                    "^é$",
                ),
            ]
        ),
    ],
)
def test_patterns(pattern, sent):
    assert plain_pattern(pattern) == sent


PIECES = st.sampled_from(["a", r"\d", r"[a\d]", r"\.", "(", "(?:", ")", "|", "?", "+", "{2}", r"\(", ":"])


@given(st.lists(PIECES, max_size=6), st.text("a1.(:", max_size=3))
def test_a_pattern_that_is_sent_means_the_same(pieces, text):
    pattern = f"^{''.join(pieces)}$"
    if sent := plain_pattern(pattern):
        assert bool(re.search(sent, text)) == bool(re.search(pattern, text))
