"""Tells which of several blocks are only about the answer: commands, output, examples, quotations."""

from __future__ import annotations

import re
from collections.abc import Sequence

from unfence.code.select.candidates import PROGRAMS, CodeCandidate
from unfence.code.select.code_or_prose import is_command, is_data, statement

_EXPORTS = re.compile(r"(?>(?:\s*+(?:export (?:default )?|module\.exports *+=)[\w\s,{};]++)+)")
_CONSTANTS = re.compile(r"const \([^()]*+\)")
_USAGE = "a usage example"
_MOST_TRIES = 8


def usage_examples(candidates: list[CodeCandidate], wanted: Sequence[str]) -> list[str | None]:
    """For each candidate, why it is no part of the answer; None if it may be."""
    language = candidates[0].gate.language
    if language == "sql":
        return [None] * len(candidates)
    if language not in PROGRAMS and not any(each.definitions for each in candidates):
        any_tagged = any(each.piece.tagged for each in candidates)
        return ["output" if any_tagged and not each.piece.tagged else None for each in candidates]
    solutions = [each for each in candidates if each.definitions]
    if len(solutions) > 1:
        written = {name for each in solutions if not each.is_stub for name in each.defined}
        solutions = [each for each in solutions if not (each.is_stub and each.defined <= written)]
    judge = _Judge(candidates, solutions, wanted)
    reasons = [judge.why_aside(candidate) for candidate in candidates]
    return reasons if None in reasons else [None] * len(reasons)


class _Judge:
    """Goes through the candidates in order, and remembers what the examples among them have set."""

    def __init__(
        self, candidates: list[CodeCandidate], solutions: list[CodeCandidate], wanted: Sequence[str]
    ) -> None:
        self.solutions = set(solutions)
        self.last_solution = solutions[-1].piece.start if solutions else -1
        self.defined = {name.rpartition(".")[2] for each in solutions for name in each.defined}
        self.wanted = wanted
        self.any_tagged = any(each.piece.tagged for each in candidates)
        self.has_script = bool(solutions) or any(each.text.startswith("#!") for each in candidates)
        self.examples: list[CodeCandidate] = []
        self.kept: list[CodeCandidate] = []
        self.private: set[str] = set()
        self.public: set[str] = set()
        self.needed: set[str] | None = None

    def why_aside(self, candidate: CodeCandidate) -> str | None:
        reason = None if candidate in self.solutions else self._reason(candidate)
        if reason is None:
            self.kept.append(candidate)
        elif reason == _USAGE:
            self.examples.append(candidate)
        return reason

    def _reason(self, candidate: CodeCandidate) -> str | None:
        piece, gate = candidate.piece, candidate.gate
        if candidate.definitions:
            return "a signature without its body"
        if not self.defined.isdisjoint(candidate.names):
            declares = _EXPORTS.fullmatch(candidate.bare) or _CONSTANTS.fullmatch(candidate.bare)
            return None if declares or self._sets_what_is_needed(candidate) else _USAGE
        if gate.language == "bash" and self._runs_the_script(candidate):
            return "a command"
        unlike_code = not statement(gate.language).search(candidate.text)
        if self.kept and (unlike_code or (self.solutions and is_data(candidate.bare))):
            return "output"
        if unlike_code and is_data(candidate.bare):
            return "sample data"
        says_output = self.kept and candidate.introduction.says_output
        if not piece.tagged and says_output and (self.any_tagged or self.solutions):
            return "output"
        doubtful = says_output or (self.any_tagged and not piece.tagged)
        if doubtful and gate.judge(candidate.text):
            return "output" if says_output else f"untagged, and not {gate.language}"
        if not self.solutions or (self.kept and candidate.continues(self.kept[-1])):
            return None
        return self._why_fragment(candidate)

    def _runs_the_script(self, candidate: CodeCandidate) -> bool:
        if candidate.text.startswith("#!"):
            return False
        return (self.has_script and candidate.introduction.says_usage) or is_command(candidate.text, "bash")

    def _sets_what_is_needed(self, candidate: CodeCandidate) -> bool:
        """`TABLE = build()` is no example if it is wanted, or if a later definition uses it."""
        comes_before = candidate.piece.start < self.last_solution
        if comes_before and self.needed is None:
            self.needed = set().union(*(each.needed for each in self.solutions))
        if comes_before and not candidate.assigned.isdisjoint(self.needed or ()):
            return True
        return any(name not in self.defined and name in candidate.assigned for name in self.wanted)

    def _why_fragment(self, candidate: CodeCandidate) -> str | None:
        """Code that uses a function's own variables, or an example's, cannot run as part of the answer."""
        for each in self.kept:
            self.public |= each.provided
            self.private |= each.bound
        for each in self.examples:
            self.private |= each.assigned
        self.kept, self.examples = self.kept[-1:], []
        if any(name in self.private and name not in self.public for name in candidate.needed):
            return "a fragment or a usage example"
        return None


def repeats(candidates: list[CodeCandidate]) -> list[str | None]:
    """An explanation quotes the code again, whole or a few lines at a time."""
    seen: list[str] = []
    starts: dict[str, list[int]] = {}
    reasons: list[str | None] = []
    for candidate in candidates:
        lines = [line.rstrip() for line in candidate.piece.text.split("\n") if line.strip()]
        tries = starts.get(lines[0].lstrip(), [])[-_MOST_TRIES:]
        is_repeat = any(_same(seen[at : at + len(lines)], lines) for at in tries)
        if is_repeat and not candidate.introduction.says_correction:
            reasons.append("repeats earlier code")
            continue
        reasons.append(None)
        for line in lines:
            starts.setdefault(line.lstrip(), []).append(len(seen))
            seen.append(line)
    return reasons


def _same(earlier: list[str], lines: list[str]) -> bool:
    """The same lines, all moved by the same amount: in Python, moving one of them changes the code."""
    if len(earlier) != len(lines):
        return False
    pairs = list(zip(earlier, lines, strict=True))
    return all(a.lstrip() == b.lstrip() for a, b in pairs) and len({len(a) - len(b) for a, b in pairs}) == 1
