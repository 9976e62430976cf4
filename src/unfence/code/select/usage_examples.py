"""Tells which of several blocks are only about the answer: commands, output, examples, quotations."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from unfence.code.select.candidates import CodeCandidate
from unfence.code.select.code_or_prose import is_command, is_data
from unfence.languages import statement

_EXPORTS = re.compile(r"(?>(?:\s*+(?:export (?:default )?|module\.exports *+=)[\w\s,{};]++)+)")
_CONSTANTS = re.compile(r"const \([^()]*+\)")
USAGE = "a usage example"
OUTPUT, _DATA, _COMMAND, _BROKEN = "output", "sample data", "a command", "untagged, and not valid"
NOT_CODE = (OUTPUT, _DATA, _COMMAND, _BROKEN)
FRAGMENT = "lines for the inside of a function"
HANDS_OVER = "passes a definition on"
_WORD = re.compile(r"[\w$]+")
_SET = re.compile(r"^[\w$][^\n(=]*+=", re.MULTILINE)
_OWN = re.compile(r"def \w++\([^()=]*+|\n ++\w++ = ")
_CHANGES = re.compile(r"^([\w$]++)(?:\.\w++|\[[^\]\n]*+\])* *+=(?!=)", re.MULTILINE)
_HEAD = re.compile(r"^(?:def|function) \w++(\([^()]*+\))", re.MULTILINE)
_PARAMETER = re.compile(r"[(,]\s*+(\w++)(?= *+[,):])")
_CALLED = re.compile(r"(?<![\w$])([\w$]++)[(.]")
_PASSED = re.compile(r"[(,=] ?([\w$]++)[,)]")
_LEAVES_A_FUNCTION = re.compile(r"^(?:return|yield)\b", re.MULTILINE)


def usage_examples(candidates: list[CodeCandidate], wanted: Sequence[str]) -> list[str | None]:
    """For each candidate, why it is no part of the answer; None if it may be."""
    language = candidates[0].language
    if language.kind == "query":
        return [None] * len(candidates)
    if not language.is_program and not any(each.definitions for each in candidates):
        any_tagged = any(each.piece.tagged for each in candidates)
        return [OUTPUT if any_tagged and _is_output(each) else None for each in candidates]
    solutions = [each for each in candidates if each.definitions]
    if len(solutions) > 1:
        written = {name for each in solutions if not each.is_stub for name in each.defined}
        solutions = [each for each in solutions if not (each.is_stub and each.defined <= written)]
    judge = _Judge(candidates, solutions, wanted)
    reasons = [judge.why_aside(candidate) for candidate in candidates]
    return reasons if None in reasons else [None] * len(reasons)


def _is_output(document: CodeCandidate) -> bool:
    if document.piece.tagged:
        return False
    return (
        not document.check.is_on
        or document.introduction.says("output")
        or bool(document.check.flaws(document.text))
    )


class _Names:
    """The names of a growing list of candidates. Most replies never need them, so they are found late."""

    def __init__(self, names_of: Callable[[CodeCandidate], set[str]]) -> None:
        self._names_of = names_of
        self._waiting: list[CodeCandidate] = []
        self._names: set[str] = set()

    def add(self, candidate: CodeCandidate) -> None:
        self._waiting.append(candidate)

    def among(self, names: set[str]) -> set[str]:
        while self._waiting:
            self._names |= self._names_of(self._waiting.pop())
        return names & self._names


class _Judge:
    """Goes through the candidates in order, and remembers what the examples among them have set."""

    def __init__(
        self, candidates: list[CodeCandidate], solutions: list[CodeCandidate], wanted: Sequence[str]
    ) -> None:
        self.solutions = set(solutions)
        self.defined = {name.rpartition(".")[2] for each in solutions for name in each.defined}
        self.wanted = wanted
        self.any_tagged = any(each.piece.tagged for each in candidates)
        self.has_script = bool(solutions) or any(each.text.startswith("#!") for each in candidates)
        self.filenames = {each.piece.filename for each in candidates[:1] if each.piece.filename}
        self.kept: list[CodeCandidate] = []
        self.public = _Names(lambda each: each.provided)
        self.functions_own = _Names(lambda each: each.bound)
        self.examples_own = _Names(lambda each: each.assigned)

    @cached_property
    def free(self) -> set[str]:
        """More than `lacking` and the wanted names, and much quicker to find."""
        free = set(self.wanted)
        for each in self.solutions:
            free |= set(_WORD.findall(each.text)).difference(_WORD.findall(" ".join(_OWN.findall(each.text))))
        return free

    @cached_property
    def lacking(self) -> set[str]:
        """What the solutions use and none of them sets or imports."""
        needed = set().union(*(each.needed for each in self.solutions))
        return needed.difference(self.defined, *(each.provided for each in self.solutions))

    @cached_property
    def inner_names(self) -> set[str]:
        return set().union(*(each.bound - each.provided for each in self.solutions))

    @cached_property
    def parameters(self) -> set[str]:
        """Those of the one function, if there is only one."""
        heads = [head for each in self.solutions for head in _HEAD.findall(each.bare)]
        return set(_PARAMETER.findall(heads[0])) if len(heads) == len(self.defined) == 1 else set()

    def why_aside(self, candidate: CodeCandidate) -> str | None:
        reason = None if candidate in self.solutions else self._reason(candidate)
        if reason is None:
            self.kept.append(candidate)
            self.public.add(candidate)
            self.functions_own.add(candidate)
        elif reason in (USAGE, HANDS_OVER):
            self.examples_own.add(candidate)
        return reason

    def _reason(self, candidate: CodeCandidate) -> str | None:
        if candidate.definitions:
            return "a signature without its body"
        if self.kept and self.solutions and _LEAVES_A_FUNCTION.search(candidate.bare):
            return None if candidate.continues(self.kept[-1]) else FRAGMENT
        if not self.defined.isdisjoint(candidate.names):
            if self._is_a_part(candidate):
                return None
            if self._is_a_recursive_line(candidate):
                return FRAGMENT
            return HANDS_OVER if self._only_passes_on(candidate) else USAGE
        if reason := self._why_not_code(candidate):
            return reason
        if not self.solutions or (self.kept and candidate.continues(self.kept[-1])):
            return None
        unknown = candidate.needed - self.public.among(candidate.needed)
        if self.examples_own.among(unknown):
            return USAGE
        if self.functions_own.among(unknown):
            return FRAGMENT
        if self.kept or not self.lacking.isdisjoint(candidate.provided):
            return None
        # Before the solution, its own variables stand in a quoted line or a step, or are given sample values.
        if not self.inner_names.isdisjoint(unknown):
            return FRAGMENT
        is_a_sample = candidate.assigned and candidate.assigned <= self.parameters.difference(self.wanted)
        is_only_data = not (candidate.runs or candidate.imported or "(" in candidate.bare)
        return _DATA if is_a_sample and is_only_data else None

    def _is_a_recursive_line(self, candidate: CodeCandidate) -> bool:
        """`r = f(n - 1)` begins just as a line inside `f` does."""
        head = f"  {candidate.text.partition('(')[0]}("
        return (
            "\n" not in candidate.text
            and " = " in head
            and any(head in each.text for each in self.solutions)
            and not self.parameters.isdisjoint(candidate.needed)
        )

    def _only_passes_on(self, candidate: CodeCandidate) -> bool:
        """`atexit.register(f)` shows nothing, and may be what makes `f` run."""
        if not self.defined.isdisjoint(_CALLED.findall(candidate.bare)):
            return False
        statements = candidate.statements
        return not any(each.only_shows for each in statements) and any(
            each.runs and not self.defined.isdisjoint(_PASSED.findall(each.bare)) for each in statements
        )

    def _is_a_part(self, candidate: CodeCandidate) -> bool:
        """Code that uses a definition is no example if it exports it, changes it or completes it."""
        if (
            _EXPORTS.fullmatch(candidate.bare)
            or _CONSTANTS.fullmatch(candidate.bare)
            or candidate.is_a_header
        ):
            return True
        if "=" not in candidate.bare and "import" not in candidate.bare:
            return False
        if not self.defined.isdisjoint(_CHANGES.findall(candidate.bare)):
            return True
        if "import" not in candidate.bare and self.free.isdisjoint(
            _WORD.findall(" ".join(_SET.findall(candidate.bare)))
        ):
            return False
        is_wanted = any(name not in self.defined and name in candidate.assigned for name in self.wanted)
        return is_wanted or not self.lacking.isdisjoint(
            candidate.provided - self.public.among(candidate.provided)
        )

    def _why_not_code(self, candidate: CodeCandidate) -> str | None:
        language, tagged = candidate.language, candidate.piece.tagged
        is_shell = language.kind == "shell"
        if is_shell and self._runs_the_script(candidate):
            return _COMMAND
        unlike_code = not is_shell and not statement(language.name).search(candidate.text)
        if self.kept and (unlike_code or (self.solutions and not is_shell and is_data(candidate.bare))):
            return OUTPUT
        if unlike_code and is_data(candidate.bare):
            return _DATA
        says_output = self.kept and candidate.introduction.says("output")
        is_untagged = not tagged and bool(self.any_tagged or self.solutions)
        if says_output and is_untagged and self._stands_alone(candidate):
            return OUTPUT
        if not (says_output or (self.any_tagged and not tagged)) or not candidate.check.flaws(candidate.text):
            return None
        if says_output:
            return OUTPUT
        return None if self.functions_own.among(candidate.needed) else _BROKEN

    def _stands_alone(self, candidate: CodeCandidate) -> bool:
        """Whether it could not be joined to the other blocks, whatever the prose says."""
        is_linked = self.public.among(candidate.needed) or self.lacking & candidate.provided
        return not is_linked and bool(candidate.runs or candidate.assigned)

    def _runs_the_script(self, candidate: CodeCandidate) -> bool:
        if candidate.text.startswith("#!"):
            return False
        if is_command(candidate.text, candidate.language.name):
            return self.has_script or any(name in candidate.text for name in self.filenames)
        return self.has_script and candidate.introduction.says("usage") and self._stands_alone(candidate)
