"""What every syntax check has: the flaws that it finds, its repairs, and the definitions of the code."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from unfence.languages import language_named, without_literals
from unfence.languages.sanitize import Replacement, edits

_DEFINITION = re.compile(  # A line break is much quicker to search for than the start of a line.
    r"\n(?=\S)(?:(?:export|default|pub|public|private|abstract|final|static|async|data) ){0,4}"
    r"(?:(?:def|class|function\*?|func|fun|fn|struct|interface|contract|module) ++\*?([\w$]++)"
    r"(?= *+[(:<{\[]| [\w<]|$)"
    r"|(?:(?:const|let|var) )?([\w$]++) *+= *+(?:async *+)?"
    r"(?:lambda\b|function\b|(?:\([^()\n]*+\)|\w++) *+=>))",
    re.MULTILINE,
)
LONGEST_CODE = 2_000_000
NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Flaw:
    """Something that is wrong at an offset in the code. `unchecked` is only what could not be checked."""

    offset: int | None
    message: str
    kind: Literal["syntax", "invalid", "too_large", "unchecked"] = "syntax"


class Definition(NamedTuple):
    """A function, class or type at the top level of the code."""

    name: str
    start: int
    end: int


class SyntaxCheck:
    """A check keeps no state between calls. This base knows definitions only by their keywords."""

    is_on = True
    longest: float = LONGEST_CODE

    def __init__(self, language: str) -> None:
        self.language, self.record = language, language_named(language)
        self.offline: SyntaxCheck = self
        """The check to ask many times, as when choosing among blocks: this one, unless it does I/O."""

    def flaws(self, code: str, defines: Sequence[str] = ()) -> list[Flaw]:
        if len(code) > self.longest:
            return [Flaw(None, f"the code is longer than {self.longest:,} characters", "too_large")]
        if ("\0" in code or not code.isascii()) and (found := NOT_TEXT.search(code)):
            return [Flaw(found.start(), f"U+{ord(found[0]):04X} cannot stand in source code")]
        return self._find_flaws(code, defines)

    def _find_flaws(self, code: str, defines: Sequence[str]) -> list[Flaw]:
        raise NotImplementedError

    def undefined_names(self, code: str, defines: Sequence[str]) -> list[Flaw]:
        """The names that valid code does not define, though this check may be unable to parse it."""
        flaws = self.flaws(code, defines)
        if self.is_on and all(flaw.kind in ("invalid", "unchecked") for flaw in flaws):
            return [flaw for flaw in flaws if flaw.kind == "invalid"]
        return missing(defines, [definition.name for definition in self.definitions(code)])

    def repairs(self, code: str) -> list[Replacement]:
        """What `sanitize` would change, less what the language's own parser finds to be in a literal."""
        changes = list(edits(code, self.language))
        spans = self._literal_spans(code) if changes else []
        return [change for change in changes if not _lies_within(change.start, spans)]

    def _literal_spans(self, code: str) -> list[tuple[int, int]]:
        return []

    def _foreign_characters(self, code: str) -> list[Flaw]:
        """For the checks whose parsers would take a curly quote as part of a name."""
        return [
            Flaw(change.start, f"{code[change.start : change.end].rstrip(chr(10))[:20]!r} is not code")
            for change in self.offline.repairs(code)[:10]
        ]

    def definitions(self, code: str) -> list[Definition]:
        """Works on broken code too: a broken solution must still be told from a usage example."""
        # Only inside a literal of several lines could a line begin like a definition and not be one.
        if ('"""' in code or "'''" in code or "/*" in code or "`" in code) and self.shows_a_definition(code):
            code = without_literals(code, self.language)
        heads = _DEFINITION.finditer(f"\n{code}")
        return [Definition(head[1] or head[2], head.start(), head.end() - 1) for head in heads]

    def extent(self, code: str, definition: Definition) -> tuple[int, int] | None:
        """Where a definition begins and ends with all its body, if that is known."""
        return None

    def shows_a_definition(self, code: str) -> bool:
        """A quick look, which may miss one."""
        return bool(_DEFINITION.search(f"\n{code}"))


class NoCheck(SyntaxCheck):
    """For `gate=False`."""

    is_on = False

    def flaws(self, code: str, defines: Sequence[str] = ()) -> list[Flaw]:
        return []

    def repairs(self, code: str) -> list[Replacement]:
        return []


def _lies_within(offset: int, spans: list[tuple[int, int]]) -> bool:
    index = bisect_right(spans, offset, key=lambda span: span[0])
    return index > 0 and offset < spans[index - 1][1]


def refusals(flaws: list[Flaw]) -> list[Flaw]:
    return [flaw for flaw in flaws if flaw.kind != "unchecked"] if flaws else []


def has_a_syntax_error(flaws: list[Flaw]) -> bool:
    return bool(flaws) and any(flaw.kind == "syntax" for flaw in flaws)


def missing(wanted: Sequence[str], defined: Sequence[str], *, bare_methods: bool = True) -> list[Flaw]:
    known = {*defined, *(name.rpartition(".")[2] for name in defined if bare_methods)}
    return [undefined(name, defined) for name in wanted if name.replace("::", ".") not in known]


def undefined(name: str, defined: Sequence[str]) -> Flaw:
    others = f"; it defines {', '.join(defined[:10])}" if defined else ""
    return Flaw(None, f"the code must define {name}{others}", "invalid")


def offset_of(code: str, line: int, column: int) -> int:
    """The offset of a place whose line and column count from 1."""
    lines = code.split("\n", max(line, 1))[: max(line, 1)]
    return sum(map(len, lines[:-1])) + len(lines) - 1 + min(max(column - 1, 0), len(lines[-1]))
