import copy
from typing import Literal

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from unfence import Code, TargetError, flatten

TEXT = {"type": "string"}
NULL = {"type": "null"}


def record(required=None, /, **properties):
    names = list(properties) if required is None else required
    return {"type": "object", "properties": properties, "required": names, "additionalProperties": False}


def or_null(schema):
    return {"anyOf": [schema, NULL]}


def array(items):
    return {"type": "array", "items": items}


def there_and_back(target, value):
    flat = flatten(target)
    encoded = flat.encode(value)
    jsonschema_rs.validate(flat.schema, encoded, offline=True)
    assert flat.decode(encoded) == value
    return encoded


class Address(BaseModel):
    city: str = Field(description="The town, without the country")
    zip_code: str = Field(alias="zip")


class Customer(BaseModel):
    name: str
    address: Address = Field(description="Where the bill goes")


class Product(BaseModel):
    sku: str
    size: Literal["S", "M"]


class Line(BaseModel):
    product: Product
    count: int = 1


class Order(BaseModel):
    customer: Customer
    lines: list[Line]
    note: str | None = None


class Tree(BaseModel):
    address: Address
    children: list["Tree"]


ORDER = {
    "customer": {"name": "Ada", "address": {"city": "Oslo", "zip": "0150"}},
    "lines": [{"product": {"sku": "a", "size": "S"}}],
}


def test_objects_become_prefixed_fields_in_order_and_inside_list_items():
    assert list(there_and_back(Order, ORDER).items()) == [
        ("customer_name", "Ada"),
        ("customer_address_city", "Oslo"),
        ("customer_address_zip", "0150"),
        ("lines", [{"product_sku": "a", "product_size": "S", "count": None}]),
    ]


def test_descriptions_enums_and_order_are_kept():
    schema = flatten(Order).schema
    fields = schema["properties"]
    assert list(fields) == ["customer_name", "customer_address_city", "customer_address_zip", "lines", "note"]
    assert fields["customer_address_city"]["description"] == "The town, without the country"
    assert schema["description"] == "customer_address_*: Where the bill goes"
    assert fields["lines"]["items"]["properties"]["product_size"]["enum"] == ["S", "M"]
    assert "$defs" not in schema


def test_an_instance_of_the_type_can_be_encoded():
    assert flatten(Order).encode(Order(**ORDER))["lines"] == [
        {"product_sku": "a", "product_size": "S", "count": 1}
    ]


def test_an_optional_field_becomes_required_and_nullable():
    assert flatten(record([], a={**TEXT, "description": "A"})).schema == record(
        a={**or_null(TEXT), "description": "A"}
    )


@pytest.mark.parametrize(
    ("target", "nested", "flat"),
    [
        (record([], p=record(a=TEXT, b=or_null(TEXT))), {}, {"p_a": None, "p_b": None}),
        (record(p=or_null(record(a=TEXT))), {"p": None}, {"p_a": None}),
        (record(p={**record(a=TEXT), "type": ["object", "null"]}), {"p": None}, {"p_a": None}),
        (record(p=record([], a=TEXT)), {"p": {}}, {"p_a": None}),
        (record(p=record([], a=or_null(TEXT))), {"p": {}}, {}),
        (record([], p=record(a=TEXT, b={"not": NULL})), {}, {"p_a": None, "p_b": None}),
        (array(record(p=record(a=TEXT))), [{"p": {"a": "x"}}], [{"p_a": "x"}]),
        (
            record(a=record(b_c=TEXT), a_b=record(c=TEXT), a_b_c=TEXT),
            {"a": {"b_c": "1"}, "a_b": {"c": "2"}, "a_b_c": "3"},
            {"a__b_c": "1", "a_b__c": "2", "a_b_c": "3"},
        ),
        (
            {"properties": {"p": {**record(a=TEXT), "additionalProperties": True}}},
            {"p": {"a": "declared", "b": "inner"}, "p_a": "outer"},
            {"p_a": "declared", "p": {"b": "inner"}, "~p_a": "outer"},
        ),
    ],
)
def test_nested_and_flat(target, nested, flat):
    assert there_and_back(target, nested) == flat


@pytest.mark.parametrize(
    ("target", "value"),
    [
        (Tree, {"address": {"city": "Oslo", "zip": "1"}, "children": []}),
        (record(p={"anyOf": [record(a=TEXT), record(b=TEXT)]}), {"p": {"b": "x"}}),
        (record(p=array(array(record(q=record(a=TEXT))))), {"p": [[{"q": {"a": "x"}}]]}),
        (record([], p=or_null(TEXT), q=or_null(record(a=TEXT))), {"q": {"a": "x"}}),
        (record([], p=record([], a=TEXT)), {"p": {}}),
        (record([], p=record(a=or_null(TEXT))), {"p": {"a": None}}),
        (record(p={**record([], a=TEXT, b=TEXT), "maxProperties": 1}), {"p": {"a": "x"}}),
        (record(p={"type": "object", "additionalProperties": TEXT}), {"p": {"a": "x"}}),
        (record(p={"properties": {"a": TEXT}}), {"p": "not an object"}),
        (record(p=record(a={"$ref": "#a"}), q={**TEXT, "$anchor": "a"}), {"p": {"a": "x"}, "q": "y"}),
        (Literal["a", "b"], "a"),
    ],
)
def test_what_would_lose_something_stays(target, value):
    assert there_and_back(target, value) == value


