"""A scalar of one type as another, where that has one sensible reading."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from unfence.reply.patterns import lazy_regex
from unfence.schema.shape import ISO_FORMS, Shape, plain_label

_MOST_DIGITS, _LARGEST = 400, sys.float_info.max
_NUMBERS = ("integer", "number", "decimal")
_NUMERAL = lazy_regex(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
_GROUPED = lazy_regex(r"[-+]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_DOT_GROUPED = lazy_regex(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")
_UNIT = lazy_regex(r"[pnµμmkMGTP](?:[WVA]h?|Hz|Pa|Ω|[JNLgms]|[Bb](?:ps|/s)?|bit)")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Converted(NamedTuple):
    value: Any
    repair: str


def is_number(value: object) -> bool:
    return type(value) is int or type(value) is float


def is_numeral(value: object) -> bool:
    """A string of digits, which Pydantic would take for seconds since 1970 where a date may stand."""
    return isinstance(value, str) and len(value) <= _MOST_DIGITS and bool(_NUMERAL.fullmatch(value.strip()))


def is_guess(value: object, shape: Shape) -> bool:
    """Whether lax mode would guess at this misfit, if the user's validator passed it on."""
    if shape.kind == "time":
        return isinstance(value, bool) or (not shape.custom and (is_number(value) or is_numeral(value)))
    not_finite = isinstance(value, str) and value.strip("+- ").lower() in ("nan", "inf", "infinity")
    return shape.kind in _NUMBERS and (isinstance(value, bool) or not_finite)


def fits(value: object, shape: Shape) -> bool:
    """Whether `value` is of the kind that `shape` wants, as it stands. Its parts are not looked at."""
    return _FITS[shape.kind](value, shape)


def _fits_decimal(value: Any, shape: Shape) -> bool:
    return is_number(value) or (is_numeral(value) and not may_be_thousands(value, shape))


def _fits_time(value: Any, shape: Shape) -> bool:
    is_text = isinstance(value, str) and not is_numeral(value)
    return is_text and re.fullmatch(ISO_FORMS[shape.time_format], value) is not None


def _fits_enum(value: Any, shape: Shape) -> bool:
    if isinstance(value, dict | list):
        return value in shape.options
    return (type(value), value) in shape.scalar_options


_FITS: dict[str, Callable[[Any, Shape], bool]] = {
    "any": lambda value, shape: True,
    "union": lambda value, shape: True,
    "null": lambda value, shape: value is None,
    "boolean": lambda value, shape: isinstance(value, bool),
    "integer": lambda value, shape: type(value) is int,
    "number": lambda value, shape: type(value) is float or (type(value) is int and abs(value) <= _LARGEST),
    "decimal": _fits_decimal,
    "string": lambda value, shape: isinstance(value, str),
    "time": _fits_time,
    "enum": _fits_enum,
    "array": lambda value, shape: isinstance(value, list),
    "object": lambda value, shape: isinstance(value, dict),
}


def may_be_thousands(spelt: str, shape: Shape) -> bool:
    """`1.250` where the user has said that the decimal mark is a comma, and `1.000` for a whole number."""
    whole = shape.kind == "integer" and not shape.decimal_mark
    return (whole or shape.decimal_mark == ",") and _DOT_GROUPED.fullmatch(spelt.strip()) is not None


def convert(value: object, spelt: str, shape: Shape) -> Converted | None:
    """`value` as the scalar that `shape` wants. `spelt` is its text in the reply, less any quotes."""
    if isinstance(value, dict | list):
        return None
    if shape.kind == "enum":
        return _option(value, spelt, shape)
    if shape.strict or value is None or shape.kind not in _CONVERSIONS:
        return None
    return _CONVERSIONS[shape.kind](value, spelt, shape)


def readings(value: object, shape: Shape) -> list[str]:
    """All that a date, a time or an amount may mean, as people write those."""
    if not isinstance(value, str) or len(value) > _MOST_DIGITS:
        return []
    if shape.kind not in _NUMBERS and (shape.kind != "time" or shape.time_format == "duration"):
        return []
    from unfence.data.coerce import amounts, dates

    return dates.readings(value, shape) if shape.kind == "time" else amounts.readings(value, shape)


