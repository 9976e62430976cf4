"""Finds the pieces of a reply that might be its code: in fences, among the prose, or under a wrong tag."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from unfence.checks.base import SyntaxCheck
from unfence.code.pieces import Piece
from unfence.code.select.candidates import CodeCandidate
from unfence.code.select.introductions import Introduction
from unfence.code.select.unfenced import code_among_prose, quoted_queries
from unfence.languages import language_named, literals, statement, without_literals
from unfence.reply.fences import Block, fenced_blocks
from unfence.reply.info_string import slipped_tag
from unfence.reply.outline import Outline
from unfence.result import PassedOver, Span

BEFORE_A_BODY = re.compile(r"\)(?::\s*?\n[ \t]|: return|[^\n()]{0,40}(?:\{|=>)| ->)")
_FILE_COMMENT = re.compile(r"\n(?:#++|//|--) *+(?:\w++: )?[*`]*+([\w/.-]+\.\w++)[*`: \r]*+$", re.MULTILINE)
_LONG_COMMENT = re.compile(r'^(?:r?"""|/\*)', re.MULTILINE)
# One class of characters in front is searched for much more quickly than alternatives.
_LITERAL_SIGN = re.compile(r"[\"#|'/<](?:(?<=[\"#|])|(?<=')['`]|(?<=/)[/*]|(?<=<)<)")


def may_be_in_a_literal(text: str, fence: int, language: str) -> bool:
    """A quick look at what comes before the first fence, which errs towards yes."""
    if fence <= 0 or not _LITERAL_SIGN.search(text, 0, fence):
        return False
    return bool(_LONG_COMMENT.search(text, 0, fence) or statement(language).search(text, 0, fence))


def may_name_a_file(text: str, language: str) -> bool:
    return bool(_extensions(language).search(text))


@lru_cache
def _extensions(language: str) -> re.Pattern[str]:
    return re.compile(rf"\.(?:{'|'.join(language_named(language).extensions.split()) or '(?!)'})")


def blocks_around_code(text: str, language: str) -> list[Block]:
    """The reply's blocks; none if the reply is bare code whose strings or comments show fences."""
    blocks = fenced_blocks(text)
    if not blocks or not language_named(language).statement:
        return blocks
    if len(blocks) == 1 and blocks[0].language == "markdown":
        blocks = _unwrapped(text, blocks[0])
    first = blocks[0]
    fence = (
        max(text.rfind("```", 0, first.start), text.rfind("~~~", 0, first.start))
        if first.start
        else first.end
    )
    if not may_be_in_a_literal(text, fence, language):
        return blocks
    runs = code_among_prose(text, 0, len(text), language)
    start = next((run.start for run in runs if run.end > fence), len(text))
    literal = next((each for each in literals(language).finditer(text, start) if each.end() > fence), None)
    if literal is None or literal.start() >= fence or literal[0][0] == "`":
        return blocks
    never_closed = (literals(language).match(f"{text}\n ", literal.start()) or literal).end() > len(text)
    return blocks if never_closed else []


def _unwrapped(text: str, block: Block) -> list[Block]:
    """Some models put their whole reply, fences and all, in a block of Markdown."""
    wraps = (
        block.closed and "\n" not in text[: block.start].strip() and not text[block.end :].strip("`~ \t\r\n")
    )
    inner = fenced_blocks(text[block.start : block.end]) if wraps else []
    return [replace(each, start=block.start + each.start, end=block.start + each.end) for each in inner] or [
        block
    ]


def candidates(
    outline: Outline,
    blocks: list[Block],
    check: SyntaxCheck,
    wanted: Sequence[str],
    passed_over: list[PassedOver],
) -> list[CodeCandidate]:
    text, language = outline.text, check.language
    found = [] if blocks else _unfenced(outline, len(text), check)
    others = []
    tags = (None, language, "console") if language_named(language).kind == "shell" else (None, language)
    if len(blocks) > 1 and may_name_a_file(text, language):
        from unfence.reply.file_names import with_names

        blocks = with_names(text, blocks)
    for block in blocks:
        if block.start == 0:
            found += _unfenced(outline, block.end, check)
        elif block.language in tags:
            piece = Piece.of(block, text, tagged=block.language == language)
            if slipped := slipped_tag(piece.text, language):
                piece = piece.part(text, slipped, len(piece.text))._replace(tagged=True)
            found.append(CodeCandidate(piece, check))
        else:
            others.append(block)
    rescued = []
    if blocks and not any(check.shows_a_definition(each.text) for each in found):
        rescued = _last_resort(text, blocks, others, check, found, wanted)
    if blocks and not rescued:
        rescued = _unfenced_versions(text, blocks, check, found) + _mistagged_versions(
            text, others, check, found
        )
    if rescued:
        found = sorted(found + rescued, key=lambda candidate: candidate.piece.start)
    if others:
        taken = {candidate.piece.end for candidate in rescued}
        passed_over += [
            PassedOver(Span(block.start, block.end), f"tagged as {block.language}", "other_language")
            for block in others
            if block.end not in taken
        ]
    return found


