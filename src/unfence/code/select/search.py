"""Finds the candidates for a reply's code: in fences, among the prose, or under a wrong tag."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

from unfence.checks.base import SyntaxCheck
from unfence.code.pieces import Piece
from unfence.code.select.candidates import CodeCandidate, union
from unfence.code.select.code_or_prose import why_not_code
from unfence.code.select.unfenced import code_among_prose, quoted_queries, without_label
from unfence.code.select.wording import corrects
from unfence.languages import Language, literals, statement, without_literals
from unfence.reply.fences import Block, unwrapped
from unfence.reply.info_string import slipped_tag
from unfence.reply.outline import Outline
from unfence.reply.prose import Prose
from unfence.result import PassedOver, Span

_BEFORE_A_BODY = re.compile(r"\)(?::\s*?\n[ \t]|: return|[^\n()]{0,40}(?:\{|=>)| ->)")
_FILE_COMMENT = re.compile(r"^(?:#++|//|--) *+(?:\w++: )?[*`]*+([\w/.-]+\.\w++)[*`: \r]*+$", re.MULTILINE)


def seen_as_code(outline: Outline, language: Language) -> Outline:
    """The outline without a block of Markdown around it all, and without fences that bare code only shows."""
    if not outline.blocks or not language.statement:
        return outline
    blocks = unwrapped(outline.text, outline.blocks)
    fence = blocks[0].with_fences.start if blocks[0].start else blocks[0].end
    if _is_in_a_literal(outline.text, fence, language.name):
        blocks = []
    if blocks is not outline.blocks:
        outline = replace(outline)
        outline.blocks = blocks
    return outline


def _is_in_a_literal(text: str, fence: int, language: str) -> bool:
    if not _line_of_code(language).search(f"\n{text[:fence]}"):
        return False
    pieces = code_among_prose(text, 0, len(text), language)
    start = next((each.start for each in pieces if each.end > fence), fence)
    # A literal that is never closed runs on into what is added here.
    for literal in literals(language).finditer(f"{text}\n ", start):
        if literal.end() > fence:
            return literal.start() < fence and literal[0][0] != "`" and literal.end() <= len(text)
    return False


class CodeSearch:
    def __init__(self, outline: Outline, check: SyntaxCheck, wanted: Sequence[str]) -> None:
        self.outline, self.text, self.check, self.wanted = outline, outline.text, check, wanted
        self.language = check.record
        self.other_blocks: list[Block] = []

    def candidates(self) -> tuple[list[CodeCandidate], list[PassedOver]]:
        """In order. Blocks of other languages, and pieces that are no code even alone, are passed over."""
        code, passed_over = [], []
        for each in self._by_tag() if self.outline.blocks else self._unfenced(len(self.text)):
            if reason := why_not_code(each.text, each.piece.tagged, self.check):
                passed_over.append(PassedOver(each.piece.span, reason, "not_code"))
            else:
                code.append(each)
        if self.outline.blocks and (more := self._elsewhere(code)):
            code = sorted(code + more, key=lambda each: each.piece.start)
        taken = {each.piece.end for each in code} if self.other_blocks else ()
        for block in self.other_blocks:
            if block.end not in taken:
                span = Span(block.start, block.end)
                passed_over.append(PassedOver(span, f"tagged as {block.language}", "other_language"))
        return code, passed_over

    def _by_tag(self) -> Iterator[CodeCandidate]:
        """The blocks with the language's tag, or with none."""
        blocks, language = self.outline.blocks, self.language
        if len(blocks) > 1 and _extension(language).search(self.text):
            from unfence.reply.file_names import with_names  # Slow to load.

            blocks = with_names(self.text, blocks)
        for block, before in zip(blocks, self.outline.prose(), strict=False):
            if block.start == 0:  # Its opening fence is missing, so prose may lead to the code.
                yield from self._unfenced(block.end)
            elif block.language in (None, language.name, language.session):
                yield CodeCandidate(self._code_of(block), before, self.check)
            else:
                self.other_blocks.append(block)

    def _code_of(self, block: Block) -> Piece:
        """Without a tag or a label that has slipped into the block."""
        piece = Piece.of(block, self.text, tagged=block.language == self.language.name)
        if slipped := slipped_tag(piece.text, self.language.name):
            piece = piece.part(self.text, slipped, len(piece.text))._replace(tagged=True)
        return without_label(piece, self.text) if self.language.kind == "query" else piece

    def _unfenced(self, end: int) -> list[CodeCandidate]:
        text, first, language = self.text, self.outline.said.start, self.language
        start = first - len(self.outline.line_before(first))
        if text[start:first] != self.outline.reply[start:first]:
            start = first  # What looks like an indent is a blanked token.
        if not language.statement:
            pieces = [Piece.cut(text, start, end)]
        elif language.kind == "query" and (pieces := list(quoted_queries(text[:end], language.name))):
            pieces += code_among_prose(text, pieces[-1].end + 1, end, language.name)
            pieces[:0] = code_among_prose(text, start, text.rfind("\n", 0, pieces[0].start), language.name)
        else:
            pieces = list(_by_file(text, start, end, language))
        return list(self._introduced(pieces, start))

    def _elsewhere(self, code: list[CodeCandidate]) -> list[CodeCandidate]:
        """The solution, or another version of it, may have a wrong tag or no fence."""
        if not code:
            return self._only_solutions()
        return (self._definitions_used_by(code) or self._versions_of(code)) if self.check.is_on else []

    def _only_solutions(self) -> list[CodeCandidate]:
        kin = [block for block in self.other_blocks if block.language == self.language.also_reads]
        if kin or not self.check.is_on:
            return self._outside((), kin)
        spares = self._outside(self.outline.prose(), self.other_blocks)
        return [each for each in spares if (each.defined or each.is_a_query) and not each.rejects(each.text)]

    def _definitions_used_by(self, code: list[CodeCandidate]) -> list[CodeCandidate]:
        for each in code:
            if self.check.shows_a_definition(each.text):
                return []
        if not (spares := self._outside(self.outline.prose(), self.other_blocks)):
            return []
        used = union([self.wanted, *(each.names for each in code)])
        defined = union(each.defined for each in code)
        return [each for each in spares if each.defined & used and not each.defined & defined]

    def _versions_of(self, code: list[CodeCandidate]) -> list[CodeCandidate]:
        """A definition or a query may be given again with no fence or as text, or corrected under any tag."""
        first = code[0].piece.start
        sign = statement("sql") if self.language.kind == "query" else _BEFORE_A_BODY
        stretches = [each for each in self.outline.prose() if each.start > first and sign.search(each.text)]
        if not stretches and not self.other_blocks:
            return []
        blocks = [each for each in self.other_blocks if each.start > first and self._may_be_a_version(each)]
        defined = union(each.defined for each in code)
        spares = (
            each for each in self._outside(stretches, blocks) if each.is_a_query or each.defined & defined
        )
        return [each for each in spares if not self.check.flaws(each.text)]

    def _may_be_a_version(self, block: Block) -> bool:
        is_neutral = block.language in ("text", self.language.also_reads)
        return is_neutral or corrects(self.outline.before(block.with_fences))

    def _outside(self, stretches: Iterable[Prose], blocks: list[Block]) -> list[CodeCandidate]:
        """The code in these stretches of prose, and in these blocks of other languages."""
        spares: list[CodeCandidate] = []
        for each in stretches:
            pieces = code_among_prose(self.text, each.start, each.end, self.language.name)
            spares += self._introduced(pieces, each.start)
        for block in blocks:
            if not _holds_as_text(block, self.check):
                piece = Piece.of(block, self.text, tagged=False)
                spares.append(CodeCandidate(piece, self.outline.before(block.with_fences), self.check))
        return spares

    def _introduced(self, pieces: Iterable[Piece], start: int) -> Iterator[CodeCandidate]:
        for piece in pieces:
            yield CodeCandidate(piece, Prose(self.text, start, piece.start), self.check)
            start = piece.end


