"""Where the code that a finding quotes stands in its file."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from unfence import blocks, try_parse
from unfence.audit.findings import Claim, Finding
from unfence.audit.parts import Part
from unfence.audit.suppression import is_ignored

_WORD = re.compile(r"\w+")


def located(claim: Claim, part: Part, whole: Part) -> Finding:
    """The part that the model saw is searched first, and then the rest of its file."""
    finding = Finding(part.file, part.start_line, part.end_line, **dict(claim))
    lines = whole.text.split("\n")
    for place in dict.fromkeys((part, whole)):
        for line, last_line in _places(claim, place):
            finding = replace(finding, line=line, last_line=last_line)
            # A comment on one copy of a line must not accept the flaw in another.
            if not is_ignored(finding, lines):
                return finding
        if finding.verified:
            break
    return finding


def _places(claim: Claim, part: Part) -> Iterator[tuple[int, int]]:
    """The first and last line of the quote in the function that is named, or else of each of its copies."""
    # A lone bracket stands in any file.
    if not claim.code or not _WORD.search(claim.code):
        return
    named = _start_of_function(claim, part.text)
    for quote in dict.fromkeys([claim.code, *(block.text for block in blocks(claim.code)[:1])]):
        if named is not None and (first := next(_copies(quote, part, named), None)):
            yield first
            return
        yield from _copies(quote, part, 0)


def _start_of_function(claim: Claim, text: str) -> int | None:
    names = _WORD.findall(claim.location)[:10]
    quoted = set(_WORD.findall(claim.code or ""))
    definitions = [rf"\b(?:def|fn|func|function) +{name}\b" for name in names]
    # Not every language has a keyword. A name that the quote holds says nothing about which copy is meant.
    others = [rf"\b{name}\s*\(" for name in names if len(name) > 2 and name not in quoted]
    matches = (re.search(pattern, text) for pattern in definitions + others)
    return next((text.rfind("\n", 0, found.start()) + 1 for found in matches if found), None)


def _copies(quote: str, part: Part, start: int) -> Iterator[tuple[int, int]]:
    while True:
        evidence = try_parse(json.dumps([quote]), repair=False, source=part.text[start:]).evidence.get((0,))
        if not (evidence and evidence.source):
            return
        first, start = start + evidence.source.start, start + evidence.source.end
        yield (
            part.start_line + part.text.count("\n", 0, first),
            part.start_line + part.text.count("\n", 0, start - 1),
        )
