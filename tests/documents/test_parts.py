from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unfence.documents.parts import smaller, split


@settings(max_examples=40, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 700), st.sampled_from(["\n", "\n\n", ". ", "。", " "])), min_size=1))
def test_parts_overlap_and_cover_the_text(pieces):
    text = "".join("x" * size + end for size, end in pieces)
    parts = list(split(text, 500))
    assert (parts[0].start, parts[-1].end) == (0, len(text))
    assert all(end - start <= 500 for start, end in parts)
    assert all(left.end - right.start >= 50 for left, right in pairwise(parts))


@pytest.mark.parametrize(
    "unit",
    [
        "One line.\nAnd a second. It ends here.\n\n",
        "A line that is\nwrapped early.\n",
        "One of many sentences on a line. ",
        "这是一句话，后面还有半句。",
        "    function f() {\n        a();\n\n        b();\n    }\n\n",
    ],
)
def test_a_cut_falls_at_the_best_break(unit):
    parts = list(split(unit * 400, 1000))
    assert len(parts) > 3
    assert all(start % len(unit) == end % len(unit) == 0 for start, end in parts)


def test_a_part_is_cut_smaller_down_to_a_limit():
    text = "word " * 1000
    first, *_, last = smaller(text, part := list(split(text, 2000))[1])
    assert (first.start, last.end) == part
    assert smaller(text, next(split(text, 500))) == []
