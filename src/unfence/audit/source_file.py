"""A file that is audited: where a model's quote stands in it, and whether a comment accepts the flaw."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property

from unfence import blocks
from unfence.audit.findings import Claim, Finding
from unfence.evidence.source import source_of
from unfence.languages import language_of_path, without_literals
from unfence.languages.scopes import scopes_of
from unfence.result import Span, line_starts

_IGNORE = re.compile(r"(?:#|//|/\*|--|;|%)[ \t]*+unfence:[ \t]*+ignore(?![\w-])(?=.*\w)")
_WORD = re.compile(r"\w+")
_BEFORE_A_NAME = {"the", "in", "def", "function", "method", "class"}


@dataclass(frozen=True)
class SourceFile:
    name: str
    text: str
    holds_secrets: bool

    def line_range(self, span: Span) -> tuple[int, int]:
        return bisect_right(self._starts, span.start), bisect_right(self._starts, span.end - 1)

    def located(self, claim: Claim, part: Span) -> Finding:
        """At the first place that the model may mean, with the others as its `copies`."""
        finding = Finding(self.name, *self.line_range(part), **dict(claim))
        if not (claim.code and _WORD.search(claim.code)):  # A lone bracket stands in any file.
            return finding
        spans = self._copies(claim.code, part) or self._copies(claim.code, Span(0, len(self.text)))
        spans = self._in_named_function(spans, claim.location)
        exact = [span for span in spans if self.text[slice(*span)] == claim.code.strip()]
        places = []
        for first, last in dict.fromkeys(map(self.line_range, exact or spans)):
            lines, function = self._lines(first, last), self._scopes[first - 1]
            places.append(replace(finding, line=first, last_line=last, function=function, flawed_lines=lines))
        return replace(places[0], copies=tuple(places[1:])) if places else finding

    def ignores(self, finding: Finding) -> bool:
        """Not by a comment inside a long quote, which may be about another flaw."""
        if not ((first := finding.line) and (last := finding.last_line)):
            return False
        is_alone_above = first > 1 and self._before_ignore_comment(first - 1) in ("", "<!", "{")
        return is_alone_above or any(self._before_ignore_comment(line) is not None for line in (first, last))

    def _copies(self, quote: str, within: Span) -> list[Span]:
        source = source_of(self.text[slice(*within)])
        places = source.places(quote) or next((source.places(block.text) for block in blocks(quote)), ())
        return [Span(within.start + start, within.start + end) for start, end in places]

    def _in_named_function(self, spans: list[Span], location: str) -> list[Span]:
        """Best fit first. Only a name at the start rules out copies: `subprocess.run` is not `def run`."""
        said = [word for word in _WORD.findall(location) if word.lower() not in _BEFORE_A_NAME]
        scopes = {span: self._scopes[self.line_range(span)[0] - 1] for span in spans}
        fits = {span: frozenset(said).intersection(_WORD.findall(scope)) for span, scope in scopes.items()}
        rivals = {fit for fit in fits.values() if fit and said[0] in fit}
        meant = [span for span in spans if not any(fits[span] < rival for rival in rivals)]
        return sorted(meant, key=lambda span: -len(fits[span]))

    def _before_ignore_comment(self, line: int) -> str | None:
        for comment in _IGNORE.finditer(text := self._lines(line, line)):
            if all(code[self._starts[line - 1] + comment.start()] != '"' for code in self._without_literals):
                return text[: comment.start()].strip()
        return None

    def _lines(self, first: int, last: int) -> str:
        return self.text[self._starts[first - 1] : self._starts[last]]

    @cached_property
    def _starts(self) -> list[int]:
        return line_starts(self.text.split("\n"))

    @cached_property
    def _without_literals(self) -> list[str]:
        """A page, or a file of an unknown language, may have the strings of Python or of JavaScript."""
        language = language_of_path(self.name)
        names = [language.name] if language and language.kind != "markup" else ["python", "javascript"]
        return [without_literals(self.text, name) for name in names]

    @cached_property
    def _scopes(self) -> list[str]:
        return scopes_of(self.text, self._without_literals[0])
