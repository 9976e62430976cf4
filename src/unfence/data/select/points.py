"""Points are a list of strings, numbers or options if they are the whole reply, or offered as the answer.

Beside any other words they could be a list of excuses.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from unfence.data.select.candidate import Candidate
from unfence.data.select.expected import Expected
from unfence.data.select.lone_scalars import whole_content
from unfence.data.syntax import elision
from unfence.data.syntax.faults import Unreadable
from unfence.data.syntax.place import Place
from unfence.data.syntax.untyped import POINT, Wanted, read_text, stripped
from unfence.reply.outline import Outline
from unfence.reply.patterns import lazy_regex
from unfence.result import Span

_MORE_OF_POINT = lazy_regex(r"\n(?:\s*\n)?[ \t]++\S|\n\S")
_QUOTED = lazy_regex(r'"([^"\\\n]*+)"')
_QUOTED_ITEMS = lazy_regex(rf"\s*+{_QUOTED.pattern}(?>(?:,\s*+{_QUOTED.pattern})+)\s*+")


def points(outline: Outline, expected: Expected) -> Iterator[Candidate]:
    text, wanted = outline.text, expected.wanted
    if _QUOTED_ITEMS.fullmatch(text, *(whole := whole_content(outline))):
        items = [Span(*each.span(1)) for each in _QUOTED.finditer(text, *whole)]
        yield _candidate("missing_brackets", stripped(text, whole), partial(_read_items, text, items, wanted))
    lines = list(POINT.finditer(text))
    # One point may as well say that there are none.
    if len(lines) > 1 and is_offered(
        span := Span(lines[0].end("indent"), lines[-1].end()), outline, expected
    ):
        block = outline.block_at(span.start)
        within = text[: block.end] if block else text
        yield _candidate("points", stripped(text, span), partial(read_points, within, lines, wanted))


def is_offered(span: Span, outline: Outline, expected: Expected) -> bool:
    """It is the whole reply, or follows a label for the answer or words that offer it."""
    before = outline.before(span)
    label = before.last_sentence.strip("#*:： ")
    is_named = expected.is_answer_label(label) or expected.wanted.names(label)
    return outline.is_whole(span) or is_named or before.says("offer")


def read_points(text: str, lines: list[re.Match[str]], wanted: Wanted) -> tuple[Any, Place]:
    """`lines`: matches of `POINT`, which must be one flat list with a line for each item."""
    for index, line in enumerate(lines):
        is_alike = line.group("indent", "bullet") == lines[0].group("indent", "bullet")
        is_next = line["bullet"] or int(line["number"]) in (index + 1, int(lines[0]["number"] == "1"))
        if not (is_alike and is_next) or (index and text[lines[index - 1].end() : line.start()].strip()):
            raise Unreadable(line.start(), "these points are not one flat list; write the list as JSON")
    if more := _MORE_OF_POINT.match(text, lines[-1].end()):
        raise Unreadable(more.end() - 1, "this may be more of the last point; write the list as JSON")
    return _read_items(text, [Span(*line.span("text")) for line in lines], wanted)


def _read_items(text: str, spans: list[Span], wanted: Wanted) -> tuple[Any, Place]:
    items = [read_text(text, span, wanted.item(index)) for index, span in enumerate(spans)]
    elision.check_last_item(str(items[-1][0]).strip("()"), spans[-1].start)
    return [value for value, _ in items], Place(spans[0].start, spans[-1].end, [place for _, place in items])


def _candidate(notation: str, span: Span, read: partial[tuple[Any, Place]]) -> Candidate:
    candidate = Candidate.read_as(notation, span, read, [""])
    candidate.open_ended = True
    return candidate
