"""Finds the code blocks of a reply.

Well-formed Markdown is read as CommonMark reads it. Where a run of backticks might or might not end a
block (glued to a line, inside a docstring, nested at the same length), the fences still to come decide:
the reading that leaves them in pairs is taken.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from unfence.languages import canonical, literals
from unfence.reply.info_string import Info, read_info
from unfence.reply.lazy import lazy
from unfence.reply.patterns import lazy_regex
from unfence.result import Span

# A run, what follows it up to the next run, and the end of the line if that comes first.
_RUNS = lazy_regex(r"(```+|~~~+)((?>(?:[^`~\n]++|(?!```|~~~).)*))(\n|\Z)?")
_BACKTICKS = lazy_regex(r"(```+)((?>(?:[^`\n]++|(?!```)`)*))(\n|\Z)?")
_MARGIN = lazy_regex(r"\ufeff?(?>(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t])*)")
_TAG_ALONE = lazy_regex(r"[ \t]*+[A-Za-z][\w+#-]*+(?:[ :]\S++)?\s*+")
_LONG_LITERAL = lazy_regex(r"\"\"\"|'''|/\*|<<|#\"|R\"|\$\$|: [|>]")
_CODE_LINE = lazy_regex(r"(?:[ \t].*|.*[=(].*|.*[;}\]])(?<![:.!?])")
_CODE_TAG = lazy_regex(
    r"(?:^|(?<=:))[ \t]*+(?:<pre>\s*+)?<code(?: [^<>]*?(?:language-|lang=\"|language=\")([\w+#]+))?[^<>]*+>"
    r"(?:[ \t]*+\r?\n)?",
    re.MULTILINE,
)
_CLOSING_TAG = lazy_regex(r"^</code>\s*+\Z", re.MULTILINE)
_HERE_DOCUMENT = lazy_regex(r"<<-? ?['\"]?[A-Z]{2}")
_INLINE = lazy_regex(r"[\s\ufeff]*+(``?)(?!`)(?:(\w++)\r?\n)?((?>(?:[^`]++|(?!\1)`)+))\1\s*+")


@dataclass(frozen=True, slots=True)
class Block:
    """A block of code. `reply[start:end]` is its text as it stands there, between the fences."""

    language: str | None
    text: str
    """Without the fence's indent or quote marks and the last line break; line breaks are `\\n`."""
    filename: str | None
    closed: bool
    start: int
    end: int
    with_fences: Span = field(default=Span(0, 0), repr=False, compare=False)


def whole_text(reply: str) -> Block:
    whole = Span(int(reply[0] == "\ufeff"), len(reply))
    return _block(reply, Info(), *whole, whole)


def fenced_blocks(text: str) -> list[Block]:
    """The blocks that the model marked as such. Only one whose opening fence is missing starts at 0."""
    blocks = list(_Scanner(text).blocks()) if "```" in text or "~~~" in text else []
    if not blocks and "<code" in text:
        blocks = list(_tagged_blocks(text))
    if not blocks and "`" in text and (inline := _INLINE.fullmatch(text)):
        info = Info(canonical(inline[2]) if inline[2] else None)
        blocks = [_block(text, info, *inline.span(3), Span(*inline.span()))]
    return blocks


def may_hold_a_fence(text: str) -> bool:
    return any(sign in text for sign in ("```", "~~~", "<code", "</code"))


def unwrapped(text: str, blocks: list[Block]) -> list[Block]:
    """Some models put their whole reply, fences and all, in a block of Markdown."""
    outer = blocks[0]
    if len(blocks) > 1 or outer.language != "markdown" or not outer.closed:
        return blocks
    if "\n" in text[: outer.start].strip() or text[outer.end :].strip("`~ \t\r\n"):
        return blocks
    return fenced_blocks("\n" * outer.start + text[outer.start : outer.end]) or blocks


@dataclass(slots=True)
class _Mark:
    """A run of backticks or tildes."""

    start: int
    end: int
    run: str
    margin: str | None
    """What stands before it on its line, if that is only indent, quote marks and list markers."""
    after: str
    """What follows, up to the next run or the end of the line."""
    last: bool
    """No other run follows on its line."""
    bare: bool
    """Nothing at all does."""


