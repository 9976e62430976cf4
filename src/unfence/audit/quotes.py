"""Where the code that a finding quotes stands in its file."""

from __future__ import annotations

import json
import re

from unfence import Span, blocks, try_parse
from unfence.audit.findings import Claim, Finding
from unfence.audit.parts import Part

_NAME = re.compile(r"\w{3,}")


def located(claim: Claim, part: Part, whole: Part) -> Finding:
    """The part that the model saw is searched first, and then the rest of its file."""
    line = last_line = None
    for place in dict.fromkeys((part, whole)):
        if span := _span(claim, place.text):
            line, last_line = (
                place.start_line + place.text.count("\n", 0, at) for at in (span.start, span.end - 1)
            )
            break
    return Finding(part.file, part.start_line, part.end_line, **dict(claim), line=line, last_line=last_line)


def _span(claim: Claim, text: str) -> Span | None:
    # A lone bracket stands in any file.
    if not claim.code or not re.search(r"\w", claim.code):
        return None
    # The same line may stand in several functions, so the search starts at the one that is named.
    names = (re.search(rf"\b{name}\s*\(", text) for name in _NAME.findall(claim.location)[:10])
    named = next((text.rfind("\n", 0, found.start()) + 1 for found in names if found), 0)
    for quote in dict.fromkeys([claim.code, *(block.text for block in blocks(claim.code)[:1])]):
        for start in dict.fromkeys((named, 0)):
            evidence = try_parse(json.dumps([quote]), repair=False, source=text[start:]).evidence.get((0,))
            if evidence and evidence.source:
                return Span(start + evidence.source.start, start + evidence.source.end)
    return None
