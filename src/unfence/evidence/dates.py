"""The dates and the times of day that a text states, in every way that they can be read.

The text is folded: in lower case, with ASCII digits, and with accents and Korean syllables decomposed.
Nothing is filled in, so "May 2014" is no date.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T", date, time)

# English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    unicodedata.normalize("NFD", name[:length]): number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"  # June or July.
}


def _form(pattern: str) -> re.Pattern[str]:
    return re.compile(unicodedata.normalize("NFD", pattern), re.VERBOSE)


_START, _END = r"(?<![0-9])(?<![0-9][./:])", r"(?![0-9]|[./][0-9])"
_DAY, _MONTH, _YEAR = r"(?P<day>[0-9]{1,2})", r"(?P<month>[0-9]{1,2})", r"(?P<year>[0-9]{4})"
_ANY_YEAR = r"(?P<year>[0-9]{4}|[0-9]{2}(?!:))"
_NAME, _ORDINAL = r"(?P<month>[a-z\u0300-\u036f]{3,11}+)\.?", r"(?:st|nd|rd|th|er|o|\.)?"
_GAP = r"(?:,?\s{0,3}|[-/]|\ (?:of|del?)\ )"
_BY, _BY_AGAIN = r"(?P<by>[-/]|\.\ ?)", "(?P=by)"
# Each with the order that it takes, if the same text may be read in another.
_DATE_FORMS = (
    (None, _form(f"{_START} {_YEAR} {_BY} {_MONTH} {_BY_AGAIN} {_DAY} {_END}")),  # 2014/05/20
    ("YMD", _form(f"{_START} (?P<year>[0-9]{{2}}) {_BY} {_MONTH} {_BY_AGAIN} {_DAY} {_END}")),  # 14.05.20
    ("DMY", _form(f"{_START} {_DAY} {_BY} {_MONTH} {_BY_AGAIN} {_ANY_YEAR} {_END}")),  # 20.05.2014
    ("MDY", _form(f"{_START} {_MONTH} {_BY} {_DAY} {_BY_AGAIN} {_ANY_YEAR} {_END}")),  # 5/20/2014
    (None, _form(f"{_START} {_DAY} {_ORDINAL} {_GAP} {_NAME} {_GAP} {_ANY_YEAR} {_END}")),  # 20 May 2014
    (None, _form(rf"\b {_NAME} {_GAP} {_DAY} (?![0-9]) {_ORDINAL} {_GAP} {_YEAR} {_END}")),  # May 20, 2014
    (None, _form(f"{_START} {_YEAR} {_GAP} {_NAME} {_GAP} {_DAY} {_END}")),  # 2014-May-20
    (None, _form(rf"{_START} {_ANY_YEAR} \s?(?:년|年)\s? {_MONTH} \s?(?:월|月)\s? {_DAY} \s?(?:일|日|号)")),
)
_BEFORE_NOON = "오전|아침|새벽|午前|上午|早上|凌晨"
_AFTER_NOON = r"오후|저녁|午後|下午|晚上(?=\s?(?:[5-9]|1[01]))"
_HOUR = rf"""(?:(?P<early>{_BEFORE_NOON})\s?|(?P<late>{_AFTER_NOON})\s?)?
    (?<![0-9])(?<![0-9][.:]) (?P<hour>[0-9]{{1,2}})"""
_HALF_OF_DAY = r"\s?[ap](?:\.\ ?)?m\b"
_TIME_FORMS = (
    _form(  # 15:30:20, 3:30 p.m., 3.30pm, 3pm, 15.30 Uhr, 오후 3:30
        rf"""{_HOUR} (?=:[0-9]{{2}} | (?:\.[0-9]{{2}})? (?:{_HALF_OF_DAY}|\ uhr\b))
        (?:[:.](?P<minute>[0-9]{{2}}) (?::(?P<second>[0-9]{{2}}))?)? (?![0-9])
        (?:(?P<half>{_HALF_OF_DAY})(?:(?<=[.\ ]m)\.)? | \ uhr\b)?"""
    ),
    _form(  # 오후 3시 30분, 15時30分, 3点半
        rf"""{_HOUR} (?:시(?!간)|時(?!間)|点)
        (?:\s?(?P<half_past>반(?![\u1161-\u11ff])|半) | \s?(?P<minute>[0-9]{{1,2}})(?:분|分)
        (?:\s?(?P<second>[0-9]{{1,2}})(?:초|秒))? | (?![0-9]))"""
    ),
)


class Stated(NamedTuple, Generic[T]):
    value: T
    start: int
    end: int
    order: str | None = None
    """Of a date's day, month and year, if this reading takes one for granted."""


def dates_in(text: str) -> Iterator[Stated[date]]:
    for order, form in _DATE_FORMS:
        for found in form.finditer(text):
            month = int(found["month"]) if found["month"].isdigit() else _MONTHS.get(found["month"], 0)
            for century in ("19", "20") if len(found["year"]) == 2 else ("",):
                with suppress(ValueError):
                    day = date(int(century + found["year"]), month, int(found["day"]))
                    yield Stated(day, *found.span(), order)


def times_in(text: str) -> Iterator[Stated[time]]:
    for form in _TIME_FORMS:
        for found in form.finditer(text):
            minute = 30 if found.groupdict().get("half_past") else int(found["minute"] or 0)
            for hour in _hours(found):
                with suppress(ValueError):
                    yield Stated(time(hour, minute, int(found["second"] or 0)), *found.span())


def _hours(found: re.Match[str]) -> tuple[int, ...]:
    """`3:30` may be in the night or in the afternoon; `03:30` may not."""
    hour = int(found["hour"])
    half = (
        "a" if found["early"] else "p" if found["late"] else (found.groupdict().get("half") or "").strip()[:1]
    )
    if not half:
        return (hour, hour + 12) if len(found["hour"]) == 1 and hour else (hour,)
    if hour > 12:
        return (hour,) if half == "p" else ()
    return (hour % 12 + 12 * (half == "p"),)
