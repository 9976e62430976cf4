"""One answer from the answers of a document's parts.

- Lists are joined in the document's order. The same item at the same place is one; at two places it is two.
- An object is joined key by key. Null, and an empty string, say nothing.
- Any other value must be the same in all parts that give it. If it is not, it is disputed.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from unfence.errors import Path
from unfence.result import Evidence, Result, Span
from unfence.schema.model import Schema

T = TypeVar("T")
_STRING_OR_THOUSANDTHS = re.compile(r'"(?:[^"\\]|\\.)*"|(\.\d{3})\b')


@dataclass(frozen=True, slots=True)
class AnswerLeaf:
    value: Any
    evidence: Evidence | None = None
    is_anchor: bool = False
    """Its record was found by it."""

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


def tree_of(result: Result[Any], anchors: set[Path]) -> AnswerTree:
    # In the same order as the value, but under the names that its type writes, not those that it reads.
    paths = iter(result.located)

    def grown(value: Any) -> AnswerTree:
        path = next(paths)
        if isinstance(value, dict):
            return {key: grown(each) for key, each in value.items()}
        if isinstance(value, list):
            return [grown(each) for each in value]
        return AnswerLeaf(value, result.evidence.get(path), path in anchors)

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


def spelling(tree: AnswerTree) -> str:
    """The same for equal values, as 5 and 5.0 are, and not for 1 and true."""
    return json.dumps(json.loads(json.dumps(plain(tree)), parse_float=_number), sort_keys=True)


def _number(digits: str) -> float:
    return int(number) if (number := float(digits)).is_integer() else number


class Joined:
    """`settled` has the value for a path that was disputed. In `tree`, one that still is, is null."""

    def __init__(
        self, answers: Sequence[PartAnswer], schema: Schema, settled: Mapping[Path, AnswerTree]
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
            return _distinct(items, lambda each: each) if schema.keywords.get("uniqueItems") else items
        if kinds == {dict} and not schema.members:
            return self._joined_objects(given, schema, path)
        rivals = _distinct(given, lambda each: each.tree)
        if len(rivals) > 1 and path not in self._settled:
            self.disputes[path] = rivals
            return _NULL
        return self._settled.get(path, given[0].tree)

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


def _distinct(things: Sequence[T], tree_in: Callable[[T], AnswerTree]) -> list[T]:
    """The first of each value."""
    firsts: dict[str, T] = {}
    for each in things:
        firsts.setdefault(spelling(tree_in(each)), each)
    return list(firsts.values())


class _ListItem:
    def __init__(self, tree: AnswerTree, part: Span, after: int) -> None:
        said = [(path, leaf) for path, leaf in leaves(tree) if not _says_nothing(leaf)]
        self.tree, self.part = tree, part
        self.facts = frozenset((path, leaf.value) for path, leaf in said)
        self.places = {leaf.place for _, leaf in said}
        self.anchor = next((leaf.place for _, leaf in said if leaf.is_anchor), None)
        self.position = self.anchor.start if self.anchor else after

    def may_stand_in(self, part: Span) -> bool:
        return self.anchor is None or any(place and place.start >= part.start for place in self.places)

    def is_also(self, other: _ListItem) -> bool:
        """A part may show only some of a record. Items with no place are one if they are equal."""
        if self.facts == other.facts:
            if self.anchor is None or other.anchor is None:
                return self.anchor == other.anchor
            return self.anchor in other.places and other.anchor in self.places
        less, more = sorted((self, other), key=lambda each: len(each.facts))
        return less.facts < more.facts and less.anchor is not None and less.anchor in more.places


def _joined_lists(answers: Sequence[PartAnswer]) -> list[AnswerTree]:
    items: list[_ListItem] = []
    recent: list[int] = []
    for answer in answers:
        assert isinstance(answer.tree, list)
        # An earlier item may be given again only if it stands in this part too, and only once.
        recent = [number for number in recent if items[number].part.end > answer.part.start]
        unpaired = [number for number in recent if items[number].may_stand_in(answer.part)]
        position = answer.part.start
        for tree in answer.tree:
            item = _ListItem(tree, answer.part, position)
            position = item.position
            twin = next((number for number in unpaired if item.is_also(items[number])), None)
            if twin is None:
                recent.append(len(items))
                items.append(item)
                continue
            unpaired.remove(twin)
            items[twin] = max(items[twin], item, key=lambda each: len(each.facts))
            items[twin].part = answer.part
    return [item.tree for item in sorted(items, key=lambda each: each.position)]
