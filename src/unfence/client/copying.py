"""Helping a model that copies values from the user's text.

A small model copies well and converts badly. So it may write a date or an amount as the text does, and
unfence converts it. The wording comes from measurement (docs/live-benchmark.md).
"""

from __future__ import annotations

import re
from dataclasses import replace
from decimal import Decimal
from typing import Any

from unfence.backends.messages import Message, text_of
from unfence.errors import Path, Problem, ReplyError
from unfence.evidence.source import NUMERAL, Source, significant_digits, source_of
from unfence.result import Result
from unfence.schema.constraints import ISO_DATE
from unfence.schema.nodes import Node, map_children
from unfence.schema.sketch import Note

_GROUPED = r"[0-9][,.'’ \u00a0\u202f][0-9]{3}(?![0-9])"
_NOT_AS_IN_JSON = {  # 1,250; and 12,5 or a price.
    "integer": re.compile(_GROUPED),
    "number": re.compile(rf"{_GROUPED}|[0-9],[0-9]|[0-9]\.[0-9]{{2}}(?![0-9])"),
}
# A shorter option, or one in a longer text, may stand there by chance.
_SHORTEST_OPTION, _LONGEST_TEXT = 3, 1000
_FEWEST_DIGITS = 3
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
    names = [option.strip('"') for option in note.options if option.endswith('"')]
    names = [name for name in names if len(name) >= _SHORTEST_OPTION]
    if len(text) <= _LONGEST_TEXT and any(source_of(text).find(name) for name in names):
        note = replace(note, options=())
    if converts and ISO_DATE in note.rules and source_of(text).has_a_date:
        note = replace(note, rules=tuple("the date" if rule == ISO_DATE else rule for rule in note.rules))
    return note


class Doubts:
    """A number that has the digits of one in the task, with the point elsewhere, is refused once.

    The model is then asked without its reply, which it would copy. If it gives the number again it means it:
    it may have converted kilograms to grams.
    """

    def __init__(self, task: list[Message]) -> None:
        self._task = task
        self._raised: set[tuple[Path, Decimal]] = set()
        self.just_raised = False

    def checked(self, result: Result[Any]) -> Result[Any]:
        problems = []
        for path, evidence in result.evidence.items():
            if evidence.source or not NUMERAL.fullmatch(str(evidence.value)):
                continue
            number = Decimal(str(evidence.value))
            if (path, number) in self._raised or _SCALED_FIELD.search(str(path)):
                continue
            if written := _written_otherwise(number, source_of("\n\n".join(map(text_of, self._task)))):
                self._raised.add((path, number))
                rule = f'the text has "{written}"; copy that, unless you mean another unit'
                problems.append(Problem.breaking(rule, str(evidence.value), path))
        self.just_raised = bool(problems)
        if not problems:
            return result
        return replace(result, _value=None, error=ReplyError("invalid", problems, result.reply), evidence={})


def _written_otherwise(number: Decimal, task: Source) -> str | None:
    """With fewer digits, as 10 beside 100, a likeness is chance. 0.125 for 12.5% is no slip."""
    in_per_cent = task.places(f"{(number * 100).normalize():f}")
    if task.find(f"{number:f}") or any(_PER_CENT.match(task.text, place.end) for place in in_per_cent):
        return None
    for start, end in task.with_the_digits_of(number):
        written = task.text[start:end]
        digits = re.sub(r"\D", "", written)
        if digits == written:  # With no separator to stumble over, 1234568 is no slip for 1234567.
            digits = significant_digits(number) if significant_digits(number) == written.strip("0") else ""
        if len(digits) >= _FEWEST_DIGITS:
            return written
    return None
