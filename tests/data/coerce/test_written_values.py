import json
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from pydantic import StrictFloat, create_model

import unfence
from unfence import DateOrder, DecimalMark, Synonyms

DAY_FIRST, MONTH_FIRST = Annotated[date, DateOrder("DMY")], Annotated[date, DateOrder("MDY")]
WITH_COMMA, WITH_POINT = Annotated[float, DecimalMark(",")], Annotated[float, DecimalMark(".")]


def read(written, annotation, **options):
    return unfence.try_parse(json.dumps({"v": written}), create_model("Row", v=(annotation, ...)), **options)


@pytest.mark.parametrize(
    ("written", "annotation", "value"),
    [
        ("May 20, 2014", date, date(2014, 5, 20)),
        ("Tuesday, 20th of May 2014", date, date(2014, 5, 20)),
        ("16.03.1999", date, date(1999, 3, 16)),
        ("03/16/1999", date, date(1999, 3, 16)),
        ("04/04/2020", date, date(2020, 4, 4)),
        ("2021년 7월 4일", date, date(2021, 7, 4)),
        ("2021年7月4日", date, date(2021, 7, 4)),
        ("3. März 2020", date | None, date(2020, 3, 3)),
        ("03/04/2020", DAY_FIRST, date(2020, 4, 3)),
        ("03/04/2020", MONTH_FIRST, date(2020, 3, 4)),
        ("3:30 p.m.", time, time(15, 30)),
        ("12 am", time, time(0)),
        ("오후 3시 30분", time, time(15, 30)),
        ("May 20, 2014 at 3pm UTC", datetime, datetime(2014, 5, 20, 15, tzinfo=UTC)),
        ("$1,250.00", float, 1250),
        ("$1,250", float, 1250),
        ("1.250,00", float, 1250),
        ("32.234,76 EUR", Decimal, Decimal("32234.76")),
        ("USD 79850.78", float, 79850.78),
        ("-£5", int, -5),
        ("3,14", float, 3.14),
        ("CHF 1'250.50", float, 1250.5),
        ("₹12,34,567", int, 1234567),
        ("1,250", WITH_COMMA, 1.25),
        ("1.250", WITH_COMMA, 1250),
        ("1,250", WITH_POINT, 1250),
    ],
)
def test_one_reading_is_a_named_repair(written, annotation, value):
    result = read(written, annotation)
    assert result.value.v == value
    assert {each.name for each in result.repairs} < {
        *("written_date", "written_time", "written_amount", "string_as_number")
    }
    assert not read(written, annotation, repair=False).ok


@pytest.mark.parametrize(
    ("written", "annotation"),
    [
        *((each, date) for each in ("03/04/2020", "May 2014", "20 May", "20-22 May 2014", "20 May 14")),
        *((each, date) for each in ("about May 20, 2014", "Monday, May 20, 2014", "31.02.2020")),
        ("03/16/1999", DAY_FIRST),
        *((each, time) for each in ("3:30", "9:00-11:00", "3pm IST", "13 am")),
        *((each, float) for each in ("1,250", "about $5", "$5-10", "5 kg", "12%", "50¢", "$2.5M", "1 250")),
        *((each, float) for each in ("(1,250.00)", "1,25,0", "$5 or $6", "€1.250", "1.250 EUR")),
        ("$12.50", int),
        ("$5", StrictFloat),
    ],
)
def test_anything_else_is_refused(written, annotation):
    assert read(written, annotation).error.problems[0].path == ("v",)


def test_feedback_names_both_readings():
    assert "may mean 2020-03-04 or 2020-04-03" in read("03/04/2020", date).error.feedback


def test_a_json_number_may_be_thousands_where_the_decimal_mark_is_a_comma():
    target = create_model("Row", v=(WITH_COMMA, ...))
    assert unfence.try_parse('{"v": 1.250}', target).error.kind == "ambiguous"
    assert unfence.parse('{"v": 1.25}', target).v == 1.25


