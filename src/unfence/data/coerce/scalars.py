"""A scalar of one type as another, where that has one sensible reading."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from unfence.schema.shape import Shape, plain_label

_MOST_DIGITS = 400
_NUMERAL = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_DOT_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}\.000")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Converted(NamedTuple):
    value: Any
    repair: str


def is_number(value: object) -> bool:
    return type(value) is int or type(value) is float


def is_numeral(value: object) -> bool:
    """A string of digits, which Pydantic would take for seconds since 1970 where a date may stand."""
    return (
        isinstance(value, str)
        and len(value) <= _MOST_DIGITS
        and _NUMERAL.fullmatch(value.strip()) is not None
    )


def is_guess(value: object, shape: Shape) -> bool:
    """Whether lax mode would guess at this misfit, if the user's validator passed it on."""
    if shape.kind == "time":
        return isinstance(value, bool) or (not shape.custom and (is_number(value) or is_numeral(value)))
    not_finite = isinstance(value, str) and value.strip("+- ").lower() in ("nan", "inf", "infinity")
    return shape.kind in ("integer", "number", "decimal") and (isinstance(value, bool) or not_finite)


def fits(value: object, shape: Shape) -> bool:
    """Whether `value` is of the kind that `shape` wants, as it stands. Its parts are not looked at."""
    match shape.kind:
        case "string":
            return isinstance(value, str)
        case "integer":
            return type(value) is int
        case "number":
            return type(value) is float or (type(value) is int and abs(value) <= sys.float_info.max)
        case "decimal":
            return is_number(value) or (is_numeral(value))
        case "boolean":
            return isinstance(value, bool)
        case "null":
            return value is None
        case "time":
            return isinstance(value, str) and not is_numeral(value)
        case "enum":
            if isinstance(value, dict | list):
                return value in shape.options
            return (type(value), value) in shape.scalar_options
        case "array":
            return isinstance(value, list)
        case "object":
            return isinstance(value, dict)
    return True


def convert(value: object, spelt: str, shape: Shape) -> Converted | None:
    """`value` as the scalar that `shape` wants. `spelt` is its text in the reply, less any quotes."""
    if isinstance(value, dict | list):
        return None
    if shape.kind == "enum":
        return _option(value, spelt, shape)
    if shape.strict or value is None:
        return None
    if shape.kind == "string" and is_number(value) and not shape.code:
        return Converted(spelt, "number_as_string")
    if shape.kind == "boolean":
        truth = _TRUTHS.get(str(_integer(value, spelt)) if is_number(value) else spelt.strip().lower())
        return None if truth is None else Converted(truth, "as_boolean")
    name = "string_as_number" if isinstance(value, str) else "whole_number"
    if shape.kind == "integer" and (whole := _integer(value, spelt)) is not None:
        return Converted(whole, name)
    if shape.kind in ("number", "decimal") and (digits := _digits(value, spelt, whole=False)):
        if shape.kind == "decimal":
            return Converted(digits, name)
        number = int(digits) if digits.lstrip("+-").isdigit() else float(digits)
        return None if abs(number) > sys.float_info.max else Converted(number, name)
    return None


def _digits(value: object, spelt: str, *, whole: bool) -> str | None:
    text = spelt.strip() if isinstance(value, str) else spelt.replace("_", "")
    if len(text) > _MOST_DIGITS:
        return None
    # In "1,234" the comma may be a decimal point, unless the number is known to be whole.
    if _GROUPED.fullmatch(text) and (whole or "." in text or text.count(",") > 1):
        return text.replace(",", "")
    return text if _NUMERAL.fullmatch(text) else None


def _integer(value: object, spelt: str) -> int | None:
    digits = _digits(value, spelt, whole=True)
    if digits is None or (isinstance(value, str) and _DOT_GROUPED.fullmatch(spelt.strip())):
        return None
    number = Decimal(digits)
    return int(number) if number == number.to_integral_value() else None


def _option(value: object, spelt: str, shape: Shape) -> Converted | None:
    label = plain_label(spelt)
    found = [] if shape.strict else list(_respelt(value, spelt, label, shape))
    if not found:
        if spelt in shape.synonyms:
            return Converted(shape.synonyms[spelt], "synonym")
        found = [Converted(meaning, "synonym") for meaning in set(shape.synonyms_by_label.get(label, ()))]
    return found[0] if len(found) == 1 else None


def _respelt(value: object, spelt: str, label: str, shape: Shape) -> Iterator[Converted]:
    for option in shape.options_by_label.get(label, ()):
        # A bare `None` is the word; JSON's `null` is no label.
        if isinstance(option, str) and (value, spelt) != (None, "null"):
            yield Converted(option, "number_as_string" if is_number(value) else "enum_spelling")
    if isinstance(value, str) and (bool, _TRUTHS.get(label)) in shape.scalar_options:
        yield Converted(_TRUTHS[label], "as_boolean")
    if digits := _digits(value, spelt, whole=False):
        for number in (int(Decimal(digits)), float(digits)):
            if (type(number), number) in shape.scalar_options and Decimal(repr(number)) == Decimal(digits):
                yield Converted(number, "string_as_number" if isinstance(value, str) else "whole_number")
