"""Chooses among the candidates. If the best is broken, that is the error: no lesser one stands in."""

from __future__ import annotations

import re
from itertools import pairwise

from unfence.data.coerce import wrappers
from unfence.data.coerce.schema_echo import echoes_schema
from unfence.data.select import resemblance
from unfence.data.select.candidate import Candidate
from unfence.data.select.lone_scalars import later_scalars
from unfence.data.select.records import key_lines, members_outside
from unfence.data.select.rivals import further_items, is_empty, is_part, left_out_of, rivals_of
from unfence.data.select.sought import Sought
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.place import Place
from unfence.data.values import same_value, show
from unfence.errors import Problem, ReplyError
from unfence.reply import phrases
from unfence.reply.outline import Outline
from unfence.result import PassedKind, PassedOver, Pick, Repair, Span, Trail
from unfence.schema.shape import Shape, plain_name

_BETWEEN_ITEMS = re.compile(r"(?>(?:```\w*+|</?\w++>|[\s,;*-]|\d++[.)])*)")
_ANSWER_TO_COME = re.compile(r"(?:```\w++|[:：]\s*+```|[:：]\**+)\s*+\Z")
_ASSIGNED = re.compile(r"""\n[ \t*"'-]*+(\w[\w -]{0,60}?)[ *"']*+[:：=]""")
_POINT = re.compile(r"\s|[-*•+|] |\d++[.)] ")
_COMMA = re.compile(r"\s*+,\s*+")
_DOTS = re.compile(r"[\s,]*+(?:\.\.\.|…)")
_MOST_NAMED = 5


def choose(
    candidates: list[Candidate], outline: Outline, sought: Sought, pick: Pick, trail: Trail, schema: object
) -> Candidate:
    """`schema`: the target, if it is a JSON Schema."""
    text, shape = outline.text, sought.shape
    onlookers = [each for each in candidates if each.like_prose or each.in_aside]
    if onlookers:
        candidates = [each for each in candidates if not (each.like_prose or each.in_aside)]
        onlookers = [each for each in onlookers if _resembles(each, text, sought)]
    if len(candidates) > 1 and pick == "auto" and "array" in shape.kinds:
        candidates = _with_runs_joined(candidates, outline, shape)
    alike = []
    strangers = []
    for candidate in candidates:
        if (schema and candidate.value == schema) or echoes_schema(candidate.value, shape):
            trail.passed_over.append(PassedOver(candidate.span, "the schema, echoed", "schema_echo"))
        elif _resembles(candidate, text, sought):
            alike.append(candidate)
        else:
            strangers.append(candidate)
            trail.passed_over.append(PassedOver(candidate.span, "unlike the target", "unlike_target"))
    if not alike:
        raise _no_answer(candidates, strangers, outline, shape)
    if len(alike) > 1 and pick == "auto" and "array" not in shape.kinds:
        alike = _without_excerpts(alike, sought, trail)
    best = _best_ranked(alike, text) if len(alike) > 1 else alike
    if pick == "last" and len(alike) > len(best):
        best = best + rivals_of(
            best[-1], [], [each for each in alike if each.span > best[-1].span], text, shape
        )
    chosen = _pick(best, pick)
    for candidate in alike:
        if candidate is not chosen:
            trail.passed_over.append(PassedOver(candidate.span, *_why_it_lost(candidate, chosen, best, pick)))
    trail.span = chosen.span
    if not chosen.fault:
        _refuse_a_part(chosen, strangers, outline, shape)
    if pick == "auto" and not chosen.fault:
        _refuse_cut(chosen, alike, outline)
        if not chosen.stands_alone:
            _refuse_a_mention(chosen, strangers, outline, sought)
        elif is_empty(chosen.value):
            _refuse_empty_beside_keys(chosen, outline, sought)
        if sought.takes_scalar and not isinstance(chosen.value, dict | list):
            _refuse_rivals(chosen, later_scalars(chosen, text, shape), outline)
        if len(alike) > 1 or onlookers:
            best = best + [each for each in onlookers if each.stands_alone or each.labelled]
            _refuse_rivals(chosen, rivals_of(chosen, best, alike + onlookers, text, shape), outline)
        if chosen.repairs and chosen.repairs[0].name == "yaml":
            _refuse_rivals(chosen, members_outside(chosen, candidates, text, sought), outline)
        if strangers:
            _refuse_rivals(chosen, left_out_of(chosen.value, strangers, shape), outline)
            _refuse_rivals(chosen, further_items(chosen, strangers, shape), outline)
    return chosen


