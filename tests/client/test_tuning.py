import pytest

from unfence import Code
from unfence.client.tuning import Share, Way, difference, ways_to_try

OFFERED = ("schema", "json", "text")


@pytest.mark.parametrize(
    ("share", "interval"),
    [(Share(5, 5), (0.566, 1)), (Share(0, 5), (0, 0.434)), (Share(50, 100), (0.404, 0.596))],
)
def test_the_interval_is_wide_for_a_small_sample(share, interval):
    assert share.interval == pytest.approx(interval, abs=0.001)


@pytest.mark.parametrize(
    ("expected", "got", "told"),
    [
        ({"a": 1}, {"a": 1.0, "reason": "free text"}, None),
        ({"price": 12.5}, {"price": "12.50"}, None),
        ({"count": "3"}, {"count": 3}, None),
        ({"a": None}, {}, None),
        ("x = 1\n", "x = 1", None),
        ({"a": 1}, {"a": True}, "a: got true, expected 1"),
        ({"a": [{"b": "x"}]}, {"a": [{"b": "X"}]}, 'a[0].b: got "X", expected "x"'),
        ([], [1], "$: got [1], expected []"),
        (1, "one", '$: got "one", expected 1'),
    ],
)
def test_what_counts_as_right(expected, got, told):
    assert difference(expected, got) == told


def test_ways_that_would_send_the_same_request_are_tried_once():
    assert ways_to_try(Code("python"), OFFERED) == [Way("text", "auto", False)]


def test_json_mode_is_not_tried_for_a_list():
    assert {way.mode for way in ways_to_try(list[str], OFFERED)} == {"schema", "text"}