def test_in_a_json_schema():
    fields = {
        "day": {"type": "string", "format": "date", "x-date-order": "DMY"},
        "sum": {"type": "number", "x-decimal-mark": ","},
    }
    reply = '{"day": "03/04/2020", "sum": "1.250 €"}'
    assert unfence.parse(reply, {"properties": fields}) == {"day": "2020-04-03", "sum": 1250}


def test_a_string_stays_as_it_is_written():
    assert read("$5", float | str).value.v == "$5"


@pytest.mark.parametrize("annotation", [Annotated[str, DateOrder("DMY")], Annotated[date, DecimalMark(",")]])
def test_a_mark_on_another_type_is_the_programs_mistake(annotation):
    with pytest.raises(unfence.TargetError, match="belongs on"):
        read("", annotation)


def test_a_unit_keeps_its_case():
    assert not read("mW", Literal["kW", "MW"]).ok
    assert read("HIGH", Literal["high", "low"]).value.v == "high"


@pytest.mark.parametrize("kind", [int, str, date, Literal["high", "low"]])
def test_a_synonym_of_none(kind):
    result = read("n/a", Annotated[kind | None, Synonyms({"N/A": None})])
    assert (result.value.v, [each.name for each in result.repairs]) == (None, ["synonym"])
    with pytest.raises(unfence.TargetError):
        read("n/a", Annotated[kind, Synonyms({"N/A": None})])


@pytest.mark.parametrize("example", [{"name": "str"}, {"title": "string"}, {"user": {"type": "string"}}])
def test_an_example_is_no_schema(example):
    with pytest.raises(unfence.TargetError, match="would accept any JSON"):
        unfence.parse("[1]", example)
    assert unfence.parse("[1]", {}) == [1]


def test_a_decimal_that_was_read_reads_the_same_again():
    annotation = Annotated[Decimal, DecimalMark(",")]
    assert read(str(read("1,125", annotation).value.v), annotation).value.v == Decimal("1.125")


@pytest.mark.parametrize(
    ("written", "annotation", "value"),
    [
        ("Freitag, den 15. März 2024", date, date(2024, 3, 15)),
        ("viernes, 15 de marzo de 2024", date, date(2024, 3, 15)),
        ("15.03.2024 um 15.30 Uhr", datetime, datetime(2024, 3, 15, 15, 30)),
        ("3:30 p. m.", time, time(15, 30)),
        ("오후 3시 반", time, time(15, 30)),
        ("晚上10点半", time, time(22, 30)),
        ("12,- €", float, 12),
        ("$.99", float, 0.99),
        ("US$ 5", int, 5),
    ],
)
def test_everyday_forms_in_other_languages(written, annotation, value):
    assert read(written, annotation).value.v == value


@pytest.mark.parametrize(
    ("written", "annotation"),
    [
        ("09:00-11:00", time),
        ("2024-03-15 09:00-11:00", datetime),
        ("晚上12点", time),
        ("Montag, 15. März 2024", date),
        ("5 M$", float),
    ],
)
def test_a_range_is_no_zone_and_a_scale_no_currency(written, annotation):
    assert not read(written, annotation).ok


@pytest.mark.parametrize("iso", ["2024-03-15T09:00-05:00", "2024-03-15 09:00:00-05:00"])
def test_a_zone_west_of_greenwich(iso):
    assert read(iso, datetime, repair=False).value.v == datetime(2024, 3, 15, 14, tzinfo=UTC)


def test_a_whole_number_with_three_zeros_may_be_thousands():
    assert "write 15000 for thousands, or 15" in unfence.try_parse("[15.000]", list[int]).error.feedback
    assert unfence.parse("[15.0, 15.00]", list[int]) == [15, 15]


def test_an_example_with_a_field_named_like_a_keyword_is_no_schema():
    with pytest.raises(unfence.TargetError, match="would accept any JSON"):
        unfence.parse("[1]", {"name": "str", "format": "str"})