def means_null(value: object, union: Shape) -> bool:
    """Whether the user has listed this word as a synonym of None."""
    members = union.alternatives
    if not (isinstance(value, str) and any(each.synonyms for each in members)):
        return False
    is_option = any(value in each.options for each in members)
    return not is_option and any(_synonyms(value, each) == [None] for each in members)


def _string(value: object, spelt: str, shape: Shape) -> Converted | None:
    return Converted(spelt, "number_as_string") if is_number(value) and not shape.code else None


def _boolean(value: object, spelt: str, shape: Shape) -> Converted | None:
    word = _digits(value, spelt) if is_number(value) else None
    truth = _TRUTHS.get(str(_whole(word)) if word else spelt.strip().lower())
    return None if truth is None else Converted(truth, "as_boolean")


def _time(value: object, spelt: str, shape: Shape) -> Converted | None:
    found = readings(value, shape)
    name = "written_time" if shape.time_format == "time" else "written_date"
    return Converted(found[0], name) if len(found) == 1 else None


def _number(value: object, spelt: str, shape: Shape) -> Converted | None:
    digits, name = _digits(value, spelt), "string_as_number" if isinstance(value, str) else "whole_number"
    if digits is None or may_be_thousands(spelt, shape):
        found = readings(value, shape)
        if len(found) != 1:
            return None
        digits, name = found[0], name if _GROUPED.fullmatch(spelt.strip()) else "written_amount"
    number = _of_kind(digits, shape)
    return None if number is None else Converted(number, name)


def _of_kind(digits: str, shape: Shape) -> str | float | None:
    if shape.kind == "decimal":  # What was read once must read the same a second time.
        return f"{digits}0" if may_be_thousands(digits, shape) else digits
    if shape.kind == "integer":
        return _whole(digits)
    number = int(digits) if digits.lstrip("+-").isdigit() else float(digits)
    return None if abs(number) > _LARGEST else number


_CONVERSIONS = {"string": _string, "boolean": _boolean, "time": _time} | dict.fromkeys(_NUMBERS, _number)


def _digits(value: object, spelt: str) -> str | None:
    text = spelt.strip() if isinstance(value, str) else spelt.replace("_", "")
    return text if is_numeral(text) else None


def _whole(digits: str) -> int | None:
    number = Decimal(digits)
    return int(number) if number == number.to_integral_value() else None


def _option(value: object, spelt: str, shape: Shape) -> Converted | None:
    found = [] if shape.strict else [*_respelt(value, spelt, shape), *_retyped(value, spelt, shape)]
    found = found or [Converted(meaning, "synonym") for meaning in _synonyms(spelt, shape)]
    return found[0] if len(found) == 1 else None


def _synonyms(spelt: str, shape: Shape) -> list[Any]:
    if spelt in shape.synonyms:
        return [shape.synonyms[spelt]]
    return list(set(shape.synonyms_by_label.get(plain_label(spelt), ())))


def _respelt(value: object, spelt: str, shape: Shape) -> Iterator[Converted]:
    is_label = (value, spelt) != (None, "null")  # A bare `None` is the word; JSON's `null` is no label.
    for option in shape.options_by_label.get(plain_label(spelt), ()) if is_label else ():
        if isinstance(option, str) and not _are_two_units(spelt.strip(), option):
            yield Converted(option, "number_as_string" if is_number(value) else "enum_spelling")


def _are_two_units(first: str, second: str) -> bool:
    """In `mW` and `MW`, or `Mb` and `MB`, the case is the meaning."""
    return first != second and bool(_UNIT.fullmatch(first) and _UNIT.fullmatch(second))


def _retyped(value: object, spelt: str, shape: Shape) -> Iterator[Converted]:
    if isinstance(value, str) and (bool, truth := _TRUTHS.get(plain_label(spelt))) in shape.scalar_options:
        yield Converted(truth, "as_boolean")
    if digits := _digits(value, spelt):
        for number in (int(Decimal(digits)), float(digits)):
            if (type(number), number) in shape.scalar_options and Decimal(repr(number)) == Decimal(digits):
                yield Converted(number, "string_as_number" if isinstance(value, str) else "whole_number")
