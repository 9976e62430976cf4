"""Patches between `*** Begin Patch` and `*** End Patch`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from unfence.files.formats.hunks import edit_of
from unfence.files.formats.lines import FENCE, Lines, Read
from unfence.files.refusal import Refusal
from unfence.files.steps import Edit, Step

START = r"\*\*\* (?:Begin Patch|(?:Add|Update|Delete) File:)"
_FILE = re.compile(r"\*\*\* (Add|Update|Delete) File:(.*)")
_MOVE = "*** Move to:"
_END_OF_FILE = "*** End of File"


def read(lines: Lines, first: int, margin: str) -> Read:
    if not lines.inside(first, margin).startswith("*** Begin Patch"):
        raise Refusal("this patch does not begin with *** Begin Patch", "syntax")
    for index in range(first + 1, len(lines)):
        line = lines.inside(index, margin)
        if line.startswith("*** End Patch"):
            return _steps(lines, first, index, margin), index + 1
        if line.lstrip(" \t>").startswith("*** Begin Patch"):
            raise Refusal("this patch does not end with *** End Patch", "syntax")
    if not lines.finished:
        raise Refusal("this patch is never closed with *** End Patch", "truncated")
    fence = lines.fence_above(first, margin)
    end = next(
        (at for at in range(first, len(lines)) if fence and lines.inside(at, margin) == fence), len(lines)
    )
    *steps, last = _steps(lines, first, end, margin)
    return [*steps, replace(last, repairs=["unclosed_patch"])], end


def _steps(lines: Lines, first: int, end: int, margin: str) -> list[Step]:
    body = [(lines.starts[at], lines.inside(at, margin)) for at in range(first + 1, end)]
    body = [(at, line) for at, line in body if not FENCE.fullmatch(line)]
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
        return Step("create", at, path, _new_text(path, body))
    if verb == "Delete":
        return Step("delete", at, path, edits=_edits(body))
    moves_to = body.pop(0)[1].removeprefix(_MOVE).strip() if body and body[0][1].startswith(_MOVE) else None
    edits = _edits(body)
    if not edits and moves_to is None:
        raise Refusal(f"the update of {path} has no lines", "syntax")
    return Step("edit", at, path, edits=edits, moves_to=moves_to)


def _new_text(path: str, body: list[tuple[int, str]]) -> str:
    texts = [line for _, line in body if line.rstrip() not in ("@@", _END_OF_FILE)]
    if not all(line[:1] in "+" for line in texts):
        raise Refusal(f"{path} is a new file, so each of its lines must begin with +", "syntax")
    return "".join(f"{line[1:]}\n" for line in texts)


def _edits(body: list[tuple[int, str]]) -> list[Edit]:
    edits: list[Edit] = []
    hunk: list[str] = []
    headers: list[str] = []
    start = body[0][0] if body else 0
    for at, line in [*body, (0, "@@")]:
        if not line.startswith(("@@", _END_OF_FILE)):
            hunk.append(line)
            continue
        if any(hunk):
            edit = edit_of(start, hunk, headers)
            at_end = line.startswith(_END_OF_FILE) or _is_appended(edit)
            edits.append(replace(edit, at_end=at_end, in_order=bool(edits)))
            headers = []
        hunk, start = [], at
        headers.append(line)
    return list(_counted(edits))


def _counted(edits: list[Edit]) -> Iterator[Edit]:
    left = Counter((*edit.under, *edit.old) for edit in edits)
    for edit in edits:
        yield replace(edit, times=left[key := (*edit.under, *edit.old)])
        left[key] -= 1


def _is_appended(edit: Edit) -> bool:
    """Here, lines with no sign of their place go to the end. Indented ones belong inside something."""
    first = next(filter(str.strip, edit.new_lines), "")
    return not (edit.old or edit.under or edit.line is not None or first[:1].isspace())
