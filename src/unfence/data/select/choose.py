"""Chooses among the candidates. If the best is broken, that is the error: no lesser one stands in."""

from __future__ import annotations

import re
from itertools import pairwise

from unfence.data.coerce import wrappers
from unfence.data.coerce.schema_echo import echoes_schema
from unfence.data.select import resemblance
from unfence.data.select.find import Candidate
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.place import Place
from unfence.data.values import same_value, show
from unfence.errors import Problem, ReplyError
from unfence.reply.scan import Scan
from unfence.result import PassedKind, PassedOver, Pick, Repair, Span, Trail
from unfence.schema.shape import Shape

_BETWEEN_ITEMS = re.compile(r"(?>(?:```\w*+|</?\w++>|[\s,;*-]|\d++[.)])*)")
_ANSWER_TO_COME = re.compile(r"(?:```\w++|:\s*+```|:)\s*+\Z")
_COMMA = re.compile(r"\s*+,\s*+")
_DOTS = re.compile(r"[\s,]*+(?:\.\.\.|…)")
_QUOTED = re.compile(r"[\"'{\s](\w[\w -]{0,80}?)(?=\\?[\"']?\s?[:=])")
_MOST_NAMED = 5


def choose(
    candidates: list[Candidate], scan: Scan, shape: Shape, pick: Pick, trail: Trail, schema: object
) -> Candidate:
    """`schema`: the target, if it is a JSON Schema."""
    text = scan.text
    if len(candidates) > 1 and pick == "auto" and "array" in shape.kinds:
        candidates = _with_runs_joined(candidates, scan, shape)
    alike = []
    strangers = []
    for candidate in candidates:
        if (schema and candidate.value == schema) or echoes_schema(candidate.value, shape):
            trail.passed_over.append(PassedOver(candidate.span, "the schema, echoed", "schema_echo"))
        elif _resembles(candidate, text, shape):
            alike.append(candidate)
        else:
            strangers.append(candidate)
            trail.passed_over.append(PassedOver(candidate.span, "unlike the target", "unlike_target"))
    if not alike:
        raise _no_answer(candidates, strangers, scan, shape)
    best = _best_ranked(alike, text) if len(alike) > 1 else alike
    chosen = _pick(best, pick)
    for candidate in alike:
        if candidate is not chosen:
            trail.passed_over.append(PassedOver(candidate.span, *_why_it_lost(candidate, best, pick)))
    trail.span = chosen.span
    if not chosen.fault:
        _refuse_a_part(chosen, strangers, scan, shape)
    if pick == "auto":
        _refuse_rivals(chosen, best, alike, scan, shape)
    if not chosen.stands_alone and not chosen.fault:
        _refuse_example(chosen, strangers, scan, shape)
    return chosen


def _resembles(candidate: Candidate, text: str, shape: Shape) -> bool:
    if resemblance.resembles(candidate.value, shape):
        return True
    if candidate.fault is None:
        return False
    # What was read of a broken one may say nothing yet: its other keys, or its place, have to.
    keys = {key for each in shape.everything() for key in each.by_key} if candidate.stands_alone else set()
    return any(key in keys for key in _QUOTED.findall(text, *candidate.span)) or (
        candidate.stands_alone and isinstance(candidate.fault, Cut)
    )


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


def _why_it_lost(candidate: Candidate, best: list[Candidate], pick: Pick) -> tuple[str, PassedKind]:
    if not (candidate.stands_alone or candidate.labelled) and any(each.stands_alone for each in best[:2]):
        return "inside a sentence", "mention"
    return "another answer" if pick == "auto" else f"not the {pick}", "not_picked"


def _refuse_rivals(
    chosen: Candidate, best: list[Candidate], alike: list[Candidate], scan: Scan, shape: Shape
) -> None:
    if chosen.fault or len(alike) == 1:
        return
    last = alike[-1].fault
    if isinstance(last, Cut):
        raise ReplyError("truncated", [Problem.at(scan.reply, last.offset, last.message)], scan.reply)
    # An item outside the list may belong to it.
    rivals = alike if wrappers.is_item(chosen.value, shape) or _is_run(chosen) else best
    different = [each for each in rivals if not same_value(each.value, chosen.value)]
    if different:
        problems = [Problem.at(scan.reply, chosen.span.start, "one answer starts here")] + [
            Problem.at(scan.reply, each.span.start, "a different answer starts here")
            for each in different[:_MOST_NAMED]
        ]
        raise ReplyError("ambiguous", problems, scan.reply)


