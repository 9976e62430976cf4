import json
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st
from json_faults import FRAMES, PIECES, carelessly, containers

import unfence
from unfence.data import fast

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


@settings(max_examples=300)
@given(noise, containers, noise, st.sampled_from(TARGETS))
def test_the_fast_path_agrees_with_the_long_way(before, value, after, target):
    reply = f"{before}\n{json.dumps(value)}\n{after}"
    with mock.patch.object(fast, "read_clean", return_value=None):
        long_way = unfence.try_parse(reply, target).to_dict()
    assert unfence.try_parse(reply, target).to_dict() == long_way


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
