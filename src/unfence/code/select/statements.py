"""The statements and names of a piece of code, found by looks, so that broken code has them too."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from unfence.checks.base import Definition
from unfence.languages import Language, literals
from unfence.reply.lazy import lazy

NAME = re.compile(r"[\w$]+")
_BRACKET_OR_HEAD = re.compile(
    r"[(\[{)\]}\n](?:(?<!\n)"
    r"|(?=\S)(?!(?:else|elif|except|finally|catch|rescue|end|fi|done|do$|then|esac)\b))",
    re.MULTILINE,
)
_DECORATOR = re.compile(r"@[\w.]++(?!\s*+=)|#\[|template\b")
_ASSIGNMENT = re.compile(
    r"(?:export )?(?:const |let |var |val )?([\w$]++(?>(?:, ?\w++)*))(?:: [^=\n]++)? *+=(?!=)"
)
_DECLARATION = re.compile(
    r"[\"#]|<\?php|(?:module\.)?exports\b|\w++\.prototype\.|(?:import|from|require\w*+|use|using|package|pragma"
    r"|export|const|let|var|def|class|function|async|func|fn|pub|impl|type|typedef|namespace|extern)\b"
    r"|(?!(?:return|await|new|delete|del|throw|raise|assert|if|for|while|with|print|puts|echo|go|defer)\b)"
    r"[\w:<>,\[\]]++(?>(?:[ *&]++[\w:<>,\[\]]++)+) *+[=;({]"  # static int total = 0;
)
_SHOWS = re.compile(r"(?:print(?:ln|f)?|console\.\w++|puts|assert|echo)\b")
_BINDING = re.compile(
    r"(?m)^(?:[ \t]*+[\w, ]++=(?!=)"  # a, b = ...
    r"|(?!(?:if|for|while|switch|def|function)\b)\w[^\n(.=]*+\([^()]*+\)[^\n(){;]*+\{)"  # int f(int a) {
    r"|\b(?=\w)(?:\w++ :=|(?:def|function) \w++\([^()]*+\)"  # def f(a, b)
    r"|(?:for|as|let|const|var|lambda) [\w$]++(?>(?:, ?\w++)*))"  # for a, b
)
_DEFAULT_VALUE = re.compile(r"=[^,)\n]*+")
_ATTRIBUTE_OR_KEYWORD = re.compile(r"\.[\w$]++|\b\w++=(?!=)")
_SHELL_VARIABLE = re.compile(r"\$\{?(\w+)")
_FIELD = re.compile(r"(?<=\{)[^{}\n]*+(?=\})")
_IMPORT = re.compile(r"\n(?:import|from|#include|use|using|package|pragma)\b([^#\n]*)")
_KEYWORDS = set(NAME.findall("as const def for from function import lambda let var int str self"))


class TopLevel:
    """A statement that is inside no other. `bare` is without its comments and strings."""

    def __init__(self, code: str, bare: str, defined: set[str], language: Language) -> None:
        self._code, self.bare, self.defined, self._language = code, bare, defined, language
        assignment = None if defined else _ASSIGNMENT.match(bare)
        self.assigned = set(NAME.findall(assignment[1])) if assignment else set[str]()
        self._value = bare[assignment.end() :] if assignment else ""

    @lazy
    def text(self) -> str:
        """Without comments and blank lines."""
        kept = literals(self._language.name).sub(lambda each: "" if each["comment"] else each[0], self._code)
        return "\n".join(filter(None, map(str.rstrip, kept.split("\n"))))

    @lazy
    def updated(self) -> set[str]:
        """What it sets from its own earlier value: `rows = rows[1:]`."""
        return self.assigned & variables(self._value, self._language)

    @lazy
    def runs(self) -> bool:
        """It does something, and does not only import, declare, define or assign."""
        declares = self._language.kind != "shell" and _DECLARATION.match(self.bare)
        return not (self.defined or self.assigned or declares)

    @property
    def only_shows(self) -> bool:
        """It prints or asserts, as a demonstration does."""
        return bool(_SHOWS.match(self.bare))


def top_level(code: str, bare: str, definitions: Sequence[Definition], language: Language) -> list[TopLevel]:
    waiting = list(reversed(definitions))
    statements = []
    for start, end in pairwise([*_starts(bare), len(code)]):
        defined = set()
        while waiting and waiting[-1].start < end:
            defined.add(waiting.pop().name)
        statements.append(TopLevel(code[start:end], bare[start:end], defined, language))
    return statements


def _starts(bare: str) -> Iterator[int]:
    previous = len(bare) - len(bare.lstrip())
    yield previous
    depth = 0
    for token in _BRACKET_OR_HEAD.finditer(bare, previous):
        if token[0] != "\n":
            depth = depth + 1 if token[0] in "([{" else max(0, depth - 1)
        elif not depth and bare[token.end()] not in "([{)]}":
            if not _DECORATOR.match(bare, previous):
                yield token.end()
            previous = token.end()


def variables(code: str, language: Language) -> set[str]:
    if language.kind == "shell":
        return set(_SHELL_VARIABLE.findall(code))
    return _names_in(_ATTRIBUTE_OR_KEYWORD.sub(" ", code))


def bound_names(bare: str) -> set[str]:
    return _names_in(_DEFAULT_VALUE.sub("", "\n".join(_BINDING.findall(bare))))


def imported_names(code: str) -> set[str]:
    return _names_in(" ".join(_IMPORT.findall(f"\n{code}")))


def fields_of_strings(code: str, language: Language) -> list[str]:
    strings = literals(language.name).finditer(code) if "{" in code else ()
    return [field for each in strings if not each.lastgroup for field in _FIELD.findall(each[0])]


def _names_in(text: str) -> set[str]:
    return set(NAME.findall(text)) - _KEYWORDS
