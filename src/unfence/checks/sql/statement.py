"""One SQL statement, as every dialect's reader gives it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from unfence.checks.base import Flaw

if TYPE_CHECKING:
    from sqlglot import exp

MOST_FLAWS = 20
_WORD = re.compile(r"[\w$@#]+|\"+|\S")
_FIRST = re.compile(r"[^\s;]", re.ASCII)
_EXPLAIN = re.compile(
    r"EXPLAIN (?:\( (?!SELECT|WITH|VALUES|TABLE)[^()]*\) "
    r"|(?:ANALY[SZ]E|VERBOSE|(?:QUERY )?PLAN|FOR|FORMAT = \w+) )*"
)


@dataclass
class Statement:
    text: str
    start: int
    bare: str
    """The text with its comments blanked out, and its strings and quoted names filled with quotes."""
    is_procedural: bool = False
    """It has statements inside it, as a trigger has."""
    tree: exp.Expr | None = None
    """What sqlglot makes of it, less an EXPLAIN before it."""

    @cached_property
    def _matches(self) -> list[re.Match[str]]:
        return list(_WORD.finditer(self.bare))

    @cached_property
    def words(self) -> list[str]:
        """In upper case."""
        return [word[0].upper() for word in self._matches] or [""]

    @cached_property
    def outline(self) -> str:
        return " ".join(self.words) + " "

    @cached_property
    def explained(self) -> Statement:
        """The statement that an EXPLAIN is about; any other, itself."""
        prefix = _EXPLAIN.match(self.outline)
        if prefix is None or prefix.end() == len(self.outline):
            return self
        skipped = self._matches[prefix[0].count(" ")].start()
        return Statement(self.text[skipped:], self.start + skipped, self.bare[skipped:])

    @property
    def created_view(self) -> str | None:
        if self.words[0] != "CREATE" or "VIEW" not in self.words[1:3]:
            return None
        return next((self.name(at - 1) for at, word in enumerate(self.words) if word in ("(", "AS")), None)

    def place(self, word: int) -> int:
        return self.start + (self._matches[min(word, len(self._matches) - 1)].start() if self._matches else 0)

    def name(self, word: int) -> str:
        """A word as it is written, less its quotes."""
        found = self._matches[word : word + 1]
        return self.text[found[0].start() : found[0].end()].strip("\"'`[]") if found else ""


Script = tuple[list[Flaw], list[Statement]]
"""What is wrong with some code, and its statements."""


def next_start(bare: str, end: int) -> int:
    """Where the statement after an offset begins."""
    return first.start() if (first := _FIRST.search(bare, end)) else len(bare)
