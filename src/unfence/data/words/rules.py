"""When a statement is proof of the verdict. Each rule says why it is not, or gives None."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from unfence.data.select.rules import are_against
from unfence.data.words.forms import Forms, StatedValue, sentence_before
from unfence.data.words.vocabulary import Vocabulary, is_number
from unfence.errors import Kind
from unfence.reply import phrases
from unfence.reply.outline import Outline

_NEAR = 16
_SENTENCE_END = re.compile(r"(?<!\.)[.!](?=[\s*\"”)}$<\\]|\Z)|[。！]|</|\Z")
_CLAUSE_END = re.compile(r"[,;，；、]")
_REMARK = re.compile(r"[,:;，：]| ?[(（—–]| - ")
_OPTION_TEXT = re.compile(r" [ -~]")
_NEXT_SENTENCE = r"(?i)(?:\A|[.!?\n])\W{{0,9}}(?:{})"


@dataclass(frozen=True)
class Doubt:
    offset: int
    reason: str
    kind: Kind = "ambiguous"


@dataclass(frozen=True)
class Verdict:
    """The statement that is taken, among the others of its reply."""

    outline: Outline
    vocabulary: Vocabulary
    forms: Forms
    statement: StatedValue
    spelt: str
    others: Sequence[StatedValue]

    def differs(self, other: StatedValue) -> bool:
        text = self.outline.text
        return other.value is not None and not self.vocabulary.same(text[slice(*other.value)], self.spelt)

    def doubt(self, reason: str) -> Doubt:
        return Doubt(self.statement.span.start, reason)


Rule = Callable[[Verdict], Doubt | None]


def ends_with_its_value(verdict: Verdict) -> Doubt | None:
    """Not `3/5`, `5 million` or `A matter of taste`. A remark may follow, and so may an option's text."""
    statement, rest = verdict.statement, rest_of_sentence(verdict.outline, verdict.statement)
    has_its_text = statement.marked_off and not is_number(verdict.spelt) and _OPTION_TEXT.match(rest)
    ends = statement.form == "box" or not rest.strip(" ,") or _REMARK.match(rest) or has_its_text
    is_scaled = is_number(verdict.spelt) and phrases.says("scale", rest[:_NEAR])
    return None if ends and not is_scaled else verdict.doubt("more follows the value")


def has_one_value(verdict: Verdict) -> Doubt | None:
    """Not `B, C and D` or `7 (of 10)`."""
    start = verdict.statement.span.end
    end = start + len(rest_of_sentence(verdict.outline, verdict.statement))
    vocabulary, text = verdict.vocabulary, verdict.outline.text
    counts_too = is_number(verdict.spelt) and verdict.statement.form != "box"
    values = (
        vocabulary.pattern.finditer(text, start, end) if counts_too else vocabulary.mentions(text, start, end)
    )
    if any(not vocabulary.same(each[0], verdict.spelt) for each in values):
        return verdict.doubt("this gives more than one value")
    return None


def is_asserted(verdict: Verdict) -> Doubt | None:
    outline, statement = verdict.outline, verdict.statement
    if is_hedged(outline, statement) or are_against(outline.text[: statement.span.start], ""):
        return verdict.doubt("this is denied, a guess or an example")
    return None


def is_no_point_of_a_list(verdict: Verdict) -> Doubt | None:
    """`- 5` may be a negative number, and `1.` may begin a list."""
    outline, value = verdict.outline, verdict.statement.value
    if value and is_number(verdict.spelt):
        before = outline.line_before(value.start).strip()
        numbers_a_point = outline.text.startswith((". ", ") ") if before else (".", ")"), value.end)
        if before in ("-", "*", "•") or (numbers_a_point and not before.strip("#")):
            return Doubt(value.start, "write the number alone", "syntax")
    return None


def belongs_to_no_other_words(verdict: Verdict) -> Doubt | None:
    """A line under `We can rule out:` or a question is no verdict. A full stop or known words must lead."""
    lead = verdict.outline.before(verdict.statement.span).last_sentence.rstrip('*_"”)$:： ')
    if verdict.statement.form != "line" or not lead or lead[-1] in ".!。！":
        return None
    words = _CLAUSE_END.split(lead)[-1].split() or [""]
    is_led = phrases.says_only("therefore", words[0]) or phrases.says_only("answer_label", words[-1])
    return None if is_led else verdict.doubt("this may belong to the words above it")


