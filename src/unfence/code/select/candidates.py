"""A piece of a reply that might be the answer, and what its looks tell. Each fact is worked out on need."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from unfence.checks.base import Definition, SyntaxCheck
from unfence.code.pieces import Piece
from unfence.code.select.code_or_prose import is_command, is_only_words, is_sentences
from unfence.code.select.introductions import Introduction
from unfence.code.select.statements import Statement, split_statements
from unfence.languages import language_named, literals, statement, without_literals
from unfence.languages.sanitize import legible

_NAME = re.compile(r"[\w$]+")
_TOKEN = re.compile(r"'[^']*+'|--.*+\n?|\w+|\S")
_NOT_A_VARIABLE = re.compile(r"\.[\w$]++|\b\w++=(?!=)")
_FIELD_OF_A_STRING = re.compile(r"(?<=\{)[^{}\n]*+(?=\})")
_SHELL_VARIABLE = re.compile(r"\$\{?(\w+)")
_BINDS = re.compile(
    r"^[ \t]*+[\w, ]++=(?!=)|\b(?:def|function) \w++\([^()]*+\)|\w++ :="
    r"|^(?!(?:if|for|while|switch)\b)\w[^\n(.=]*+\([^()]*+\)[^\n(){;]*+\{"
    r"|\b(?:for|as|let|const|var|lambda) [\w$]++(?>(?:, ?\w++)*)",
    re.MULTILINE,
)
_DEFAULT = re.compile(r"=[^,)]*+")
_IMPORT = re.compile(r"^(?:import|from|#include|use|using|package|pragma)\b([^#\n]*)", re.MULTILINE)
_KEYWORDS = frozenset(
    ["as", "const", "def", "for", "from", "function", "import", "lambda", "let", "var", "int", "str", "self"]
)
_STUB = re.compile(
    r"(?:def|function) \w++\([^()]*+\)[^:{\n]*+[:{]"
    r"(?>(?:[\s\"]|pass\b|\.\.\.|raise NotImplementedError.*)*)(?:\}|\Z|(?<=\n))"
)
_METHOD = re.compile(r"(?>(?:@.*\n)*)(?:async )?def \w++\((?:self|cls)\b")
_HEADER_GUARD = re.compile(r"#pragma once|#ifndef (\w++)\n#define \1\n")
_CLASS = re.compile(r"\b(?:class|interface|enum|record|struct) \w")
_SESSION = re.compile(r">>>|In \[\d+\]|Traceback \(|\$ |> \w")
_SENTENCE = re.compile(r"[^\W\da-z_][\w\s,:'’，]*+[.!?。]?")
SESSION = "a session or its output"
_LONGEST_SEARCHED = 20_000
_NO_INTRODUCTION = Introduction()


class CodeCandidate:
    def __init__(self, piece: Piece, check: SyntaxCheck) -> None:
        self.piece = piece
        self.check = check
        self.language = language_named(check.language)
        self.text = legible(piece.text, check.language)
        self.introduction = _NO_INTRODUCTION

    def why_not_code(self) -> str | None:
        """What the piece is, if it could not be the answer even on its own."""
        text, language = self.text, self.language
        if not text or text.isspace():
            return "empty"
        if language.is_program and _SESSION.match(text) and (language.kind, text[:2]) != ("shell", "> "):
            return SESSION
        if language.kind == "program" and is_command(text, language.name):
            return "a command"
        if statement(language.name).search(text):
            return None
        if not self.check.is_on:
            may_be_words = self.piece.tagged or language.kind == "text"
            return "prose" if not may_be_words and is_sentences(text, language.name) else None
        if not self.piece.tagged:
            return "output"
        if language.scalars or language.kind == "shell" or (language.kind == "query" and text[:3].isupper()):
            # A scalar is for the check to judge, and so is a command or a keyword that may be misspelt.
            is_a_sentence = language.kind == "shell" and bool(_SENTENCE.fullmatch(text))
            return None if self.bare.strip() and not is_a_sentence else "prose"
        return "prose" if is_only_words(self.bare) else None

    @cached_property
    def bare(self) -> str:
        return without_literals(self.text, self.language.name)

    @cached_property
    def tokens(self) -> str:
        """Its words and signs, each between spaces, without a last semicolon."""
        return f" {' '.join(_TOKEN.findall(self.text.rstrip(';')))} "

    @cached_property
    def definitions(self) -> list[Definition]:
        return self.check.definitions(self.text)

    @cached_property
    def statements(self) -> list[Statement]:
        return split_statements(self.text, self.bare, self.definitions, self.language.name)

    @cached_property
    def defined(self) -> set[str]:
        return {definition.name for definition in self.definitions}

    @cached_property
    def unique(self) -> set[str]:
        """What it defines that a program can hold only once."""
        if self.language.overloads and self.introduction.says("overload"):
            return set()
        return self.defined - {self.language.repeatable_name}

    @cached_property
    def setters(self) -> dict[str, list[Statement]]:
        """For each name, the statements that define it or assign to it."""
        found: dict[str, list[Statement]] = {}
        for each in self.statements:
            for name in each.defined | each.assigned:
                found.setdefault(name, []).append(each)
        return found

    @cached_property
    def actions(self) -> set[str]:
        """The statements that do more than to demonstrate what it defines."""
        return {each.text for each in self.statements if each.runs and not (self.defined and each.only_shows)}

    @cached_property
    def runs(self) -> bool:
        return any(each.runs for each in self.statements)

    @cached_property
    def _evaluated(self) -> str:
        """The code without its literals, but with the fields of its strings."""
        strings = (each[0] for each in literals(self.language.name).finditer(self.text) if not each.lastgroup)
        return " ".join(
            [self.bare, *(field for each in strings for field in _FIELD_OF_A_STRING.findall(each))]
        )

    @cached_property
    def names(self) -> set[str]:
        return set(_NAME.findall(self._evaluated))

    @cached_property
    def imported(self) -> set[str]:
        return _names_in(_IMPORT.findall(self.text))

    @cached_property
    def assigned(self) -> set[str]:
        """The variables that it sets at its top level."""
        return {name for each in self.statements for name in each.assigned}

    @cached_property
    def updated(self) -> set[str]:
        """The variables that it first sets from their own earlier value: `rows = rows[1:]`."""
        return {name for name in self.assigned if _updates(self.setters[name][0], name)}

    @cached_property
    def reworked(self) -> set[str]:
        """The variables that it last sets in that way."""
        return {name for name in self.assigned if _updates(self.setters[name][-1], name)}

    @cached_property
    def provided(self) -> set[str]:
        return self.imported | self.assigned

    @cached_property
    def bound(self) -> set[str]:
        """Its parameters and variables, at any level."""
        return _names_in(_DEFAULT.sub("", each) for each in _BINDS.findall(self.bare))

    @cached_property
    def needed(self) -> set[str]:
        """Roughly, the names that it uses and must get from elsewhere."""
        if self.language.kind == "shell":
            return set(_SHELL_VARIABLE.findall(self.text)) - self.bound - self.assigned
        return (_variables_in(self._evaluated) - self.bound - self.provided - self.defined) | self.updated

    def find_part(self, part: CodeCandidate) -> int:
        """Where this query holds another, however each is laid out; or -1."""
        may_hold = self.language.kind == "query" and len(self.text) < _LONGEST_SEARCHED
        return self.tokens.find(part.tokens) if may_hold and part is not self else -1

    def continues(self, first: CodeCandidate) -> bool:
        """Whether it belongs inside other code: it is indented further than the first piece, or a method."""
        if self.language.functions_are_methods and self.defined and _CLASS.search(first.bare):
            return not _CLASS.search(self.bare)
        return self.piece.indent > first.piece.indent + 1 or bool(_METHOD.match(self.text))

    @property
    def is_a_header(self) -> bool:
        return bool(_HEADER_GUARD.match(self.text))

    @property
    def is_stub(self) -> bool:
        """Whether its one function has no body, as when an explanation shows the signature."""
        return len(self.definitions) == 1 and bool(_STUB.match(self.bare, self.definitions[0].start))


class Ambiguous(Exception):
    """Two pieces cannot both be the answer, and nothing shows which is. The chooser words the error."""

    def __init__(self, candidates: Sequence[CodeCandidate], reason: str) -> None:
        self.candidates = candidates
        self.reason = reason


def _updates(statement: Statement, name: str) -> bool:
    return name in _variables_in(statement.bare.partition("=")[2])


def _variables_in(bare: str) -> set[str]:
    return _names_in([_NOT_A_VARIABLE.sub(" ", bare)])


def _names_in(texts: Iterable[str]) -> set[str]:
    return set(_NAME.findall(" ".join(texts))) - _KEYWORDS
