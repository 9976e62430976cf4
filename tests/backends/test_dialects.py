import copy
from typing import Annotated, Any, Literal

import jsonschema_rs
import pytest
from pydantic import BaseModel, Field, TypeAdapter

from unfence.cli.lint import unenforced
from unfence.schema.dialects import ANTHROPIC, GRAMMAR, LOOSE, OPENAI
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
            "pattern": {"type": "integer"},
            "price": {"type": "number"},
            "tags": {"type": "array", "items": {"type": "string"}, "minItems": 2},
        },
        "required": ["address", "pattern", "price", "tags"],
        "additionalProperties": False,
        "$defs": {
            "Address": {
                "type": "object",
                "properties": {
                    "zip": {"type": "string"},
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
        ("ollama/m", []),
        ("anthropic/m", [("tags", "minItems")]),
    ],
)
def test_unenforced(model, more):
    assert unenforced(model, schema_of(Order)) == [
        (("$defs", "Address", "properties", "zip"), "pattern"),
        (("$defs", "Address", "properties", "note"), "maxLength"),
        (("properties", "pattern"), "minimum"),
        (("properties", "price"), "exclusiveMinimum"),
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
