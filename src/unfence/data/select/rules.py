"""The rules that the best candidate must pass to be the answer, in the order of the manual.

A rule gives the refusal, or None. The tables are at the end.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from unfence.data.coerce.wrappers import is_item, is_whole
from unfence.data.select.candidate import MOST_COMPARED, Candidate
from unfence.data.select.choose import Selection, no_answer
from unfence.data.select.expected import Expected
from unfence.data.select.tables import further_rows, may_hold_table, tables
from unfence.data.select.yaml_records import key_lines
from unfence.data.syntax.faults import Cut
from unfence.data.syntax.untyped import POINT
from unfence.data.values import is_part, same_value
from unfence.errors import ReplyError
from unfence.reply import phrases
from unfence.reply.outline import Outline
from unfence.reply.patterns import lazy_regex
from unfence.reply.scan import blanked
from unfence.result import Pick
from unfence.schema.shape import Field, plain_name

Rule = Callable[[Selection], ReplyError | None]

_LEAD = 120
"""How many characters on either side of a value are right beside it."""
_SECTIONS = ("bold_keys", "headings", "field_markers")
_COMMA = lazy_regex(r"\s*+,\s*+")
_SHORT_REMARK = lazy_regex(r"[\s,]*+(?:(?P<dots>\(?(?:\.\.\.|…|⋮))|.{1,50}+$)", re.MULTILINE)
_ANSWER_TO_COME = lazy_regex(r"(?:```\w++|[:：]\s*+```|[:：]\**+)\s*+\Z")
_ASSIGNED = lazy_regex(r"""\n[ \t*"'-]*+(\w[\w -]{0,60}?)[ *"']*+[:：=]""")
_POINT_OR_ROW = lazy_regex(rf"{POINT.pattern}|^[ \t]*+\|")
_MEMBER = lazy_regex(
    r"""(?<![\w-]) (?P<key>\w[\w-]*+) ["'*`]*+ [:：]       # `town: Ely`, **town**: "Ely"
        (?= [ \t*]*+ (?: ["'`]*+ (?P<word>[\w-]++) | \S ) )""",
    re.VERBOSE,
)
_JSON_SCALAR = r'"[^"\\\x00-\x1f]*+"|-?(?:0|[1-9][0-9]{0,20})(?:\.[0-9]++)?|true|false|null'
_JSON_MEMBER = lazy_regex(rf'"(?P<key>[^"\n]{{1,80}}+)": ?(?P<value>{_JSON_SCALAR})')
_TOKEN_THAT_ENDS = lazy_regex(r"<[^<>]*+>[^\S\n]*+(?:[<\n]|\Z)|<\|im_start|\[")
NEGATIVE = lazy_regex(phrases.PHRASES["negative"]["en"])
_WORD_BEFORE = lazy_regex(r"[^\W\d][^\w\n]*+\Z")


def goes_on(s: Selection) -> ReplyError | None:
    """A comma and another value, or dots after items, show that it is only the first part of the answer."""
    text, end = s.outline.text, s.chosen.span.end
    comma = s.strangers and _COMMA.match(text, end)
    if comma and any(each.span.start == comma.end() for each in s.strangers):
        return s.refusal("syntax", end - 1, "the answer closes here, but more of it follows")
    remark = _is_loose_items(s) and _SHORT_REMARK.match(text, end)
    if remark and (remark["dots"] or phrases.says("items_left_out", remark[0])):
        return s.refusal(
            "syntax", remark.end() - 1, "this stands for items that are left out; write them all"
        )
    return None


def another_is_coming(s: Selection) -> ReplyError | None:
    """The reply ends in a later value, or in a colon that is no known heading."""
    text, start, end = s.outline.text, s.chosen.span.end, s.outline.said.end
    if _ANSWER_TO_COME.search(text, max(start, end - 40), end):
        is_heading = phrases.says_only("after_answer", s.outline.line_before(end).strip("#*:： "))
        if not is_heading or phrases.says("retraction", text[start:end]):
            return s.refusal("truncated", end, "the reply stops where its answer would start")
    for each in s.equals + s.lesser:
        if isinstance(each.fault, Cut) and each.span > s.chosen.span and not each.in_aside:
            return s.refusal("truncated", each.fault.offset, each.fault.message)
    return None


def is_only_mentioned(s: Selection) -> ReplyError | None:
    """A value among other words may only show the format, or be quoted by an answer in another form."""
    chosen = s.chosen
    if chosen.stands_alone:
        return None
    line = s.outline.line_before(chosen.span.start)
    if chosen.labelled and s.expected.is_answer_label(line.strip(" *:：")):
        return None
    if chosen.is_empty and (standing := [each for each in s.strangers if each.stands_alone]):
        return no_answer(standing, s.outline, s.expected)
    if _is_empty_among_words(s, line) if chosen.is_empty else _is_in_other_answer(s, line):
        message = "got a value only inside other text; give the answer by itself"
        return s.refusal("no_answer", chosen.span.start, message)
    return None


def has_a_rival(s: Selection) -> ReplyError | None:
    """A different value that ranks with it. Any does beside an empty answer, loose items or sections."""
    if not (s.equals or s.lesser):
        return None
    chosen, lacking = s.chosen, set(_empty_lists(s.chosen.value, s.expected))
    is_weak = chosen.is_empty or _is_loose_items(s) or chosen.is_written_as(*_SECTIONS)
    others = s.equals + [each for each in s.lesser if _counts_against(each, is_weak, lacking, s.expected)]
    differing = [each for each in others if not same_value(each.value, chosen.value)]
    return s.rivalry(
        [each.span.start for each in chosen.not_quoted_by(differing, lambda each: each.in_aside)]
    )


def is_corrected(s: Selection) -> ReplyError | None:
    """A later value differs, even in a sentence. So does a later member by itself: `Wait, "age": 31`."""
    text, value = s.outline.text, s.chosen.value
    later = s.lesser and s.chosen.corrections_among(s.lesser, s.expected, text)
    starts = [each.span.start for each in later]
    if isinstance(value, dict) and '":' in text[s.chosen.span.end :]:
        for member in _JSON_MEMBER.finditer(_prose(s), s.chosen.span.end):
            given = value.get(member["key"], ())
            if not isinstance(given, dict | list | tuple) and given != json.loads(member["value"]):
                starts.append(member.start())
    return s.rivalry(starts)


def lacks_a_member(s: Selection) -> ReplyError | None:
    """A `key: value` in the prose around YAML or sections may be a further member, or correct one."""
    chosen, text = s.chosen, s.outline.text
    if not chosen.is_written_as("yaml", *_SECTIONS):
        return None
    start, end = chosen.span
    members = {_as_written(each) for each in _MEMBER.finditer(text, start, end)}
    outside = (each for each in _MEMBER.finditer(_prose(s)) if _as_written(each) not in members)
    given = {name for name, _ in members}
    return s.rivalry([each.start() for each in outside if _is_member(each, given, s)])


def is_empty_beside_a_value(s: Selection) -> ReplyError | None:
    """An empty answer, or an empty list in it, stands beside what it may have been meant to hold."""
    lacking = _empty_lists(s.chosen.value, s.expected) if s.strangers else []
    others = (
        each
        for each in s.strangers
        if each.value
        if (each.stands_alone and s.chosen.is_empty) or any(_fills(each, own) for own in lacking)
    )
    return s.rivalry([each.span.start for each in others])


def is_empty_beside_points(s: Selection) -> ReplyError | None:
    """Points, rows or a line with one of the keys, as in `Title: SQL injection`, may be what it lacks."""
    if not (s.chosen.is_empty and s.chosen.stands_alone):
        return None
    starts = _other_key_lines(s)
    if s.expected.list_fields or "array" in s.expected.shape.kinds:
        starts += (each.start() for each in _POINT_OR_ROW.finditer(_prose(s)))
    return s.rivalry(starts)


def lacks_an_item(s: Selection) -> ReplyError | None:
    """An item stands on its own lines after an object whose list does not have it."""
    value = s.chosen.value
    later = [each for each in s.strangers if each.stands_alone and each.span > s.chosen.span]
    if not (later and isinstance(value, dict)):
        return None
    lists = [(own.shape, value.get(key)) for own in s.expected.list_fields for key in own.keys]

    def is_lacking(other: Candidate, may_compare: bool) -> bool:
        item = _last_item(other.value)
        homes = [items for shape, items in lists if isinstance(items, list) and is_item(item, shape)]
        return not all(may_compare and not other.fault and is_part(item, items) for items in homes)

    return s.rivalry(
        [each.span.start for at, each in enumerate(later) if is_lacking(each, at < MOST_COMPARED)]
    )


def lacks_rows(s: Selection) -> ReplyError | None:
    """A table beside it has the keys of one of its lists, and more rows. Beside loose items, any row."""
    text, (start, end) = s.outline.text, s.chosen.span
    if not may_hold_table(text[:start] + text[end:], s.expected) or s.chosen.is_written_as("table", "csv"):
        return None
    starts = []
    for keys, row in s.expected.lists_of_records:
        size = 0 if _is_loose_items(s) else _longest_list(s.chosen.value, keys)
        beside = (each for each in tables(s.outline, row) if not start <= each.span.start < end)
        starts += [each.span.start for each in beside if len(each.value) > size]
    return s.rivalry(starts)


def goes_on_elsewhere(s: Selection) -> ReplyError | None:
    """Beside a table stands a row with no header, or a table that differs in one heading."""
    is_table = s.chosen.is_written_as("table")
    return s.rivalry(further_rows(s.outline, s.chosen.span, s.expected.wanted.item(0))) if is_table else None


def is_one_item_of_more(s: Selection) -> ReplyError | None:
    """One item stands for the list, but it comes twice, or holds further items under a key of its own."""
    value, shape = s.chosen.value, s.expected.shape
    if "array" not in shape.kinds or not is_item(value, shape) or is_whole(value, shape):
        return None
    starts = [
        s.chosen.place.nearest((key,)).start
        for key, held in value.items()
        if isinstance(held, list) and is_item(_last_item(held), shape)
        if len(value) > 1 and not s.expected.has_key(key)
    ]
    return s.rivalry(starts + [each.span.start for each in s.equals if each.stands_alone])


def is_warned_against(s: Selection) -> ReplyError | None:
    """Known words of warning or refusal stand right before it, or words that take it back right after it."""
    start, end = s.chosen.span.start, max(each.span.end for each in [s.chosen, *s.equals])
    if are_against(s.outline.text[:start], s.outline.text[end:]):
        return s.refusal(
            "no_answer", start, "the words beside this value speak against it; give the answer alone"
        )
    return None


def is_broken(s: Selection) -> ReplyError | None:
    fault = s.chosen.fault
    return s.refusal(fault.kind, fault.offset, fault.message) if fault else None


def may_be_cut(s: Selection) -> ReplyError | None:
    """After a doubtful ending it needs a closing mark. After a limit, nothing may follow that."""
    outline, span = s.outline, s.chosen.span
    if s.chosen.open_ended and (token := _stop_token_in_text(outline, span.end)) is not None:
        return s.refusal("ambiguous", token, "this may end the reply or be text; write the answer as JSON")
    if outline.cut and not (s.chosen.is_closed(outline) and outline.ends_with(span)):
        return s.refusal("truncated", outline.said.end, "the reply reached the token limit")
    if outline.unknown_ending and not s.chosen.is_closed(outline):
        return s.refusal("truncated", span.end, "the reply ended for an unknown reason, perhaps early")
    return None


OF_THE_REPLY: tuple[Rule, ...] = (
    goes_on,
    another_is_coming,
    is_only_mentioned,
    has_a_rival,
    is_corrected,
    lacks_a_member,
    is_empty_beside_a_value,
    is_empty_beside_points,
    lacks_an_item,
    lacks_rows,
    goes_on_elsewhere,
    is_one_item_of_more,
    is_warned_against,
)
OF_THE_VALUE: tuple[Rule, ...] = (is_broken, may_be_cut)
"""Then these, which also hold for an answer in words."""


def rules_for(s: Selection, pick: Pick) -> tuple[Rule, ...]:
    """With `pick`, the caller has said which value is the answer. Most rules need something beside it."""
    if pick != "auto":
        return (goes_on,)
    text, (start, end) = s.outline.text, s.chosen.span
    is_all = text[:start] in ("", "```json\n") and text[end:] in ("", "\n```") and not s.chosen.open_ended
    return (is_one_item_of_more,) if is_all and not (s.equals or s.lesser) else OF_THE_REPLY


def are_against(before: str, after: str) -> bool:
    """Whether the words on either side of a value speak against it. The fast path asks too."""
    lead = before.rstrip().removesuffix("json").rstrip("` \t\r\n")[-_LEAD:]
    if lead and (not lead.isascii() or NEGATIVE.search(lead.lower())):
        if phrases.says("refusal", lead) or phrases.says("warns_against", lead.rpartition("\n")[2]):
            return True
    remark = after.lstrip("`. \t\r\n")[:_LEAD]
    return bool(remark) and phrases.pattern("takes_back").match(remark) is not None


def apply_rules(rules: tuple[Rule, ...], selection: Selection) -> None:
    for rule in rules:
        if refusal := rule(selection):
            raise refusal


def _is_loose_items(s: Selection) -> bool:
    """Items of a list that no brackets hold together."""
    is_one = "array" in s.expected.shape.kinds and is_item(s.chosen.value, s.expected.shape)
    return is_one or s.chosen.is_written_as("run_of_items", "table", "csv", "points")


def _prose(s: Selection) -> str:
    """The text with blanks in place of the values that stand alone."""
    standing = [each for each in s.equals + s.lesser + s.strangers if each.stands_alone and not each.in_aside]
    return blanked(s.outline.text, sorted(each.span for each in [s.chosen, *standing]))


def _stop_token_in_text(outline: Outline, end: int) -> int | None:
    """No quotes show that a stop token is text, so one with more words after it has two readings."""
    rest = outline.asides[-1] if outline.asides else None
    if rest and rest.kind == "rest" and rest.start <= end + len(outline.line_after(end)):
        return None if _TOKEN_THAT_ENDS.match(outline.reply, rest.start) else rest.start
    return None


def _is_empty_among_words(s: Selection, line: str) -> bool:
    """All but `Matches: []` on the reply's first line."""
    is_first_line = s.outline.said.start >= s.chosen.span.start - len(line)
    return not (s.chosen.labelled and is_first_line) or line[:1].isspace() or bool(_POINT_OR_ROW.match(line))


def _is_in_other_answer(s: Selection, line: str) -> bool:
    """It stands in a line of code, or the prose around it gives one of the target's keys."""
    text, (start, end), labelled = s.outline.text, s.chosen.span, s.chosen.labelled
    block = s.outline.block_at(start)
    if block and line.strip() and block.start <= start - len(line):
        return True
    if labelled and not s.expected.has_key(line.strip(" -*:：")):
        return False
    around = f"\n{text[: start - len(line) if labelled else start]}\n{text[end:]}"
    return any(map(s.expected.has_key, _ASSIGNED.findall(around)))


def _as_written(member: re.Match[str]) -> tuple[str, str]:
    return plain_name(member["key"]), (member["word"] or "").casefold()


def _is_member(member: re.Match[str], given: set[str], s: Selection) -> bool:
    key, at, (start, end) = member["key"], member.start(), s.chosen.span
    is_given = plain_name(key) in given and at < end
    if is_given or not s.expected.has_key(key) or s.expected.is_answer_label(key):
        return False
    is_capitalised = s.outline.text[start : start + 20].lstrip("- ")[:1].isupper()
    if key[0].isupper() and not (is_capitalised or key in s.expected.keys):
        return False  # `Note:` after `note:` starts a remark.
    # After a closing fence, a line that starts with a key explains it.
    return s.chosen.open_ended or (at >= end and bool(_WORD_BEFORE.search(member.string, max(0, at - 6), at)))


def _other_key_lines(s: Selection) -> list[int]:
    own, (start, end) = set(map(plain_name, s.chosen.value)), s.chosen.span
    return [
        line.start("key")
        for line in key_lines(s.outline.text)
        if s.expected.has_key(key := line["key"]) and plain_name(key) not in own
        if not (start <= line.end() <= end or s.expected.is_answer_label(key))
    ]


def _empty_lists(value: Any, expected: Expected) -> list[Field]:
    """The list fields that an object leaves empty, or leaves to their defaults."""
    return [
        own for own in expected.list_fields if isinstance(value, dict) and not any(map(value.get, own.keys))
    ]


def _counts_against(lesser: Candidate, is_weak: bool, lacking: set[Field], expected: Expected) -> bool:
    """Beside a sound answer, a value in a sentence counts only if it fills a list that the answer lacks."""
    fills = isinstance(lesser.value, dict) and not lacking.issubset(_empty_lists(lesser.value, expected))
    return fills or (is_weak and not lesser.like_prose)


def _longest_list(value: Any, keys: Iterable[str] | None) -> int:
    held = [value.get(key) for key in keys or value] if isinstance(value, dict) else [value]
    return max((len(each) for each in held if isinstance(each, list)), default=0)


def _last_item(value: Any) -> Any:
    return value[-1] if isinstance(value, list) and value else value


def _fills(other: Candidate, own: Field) -> bool:
    if isinstance(other.value, list) and is_whole(other.value, own.shape):
        return other.stands_alone or other.labelled or is_item(other.value[0], own.shape)
    return is_item(other.value, own.shape)
