"""A scalar as the answer: the whole reply, the whole of a fenced block, or a label alone on the last line."""

from __future__ import annotations

import re

from unfence.data.coerce.scalars import convert, fits
from unfence.data.select.candidate import Candidate
from unfence.data.syntax.escapes import decode
from unfence.data.syntax.faults import Unreadable, cut_in_string
from unfence.data.syntax.place import Place
from unfence.data.syntax.quotes import next_quote
from unfence.data.syntax.tokens import read_scalar
from unfence.reply import phrases
from unfence.reply.fences import fenced_blocks
from unfence.reply.outline import Outline
from unfence.result import Repair, Span
from unfence.schema.shape import Shape

_LONGEST_LABEL = 200
_DECORATION = re.compile(r"(?>(?:[*_`\"'“‘]|#++ )*)\s*+(.*?)[\s*_`\"'”’.!。]*")
_LINE = re.compile(r"(?m)^[^\S\n]*+(?P<bullet>(?:[-*•]|\d++[.)]) ++(?=\S))?(?P<body>[^\n]++)")
_KEY = re.compile(r"(?m)^[^\n:：]++[:：]\**+")
_LINE_END = re.compile(r"[^\S\n]*+(?P<bullet>)(?P<body>[^\n]++)")
_TAG = re.compile(r"</\w|\A<\w++>.")
_OPENS_OBJECT = re.compile(r"\s*+(?:``` ?\w*+\s*+)?\{")
_ONE_WORD = re.compile(r"[\w.+-]++")
_LABELLED_KINDS = ("enum", "boolean", "integer", "number", "decimal")
_SCALAR_START = frozenset("\"'“‘-+.0123456789tfnTFN`~")


def whole_scalar(text: str, shape: Shape, *, repair: bool) -> Candidate | None:
    if _OPENS_OBJECT.match(text):
        return None
    body = text.strip()
    takes_label = not shape.kinds.isdisjoint(_LABELLED_KINDS)
    if not body or not (takes_label or body[0] in _SCALAR_START):
        return None
    start = text.index(body[0])
    if body.startswith(("```", "~~~")):
        found = fenced_blocks(text)
        if len(found) != 1 or not found[0].closed or text[found[0].end :].strip("`~ \t\r\n"):
            return None
        body = found[0].text.strip()
        start = text.find(body, found[0].start)
        if not body or start < 0:
            return None
    return _scalar(body, start, repair) or (_label(body, start, shape) if takes_label else None)


def fenced_scalars(outline: Outline, *, repair: bool) -> list[Candidate]:
    """For a target that takes a scalar: the blocks among prose that hold one and nothing else."""
    bodies = [(block.text.strip(), block.start) for block in outline.blocks if block.closed]
    found = (
        _scalar(body, max(start, outline.text.find(body, start)), repair) for body, start in bodies if body
    )
    return [candidate for candidate in found if candidate]


def labels_on_lines(text: str, shape: Shape) -> list[Candidate]:
    """If the last line is a label, every line that is one: a list of the options chooses none of them."""
    if shape.kinds.isdisjoint(_LABELLED_KINDS):
        return []
    last_start = text.rstrip().rfind("\n") + 1
    if not last_start or text.count("```") % 2 or not _label_line(_LINE.match(text, last_start), shape):
        return []
    labels = [label for line in _LINE.finditer(text) if (label := _label_line(line, shape))]
    # Under a key of its own it is one field among others: `Rating: 4`, `Confidence:`, `5`.
    above = text[:last_start].rstrip("* \t\r\n")
    key = above[above.rfind("\n") + 1 : -1].strip("#* ")
    if above.endswith((":", "：")) and not phrases.pattern("answer_label").fullmatch(key):
        fields = (_label_line(_LINE_END.match(text, each.end()), shape) for each in _KEY.finditer(above))
        labels += [each for each in fields if each and each.value.casefold() != labels[-1].value.casefold()]
    return labels


def later_scalars(chosen: Candidate, text: str, shape: Shape) -> list[Candidate]:
    """The first number or option in the prose after a scalar answer that is not that answer."""
    options = [option for each in shape.alternatives for option in each.options if isinstance(option, str)]
    words = [re.escape(option) for option in sorted(options, key=len, reverse=True) if option]
    words += ["true", "false"] * ("boolean" in shape.kinds)
    words += [r"-?[0-9]++(?:[.,][0-9]++)?"] * (not shape.kinds.isdisjoint(("integer", "number", "decimal")))
    own = {str(chosen.value).casefold(), text[chosen.place.start : chosen.place.end].casefold()}
    # Only ASCII letters bound a word, since other scripts attach particles or use no spaces.
    pattern = re.compile(rf"(?i)(?<![a-z0-9_])(?:{'|'.join(words) or '(?!)'})(?![a-z0-9_])")
    other = next(
        (each for each in pattern.finditer(text, chosen.span.end) if each[0].casefold() not in own), None
    )
    return [Candidate(Span(*other.span()), other[0], Place(*other.span()))] if other else []


def _label_line(line: re.Match[str] | None, shape: Shape) -> Candidate | None:
    label = line and _label(line["body"].rstrip(), line.start("body"), shape)
    if not (line and label):
        return None
    # `- 5` may be a negative number, and `5.` the start of a numbered list.
    if label.value[-1].isdigit() and (line["bullet"] or line["body"].rstrip().endswith(".")):
        label.fault = Unreadable(line.start("body"), "write the number alone")
    scalars = (each for each in shape.alternatives if each.kind in _LABELLED_KINDS)
    is_label = any(fits(label.value, each) or convert(label.value, label.value, each) for each in scalars)
    return label if is_label else None


def _scalar(body: str, start: int, repair: bool) -> Candidate | None:
    span = Span(start, start + len(body))
    candidate = Candidate(span, "", Place(*span))
    try:
        if body[0] in "\"'“‘":
            end = next_quote(body, 1, body[0])
            if end < 0 and body[0] == '"':
                raise cut_in_string(body)
            if end != len(body) - 1:
                return None
            if body[0] != '"':
                candidate.repairs.append(Repair("quote_style", start))
            candidate.place.body = (start + 1, span.end - 1)
            candidate.value = decode(body[1:-1], start + 1, candidate.repairs, keep_latex=repair)
            return candidate
        if not _ONE_WORD.fullmatch(body):
            return None
        repairs: list[Repair] = []
        scalar = read_scalar(body, 0, repairs)
    except Unreadable as fault:
        fault.offset = max(fault.offset, start)
        candidate.fault = fault
        return candidate
    # `2.` may be the start of a number, or of a numbered list.
    if scalar is None or scalar[1] < len(body) or body.endswith("."):
        return None
    candidate.value = scalar[0]
    candidate.repairs += [Repair(each.name, start) for each in repairs]
    return candidate


def _label(body: str, start: int, shape: Shape) -> Candidate | None:
    """`High.` or `**yes**`. Fitting decides whether it is one of the target's."""
    if len(body) > _LONGEST_LABEL or body.startswith(("{", "[")) or _TAG.search(body) or body.endswith(".."):
        return None
    as_written = any(each.kind == "enum" and fits(body, each) for each in shape.alternatives)
    match = re.fullmatch("(.*)", body) if as_written else _DECORATION.fullmatch(body)
    if match is None or not match[1] or any(bracket in match[1] for bracket in "{[" * (not as_written)):
        return None
    span = Span(start + match.start(1), start + match.end(1))
    return Candidate(span, match[1], Place(*span), [Repair("label", span.start)])
