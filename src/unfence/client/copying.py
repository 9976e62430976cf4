"""Helping a model that copies values from the user's text.

A small model copies well and converts badly. So it may write a date or an amount as the text does, and
unfence converts it. The wording comes from measurement (docs/live-benchmark.md).
"""

from __future__ import annotations

import re
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import Any

from unfence.errors import Path, Problem, ReplyError
from unfence.evidence.currencies import CURRENCY, WITH_DECIMAL_POINT
from unfence.evidence.source import NUMERAL, significant_digits, source_of
from unfence.result import Result
from unfence.schema.constraints import FORMATS
from unfence.schema.nodes import Node, map_children
from unfence.schema.sketch import Note
from unfence.wire.history import Message, text_of

_GROUPED = r"[0-9][,.'’ \u00a0\u202f][0-9]{3}(?![0-9])"
_NOT_AS_IN_JSON = {  # 1,250; and 12,5 or a price.
    "integer": re.compile(_GROUPED),
    "number": re.compile(rf"{_GROUPED}|[0-9],[0-9]|[0-9]\.[0-9]{{2}}(?![0-9])"),
}
_AS_WRITTEN = {  # Asked for a UTC offset that the text lacks, a model makes one up.
    FORMATS["date"]: "the date",
    FORMATS["time"]: "the time, with a zone only if the text gives one",
    FORMATS["date-time"]: "the date and time, with a zone only if the text gives one",
}
_LONGEST_TEXT = 1000
_MAY_BE_CHANCE = re.compile(r"(?i).{0,2}|all|any|new|none|other|yes")
_FEWEST_DIGITS, _THREE_DIGITS = 3, re.compile(r"\d\D?\d\D?\d")
_PRICE_WITH_POINT = re.compile(  # 1.250 €, Rp 15.000
    rf"(?:({CURRENCY}) ?)?(?<![0-9.,])([1-9][0-9]{{0,2}}\.[0-9]{{3}})(?![.,]?[0-9])(?: ?({CURRENCY}))?"
)
_SCALED_FIELD = re.compile(r"(?:(?<![a-z])(?:cents|pence|minor|percent|pct)|Cents|Pence|Minor|Percent|Pct)")
_PER_CENT = re.compile(r" ?(?:[%％]|per ?cent)", re.IGNORECASE)


def with_written_numbers(schema: Node, text: str) -> Node:
    """Lets a number be a string, if the text has one that a grammar for numbers would cut or bend."""
    kinds = {kind for kind, written in _NOT_AS_IN_JSON.items() if written.search(text)}

    def widened(node: Node) -> Node:
        node = map_children(node, widened)
        types = [given] if isinstance(given := node.get("type", ()), str) else given
        if kinds.isdisjoint(types) or "string" in types or node.keys() & {"enum", "const"}:
            return node
        return node | {"type": [*types, "string"]}

    return widened(schema) if kinds else schema


def for_copying(note: Note, text: str, *, converts: bool) -> Note:
    """`note` without the words that would turn a model from a value that stands in the text."""
    if _names_the_choice(text, note):
        note = replace(note, options=())
    if converts and not _AS_WRITTEN.keys().isdisjoint(note.rules) and source_of(text).has_a_date_or_time:
        note = replace(note, rules=tuple(_AS_WRITTEN.get(rule, rule) for rule in note.rules))
    return note


def _names_the_choice(text: str, note: Note) -> bool:
    """A grammar bends the word of a model that was not told the options, so in doubt they are told.

    One word cannot speak for every item of a list, and a field with a description asks for a judgement.
    """
    if len(text) > _LONGEST_TEXT or note.description or "[" in note.path or "*" in note.path:
        return False
    named = [option.strip('"') for option in note.options if source_of(text).find(option.strip('"'))]
    return len(named) == 1 and f'"{named[0]}"' in note.options and not _MAY_BE_CHANCE.fullmatch(named[0])


class Doubts:
    """A number that has the digits of one in the task, with the point elsewhere, is refused once.

    The model is then asked without its reply, which it would copy. If it gives the number again it means it:
    it may have converted kilograms to grams.
    """

    def __init__(self, task: list[Message]) -> None:
        self._text = "\n\n".join(map(text_of, task))
        self._raised: set[tuple[Path, Decimal]] = set()
        self.just_raised = False

    def checked(self, result: Result[Any]) -> Result[Any]:
        if not _THREE_DIGITS.search(self._text):  # Then evidence, which is costly, is not worked out.
            return result
        problems = []
        for path, evidence in result.evidence.items():
            if not NUMERAL.fullmatch(str(evidence.value)) or _SCALED_FIELD.search(str(path)):
                continue
            number = Decimal(str(evidence.value))
            if written := self._thousands.get(number):
                rule = f'the text has "{written}"; write {written.replace(".", "")} if it means thousands'
            elif not evidence.source and (written := _written_otherwise(number, self._text)):
                rule = f'the text has "{written}"; copy that, unless you mean another unit'
            if written and (path, number) not in self._raised:
                self._raised.add((path, number))
                problems.append(Problem.breaking(rule, str(evidence.value), path))
        self.just_raised = bool(problems)
        if not problems:
            return result
        return replace(result, _value=None, error=ReplyError("invalid", problems, result.reply), evidence={})

    @cached_property
    def _thousands(self) -> dict[Decimal, str]:
        """`1.250 €`, copied as it stands, is valid JSON for a thousandth of it."""
        prices = _PRICE_WITH_POINT.findall(self._text) if re.search(r"\.[0-9]{3}", self._text) else []
        return {
            Decimal(digits): digits
            for before, digits, after in prices
            if (before or after) and not WITH_DECIMAL_POINT.search(before or after)
        }


def _written_otherwise(number: Decimal, text: str) -> str | None:
    """With fewer digits, as 10 beside 100 or a score of 4 beside $400, a likeness is chance."""
    task, own = source_of(text), significant_digits(number)
    in_per_cent = task.places(f"{(number * 100).normalize():f}")
    if task.find(f"{number:f}") or any(_PER_CENT.match(text, place.end) for place in in_per_cent):
        return None
    for start, end in task.with_the_digits_of(number):
        written = text[start:end]
        if len(own) == 1 and abs(number) < 100 and not re.search(_GROUPED, written):
            continue
        digits = re.sub(r"\D", "", written)
        # With no separator to stumble over, 1234568 is no slip for 1234567.
        if digits == written:
            digits = own if own == written.strip("0") else ""
        if len(digits) >= _FEWEST_DIGITS:
            return written
    return None
