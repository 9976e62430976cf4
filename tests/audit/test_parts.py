from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from unfence.audit.parts import Part, split


@given(
    st.lists(st.tuples(st.integers(0, 300), st.sampled_from(["\n", "\n\n", "\n\n  def ", " "])), min_size=1)
)
def test_parts_overlap_cover_the_file_and_know_their_lines(pieces):
    fresh = map(chr, range(0x10000, 0x100000))  # No character twice, so a part is found in one place.
    text = "".join("".join(next(fresh) for _ in range(size + 1)) + end for size, end in pieces)
    spans = []
    for part in split(Part("f", 1, text), 500):
        start = text.index(part.text)
        spans.append((start, end := start + len(part.text)))
        assert len(part.text) <= 500
        assert (part.start_line, part.end_line) == tuple(text[:at].count("\n") + 1 for at in (start, end - 1))
    assert (spans[0][0], spans[-1][1]) == (0, len(text))
    assert all(left[1] - right[0] >= 50 for left, right in pairwise(spans))


def test_cuts_fall_before_definitions():
    methods = "".join(f"    function f{n}() {{\n        a();\n\n        b();\n    }}\n\n" for n in range(90))
    _, *others = split(Part("f.sol", 1, f"contract C {{\n{methods}}}\n"), 1000)
    assert len(others) > 3
    assert all(part.text.startswith("    function") and part.text.rstrip().endswith("}") for part in others)
