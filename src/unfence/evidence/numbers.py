"""The numbers that a text states, by value. The text is folded, so its digits are ASCII."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from unfence.evidence.currencies import LETTERS
from unfence.evidence.folding import Folded

Stated = tuple[Decimal, int, int]

_LONGEST = 400
_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    " seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_KOREAN = {"십": 10, "백": 100, "천": 10**3, "만": 10**4, "억": 10**8}
_WORDS = {
    **{word: value for value, word in enumerate(_ONES.split())},
    **{word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)},
    "hundred": 100,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    **{sign: int(unicodedata.numeric(sign)) for sign in "〇零一二三四五六七八九十百千万萬亿億"},
    **dict.fromkeys("两兩", 2),
    **{unicodedata.normalize("NFD", sign): value for sign, value in _KOREAN.items()},
}
_ENGLISH = "|".join(word for word in _WORDS if word.isascii())
_INITIALS = "".join(sorted({word[0] for word in _WORDS if word.isascii()}))
_HAN = "".join(word for word in _WORDS if len(word) == 1)
_HANGUL = "|".join(unicodedata.normalize("NFD", sign) for sign in _KOREAN)

_DIGITS = r"[0-9]+(?:[.,][0-9]+|'[0-9]{3}(?![0-9]))*"
_NUMERAL = re.compile(rf"(?=[0-9.])(?:(?<![\w.])\.(?=[0-9]))?{_DIGITS}(?:e[-+]?[0-9]{{1,3}}(?!\w))?")
_SPACED = re.compile(r"[1-9](?<![0-9.,].)[0-9]{0,2}(?: [0-9]{3}){1,6}(?:[.,][0-9]+)?(?![0-9])")
_WHOLE = r"[0-9]*|[1-9][0-9]{0,2}(?P<by>[%s' ])[0-9]{3}(?:(?P=by)[0-9]{3})*"
_IN_LAKHS = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
_BY_MARK = {
    ".": re.compile(rf"(?P<whole>{_WHOLE % ','}|{_IN_LAKHS})(?:\.(?P<fraction>[0-9]+))?"),
    ",": re.compile(rf"(?P<whole>{_WHOLE % '.'})(?:,(?P<fraction>[0-9]+))?"),
}
_MINUS = re.compile(r"(?<![0-9a-z)%-])-[$€£¥₩]?\Z")
_AFTER_UNIT = re.compile(r"[0-9] ?[°€£$¥₩] ?\Z")
_DIGIT_BY_DIGIT = re.compile("[〇零一二三四五六七八九][〇零一二三四五六七八九]{2,20}")
_AMOUNT = r"(?<![0-9.,])[0-9]{1,9}(?:,[0-9]{3})?(?:\.[0-9]{1,9})?"
_IN_WORDS = re.compile(
    rf"(?=[0-9{_INITIALS}{_HAN}])(?:"  # Only for speed.
    rf"(?:{_AMOUNT} (?=hundred|thousand|[mb]illion)|\b)(?:{_ENGLISH})\b"
    rf"(?:(?:(?:(?<=hundred)|(?<=thousand)) and |(?<=ty)-| )(?:{_ENGLISH})\b){{0,20}}"
    rf"|(?:{_AMOUNT}(?:[十百千万萬亿億]|(?:{_HANGUL})(?![\u11a8-\u11ff]))|[{_HAN}])"
    rf"(?:[{_HAN}]|(?:{_HANGUL})(?![\u11a8-\u11ff])| ?{_AMOUNT}(?={_HANGUL}|[{_HAN}])|{_AMOUNT}){{0,20}})"
)
_PIECE = re.compile(rf"[0-9][0-9.,]*|(?:{_ENGLISH})\b|[{_HAN}]|{_HANGUL}")
_LAST_WORD = re.compile(r"(?<![a-z])[a-z]{2,3}\Z")
_SCALES = {
    **dict.fromkeys(("k", "tsd"), 10**3),
    **dict.fromkeys(("m", "mm", "mn", "mio", "millionen", "millones"), 10**6),
    **dict.fromkeys(("b", "bn", "mrd", "milliarden"), 10**9),
}
_SCALE = re.compile(rf" ?({'|'.join(_SCALES)})\b")
_SCALES_OF_ANYTHING = ("k", "K", "M", "B", "mn", "bn")
_AFTER_CURRENCY = re.compile(rf"(?:[$€£¥₩₹]|\b(?:{'|'.join(sorted(LETTERS))})) ?\Z")
_AFTER_POINT_SIGN = re.compile(r"(?<=[$£¥₩₹])(?<!r\$)")
_LINE_WITH_COMMA = re.compile(r"^[^\n,]*+,.*", re.MULTILINE)
_COMMA_BETWEEN_CELLS = re.compile(r",(?:(?<=[a-z'],)\S|(?<=\S,)[a-z'])")
_CELL = re.compile(r"'[^']*+'|[^,\r]+")
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,99}(?:\.[0-9]{1,99})?")


def numbers_in(folded: Folded) -> Iterator[Stated]:
    """Each number with its start and end. One that can be read in two ways, as `1,500`, comes twice."""
    text = folded.text
    for found in (*_NUMERAL.finditer(text), *_SPACED.finditer(text)):
        start, end = found.span()
        if end - start <= _LONGEST and not _ends_a_name(folded, start):
            for number, first, last in _in_digits(folded, found):
                yield number, first, last
                if last == end and (scale := _SCALE.match(text, end)) and _is_scale(folded, start, scale):
                    yield number * _SCALES[scale[1]], first, scale.end()
    yield from _in_cells(text)
    for found in _IN_WORDS.finditer(text):
        yield from _in_words(text, *found.span())
    for found in _DIGIT_BY_DIGIT.finditer(text):
        yield Decimal("".join(str(_WORDS[sign]) for sign in found[0])), *found.span()


def _ends_a_name(folded: Folded, start: int) -> bool:
    """As in `B52`, but not in `RM12.50`."""
    if folded.classes[start - 1 : start] != "w":
        return False
    word = _LAST_WORD.search(folded.text, max(start - 3, 0), start)
    return not (word and word[0] in LETTERS)


def _is_scale(folded: Folded, start: int, scale: re.Match[str]) -> bool:
    """`2.5M` and `$5m` are millions; `5m` is a length."""
    is_money = _AFTER_CURRENCY.search(folded.text, max(start - 4, 0), start)
    return bool(is_money) or len(scale[1]) > 2 or folded.written(*scale.span()) in _SCALES_OF_ANYTHING


def _in_digits(folded: Folded, found: re.Match[str]) -> Iterator[Stated]:
    start, end = found.span()
    minus = _MINUS.search(folded.text, max(start - 2, 0), start)
    readings = _readings(found[0], folded, start, end)
    if "," in found[0] and "，" in folded.written(start, end):  # Chinese puts no space after a comma.
        readings += _listed(found[0], start)
    for digits, first, last in readings:
        is_signed, may_join = _roles_of(minus.start(), folded) if minus and first == start else (False, True)
        if minus and is_signed:
            yield Decimal(f"-{digits}"), minus.start(), last
        if may_join:
            yield Decimal(digits), first, last


def _roles_of(dash: int, folded: Folded) -> tuple[bool, bool]:
    """Whether it may be a minus, and whether it may join: after a word, or as in `3°-5°` and `3時-5時`."""
    before = folded.classes[max(dash - 4, 0) : dash].rstrip("m")[-1:]
    after_unit = _AFTER_UNIT.search(folded.text, max(dash - 5, 0), dash)
    return before != "w", before in ("w", "u", "p") or bool(after_unit)


def _in_cells(text: str) -> Iterator[Stated]:
    """`100,200` is also two numbers in a row of CSV: one that has text, or is as wide as the row above."""
    width, end = 0, 0
    for line in _LINE_WITH_COMMA.finditer(text):
        follows = line.start() == end + 1 and line[0].count(",") == width
        if follows or _COMMA_BETWEEN_CELLS.search(line[0]):
            width, end = line[0].count(","), line.end()
            cells = _CELL.finditer(text, *line.span())
            yield from (
                (Decimal(each[0]), *each.span()) for each in cells if _PLAIN_NUMBER.fullmatch(each[0])
            )


def by_decimal_mark(digits: str) -> dict[str, str]:
    """In plain digits, for each decimal mark that `digits` may have: `1,250` is 1250 or 1.250."""
    return {
        mark: ".".join(filter(None, (re.sub("[^0-9]", "", found["whole"]) or "0", found["fraction"])))
        for mark, form in _BY_MARK.items()
        if (found := form.fullmatch(digits))
    }


def _readings(numeral: str, folded: Folded, start: int, end: int) -> list[tuple[str, int, int]]:
    if numeral.isdigit():
        return [(numeral, start, end)]
    digits, e, exponent = numeral.partition("e")
    by_mark = by_decimal_mark(digits)
    if "," in digits and "." in by_mark and _AFTER_POINT_SIGN.match(folded.text, start):
        by_mark.pop(",", None)
    # If no mark fits, it is a list or a date: `1.5,2.5`, `24.12.2025`.
    return [(each + e + exponent, start, end) for each in by_mark.values()] or [*_listed(digits, start)]


def _listed(numeral: str, start: int) -> Iterator[tuple[str, int, int]]:
    for each in re.finditer(r"[0-9]+\.[0-9]+|[0-9]+" if "," in numeral else "[0-9]+", numeral):
        yield each[0], start + each.start(), start + each.end()


def _in_words(text: str, start: int, end: int) -> Iterator[Stated]:
    """`twenty-five`, `1.5 million`, `三十五`, `3만 5천`. In `two three`, a new number starts."""
    parts: list[Decimal] = []
    last = start
    for piece in _PIECE.finditer(text, start, end):
        amount = Decimal(_WORDS.get(piece[0], piece[0].replace(",", "")))
        if piece[0] in _WORDS and (amount >= 100 or (amount == 10 and not piece[0].isascii())):
            scaled = Decimal(0)
            while parts and parts[-1] < amount:
                scaled += parts.pop()
            parts.append((scaled or 1) * amount)
        else:
            if parts and (
                parts[-1] % 10 or parts[-1] == 0 or amount >= parts[-1] or amount >= 10 > parts[-1] / 10
            ):
                yield sum(parts, Decimal(0)), start, last
                parts, start = [], piece.start()
            if amount or not parts or piece[0].isascii():
                parts.append(amount)
        last = piece.end()
    yield sum(parts, Decimal(0)), start, last
    # In Chinese, a last digit right after a unit counts the next smaller unit: `一万五` is 15,000.
    if len(parts) > 1 and parts[-1] < 10 and (unit := _WORDS.get(text[last - 2], 0)) >= 100:
        yield sum(parts[:-1], parts[-1] * unit / 10), start, last
