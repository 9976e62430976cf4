"""An amount as people write it, in plain digits. A currency is left out; no other unit is read."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal

from unfence.evidence.currencies import CURRENCY, WITH_DECIMAL_POINT
from unfence.evidence.numbers import by_decimal_mark
from unfence.schema.shape import Shape

_AMOUNT = re.compile(  # -$1,250.00, EUR 1.250,00, 1 250 kr, $.99, 12,- €
    rf"""(?P<sign>[-+])? (?:(?P<before>(?:{CURRENCY})(?:\ ?[$€£¥])?)\ ?)? (?(sign)|(?P<late_sign>-)?)
    (?P<digits>(?:(?<=[$€£])\.)?[0-9](?:[0-9.,'\ ]*[0-9])?) (?:[.,/]-)? (?:\ ?(?P<after>{CURRENCY}))?""",
    re.VERBOSE,
)
_TYPOGRAPHIC = str.maketrans("−’", "-'")


def readings(written: str, shape: Shape) -> list[str]:
    """All that `written` may mean: `1,250` is 1250 or 1.250, unless something shows the decimal mark."""
    amount = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", written).translate(_TYPOGRAPHIC).strip())
    if amount is None:
        return []
    digits, currency = amount["digits"], amount["before"] or amount["after"]
    if not currency and re.fullmatch("[0-9]+(?: [0-9]+)+", written.strip()):
        return []  # Perhaps several numbers.
    sign = "-" if "-" in (amount["sign"], amount["late_sign"]) else ""
    by_mark = {mark: sign + plain for mark, plain in by_decimal_mark(digits).items()}
    if (mark := _mark_of(digits, currency, shape)) in by_mark:
        return [by_mark[mark]]
    return list({Decimal(each): each for each in by_mark.values()}.values())


def _mark_of(digits: str, currency: str | None, shape: Shape) -> str:
    """Only a comma shows itself to part thousands: `$3.459` may be a price of fuel, or Chilean."""
    groups = shape.kind == "integer" or (currency and WITH_DECIMAL_POINT.search(currency))
    return shape.decimal_mark or ("." if groups and "," in digits else "")
