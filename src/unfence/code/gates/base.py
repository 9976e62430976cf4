"""What a gate gives back, and the gate that lets everything through."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from unfence.reply.languages import without_literals

_DEFINITION = re.compile(
    r"^(?:(?:export|default|pub|public|private|abstract|final|static|async|data) )*"
    r"(?:(?:def|class|function\*?|func|fun|fn|struct|interface|contract|module) +\*?([\w$]+)(?= *+[(:<{\n]| [\w<]|$)"
    r"|(?:(?:const|let|var) )?([\w$]+) *= *(?:async *)?(?:lambda\b|function\b|(?:\([^()\n]*\)|\w+) *=>))",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Fault:
    """Something that is wrong at an offset in the code. `unchecked` is only what could not be judged."""

    offset: int
    message: str
    kind: Literal["syntax", "invalid", "too_large", "unchecked"] = "syntax"


@dataclass(frozen=True, slots=True)
class Definition:
    """A function, class or type at the top level of the code."""

    name: str
    start: int
    end: int


class Gate:
    """Judges nothing, and knows definitions only by their keywords. Gates keep no state between calls."""

    def __init__(self, language: str) -> None:
        self.language = language

    def faults(self, code: str, defines: Sequence[str] = ()) -> list[Fault]:
        return []

    def definitions(self, code: str) -> list[Definition]:
        """Works on broken code too: a broken solution must still be told from a usage example."""
        heads = _DEFINITION.finditer(without_literals(code, self.language))
        return [Definition(head[1] or head[2], *head.span()) for head in heads]


def undefined(name: str, defined: Sequence[str]) -> Fault:
    others = f"; it defines {', '.join(defined[:10])}" if defined else ""
    return Fault(0, f"the code must define {name}{others}", "invalid")


def offset_of(code: str, line: int, column: int) -> int:
    """The offset of a place whose line and column count from 1."""
    lines = code.split("\n", max(line, 1))[: max(line, 1)]
    return sum(map(len, lines[:-1])) + len(lines) - 1 + min(max(column - 1, 0), len(lines[-1]))
