"""One answer from the answers of a document's parts.

- Lists are joined in the document's order. The same item at the same place is one; at two places it is two.
- An object is joined key by key. Null, and an empty string, say nothing.
- An inner object of plain values, such as a person, is one value once parts disagree on any of them.
- Any other value must be the same in all parts that give it. If it is not, it is disputed.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from unfence.errors import Path
from unfence.result import Evidence, Result, Span
from unfence.schema.model import Schema

_STRING_OR_THOUSANDTHS = re.compile(r'"(?:[^"\\]|\\.)*"|(\.\d{3})\b')


@dataclass(frozen=True, slots=True)
class AnswerLeaf:
    value: Any
    evidence: Evidence | None = None
    as_anchor: int = 0
    """If its record was found by it: how many places it has in its part."""

    @property
    def place(self) -> Span | None:
        return self.evidence.source if self.evidence else None


AnswerTree = AnswerLeaf | list["AnswerTree"] | dict[str, "AnswerTree"]
"""An answer as the model gave it, before any validator of the user's, with the evidence for each value."""

_NULL = AnswerLeaf(None)


@dataclass(frozen=True, slots=True)
class PartAnswer:
    part: Span
    tree: AnswerTree


def tree_of(result: Result[Any], anchors: Mapping[Path, int]) -> AnswerTree:
    # In the same order as the value, but under the names that its type writes, not those that it reads.
    paths = iter(result.located)

    def grown(value: Any) -> AnswerTree:
        path = next(paths)
        if isinstance(value, dict):
            return {key: grown(each) for key, each in value.items()}
        if isinstance(value, list):
            return [grown(each) for each in value]
        return AnswerLeaf(value, result.evidence.get(path), anchors.get(path, 0))

    return grown(result.located[()].value)


def plain(tree: AnswerTree) -> Any:
    if isinstance(tree, AnswerLeaf):
        return tree.value
    return [*map(plain, tree)] if isinstance(tree, list) else {key: plain(tree[key]) for key in tree}


def as_text(tree: AnswerTree) -> str:
    """JSON to parse again. 1.125 becomes 1.1250, which no `DecimalMark` can take for 1125."""
    text = json.dumps(plain(tree), ensure_ascii=False)
    return _STRING_OR_THOUSANDTHS.sub(lambda each: each[0] + "0" * bool(each[1]), text)


def leaves(tree: AnswerTree, path: Path = ()) -> Iterator[tuple[Path, AnswerLeaf]]:
    if isinstance(tree, AnswerLeaf):
        yield path, tree
        return
    for step, branch in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield from leaves(branch, (*path, step))


def at(tree: AnswerTree, path: Path) -> AnswerTree:
    for key in path:
        tree = tree.get(str(key), _NULL) if isinstance(tree, dict) else _NULL
    return tree


def facts(tree: AnswerTree) -> frozenset[tuple[Path, bool, object]]:
    """The same for trees that say the same, as 5 and 5.0 do, and not for 1 and true."""
    return frozenset((path, isinstance(leaf.value, bool), leaf.value) for path, leaf in _said(tree).items())


def _said(tree: AnswerTree) -> dict[Path, AnswerLeaf]:
    return {path: leaf for path, leaf in leaves(tree) if not _says_nothing(leaf)}


def cut_records(answers: Sequence[PartAnswer]) -> Iterator[tuple[int, Span]]:
    """The start and the part of each record that may go on in the next part, which lacks its start."""
    for answer, following in pairwise(answers):
        for places in _places_of_last_records(answer.tree):
            if min(places).start < following.part.start < max(places).end:
                yield min(places).start, answer.part


def _places_of_last_records(tree: AnswerTree) -> Iterator[list[Span]]:
    if isinstance(tree, dict):
        for branch in tree.values():
            yield from _places_of_last_records(branch)
    elif isinstance(tree, list):
        records = [
            [leaf.place for _, leaf in leaves(each) if leaf.place] for each in tree if isinstance(each, dict)
        ]
        if any(records):
            yield max(filter(None, records), key=min)


