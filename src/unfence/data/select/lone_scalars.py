"""A JSON scalar as the answer: the whole reply, or the whole of a fenced block."""

from __future__ import annotations

from functools import partial

from unfence.data.select.candidate import Candidate
from unfence.data.syntax.escapes import decode
from unfence.data.syntax.faults import Unreadable, cut_in_string
from unfence.data.syntax.place import Place
from unfence.data.syntax.quotes import next_quote
from unfence.data.syntax.tokens import read_scalar
from unfence.data.syntax.untyped import stripped
from unfence.reply.outline import Outline
from unfence.reply.patterns import lazy_regex
from unfence.result import Repair, Span
from unfence.schema.shape import Shape

_OPENS_CONTAINER = lazy_regex(r'\s*+(?:``` ?\w*+\s*+)?[{\[](?P<escaped>[\s\\nrt{\[]*\\")?')
_ESCAPED_JSON = lazy_regex(r'(?>(?:[^"\\]++|\\.)*)(?<=[}\]])')
_MAY_BE_SCALAR = lazy_regex(r"""\s*+(?:["'“‘]|[\w.+-]++\s*+\Z)""")


def sole_scalar(outline: Outline, shape: Shape, *, repair: bool) -> Candidate | None:
    r"""`{\"a\": 1}` is one too: a string that has lost its quotes. Fitting reads the JSON in it."""
    text, opener = outline.text, _OPENS_CONTAINER.match(outline.text)
    if not opener:
        return _scalar(text, whole_content(outline), repair)
    if not (opener["escaped"] and shape.kinds <= {"object", "array", "null"}):
        return None
    span = stripped(text, whole_content(outline))
    if not _ESCAPED_JSON.fullmatch(text, *span):
        return None
    read = partial(decode, text[span.start : span.end], span.start, [], keep_latex=False)
    return Candidate.read_as("escaped_json", span, lambda: (read(), Place(*span)), "")


def fenced_scalars(outline: Outline, *, repair: bool) -> list[Candidate]:
    scalars = (
        _scalar(outline.text, Span(each.start, each.end), repair) for each in outline.blocks if each.closed
    )
    return list(filter(None, scalars))


def whole_content(outline: Outline) -> Span:
    """All that is said, less the fences around it."""
    start = outline.said.start
    block = outline.block_at(start) if outline.text.startswith(("```", "~~~"), start) else None
    is_fenced = block and block.closed and outline.is_whole(block.with_fences)
    return Span(block.start, block.end) if block and is_fenced else outline.said


def _scalar(text: str, span: Span, repair: bool) -> Candidate | None:
    if not _MAY_BE_SCALAR.match(text, *span):
        return None
    span = stripped(text, span)
    candidate, body = Candidate(span, "", Place(*span)), text[span.start : span.end]
    try:
        is_read = _read_string(body, candidate, repair) if body[0] in "\"'“‘" else _read_word(body, candidate)
    except Unreadable as fault:
        fault.offset = max(fault.offset, span.start)
        candidate.fault, is_read = fault, True
    return candidate if is_read else None


def _read_string(body: str, into: Candidate, repair: bool) -> bool:
    (start, end), closer = into.span, next_quote(body, 1, body[0])
    if closer < 0 and body[0] == '"':
        raise cut_in_string(body)
    if closer != len(body) - 1:
        return False
    if body[0] != '"':
        into.repairs.append(Repair("quote_style", start))
    into.place.body = (start + 1, end - 1)
    into.value = decode(body[1:-1], start + 1, into.repairs, keep_latex=repair)
    return True


def _read_word(word: str, into: Candidate) -> bool:
    scalar = read_scalar(word, 0, into.repairs)
    # `2.` may be the start of a number, or of a numbered list.
    if not scalar or scalar[1] < into.size or word.endswith("."):
        return False
    into.value, into.repairs = scalar[0], [Repair(each.name, into.span.start) for each in into.repairs]
    return True


def whole_scalar(text: str, shape: Shape, *, repair: bool) -> Candidate | None:
    return sole_scalar(Outline(text, text), shape, repair=repair)