def _resembles(candidate: Candidate, text: str, sought: Sought) -> bool:
    if resemblance.resembles(candidate.value, sought.shape):
        return True
    if candidate.fault is None or not candidate.stands_alone:
        return False
    # What was read of a broken one may say nothing yet: its other keys, or its place, have to.
    return isinstance(candidate.fault, Cut) or not sought.keys.isdisjoint(candidate.keys_in(text))


def _without_excerpts(alike: list[Candidate], sought: Sought, trail: Trail) -> list[Candidate]:
    """Some members of the answer, said again, are no other answer if they could not stand by themselves."""
    whole = max(alike, key=lambda each: each.span.end - each.span.start)
    if whole.fault or not (isinstance(whole.value, dict) and whole.stands_alone):
        return alike
    kept = []
    for each in alike:
        # Later JSON may be the real answer, lacking a key, and the whole one only an example.
        is_note = each.span < whole.span or (each.open_ended and each is not whole)
        if is_note and is_part(each, whole.value) and not sought.has_required_keys(each.value):
            trail.passed_over.append(PassedOver(each.span, "a part of the answer again", "repeat"))
        else:
            kept.append(each)
    return kept


def _best_ranked(alike: list[Candidate], text: str) -> list[Candidate]:
    first_alone = next((each.span.start for each in alike if each.stands_alone), None)
    if first_alone is None:
        return alike
    # "Answer: {...}" is not inside a sentence when it takes several lines or comes after a rival.
    return [
        each
        for each in alike
        if each.stands_alone
        or (each.labelled and (each.span.start > first_alone or "\n" in text[slice(*each.span)]))
    ]


def _pick(best: list[Candidate], pick: Pick) -> Candidate:
    if pick == "auto":
        return next((each for each in best if each.fault), best[0])
    if pick == "largest":
        return max(best, key=lambda each: each.span.end - each.span.start)
    return best[0] if pick == "first" else best[-1]


def _why_it_lost(
    candidate: Candidate, chosen: Candidate, best: list[Candidate], pick: Pick
) -> tuple[str, PassedKind]:
    if not (candidate.stands_alone or candidate.labelled) and any(each.stands_alone for each in best[:2]):
        return "inside a sentence", "mention"
    if pick == "auto" and not candidate.fault and same_value(candidate.value, chosen.value):
        return "the same answer again", "repeat"
    return "another answer" if pick == "auto" else f"not the {pick}", "not_picked"


def _refuse_cut(chosen: Candidate, alike: list[Candidate], outline: Outline) -> None:
    """The answer may have been still to come."""
    end = len(outline.text.rstrip())
    fault = alike[-1].fault
    if _ANSWER_TO_COME.search(outline.text, max(chosen.span.end, end - 40), end):
        rest = outline.text[chosen.span.end : end]
        is_heading = phrases.says_only("after_answer", rest.rpartition("\n")[2].strip("#*:： "))
        if not is_heading or phrases.says("retraction", rest):
            fault = Cut(end, "the reply stops where its answer would start")
    if isinstance(fault, Cut):
        raise ReplyError("truncated", [Problem.at(outline.reply, fault.offset, fault.message)], outline.reply)


def _refuse_rivals(chosen: Candidate, rivals: list[Candidate], outline: Outline) -> None:
    if rivals:
        problems = [Problem.at(outline.reply, chosen.span.start, "one answer starts here")] + [
            Problem.at(outline.reply, each.span.start, "a different answer starts here")
            for each in rivals[:_MOST_NAMED]
        ]
        raise ReplyError("ambiguous", problems, outline.reply)


def _refuse_a_part(chosen: Candidate, strangers: list[Candidate], outline: Outline, shape: Shape) -> None:
    """What follows a value may show that it is only the first part of the answer."""
    end = chosen.span.end
    comma = _COMMA.match(outline.text, end)
    if comma and any(each.span.start == comma.end() for each in strangers):
        chosen.fault = Unreadable(end - 1, "the answer closes here, but more of it follows")
    elif (dots := _DOTS.match(outline.text, end)) and (
        chosen.is_run or wrappers.is_item(chosen.value, shape)
    ):
        chosen.fault = Unreadable(dots.end() - 1, "dots stand for items that are left out; write them all")


