"""A date or a time as people write it, in ISO 8601. The whole text must be read, and nothing is filled in."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from datetime import date

from unfence.evidence.dates import dates_in, times_in
from unfence.evidence.folding import Folded
from unfence.schema.shape import Shape

_WEEKDAY_NAMES = (
    "monday mon montag lunes lundi 월요일 (월) 月曜日 (月) 星期一",
    "tuesday tues tue dienstag martes mardi 화요일 (화) 火曜日 (火) 星期二",
    "wednesday wed mittwoch miércoles mercredi 수요일 (수) 水曜日 (水) 星期三",
    "thursday thurs thu donnerstag jueves jeudi 목요일 (목) 木曜日 (木) 星期四",
    "friday fri freitag viernes vendredi 금요일 (금) 金曜日 (金) 星期五",
    "saturday sat samstag sábado samedi 토요일 (토) 土曜日 (土) 星期六",
    "sunday sun sonntag domingo dimanche 일요일 (일) 日曜日 (日) 星期日",
)
_WEEKDAYS = {
    unicodedata.normalize("NFD", name): number
    for number, names in enumerate(_WEEKDAY_NAMES)
    for name in names.split()
}
_FILLER = re.compile(r"\b(?:on|at|the|den|um|le|el|a las)\b|[\s,.]+|(?<= )- ")
# "utc", "z", " +09:00", "gmt-5". Other names, such as IST, stand for several zones; "9:00-11:00" is a range.
_ZONE = re.compile(
    r"""(?: z | \s?(?:utc|gmt) | (?:\s?(?:utc|gmt)|\s?(?=\+)|\s(?=-[0-9]{4}))
    (?P<sign>[-+]) (?P<hours>[01]?[0-9]) (?::?(?P<minutes>00|30|45))? ) \Z""",
    re.VERBOSE,
)


def readings(written: str, shape: Shape) -> list[str]:
    """All that `written` may mean, as the date, time or both that `shape` wants."""
    text = Folded(written).text.strip()
    found = set(_dates(text, shape.date_order)) if shape.time_format != "time" else set()
    if shape.time_format != "date":
        found.update(_with_a_time(text, shape))
    return sorted(found)


def _dates(text: str, order: str | None) -> Iterator[str]:
    whole = [
        each for each in dates_in(text) if _only_repeats(text[: each.start], text[each.end :], each.value)
    ]
    return (each.value.isoformat() for each in whole if not order or each.order in (None, order))


def _only_repeats(before: str, after: str, day: date) -> bool:
    """Whether the text around a date is at most its weekday."""
    rest = _FILLER.sub("", f"{before} {after}")
    return not rest or _WEEKDAYS.get(rest) == day.weekday()


def _with_a_time(text: str, shape: Shape) -> Iterator[str]:
    text, offset = _without_zone(text)
    for each in times_in(text):
        rest = re.sub(r"(?<=[0-9])t\Z", "", text[: each.start]) + " " + text[each.end :]
        if shape.time_format == "date-time":
            yield from (f"{day}T{each.value}{offset}" for day in _dates(rest, shape.date_order))
        elif not _FILLER.sub("", rest):
            yield f"{each.value}{offset}"


def _without_zone(text: str) -> tuple[str, str]:
    zone = _ZONE.search(text)
    if zone is None:
        return text, ""
    offset = f"{zone['sign']}{zone['hours']:0>2}:{zone['minutes'] or '00'}" if zone["sign"] else "Z"
    return text[: zone.start()], offset
