import json
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    ConfigDict,
    Field,
    ValidationInfo,
    create_model,
    field_validator,
    model_validator,
)

from unfence import AttemptsExhausted, Code, Synonyms, ask
from unfence.testing import Scripted


class Customer(BaseModel):
    name: str
    age: int = 0


class Product(BaseModel):
    size: Annotated[Literal["S", "L"], Synonyms({"big": "L"})]
    price: Decimal


class Line(BaseModel):
    product: Product


class Order(BaseModel):
    customer: Customer
    lines: list[Line] = []


class Stay(BaseModel):
    start: date
    end: date

    @model_validator(mode="after")
    def in_order(self):
        if self.end < self.start:
            raise ValueError("the end is before the start")
        return self


def model(config=None, **fields):
    return create_model("Model", __config__=config, **fields)


def read(reply, target, **options):
    text = reply if isinstance(reply, str) else json.dumps(reply)
    return ask(Scripted(text), "task", target, flat=True, attempts=1, **options)


def problems(reply, target, **options):
    with pytest.raises(AttemptsExhausted) as caught:
        read(reply, target, **options)
    return [str(problem) for problem in caught.value.problems]


def test_the_model_sees_only_flat_names_and_the_user_gets_the_nested_type():
    scripted = Scripted(
        '{"customer_name": "Ada", "customer_age": "old", "lines": [{"product_size": "S"}]}',
        '{"customer_name": "Ada", "customer_age": null, "lines": null}',
    )
    assert ask(scripted, "task", Order, flat=True) == Order(customer=Customer(name="Ada"))
    first, second = scripted.requests
    assert list(first.schema["properties"]) == ["customer_name", "customer_age", "lines"]
    assert second.messages[-1]["content"].splitlines()[1:3] == [
        '- customer_age: got "old"; expected an integer or null',
        "- lines[0].product_price: is missing; it is required",
    ]


def test_repairs_synonyms_and_decimal_digits_hold():
    reply = """Sure!
    ```json
    {customerName: 'Ada', "customer_age": "36",
     "lines": {"product_size": "Big", "product_price": 0.10000000000000000000010},}
    ```"""
    order = read(reply, Order)
    assert order.customer == Customer(name="Ada", age=36)
    assert [(line.product.size, str(line.product.price)) for line in order.lines] == [
        ("L", "0.10000000000000000000010")
    ]


def test_an_optional_field_keeps_its_marks():
    size = Annotated[Literal["S", "L"], Synonyms({"big": "L"})]
    target = model(p=model(size=(size, "S"), price=(Decimal, Decimal(0))))
    value = read('{"p_size": "big", "p_price": 1.10}', target)
    assert (value.p.size, str(value.p.price)) == ("L", "1.10")


def test_a_code_field_is_gated_and_is_not_latex():
    target = model(fix=model(code=Annotated[str, Code("python")]))
    assert read(r'{"fix_code": "if x:\n\times = 1"}', target).fix.code == "if x:\n\times = 1"
    assert problems({"fix_code": "def f(:"}, target)[0].startswith("fix_code: ")


def test_aliases_hold():
    inner = model(zip_code=(str, Field(alias="zip")))
    target = model(
        home=(inner, Field(alias="Home")), n=(int, Field(validation_alias=AliasChoices("n", "no")))
    )
    value = read({"Home_zip": "0150", "no": 3}, target)
    assert (value.home.zip_code, value.n) == ("0150", 3)


def test_a_key_that_the_type_does_not_read_never_becomes_its_default():
    target = model(p=model(a=str, n=(int, Field(0, validation_alias=AliasPath("deep", "n")))))
    assert problems({"p_a": "x", "p_n": 5}, target)[0].startswith("p_n: is not a known key")


def test_validators_see_the_nested_value_and_the_context_once():
    seen = []

    class Length(BaseModel):
        metres: int

        @model_validator(mode="before")
        @classmethod
        def without_unit(cls, data, info: ValidationInfo):
            seen.append(dict(data))
            return {"metres": data["metres"].removesuffix(info.context)}

    class Road(BaseModel):
        length: Length
        name: str

        @field_validator("name")
        @classmethod
        def shout(cls, name):
            return name + "!"

    road = read({"length_metres": "5 m", "name": "A1"}, Road, context=" m", check=seen.append)
    assert (road.length.metres, road.name) == (5, "A1!")
    assert seen == [{"metres": "5 m"}, road]


@pytest.mark.parametrize(
    ("target", "reply", "told"),
    [
        (Order, {"lines": []}, "customer_name: is missing; it is required"),
        (Order, {"customer_name": None}, "customer_name: got null; expected a string"),
        (Order, {"customer_name": "A", "customer_age": True}, "customer_age: got true"),
        (Order, {"customer_name": "A", "rows": [{"product_size": "S"}]}, "rows: is not a known key"),
        (Order, {"customer_name": "A", "lines": None, "rows": [{"x": 1}]}, "rows: is not a known key"),
        (Order, {"customer_name": "A", "customer_age": None, "age": 36}, "age: is not a known key"),
        (
            Order,
            {"customer_name": "A", "customer": {"age": 36}},
            "customer: is not a known key; give its fields as customer_name, customer_age",
        ),
        (model(n=int, c=Customer | None), {"n": 1}, "c_name: is missing"),
        (model(c=Customer | None), {"c_name": None, "c_age": 36}, "c_name: got null"),
        (model(c=Customer | None), {"c_name": None, "c_age": None, "name": "A"}, "name: is not a known key"),
        (
            model(stay=Stay),
            {"stay_start": "2020-02-02", "stay_end": "2020-01-01"},
            "stay_start, stay_end: the end is before the start",
        ),
        (model(stay=Stay), {"stay_start": 0, "stay_end": "2020-01-01"}, "stay_start: got 0"),
        (model(p=model(ConfigDict(strict=True), n=int)), {"p_n": "1"}, 'p_n: got "1"'),
        (model(p=model(ConfigDict(extra="forbid"), n=int)), {"p_n": 1, "p_z": 2}, "p_z: is not a known key"),
        (Order.model_json_schema(), {"lines": None}, "customer_name: is missing"),
        (Order.model_json_schema(), {"customer_name": "A", "customer": {"name": "B"}}, "customer"),
    ],
)
def test_refusals_are_in_the_flat_names(target, reply, told):
    assert problems(reply, target)[0].startswith(told)


def test_a_parent_is_none_when_the_model_says_so():
    assert read({"c_name": None, "c_age": None}, model(c=Customer | None)).c is None


def test_an_unknown_key_is_listed_and_refused_without_repairs():
    reply, attempts = {"customer_name": "A", "weather": "fine"}, []
    read(reply, Order, on_attempt=attempts.append)
    assert [(each.name, each.path) for each in attempts[0].result.repairs] == [("unknown_key", ("weather",))]
    assert attempts[0].result.target is Order
    assert "unknown_key" in problems(reply, Order, repair=False)[0]


def test_a_json_schema_gives_nested_data_with_nothing_filled_in():
    reply = {"customer_name": "A", "customer_age": "36", "lines": None, "other": 1}
    assert read(reply, Order.model_json_schema()) == {"customer": {"name": "A", "age": 36}, "other": 1}


def test_a_list_target():
    assert read(
        '{"product_size": "S", "product_price": 1}\n{"product_size": "L", "product_price": 2}', list[Line]
    ) == [
        Line(product=Product(size="S", price=1)),
        Line(product=Product(size="L", price=2)),
    ]
