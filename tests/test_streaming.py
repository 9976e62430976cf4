import copy

import pytest
from pydantic import BaseModel

import unfence


class Order(BaseModel):
    item: str
    count: int


def views(chunks, target=None):
    stream = unfence.Stream(target)
    seen = []
    for chunk in chunks:
        stream.feed(chunk)
        seen.append(copy.deepcopy(stream.partial))
    return seen


def test_a_partial_value_grows_and_holds_back_an_unfinished_number():
    assert views(["Sure:\n```json\n", '{"item": "te', "a p", 'ot", "count": 1', "2", "}"], Order) == [
        None,
        {"item": "te"},
        {"item": "tea p"},
        {"item": "tea pot"},
        {"item": "tea pot"},
        {"item": "tea pot", "count": 12},
    ]


def test_an_unfinished_escape_is_held_back():
    assert views(['["a\\', "u00", "e9 \\ti", "mes ", '\\"', '"]']) == [
        ["a"],
        ["a"],
        ["aé "],
        ["aé \\times "],
        ['aé \\times "'],
        ['aé \\times "'],
    ]


def test_reasoning_is_never_shown_and_a_late_closer_takes_the_view_back():
    assert views(["<thi", 'nk>{"a": 0}', "</think>", '{"a": 1}']) == [None, None, None, {"a": 1}]
    assert views(['{"a": 0}\n', "</thi", "nk>", '{"a": 1}']) == [{"a": 0}, {"a": 0}, None, {"a": 1}]


def test_prose_and_what_is_unlike_the_target_are_not_shown():
    assert views(['See [1] and {name} and {"x": 1}.\n', '{"item": "a'], Order) == [None, {"item": "a"}]


def test_broken_json_is_shown_as_it_grows():
    reply = "{'item': \"the \"big\" pot\", // note\n count: 2, 'tags': [True,],}"
    assert views(reply)[-1] == {"item": 'the "big" pot', "count": 2, "tags": [True]}


def test_a_run_of_items_is_shown_as_a_growing_list():
    assert views(['{"item": "a"}\n', '{"item": "b'], list[Order]) == [
        [{"item": "a"}],
        [{"item": "a"}, {"item": "b"}],
    ]


def test_a_snapshot_never_changes():
    stream = unfence.Stream()
    snapshots = []
    reply = '{"a": [{"b": "xy"}, [1, 2]], "c": "z"}'
    for char in reply:
        stream.feed(char)
        snapshots.append(stream.snapshot())
    assert snapshots == views(reply)


def test_finish_validates_and_a_cut_stream_is_refused():
    stream = unfence.Stream(Order)
    stream.feed('{"item": "tea", "count": "2"')
    stream.feed(None)
    with pytest.raises(unfence.ReplyError, match="truncated"):
        stream.finish()
    assert stream.finish(finish_reason="stop") == Order(item="tea", count=2)


def test_code_is_shown_line_by_line():
    chunks = ["Here:\n```py", "thon\nx = 1\ny", " = 2\n```\nDone."]
    assert views(chunks, unfence.Code("python")) == [None, "x = 1\n", "x = 1\ny = 2\n"]


def test_a_stream_stops_at_the_size_limit():
    stream = unfence.Stream(limits=unfence.Limits(size=5))
    stream.feed("[1, 2")
    with pytest.raises(unfence.ReplyError, match="too_large"):
        stream.feed(",")


def test_a_bad_target_fails_before_any_chunk():
    with pytest.raises(unfence.TargetError):
        unfence.Stream({"type": "text"})


@pytest.mark.parametrize(
    "reply",
    [
        "Here it is:```python\nx = 1\n```\nThat sets x.\n",
        "1. Run this:\n   ```python\n   x = 1\n   ```\n2. Done.\n",
        "<think>\n```python\nx = 0\n```\n</think>\n```python\nx = 1\n```\nIt prints:\n```\n1\n```\n",
        "```python\nx = 0\n```\n</think>\n```python\r\nx = 1\r\n```\r\n```bash\npython a.py\n```\n",
        '```python\nx = """\n```\n"""\n```\nDone.\n',
    ],
)
@pytest.mark.parametrize("size", [1, 7, 1000])
def test_a_code_stream_ends_as_parse_reads_it(reply, size):
    target = unfence.Code("python")
    chunks = [reply[at : at + size] for at in range(0, len(reply), size)]
    assert views(chunks, target)[-1] == unfence.parse(reply, target) + "\n"


@pytest.mark.parametrize(
    "reply",
    [
        '{"item": "a <think> tag and a </think> tag", "count": 1}',
        '{"item": "a <think> tag", "count": 1}',
        'Use `<think>` for that.\n{"item": "a", "count": 1}',
        '[THINK]{"item": "b", "count": 0}[/THINK]{"item": "a", "count": 1}',
        '{"item": "a", "count": 1}<|im_end|>\n<|im_start|>user\n{"item": "b", "count": 2}\n',
        "<think>" + 'Perhaps {"item": "b"}, or not.\n' * 2000 + '</think>{"item": "a", "count": 1}',
    ],
    ids=range(6),
)
def test_a_data_stream_ends_as_parse_reads_it(reply):
    stream = unfence.Stream(Order)
    for at in range(0, len(reply), 3):
        stream.feed(reply[at : at + 3])
    assert stream.partial == stream.finish().model_dump()


class Basket(BaseModel):
    note: str = ""
    orders: list[Order]


def test_items_come_validated_as_they_close():
    stream = unfence.Stream(Basket)
    stream.feed('{"note": "x", "orders": [{"item": "tea", "count": "2"}, {"item": "ja')
    assert stream.items == [unfence.Item(("orders", 0), Order(item="tea", count=2))]
    stream.feed('m", "count": 1}')
    assert [item.value.item for item in stream.items] == ["tea", "jam"]
    stream.feed("]}")
    assert [item.value for item in stream.items] == stream.finish().orders
    assert [item.path for item in stream.items] == [("orders", 0), ("orders", 1)]


def test_an_unfinished_string_or_number_is_no_item():
    for target, start in [(list[str], '["a", "b'), (list[int], "[1, 2")]:
        stream = unfence.Stream(target)
        stream.feed(start)
        assert len(stream.items) == 1


def test_items_stop_at_a_bad_one_and_a_refusal_voids_them():
    stream = unfence.Stream(list[Order])
    stream.feed('[{"item": "a", "count": 1}, {"item": "b"}, {"item": "c", "count": 3}]')
    assert [item.path for item in stream.items] == [(0,)]
    assert not stream.try_finish()
    assert stream.items == []
