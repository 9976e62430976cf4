"""Chooses the verdict of a reply: the last one that it states, if every rule holds."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from unfence.data.select.candidate import Candidate, is_inside
from unfence.data.select.lone_scalars import whole_content
from unfence.data.syntax.faults import Cut
from unfence.data.syntax.place import Place
from unfence.data.syntax.untyped import Wanted
from unfence.data.words import rules
from unfence.data.words.forms import Forms, StatedValue
from unfence.data.words.vocabulary import VERDICT_KINDS, Vocabulary, is_number, plain_number
from unfence.errors import Kind, Problem, ReplyError
from unfence.reply import phrases
from unfence.reply.outline import Outline
from unfence.result import Pick, Repair, Span, Trail
from unfence.schema.shape import Shape

_LONGEST_LABEL = 200
_PROSE = (None, "text", "markdown")
_DECORATED = re.compile(r"(?>(?:[*_`\"'“‘]|#++ )*)\s*+([^{\[<\n]+?)[\s*_`\"'”’.!。]*(?<!\.\.)")
_WORD_GAP = re.compile(r"[ _-]|(?<=[a-z])(?=[A-Z])")


class VerdictReader:
    """For a target that is a number, a boolean or an option, or an object with one such field."""

    def __init__(self, shape: Shape, key: str | None, titles: list[str | None], cue: str | None) -> None:
        self._shape, self._key, self._cue = shape, key, cue
        self._vocabulary = Vocabulary(shape)
        spellings = ("[ _-]?".join(map(re.escape, _WORD_GAP.split(each))) for each in titles if each)
        self._title = "|".join(spellings) or "(?!)"
        self._is_score = any(phrases.says("score", each) for each in titles if each)

    @staticmethod
    def of(target: Shape, cue: str | None) -> VerdictReader | None:
        shape, key = target, None
        if target.kind == "object" and len(target.fields) == 1:
            shape, key = target.fields[0].shape, target.fields[0].keys[0]
        if shape.kinds.isdisjoint(VERDICT_KINDS):
            return None
        titles = [key, shape.name, *(each.name for each in shape.alternatives)]
        return VerdictReader(shape, key, titles, cue)

    def choose(
        self, outline: Outline, pick: Pick, trail: Trail, in_notation: Callable[[], Candidate]
    ) -> Candidate:
        """`in_notation` finds the answer as JSON, YAML or tags. What the words say must agree with it."""
        forms = Forms(outline, self._vocabulary)
        try:
            as_data = in_notation()
        except ReplyError as error:
            if error.kind != "no_answer":
                raise
            as_data = None
        if as_data and self._settles(as_data, outline):
            if pick == "auto" and not as_data.fault:
                self._refuse_rivals_of(as_data, outline, forms, trail)
            return as_data
        statements = self._statements(outline, forms, trail)
        if any(each.value for each in statements):
            return self._proven(statements, outline, forms, pick)
        if candidate := as_data or self._whole_reply(outline):
            return candidate
        raise self._refusal("no_answer", outline, outline.said.start, "the reply states no answer")

    def _settles(self, as_data: Candidate, outline: Outline) -> bool:
        """`Rating: [[6]]` and `<answer>\\boxed{6}</answer>` have the form of data, but are words."""
        if isinstance(as_data.fault, Cut) or outline.text.startswith("{", as_data.span.start):
            return True
        value = self._value_in(as_data)
        return not as_data.fault and (value is None or self._vocabulary.is_value(str(value)))

    def _value_in(self, as_data: Candidate) -> object:
        value = as_data.value
        return next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value

    def _refuse_rivals_of(self, as_data: Candidate, outline: Outline, forms: Forms, trail: Trail) -> None:
        value = self._value_in(as_data)
        if isinstance(value, dict | list) or (self._key and outline.text[as_data.span.start] == "{"):
            return
        start, end = as_data.span
        others = [
            each for each in self._statements(outline, forms, trail) if not start <= each.span.start < end
        ]
        statement = StatedValue("box", as_data.span, None)
        verdict = rules.Verdict(outline, self._vocabulary, forms, statement, str(value), others)
        later = () if isinstance(as_data.value, dict) else (rules.is_followed_by_no_other_value,)
        self._apply((rules.agrees_with_the_others, *later), verdict)

    def _statements(self, outline: Outline, forms: Forms, trail: Trail) -> list[StatedValue]:
        """In order. A cue is the only form, and the target's title, if the reply has it, the only label."""
        if self._shape.kinds & {"string", "any"}:
            return []
        data = sorted(each.span for each in trail.passed_over if outline.text[each.span.start] in "{[")

        def stated(statements: Iterator[StatedValue]) -> list[StatedValue]:
            return [each for each in statements if self._is_outermost(each, outline, data)]

        statements = stated(forms.after_cue(self._cue)) if self._cue else []
        if not self._cue:
            labelled = stated(forms.after_label(self._title))
            if not any(each.value for each in labelled):
                labelled += stated(forms.after_label(phrases.pattern("verdict_label").pattern))
            conclusions = [
                each
                for each in stated(forms.in_conclusions())
                if not (self._is_score and phrases.says("answer_label", outline.text[slice(*each.span)]))
            ]
            statements = labelled + stated(forms.in_boxes()) + conclusions
        statements += stated(each for each in forms.on_lines() if self._stands_as_answer(each, outline))
        # One value may be found in two forms, as in `Rating: [[6]]`. The plainer one counts.
        by_value = {each.value or each.span: each for each in sorted(statements, key=_plainness)}
        return sorted(by_value.values(), key=lambda each: each.value or each.span)

    def _stands_as_answer(self, line: StatedValue, outline: Outline) -> bool:
        """The last line, or an option on the first. With a cue, only the whole reply."""
        first = outline.starts_with(line.span)
        last = line.span.end + len(outline.line_after(line.span.end)) >= outline.said.end
        if self._cue or last or not first:
            return last and (first or not self._cue)
        below = outline.after(line.span).first_sentence
        is_heading = outline.text[line.span.start] in "#-•" or below.startswith(("- ", "* ", "• "))
        return not (
            is_number(outline.text[slice(*line.value or line.span)]) or is_heading or below[:1].islower()
        )

    def _is_outermost(self, statement: StatedValue, outline: Outline, data: list[Span]) -> bool:
        start = statement.span.start
        block, element = outline.block_at(start), outline.element_at(start)
        known = (phrases.pattern(purpose).pattern for purpose in ("verdict_label", "answer_label"))
        is_prose = not block or (block.language in _PROSE and outline.is_whole(block.with_fences))
        is_named = not element or re.fullmatch("|".join([self._title, *known]), element, re.IGNORECASE)
        is_quoted = outline.in_quotation(start) or outline.in_quotation_marks(start) or is_inside(start, data)
        return is_prose and not is_quoted and bool(is_named)

    def _proven(self, statements: list[StatedValue], outline: Outline, forms: Forms, pick: Pick) -> Candidate:
        valued = [(each, each.value) for each in statements if each.value]
        statement, value = valued[0 if pick == "first" else -1]
        spelt = outline.text[value.start : value.end]
        verdict = rules.Verdict(outline, self._vocabulary, forms, statement, spelt, statements)
        if outline.cut:
            return self._candidate(value, spelt)  # It has no closing mark, so it is refused as cut.
        self._apply(rules.OF_THE_STATEMENT, verdict)
        if pick not in ("first", "last"):
            self._apply(rules.OF_WHAT_IS_EARLIER, verdict)
        if pick != "first":
            self._apply(rules.OF_WHAT_IS_LATER, verdict)
        return self._candidate(value, spelt)

    def _apply(self, table: tuple[rules.Rule, ...], verdict: rules.Verdict) -> None:
        for rule in table:
            if doubt := rule(verdict):
                raise self._refusal(doubt.kind, verdict.outline, doubt.offset, doubt.reason)

    def _whole_reply(self, outline: Outline) -> Candidate | None:
        """A few words may still be a value, such as an amount. If not, fitting says what is wrong."""
        start, end = whole_content(outline)
        is_short = not self._key and end - start <= _LONGEST_LABEL
        match = _DECORATED.fullmatch(outline.text, start, end) if is_short else None
        return match and self._candidate(Span(*match.span(1)), match[1])

    def _candidate(self, span: Span, spelt: str) -> Candidate:
        value, place = Wanted.of(self._shape).typed(plain_number(spelt)), Place(*span)
        if self._key is not None:
            value, place = {self._key: value}, Place(*span, {self._key: place})
        return Candidate(span, value, place, [Repair("label", span.start)], open_ended=True)

    def _refusal(self, kind: Kind, outline: Outline, offset: int, reason: str) -> ReplyError:
        wanted = f'end with a line "{self._cue or "Answer:"} VALUE", where VALUE is {self._shape.wanted}'
        return ReplyError(kind, [Problem.at(outline.reply, offset, f"{reason}; {wanted}")], outline.reply)


def _plainness(statement: StatedValue) -> int:
    return ("line", "conclusion", "label", "box", "cue").index(statement.form)
