from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import BaseModel, Field, field_validator

import unfence
from unfence.reply.options import Reading


class Price(BaseModel):
    amount: Decimal


class Line(BaseModel):
    name: Annotated[str, unfence.Quoted()]
    count: int = Field(ge=1)
    price: Price

    @field_validator("name")
    @classmethod
    def shout(cls, name):
        return name.upper()


class Order(BaseModel):
    order_lines: list[Line] = Field(min_length=2)


READING = Reading(source="two lamps")
LAMPS = {"name": "lamps", "count": "2", "price": {"amount": Decimal("3.10")}}


@pytest.mark.parametrize("path", [("order_lines", 4), ("OrderLines", 4), (4,)])
def test_an_item_is_repaired_and_validated_without_its_list(path):
    line = unfence.prepare(Order).item(path, LAMPS, READING)
    assert (line.name, line.count, str(line.price.amount)) == ("LAMPS", 2, "3.10")


def test_an_item_of_a_schema_stays_plain():
    schema = Order.model_json_schema()
    assert unfence.prepare(schema).item(("order_lines", 0), LAMPS, READING)["count"] == 2


def test_a_flat_item_comes_back_nested():
    flat = {"name": "lamps", "count": 2, "price_amount": 3}
    assert unfence.prepare(Order).flattened().item(("order_lines", 0), flat, READING).price == Price(amount=3)


def test_an_item_without_a_target_is_itself():
    assert unfence.prepare(None).item(("a", "b", 0), {"c": [1.5]}, READING) == {"c": [1.5]}


@pytest.mark.parametrize("target", [Order, Order.model_json_schema()])
def test_a_bad_item_is_refused_under_its_own_path(target):
    with pytest.raises(unfence.ReplyError) as refusal:
        unfence.prepare(target).item(("order_lines", 4), LAMPS | {"count": 0}, READING)
    assert [problem.path for problem in refusal.value.problems] == [("order_lines", 4, "count")]


@pytest.mark.parametrize(
    ("path", "item"), [(("order_lines", 0), LAMPS | {"name": "sofa"}), (("notes", 0), LAMPS)]
)
def test_an_unsupported_item_and_an_unknown_list_are_refused(path, item):
    with pytest.raises(unfence.ReplyError):
        unfence.prepare(Order).item(path, item, READING)