def _unfenced(outline: Outline, end: int, check: SyntaxCheck) -> list[CodeCandidate]:
    text = outline.text
    first = len(text) - len(text.lstrip())
    start = text.rfind("\n", 0, first) + 1
    if text[start:first] != outline.reply[start:first]:
        start = first  # What looks like an indent is a blanked token.
    if not language_named(check.language).statement:
        return [CodeCandidate(Piece.cut(text, start, end), check)]
    quoted = language_named(check.language).kind == "query" and list(
        quoted_queries(text[:end], check.language)
    )
    if quoted:
        # What follows may be another query, but the lines of these are no further candidates.
        quoted += code_among_prose(text, quoted[-1].end + 1, end, check.language)
        quoted[:0] = code_among_prose(text, start, text.rfind("\n", 0, quoted[0].start), check.language)
    return [CodeCandidate(piece, check) for piece in quoted or _by_file(text, start, end, check.language)]


def _by_file(text: str, start: int, end: int, language: str) -> Iterator[Piece]:
    """With no fences, only a comment such as `# b.py` shows where the next file begins."""
    comments = _FILE_COMMENT.finditer(f"\n{text}", start, end + 1) if may_name_a_file(text, language) else ()
    heads = [each for each in comments if may_name_a_file(each[1], language)]
    name = None
    for head in heads if len(heads) > 1 else ():
        for piece in code_among_prose(text, start, head.start(), language):
            yield piece._replace(filename=name)
        start, name = head.start(), head[1]
    for piece in code_among_prose(text, start, end, language):
        yield piece._replace(filename=name) if name else piece


def _last_resort(
    text: str,
    blocks: list[Block],
    others: list[Block],
    check: SyntaxCheck,
    found: list[CodeCandidate],
    wanted: Sequence[str],
) -> list[CodeCandidate]:
    """With no definition in the wanted blocks, the solution may be mis-tagged, or outside the fences."""
    language = check.language
    record = language_named(language)
    code = [candidate for candidate in found if not candidate.why_not_code()]
    kin = [block for block in others if block.language == record.also_reads]
    if kin and not code:
        return [CodeCandidate(Piece.of(block, text, tagged=True), check) for block in kin]
    if not check.is_on:
        return []
    pieces = [piece for gap in _gaps(text, blocks) for piece in code_among_prose(text, *gap, language)]
    pieces += [Piece.of(block, text, tagged=False) for block in others if not _holds_as_text(block, check)]
    spares = [CodeCandidate(piece, check) for piece in pieces]
    if code:
        # Broken or not, what the blocks call is the solution, and they are its usage examples.
        called = set(wanted).union(*(candidate.names for candidate in code)) if spares else set()
        called = called.difference(*(candidate.defined for candidate in code if called))
        return [spare for spare in spares if not spare.defined.isdisjoint(called)]
    return [
        spare
        for spare in spares
        if (spare.defined or (record.kind == "query" and not spare.why_not_code()))
        and all(flaw.kind != "syntax" for flaw in check.flaws(spare.text))
    ]


def _holds_as_text(block: Block, check: SyntaxCheck) -> bool:
    """Whether a block's code stands in a fence of its own or in a string, such as a here-document."""
    if "```" in block.text or "~~~" in block.text:
        return True
    bare = without_literals(block.text, block.language or "")
    return check.shows_a_definition(block.text) and not check.shows_a_definition(bare)


def _unfenced_versions(
    text: str, blocks: list[Block], check: SyntaxCheck, found: list[CodeCandidate]
) -> list[CodeCandidate]:
    """After the blocks, a definition or a query may be given again with no fence."""
    start = text.find("\n", blocks[-1].end + 2) + 1
    if not start or not found or not check.is_on:
        return []
    is_query = found[0].language.kind == "query"
    if not (statement(check.language) if is_query else BEFORE_A_BODY).search(text, start):
        return []
    later = [
        CodeCandidate(piece, check) for piece in code_among_prose(text, start, len(text), check.language)
    ]
    defined = set().union(*(each.defined for each in found))
    return [each for each in later if (is_query or each.defined & defined) and not check.flaws(each.text)]


def _mistagged_versions(
    text: str, others: list[Block], check: SyntaxCheck, found: list[CodeCandidate]
) -> list[CodeCandidate]:
    """A later block may define the same name again as plain text, or correct it under any tag."""
    if not (others and found and check.is_on):
        return []
    defined = set().union(*(each.defined for each in found))
    readable = ("text", found[0].language.also_reads)
    later = [
        CodeCandidate(Piece.of(block, text, tagged=False), check)
        for block in others
        if block.start > found[0].piece.start
        and (block.language in readable or Introduction(text, 0, block.start).corrects)
        and not _holds_as_text(block, check)
    ]
    return [each for each in later if each.defined & defined and not check.flaws(each.text)]


def _gaps(text: str, blocks: list[Block]) -> Iterator[tuple[int, int]]:
    """The whole lines that lie outside the blocks and their fences."""
    start = 0
    for block in blocks:
        yield start, max(start, text.rfind("\n", start, max(start, block.start - 1)))
        closer_line_end = text.find("\n", block.end + 2, block.end + 200)
        start = block.end + 200 if closer_line_end < 0 else closer_line_end + 1
    if start < len(text):
        yield start, len(text)
