"""Decides which pieces of a reply are the answer, by their looks and not by whether they pass.

So a broken solution stays the answer, and is refused; a valid usage example never takes its place.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from unfence.code.gates.base import Definition, Gate
from unfence.code.looks import is_command, is_only_words, statement
from unfence.code.pieces import Piece
from unfence.errors import Problem, ReplyError
from unfence.reply.languages import without_literals
from unfence.result import PassedOver, Pick

_NAME = re.compile(r"[\w$]+")
_ASSIGNED = re.compile(r"^(?:const |let |var )?([\w$]++)(?:: [^=\n]++)? *=(?!=)", re.MULTILINE)
_IMPORT = re.compile(r"^(?:import|from|#include|use|using|package|pragma)\b", re.MULTILINE)
_FILE_HEAD = re.compile(r"^(?:package \w|#!/|pragma solidity)", re.MULTILINE)
_SESSION = re.compile(r">>>|In \[\d+\]|Traceback \(|\$ |> \w")
_SAYS_CORRECTION = re.compile(r"(?i)\b(?:correct(?:ed|ion)|fixed|revised|sorry|oops|my mistake|should be)\b")
_SAYS_ALTERNATIVE = re.compile(
    r"(?im)\b(?:alternative|another (?:way|option|approach)|(?:option|method|approach) (?:2|B|two)|can also|instead)"
    r"|^\W*or\b"
)
_SAYS_OUTPUT = re.compile(r"(?i)\b(?:outputs?|prints?|printed|results?|returns?)\b[^.\n]{0,20}:\W*\w*\W*\Z")
_PROGRAMS = ("python", "javascript", "typescript", "go", "rust", "java", "c", "cpp", "bash", "solidity")
_MOST_TRIES = 8


@dataclass(eq=False)
class _Candidate:
    """A piece and what its looks tell. Each fact is worked out only if the choice needs it."""

    piece: Piece
    gate: Gate
    introduction: str
    """The prose just before it."""

    @cached_property
    def definitions(self) -> list[Definition]:
        return self.gate.definitions(self.piece.text)

    @cached_property
    def defined(self) -> set[str]:
        return {definition.name for definition in self.definitions}

    @cached_property
    def bare(self) -> str:
        return without_literals(self.piece.text, self.gate.language)

    @cached_property
    def names(self) -> set[str]:
        return set(_NAME.findall(self.bare))

    @cached_property
    def assigned(self) -> set[str]:
        return set(_ASSIGNED.findall(self.bare))


class Chooser:
    def __init__(self, gate: Gate, reply: str, passed_over: list[PassedOver], wanted: Sequence[str]) -> None:
        self.gate = gate
        self.language = gate.language
        self.reply = reply
        self.passed_over = passed_over
        self.wanted = wanted

    def choose(self, pieces: list[Piece], pick: Pick) -> list[Piece]:
        """The pieces to join, in order; none if no piece is code."""
        starts = [0, *(piece.end for piece in pieces)]
        candidates = [
            _Candidate(piece, self.gate, self.reply[max(start, piece.start - 200) : piece.start])
            for piece, start in zip(pieces, starts, strict=False)
        ]
        candidates = self._keep(candidates, [self._why_not_code(each) for each in candidates])
        if len(candidates) > 1 and pick != "all":
            candidates = self._keep(candidates, self._asides(candidates))
        if len(candidates) <= 1 or pick == "all":
            return [candidate.piece for candidate in candidates]
        if pick != "auto":
            largest = max(candidates, key=lambda candidate: len(candidate.piece.text))
            picked = {"first": candidates[0], "last": candidates[-1], "largest": largest}[pick]
            reasons = [None if each is picked else f"not the {pick} block" for each in candidates]
            return [candidate.piece for candidate in self._keep(candidates, reasons)]
        candidates = self._keep(candidates, self._repeats(candidates))
        if len(candidates) > 1 and self.language not in _PROGRAMS:
            raise self._ambiguous(candidates, "only one can be the answer")
        return self._assemble(self._keep(candidates, self._replaced(candidates)))

    def _keep(self, candidates: list[_Candidate], reasons: Sequence[str | None]) -> list[_Candidate]:
        kept = []
        for candidate, reason in zip(candidates, reasons, strict=True):
            if reason:
                self.passed_over.append(PassedOver(candidate.piece.span, reason))
            else:
                kept.append(candidate)
        return kept

    def _why_not_code(self, candidate: _Candidate) -> str | None:
        return why_not_code(candidate.piece, self.gate)

    def _asides(self, candidates: list[_Candidate]) -> list[str | None]:
        """Why each piece is only about the answer: a command, its output, an example of its use."""
        any_tagged = any(each.piece.tagged for each in candidates)
        if self.language not in _PROGRAMS:
            sure = self.language == "sql"
            return [
                "output" if any_tagged and not (sure or each.piece.tagged) else None for each in candidates
            ]
        defined = {name.rpartition(".")[2] for each in candidates for name in each.defined}
        needed: set[str] = set()
        reasons = []
        for candidate in reversed(candidates):
            if candidate.definitions:
                reasons.append(None)
                if candidate is not candidates[0]:
                    needed |= _free_names(candidate)
            elif needed and candidate.assigned & needed:
                reasons.append(None)
            else:
                reasons.append(self._aside(candidate, defined, any_tagged))
        return reasons[::-1] if None in reasons else [None] * len(reasons)

    def _aside(self, candidate: _Candidate, defined: set[str], any_tagged: bool) -> str | None:
        piece = candidate.piece
        if is_command(piece.text, self.language):
            return "a command"
        if not defined.isdisjoint(candidate.names):
            return None if candidate.assigned.intersection(self.wanted) else "a usage example"
        if not statement(self.language).search(piece.text):
            return "output"
        if not piece.tagged:
            if _SAYS_OUTPUT.search(candidate.introduction) and (any_tagged or defined):
                return "output"
            if any_tagged and self.language != "bash" and self.gate.faults(piece.text):
                return f"untagged, and not {self.language}"
        return None

    def _repeats(self, candidates: list[_Candidate]) -> list[str | None]:
        """An explanation quotes the code again, whole or a few lines at a time."""
        seen: list[str] = []
        starts: dict[str, list[int]] = {}
        reasons: list[str | None] = []
        for candidate in candidates:
            lines = [line for line in map(str.strip, candidate.piece.text.split("\n")) if line]
            tries = starts.get(lines[0], [])[-_MOST_TRIES:]
            quoted = any(seen[at : at + len(lines)] == lines for at in tries)
            if quoted and not _SAYS_CORRECTION.search(candidate.introduction):
                reasons.append("repeats earlier code")
                continue
            reasons.append(None)
            for line in lines:
                starts.setdefault(line, []).append(len(seen))
                seen.append(line)
        return reasons

    def _replaced(self, candidates: list[_Candidate]) -> list[str | None]:
        """A piece is replaced if later ones define all that it does, and need nothing else of it."""
        reasons: list[str | None] = []
        defined_later: set[str] = set()
        needed: set[str] = set()
        later: _Candidate | None = None
        for candidate in reversed(candidates):
            if candidate.defined:
                replaced = candidate.defined <= defined_later and needed.isdisjoint(_provided(candidate))
            else:
                replaced = later is not None and self._is_corrected(candidate, later)
            reasons.append("replaced by a later block" if replaced else None)
            if not replaced:
                later = candidate
                if candidate is not candidates[0]:
                    defined_later |= candidate.defined
                    needed = (needed - _provided(candidate)) | _free_names(candidate)
        return reasons[::-1]

    def _is_corrected(self, script: _Candidate, later: _Candidate) -> bool:
        if later.defined or not _provided(script).isdisjoint(_free_names(later)):
            return False
        if _SAYS_CORRECTION.search(later.introduction):
            return True
        if _SAYS_ALTERNATIVE.search(later.introduction):
            raise self._ambiguous([script, later], "they are offered as alternatives")
        return False

    def _assemble(self, candidates: list[_Candidate]) -> list[Piece]:
        named = {each.piece.filename for each in candidates} - {None}
        if len(named) > 1 or sum(bool(_FILE_HEAD.search(each.piece.text)) for each in candidates) > 1:
            holders = [each for each in candidates if self.wanted and each.defined.issuperset(self.wanted)]
            if len(holders) != 1:
                raise self._ambiguous(candidates, "they are separate files")
            reasons = [None if each in holders else "another file" for each in candidates]
            candidates = self._keep(candidates, reasons)
        # In these a second definition simply takes over, so the blocks can stay whole.
        if self.language in ("python", "bash") or len(candidates) == 1:
            return [candidate.piece for candidate in candidates]
        return self._splice(candidates)

    def _splice(self, candidates: list[_Candidate]) -> list[Piece]:
        """Puts a block that defines something again in the place of the first definition."""
        homes: dict[str, _Candidate] = {}
        clashes = []
        for candidate in candidates:
            clashes += [(homes[name], candidate) for name in candidate.defined if name in homes][:1]
            homes |= dict.fromkeys(candidate.defined, candidate)
        if not clashes:
            return [candidate.piece for candidate in candidates]
        old, new = clashes[0]
        spans = {(each.start, each.end) for each in old.definitions if each.name in new.defined}
        start, end = min(spans)
        within = {each.name for each in old.definitions if each.start == start}
        if len(clashes) > 1 or len(spans) > 1 or not within <= new.defined or _IMPORT.search(new.bare):
            raise self._ambiguous([old, new], "they define some of the same names")
        self.passed_over.append(
            PassedOver(old.piece.part(self.reply, start, end).span, "replaced by a later block")
        )
        before, after = (
            old.piece.part(self.reply, 0, start),
            old.piece.part(self.reply, end, len(old.piece.text)),
        )
        places = {old: [before, new.piece, after], new: []}
        return [piece for each in candidates for piece in places.get(each, [each.piece]) if piece.text]

    def _ambiguous(self, candidates: list[_Candidate], reason: str) -> ReplyError:
        message = f"there are {len(candidates)} blocks of {self.language}, and {reason}; send one block"
        return ReplyError("ambiguous", [Problem.at(self.reply, candidates[1].piece.start, message)])


def why_not_code(piece: Piece, gate: Gate) -> str | None:
    """What a piece is, if it could not be the answer even on its own."""
    text, language = piece.text, gate.language
    if not text:
        return "empty"
    if language in _PROGRAMS and _SESSION.match(text):
        return "a session or its output"
    if language in _PROGRAMS and language != "bash" and is_command(text, language):
        return "a command"
    if type(gate) is Gate or statement(language).search(text):
        return None
    if not piece.tagged:
        return "output"
    if language in ("json", "yaml"):
        return None
    return "prose" if is_only_words(text, language) else None


def _provided(candidate: _Candidate) -> set[str]:
    """The names that a piece imports or assigns at its top level."""
    imports = [line for line in candidate.piece.text.split("\n") if _IMPORT.match(line)]
    return (candidate.assigned | set(_NAME.findall(" ".join(imports)))) - _IMPORT_WORDS


def _free_names(candidate: _Candidate) -> set[str]:
    """Roughly, the names that a piece uses and gets from elsewhere."""
    bound = set(_NAME.findall(" ".join(_BINDS.findall(candidate.bare))))
    return candidate.names - bound - _provided(candidate) - candidate.defined


_IMPORT_WORDS = {"import", "from", "as", "include", "use", "using", "package", "pragma"}
_BINDS = re.compile(
    r"^[ \t]*+[\w, ]++=(?!=)|\b(?:def|function) \w++\([^()]*+\)|\b(?:for|as|let|const|var) [\w$]++",
    re.MULTILINE,
)
