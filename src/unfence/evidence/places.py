"""Which of its places in the source is a value's own.

An answer is records, and lists of records. A record is found by its rarest value, the anchor, onwards from
the record before it. Its other values are those nearest to the anchor. A place that one value has taken goes
to another only if there is none better.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from unfence.errors import Path
from unfence.evidence.source import source_of
from unfence.result import Span

_PLACES_WEIGHED = 4
_FAR = 1000
_LONGEST_ROW = 200
_AS_GOOD = 0.9
_BREAK = re.compile(r"[;/；，、。]|[.,] ")


@dataclass
class _AnswerRecord:
    """Objects inside it are part of it; the items of its lists are not."""

    paths: list[Path] = field(default_factory=list)
    lists: dict[Path, dict[int, _AnswerRecord]] = field(default_factory=dict)
    opens_with_a_list: bool = False


class OwnPlaces:
    """`values` are in the answer's order. `spans` has those that stand in the source."""

    def __init__(self, values: Mapping[Path, str | float], source: str) -> None:
        self.spans: dict[Path, Span] = {}
        self.anchors: dict[Path, int] = {}
        """For each, how many places its value has."""
        self._values, self._text = values, source
        self._all = {value: source_of(source).places(value) for value in set(values.values())}
        self._free = {_alike(value): list(places) for value, places in self._all.items()}
        self._telling = self._shares_with_an_own_place()
        self._place(_records_of(values), 0, is_root=True)

    def _shares_with_an_own_place(self) -> dict[Path, float]:
        """By field. A label or a currency is used more often than the text has it, and finds no record."""
        uses = Counter((_field_of(path), value) for path, value in self._values.items())
        own, total = Counter[Path](), Counter[Path]()
        for (name, value), count in uses.items():
            own[name] += min(count, len(self._all[value]))
            total[name] += count
        return {name: own[name] / total[name] for name in total}

    def _place(self, record: _AnswerRecord, after: int, *, is_root: bool = False) -> int:
        """Gives the offset from which the next record is looked for."""
        lists_first = record.opens_with_a_list and (is_root or not record.paths)
        if lists_first:
            after = self._place_lists(record, after)
        anchor = self._anchor(record.paths, after)
        near = self.spans[anchor] if anchor is not None else Span(after, after)
        if not lists_first:
            row = max(near.start - _LONGEST_ROW, after if after <= near.start else 0)
            row = max(row, self._text.rfind("\n", row, near.start))
            self._place_lists(record, 0 if is_root else row)
        follows = anchor is None
        for path in record.paths:
            if path == anchor:
                follows = True
            elif self._all[self._values[path]]:
                self._take(path, self._nearest(self._values[path], near, follows=follows))
        return near.end

    def _place_lists(self, record: _AnswerRecord, start: int) -> int:
        after = start
        for items in record.lists.values():
            after = start
            for item in items.values():
                after = self._place(item, after)
        return after

    def _anchor(self, paths: list[Path], after: int) -> Path | None:
        shares = [self._telling[_field_of(path)] for path in paths]
        least = _AS_GOOD * max(shares, default=0)
        telling = [path for path, share in zip(paths, shares, strict=True) if share >= least]
        values = {path: value for path in telling if self._all[value := self._values[path]]}
        if not values:
            return None
        anchor = min(values, key=lambda path: (len(self._all[values[path]]), -len(str(values[path]))))
        value = values.pop(anchor)

        def misfit(place: Span) -> tuple[int, bool]:
            apart = sum(self._gap(place, self._nearest(each, place))[1] for each in values.values())
            return apart, isinstance(value, str) and self._text[place.start : place.end] != value

        places = self._free[_alike(value)] or self._all[value]
        onwards = bisect_left(places, (after,))
        weighed = places[onwards : onwards + _PLACES_WEIGHED] or places[:_PLACES_WEIGHED]
        self._take(anchor, min(weighed, key=misfit))
        self.anchors[anchor] = len(self._all[value])
        return anchor

    def _nearest(self, value: str | float, near: Span, *, follows: bool = True) -> Span:
        """`follows` says on which side of the anchor the answer has the value."""

        def remoteness(place: Span) -> tuple[int, ...]:
            paragraph, line, clause, distance = self._gap(place, near)
            is_taken = distance < 0 or self._index_if_free(value, place) is None
            return paragraph, line, is_taken, clause, (place >= near) != follows, distance

        places = self._all[value]
        middle = bisect_left(places, near)
        return min(places[max(middle - _PLACES_WEIGHED, 0) : middle + _PLACES_WEIGHED], key=remoteness)

    def _gap(self, one: Span, other: Span) -> tuple[bool, bool, bool, int]:
        """Whether a paragraph, a line and a clause end between them; and how far apart they are."""
        start, end = min(one.end, other.end), max(one.start, other.start)
        if end - start > _FAR:
            return True, True, True, end - start
        between = self._text[start:end].replace("\r", "")
        return "\n\n" in between, "\n" in between, bool(_BREAK.search(between)), end - start

    def _take(self, path: Path, place: Span) -> None:
        self.spans[path] = place
        if (index := self._index_if_free(self._values[path], place)) is not None:
            del self._free[_alike(self._values[path])][index]

    def _index_if_free(self, value: str | float, place: Span) -> int | None:
        free = self._free[_alike(value)]
        index = bisect_left(free, place)
        return index if free[index : index + 1] == [place] else None


def _records_of(values: Mapping[Path, object]) -> _AnswerRecord:
    root = _AnswerRecord()
    for path in values:
        record = root
        for depth, step in enumerate(path):
            if isinstance(step, int):
                record.opens_with_a_list |= not record.paths
                items = record.lists.setdefault(path[:depth], {})
                record = items.get(step) or items.setdefault(step, _AnswerRecord())
        record.paths.append(path)
    return root


def _field_of(path: Path) -> Path:
    return tuple(step for step in path if isinstance(step, str))


def _alike(value: str | float) -> str | float:
    return value.casefold() if isinstance(value, str) else value
