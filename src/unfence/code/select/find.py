"""Finds the candidates for a reply's code: in fences, among the prose, or under a wrong tag."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from unfence.checks.base import SyntaxCheck
from unfence.code.pieces import Piece
from unfence.code.select.candidates import CodeCandidate
from unfence.code.select.code_or_prose import why_not_code
from unfence.code.select.unfenced import code_among_prose, quoted_queries, without_label
from unfence.code.select.wording import corrects
from unfence.languages import Language, language_named, literals, statement, without_literals
from unfence.reply.fences import Block, fenced_blocks, unwrapped
from unfence.reply.info_string import slipped_tag
from unfence.reply.outline import Outline
from unfence.reply.prose import Prose
from unfence.result import PassedOver, Span

_BEFORE_A_BODY = re.compile(r"\)(?::\s*?\n[ \t]|: return|[^\n()]{0,40}(?:\{|=>)| ->)")
_FILE_COMMENT = re.compile(r"^(?:#++|//|--) *+(?:\w++: )?[*`]*+([\w/.-]+\.\w++)[*`: \r]*+$", re.MULTILINE)
_LONG_COMMENT = re.compile(r'^(?:r?"""|/\*)', re.MULTILINE)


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
    if not (statement(language).search(text, 0, fence) or _LONG_COMMENT.search(text, 0, fence)):
        return False
    start = next(
        (run.start for run in code_among_prose(text, 0, len(text), language) if run.end > fence), fence
    )
    # A literal that is never closed runs on into what is added here.
    literal = next(
        each
        for each in [*literals(language).finditer(f"{text}\n ", start), None]
        if not each or each.end() > fence
    )
    return (
        literal is not None
        and literal.start() < fence
        and literal[0][0] != "`"
        and literal.end() <= len(text)
    )


def candidates(
    outline: Outline, check: SyntaxCheck, wanted: Sequence[str], passed_over: list[PassedOver]
) -> list[CodeCandidate]:
    """In order. Blocks of other languages, and pieces that are no code even alone, are passed over."""
    ours, others = _by_tag(outline, check)
    code = []
    for each in ours:
        if reason := why_not_code(each.text, each.piece.tagged, check):
            passed_over.append(PassedOver(each.piece.span, reason, "not_code"))
        else:
            code.append(each)
    if outline.blocks:
        code += _solutions_elsewhere(outline, others, code, check, wanted) or _versions_elsewhere(
            outline, others, code, check
        )
        code.sort(key=lambda each: each.piece.start)
    taken = {each.piece.end for each in code}
    for block in others:
        if block.end not in taken:
            passed_over.append(
                PassedOver(Span(block.start, block.end), f"tagged as {block.language}", "other_language")
            )
    return code


def _by_tag(outline: Outline, check: SyntaxCheck) -> tuple[list[CodeCandidate], list[Block]]:
    """What has the language's tag, no tag or no fence; and the other blocks."""
    text, blocks, language = outline.text, outline.blocks, language_named(check.language)
    ours, others = [] if blocks else _unfenced(outline, len(text), check), []
    if len(blocks) > 1 and _extension(language).search(text):
        from unfence.reply.file_names import with_names  # Slow to load.

        blocks = with_names(text, blocks)
    for block, before in zip(blocks, outline.prose(), strict=False):
        if block.start == 0:  # Its opening fence is missing, so prose may lead to the code.
            ours += _unfenced(outline, block.end, check)
        elif block.language in (None, language.name) or (block.language, language.kind) == (
            "console",
            "shell",
        ):
            piece = Piece.of(block, text, tagged=block.language == language.name)
            if slipped := slipped_tag(piece.text, language.name):
                piece = piece.part(text, slipped, len(piece.text))._replace(tagged=True)
            ours.append(
                CodeCandidate(
                    without_label(piece, text) if language.kind == "query" else piece, before, check
                )
            )
        else:
            others.append(block)
    return ours, others


def _unfenced(outline: Outline, end: int, check: SyntaxCheck) -> list[CodeCandidate]:
    text, first, language = outline.text, outline.said.start, language_named(check.language)
    start = first - len(outline.line_before(first))
    if text[start:first] != outline.reply[start:first]:
        start = first  # What looks like an indent is a blanked token.
    if not language.statement:
        pieces = [Piece.cut(text, start, end)]
    elif language.kind == "query" and (pieces := list(quoted_queries(text[:end], language.name))):
        pieces += code_among_prose(text, pieces[-1].end + 1, end, language.name)
        pieces[:0] = code_among_prose(text, start, text.rfind("\n", 0, pieces[0].start), language.name)
    else:
        pieces = list(_by_file(text, start, end, language))
    return _introduced(pieces, text, start, check)


