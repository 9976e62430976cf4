"""The structures in a reply that are not JSON: blocks of other languages, elements and YAML.

What stands inside one is never a candidate. YAML and elements may be candidates themselves.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property

from unfence.data.select import records
from unfence.data.select.candidate import Candidate
from unfence.data.select.elements import Elements
from unfence.data.select.sought import Sought
from unfence.data.syntax.faults import Cut
from unfence.reply.fences import Block, fenced_blocks
from unfence.reply.outline import Outline
from unfence.result import Span
from unfence.schema.shape import plain_name

_NO_LANGUAGE = (None, "json", "markdown", "text")
_TAGGED = r"[ \t]*+(?!json)[\w{]"
# Each starts with a character or a set of them, since such a pattern is searched for much faster.
_MARK = re.compile(
    rf"[<`~\n](?:(?<=<)(?P<tag>[^\W\d]|!--)|(?P<fence>(?<=`)``|(?<=~)~~){_TAGGED}|(?<=\n){records.KEY_LINE})"
)
_FIRST_MARK = re.compile(f"(?P<tag>(?!))?(?P<fence>(?!))?{records.KEY_LINE}")
_TAGGED_FENCE = re.compile(f"```{_TAGGED}")
_TAG = re.compile(r"<(?:[^\W\d]|!--)")
_COMMENT_LINES = re.compile(r"(?>(?:\s*+(?:#|//)[^\n{\[]*+\n)*)")
_SPACE = re.compile(r"\s*+")


def next_mark(text: str, pos: int, end: int) -> re.Match[str] | None:
    """The next tag, fence with a language, or line with a key."""
    return (not pos and _FIRST_MARK.match(text, 0, end)) or _MARK.search(text, pos, end)


def may_hold_structure(prose: str, sought: Sought) -> bool:
    """A quick test that errs towards yes. `prose` starts with a line break."""
    if "~~~" in prose or ("<" in prose and _TAG.search(prose)):
        return True
    return _TAGGED_FENCE.search(prose) is not None or records.may_hold_record(prose, sought)


class Structures:
    """`is_json`: whether a text is one JSON value."""

    def __init__(
        self, outline: Outline, sought: Sought, max_depth: int, is_json: Callable[[str], bool]
    ) -> None:
        self._outline = outline
        self._sought = sought
        self._max_depth = max_depth
        self._is_json = is_json
        self.asides: list[Span] = []
        """Elements and records that are not the answer. A value in one may still contradict it."""
        self._elements = Elements(outline, sought, max_depth, self._is_one_value, self.asides)
        self._found: list[Candidate] = []
        self._prose_until = 0

    @cached_property
    def _blocks(self) -> list[Block]:
        return fenced_blocks(self._outline.text)

    def enter(self, mark: re.Match[str]) -> int:
        """Where the search goes on after a match of `next_mark`."""
        if mark["tag"] == "!--":
            return self._enter_comment(mark)
        if mark["tag"]:
            return self._elements.enter(mark.start())
        end = self._enter_block(mark) if mark["fence"] else self._enter_record(mark.start("indent"))
        return max(end, mark.end() - 1)

    def candidates(self) -> list[Candidate]:
        return self._found + self._elements.candidates()

    def _enter_comment(self, mark: re.Match[str]) -> int:
        text = self._outline.text
        if text[mark.start() - 1 : mark.end() + 1] in ("`<!--`", '"<!--"', "'<!--'"):  # Prose names it.
            return mark.end()
        end = text.find("-->", mark.end())
        return len(text) if end < 0 else end

    def _enter_block(self, mark: re.Match[str]) -> int:
        text, sought = self._outline.text, self._sought
        block = self._block_reaching(mark.end())
        if block is None or block.start <= mark.start() or text.find("\n", mark.end(), block.start - 1) >= 0:
            return 0
        language = block.language
        if language in _NO_LANGUAGE or self._is_one_value(self._after_heading(block), block.end):
            return 0
        if language == "xml" and text.startswith("<", self._after_space(block.start)):
            return 0
        if language == "yaml" and sought.keys:
            candidate = records.read_yaml_at(self._outline, block.start, block.end, sought, self._max_depth)
            if not (block.closed or self._outline.finished):
                candidate.fault = Cut(block.end)
            if candidate.fault:
                # By its keys, a broken block may be a file that the reply talks about.
                keys = dict.fromkeys(each["key"] for each in records.key_lines(text[block.start : block.end]))
                if block.closed and keys and sought.names.isdisjoint(map(plain_name, keys)):
                    candidate.value = keys
                elif sought.wanted.takes("array"):
                    candidate.value = []
            candidate.open_ended = not block.closed
            self._found.append(candidate)
        return block.end

    def _enter_record(self, start: int) -> int:
        record = (
            records.find_record(self._outline, start, self._sought) if start >= self._prose_until else None
        )
        if record is None:
            return 0
        if not record.is_structure:
            self._prose_until = record.end
            return 0
        if record.keys:
            block = self._block_reaching(start)
            fenced = block is not None and block.start <= start
            if found := records.read_record(
                record, self._outline, self._sought, self._max_depth, fenced=fenced
            ):
                self._found.append(found)
                return record.end
        self.asides.append(Span(record.start, record.end))
        return record.end

    def _block_reaching(self, offset: int) -> Block | None:
        index = bisect_left(self._blocks, offset, key=lambda block: block.end)
        return self._blocks[index] if index < len(self._blocks) else None

    def _is_one_value(self, start: int, end: int) -> bool:
        text = self._outline.text
        start = self._after_space(start)
        if text.startswith("```", start):
            block = self._block_reaching(start)
            return block is not None and not text[block.end : end].strip("` \t\r\n")
        return text.startswith(("{", "[", "("), start) and self._is_json(text[start:end])

    def _after_heading(self, block: Block) -> int:
        return _COMMENT_LINES.match(self._outline.text, block.start, block.end).end()  # type: ignore[union-attr]

    def _after_space(self, pos: int) -> int:
        return _SPACE.match(self._outline.text, pos).end()  # type: ignore[union-attr]
