"""Sorts the candidates, and takes the best. If that is broken, it is the error: no lesser one stands in."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import pairwise

from unfence.data.coerce.wrappers import is_item
from unfence.data.select.candidate import Candidate
from unfence.data.select.expected import Expected
from unfence.data.syntax.faults import Cut
from unfence.data.syntax.place import Place
from unfence.data.values import is_part, same_value, show
from unfence.errors import Kind, Problem, ReplyError
from unfence.reply.outline import Outline
from unfence.reply.patterns import lazy_regex
from unfence.result import PassedKind, PassedOver, Pick, Repair, Span, Trail

_BETWEEN_ITEMS = lazy_regex(r"(?>(?:```\w*+|</?\w++>|[\s,;*-]|\d++[.)])*)")
_MOST_NAMED = 5


@dataclass(slots=True)
class Selection:
    """The best candidate, and all that the rules weigh it against."""

    outline: Outline
    expected: Expected
    chosen: Candidate
    equals: list[Candidate] = field(default_factory=list)
    """The others that resemble the target and rank with it."""
    lesser: list[Candidate] = field(default_factory=list)
    """Those that resemble the target and rank below it, or could never be the answer."""
    strangers: list[Candidate] = field(default_factory=list)
    """Those unlike the target."""

    def refusal(self, kind: Kind, offset: int, message: str) -> ReplyError:
        return ReplyError(kind, [Problem.at(self.outline.reply, offset, message)])

    def rivalry(self, starts: list[int]) -> ReplyError | None:
        if not starts:
            return None
        reply = self.outline.reply
        rivals = [
            Problem.at(reply, start, "a different answer starts here") for start in starts[:_MOST_NAMED]
        ]
        return ReplyError(
            "ambiguous", [Problem.at(reply, self.chosen.span.start, "one answer starts here"), *rivals]
        )


def choose(
    everything: list[Candidate], outline: Outline, expected: Expected, pick: Pick, trail: Trail
) -> Selection:
    """Raises if nothing resembles the target."""
    candidates = [each for each in everything if not each.may_only_contradict]
    if pick == "auto" and len(candidates) > 1 and "array" in expected.shape.kinds:
        candidates = _with_runs_joined(candidates, outline, expected)
    alike, strangers = _by_likeness(candidates, outline, expected, trail)
    if not alike:
        raise no_answer(strangers or candidates[:1], outline, expected)
    if len(everything) == 1:
        return Selection(outline, expected, alike[0])
    if pick == "auto" and "array" not in expected.shape.kinds:
        alike = _without_excerpts(alike, expected, trail)
    best = _best_ranked(alike, outline.text)
    chosen = _picked(best, alike, pick, outline.text, expected)
    losers = [each for each in alike if each is not chosen]
    trail.passed_over += (PassedOver(each.span, *_why_it_lost(each, chosen, best, pick)) for each in losers)
    selection, equals = Selection(outline, expected, chosen, strangers=strangers), set(map(id, best))
    asides = (each for each in everything if each.may_only_contradict)
    losers += (each for each in asides if each.resembles(expected, outline.text))
    for each in losers:
        is_equal = id(each) in equals or (each.in_aside and (each.stands_alone or each.labelled))
        (selection.equals if is_equal else selection.lesser).append(each)
    return selection


def no_answer(others: list[Candidate], outline: Outline, expected: Expected) -> ReplyError:
    wanted = expected.shape.wanted
    if not others:
        got = "no JSON" if outline.text.strip() else "an empty reply"
        return ReplyError("no_answer", [Problem(f"got {got}; expected {wanted}")])
    other = max(others, key=lambda each: (each.stands_alone, each.size))
    if expected.is_echo(other.value):
        got = "the schema itself, not data that fits it"
    elif isinstance(other.value, dict) and other.value:
        got = "only the keys " + ", ".join(map(show, list(other.value)[:_MOST_NAMED]))
    else:
        got = show(other.value)
    return ReplyError(
        "no_answer", [Problem.at(outline.reply, other.span.start, f"got {got}; expected {wanted}")]
    )


def _by_likeness(
    candidates: list[Candidate], outline: Outline, expected: Expected, trail: Trail
) -> tuple[list[Candidate], list[Candidate]]:
    alike, strangers = [], []
    for each in candidates:
        if expected.is_echo(each.value):
            trail.passed_over.append(PassedOver(each.span, "the schema, echoed", "schema_echo"))
        elif each.resembles(expected, outline.text):
            alike.append(each)
        else:
            strangers.append(each)
            trail.passed_over.append(PassedOver(each.span, "unlike the target", "unlike_target"))
    return alike, strangers


def _without_excerpts(alike: list[Candidate], expected: Expected, trail: Trail) -> list[Candidate]:
    """Some members of the answer, said again, are no other answer if they could not stand by themselves."""
    whole = max(alike, key=lambda each: each.size)
    if whole.fault or not (isinstance(whole.value, dict) and whole.stands_alone):
        return alike
    kept = []
    for each in alike:
        # Later JSON may be the real answer, lacking a key, and the whole one only an example.
        is_note = not each.fault and (each.span < whole.span or (each.open_ended and each is not whole))
        if is_note and is_part(each.value, whole.value) and not expected.outer.has_required(each.value):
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


def _picked(
    best: list[Candidate], alike: list[Candidate], pick: Pick, text: str, expected: Expected
) -> Candidate:
    if pick == "auto":
        return next((each for each in best if each.fault), best[0])
    if pick == "largest":
        return max(best, key=lambda each: each.size)
    if pick == "first":
        return best[0]
    return [best[-1], *best[-1].corrections_among(alike, expected, text)][-1]


def _why_it_lost(
    candidate: Candidate, chosen: Candidate, best: list[Candidate], pick: Pick
) -> tuple[str, PassedKind]:
    if not (candidate.stands_alone or candidate.labelled) and any(each.stands_alone for each in best[:2]):
        return "inside a sentence", "mention"
    if pick == "auto" and not candidate.fault and same_value(candidate.value, chosen.value):
        return "the same answer again", "repeat"
    return "another answer" if pick == "auto" else f"not the {pick}", "not_picked"


def _with_runs_joined(candidates: list[Candidate], outline: Outline, expected: Expected) -> list[Candidate]:
    """Objects with nothing but separators between them are one list, the odd ones among them too."""
    groups = [[candidates[0]]]
    for pair in pairwise(candidates):
        are_objects = all(isinstance(each.value, dict) and not expected.is_echo(each.value) for each in pair)
        if not (are_objects and _BETWEEN_ITEMS.fullmatch(outline.text, pair[0].span.end, pair[1].span.start)):
            groups.append([])
        groups[-1].append(pair[1])
    joined = []
    for group in groups:
        is_run = len(group) > 1 and any(is_item(each.value, expected.shape) for each in group)
        joined += [_run(group, outline)] if is_run else group
    return joined


def _run(items: list[Candidate], outline: Outline) -> Candidate:
    span = Span(items[0].span.start, items[-1].span.end)
    repairs = [Repair("run_of_items", span.start), *(repair for item in items for repair in item.repairs)]
    fault = next((item.fault for item in items if item.fault), None)
    if not (fault or outline.finished) and outline.text[span.end : outline.said.end].strip() == ",":
        fault = Cut(span.end)
    place = Place(*span, [item.place for item in items])
    return Candidate(span, [item.value for item in items], place, repairs, fault, open_ended=True)
