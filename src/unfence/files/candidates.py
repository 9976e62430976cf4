"""What in a reply may change files: its edits and its fenced blocks, each with the name that it is given.

Edits are found first and masked, since they may hold fences. What looks like an edit but stands inside a
whole file is that file's text. Nothing is refused here: `rules` does that.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from unfence.files.commands import is_only_about
from unfence.files.formats.marked import Marked, marked_parts
from unfence.files.steps import Step
from unfence.languages import language_of_path, without_literals
from unfence.reply import file_names
from unfence.reply.fences import Block
from unfence.reply.file_names import Names
from unfence.reply.info_string import slipped_tag
from unfence.reply.outline import Outline
from unfence.reply.prose import Prose
from unfence.reply.scan import blanked
from unfence.result import Span

MASK = "\x1a"
_SCRIPT_PATH = re.compile(r"[a-z\d_.-]++(?>(?:/[\w.-]++)+)")
_WRAPPER = re.compile(
    r"\s*+(?:Index: .*|={20,}|diff -.*|index \w.*"
    r"|(?:apply_patch|git apply|patch -p\d) <<.*|EOF|PATCH|</?[\w-]++>|\.\.\.)?\s*+"
)


@dataclass(frozen=True, slots=True)
class FileCandidate:
    span: Span
    block: Block | None
    """None for edits, and for a file in tags."""
    said: Prose
    """The prose that leads to it."""
    above: list[str]
    """The lines since the candidate before, with any inside its own fence."""
    names: Names
    steps: list[Step]
    """Empty for a block that is no file."""


class FileCandidates:
    def __init__(self, outline: Outline, exists: Callable[[str], bool]) -> None:
        self.exists = exists
        # The outline has put spaces for a BOM and a stop token, which would be taken for indent and text.
        text = "\n" + outline.text[1:] if outline.reply.startswith("\ufeff") else outline.text
        self.text = text if outline.reply.endswith(text[-1:]) else text.rstrip(" ")
        self._mask(outline, list(marked_parts(self.text, outline.finished)))
        if quoted := set(self._quoted_edits()):
            self._mask(outline, [part for part in self.parts if part.start not in quoted])
        self.all = list(self._candidates())
        self.changing = [candidate for candidate in self.all if candidate.steps]

    def _mask(self, outline: Outline, parts: list[Marked]) -> None:
        masked = blanked(self.text, ((part.start, part.end) for part in parts), MASK)
        self.parts, self._starts = parts, [part.start for part in parts]
        self.outline = replace(outline, text=masked)
        """Of the reply with its edits masked."""
        self.blocks = [each for each in self.outline.blocks if not file_names.is_a_label(self.text, each)]
        self._ends = [0, *sorted([block.end for block in self.blocks] + [part.end for part in parts])]

    def parts_in(self, block: Block) -> list[Marked]:
        return self.parts[bisect_left(self._starts, block.start) : bisect_right(self._starts, block.end)]

    def _end_before(self, start: int) -> int:
        return self._ends[max(bisect_left(self._ends, start) - 1, 0)]

    def _above(self, start: int) -> list[str]:
        return file_names.prose_lines(self.outline.text[self._end_before(start) : start])

    def _quoted_edits(self) -> Iterator[int]:
        for block in self.blocks:
            if (parts := self.parts_in(block)) and self._is_a_whole_file(block, parts):
                yield from (part.start for part in parts)

    def _is_a_whole_file(self, block: Block, parts: list[Marked]) -> bool:
        """Whether the edits in a block are only text: in a string, or in a page about edits."""
        paths, mentioned = file_names.names_of(block, self._above(block.start))
        if len(paths) != 1:
            return False
        if paths[0].endswith((".diff", ".patch")):
            return not mentioned and not self.exists(paths[0])
        if all(part.format == "tag" for part in parts):
            return not mentioned or bool(lines_beside_edits(block))
        return block.language != "diff" and bool(lines_beside_edits(block)) and self._quotes(block, paths[0])

    def _quotes(self, block: Block, path: str) -> bool:
        if (language := language_of_path(path)) and language.literals:
            return MASK not in without_literals(block.text, language.name)
        return "```" in block.text or not (self.exists(path) or block.text.startswith(MASK))

    def _candidates(self) -> Iterator[FileCandidate]:
        found: list[Block | Marked] = [
            *self.parts,
            *(each for each in self.blocks if not self.parts_in(each)),
        ]
        edited: list[Step] = []
        for each in sorted(found, key=lambda each: each.start):
            span, above = Span(each.start, min(each.end, len(self.text))), self._above(each.start)
            said = self.outline.before(span, since=self._end_before(each.start))
            if isinstance(each, Block):
                names = self._names_of_block(each, above)
                yield FileCandidate(span, each, said, above, names, _whole_file(each, names, said))
                edited = []
            else:
                names = self._names_of_edits(each, above, edited)
                edited = _named(each.steps, names, span.end)
                yield FileCandidate(span, None, said, above, names, edited)

    def _names_of_block(self, block: Block, above: list[str]) -> Names:
        names = file_names.names_of(block, above)
        return names if names.paths else Names(self._unusual_path(above, "#!/" in block.text[:200]))

    def _names_of_edits(self, part: Marked, above: list[str], edited: list[Step]) -> Names:
        """An edit right below another is for the same file."""
        if not part.steps or part.steps[0].path is not None:
            return Names()
        fence = self.outline.block_at(part.start)
        labels = file_names.labels_above(above) or self._unusual_path(above)
        if paths := file_names.agreed([fence.filename if fence else None, *labels]):
            return Names(paths)
        if len(paths := file_names.mentioned_above(above)) == 1:
            return Names(paths, mentioned=True)
        return (
            Names(file_names.agreed([edited[-1].path]), edited[-1].mentioned)
            if edited and not above
            else Names()
        )

    def _unusual_path(self, above: list[str], is_a_script: bool = False) -> tuple[str, ...]:
        """A file that is there may have any name, such as `My notes`; and a script needs no extension."""
        path = file_names.undecorated(above[-1][: file_names.LONGEST_LINE]) if above else ""
        return (path,) if self.exists(path) or (is_a_script and _SCRIPT_PATH.fullmatch(path)) else ()


def _whole_file(block: Block, names: Names, said: Prose) -> list[Step]:
    if not names.paths or is_only_about(path := names.paths[0], block, names.mentioned, said):
        return []
    text = block.text + "\n" if block.text.strip() else ""
    if (language := language_of_path(path)) and language.kind != "text":
        text = text[slipped_tag(text, language.name) :]
    return [Step("write", block.start, path, text, mentioned=names.mentioned, end=block.end)]


def _named(steps: list[Step], names: Names, end: int) -> list[Step]:
    if names.paths:
        steps = [replace(steps[0], path=names.paths[0], mentioned=names.mentioned), *steps[1:]]
    return [replace(step, end=end) for step in steps]


def lines_beside_edits(block: Block) -> list[str]:
    """The lines of a block that are neither an edit nor the name above one."""
    lines = [line for line in block.text.split("\n") if not _WRAPPER.fullmatch(line)]
    return [
        line
        for line, below in zip(lines, [*lines[1:], ""], strict=False)
        if MASK not in line and not (MASK in below and file_names.label_in(line))
    ]