def _refuse_a_mention(
    chosen: Candidate, strangers: list[Candidate], outline: Outline, sought: Sought
) -> None:
    """A value among other words may only show the format, or be quoted by an answer in another form."""
    text, (start, end) = outline.text, chosen.span
    earlier, _, line = text[:start].rpartition("\n")
    if chosen.labelled and sought.is_answer_label(line.strip(" *:：")):
        return
    if is_empty(chosen.value):
        if standing := [each for each in strangers if each.stands_alone]:
            raise _no_answer(standing, standing, outline, sought.shape)
        is_doubtful = not chosen.labelled or bool(earlier.strip() or _POINT.match(line))
    else:
        # After one of the target's own keys, it is that key's value.
        is_labelled = chosen.labelled and plain_name(line.strip(" -*:：")) not in sought.names
        around = f"\n{earlier if chosen.labelled else text[:start]}\n{text[end:]}"
        keys = () if is_labelled else _ASSIGNED.findall(around)
        is_in_block = bool(line.strip()) and earlier.count("```") % 2 == 1
        is_doubtful = is_in_block or any(plain_name(key) in sought.names for key in keys)
    if is_doubtful:
        message = "got a value only inside other text; give the answer by itself"
        raise ReplyError("no_answer", [Problem.at(outline.reply, start, message)], outline.reply)


def _refuse_empty_beside_keys(chosen: Candidate, outline: Outline, sought: Sought) -> None:
    """`- Title: SQL injection` and then `[]`."""
    own = set(map(plain_name, chosen.value))
    for line in key_lines(outline.text):
        if (name := plain_name(line["key"])) in sought.names and name not in own:
            if not (
                chosen.span.start <= line.end() <= chosen.span.end or sought.is_answer_label(line["key"])
            ):
                _refuse_rivals(chosen, [Candidate(Span(*line.span("key")), None, chosen.place)], outline)


def _no_answer(
    candidates: list[Candidate], strangers: list[Candidate], outline: Outline, shape: Shape
) -> ReplyError:
    if not candidates:
        found = "no JSON" if outline.text.strip() else "an empty reply"
        return ReplyError("no_answer", [Problem(f"got {found}; expected {shape.wanted}")], outline.reply)
    if not strangers:
        start, found = candidates[0].span.start, "the schema itself, not data that fits it"
    else:
        stranger = max(strangers, key=lambda each: (each.stands_alone, each.span.end - each.span.start))
        start, found = stranger.span.start, show(stranger.value)
        if isinstance(stranger.value, dict) and stranger.value:
            found = "only the keys " + ", ".join(map(show, list(stranger.value)[:_MOST_NAMED]))
    problem = Problem.at(outline.reply, start, f"got {found}; expected {shape.wanted}")
    return ReplyError("no_answer", [problem], outline.reply)


def _with_runs_joined(candidates: list[Candidate], outline: Outline, shape: Shape) -> list[Candidate]:
    """Objects with nothing but separators between them are one list, the odd ones among them too."""
    groups = [[candidates[0]]]
    for before, after in pairwise(candidates):
        adjacent = _BETWEEN_ITEMS.fullmatch(outline.text, before.span.end, after.span.start)
        if adjacent and all(_may_be_item(each, shape) for each in (before, after)):
            groups[-1].append(after)
        else:
            groups.append([after])
    joined = []
    for group in groups:
        is_run = len(group) > 1 and any(wrappers.is_item(each.value, shape) for each in group)
        joined += [_run(group, outline)] if is_run else group
    return joined


def _may_be_item(candidate: Candidate, shape: Shape) -> bool:
    return isinstance(candidate.value, dict) and not echoes_schema(candidate.value, shape)


def _run(items: list[Candidate], outline: Outline) -> Candidate:
    span = Span(items[0].span.start, items[-1].span.end)
    repairs = [Repair("run_of_items", span.start), *(repair for item in items for repair in item.repairs)]
    fault: Unreadable | None = next((item.fault for item in items if item.fault), None)
    if not fault and (outline.cut or (outline.text[span.end :].strip() == "," and not outline.finished)):
        fault = Cut(span.end)
    return Candidate(
        span, [item.value for item in items], Place(*span, [item.place for item in items]), repairs, fault
    )
