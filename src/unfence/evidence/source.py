"""Looking a value up in the source: a string by its words; a number, a date or a time by what it means.

The text is indexed once for each of these, when the first such value is looked up.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import TypeVar

from unfence.evidence.dates import dates_in, times_in
from unfence.evidence.folding import Folded
from unfence.evidence.markup import without_markup
from unfence.evidence.numbers import numbers_in
from unfence.evidence.words import Words
from unfence.result import Span

Key = TypeVar("Key")
_Index = dict[Key, list[tuple[int, int]]]
"""Places in the folded text."""

NUMERAL = re.compile(r"-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]{1,99})?")
_LEADING = 5
_CODE = re.compile("0[0-9]{2,}")
_ISO = re.compile(
    r"""(?P<date>[0-9]{4}-[0-9]{2}-[0-9]{2})?
    (?:[T\ ]? (?P<time>[0-9]{2}:[0-9]{2}) (?P<seconds>:[0-9]{2})? (?:\.[0-9]+)?
    (?P<zone>Z|[-+][0-9:]{4,5})?)?""",
    re.VERBOSE,
)
_ZONE = re.compile(  # 15:00+02:00, 3 pm -0500, GMT-5, 15:00Z, UTC
    r"""(?: \butc | \bgmt | :[0-9]{2} (?:\.[0-9]+)? \ ? | [ap]m\  ) ([-+]) ([01]?[0-9]) :? (00|30|45)? \b
    | (?<=[0-9])z\b | \b(?:utc|gmt)\b""",
    re.VERBOSE | re.IGNORECASE,
)


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self._folded = Folded(text)
        self._places: dict[str | float, Sequence[Span]] = {}

    def find(self, value: str | float) -> Span | None:
        """The first place where the value stands."""
        return next(iter(self.places(value)), None)

    def places(self, value: str | float) -> Sequence[Span]:
        """Every place where the value stands, in order. An empty string stands nowhere."""
        if value not in self._places:
            found = self._string(value) if isinstance(value, str) else self._number(value)
            self._places[value] = sorted(set(found))
        return self._places[value]

    def with_the_digits_of(self, number: Decimal) -> list[Span]:
        """The numbers that start with the same digits, wherever their point stands."""
        return self._spans(self._by_digits.get(significant_digits(number)[:_LEADING], ()))

    @property
    def has_a_date_or_time(self) -> bool:
        return bool(self._dates or self._times)

    def _string(self, value: str) -> list[Span]:
        if NUMERAL.fullmatch(value):
            # As a string, 2134 is not the postcode 02134.
            return [each for each in self._number(value) if not _CODE.fullmatch(self.text, *each)]
        found = [*self._words.places(value), *self._date_or_time(value)]
        return found or list(self._plain_words.places(without_markup(value)))

    def _number(self, value: str | float) -> list[Span]:
        return self._spans(self._numbers.get(Decimal(str(value)), ()))

    def _date_or_time(self, value: str) -> list[Span]:
        """A date with a time stands where the date does, if the text has that time and its zone too."""
        iso = _ISO.fullmatch(value)
        if not (iso and value):
            return []
        if iso["zone"] and not _zones_in(value) <= self._zones:
            return []
        time = iso["time"] and iso["time"] + (iso["seconds"] or ":00")
        if not iso["date"]:
            return self._spans(self._times.get(time, ()))
        has_the_time = time in (None, "00:00:00") or time in self._times
        return self._spans(self._dates.get(iso["date"], ())) if has_the_time else []

    def _spans(self, places: Iterable[tuple[int, int]]) -> list[Span]:
        return [self._folded.span(*place) for place in places]

    @cached_property
    def _words(self) -> Words:
        return Words(self._folded)

    @cached_property
    def _plain_words(self) -> Words:
        plain = without_markup(self.text)
        return self._words if plain == self.text else Words(Folded(plain))

    @cached_property
    def _numbers(self) -> _Index[Decimal]:
        return _indexed(numbers_in(self._folded))

    @cached_property
    def _by_digits(self) -> _Index[str]:
        return _indexed(
            (digits[:_LEADING], *place)
            for number, places in self._numbers.items()
            for place in places
            for digits in {significant_digits(number), _whole_part(number)}
        )

    @cached_property
    def _dates(self) -> _Index[str]:
        return _indexed((str(each.value), each.start, each.end) for each in dates_in(self._folded.text))

    @cached_property
    def _times(self) -> _Index[str]:
        return _indexed((str(each.value), each.start, each.end) for each in times_in(self._folded.text))

    @cached_property
    def _zones(self) -> set[int]:
        return _zones_in(self.text)


def _zones_in(text: str) -> set[int]:
    """In minutes from UTC."""
    return {
        int(f"{sign}1") * (60 * int(hours or 0) + int(rest or 0)) for sign, hours, rest in _ZONE.findall(text)
    }


def significant_digits(number: Decimal) -> str:
    return "".join(map(str, number.as_tuple().digits)).strip("0")


def _whole_part(number: Decimal) -> str:
    """A model may stop copying 1.297,77 at the comma. Fewer than four digits are alike by chance."""
    return significant_digits(number if abs(number) < 1000 else Decimal(int(number)))


def _indexed(stated: Iterable[tuple[Key, int, int]]) -> _Index[Key]:
    index = defaultdict(list)
    for key, start, end in stated:
        index[key].append((start, end))
    return index


@lru_cache(maxsize=2)
def source_of(text: str) -> Source:
    """Kept, since each attempt, call and item of one answer is looked up in the same text."""
    return Source(text)
