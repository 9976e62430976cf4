"""From a reply to code that passes its gate."""

from __future__ import annotations

import re
from dataclasses import replace

from unfence.code.choose import Chooser, why_not_code
from unfence.code.elision import elisions
from unfence.code.gates import LANGUAGES, gate_for
from unfence.code.gates.base import Fault
from unfence.code.looks import statement
from unfence.code.pieces import Piece, joined, places
from unfence.code.sanitize import edited, edits, offset_before
from unfence.code.unfenced import code_among_prose
from unfence.errors import Kind, Problem, ReplyError, TargetError
from unfence.reply.fences import Block, fenced_blocks
from unfence.reply.languages import canonical, literals
from unfence.reply.spoken import Spoken
from unfence.result import PassedOver, Pick, Repair, Span, Trail
from unfence.targets import Code

_NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")
_FENCE_END = re.compile(r"[ \t\r\n>]*+(?:`++|~++|</code>(?:</pre>)?)\s*+")
_ALSO_READS = {"typescript": "javascript", "cpp": "c"}
_MOST_PROBLEMS = 50


class CodeReader:
    """Reads replies for one target. It keeps nothing of a reply, so threads can share it."""

    def __init__(self, target: Code) -> None:
        if not isinstance(target.language, str) or not target.language.strip():
            raise TargetError(f'Code takes the name of a language, such as "python"; got {target.language!r}')
        self._target = target
        self._language = canonical(target.language)
        self._gate = gate_for(target, self._language)

    def read(self, spoken: Spoken, *, pick: Pick, repair: bool, trail: Trail) -> str:
        try:
            pieces = self._choose(spoken, pick, trail)
            return self._judge(pieces, spoken.text, repair, trail)
        except ReplyError as error:
            error.reply = spoken.reply
            raise
        finally:
            trail.passed_over.sort(key=lambda loser: loser.span)

    def read_field(self, text: str, *, repair: bool, trail: Trail) -> str:
        """For code in a JSON string, which is known to be complete. With nothing to take off, it is kept."""
        code = self.read(Spoken(text, text, finished=True), pick="auto", repair=repair, trail=trail)
        return text if code == text.strip("\n") else code

    def _choose(self, spoken: Spoken, pick: Pick, trail: Trail) -> list[Piece]:
        text = spoken.text
        blocks = fenced_blocks(text)
        if blocks and self._is_quoted_by_code(text, blocks[0]):
            blocks = []
        pieces = self._candidates(text, blocks, trail)
        if not (pick == "first" and len(pieces) > 1):
            self._refuse_if_cut(spoken, blocks, trail)
        chosen = Chooser(self._gate, text, trail.passed_over, self._target.defines).choose(pieces, pick)
        if not chosen:
            tags = ", ".join(
                sorted({block.language or self._language for block in blocks} - {self._language})[:5]
            )
            found = f", only {tags}" if tags else ""
            raise ReplyError("no_answer", [Problem(f"there is no {self._language} code in the reply{found}")])
        if pick == "first" and (not blocks or not chosen[0].closed):
            self._refuse_if_cut(spoken, blocks, trail)
        trail.span = Span(min([piece.start for piece in chosen]), max([piece.end for piece in chosen]))
        return chosen

    def _is_quoted_by_code(self, text: str, first: Block) -> bool:
        """Whether the reply is bare code, and its first fence stands in a string or comment of that."""
        opening = statement(self._language).search(text, 0, first.start)
        if opening is None or first.start == 0 or self._language not in LANGUAGES:
            return any(map(text.lstrip().startswith, ('"""', "/*"))) and self._lies_in_literal(text, 0, first)
        runs = code_among_prose(text, 0, len(text), self._language)
        around = next((run for run in runs if run.end > first.start), None)
        return around is not None and self._lies_in_literal(text, around.start, first)

    def _lies_in_literal(self, text: str, start: int, block: Block) -> bool:
        fence = max(text.rfind("```", 0, block.start), text.rfind("~~~", 0, block.start))
        for literal in literals(self._language).finditer(text, start):
            if literal.end() > fence:
                return (
                    literal.start() < fence
                    and text[literal.start()] not in "`>}"
                    and (literal.end() < len(text.rstrip()) or text.rstrip().endswith(('"', "'")))
                )
        return False

    def _candidates(self, text: str, blocks: list[Block], trail: Trail) -> list[Piece]:
        language = self._language
        if not blocks:
            return self._unfenced(text, 0, len(text))
        pieces, others = [], []
        for block in blocks:
            if block.start == 0:
                pieces += self._unfenced(text, 0, block.end)
            elif block.language in (language, None):
                pieces.append(Piece.of(block, tagged=block.language is not None).trimmed(text))
            else:
                others.append(block)
        rescued = self._last_resort(text, blocks, others, pieces) if self._needs_more(pieces) else []
        starts = {piece.end for piece in rescued}
        trail.passed_over += [
            PassedOver(Span(block.start, block.end), f"tagged as {block.language}")
            for block in others
            if block.end not in starts
        ]
        return sorted(pieces + rescued, key=lambda piece: piece.start) if rescued else pieces

    def _unfenced(self, text: str, start: int, end: int) -> list[Piece]:
        whole = Piece(text[start:end].replace("\r\n", "\n"), start, end).trimmed(text)
        if self._language not in LANGUAGES:
            return [whole]
        return list(code_among_prose(text, start, end, self._language))

    def _needs_more(self, pieces: list[Piece]) -> bool:
        return not any(self._gate.definitions(piece.text) for piece in pieces)

    def _last_resort(
        self, text: str, blocks: list[Block], others: list[Block], pieces: list[Piece]
    ) -> list[Piece]:
        """With no definition in the wanted blocks, the solution may be mis-tagged, or outside the fences."""
        language, gate = self._language, self._gate
        code = [piece for piece in pieces if not why_not_code(piece, gate)]
        mentioned = {name for piece in code for name in re.findall(r"[\w$]+", piece.text)}
        kin = [block for block in others if block.language == _ALSO_READS.get(language)]
        if kin and not code:
            return [Piece.of(block, tagged=True).trimmed(text) for block in kin]
        if not self._target.gate:
            return []
        edges = [0, *(edge for block in blocks for edge in (block.start, block.end)), len(text)]
        outside = [
            piece
            for start, end in zip(edges[::2], edges[1::2], strict=True)
            for piece in code_among_prose(text, *_between_fences(text, start, end), language)
        ]
        mistagged = [Piece.of(block, tagged=False).trimmed(text) for block in others]
        rescued = []
        for piece in outside + mistagged:
            defined = {definition.name for definition in gate.definitions(piece.text)}
            if code:
                is_answer = not defined.isdisjoint(mentioned) or not defined.isdisjoint(self._target.defines)
            else:
                is_answer = bool(defined or (language == "sql" and piece.text)) and not self._faults(
                    piece.text
                )
            if is_answer:
                rescued.append(piece)
        return rescued

    def _refuse_if_cut(self, spoken: Spoken, blocks: list[Block], trail: Trail) -> None:
        text, last = spoken.text, blocks[-1] if blocks else None
        if spoken.cut:
            if last is not None and last.closed and _FENCE_END.fullmatch(text, last.end):
                return
            reason = "the reply reached the limit of tokens"
        elif last is None or last.closed or not last.text.strip():
            return
        elif spoken.finished:
            trail.repairs.append(Repair("unclosed_fence", last.end))
            return
        elif last.language is None and len(blocks) > 1 and not statement(self._language).search(last.text):
            return  # A stray fence, and prose after it.
        else:
            reason = "the code block is never closed"
        raise ReplyError("truncated", [Problem.at(text, len(text.rstrip()), reason)])

    def _judge(self, pieces: list[Piece], text: str, repair: bool, trail: Trail) -> str:
        code = joined(pieces)
        faults = self._faults(code, self._target.defines)
        changes = []
        if faults and repair and faults[0].kind == "syntax" and self._target.gate:
            changes = list(edits(code, self._language))
        if changes:
            offsets = places(pieces, text, [change.start for change in changes])
            trail.repairs += map(Repair, [change.name for change in changes], offsets)
            code = edited(code, changes).rstrip()
            faults = self._faults(code, self._target.defines)
        if not self._target.allow_elided:
            faults += elisions(code, self._language)
        if not faults:
            return code
        refusals = [fault for fault in faults if fault.kind != "unchecked"]
        told = sorted((refusals or faults)[:_MOST_PROBLEMS], key=lambda fault: fault.offset)
        offsets = places(pieces, text, [offset_before(fault.offset, changes) for fault in told])
        problems = [Problem.at(text, at, fault.message) for at, fault in zip(offsets, told, strict=True)]
        if refusals:
            kind: Kind = next(fault.kind for fault in refusals if fault.kind != "unchecked")
            raise ReplyError(kind, problems)
        trail.unchecked += problems
        return code

    def _faults(self, code: str, defines: tuple[str, ...] = ()) -> list[Fault]:
        if ("\0" in code or not code.isascii()) and (found := _NOT_TEXT.search(code)):
            return [Fault(found.start(), f"U+{ord(found[0]):04X} cannot stand in source code")]
        return self._gate.faults(code, defines)


def _between_fences(text: str, start: int, end: int) -> tuple[int, int]:
    """The stretch between two blocks' contents, less the lines of their fences."""
    if start and (closer := _FENCE_END.match(text, start, end)):
        start = max(text.rfind("\n", start, closer.end()) + 1, start + len(closer[0].rstrip()))
    if end < len(text):
        end = max(start, text.rfind("\n", start, end - 1))
    return start, end
