"""Tables, points and sections as candidates. Prose is written in these forms too, so JSON comes first."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator

from unfence.data.select.candidate import Candidate, is_inside
from unfence.data.select.expected import Expected
from unfence.data.select.points import points
from unfence.data.select.sections import sections
from unfence.data.select.tables import tables
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.reply import phrases
from unfence.reply.outline import Outline
from unfence.result import Span

_LANGUAGES = (None, "text", "markdown", "csv", "tsv")


def with_markdown(
    others: list[Candidate], covered: list[Span], outline: Outline, expected: Expected, has_answer: bool
) -> list[Candidate]:
    """`others`, and what stands in these notations. `covered`: what the search stepped over, in order."""
    own = [
        _checked(each, outline)
        for each in _candidates(outline, expected)
        if _is_outermost(each, covered, outline, expected)
        if not has_answer or each.is_written_as("field_markers")
    ]
    return own + list(_beside(own, others)) if own else others


def _beside(own: list[Candidate], others: list[Candidate]) -> Iterator[Candidate]:
    """Between cell borders or markers, a value is surely a part. In prose it may be the real answer."""
    for each in others:
        holder = own[max(0, bisect_right(own, each.span.start, key=lambda one: one.span.start) - 1)]
        is_held = holder.span.start <= each.span.start < holder.span.end
        if not (is_held and holder.is_written_as("table", "csv", "field_markers")):
            each.stands_alone &= not is_held
            each.labelled = False
            yield each


def _candidates(outline: Outline, expected: Expected) -> Iterator[Candidate]:
    item = expected.wanted.item(0)
    if item.has_fields:
        yield from tables(outline, item)
    elif not item.takes("any", "array", "object"):
        yield from points(outline, expected)
    elif expected.wanted.has_fields:
        yield from sections(outline, expected)


def _is_outermost(candidate: Candidate, covered: list[Span], outline: Outline, expected: Expected) -> bool:
    start = candidate.span.start
    block, element = outline.block_at(start), outline.element_at(start)
    if (block and block.language not in _LANGUAGES) or (element and not expected.is_answer_label(element)):
        return False
    return not is_inside(start, covered)


def _checked(candidate: Candidate, outline: Outline) -> Candidate:
    (start, end), block = candidate.span, outline.block_at(candidate.span.start)
    if outline.reply[start:end] != outline.text[start:end]:
        candidate.fault = Unreadable(start, "a template's marker stands in the answer; write it as JSON")
    elif _is_excused(candidate.span, outline):
        message = "the words beside this speak against it; give the answer alone"
        candidate.fault = Unreadable(start, message, "no_answer")
    elif block and not (block.closed or outline.finished):
        candidate.fault = Cut(block.end)
    candidate.open_ended &= not (block and block.closed)
    return candidate


def _is_excused(span: Span, outline: Outline) -> bool:
    """Known words beside it say that the model failed, or has second thoughts."""
    remark = outline.after(span).first_sentence
    words = " ".join([*outline.before(span).last_sentences, remark])
    return phrases.says("failure", words) or phrases.pattern("second_thought").match(remark) is not None
