"""The lines of a hunk, which diffs and patch envelopes share."""

from __future__ import annotations

import re
from collections.abc import Sequence

from unfence.files.steps import Edit

HEADER = re.compile(
    r"""@@[ ]? (?: -(?P<line>\d{1,9}) (?:,(?P<old>\d{1,9}))? [ ]\+\d++ (?:,(?P<new>\d{1,9}))? )?
        (?:[^@]*+@@(?!\s*+$))? (?P<heading>.*)  # `@@ -4,2 +4,3 @@ def f():`, `@@ ... @@`, `@@ def f():`
    """,
    re.VERBOSE,
)
_BOM = re.compile(r"(?<=^[ +-])\ufeff", re.MULTILINE)
_NO_NEWLINE = "\\ No newline"


def edit_of(at: int, hunk: list[str], headers: Sequence[str] = ()) -> Edit:
    """A line without a sign is taken as context, which is safe since it must be in the file."""
    old: list[str] = []
    new: list[str | int] = []
    final_newline = None
    hunk = _BOM.sub("", "\n".join(hunk)).rstrip("\n").split("\n") if any(hunk) else []
    for line, above in zip(hunk, ["", *hunk], strict=False):
        if line.startswith(_NO_NEWLINE):
            final_newline = above.startswith("-") and final_newline is None
        elif line.startswith("+"):
            new.append(line[1:])
        elif line.startswith("-"):
            old.append(line[1:])
        else:
            new.append(len(old))
            old.append(line.removeprefix(" "))
    lacks_a_space = any(line[:1] not in " +-\\" for line in hunk)
    repairs = ["context_without_space"] * lacks_a_space
    return Edit(at, old, new, *_signs(headers), final_newline=final_newline, repairs=repairs)


def _signs(headers: Sequence[str]) -> tuple[int | None, list[str]]:
    """The line number and the headings."""
    read = list(filter(None, map(HEADER.match, headers)))
    headings = (header["heading"].strip().removesuffix("@@").strip() for header in read)
    number = next((int(header["line"]) for header in read if header["line"]), None)
    return number, [heading for heading in headings if heading.strip(".")]
