"""Tables, points and sections as candidates. Prose is written in these forms too, so JSON comes first."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator

from unfence.data.select.candidate import Candidate
from unfence.data.select.expected import Expected
from unfence.data.select.points import POINT, points
from unfence.data.select.sections import sections
from unfence.data.select.tables import tables
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.reply.outline import Outline
from unfence.result import Span

_LANGUAGES = (None, "text", "markdown", "csv", "tsv")


def with_markdown(
    found: list[Candidate], covered: list[Span], outline: Outline, expected: Expected
) -> list[Candidate]:
    """`found`, and what is written in these notations. `covered`: what the search stepped over, in order."""
    answers = [each for each in found if _is_given_as_answer(each, outline, expected)]
    if answers and "[[ ## " not in outline.text:
        return found
    own = [each for each in _candidates(outline, expected) if _is_outermost(each, covered, outline, expected)]
    own = [each for each in own if not answers or each.is_written_as("field_markers")]
    for each in own:
        _check_against_reply(each, outline)
    starts = [each.span.start for each in own]
    for each in found if own else ():
        holder = own[max(0, bisect_left(starts, each.span.start + 1) - 1)]
        is_inside = holder.span.start <= each.span.start < holder.span.end
        # Between cell borders or markers, a value is surely a part. In prose it may be the real answer.
        if not (is_inside and holder.is_written_as("table", "csv", "field_markers")):
            each.stands_alone &= not is_inside
            each.labelled = False
            own.append(each)
    return own or found


def _candidates(outline: Outline, expected: Expected) -> Iterator[Candidate]:
    item = expected.wanted.item(0)
    if any(shape.fields for shape in item.shapes):
        yield from tables(outline, item)
    elif not item.takes("any", "array", "object"):
        yield from points(outline, expected)
    elif any(shape.fields for shape in expected.wanted.shapes):
        yield from sections(outline, expected)


def _is_given_as_answer(found: Candidate, outline: Outline, expected: Expected) -> bool:
    is_in_point = found.labelled and POINT.match(outline.line_before(found.span.start))
    is_set_apart = found.stands_alone or (found.labelled and not is_in_point)
    return is_set_apart and not found.in_aside and found.resembles(expected, outline.text)


def _is_outermost(found: Candidate, covered: list[Span], outline: Outline, expected: Expected) -> bool:
    start = found.span.start
    block, element, index = outline.block_at(start), outline.element_at(start), bisect_left(covered, (start,))
    if (block and block.language not in _LANGUAGES) or (element and not expected.is_answer_label(element)):
        return False
    return not (index and start < covered[index - 1].end)


def _check_against_reply(found: Candidate, outline: Outline) -> None:
    (start, end), block = found.span, outline.block_at(found.span.start)
    if outline.reply[start:end] != outline.text[start:end]:
        found.fault = Unreadable(
            start, "a marker of the chat template stands in the answer; write it as JSON"
        )
    elif block and not (block.closed or outline.finished):
        found.fault = Cut(block.end)
    found.open_ended &= not (block and block.closed)
