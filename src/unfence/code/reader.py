"""From a reply to code that passes its check."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from unfence.checks.base import Flaw, SyntaxCheck
from unfence.checks.in_process import check_for
from unfence.code.elision import elisions
from unfence.code.pieces import Piece, joined, places
from unfence.code.select.choose import Chooser
from unfence.code.select.find import blocks_around_code, candidates
from unfence.code.select.second_thoughts import refuse_second_thoughts
from unfence.code.select.usual_reply import usual_answer
from unfence.errors import Problem, ReplyError, TargetError
from unfence.languages import language_named, statement, without_literals
from unfence.languages.sanitize import Replacement, edited, offset_before
from unfence.reply.fences import Block
from unfence.reply.next_turn import next_turn
from unfence.reply.outline import Outline
from unfence.result import PassedOver, Pick, Repair, Span, Trail
from unfence.schema.annotations import Code

_CLOSER_AND_NO_MORE = re.compile(r"[\s>]*+(?:`++|~++|</code>(?:</pre>)?)\s*+")
_SMALL_KEY = re.compile(r"^[a-z][\w-]*+:", re.MULTILINE)
_LABELLED_SENTENCE = re.compile(r"^\**+(?![a-z])[^\W\d]++\**+:\**+ [^\s\"'\[{]++ \S", re.MULTILINE)
_MOST_PROBLEMS = 50


class CodeReader:
    """Reads replies for one target. It keeps nothing of a reply, so threads can share it."""

    def __init__(self, target: Code, check_for: Callable[[Code, str], SyntaxCheck] = check_for) -> None:
        if not isinstance(target.language, str) or not target.language.strip():
            raise TargetError(f'Code takes the name of a language, such as "python"; got {target.language!r}')
        self._target = target
        self._record = language_named(target.language)
        self._language = self._record.name
        self._check = check_for(target, self._language)

    def read(self, outline: Outline, *, pick: Pick, repair: bool, trail: Trail) -> str:
        try:
            usual = pick == "auto" and usual_answer(
                outline, self._record, self._target.defines, trail.passed_over
            )
            pieces, said = ([usual], outline.text) if usual else self._choose(outline, pick, trail)
            end = usual.end if usual else max([piece.end for piece in pieces])
            trail.span = Span(pieces[0].start, end)
            if pick == "auto":
                refuse_second_thoughts(said, pieces, end, self._record, self._check.offline)
            return self._judge(pieces, outline.text, repair, trail)
        except ReplyError as error:
            error.reply = outline.reply
            raise

    def read_field(self, text: str, *, repair: bool, trail: Trail) -> str:
        """For code in a JSON string, which is known to be complete. With nothing to take off, it is kept."""
        code = self.read(Outline(text, text, finished=True), pick="auto", repair=repair, trail=trail)
        return text if code == text.replace("\r\n", "\n").lstrip("\n").rstrip() else code

    def _choose(self, outline: Outline, pick: Pick, trail: Trail) -> tuple[list[Piece], str]:
        """The pieces of the answer, and the reply without any made-up turn."""
        wanted = self._target.defines
        blocks = blocks_around_code(outline.text, self._language)
        lost: list[PassedOver] = []
        found = candidates(outline, blocks, self._check.offline, wanted, lost)
        if len(found) > 1 or outline.cut or outline.unknown_ending:
            spans = sorted([*(each.piece.span for each in found), *(each.span for each in lost)])
            turn = next_turn(outline.reply[: len(outline.text)], spans)
            if turn is not None:
                trail.passed_over.append(
                    PassedOver(Span(turn, len(outline.reply)), "a made-up turn", "other_turn")
                )
                ended = replace(
                    outline, text=outline.text[:turn], finished=True, cut=False, unknown_ending=False
                )
                return self._choose(ended, pick, trail)
        trail.passed_over += lost
        last = blocks[-1] if blocks else None
        # Nothing that comes later could change which block is the first.
        may_be_settled = pick == "first" and last is not None and not outline.cut
        if not may_be_settled:
            self._refuse_if_cut(outline, last, len(blocks) > 1, trail)
        chosen = Chooser(outline.text, trail.passed_over, wanted).choose(found, pick)
        if may_be_settled and not (chosen and chosen[0].closed):
            self._refuse_if_cut(outline, last, len(blocks) > 1, trail)
        if not chosen:
            tags = sorted({block.language for block in blocks if block.language} - {self._language})
            only = f", only {', '.join(tags[:5])}" if tags else ""
            raise ReplyError("no_answer", [Problem(f"there is no {self._language} code in the reply{only}")])
        if outline.unknown_ending and (last is None or any(last.end < piece.end for piece in chosen)):
            raise _truncated(outline.text, "the reply ended for an unknown reason, perhaps early")
        if self._language == "yaml" and not blocks:
            _refuse_prose_as_a_key(chosen[0], outline.text)
        return chosen, outline.text

    def _refuse_if_cut(
        self, outline: Outline, last: Block | None, follows_another: bool, trail: Trail
    ) -> None:
        text = outline.text
        if outline.cut:
            if last is not None and last.closed and _CLOSER_AND_NO_MORE.fullmatch(text, last.end):
                return
            reason = "the reply reached the limit of tokens"
        elif last is None or last.closed:
            return
        elif outline.finished:
            trail.repairs.append(Repair("unclosed_fence", last.end))
            return
        elif follows_another and last.language is None and not statement(self._language).search(last.text):
            return  # A stray fence, with at most prose after it.
        else:
            reason = "the code block is never closed"
        raise _truncated(text, reason)

    def _judge(self, pieces: list[Piece], text: str, repair: bool, trail: Trail) -> str:
        if self._record.kind == "query" and repair:
            pieces = [_terminated(piece, self._language, trail) for piece in pieces[:-1]] + pieces[-1:]
        if pieces[0].quoted:
            if not repair:
                raise ReplyError(
                    "syntax", [Problem.at(text, pieces[0].start - 1, "the code stands in quotes")]
                )
            trail.repairs.append(Repair("quoted_code", pieces[0].start - 1))
        code = joined(pieces)
        flaws = self._check.flaws(code, self._target.defines)
        changes: list[Replacement] = []
        if repair and flaws and any(flaw.kind == "syntax" for flaw in flaws):
            changes = self._check.offline.repairs(code)
        if changes:
            offsets = places(pieces, text, [change.start for change in changes])
            trail.repairs += map(Repair, [change.name for change in changes], offsets)
            code = edited(code, changes).rstrip()
            flaws = self._check.flaws(code, self._target.defines)
        if self._check.is_on and not self._target.allow_elided:
            flaws += elisions(code, self._language)
        for flaw in flaws:
            if flaw.kind != "unchecked":
                refusals = [each for each in flaws if each.kind != "unchecked"]
                raise ReplyError(flaw.kind, _problems(refusals, pieces, changes, text))
        if flaws:
            trail.unchecked += _problems(flaws, pieces, changes, text)
        return code


def _truncated(text: str, reason: str) -> ReplyError:
    return ReplyError("truncated", [Problem.at(text, len(text.rstrip()), reason)])


def _refuse_prose_as_a_key(document: Piece, text: str) -> None:
    """Without a fence, `Note: adjust this` is as good a key as any."""
    if _SMALL_KEY.search(document.text) and (
        line := _LABELLED_SENTENCE.search(text, document.start, document.end)
    ):
        message = "this line may be prose; put the document between ``` lines"
        raise ReplyError("ambiguous", [Problem.at(text, line.start(), message)])


def _terminated(statements: Piece, language: str, trail: Trail) -> Piece:
    """The end of its block ended the last statement; joined to the next block, it needs a semicolon."""
    last = len(without_literals(statements.text, language).rstrip())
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
