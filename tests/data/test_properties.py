import json
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from json_faults import FRAMES, PIECES, carelessly, containers, texts
from pydantic import BaseModel

import unfence
from unfence.targets.data import DataTarget
from unfence.targets.protocol import NOT_QUICK

frames = st.sampled_from(FRAMES)
noise = st.lists(st.sampled_from([*PIECES, '{"a": 1}', "[1, 2]", "\0", "\ud800", '"a":']), max_size=12).map(
    "".join
)
TARGETS = [
    None,
    list[int],
    dict[str, int],
    bool,
    {"type": "object", "properties": {"a": {"type": "integer"}}},
]


def same(first, second):
    return json.dumps(first) == json.dumps(second)


@given(containers, frames, st.sampled_from([None, 2]), st.booleans())
def test_valid_json_round_trips(value, frame, indent, ascii_only):
    result = unfence.try_parse(frame.format(json.dumps(value, indent=indent, ensure_ascii=ascii_only)))
    assert same(result.value, value)
    assert result.repairs == ()


@settings(max_examples=300)
@given(containers, frames, st.randoms(use_true_random=False))
def test_faulty_json_comes_back_equal_or_is_refused(value, frame, random):
    result = unfence.try_parse(frame.format(carelessly(value, random)))
    assert not result.ok or same(result.value, value)


@given(containers, st.sampled_from(["", "```json\n", "Here it is:\n"]), st.sampled_from([None, 2]))
def test_no_proper_prefix_is_accepted(value, lead, indent):
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    assert [text[:end] for end in range(len(text)) if unfence.try_parse(lead + text[:end]).ok] == []


class Row(BaseModel):
    a: int = 0
    b: str = ""
    c: list[list[str]] = []


# As they are written between quotes: raw line breaks, LaTeX, paths and escapes.
BODY_PIECES = [
    *"ab (),:]}'#\n\t",
    r"\n",
    r"\"",
    r"\\",
    r"\pi",
    r"\times",
    r"\neq ",
    r"\text{a}",
    r"\tan ",
    "$",
    r"C:\Users\tom",
    r"\u00e9",
    r"\xa0",
]
written = st.lists(st.sampled_from(BODY_PIECES), max_size=4).map(lambda pieces: f'"{"".join(pieces)}"')
pairs = st.builds(str.format, st.sampled_from(["[{}, {}]", "[{}, {}]", "({}, {})"]), written, written)
rows = st.builds('{{"a": {}, "b": {},\n "c": [{}]}}'.format, st.integers(), written, pairs)
ANSWERS = st.one_of(
    st.tuples(rows, st.sampled_from([Row, Row.model_json_schema()])),
    st.tuples(rows.map("[{}]".format), st.just(list[Row])),
    st.tuples(st.lists(st.integers(), max_size=2).map(json.dumps), st.just(list[int])),
    st.tuples(st.dictionaries(texts, st.integers(), max_size=2).map(json.dumps), st.just(dict[str, int])),
)
PROSE = [
    "",
    "Here it is.",
    "Here is what you asked for:",
    "결과입니다.",
    "Step 1: add",
    "x[0] or {x}",
    "a < b",
]
TRICKY = [
    "b: |",
    "a: 1",
    "B: x\nA: 2",
    "<b>",
    "</b>",
    "So:",
    "```js\nf(",
    '{"a": 1}',
    "[1]",
    "x: 1\ny: 2",
    "...",
    "Never send this:",
    "Wait, no.",
    "- x\n- y",
    "| a | b |\n|-|-|\n| 1 | x |\n| 2 | y |",
]
prose = st.one_of(st.sampled_from(PROSE * 8 + TRICKY), st.sampled_from(PROSE), st.sampled_from(PROSE), noise)
layouts = st.sampled_from(["{}\n{}\n{}", "{}\n```json\n{}\n```\n{}", "{}\r\n```\r\n{}\r\n```\r\n{}"])


def outcomes(reply, target):
    try:
        value = repr(unfence.parse(reply, target))
    except unfence.ReplyError as error:
        value = error.kind
    return value, [unfence.try_parse(reply, target, source=source).to_dict() for source in (None, reply)]


def assert_both_ways_agree(reply, target):
    with mock.patch.object(DataTarget, "read_quickly", return_value=NOT_QUICK):
        long_way = outcomes(reply, target)
    assert outcomes(reply, target) == long_way


@pytest.mark.parametrize("lead", ["", "```json\n"])
def test_a_long_reply_is_truncated_wherever_it_is_cut(lead):
    last = {"a": -1.5e30, "b": 'é "😀" \\', "c": [True, None, {}]}
    whole = json.dumps({"rows": [{"a": n, "b": "x"} for n in range(60)] + [last]})
    for end in range(len(whole) - len(json.dumps(last)) - 5, len(whole)):
        assert unfence.try_parse(lead + whole[:end]).error.kind == "truncated", whole[:end][-30:]


def test_an_escaped_backslash_ends_a_command_on_the_fast_path_too():
    assert unfence.parse(r'["\neq\\pi^2"]') == [r"\neq\pi^2"]


def test_the_fast_path_agrees_with_the_long_way_for_a_target():
    taken = []

    @settings(max_examples=300)
    @given(layouts, prose, ANSWERS, prose)
    def agrees(layout, before, answer, after):
        reply, target = layout.format(before, answer[0], after), answer[1]
        assert_both_ways_agree(reply, target)
        taken.append(
            unfence.prepare(target).read_quickly(reply, None, unfence.Limits(), None) is not NOT_QUICK
        )

    agrees()
    assert sum(taken) >= len(taken) / 2


@given(noise, containers, noise, st.sampled_from(TARGETS))
def test_the_fast_path_agrees_with_the_long_way_among_noise(before, value, after, target):
    assert_both_ways_agree(f"{before}\n{json.dumps(value)}\n{after}", target)


@settings(max_examples=300)
@given(noise, st.sampled_from(TARGETS))
def test_any_text_gives_a_value_or_printable_feedback(reply, target):
    result = unfence.try_parse(reply, target)
    assert json.dumps(result.to_dict(), ensure_ascii=False).encode()
    assert result.ok or result.error.feedback.encode()


@settings(max_examples=200)
@given(containers, frames, st.randoms(use_true_random=False))
def test_any_chunking_streams_to_the_same_result(value, frame, random):
    reply = frame.format(carelessly(value, random))
    stream = unfence.Stream()
    pos = 0
    while pos < len(reply):
        end = pos + random.randint(1, 7)
        stream.feed(reply[pos:end])
        pos = end
    assert stream.try_finish().to_dict() == unfence.try_parse(reply).to_dict()


@given(containers, frames, st.integers(1, 5))
def test_the_partial_value_ends_as_the_whole_value(value, frame, size):
    reply = frame.format(json.dumps(value))
    stream = unfence.Stream()
    for pos in range(0, len(reply), size):
        stream.feed(reply[pos : pos + size])
    assert same(stream.partial, value)