def test_a_reference_still_means_the_nested_form():
    target = record(p=record(a=TEXT), grid=array(array({"$ref": "#/properties/p"})))
    assert there_and_back(target, {"p": {"a": "x"}, "grid": [[{"a": "y"}]]}) == {
        "p_a": "x",
        "grid": [[{"a": "y"}]],
    }


@pytest.mark.parametrize(
    ("target", "flat", "nested"),
    [
        (record(p=or_null(record(a=TEXT))), {}, {}),
        (record(p=or_null(record(["a"], a=TEXT, b=TEXT))), {"p_b": None}, {}),
        (record(p=record([], a=TEXT)), {}, {}),
        (record(a=or_null(TEXT)), {}, {}),
        (record([], p=record(a=TEXT, b=TEXT)), {"p_a": None, "p_b": "x"}, {"p": {"a": None, "b": "x"}}),
        (record(p=record(a=TEXT)), {"p_a": "x", "other": 1}, {"p": {"a": "x"}, "other": 1}),
    ],
)
def test_decoding_invents_nothing_and_drops_nothing(target, flat, nested):
    assert flatten(target).decode(flat) == nested


@pytest.mark.parametrize("twice", [{"p_a": "x", "p": {"a": "y"}}, {"p_a": "x", "p": None}])
def test_a_field_given_twice_is_refused(twice):
    with pytest.raises(ValueError, match="p_a"):
        flatten(record(p=record(a=TEXT))).decode(twice)


@pytest.mark.parametrize("target", [None, Code("python"), {"type": "object", "properties": 5}])
def test_a_target_that_cannot_be_flattened(target):
    with pytest.raises(TargetError):
        flatten(target)


def test_definitions_that_multiply_are_refused():
    definitions = {
        f"d{n}": record(a={"$ref": f"#/$defs/d{n + 1}"}, b={"$ref": f"#/$defs/d{n + 1}"}) for n in range(16)
    }
    with pytest.raises(TargetError, match="too large"):
        flatten({"$ref": "#/$defs/d0", "$defs": {**definitions, "d16": TEXT}})


# Few names, made to collide once they are joined.
NAMES = st.sampled_from(["a", "b", "a_b", "a_a", "a__b", "b_a", "~a_b", "~a", ""])
SCALARS = [
    (TEXT, st.sampled_from(["", "x"])),
    ({"type": ["integer", "null"]}, st.sampled_from([0, None])),
    ({"enum": [False, "y"]}, st.sampled_from([False, "y"])),
    ({"not": NULL}, st.sampled_from([[], {}])),
    (True, st.sampled_from([None, {"a": None}])),
]


@st.composite
def schemas(draw, definitions, depth=0):
    """A schema, and a strategy for its valid values."""
    kinds = ["object"] if depth == 0 else ["object", "object", "array", "scalar", "nullable", "ref", "union"]
    kind = draw(st.sampled_from(kinds)) if depth < 4 else "scalar"
    inner = schemas(definitions, depth + 1)
    if kind == "scalar":
        return draw(st.sampled_from(SCALARS))
    if kind == "object":
        fields = {name: draw(inner) for name in draw(st.lists(NAMES, min_size=1, max_size=3, unique=True))}
        required = {name: values for name, (_, values) in fields.items() if draw(st.booleans())}
        optional = {name: values for name, (_, values) in fields.items() if name not in required}
        schema = record(list(required), **{name: child for name, (child, _) in fields.items()})
        if draw(st.booleans()):
            del schema["additionalProperties"]
            extras = [name for name in draw(st.lists(NAMES, max_size=3)) if name not in fields]
            optional |= dict.fromkeys(extras, st.sampled_from([None, 1]))
        return schema, st.fixed_dictionaries(required, optional=optional)
    schema, values = draw(inner)
    if kind == "array":
        return array(schema), st.lists(values, max_size=2)
    if kind == "ref":
        name = f"d{len(definitions)}"
        definitions[name] = schema
        return {"$ref": f"#/$defs/{name}"}, values
    other, other_values = (NULL, st.none()) if kind == "nullable" else draw(inner)
    return {"anyOf": [schema, other]}, values | other_values


@settings(max_examples=200)
@given(st.data())
def test_any_valid_value_goes_there_and_back(data):
    definitions = {}
    schema, values = data.draw(schemas(definitions))
    schema = {**schema, "$defs": definitions}
    untouched = copy.deepcopy(schema)
    for value in data.draw(st.lists(values, min_size=2, max_size=2)):
        jsonschema_rs.validate(schema, value, offline=True)
        there_and_back(schema, value)
    assert schema == untouched


def test_instances_are_encoded_wherever_they_stand():
    class Point(BaseModel):
        x: int

    flat = flatten(dict[str, list[Point]])
    assert flat.encode({"a": [Point(x=1)]}) == {"a": [{"x": 1}]}
