"""Finds the candidates in one walk through the reply: its outermost values, whole or broken.

The walk steps over blocks of other languages, comments, elements and YAML, so what stands inside one of those
is never a candidate. YAML and elements may be candidates themselves.
"""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from unfence.data.select import yaml_records
from unfence.data.select.candidate import Candidate
from unfence.data.select.expected import Expected
from unfence.data.select.json_values import JsonValues, openers
from unfence.data.select.lone_scalars import fenced_scalars
from unfence.data.select.tables import may_hold_table
from unfence.data.select.yaml_records import KEY_LINE, YamlRecords
from unfence.data.syntax.untyped import POINT
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.reply.patterns import lazy_regex
from unfence.result import PassedOver, Span, Trail

if TYPE_CHECKING:
    from unfence.data.select.elements import Elements

_NO_LANGUAGE = (None, "json", "markdown", "text")
_TAGGED = r"[ \t]*+(?!json)[\w{]"
# `<b`, `<!--`, a fence with a language, or a line with a key. A leading set is searched for much faster.
_MARK = lazy_regex(
    rf"[<`~\n](?:(?<=<)(?P<tag>[^\W\d]|!--)|(?P<fence>(?<=`)``|(?<=~)~~){_TAGGED}|(?<=\n){KEY_LINE})"
)
_FIRST_MARK = lazy_regex(f"(?P<tag>(?!))?(?P<fence>(?!))?{KEY_LINE}")
_TAGGED_FENCE = lazy_regex(f"```{_TAGGED}")
_TAG = lazy_regex(r"<(?:[^\W\d]|!--)")
_COMMENT_LINES = lazy_regex(r"\A(?>(?:\s*+(?:#|//)[^\n{\[]*+\n)*)")


def may_hold_structure(prose: str, expected: Expected) -> bool:
    """A quick test that errs towards yes. `prose` starts with a line break."""
    if "~~~" in prose or "[[ ## " in prose or ("<" in prose and _TAG.search(prose)):
        return True
    if may_hold_table(prose, expected):
        return True
    return _TAGGED_FENCE.search(prose) is not None or yaml_records.may_hold_record(prose, expected)


class Search:
    def __init__(self, outline: Outline, expected: Expected, reading: Reading) -> None:
        self._outline, self._expected, self._max_depth = outline, expected, reading.limits.depth
        self._repair = reading.repair
        self._json = JsonValues(outline, expected, reading)
        self._candidates: list[Candidate] = []
        self._asides: list[Span] = []
        """Elements and records that are not the answer. A value in one may still contradict it."""
        self._covered: list[Span] = []
        """The values, comments and records that were stepped over."""
        self._prose_until = 0

    def candidates(self, trail: Trail) -> list[Candidate]:
        """In the order of the reply. Lists in `trail` what holds a value that is no candidate."""
        self._walk(trail)
        values = self._candidates + (self._elements.candidates() if "_elements" in vars(self) else [])
        if self._expected.takes_scalar:
            values += fenced_scalars(self._outline, repair=self._repair)
        for start, end in self._asides:
            for each in self._json.within(self._outline.text[start:end]).opening_before(end - start):
                each.span, each.in_aside = Span(start + each.span.start, start + each.span.end), True
                values.append(each)
        has_answer = any(map(self._is_given_as_answer, reversed(values)))
        if not has_answer or "[[ ## " in self._outline.text:
            from unfence.data.select.markdown import with_markdown

            values = with_markdown(values, self._covered, self._outline, self._expected, has_answer)
        return sorted(values, key=lambda each: each.span)

    def _is_given_as_answer(self, each: Candidate) -> bool:
        is_labelled = each.labelled and not POINT.match(self._outline.line_before(each.span.start))
        is_set_apart = (each.stands_alone or is_labelled) and not each.in_aside
        return is_set_apart and each.resembles(self._expected, self._outline.text)

    def _walk(self, trail: Trail) -> None:
        text, pos = self._json.text, 0
        ahead = openers(text, self._expected)
        while pos < len(text):
            ahead = [
                at for each in ahead if (at := each if each.start() >= pos else each.re.search(text, pos))
            ]
            opener = min(ahead, key=re.Match.start, default=None)
            start = opener.start() if opener else len(text)
            first = not pos and _FIRST_MARK.match(text, 0, start + 1)
            if mark := first or _MARK.search(text, pos, start + 1):
                pos = self._step_over(mark)
                if start < pos:
                    trail.passed_over.append(PassedOver(Span(start, pos), "inside something else", "nested"))
            elif opener:
                candidate, pos = self._json.candidate(opener)
                if candidate:
                    self._candidates.append(candidate)
                    self._covered.append(candidate.span)
            else:
                break

    def _step_over(self, mark: re.Match[str]) -> int:
        """Where the walk goes on."""
        if mark["tag"] == "!--":
            return self._over_comment(mark)
        if mark["tag"]:
            return self._elements.step_over(mark.start())
        end = self._over_block(mark) if mark["fence"] else self._over_record(mark.start("indent"))
        return max(end, mark.end() - 1)

    def _over_comment(self, mark: re.Match[str]) -> int:
        text = self._outline.text
        if text[mark.start() - 1 : mark.end() + 1] in ("`<!--`", '"<!--"', "'<!--'"):  # Prose names it.
            return mark.end()
        end = text.find("-->", mark.end())
        self._covered.append(Span(mark.start(), len(text) if end < 0 else end))
        return self._covered[-1].end

    def _over_block(self, mark: re.Match[str]) -> int:
        block = self._outline.block_at(mark.start())
        if block is None or block.start <= mark.start() or block.language in _NO_LANGUAGE:
            return 0
        code = _COMMENT_LINES.sub("", self._outline.text[block.start : block.end]).lstrip()
        if self._json.within(code).is_one_value() or (block.language == "xml" and code.startswith("<")):
            return 0
        if block.language == "yaml" and self._expected.keys:
            self._candidates.append(self._records.in_block(block))
        return block.end

    def _over_record(self, start: int) -> int:
        record = self._records.at(start) if start >= self._prose_until else None
        if record is None:
            return 0
        if not record.is_structure:
            self._prose_until = record.span.end
            return 0
        if record.keys and (candidate := self._records.candidate(record)):
            self._candidates.append(candidate)
        else:
            self._asides.append(record.span)
        self._covered.append(
            Span(record.span.start + len(self._outline.line_after(record.span.start)), record.span.end)
        )
        return record.span.end

    def _holds_one_value(self, span: Span) -> bool:
        """One JSON value, or one block."""
        content = self._outline.text[span.start : span.end].lstrip()
        start = span.end - len(content)
        if (block := self._outline.block_at(start)) and start < block.start:
            return self._outline.is_blank(block.with_fences.end, span.end)
        return self._json.within(content).is_one_value()

    @cached_property
    def _elements(self) -> Elements:
        from unfence.data.select.elements import Elements

        return Elements(self._outline, self._expected, self._max_depth, self._holds_one_value, self._asides)

    @cached_property
    def _records(self) -> YamlRecords:
        return YamlRecords(self._outline, self._expected, self._max_depth)
