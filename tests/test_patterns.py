import re
from pathlib import Path

import unfence

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_no_group_repeats_possessively():
    """Python before 3.11.5, which Debian 12 has, misreads that. `(?>(?:a|b)*)` means the same."""
    places = [
        f"{path}:{number}"
        for path in Path(unfence.__file__).parent.rglob("*.py")
        for number, line in enumerate(path.read_text("utf-8").split("\n"), 1)
        if POSSESSIVE_GROUP.search(line)
    ]
    assert places == []