def _by_file(text: str, start: int, end: int, language: Language) -> Iterator[Piece]:
    """With no fences, only a comment such as `# b.py` shows where the next file begins."""
    comments = _FILE_COMMENT.finditer(text, start, end) if _extension(language).search(text) else ()
    heads = [(each.start(), each[1]) for each in comments if _extension(language).search(each[1])]
    files = [(start, None), *heads] if len(heads) > 1 else [(start, None)]
    for (first, name), (last, _) in pairwise([*files, (end, None)]):
        for piece in code_among_prose(text, first, last, language.name):
            yield piece._replace(filename=name) if name else piece


def _holds_as_text(block: Block, check: SyntaxCheck) -> bool:
    """Whether a block's code stands in a fence of its own or in a string, such as a here-document."""
    bare = without_literals(block.text, block.language or "")
    is_in_a_string = check.shows_a_definition(block.text) and not check.shows_a_definition(bare)
    return is_in_a_string or bool(Outline(block.text, block.text).blocks)


@cache
def _line_of_code(language: str) -> re.Pattern[str]:
    """A statement or a long comment. A line break is much quicker to search for than the start of a line."""
    return re.compile(rf'\n(?:{statement(language).pattern}|r?"""|/\*)', re.MULTILINE)


@cache
def _extension(language: Language) -> re.Pattern[str]:
    return re.compile(rf"\.(?:{'|'.join(language.extensions.split()) or '(?!)'})")
