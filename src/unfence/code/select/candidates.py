"""What the rules look at: a piece that might be the answer, and the candidates that are still left."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from unfence.checks.base import Definition, SyntaxCheck, has_a_syntax_error
from unfence.code.pieces import Piece, joined
from unfence.code.select import statements
from unfence.languages import statement, without_literals
from unfence.languages.sanitize import legible
from unfence.reply.lazy import lazy
from unfence.reply.outline import Outline
from unfence.reply.prose import Prose
from unfence.result import PassedKind, PassedOver

_TOKEN = re.compile(r"'[^']*+'|--.*+\n?|\w+|\S")


class CodeCandidate:
    """Its facts come from its looks, so broken code has them too. Each is worked out on first use."""

    def __init__(self, piece: Piece, before: Prose, check: SyntaxCheck) -> None:
        self.piece, self.before, self.check = piece, before, check
        self.language = check.record
        self.text = legible(piece.text, check.language)

    @lazy
    def bare(self) -> str:
        return without_literals(self.text, self.language.name)

    @lazy
    def lines(self) -> list[str]:
        return [line.rstrip() for line in self.text.split("\n") if line.strip()]

    @lazy
    def tokens(self) -> str:
        """Its words and signs, each between spaces, without a last semicolon."""
        return f" {' '.join(_TOKEN.findall(self.text.rstrip(';')))} "

    @lazy
    def definitions(self) -> list[Definition]:
        return self.check.definitions(self.text)

    @lazy
    def defined(self) -> set[str]:
        return {definition.name for definition in self.definitions}

    @lazy
    def top_level(self) -> list[statements.TopLevel]:
        return statements.top_level(self.text, self.bare, self.definitions, self.language)

    @lazy
    def actions(self) -> set[str]:
        """The statements that do something, other than to demonstrate what it defines."""
        return {each.text for each in self.top_level if each.runs and not (self.defined and each.only_shows)}

    @lazy
    def assigned(self) -> set[str]:
        """The variables that it sets at its top level."""
        return union(each.assigned for each in self.top_level)

    @lazy
    def imported(self) -> set[str]:
        return statements.imported_names(self.text)

    @lazy
    def provided(self) -> set[str]:
        return self.imported | self.assigned

    @lazy
    def bound(self) -> set[str]:
        """Its parameters and variables, at any level."""
        return statements.bound_names(self.bare)

    @lazy
    def evaluated(self) -> str:
        """The code without its literals, but with the fields of its strings."""
        return " ".join([self.bare, *statements.fields_of_strings(self.text, self.language)])

    @lazy
    def names(self) -> set[str]:
        return set(statements.NAME.findall(self.evaluated))

    @lazy
    def needed(self) -> set[str]:
        """Roughly, the names that it uses and must get from elsewhere."""
        afresh = union(each.assigned - each.updated for each in self.top_level)
        code = self.text if self.language.kind == "shell" else self.evaluated
        used = statements.variables(code, self.language)
        return (used - self.bound - self.provided - self.defined) | (self.assigned - afresh)

    @property
    def is_a_query(self) -> bool:
        return self.language.kind == "query" and bool(statement("sql").search(self.text))

    def lacks(self, name: str) -> bool:
        """Whether it uses a name that it does not set. The quick questions come first."""
        return name in self.text and name not in self.bound and name in self.names and name in self.needed

    def rejects(self, code: str) -> bool:
        """Whether this candidate's syntax check refuses the code."""
        return has_a_syntax_error(self.check.flaws(code))


class CodeSelection:
    """The candidates of one reply, in order, as the rules leave them out."""

    def __init__(
        self,
        outline: Outline,
        every: list[CodeCandidate],
        wanted: Sequence[str],
        passed_over: list[PassedOver],
    ) -> None:
        self.outline, self.every, self.kept, self.wanted = outline, every, every, set(wanted)
        self.language = every[0].language
        self.passed_over = passed_over
        self.left_out: dict[PassedKind, list[CodeCandidate]] = {}

    def leave_out(self, block: CodeCandidate, reason: str, kind: PassedKind) -> None:
        self.kept = self.others(block)
        self.solutions = [each for each in self.solutions if each is not block]
        self.left_out.setdefault(kind, []).append(block)
        self.passed_over.append(PassedOver(block.piece.span, reason, kind))

    def earlier(self, block: CodeCandidate) -> list[CodeCandidate]:
        return self.kept[: self.kept.index(block)]

    def later(self, block: CodeCandidate) -> list[CodeCandidate]:
        return self.kept[self.kept.index(block) + 1 :]

    def others(self, block: CodeCandidate) -> list[CodeCandidate]:
        return [each for each in self.kept if each is not block]

    @property
    def code(self) -> str:
        return joined([each.piece for each in self.kept])

    @property
    def end(self) -> int:
        return self.kept[-1].piece.end

    @lazy
    def solutions(self) -> list[CodeCandidate]:
        """Those that define something."""
        return [each for each in self.kept if each.definitions]

    @property
    def defined(self) -> set[str]:
        """What they define; a method, by its bare name."""
        return {name.rpartition(".")[2] for each in self.solutions for name in each.defined}


def union(sets: Iterable[Iterable[str]]) -> set[str]:
    return set().union(*sets)
