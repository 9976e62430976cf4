"""Patches between `*** Begin Patch` and `*** End Patch`."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise

from unfence.files.formats.hunks import edit_of
from unfence.files.formats.lines import FENCE, Lines, Read
from unfence.files.refusal import Refusal
from unfence.files.steps import Edit, Step

START = r"\*\*\* (?:Begin Patch|(?:Add|Update|Delete) File:)"
_FILE = re.compile(r"\*\*\* (Add|Update|Delete) File:(.*)")
_NUMBERS = re.compile(r"-(\d{1,9})(?:,\d++)? \+[\d,]++ @@")
_MOVE = "*** Move to:"


def read(lines: Lines, first: int, margin: str) -> Read:
    if not lines.inside(first, margin).startswith("*** Begin Patch"):
        raise Refusal("this patch does not begin with *** Begin Patch", "syntax")
    body: list[tuple[int, str]] = []
    for index in range(first + 1, len(lines)):
        line = lines.inside(index, margin)
        if line.startswith("*** End Patch"):
            return _steps(body), index + 1
        if line.lstrip(" \t>").startswith("*** Begin Patch"):
            raise Refusal("this patch does not end with *** End Patch", "syntax")
        if not FENCE.fullmatch(line):
            body.append((lines.starts[index], line))
    raise Refusal("this patch is never closed with *** End Patch", "truncated")


def _steps(body: list[tuple[int, str]]) -> list[Step]:
    heads = [number for number, (_, line) in enumerate(body) if _FILE.match(line)]
    if not heads or any(line.strip() for _, line in body[: heads[0]]):
        raise Refusal("a patch goes on with *** Update File:, *** Add File: or *** Delete File:", "syntax")
    return [_step(*body[head], body[head + 1 : end]) for head, end in pairwise([*heads, len(body)])]


def _step(at: int, head: str, body: list[tuple[int, str]]) -> Step:
    verb, _, path = head.removeprefix("*** ").partition(" File:")
    path = path.strip().removesuffix(" ***")
    while body and not body[-1][1]:
        body.pop()
    if verb == "Add":
        texts = [line for _, line in body if line.rstrip() not in ("@@", "*** End of File")]
        if not all(line[:1] in "+" for line in texts):
            raise Refusal(f"{path} is a new file, so each of its lines must begin with +", "syntax")
        return Step("create", at, path, "".join(f"{line[1:]}\n" for line in texts))
    if verb == "Delete":
        return Step("delete", at, path, edits=_edits(body))
    moves_to = body.pop(0)[1].removeprefix(_MOVE).strip() if body and body[0][1].startswith(_MOVE) else None
    edits = _edits(body)
    if not edits and moves_to is None:
        raise Refusal(f"the update of {path} has no lines", "syntax")
    return Step("edit", at, path, edits=edits, moves_to=moves_to)


def _edits(body: list[tuple[int, str]]) -> list[Edit]:
    edits = []
    hunk: list[str] = []
    under: list[str] = []
    start, number = body[0][0] if body else 0, None
    for at, line in [*body, (0, "@@")]:
        at_end = line.startswith("*** End of File")
        if not (at_end or line.startswith("@@")):
            hunk.append(line)
            continue
        if any(hunk):
            edits.append(replace(edit_of(start, hunk), line=number, under=under, at_end=at_end))
            under = []
        heading = "" if at_end else line[2:].strip()
        numbers = _NUMBERS.match(heading)
        hunk, start, number = [], at, int(numbers[1]) if numbers else None
        if heading and not numbers:
            under.append(heading.removesuffix("@@").strip())
    return edits
