"""What stands beside an amount to name its currency. Cents, and words such as "pounds", are not among it."""

from __future__ import annotations

import re

_POINT_CODES = "USD GBP JPY CNY RMB KRW INR AUD NZD HKD SGD TWD MYR THB PHP MXN ILS AED SAR NGN KES PKR EGP"
_OTHER_CODES = (
    "EUR CAD CHF SEK NOK DKK ISK PLN CZK HUF RON BGN RUB UAH TRY BRL ARS CLP COP PEN ZAR IDR VND KWD BHD QAR"
)
_POINT_SIGNS = r"(?:US|AU?|CA?|NZ|HK|SG?|NT|MX)?\$|[£¥₩₹₪฿₱₦円元원]|RM|Rs\.?|[Dd]ollars?"
_OTHER_SIGNS = r"R\$|[€₽₺₫₴]|kr\.?|zł|Kč|Ft|Rp\.?|Fr\.|[Ee]uros?"

CURRENCY = "|".join([*_POINT_CODES.split(), *_OTHER_CODES.split(), _POINT_SIGNS, _OTHER_SIGNS])
WITH_DECIMAL_POINT = re.compile(rf"\A(?:{'|'.join([*_POINT_CODES.split(), _POINT_SIGNS])})")
"""Those whose countries put a comma between thousands."""
LETTERS = frozenset({*f"{_POINT_CODES} {_OTHER_CODES}".lower().split(), "rm", "rs", "rp", "kr"})
"""Folded. A number may follow these with no space, as in RM12.50."""
