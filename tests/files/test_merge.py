import re
from pathlib import Path

import pytest

import unfence
from unfence import Files


def merge(path, before, *parts, **options):
    reply = "".join(f"**{path}**\n```\n{part}\n```\n" for part in parts)
    return unfence.try_parse(reply, Files({path: before}, merge=True, **options))


def versions(marked):
    lines = [f"{line}\n" for line in marked.split("\n")]
    return (
        "".join(line.removeprefix(own) for line in lines if line[0] != other) for own, other in ("-+", "+-")
    )


CASES = re.findall(
    r"===== (\S+) ?(.*)\n((?s:.+?))\n~~~~~ the part\n((?s:.+?))\n(?=\n=====|\Z)",
    Path(__file__).with_name("merges.txt").read_text(encoding="utf-8"),
)
MERGES = [(path, marked, part) for path, words, marked, part in CASES if not words]
REFUSALS = [(path, marked, part, words) for path, words, marked, part in CASES if words]


@pytest.mark.parametrize(("path", "marked", "part"), MERGES)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_part_changes_only_what_it_names(path, marked, part, saved):
    before, after = map(saved, versions(marked))
    assert merge(path, before, part).value == {path: after}


@pytest.mark.parametrize(("path", "marked", "part", "words"), REFUSALS)
def test_what_cannot_be_merged_is_refused(path, marked, part, words):
    before, _ = versions(marked)
    assert words in merge(path, before, part).error.feedback


def test_each_line_keeps_its_own_end():
    assert merge(".env", "A=1\r\nB=1\nC=1", "B=2\nD=1").value == {".env": "A=1\r\nB=2\nC=1\nD=1"}


def test_several_parts_for_one_file():
    assert merge(".env", "A=1\nB=1\n", "A=1", "A=2", "C=1").value == {".env": "A=2\nB=1\nC=1\n"}
    assert "two versions" in merge(".env", "A=1\nB=1\n", "A=2", "A=3").error.feedback


def test_a_dropped_comment_is_a_repair():
    assert [each.name for each in merge(".env", "A=1\n", "# ...\nB=1").repairs] == ["dropped_comment"]


def test_allow_removal_lets_a_list_be_replaced():
    assert merge("a.yml", "a: [1]\nb: 2\n", "a: [3]", allow_removal=True).value == {"a.yml": "a: [3]\nb: 2\n"}
