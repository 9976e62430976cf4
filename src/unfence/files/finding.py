"""From a reply to its steps, in order.

Edits are found first and masked, since they may hold fences; then the fenced blocks. What looked like an
edit but stands inside a whole file is that file's text. Every block is used, passed over or refused.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from unfence.code.select.introductions import Introduction
from unfence.errors import Kind, Problem, ReplyError
from unfence.files.formats.marked import Marked, marked_parts
from unfence.files.steps import Step
from unfence.files.unnamed import is_only_about, looks_like_code, may_be_either, may_be_left_out
from unfence.languages import language_of_path, without_literals
from unfence.reply import file_names, phrases
from unfence.reply.fences import Block, fenced_blocks
from unfence.reply.info_string import slipped_tag
from unfence.reply.next_turn import next_turn
from unfence.reply.outline import Outline
from unfence.result import PassedOver, Repair, Span, Trail

_SCRIPT_PATH = re.compile(r"[a-z\d_.-]++(?>(?:/[\w.-]++)+)")
_CHANGED_LINE = re.compile(r"^[+-](?:[^\s+-]|[ \t]{2})", re.MULTILINE)
_BROKEN_MARKER = re.compile(r"^(?:[<> ]*+(?:SEARCH|REPLACE):?[ \r]*+$|<++ ?[A-Z]{0,5}\s*+\Z)", re.MULTILINE)
_MASK = "\x1a"
_UNREAD_TAG = re.compile(
    r"^[ \t]*+<(?:[\w-]++ [^<>\n]{0,200}?(?:path|file|filename)=[^<>\n]*+|\w*?path>[^<>\n]++</\w++)"
    rf"(?:(?<=/)>|>(?!(?:\s++|<[\w-]++>)*+(?:{_MASK}|```)))",
    re.MULTILINE | re.IGNORECASE,
)
_OPENS_AN_EDIT = re.compile(r"\s*+<(?:source|code|pre|diff|edit|patch)>\w*+\s*+")
_WRAPPER = re.compile(
    r"\s*+(?:Index: .*|={20,}|diff -.*|index \w.*"
    r"|(?:apply_patch|git apply|patch -p\d) <<.*|EOF|PATCH|</?[\w-]++>|\.\.\.)?\s*+"
)


@dataclass(frozen=True, slots=True)
class Found:
    steps: list[Step]
    unnamed: list[Block]
    """Code for which no file is named."""


def find_steps(outline: Outline, exists: Callable[[str], bool], trail: Trail) -> Found:
    return _Finder(outline, exists, trail).find()


class _Finder:
    def __init__(self, outline: Outline, exists: Callable[[str], bool], trail: Trail) -> None:
        self.outline, self.exists, self.trail = outline, exists, trail
        # The outline has put spaces for a BOM and a stop token, which would be taken for indent and text.
        text = "\n" + outline.text[1:] if outline.reply.startswith("\ufeff") else outline.text
        self.text = text if outline.reply.endswith(text[-1:]) else text.rstrip(" ")
        self.marked = list(marked_parts(self.text, outline.finished))
        self._mask()

    def _mask(self) -> None:
        pieces: list[str] = []
        position = 0
        for part in self.marked:
            masked_lines = (_MASK * len(line) for line in self.text[part.start : part.end].split("\n"))
            pieces += self.text[position : part.start], "\n".join(masked_lines)
            position = part.end
        self.masked = "".join([*pieces, self.text[position:]])
        self.starts = [part.start for part in self.marked]
        self.blocks = [
            each for each in fenced_blocks(self.masked) if not file_names.is_a_label(self.masked, each)
        ]

    def _within(self, block: Block) -> list[Marked]:
        return self.marked[bisect_left(self.starts, block.start) : bisect_right(self.starts, block.end)]

    def _with_text_before(self) -> Iterator[tuple[Block, str]]:
        end = 0
        for block in self.blocks:
            yield block, self.masked[end : block.start].rpartition(_MASK)[2]
            end = block.end

    def find(self) -> Found:
        quoted = {
            part.start
            for block, before in self._with_text_before()
            if self._within(block) and self._is_a_whole_file(block, before)
            for part in self._within(block)
        }
        if quoted:
            self.marked = [part for part in self.marked if part.start not in quoted]
            self._mask()
        self._refuse_if_cut()
        self._refuse_in_prose(_CHANGED_LINE, "diff", "this changed line stands outside every hunk")
        self._refuse_in_prose(_BROKEN_MARKER, "search", "this seems to belong to an edit that is not whole")
        self._refuse_in_prose(_UNREAD_TAG, None, "this tag is not understood; send a block or an edit")
        last = 0
        taken: list[Block | Marked] = [*self.blocks, *self.marked]
        for start, end in sorted((each.start, each.end) for each in taken):
            self._refuse_unfenced_files(last, self.masked[last:start])
            last = max(last, end)
        self._refuse_unfenced_files(last, self.masked[last:])
        steps: list[Step] = []
        unnamed = []
        depths: dict[str, int] = {}
        fence_names: dict[int, str | None] = {}
        for block, before in self._with_text_before():
            if steps and steps[-1].end == block.start - len(before):
                self._refuse_if_closed_early(steps[-1], before, block)
            if parts := self._within(block):
                self._refuse_loose_lines(block)
                fence_names |= {part.start: block.filename for part in parts}
            elif step := self._whole_file(block, before):
                steps.append(step)
            elif may_be_left_out(block, self._introduction(block)) and not _is_like_a_diff(block):
                span = Span(block.start, block.end)
                self.trail.passed_over.append(PassedOver(span, "commands or output", "not_code"))
                depths |= file_names.depths_in_tree(block.text)
            else:
                unnamed.append(block)
        steps += self._named_edits(fence_names)
        steps.sort(key=lambda step: step.at)
        if steps:
            self.trail.span = Span(steps[0].at, steps[-1].end)
            self._refuse_if_denied(steps)
            self._refuse_if_drawn_apart(steps, depths)
        return Found(steps, unnamed)

    def _refuse_if_drawn_apart(self, steps: list[Step], depths: dict[str, int]) -> None:
        """Files with bare names would be side by side, where the reply's own tree has them in folders."""
        drawn = [(depths[step.path], step) for step in steps if step.path and step.path in depths]
        top = min((depth for depth, _ in drawn), default=0)
        for depth, step in drawn:
            if depth > top and not self.exists(step.path or ""):
                message = f"the tree shows {step.path} in a folder; write the whole path"
                raise self._error("ambiguous", step.at, message)

    def _refuse_if_denied(self, steps: list[Step]) -> None:
        """The prose may say that a change is an alternative, is not to be made, or was a mistake."""
        turn = next_turn(self.masked, (Span(step.at, step.end) for step in steps))
        if turn is not None and turn < steps[-1].at:
            raise self._error("ambiguous", turn, "this begins a turn of the user; send only your answer")
        for earlier, step in zip([None, *steps], steps, strict=False):
            said = Introduction(self.masked, 0, step.at)
            if step.action == "write" and step.mentioned and said.warns and not said.says("save"):
                raise self._error("ambiguous", step.at, "this is said to be wrong; send only what is wanted")
            if earlier and step.edits and earlier.path == step.path:
                lines = file_names.prose_lines(self.masked[earlier.end : step.at])
                if any(phrases.pattern("alternative").match(line.lstrip("#*_ ")) for line in lines):
                    raise self._error("ambiguous", step.at, "this seems to be an alternative; send one")
        for line in file_names.prose_lines(self.masked[steps[-1].end :]):
            if "`" in line and phrases.pattern("second_thought").match(line.lstrip("*_> ")):
                at = self.masked.find(line, steps[-1].end)
                raise self._error("ambiguous", at, "this may correct the code; send the code as it should be")

    def _introduction(self, block: Block) -> Introduction:
        return Introduction(self.masked, 0, block.start)

    def _error(self, kind: Kind, offset: int, message: str) -> ReplyError:
        return ReplyError(kind, [Problem.at(self.outline.reply, offset, message)])

    def _refuse_if_cut(self) -> None:
        end = len(self.text.rstrip())
        if self.outline.cut:
            raise self._error("truncated", end, "the reply was cut off, so changes may be missing")
        for part in self.marked:
            if part.fault:
                raise self._error(part.fault.kind, part.start, str(part.fault))
        if self.blocks and not self.blocks[-1].closed:
            if not self.outline.finished:
                raise self._error("truncated", end, "the code block is never closed")
            self.trail.repairs.append(Repair("unclosed_fence", self.blocks[-1].end))
        last = self.marked[-1] if self.marked else None
        if self.outline.unknown_ending and last and last.format == "diff" and last.end >= end:
            raise self._error("truncated", end, "the reply ended for an unknown reason, perhaps early")

    def _refuse_in_prose(self, lines: re.Pattern[str], form: str | None, message: str) -> None:
        """A change that was not recognised would be lost. With a `form`, looks after an edit in that form."""
        starts = [block.start for block in self.blocks]
        ends = (part.end for part in self.marked if part.format.endswith(form)) if form else iter([0])
        first = next(ends, len(self.masked))
        for line in lines.finditer(self.masked, first):
            index = bisect_right(starts, line.start()) - 1
            if index < 0 or self.blocks[index].end < line.start():
                raise self._error("ambiguous", line.start(), message)

    def _refuse_if_closed_early(self, file: Step, between: str, following: Block) -> None:
        """In a page of Markdown, a bare fence with a line right below it may open the page's own code."""
        below = between.split("\n", 3)[2:3]
        is_markdown = (file.path or "").lower().endswith((".md", ".mdx", ".markdown"))
        if is_markdown and following.language is None and below and below[0].strip():
            if not file_names.label_in(below[0]) and "````" not in between[:8]:
                message = f"it is not clear where {file.path} ends; put it between lines of four backticks"
                raise self._error("ambiguous", file.end, message)

    def _refuse_unfenced_files(self, offset: int, prose: str) -> None:
        """A name that no block follows: its code has no fence, or the reply ends there."""
        label = None
        for line in prose.split("\n"):
            is_code = label and looks_like_code(line) and not _OPENS_AN_EDIT.fullmatch(line)
            if is_code and not file_names.label_in(line):
                raise self._error("ambiguous", offset, f"the code of {label} must stand between ``` lines")
            if line.strip():
                label = None if line.lstrip().startswith(("- ", "* ")) else file_names.label_in(line)
            offset += len(line) + 1
        is_at_the_end = offset > len(self.masked) and not self.outline.finished
        if label and is_at_the_end and label not in self.text[: -len(prose)] and (self.blocks or self.marked):
            raise self._error(
                "truncated", len(self.text.rstrip()), f"the reply ends before the text of {label}"
            )

    def _is_a_whole_file(self, block: Block, before: str) -> bool:
        """Whether the edits in a block are only text: in a string, or in a page about edits."""
        names = file_names.names_of(block, before)
        if len(names.paths) != 1:
            return False
        language = language_of_path(names.paths[0])
        if language and language.name == "diff":
            return not names.mentioned and not self.exists(names.paths[0])
        if all(part.format == "tag" for part in self._within(block)):
            return not names.mentioned or bool(_loose_lines(block))
        if block.language == "diff" or not _loose_lines(block):
            return False
        if language and language.literals:
            return _MASK not in without_literals(block.text, language.name)
        return "```" in block.text or not (self.exists(names.paths[0]) or block.text.startswith(_MASK))

    def _refuse_loose_lines(self, block: Block) -> None:
        if loose := _loose_lines(block):
            message = (
                "this line stands beside an edit, and is no part of it; send a whole file, or only edits"
            )
            raise self._error("ambiguous", max(self.masked.find(loose[0], block.start), block.start), message)

    def _whole_file(self, block: Block, before: str) -> Step | None:
        names = file_names.names_of(block, before)
        lines = file_names.prose_lines(before)
        if not names.paths and (path := self._unusual_path(lines, is_a_script=block.text.startswith("#!"))):
            names = file_names.Names((path,))
        if len(names.paths) > 1:
            raise self._two_names(block.start, names.paths)
        said = self._introduction(block)
        if names.mentioned and may_be_either(names.paths[0], block, lines[-1], said):
            message = f"this block may or may not be {names.paths[0]}; write a file's path alone above it"
            raise self._error("ambiguous", block.start, message)
        if not names.paths or is_only_about(names.paths[0], block, names.mentioned, said):
            return None
        if (folder := file_names.folder_beside(names.paths[0], lines)) and not self.exists(names.paths[0]):
            raise self._two_names(block.start, (names.paths[0], f"{folder}/{names.paths[0]}"))
        if _is_like_a_diff(block) and not names.paths[0].endswith((".diff", ".patch")):
            raise self._error("syntax", block.start, "a diff needs an @@ line, then lines with + or -")
        fence_line = before.rpartition("\n")[2]
        if "```" in fence_line and names.paths[0].rpartition("/")[2] in block.text.partition("\n")[0]:
            raise self._error("ambiguous", block.start, "write only the language after the opening ```")
        self._refuse_if_blanked(block.start, block.end)
        text = block.text + "\n" if block.text.strip() else ""
        if (language := language_of_path(names.paths[0])) and language.kind != "text":
            text = text[slipped_tag(text, language.name) :]
        return Step("write", block.start, names.paths[0], text, mentioned=names.mentioned, end=block.end)

    def _unusual_path(self, lines: list[str], *, is_a_script: bool = False) -> str | None:
        """A file that is there may have any name, such as `My notes`; and a script needs no extension."""
        path = file_names.undecorated(lines[-1][: file_names.LONGEST_LINE]) if lines else ""
        return path if self.exists(path) or (is_a_script and _SCRIPT_PATH.fullmatch(path)) else None

    def _two_names(self, offset: int, paths: tuple[str, ...]) -> ReplyError:
        message = f"this block is named both {paths[0]} and {paths[1]}; give each file a block of its own"
        return self._error("ambiguous", offset, message)

    def _refuse_if_blanked(self, start: int, end: int) -> None:
        if self.text[start:end].strip() not in self.outline.reply[start:end]:
            raise self._error(
                "ambiguous", start, "this holds a marker of reasoning; put it between ``` lines"
            )

    def _named_edits(self, fence_names: dict[int, str | None]) -> list[Step]:
        steps: list[Step] = []
        ends = [0, *sorted([block.end for block in self.blocks] + [part.end for part in self.marked])]
        previous_end = 0
        for part in self.marked:
            self._refuse_if_blanked(part.start, part.end)
            first, *others = part.steps
            if first.path is None:
                since = ends[bisect_right(ends, part.start) - 1]
                lines = file_names.prose_lines(self.masked[since : part.start])
                labels = file_names.labels_above(lines) or [self._unusual_path(lines) or ""]
                paths = file_names.agreed([fence_names.get(part.start), *labels])
                mentioned = file_names.mentioned_above(lines)
                if len(paths) > 1:
                    raise self._two_names(part.start, paths)
                if paths:
                    first = replace(first, path=paths[0])
                elif len(mentioned) == 1:
                    first = replace(first, path=mentioned[0], mentioned=True)
                elif steps and not file_names.prose_lines(self.masked[previous_end : part.start]):
                    first = replace(first, path=steps[-1].path, mentioned=steps[-1].mentioned)
            steps += [replace(step, end=min(part.end, len(self.text))) for step in (first, *others)]
            previous_end = part.end
        return steps


def _is_like_a_diff(block: Block) -> bool:
    signs = {line[:1] for line in block.text.split("\n")}
    return block.language == "diff" or ("+" in signs and signs <= {"+", "-", " ", ""})


def _loose_lines(block: Block) -> list[str]:
    """The lines of a block that are neither an edit nor the name above one."""
    lines = [line for line in block.text.split("\n") if not _WRAPPER.fullmatch(line)]
    return [
        line
        for line, below in zip(lines, [*lines[1:], ""], strict=False)
        if _MASK not in line and not (_MASK in below and file_names.label_in(line))
    ]