def _marks(text: str) -> list[_Mark]:
    marks = []
    previous = 0
    for found in (_RUNS if "~~~" in text else _BACKTICKS).finditer(text):
        (start, end), (run, after, line_end) = found.span(1), found.groups()
        line_start = text.rfind("\n", previous, start) + 1
        leads = line_start >= previous and (line_start == start or _MARGIN.fullmatch(text, line_start, start))
        previous = end
        if leads or run[0] == "`":
            margin, last = text[line_start:start] if leads else None, line_end is not None
            marks.append(_Mark(start, end, run, margin, after, last, last and not after.strip()))
    return marks


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.marks = _marks(text)
        self.lexed_to = 0

    def blocks(self) -> Iterator[Block]:
        text, marks = self.text, self.marks
        index = 0
        if marks and marks[0].last and self._is_lone_closer():
            yield _block(text, Info(), 0, _content_end(marks[0]), Span(0, marks[0].end))
            index = 1
        while index < len(marks):
            opener = marks[index]
            info = read_info(opener.after)
            index += 1
            if opener.last and self._opens(opener, info):
                block, index = self._several_lines(opener, info, index)
                yield block
            elif not opener.last and index < len(marks) and marks[index].run == opener.run:
                if self._stands_apart(opener, info, marks[index]):
                    yield self._one_line(opener, info, marks[index])
                index += 1

    def _several_lines(self, opener: _Mark, info: Info, index: int) -> tuple[Block, int]:
        """The block that a mark opens, and the index of the first mark after it."""
        text, marks = self.text, self.marks
        start = min(opener.end + (len(opener.after) + 1 if info.code_at is None else info.code_at), len(text))
        index = self._closer(opener, info, start, index)
        if closed := index < len(marks):
            end, outer_end = _content_end(marks[index]), marks[index].end
        else:
            tag = None if "<code" in text[start:] else _CLOSING_TAG.search(text, start)
            closed, end, outer_end = bool(tag), tag.start() if tag else len(text), len(text)
        margin = opener.margin if info.code_at is None else None
        outer = Span(opener.start - len(opener.margin or ""), outer_end)
        return _block(text, info, start, max(start, end), outer, closed, margin), index + 1

    def _is_lone_closer(self) -> bool:
        """The prompt ended with the opening fence, so the reply begins with the code."""
        first = self.marks[0]
        may_have_a_remark = len(self.marks) == 1 and first.margin is not None
        if not first.bare and (not may_have_a_remark or read_info(first.after).language):
            return False
        before = self.text[: first.start].rstrip()
        if not before.lstrip("\ufeff") or (first.margin or "").strip() or before.endswith(":"):
            return False
        ends_the_reply = first.bare and not self.text[first.end :].strip()
        ends_code = ends_the_reply or _CODE_LINE.fullmatch(before.rpartition("\n")[2][:200])
        return bool(ends_code) and self._unpaired[0] % 2 == 0

    def _opens(self, mark: _Mark, info: Info) -> bool:
        if mark.margin is not None:
            return info.code_at is None or (mark.run[0] == "`" and "`" not in mark.after)
        # Glued to prose. Inside a JSON string or a sentence, more would follow on the line.
        return info.code_at is None or (info.language is not None and self._after_colon(mark))

    def _after_colon(self, mark: _Mark) -> bool:
        return self.text[max(0, mark.start - 5) : mark.start].rstrip(" ").endswith((":", "："))

    def _stands_apart(self, opener: _Mark, info: Info, closer: _Mark) -> bool:
        """Whether code between two runs on one line is a block, and not a word of a sentence."""
        introduced = opener.margin is not None or self._after_colon(opener)
        return introduced and (closer.bare or (info.language is not None and info.code_at is not None))

    def _one_line(self, opener: _Mark, info: Info, closer: _Mark) -> Block:
        if info.code_at is None:
            tag, _, code = opener.after.strip().partition(" ")
            info = Info(info.language, code_at=opener.after.index(tag) + len(tag) + 1) if code else Info()
        start = opener.end + (info.code_at or 0)
        return _block(self.text, info, start, closer.start, Span(opener.start, closer.end))

    def _closer(self, opener: _Mark, info: Info, start: int, index: int) -> int:
        """The index of the mark that closes a block, or the number of marks."""
        nested = 0
        self.lexed_to = max(self.lexed_to, start)
        while index < len(self.marks):
            mark = self.marks[index]
            leads, is_level = _alignment(mark.margin, opener.margin or "")
            if not mark.run.startswith(opener.run):
                if leads and self._is_short_closer(opener, info, index):
                    break
            elif (beyond := self._past_literal(info, index)) > index:
                index = beyond - 1
            elif is_level and mark.bare:
                if not nested:
                    break
                nested -= 1
            elif leads and mark.last and _TAG_ALONE.fullmatch(mark.after):
                spare = self._unpaired[index] - nested
                nested += is_level and spare >= 2 and spare % 2 == 0
            elif not nested and self._may_close(mark, leads) and not self._closer_follows(index):
                break
            index += 1
        return index

    def _may_close(self, mark: _Mark, leads: bool) -> bool:
        """Glued to the code or to the prose after it, or indented too far."""
        return leads or mark.bare or (mark.after[:1] == " " and self.text[mark.start - 1] in ";})]")

    def _is_short_closer(self, opener: _Mark, info: Info, index: int) -> bool:
        """Four backticks were opened and three closed."""
        only_one = index == len(self.marks) - 1 and self.marks[index - 1] is opener
        mark = self.marks[index]
        return only_one and mark.bare and mark.run[0] == opener.run[0] and info.language != "markdown"

    def _past_literal(self, info: Info, index: int) -> int:
        """If a mark stands in a string or comment of the block's code, the first mark after that."""
        marks, at = self.marks, self.marks[index].start
        if index + 1 == len(marks) or at < self.lexed_to or info.language in ("markdown", "text"):
            return index
        start, self.lexed_to = self.lexed_to, marks[index].end
        if not _LONG_LITERAL.search(self.text, start, at):
            return index
        pattern = literals(info.language or ("bash" if _HERE_DOCUMENT.search(self.text, start, at) else ""))
        for literal in pattern.finditer(self.text, start, at + 1):
            if literal.start() < at < literal.end():
                self.lexed_to = (pattern.match(self.text, literal.start()) or literal).end()
                beyond = bisect_left(marks, self.lexed_to, key=lambda mark: mark.start)
                return beyond if self._may_end_in_a_literal(beyond - 1) else index
        return index

    def _may_end_in_a_literal(self, index: int) -> bool:
        """Not if the literal's last mark opens a block, or if the block would then never close."""
        mark = self.marks[index]
        return (mark.margin is None or not _TAG_ALONE.fullmatch(mark.after)) and self._closer_follows(index)

    def _closer_follows(self, index: int) -> bool:
        spare = self._unpaired[index]
        return spare > 0 and spare % 2 == 1 and self.marks[-1].margin is not None

    @lazy
    def _unpaired(self) -> list[int]:
        """For each mark, of the fences on lines of their own after it: the bare ones less the tagged ones."""
        weights = []
        enclosing = ""
        for mark in self.marks:
            counted = mark.margin is not None and mark.last and mark.run.startswith(enclosing)
            weights.append(0 if not counted else 1 if read_info(mark.after).language is None else -1)
            if counted:
                enclosing = "" if enclosing and mark.bare else enclosing or mark.run
        total = sum(weights)
        return [total - so_far for so_far in accumulate(weights)]


