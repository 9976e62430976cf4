from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Literal

import jsonschema_rs
import pytest
from pydantic import BaseModel, Field, StrictFloat, create_model

import unfence
from unfence.testing import Scripted


class Payment(BaseModel):
    day: date
    total: float
    speed: Literal["standard", "express"]


INVOICE = "Paid $19,107.13 on 27 September 2023, by express."
AS_WRITTEN = '{"day": "27 September 2023", "total": "$19,107.13", "speed": "express"}'
AS_JSON = '{"day": "2023-09-27", "total": 19107.13, "speed": "express"}'


def first_request(prompt, target=Payment, reply=AS_JSON, **options):
    model = Scripted(reply, modes=("schema",))
    unfence.ask(model, prompt, target, **options)
    return model.requests[0]


def allows_a_string(request, key="total"):
    return jsonschema_rs.is_valid(request.schema["properties"][key], "$5")


def test_the_model_may_copy_what_the_text_has():
    request = first_request(INVOICE, reply=AS_WRITTEN)
    assert allows_a_string(request)
    assert "YYYY" not in request.messages[-1]["content"]
    assert "closest match" not in request.messages[-1]["content"]


def test_it_is_told_the_forms_that_the_text_lacks():
    request = first_request("Paid ten dollars yesterday, in a hurry.")
    assert not allows_a_string(request)
    assert "YYYY-MM-DD" in request.messages[-1]["content"]
    assert "standard or express" in request.messages[-1]["content"]


def test_a_long_text_may_hold_an_option_by_chance():
    assert "standard or express" in first_request(INVOICE + " More." * 200).messages[-1]["content"]


@pytest.mark.parametrize(
    ("prompt", "annotation", "reply"),
    [
        ("log.info(x)", list[Literal["high", "info"]], '["high"]'),
        ("log.info(x)", Annotated[Literal["high", "info"], Field(description="The harm")], '"high"'),
        ("A low battery, a high bill.", Literal["high", "medium", "low"], '"high"'),
        ("The other lamp is broken.", Literal["defect", "other"], '"defect"'),
    ],
)
def test_the_options_are_told_if_one_may_be_in_the_text_by_chance(prompt, annotation, reply):
    request = first_request(prompt, create_model("Row", v=(annotation, ...)), f'{{"v": {reply}}}')
    assert "closest match" in request.messages[-1]["content"]


@pytest.mark.parametrize(
    ("prompt", "slip", "right"),
    [
        ("Summe: 1.250 €", "1.250", 1250),
        ("Total Rp 15.000", "15.000", 15000),
        ("Summe: 32.234,76 EUR", "32.234", 32234.76),
        ("We paid $1,250.", "1.25", 1250),
        ("We paid $5,000.", "5", 5000),
    ],
)
def test_thousands_that_became_a_fraction_are_asked_about(prompt, slip, right):
    assert unfence.ask(Scripted(f"[{slip}]", f"[{right}]"), prompt, list[float]) == [right]


def test_nothing_is_invited_that_would_be_refused():
    request = first_request(INVOICE, repair=False)
    assert not allows_a_string(request)
    assert "YYYY-MM-DD" in request.messages[-1]["content"]
    strict = create_model("Sum", total=(StrictFloat, ...))
    assert not allows_a_string(first_request(INVOICE, strict, '{"total": 19107.13}'))


def test_a_price_does_not_loosen_a_count():
    target = create_model("Line", count=(int, ...))
    assert not allows_a_string(first_request("3 at $4.50", target, '{"count": 3}'), "count")
    assert allows_a_string(first_request("1,200 at $4.50", target, '{"count": "1,200"}'), "count")


@pytest.mark.parametrize("kind", [float, Decimal])
@pytest.mark.parametrize("slip", ["1910713", "19.10713", "191071.3", "19107133"])
def test_a_moved_point_is_asked_about(slip, kind):
    model = Scripted(f'{{"total": {slip}}}', '{"total": 19107.13}')
    assert str(unfence.ask(model, INVOICE, create_model("Sum", total=(kind, ...))).total) == "19107.13"
    [retry] = model.requests[1].messages
    assert 'the text has "19,107.13"' in retry["content"]
    assert slip not in retry["content"]


def test_it_is_not_accepted_unasked():
    with pytest.raises(unfence.AttemptsExhausted):
        unfence.ask(Scripted("[500]"), "It cost $5.00.", list[float], attempts=1)


def test_a_number_that_is_given_again_is_meant():
    run = unfence.Client(Scripted("[2750]", "[2750]")).run("How many grams are 2.75 kg?", list[int])
    assert (run.value, len(run.attempts)) == ([2750], 2)


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        ("It cost $19.99.", '{"price_cents": 1999}'),
        ("It cost $19.99.", '{"priceCents": 1999}'),
        ("The rate is 12.5%.", '{"rate": 0.125}'),
        ("Score it from 0 to 100.", '{"score": 10}'),
        ("Rate this $400 lamp.", '{"stars": 4}'),
        ("It cost $9.00.", '{"confidence": 0.9}'),
        ("Fuel is $3.459 a gallon.", '{"price": 3.459}'),
        ("What follows 1234567?", '{"next": 1234568}'),
        ("Add 12.25 and 30.", '{"sum": 42.25}'),
    ],
)
def test_cents_percentages_and_other_numbers_cost_no_call(prompt, answer):
    assert unfence.Client(Scripted(answer)).run(prompt).attempts[0].result.ok


def test_with_a_cue_the_model_reasons_without_a_grammar():
    model = Scripted("It is clear and correct. [RESULT] 4", modes=("schema", "json", "text"))
    assert unfence.ask(model, "Grade it.", {"type": "integer", "x-after": "[RESULT]"}) == 4
    [request] = model.requests
    assert (request.mode, request.schema) == ("text", None)
    assert "end your reply with [RESULT] and an integer" in request.messages[-1]["content"]


def test_it_is_not_asked_for_a_zone_that_the_text_may_lack():
    meeting = create_model("Meeting", at=datetime)
    request = first_request("We meet on 20 May 2014 at 3 pm.", meeting, '{"at": "20 May 2014 at 3 pm"}')
    assert "UTC offset" not in request.messages[-1]["content"]


def test_a_number_that_stops_at_the_decimal_comma_is_asked_about():
    model = Scripted("[1.297]", '["1.297,77"]')
    assert unfence.ask(model, "You paid EUR 1.297,77.", list[float]) == [1297.77]
