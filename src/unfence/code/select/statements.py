"""Splits code into its statements at the top level, by looks, so that broken code is split too."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from unfence.checks.base import Definition
from unfence.languages import language_named, literals

_BRACKET_OR_HEAD = re.compile(
    r"(?P<opens>[(\[{])|(?P<closes>[)\]}])"
    r"|^(?=\S)(?!(?:else|elif|except|finally|catch|rescue|end|fi|done|do$|then|esac)\b)",
    re.MULTILINE,
)
_DECORATOR = re.compile(r"@[\w.]++(?!\s*+=)|#\[|template\b")
_ASSIGNMENT = re.compile(
    r"(?:export )?(?:const |let |var |val )?([\w$]++(?>(?:, ?\w++)*))(?:: [^=\n]++)? *+=(?!=)"
)
_DECLARATION = re.compile(
    r"[\"#]|<\?php|(?:module\.)?exports\b|\w++\.prototype\.|(?:import|from|require\w*+|use|using|package|pragma"
    r"|export|const|let|var|def|class|function|async|func|fn|pub|impl|type|typedef|namespace|extern)\b"
)
_TYPED_DECLARATION = re.compile(
    r"(?!(?:return|await|new|delete|del|throw|raise|assert|if|for|while|with|print|puts|echo|go|defer)\b)"
    r"[\w:<>,\[\]]++(?>(?:[ *&]++[\w:<>,\[\]]++)+) *+[=;({]"
)
_SHOWS = re.compile(r"(?:print(?:ln|f)?|console\.\w++|puts|assert|echo)\b")
_NAME = re.compile(r"[\w$]+")


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    """Without comments and blank lines."""
    bare: str
    """Without its strings too."""
    defined: frozenset[str]
    assigned: frozenset[str]
    runs: bool
    """It does something, and does not only import, declare, define or assign."""

    @property
    def only_shows(self) -> bool:
        """It prints or asserts, as a demonstration does."""
        return bool(_SHOWS.match(self.bare))


def split_statements(
    code: str, bare: str, definitions: Sequence[Definition], language: str
) -> list[Statement]:
    is_shell = language_named(language).kind == "shell"
    waiting = list(reversed(definitions))
    found = []
    for start, end in pairwise([*_starts(bare), len(code)]):
        defined = set()
        while waiting and waiting[-1].start < end:
            defined.add(waiting.pop().name)
        own = bare[start:end]
        assignment = None if defined else _ASSIGNMENT.match(own)
        declares = not is_shell and (_DECLARATION.match(own) or _TYPED_DECLARATION.match(own))
        assigned = frozenset(_NAME.findall(assignment[1]) if assignment else ())
        text = _without_comments(code[start:end], language)
        found.append(
            Statement(text, own, frozenset(defined), assigned, not (defined or assigned or declares))
        )
    return found


def _starts(bare: str) -> Iterator[int]:
    first = len(bare) - len(bare.lstrip())
    yield first
    depth, previous = 0, first
    for token in _BRACKET_OR_HEAD.finditer(bare, first):
        if token.lastgroup:
            depth = depth + 1 if token.lastgroup == "opens" else max(0, depth - 1)
        elif not depth and token.start() > first:
            if not _DECORATOR.match(bare, previous):
                yield token.start()
            previous = token.start()


def _without_comments(code: str, language: str) -> str:
    kept = literals(language).sub(lambda each: "" if each.lastgroup == "comment" else each[0], code)
    return "\n".join(filter(None, map(str.rstrip, kept.split("\n"))))