class Joined:
    """`settled` has the chosen answer for a path that was disputed. In `tree`, one that still is, is null."""

    def __init__(
        self, answers: Sequence[PartAnswer], schema: Schema, settled: Mapping[Path, PartAnswer | None]
    ) -> None:
        self._settled = settled
        self.disputes: dict[Path, list[PartAnswer]] = {}
        """For each value that is given, the first part that gives it."""
        self.tree = self._joined(answers, schema, ())

    def _joined(self, answers: Sequence[PartAnswer], schema: Schema, path: Path) -> AnswerTree:
        schema = schema.without_null
        given = [each for each in answers if not _says_nothing(each.tree)]
        kinds = {type(each.tree) for each in given}
        if not given:
            return next((each.tree for each in answers if plain(each.tree) == ""), _NULL)
        if kinds == {list} and not schema.first_items:
            items = _joined_lists(given)
            return [each.tree for each in (_distinct(items) if schema.keywords.get("uniqueItems") else items)]
        is_object = kinds == {dict} and not schema.members
        if is_object and not (path and schema.fields and _are_rival_things(given)):
            return self._joined_objects(given, schema, path)
        rivals = _distinct([each for each in given if facts(each.tree)] or given)
        if (chosen := self._settled.get(path) if len(rivals) > 1 else rivals[0]) is None:
            self.disputes[path] = rivals
            return _NULL
        return self._joined_objects([chosen], schema, path) if is_object else chosen.tree

    def _joined_objects(self, answers: Sequence[PartAnswer], schema: Schema, path: Path) -> AnswerTree:
        by_key: dict[str, list[PartAnswer]] = {key: [] for key in schema.fields}
        for answer in answers:
            assert isinstance(answer.tree, dict)
            for key, tree in answer.tree.items():
                by_key.setdefault(key, []).append(PartAnswer(answer.part, tree))
        joined = {}
        for key, held in by_key.items():
            own = schema.fields.get(key) or schema.others or Schema(True)
            tree = self._joined(held, own, (*path, key))
            if tree is _NULL and key in schema.required and own.followed.types == {"array"} and held:
                tree = []
            if tree is not _NULL or (key in schema.required and own.may_be_null):
                joined[key] = tree
        return joined


def _says_nothing(tree: AnswerTree) -> bool:
    return isinstance(tree, AnswerLeaf) and tree.value in (None, "")


def _are_rival_things(objects: Sequence[PartAnswer]) -> bool:
    """Key by key, the name of a new buyer would get the address of the old one."""
    paths = [path for path, _, _ in frozenset().union(*(facts(each.tree) for each in objects))]
    return all(len(path) == 1 for path in paths) and len(set(paths)) < len(paths)


def _distinct(answers: Sequence[PartAnswer]) -> list[PartAnswer]:
    """The first of each value."""
    firsts: dict[object, PartAnswer] = {}
    for each in answers:
        firsts.setdefault(facts(each.tree), each)
    return list(firsts.values())


class _ListItem:
    def __init__(self, tree: AnswerTree, part: Span, after: int) -> None:
        self.tree, self.part = tree, part
        self.facts, self.said = facts(tree), _said(tree)
        self.places = {leaf.place for leaf in self.said.values() if leaf.place}
        anchor = next((leaf for leaf in self.said.values() if leaf.as_anchor), _NULL)
        self.anchor, self.is_surely_placed = anchor.place, anchor.as_anchor == 1 or len(self.places) > 1
        self.position = self.anchor.start if self.anchor else after
        self.fullness = len(self.facts), sum(end - start for start, end in self.places)

    def may_stand_in(self, part: Span) -> bool:
        return self.anchor is None or any(place.end > part.start for place in self.places)

    def is_also(self, other: _ListItem) -> bool:
        """A part may show only some of a record. Items with no place are one if they are equal."""
        if self.facts == other.facts:
            if self.anchor is None or other.anchor is None:
                return self.anchor == other.anchor
            return self.anchor in other.places and other.anchor in self.places
        less, more = sorted((self, other), key=lambda each: len(each.facts))
        return less.facts < more.facts and less.anchor in more.places

    def is_reworded(self, other: _ListItem) -> bool:
        """They differ only in the model's own words, such as a label, or where a part's end cut a value."""
        less, more = sorted((self.said, other.said), key=len)
        if not less.keys() <= more.keys():
            return False
        pairs = [(self.said[path].place, other.said[path].place) for path in less]
        placed = [(one, two) for one, two in pairs if one and two]
        cut = [_is_cut_from(one, two, self.part) or _is_cut_from(two, one, other.part) for one, two in placed]
        is_sure = any(cut) or (self.is_surely_placed and other.is_surely_placed)
        agree = all(is_cut or one == two for is_cut, (one, two) in zip(cut, placed, strict=True))
        return is_sure and agree and any(self.anchor in pair for pair in placed)


def _is_cut_from(piece: Span, whole: Span, part: Span) -> bool:
    holds_it = whole.start <= piece.start and piece.end <= whole.end
    return holds_it and (whole.start < part.start or whole.end > part.end)


def _joined_lists(answers: Sequence[PartAnswer]) -> list[PartAnswer]:
    items: list[_ListItem] = []
    recent: list[int] = []
    for answer in answers:
        assert isinstance(answer.tree, list)
        # An earlier item may be given again only if it stands in this part too, and only once.
        recent = [number for number in recent if items[number].part.end > answer.part.start]
        unpaired = [number for number in recent if items[number].may_stand_in(answer.part)]
        new: list[_ListItem] = []
        for tree in answer.tree:
            new.append(_ListItem(tree, answer.part, new[-1].position if new else answer.part.start))
        for is_twin in (_ListItem.is_also, _ListItem.is_reworded):
            for item in new.copy():
                twin = next((each for each in unpaired if is_twin(item, items[each])), None)
                if twin is not None:
                    new.remove(item)
                    unpaired.remove(twin)
                    items[twin] = max(items[twin], item, key=lambda each: each.fullness)
                    items[twin].part = answer.part
        recent += range(len(items), len(items) + len(new))
        items += new
    return [PartAnswer(item.part, item.tree) for item in sorted(items, key=lambda each: each.position)]
