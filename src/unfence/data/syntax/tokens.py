"""The small words of the grammar: gaps, numbers, literals, and values without quotes.

A repeated group is atomic, never possessive: Python before 3.11.5 misreads those.
"""

from __future__ import annotations

import math

from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.values import show
from unfence.reply.patterns import lazy_regex
from unfence.result import Repair

INVISIBLE = "\u180e\u200b\u200c\u200d\u2060\ufeff"
# Gaps are looked across from every quote, so a comment in one has a bounded length.
_BLOCK_COMMENT = r"/\*[^*]{0,500}+(?>(?:\*(?!/)[^*]{0,200}+){0,10})\*/"
# One that ends in a quote may be the end of a string.
_LINE_COMMENT = r'(?://|(?<=\s)#)[^\n]{0,500}+(?<!")(?<!",)'
GAP = rf"(?>(?:[\s{INVISIBLE}]++|{_BLOCK_COMMENT}|{_LINE_COMMENT})*)"
_NUMBER = r"[-+]?(?:[0-9]++(?>(?:_[0-9]++)*)\.?(?:[0-9]++(?>(?:_[0-9]++)*))?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
SCALAR = rf"(?:{_NUMBER}|(?ai:true|false|null|none))"

_GROUPED = r"-?[0-9]++(?>(?:(?<![0-9]{4}),[0-9]{3}(?![0-9]))*)(?:\.[0-9]++)?"
GROUPED_NUMBERS = lazy_regex(rf"\[(?=[-0-9.,\s]*?,[0-9])\s*+{_GROUPED}(?>(?:,\s++{_GROUPED})+),?\s*+\]")
"""`[1,250, 3,400]`: commas with a space, and commas that could stand between thousands."""
_THOUSANDS = lazy_regex(r"(?<=[0-9]),[0-9]{3}(?![0-9])")
TWO_KINDS_OF_COMMA = (
    "a comma may stand between thousands; write numbers without it, and a space between items"
)

_MOST_DIGITS = 4300
"""Python's own limit: converting more takes quadratic time."""
_LITERALS = {"true": True, "false": False, "null": None, "none": None}
_JSON_NUMBER = lazy_regex(r"-?(?:0|[1-9][0-9]*+)(\.[0-9]++)?([eE][-+]?[0-9]++)?")
_WHOLE_SCALAR = lazy_regex(
    rf"{SCALAR}(?=[^\S\n]*+(?:[,，#\]}})\n\"{{\[{INVISIBLE}]|/[/*]|```|\Z)"
    rf"|\s++(?:[#'“‘]|{SCALAR}(?![^\s,\])])|[\w$]++\s*+:))"
)
_LEADING_ZERO = lazy_regex(r"[-+]?0[0-9_]")
_BARE_TEXT = lazy_regex(
    r"(?>(?:[^,，\[\]{}()\n\"“”/# \t]++|\([^,\[\]{}()\n\"]*+\)|[ \t]++(?![/#'])|/(?!\*)|#)+)"
)
_NO_VALUE = lazy_regex(
    r"(?i)[-+]?(?:nan|inf|infinity)|undefined|nil|etc\.?|<.*>|\W*|.*(?:\.\.\.|…).*|[-+.\d]+e[-+]?"
    r"|str|string|int|integer|number|float|bool|boolean"
)
_EXPRESSION = lazy_regex(
    r"(?!\d{4}-\d\d-\d\d\Z)(?=.+?[-+*/^×÷ ])[-+*/^×÷%().\d ]+\Z"
    r"|.*?(?: [+/=] |[\w)] ?(?:\*|\|\|?) ?[\w(])|(?:new )?[\w.]++\("
)
_MORE_AFTER_HASH = lazy_regex(r"[ \t]++#\S")
_HOLDS_KEY = lazy_regex(r":(?:\s|\Z)|\s[^\W\d]\w*+(?::(?!//)|：)|[、；]\s?\w++[:：]")


def read_scalar(text: str, pos: int, repairs: list[Repair]) -> tuple[object, int] | None:
    """The number or literal at `pos` and its end, unless it is only the start of other text."""
    match = _WHOLE_SCALAR.match(text, pos)
    if match is None:
        return None
    word = match[0]
    if word[0].isalpha():
        if word not in _LITERALS or word == "none":
            repairs.append(Repair("literal_spelling", pos))
        return _LITERALS[word.lower()], match.end()
    if len(word) > _MOST_DIGITS:
        raise Unreadable(pos, f"a number has more than {_MOST_DIGITS} digits", "too_large")
    if not _JSON_NUMBER.fullmatch(word):
        if _LEADING_ZERO.match(word):
            raise Unreadable(
                pos, f"{show(word)} starts with 0; write a number without separators, or quote it"
            )
        repairs.append(Repair("number_spelling", pos))
    if word.lstrip("+-").replace("_", "").isdigit():
        return int(word), match.end()
    number = float(word)
    if math.isinf(number):
        raise Unreadable(pos, f"{show(word)} is too large for a number")
    return number, match.end()


def refuse_thousands(text: str, end: int) -> None:
    """In `[$1,200]`, text without quotes may go on after its comma."""
    if _THOUSANDS.match(text, end):
        raise Unreadable(end, TWO_KINDS_OF_COMMA, "ambiguous")


def read_bare_text(text: str, pos: int) -> tuple[str, int]:
    """The unquoted string at `pos` and its end. What only stands for a value is refused."""
    match = _BARE_TEXT.match(text, pos)
    if match is None:
        raise Unreadable(pos, f"expected a value, found {show(text[pos])}")
    if match.end() == len(text):
        raise Cut(len(text))
    word = match[0].rstrip()
    if _NO_VALUE.fullmatch(word):
        raise Unreadable(pos, f"{show(word)} is not a JSON value; write the value itself")
    if _EXPRESSION.match(word):
        # `555-1234` and `3/5` may as well be a phone number and a rating.
        advice = "put text in double quotes, and write a number as one plain number"
        raise Unreadable(pos, f"{show(word)} is not a JSON value; {advice}")
    if _MORE_AFTER_HASH.match(text, pos + len(word)):
        raise Unreadable(pos, f"{show(word)} is followed by #; put a string in double quotes")
    refuse_thousands(text, pos + len(word))
    has_odd_edge = word[0] in "\\«»‹「『＂" or word[-1] in "'’`\\;"
    if has_odd_edge or _HOLDS_KEY.search(word) or not word.isprintable():
        raise Unreadable(pos, f"{show(word)} is not a JSON value; put a string in double quotes")
    return word, pos + len(word)