def _by_file(text: str, start: int, end: int, language: Language) -> Iterator[Piece]:
    """With no fences, only a comment such as `# b.py` shows where the next file begins."""
    comments = _FILE_COMMENT.finditer(text, start, end) if _extension(language).search(text) else ()
    heads = [(each.start(), each[1]) for each in comments if _extension(language).search(each[1])]
    files = [(start, None), *heads] if len(heads) > 1 else [(start, None)]
    for (first, name), (last, _) in zip(files, [*files[1:], (end, None)], strict=True):
        for piece in code_among_prose(text, first, last, language.name):
            yield piece._replace(filename=name)


def _solutions_elsewhere(
    outline: Outline,
    others: list[Block],
    code: list[CodeCandidate],
    check: SyntaxCheck,
    wanted: Sequence[str],
) -> list[CodeCandidate]:
    """If the blocks hold no code, or only use a name, the solution may have a wrong tag or no fence."""
    language = language_named(check.language)
    if not code and (kin := [block for block in others if block.language == language.also_reads]):
        return _mistagged(outline, kin, check)
    if not check.is_on or any(check.shows_a_definition(each.text) for each in code):
        return []
    spares = _in_prose(outline.text, outline.prose(), check) + _mistagged(outline, others, check)
    if code:
        return [
            spare
            for spare in spares
            if any(spare.defined & each.names.union(wanted) for each in code)
            and not any(spare.defined & each.defined for each in code)
        ]
    return [each for each in spares if (each.defined or _is_a_query(each)) and not each.rejects(each.text)]


def _versions_elsewhere(
    outline: Outline, others: list[Block], code: list[CodeCandidate], check: SyntaxCheck
) -> list[CodeCandidate]:
    """A definition or a query may be given again with no fence or as text, or corrected under any tag."""
    if not code or not check.is_on:
        return []
    text, first, language = outline.text, code[0].piece.start, code[0].language
    sign = statement("sql") if language.kind == "query" else _BEFORE_A_BODY
    stretches = [
        each for each in outline.prose() if each.start > first and sign.search(text, each.start, each.end)
    ]
    blocks = [
        block
        for block in others
        if block.start > first
        and (block.language in ("text", language.also_reads) or corrects(outline.before(block.with_fences)))
    ]
    return [
        spare
        for spare in _in_prose(text, stretches, check) + _mistagged(outline, blocks, check)
        if (_is_a_query(spare) or any(spare.defined & each.defined for each in code))
        and not check.flaws(spare.text)
    ]


def _is_a_query(spare: CodeCandidate) -> bool:
    return spare.language.kind == "query" and bool(statement("sql").search(spare.text))


def _in_prose(text: str, stretches: Iterable[Prose], check: SyntaxCheck) -> list[CodeCandidate]:
    runs = (
        (each.start, list(code_among_prose(text, each.start, each.end, check.language))) for each in stretches
    )
    return [found for start, pieces in runs for found in _introduced(pieces, text, start, check)]


def _mistagged(outline: Outline, blocks: list[Block], check: SyntaxCheck) -> list[CodeCandidate]:
    return [
        CodeCandidate(Piece.of(block, outline.text, tagged=False), outline.before(block.with_fences), check)
        for block in blocks
        if not _holds_as_text(block, check)
    ]


def _holds_as_text(block: Block, check: SyntaxCheck) -> bool:
    """Whether a block's code stands in a fence of its own or in a string, such as a here-document."""
    bare = without_literals(block.text, block.language or "")
    is_in_a_string = check.shows_a_definition(block.text) and not check.shows_a_definition(bare)
    return is_in_a_string or bool(fenced_blocks(block.text))


def _introduced(pieces: list[Piece], text: str, start: int, check: SyntaxCheck) -> list[CodeCandidate]:
    ends = [start, *(piece.end for piece in pieces)]
    return [
        CodeCandidate(each, Prose(text, end, each.start), check)
        for each, end in zip(pieces, ends, strict=False)
    ]


@cache
def _extension(language: Language) -> re.Pattern[str]:
    return re.compile(rf"\.(?:{'|'.join(language.extensions.split()) or '(?!)'})")