def agrees_with_the_others(verdict: Verdict) -> Doubt | None:
    other = next(filter(verdict.differs, verdict.others), None)
    return Doubt(other.span.start, "the reply also gives this value") if other else None


def is_not_one_line_of_many(verdict: Verdict) -> Doubt | None:
    """A list of the options chooses none of them."""
    lines = verdict.forms.on_lines() if verdict.statement.form == "line" else ()
    other = next(filter(verdict.differs, lines), None)
    return Doubt(other.span.start, "the reply also gives this value") if other else None


def is_followed_by_no_other_value(verdict: Verdict) -> Doubt | None:
    """In any language, a correction has to name the new value."""
    text, vocabulary = verdict.outline.text, verdict.vocabulary
    for later in vocabulary.mentions(text, verdict.statement.span.end, len(text)):
        if not vocabulary.same(later[0], verdict.spelt) and vocabulary.is_value(later[0]):
            return Doubt(later.start(), "another value follows the answer")
    return None


def is_not_taken_back(verdict: Verdict) -> Doubt | None:
    """By known words, or by a later box or label that holds something else: `Answer: none of these`."""
    outline, statement = verdict.outline, verdict.statement
    for later in verdict.others:
        if later.span.start >= statement.span.end and later.value is None:
            if later.form in ("box", statement.form) and (
                later.form != "conclusion" or is_hedged(outline, later)
            ):
                return Doubt(later.span.start, "this gives something else as the answer")
    after = outline.text[statement.span.end :]
    beside = outline.before(statement.span).last_sentence + " " + after.lstrip(".! \r\n")[:_NEAR]
    is_excuse = statement.form == "line" and phrases.says("failure", beside)
    reconsiders = re.search(_NEXT_SENTENCE.format(phrases.pattern("reconsiders").pattern), after)
    if is_excuse or reconsiders or phrases.says("retraction", after) or phrases.says("refusal", after):
        return Doubt(statement.span.end, "the reply takes its answer back")
    return None


OF_THE_STATEMENT: tuple[Rule, ...] = (
    ends_with_its_value,
    has_one_value,
    is_asserted,
    is_no_point_of_a_list,
    belongs_to_no_other_words,
)
OF_WHAT_IS_EARLIER: tuple[Rule, ...] = (agrees_with_the_others, is_not_one_line_of_many)
OF_WHAT_IS_LATER: tuple[Rule, ...] = (is_followed_by_no_other_value, is_not_taken_back)


def rest_of_sentence(outline: Outline, statement: StatedValue) -> str:
    """Up to its reasons, and without a word such as "points" or 입니다."""
    rest = outline.line_after(statement.span.end).rstrip()
    end = _SENTENCE_END.search(rest)
    rest = rest[: end.start()] if end else rest
    because, ending = phrases.pattern("because").pattern, phrases.pattern("verdict_ending").pattern
    rest = re.split(rf"(?i)[ ，](?:{because})(?![a-z]| well)", rest, maxsplit=1)[0]
    return "" if re.fullmatch(rf"(?i)(?: ?(?:{ending}))?[*, ]*", rest) else rest


def is_hedged(outline: Outline, statement: StatedValue) -> bool:
    """What comes before "therefore" is a reason, and may be as doubtful as it likes."""
    before = sentence_before(outline, statement.span.start)
    above = outline.before(statement.span)
    if not any(map(str.isalpha, before)) and above.ends_in_colon:
        before = above.last_sentence
    before = re.split(rf"(?i)(?<![a-z])(?:{phrases.pattern('therefore').pattern})(?![a-z])", before)[-1]
    rest = rest_of_sentence(outline, statement)
    return (
        phrases.says("hedge", f"{before} {rest}")
        or phrases.says("denial", f"{_CLAUSE_END.split(before)[-1]} {rest}")
        or any(mark in rest for mark in "?？")
    )
