"""A piece of a reply that might be the answer, and what its looks tell. Each fact is worked out on need."""

from __future__ import annotations

import re
from functools import cached_property

from unfence.code.gates.base import Definition, Gate
from unfence.code.languages import without_literals
from unfence.code.pieces import Piece
from unfence.code.sanitize import legible
from unfence.code.select.code_or_prose import is_command, is_only_words, statement
from unfence.code.select.introductions import Introduction

PROGRAMS = frozenset(
    ("python", "javascript", "typescript", "go", "rust", "java", "c", "cpp", "bash", "solidity")
)
"""The languages in which several blocks can be parts of one answer."""

_NAME = re.compile(r"[\w$]+")
_NOT_A_VARIABLE = re.compile(r"\.[\w$]++|\b\w++=(?!=)")
_ASSIGNED = re.compile(r"^(?:const |let |var )?([\w$]++(?>(?:, \w++)*))(?:: [^=\n]++)? *=(?!=)", re.MULTILINE)
_BINDS = re.compile(
    r"^[ \t]*+[\w, ]++=(?!=)|\b(?:def|function) \w++\([^()]*+\)"
    r"|\b(?:for|as|let|const|var|lambda) [\w$]++(?>(?:, ?\w++)*)",
    re.MULTILINE,
)
_IMPORT = re.compile(r"^(?:import|from|#include|use|using|package|pragma)\b(.*)", re.MULTILINE)
_KEYWORDS = frozenset(
    ["as", "const", "def", "for", "from", "function", "import", "lambda", "let", "var", "int", "str", "self"]
)
_STUB = re.compile(
    r"(?:def|function) \w++\([^()]*+\)[^:{\n]*+[:{]"
    r"(?>(?:[\s\"]|pass\b|\.\.\.|raise NotImplementedError.*)*)(?:\}|\Z|(?<=\n))"
)
_METHOD = re.compile(r"(?>(?:@.*\n)*)(?:async )?def \w++\((?:self|cls)\b")
_SESSION = re.compile(r">>>|In \[\d+\]|Traceback \(|\$ |> \w")
_RUNS = re.compile(
    r"^(?!(?:def|class|async|import|from|function|export|const|let|var)\b|[\w.]++ *+(?:=|\(\) *+\{))[^\W\d]",
    re.MULTILINE,
)
_NO_INTRODUCTION = Introduction()


class CodeCandidate:
    def __init__(self, piece: Piece, gate: Gate) -> None:
        self.piece = piece
        self.gate = gate
        self.text = legible(piece.text, gate.language)
        self.introduction = _NO_INTRODUCTION

    def why_not_code(self) -> str | None:
        """What the piece is, if it could not be the answer even on its own."""
        text, language = self.text, self.gate.language
        if not text or text.isspace():
            return "empty"
        if language in PROGRAMS and _SESSION.match(text):
            return "a session or its output"
        if language in PROGRAMS and language != "bash" and is_command(text, language):
            return "a command"
        if not self.gate.judges or statement(language).search(text):
            return None
        if not self.piece.tagged:
            return "output"
        if language in ("json", "yaml") or (language == "sql" and text[:3].isupper()):
            # A scalar is for the gate to judge, and so is a keyword that may be misspelt.
            return None if self.bare.strip() else "prose"
        return "prose" if is_only_words(self.bare) else None

    @cached_property
    def definitions(self) -> list[Definition]:
        return self.gate.definitions(self.text)

    @cached_property
    def defined(self) -> set[str]:
        return {definition.name for definition in self.definitions}

    @property
    def unique(self) -> set[str]:
        """What it defines that a program can hold only once."""
        if self.gate.language in ("cpp", "java", "solidity") and self.introduction.says_overload:
            return set()
        return self.defined - ({"init"} if self.gate.language == "go" else {"_"})

    @property
    def runs(self) -> bool:
        """Whether statements follow its first definition at the top level."""
        return bool(self.definitions and _RUNS.search(self.bare, self.definitions[0].end))

    @cached_property
    def bare(self) -> str:
        return without_literals(self.text, self.gate.language)

    @cached_property
    def names(self) -> set[str]:
        return set(_NAME.findall(self.bare))

    @cached_property
    def imported(self) -> set[str]:
        return _names_in(_IMPORT.findall(self.text))

    @cached_property
    def assigned(self) -> set[str]:
        """The variables that it sets at its top level."""
        return _names_in(_ASSIGNED.findall(self.bare))

    @property
    def updated(self) -> set[str]:
        """The variables that it first sets from their own earlier value: `rows = rows[1:]`."""
        first: dict[str, bool] = {}
        for line in self.bare.split("\n"):
            if found := _ASSIGNED.match(line):
                used = _names_in([_NOT_A_VARIABLE.sub(" ", line[found.end() :])])
                for name in _NAME.findall(found[1]):
                    first.setdefault(name, name in used)
        return {name for name, is_update in first.items() if is_update}

    @property
    def provided(self) -> set[str]:
        return self.imported | self.assigned

    @cached_property
    def bound(self) -> set[str]:
        """Its parameters and variables, at any level."""
        return _names_in(_BINDS.findall(self.bare))

    @cached_property
    def needed(self) -> set[str]:
        """Roughly, the names that it uses and must get from elsewhere."""
        return _names_in([_NOT_A_VARIABLE.sub(" ", self.bare)]) - self.bound - self.provided - self.defined

    def continues(self, first: CodeCandidate) -> bool:
        """Whether it belongs inside other code: it is indented further than the first piece, or a method."""
        return self.piece.indent > first.piece.indent + 1 or bool(_METHOD.match(self.text))

    @property
    def is_stub(self) -> bool:
        """Whether its one function has no body, as when an explanation shows the signature."""
        return len(self.definitions) == 1 and bool(_STUB.match(self.bare, self.definitions[0].start))


def _names_in(texts: list[str]) -> set[str]:
    return set(_NAME.findall(" ".join(texts))) - _KEYWORDS
