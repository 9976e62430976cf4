"""The project while one reply's steps are taken. Each file is looked up once, and nothing is written."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from unfence.checks.base import NOT_TEXT
from unfence.errors import TargetError
from unfence.files.draft import Draft
from unfence.files.formats.exact_diff import applied_exactly
from unfence.files.formats.lines import FENCE
from unfence.files.formats.search_replace import edit_between
from unfence.files.paths import checked_path
from unfence.files.refusal import Refusal
from unfence.files.steps import Edit, Step
from unfence.result import Repair

_PLUS = re.compile(r"\+(?![+\d-])")


class Workspace:
    def __init__(self, existing: Mapping[str, str], repairs: list[Repair]) -> None:
        self._existing, self.repairs = existing, repairs
        self.before: dict[str, str | None] = {}
        self._drafts: dict[str, Draft | None] = {}
        self.last_steps: dict[str, Step] = {}
        """For each file that the reply changes."""
        self._replacements: dict[str, dict[str, str]] = {}
        """The old and the new text of each edit so far."""

    def exists(self, written: str) -> bool:
        """Whether it was there before the reply, and can be edited."""
        with suppress(Refusal):
            return self._read(checked_path(written)) is not None
        return False

    def text_of(self, path: str) -> str | None:
        draft = self.draft_of(path)
        text = draft.text if draft else None
        if text and (found := NOT_TEXT.search(text)):
            raise Refusal(f"U+{ord(found[0]):04X} cannot stand in a text file")
        return text

    def __contains__(self, line: object) -> bool:
        """Whether a changed file has, or had, a line."""
        return any(line in draft for path in self.last_steps if (draft := self._drafts[path]))

    def _read(self, path: str) -> str | None:
        if path not in self.before:
            text = self._existing.get(path)
            if not isinstance(text, str | None):
                raise TargetError(f"Files takes the text of each file; {path} is {type(text).__name__}")
            if text and "\0" in text:
                raise Refusal(f"{path} is binary, or is not UTF-8 text")
            if text and "\r" in text and "\n" not in text:
                raise Refusal(f"{path} ends its lines with CR alone; save it with LF or CRLF")
            self.before[path] = text
        return self.before[path]

    def draft_of(self, path: str) -> Draft | None:
        if path not in self._drafts:
            text = self._read(path)
            self._drafts[path] = None if text is None else Draft(text)
        return self._drafts[path]

    def fits(self, path: str, edit: Edit) -> bool:
        """So does one that was made already: shown again, it must not go to the next file that it fits."""
        draft = self.draft_of(path)
        return "\n".join(edit.old) in self._replacements.get(path, ()) or bool(
            draft and draft.holds(edit.old)
        )

    def is_undone(self, path: str) -> bool:
        """For a file that ends up as it was: whether an edit had changed it."""
        return any(old != new for old, new in self._replacements.get(path, {}).items())

    def put(self, path: str, text: str | None, step: Step) -> None:
        self._read(path)
        self._drafts[path] = None if text is None else Draft(text)
        self.last_steps[path] = step

    def apply_exactly(self, path: str, step: Step) -> bool:
        """Whether its diff proves to be made from this very file. An edit by a model ends such proof."""
        draft = self.draft_of(path) if step.diff and path not in self._replacements else None
        if draft and (text := applied_exactly(step.diff, draft.text)) is not None:
            self.put(path, text, step)
            return True
        return False

    def edit(self, path: str, edit: Edit, step: Step) -> None:
        draft = self.draft_of(path)
        if not any(map(str.strip, edit.old)) and (draft is None or draft.is_blank):
            edit = replace(edit, old=[], new=edit.new_lines)
            draft = self._drafts[path] = draft or Draft("")
        if draft is None:
            raise Refusal("there is no such file; to make it, send the whole file")
        if self.last_steps.get(path, step) is not step:
            edit = replace(edit, line=None)  # It may count the lines before the earlier step, or after it.
        self.last_steps[path] = step
        edit = _without_fences(edit, draft)
        _refuse_stray_marks(path, edit, draft)
        self._record(path, edit)
        self.repairs += [Repair(name, edit.at) for name in (*edit.repairs, draft.apply(edit)) if name]

    def _record(self, path: str, edit: Edit) -> None:
        old, new = "\n".join(edit.old), "\n".join(edit.new_lines)
        earlier = self._replacements.setdefault(path, {})
        adds_twice = all(old != each and old in each for each in (earlier.get(old, old), new))
        if adds_twice and edit.line is None and not edit.under:
            raise Refusal(
                "lines are added twice at this place, perhaps as two versions; send one", "ambiguous"
            )
        earlier[old] = new


def _without_fences(edit: Edit, draft: Draft) -> Edit:
    """The old and the new text may each be in a fence, which the file does not have."""
    old = list(edit.old)
    if not (len(old) > 2 and _is_fenced(old)) or old[0].strip() in draft or old[-1].strip() in draft:
        return edit
    new = edit.new_lines
    unfenced = edit_between(edit.at, old[1:-1], new[1:-1] if _is_fenced(new) else new)
    return replace(unfenced, repairs=("fence_in_edit",))


def _refuse_stray_marks(path: str, edit: Edit, draft: Draft) -> None:
    """The signs of a diff, or a fence, that would be written into a file where they have no meaning."""
    added = [line for line in edit.new if isinstance(line, str) and line]
    if not added or path.endswith((".md", ".mdx", ".markdown", ".diff", ".patch")):
        return
    if all(map(_PLUS.match, added)) and not any(line[:1] == "+" for line in edit.old):
        raise Refusal("the new lines begin with +; write them as they are to stand in the file", "syntax")
    if edit.new[-1] == "```" and "```" not in draft:
        raise Refusal("the new lines have a fence; write them as they are to stand in the file", "syntax")


def _is_fenced(lines: list[str]) -> bool:
    return len(lines) > 1 and bool(FENCE.fullmatch(lines[0]) and FENCE.fullmatch(lines[-1]))