def _alignment(margin: str | None, opener: str) -> tuple[bool, bool]:
    """Whether a mark begins a line of the opener's block, and whether it is indented as a fence may be."""
    if margin == opener == "":
        return True, True
    if margin is None or margin.count(">") != opener.count(">") or margin.strip(" \t>"):
        return False, False
    return True, len(margin.expandtabs(4)) <= len(opener.expandtabs(4)) + 3


def _content_end(closer: _Mark) -> int:
    return closer.start - len(closer.margin or "")


def _tagged_blocks(text: str) -> Iterator[Block]:
    position = 0
    while tag := _CODE_TAG.search(text, position):
        if any(sign in text[position : tag.start()].replace("</pre>", "") for sign in ("<", "{", '"""')):
            return  # The tag is part of a page or of a program.
        end = text.find("</code>", tag.end())
        info = Info(canonical(tag[1]) if tag[1] else None)
        position = len(text) if end < 0 else end + len("</code>")
        outer = Span(tag.start(), position)
        yield _block(text, info, tag.end(), position if end < 0 else end, outer, end >= 0)


def _block(
    text: str, info: Info, start: int, end: int, outer: Span, closed: bool = True, margin: str | None = None
) -> Block:
    if text.endswith("\n", start, end):
        end -= 2 if text.endswith("\r\n", start, end) else 1
    code = text[start:end].replace("\r\n", "\n")
    if margin:
        indent = margin.lstrip("\ufeff").rpartition(">")[2]
        if quotes := margin.count(">"):
            code = re.sub(rf"(?m)^(?:[ \t]*+>){{1,{quotes}}} ?", "", code)
            indent = indent.removeprefix(" ")
        code = dedent(code, len(indent))
    return Block(info.language, code, info.filename, closed, start, end, outer)


def dedent(code: str, most: int | None = None) -> str:
    """Takes off the indent that all lines share, or `most` characters of it."""
    lines = code.split("\n")
    indents = [line[: len(line) - len(line.lstrip(" \t"))] for line in lines if line.strip()]
    first, last = min(indents, default=""), max(indents, default="")
    shared = next((at for at, character in enumerate(first) if character != last[at]), len(first))
    width = most if not indents else shared if most is None else min(shared, most)
    return "\n".join(line[width:] for line in lines) if width else code
