"""From a reply to code: find the candidates, choose among them, and check the syntax."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import cast

from unfence.checks.base import Flaw, SyntaxCheck, has_a_syntax_error, refusals
from unfence.checks.in_process import check_for
from unfence.code.elision import elisions
from unfence.code.pieces import Piece, joined, places
from unfence.code.select.candidates import CodeCandidate, CodeSelection
from unfence.code.select.rules import choose
from unfence.code.select.search import CodeSearch, seen_as_code
from unfence.errors import Kind, Problem, ReplyError, TargetError
from unfence.languages import language_named, statement, without_literals
from unfence.languages.sanitize import Replacement, edited, offset_before
from unfence.reply.next_turn import next_turn
from unfence.reply.outline import Outline
from unfence.result import PassedOver, Pick, Repair, Span, Trail
from unfence.schema.annotations import Code

_MOST_CANDIDATES = 100
_MOST_PROBLEMS = 50


class CodeReader:
    """Reads replies for one target. It keeps nothing of a reply, so threads can share it."""

    def __init__(self, target: Code, check_for: Callable[[Code, str], SyntaxCheck] = check_for) -> None:
        if not isinstance(target.language, str) or not target.language.strip():
            raise TargetError(f'Code takes the name of a language, such as "python"; got {target.language!r}')
        self._target = target
        self._language = language_named(target.language)
        self._check = check_for(target, self._language.name)

    def read(self, outline: Outline, *, pick: Pick, repair: bool, trail: Trail) -> str:
        try:
            pieces = self._choose(*self._find(outline, trail), pick, trail)
            trail.span = Span(pieces[0].start, max([piece.end for piece in pieces]))
            pieces = self._repaired(pieces, outline.text, repair, trail)
            return self._checked(pieces, outline.text, repair, trail)
        except ReplyError as error:
            error.reply = outline.reply
            raise

    def read_field(self, text: str, *, repair: bool, trail: Trail) -> str:
        """For code in a JSON string, which is known to be complete. With nothing to take off, it is kept."""
        code = self.read(Outline(text, text, finished=True), pick="auto", repair=repair, trail=trail)
        return text if code == text.replace("\r\n", "\n").lstrip("\n").rstrip() else code

    def _find(self, outline: Outline, trail: Trail) -> tuple[Outline, list[CodeCandidate]]:
        """The reply without any made-up turn, and its candidates."""
        outline = seen_as_code(outline, self._language)
        code, passed_over = CodeSearch(outline, self._check.offline, self._target.defines).candidates()
        if len(code) + len(passed_over) > 1 or outline.cut or outline.unknown_ending:
            spans = sorted([each.piece.span for each in code] + [each.span for each in passed_over])
            if (turn := next_turn(outline.reply[: len(outline.text)], spans)) is not None:
                rest = Span(turn, len(outline.reply))
                trail.passed_over.append(PassedOver(rest, "a made-up turn", "other_turn"))
                return self._find(Outline(outline.reply, outline.text[:turn], finished=True), trail)
        trail.passed_over += passed_over
        return outline, code

    def _choose(self, outline: Outline, code: list[CodeCandidate], pick: Pick, trail: Trail) -> list[Piece]:
        # Nothing that comes later could change which block is the first.
        may_be_settled = pick == "first" and code and not outline.cut
        if not may_be_settled:
            _refuse_if_cut(outline, self._language.name, trail)
        if not code:
            raise _no_code(outline, self._language.name)
        if len(code) > _MOST_CANDIDATES:
            raise ReplyError("too_large", [Problem(f"there are more than {_MOST_CANDIDATES} pieces of code")])
        chosen = choose(CodeSelection(outline, code, self._target.defines, trail.passed_over), pick)
        if may_be_settled and not chosen[0].closed:
            _refuse_if_cut(outline, self._language.name, trail)
        if outline.unknown_ending and _ends_without_a_fence(outline, chosen):
            raise _truncated(outline.text, "the reply ended for an unknown reason, perhaps early")
        return chosen

    def _repaired(self, pieces: list[Piece], text: str, repair: bool, trail: Trail) -> list[Piece]:
        for piece in pieces:
            if piece.repair and not repair:
                problem = Problem.at(text, piece.start - 1, "the code has quotes or a label")
                raise ReplyError("syntax", [problem])
            if piece.repair:
                trail.repairs.append(Repair(piece.repair, piece.start - 1))
        if self._language.kind == "query" and repair:
            return [_terminated(piece, trail) for piece in pieces[:-1]] + pieces[-1:]
        return pieces

    def _checked(self, pieces: list[Piece], text: str, repair: bool, trail: Trail) -> str:
        code, defines = joined(pieces), self._target.defines
        flaws = self._check.flaws(code, defines)
        changes = self._check.offline.repairs(code) if repair and has_a_syntax_error(flaws) else []
        if changes:
            offsets = places(pieces, text, [change.start for change in changes])
            trail.repairs += map(Repair, [change.name for change in changes], offsets)
            code = edited(code, changes).rstrip()
            flaws = self._check.flaws(code, defines)
        if self._check.is_on and not self._target.allow_elided:
            flaws += elisions(code, self._language.name)
        if errors := refusals(flaws):
            raise ReplyError(cast(Kind, errors[0].kind), _problems(errors, pieces, changes, text))
        trail.unchecked += _problems(flaws, pieces, changes, text) if flaws else []
        return code


def _truncated(text: str, reason: str) -> ReplyError:
    return ReplyError("truncated", [Problem.at(text, len(text.rstrip()), reason)])


def _no_code(outline: Outline, language: str) -> ReplyError:
    tags = sorted({block.language for block in outline.blocks if block.language} - {language})
    only = f", only {', '.join(tags[:5])}" if tags else ""
    return ReplyError("no_answer", [Problem(f"there is no {language} code in the reply{only}")])


def _ends_without_a_fence(outline: Outline, pieces: list[Piece]) -> bool:
    return not outline.blocks or any(outline.blocks[-1].end < piece.end for piece in pieces)


def _refuse_if_cut(outline: Outline, language: str, trail: Trail) -> None:
    last = outline.blocks[-1] if outline.blocks else None
    if outline.cut and not (last and last.closed and outline.ends_with(last.with_fences)):
        raise _truncated(outline.text, "the reply reached the limit of tokens")
    if last is None or last.closed:
        return
    if outline.finished:
        trail.repairs.append(Repair("unclosed_fence", last.end))
    # After other blocks, a bare fence with no code under it is a stray one.
    elif len(outline.blocks) == 1 or last.language or statement(language).search(last.text):
        raise _truncated(outline.text, "the code block is never closed")


def _terminated(statements: Piece, trail: Trail) -> Piece:
    """The end of its block ended the last statement; joined to the next block, it needs a semicolon."""
    last = len(without_literals(statements.text, "sql").rstrip())
    if statements.text[last - 1 : last] == ";":
        return statements
    trail.repairs.append(Repair("missing_semicolon", statements.end))
    return statements._replace(text=f"{statements.text[:last]};{statements.text[last:]}")


def _problems(
    flaws: list[Flaw], pieces: list[Piece], changes: Sequence[Replacement], text: str
) -> list[Problem]:
    """Flaws in the cleaned code as problems at their places in the reply."""
    told = flaws[:_MOST_PROBLEMS]
    placed = sorted(
        (offset_before(each.offset, changes), each.message) for each in told if each.offset is not None
    )
    offsets = places(pieces, text, [offset for offset, _ in placed])
    problems = [Problem.at(text, at, message) for at, (_, message) in zip(offsets, placed, strict=True)]
    problems += [Problem(flaw.message) for flaw in told if flaw.offset is None]
    if untold := len(flaws) - len(told):
        problems.append(Problem(f"{untold} more like these"))
    return problems
