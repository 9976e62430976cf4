"""An amount as people write it, in plain digits. A currency is left out; no other unit is read."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal

from unfence.evidence.currencies import CURRENCY, WITH_DECIMAL_POINT
from unfence.schema.shape import Shape

_AMOUNT = re.compile(  # -$1,250.00, EUR 1.250,00, 1 250 kr
    rf"""(?P<sign>[-+])? (?:(?P<before>(?:{CURRENCY})(?:\ ?[$€£¥])?)\ ?)? (?(sign)|(?P<late_sign>-)?)
    (?P<digits>[0-9](?:[0-9.,'\ ]*[0-9])?) (?:\ ?(?P<after>{CURRENCY}))?""",
    re.VERBOSE,
)
_WHOLE = r"[0-9]+|[1-9][0-9]{0,2}(?P<by>[%s' ])[0-9]{3}(?:(?P=by)[0-9]{3})*"
_IN_LAKHS = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
_BY_MARK = {
    ".": re.compile(rf"(?P<whole>{_WHOLE % ','}|{_IN_LAKHS})(?:\.(?P<fraction>[0-9]+))?"),
    ",": re.compile(rf"(?P<whole>{_WHOLE % '.'})(?:,(?P<fraction>[0-9]+))?"),
}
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
    by_mark = {mark: sign + plain for mark in _BY_MARK if (plain := _plain(digits, mark))}
    if (mark := _mark_of(digits, currency, shape)) in by_mark:
        return [by_mark[mark]]
    return list({Decimal(each): each for each in by_mark.values()}.values())


def _plain(digits: str, mark: str) -> str | None:
    found = _BY_MARK[mark].fullmatch(digits)
    return found and ".".join(filter(None, (re.sub("[^0-9]", "", found["whole"]), found["fraction"])))


def _mark_of(digits: str, currency: str | None, shape: Shape) -> str:
    """Only a comma shows itself to part thousands: `$3.459` may be a price of fuel, or Chilean."""
    groups = shape.kind == "integer" or (currency and WITH_DECIMAL_POINT.search(currency))
    return shape.decimal_mark or ("." if groups and "," in digits else "")
