"""A language's own tool as the syntax check."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from unfence.checks import in_process, process
from unfence.checks.base import Flaw, NoCheck, SyntaxCheck, offset_of
from unfence.checks.compiler_table import COMPILERS, KnownCompiler
from unfence.errors import TargetError
from unfence.schema.annotations import Code, Compiler

_MOST_FLAWS = 5
_MOST_MEMORY = 2 * 1024**3
_LONGEST_MESSAGE = 200
_LONGEST_OUTPUT = 1000
# `code.c:3:7:`, `code.ts(3,7):`, `code.sh: line 3:` and `in code.php on line 3`.
_PLACE = re.compile(
    r"(?: in )?(?<![\w/.-])(?:code(?:\.\w+)?|<?stdin>?|<standard input>)"
    r"(?::|\(|: line | on line )(\d{1,9})(?:[:,](\d{1,9}))?\)?[:,]?"
)
_NO_ERROR = re.compile(r"\s*+(?:warning|note)\b", re.IGNORECASE)
_ERROR_ALONE = re.compile(r"^\w*error\b.*", re.IGNORECASE | re.MULTILINE)
_LABEL = re.compile(r"^(?:fatal |parse )?error(?: TS\d+|\[\w+\])?: +", re.IGNORECASE)
_ONLY_A_POINTER = re.compile(r"|-->|(?:In file included )?from|required from here")
_OUT_OF_ROOM = re.compile(
    r"out of memory|memory exhausted|Maximum call stack|StackOverflow|overflowed its stack"
)


class CompilerCheck(SyntaxCheck):
    def __init__(self, target: Code, language: str) -> None:
        super().__init__(language)
        if isinstance(target.compiler, Compiler):
            self._tool = KnownCompiler((target.compiler,))
        elif language in COMPILERS:
            self._tool = COMPILERS[language]
        else:
            raise TargetError(
                f"no compiler is known for {target.language}, only for {', '.join(COMPILERS)}; "
                "name one with compiler=Compiler([...])"
            )
        self._program = process.installed(self._tool.ways[0].command[0])
        try:
            self.offline = in_process.check_for(target, language)
        except TargetError:  # No grammar is installed, or there is none.
            self.offline = NoCheck(language)

    def _find_flaws(self, code: str, defines: Sequence[str]) -> list[Flaw]:
        given = self._tool.prepare(code)
        if foreign := self._foreign_characters(code):
            return foreign
        flaws = [given] if isinstance(given, Flaw) else self._ask(given, code)
        if not flaws:
            return self.offline.undefined_names(code, defines) if defines else []
        if flaws[0].kind != "unchecked":
            return flaws
        if not self.offline.is_on:
            return [Flaw(flaws[0].offset, flaws[0].message, "invalid")]
        return flaws + self.offline.flaws(code, defines)

    def _ask(self, given: str, code: str) -> list[Flaw]:
        """Of several failures, the one that read furthest."""
        failures = []
        for way in self._tool.ways if re.search(self._tool.further_ways_for, code) else self._tool.ways[:1]:
            outcome = self._run(way, given)
            if outcome.status == 0:
                return []
            if outcome.status is None:
                message = f"{way.command[0]} did not finish in {way.timeout:g} seconds"
                return [Flaw(None, message, "too_large")]
            flaws = self._complaints(outcome, code)
            if flaws[0].kind != "syntax":
                return flaws
            failures.append(flaws)
        is_in_doubt = failures[0][0].offset is None and self._tool in COMPILERS.values()
        if is_in_doubt and (blank := self._run(self._tool.ways[0], "")).status:
            # It fails on no code as it failed on this, so the model is not to blame.
            if failures[0] == self._complaints(blank, code):
                raise TargetError(f"{self._program} does not work: {failures[0][0].message}")
        return max(failures, key=lambda flaws: flaws[0].offset or 0)

    def _run(self, way: Compiler, code: str) -> process.Finished:
        name = f"code{way.suffix}"
        arguments = [word.replace("{file}", name) for word in way.command[1:]]
        with tempfile.TemporaryDirectory(prefix="unfence-") as folder:
            Path(folder, name).write_bytes(f"{code}\n".encode())
            text = f"{code}\n" if arguments == list(way.command[1:]) else ""
            return process.run([self._program, *arguments], Path(folder), text, way.timeout, _MOST_MEMORY)

    def _complaints(self, outcome: process.Finished, code: str) -> list[Flaw]:
        said = outcome.output
        lacking = re.search(self._tool.lacks_a_file, said) if self._tool.lacks_a_file else None
        if lacking and (at := code.find(f'"{lacking[1]}"')) >= 0:
            message = f"the compiler was not given {lacking[1]}, so it did not check the code"
            return [Flaw(at, message, "unchecked")]
        if flaws := _placed(said, code):
            return flaws
        if _OUT_OF_ROOM.search(said) or (outcome.status or 0) < 0:
            return [Flaw(None, "the code is too large or too deeply nested for the compiler", "too_large")]
        return [
            Flaw(None, process.trimmed(said, _LONGEST_OUTPUT) or f"it ended with status {outcome.status}")
        ]


def _placed(output: str, code: str) -> list[Flaw]:
    """The first complaint of each line of the code. What is said of another file is never passed on."""
    alone = (found[0] for found in _ERROR_ALONE.finditer(output))
    flaws: dict[int, Flaw] = {}
    for line in output.split("\n"):
        place = _PLACE.search(line, 0, 1000)
        if place is None or int(place[1]) in flaws or _NO_ERROR.match(line, place.end()):
            continue
        message = (line[place.end() :] or line[: place.start()]).strip()
        if _ONLY_A_POINTER.fullmatch(message):
            message = next(alone, "this leads to an error in a header")
        offset = offset_of(code, int(place[1]), int(place[2] or 1))
        flaws[int(place[1])] = Flaw(offset, _LABEL.sub("", message)[:_LONGEST_MESSAGE])
        if len(flaws) == _MOST_FLAWS:
            break
    return list(flaws.values())