def _refuse_a_part(chosen: Candidate, strangers: list[Candidate], scan: Scan, shape: Shape) -> None:
    """What follows a value may show that it is only the first part of the answer."""
    end = chosen.span.end
    comma = _COMMA.match(scan.text, end)
    if comma and any(each.span.start == comma.end() for each in strangers):
        chosen.fault = Unreadable(end - 1, "the answer closes here, but more of it follows")
    elif (dots := _DOTS.match(scan.text, end)) and (_is_run(chosen) or wrappers.is_item(chosen.value, shape)):
        chosen.fault = Unreadable(dots.end() - 1, "dots stand for items that are left out; write them all")


def _refuse_example(chosen: Candidate, strangers: list[Candidate], scan: Scan, shape: Shape) -> None:
    """A value in a sentence may only show the format, with the answer cut off or under other keys."""
    end = len(scan.text.rstrip())
    if _ANSWER_TO_COME.search(scan.text, max(chosen.span.end, end - 40), end):
        problem = Problem.at(scan.reply, end, "the reply stops where its answer would start")
        raise ReplyError("truncated", [problem], scan.reply)
    parts = chosen.value.values() if isinstance(chosen.value, dict) else chosen.value
    standing = [each for each in strangers if each.stands_alone]
    if standing and not any(parts):
        raise _no_answer(standing, standing, scan, shape)


def _no_answer(
    candidates: list[Candidate], strangers: list[Candidate], scan: Scan, shape: Shape
) -> ReplyError:
    if not candidates:
        found = "no JSON" if scan.text.strip() else "an empty reply"
        return ReplyError("no_answer", [Problem(f"got {found}; expected {shape.wanted}")], scan.reply)
    if not strangers:
        start, found = candidates[0].span.start, "the schema itself, not data that fits it"
    else:
        stranger = max(strangers, key=lambda each: (each.stands_alone, each.span.end - each.span.start))
        start, found = stranger.span.start, show(stranger.value)
        if isinstance(stranger.value, dict) and stranger.value:
            found = "only the keys " + ", ".join(map(show, list(stranger.value)[:_MOST_NAMED]))
    problem = Problem.at(scan.reply, start, f"got {found}; expected {shape.wanted}")
    return ReplyError("no_answer", [problem], scan.reply)


def _is_run(candidate: Candidate) -> bool:
    return bool(candidate.repairs) and candidate.repairs[0].name == "run_of_items"


def _with_runs_joined(candidates: list[Candidate], scan: Scan, shape: Shape) -> list[Candidate]:
    """Objects with nothing but separators between them are one list, the odd ones among them too."""
    groups = [[candidates[0]]]
    for before, after in pairwise(candidates):
        adjacent = _BETWEEN_ITEMS.fullmatch(scan.text, before.span.end, after.span.start)
        if adjacent and all(_may_be_item(each, shape) for each in (before, after)):
            groups[-1].append(after)
        else:
            groups.append([after])
    joined = []
    for group in groups:
        is_run = len(group) > 1 and any(wrappers.is_item(each.value, shape) for each in group)
        joined += [_run(group, scan)] if is_run else group
    return joined


def _may_be_item(candidate: Candidate, shape: Shape) -> bool:
    return isinstance(candidate.value, dict) and not echoes_schema(candidate.value, shape)


def _run(items: list[Candidate], scan: Scan) -> Candidate:
    span = Span(items[0].span.start, items[-1].span.end)
    repairs = [Repair("run_of_items", span.start), *(repair for item in items for repair in item.repairs)]
    fault: Unreadable | None = next((item.fault for item in items if item.fault), None)
    if not fault and (scan.cut or (scan.text[span.end :].strip() == "," and not scan.finished)):
        fault = Cut(span.end)
    return Candidate(
        span, [item.value for item in items], Place(*span, [item.place for item in items]), repairs, fault
    )
