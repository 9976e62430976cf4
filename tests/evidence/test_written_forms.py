import json
from datetime import date
from typing import Annotated

import pytest

import unfence


def support(value, source):
    place = unfence.try_parse(json.dumps([value]), source=source).evidence[0,].source
    return place and source[place.start : place.end]


@pytest.mark.parametrize(
    ("value", "source", "words"),
    [
        ("2023-09-27", "Paid on 27 September 2023.", "27 September 2023"),
        ("2021-07-04", "2021년 7월 4일에 만나요", "2021년 7월 4일"),
        ("15:30:00", "See you at 3:30 pm", "3:30 pm"),
        (12.5, "TOTAL RM12.50", "12.50"),
        (2500000, "raised $2.5M in May", "2.5M"),
        (2500000, "2,5 Mio. €", "2,5 Mio"),
        (200, "name,a,b\nbolt,100,200", "200"),
        ("Cogent Inc.", "by Cogent, Inc. of Ohio", "Cogent, Inc."),
        ("the final offer", "Take the **final** offer.", "the **final** offer"),
        ("ship it today", "> please ship\n> it today", "ship\n> it today"),
        ("international", "an inter-\nnational firm", "inter-\nnational"),
    ],
)
def test_supported(value, source, words):
    assert support(value, source) == words


@pytest.mark.parametrize(
    ("value", "source"),
    [
        ("smith@example.com", "j.smith@example.com"),
        ("5 °C", "It is -5 °C."),
        ("C", "I write C++ and C#."),
        (5000000, "a rope of 5m"),
        (52, "a B52"),
        (1.25, "It costs $1,250."),
        ("32.234", "32.234,76 EUR"),
        ("INV-2024", "See INV-2024-001."),
        ("555-1234", "Call 800-555-1234."),
        ("10:00:00", "晚上10点"),
        ("15:00:00", "下午3点30"),
        (200, "It costs 100,200 in all."),
        ("2014-05-01", "in May 2014"),
    ],
)
def test_not_supported(value, source):
    assert support(value, source) is None


def test_quoted_on_a_date():
    target = list[Annotated[date, unfence.Quoted()]]
    assert unfence.parse('["2023-09-27"]', target, source="on 27.09.2023") == [date(2023, 9, 27)]
    assert not unfence.try_parse('["2799-09-27"]', target, source="on 27.09.2023").ok


def test_a_stated_order_holds_for_the_source_too():
    target = list[Annotated[date, unfence.Quoted(), unfence.DateOrder("DMY")]]
    assert unfence.try_parse('["2020-04-03"]', target, source="on 03/04/2020").ok
    assert not unfence.try_parse('["2020-03-04"]', target, source="on 03/04/2020").ok


@pytest.mark.parametrize(
    ("zone", "stated", "has_support"),
    [
        ("", "", True),
        ("Z", "", False),
        ("+02:00", "", False),
        ("+02:00", "UTC", False),
        ("Z", "GMT-5", False),
        ("-05:00", "(order 2014-05)", False),
        ("Z", "UTC", True),
        ("+00:00", "GMT", True),
        ("-05:00", "GMT-5", True),
        ("+05:30", "+0530", True),
    ],
)
def test_a_zone_needs_support_too(zone, stated, has_support):
    assert bool(support(f"2014-05-20T15:00:00{zone}", f"On 20 May 2014 at 3 pm {stated}.")) == has_support
