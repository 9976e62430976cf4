"""The project while one reply's steps are taken. Each file is looked up once, and nothing is written."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice

from unfence.errors import TargetError
from unfence.files.draft import Draft
from unfence.files.formats.lines import FENCE
from unfence.files.formats.search_replace import edit_between
from unfence.files.paths import checked_path
from unfence.files.refusal import Refusal
from unfence.files.steps import Edit, Step
from unfence.result import Repair

_MOST_FILES_SEARCHED = 2000
_PLUS = re.compile(r"\+(?![+\d-])")
_NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")


class Workspace:
    def __init__(self, existing: Mapping[str, str], repairs: list[Repair]) -> None:
        self._existing, self._repairs = existing, repairs
        self.before: dict[str, str | None] = {}
        self._drafts: dict[str, Draft | None] = {}
        self.last_steps: dict[str, Step] = {}
        """For each file that the reply changes."""
        self._replacements: dict[str, dict[str, str]] = {}
        """The old and the new text of each edit so far."""

    @cached_property
    def _paths(self) -> list[str]:
        return list(islice(self._existing, _MOST_FILES_SEARCHED + 1))

    def exists(self, written: str) -> bool:
        """Whether it was there before the reply, and can be edited."""
        with suppress(Refusal):
            return self._read(checked_path(written)) is not None
        return False

    def text_of(self, path: str) -> str | None:
        draft = self.draft_of(path)
        text = draft.text if draft else None
        if text and (found := _NOT_TEXT.search(text)):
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

    def path_of(self, step: Step) -> str:
        if step.action == "edit" and step.path is None:
            return self._only_file_for(step.edits[0])
        if (
            step.mentioned
            and step.edits
            and step.edits[0].old
            and not self.draft_of(checked_path(step.path or ""))
        ):
            # Prose often gives a file's name without its folders.
            return self._only_file_for(step.edits[0], f"/{step.path}")
        if step.other_path and not self.exists(step.path or "") and self.exists(step.other_path):
            return checked_path(step.other_path)
        path = checked_path(step.path or "")
        if step.other_path and self.exists(step.other_path) and checked_path(step.other_path) != path:
            raise Refusal(f"this diff names both {path} and {step.other_path}; name one file", "ambiguous")
        return path

    def _only_file_for(self, edit: Edit, ending: str = "") -> str:
        every = list(dict.fromkeys([*self.last_steps, *self._paths]))
        if any(map(str.strip, edit.old)) and len(every) <= _MOST_FILES_SEARCHED:
            every = [path for path in every if path.endswith(ending)]
            paths = every if len(every) == 1 else list(islice(self._holding(edit, every), 2))
            if len(paths) == 1:
                self._repairs.append(Repair("inferred_file", edit.at))
                return checked_path(paths[0])
            if paths:
                raise Refusal(f"this edit fits both {paths[0]} and {paths[1]}; name its file", "ambiguous")
        if ending:
            raise Refusal(f"there is no such file as {ending[1:]}; write the whole path above the edit")
        raise Refusal("this edit names no file; write the path on the line above it", "ambiguous")

    def _holding(self, edit: Edit, paths: list[str]) -> Iterator[str]:
        clue = max(map(str.strip, edit.old), key=len)
        for path in paths:
            if "\n".join(edit.old) in self._replacements.get(path, ()):
                yield path  # An edit that is only shown again must not go to the next file that it fits.
            elif path in self._drafts or (self.exists(path) and clue in (self.before.get(path) or "")):
                if (draft := self.draft_of(path)) and draft.holds(edit.old):
                    yield path

    def namesake_of(self, path: str, text: str) -> str | None:
        """A file in some folder that has this name and much of this text, so that it may be the one meant."""
        lines = set(map(str.strip, text.split("\n"))) - {""}
        for other in self._paths:
            if other.endswith(f"/{path}") and self.exists(other):
                own = set(map(str.strip, (self.before.get(other) or "").split("\n"))) - {""}
                if own and len(own & lines) * 2 >= len(own):
                    return other
        return None

    def is_undone(self, path: str) -> bool:
        """For a file that ends up as it was: whether an edit had changed it."""
        return any(old != new for old, new in self._replacements.get(path, {}).items())

    def put(self, path: str, text: str | None, step: Step) -> None:
        self._read(path)
        self._drafts[path] = None if text is None else Draft(text)
        self.last_steps[path] = step

    def edit(self, path: str, edit: Edit, step: Step) -> None:
        draft = self.draft_of(path)
        if not any(map(str.strip, edit.old)) and (draft is None or draft.is_blank):
            edit = replace(edit, old=[], new=[line if isinstance(line, str) else "" for line in edit.new])
            draft = self._drafts[path] = draft or Draft("")
        if draft is None:
            raise Refusal("there is no such file; to make it, send the whole file")
        if path in self.last_steps and self.last_steps[path] is not step:
            edit = replace(edit, line=None)  # It may count the lines before the earlier step, or after it.
        self.last_steps[path] = step
        edit = _without_fences(edit, draft)
        old, new = "\n".join(edit.old), "\n".join(edit.new_lines)
        earlier = self._replacements.setdefault(path, {})
        was_added_to = earlier.get(old, old) != old and old in earlier[old]
        if was_added_to and old != new and old in new and edit.line is None and not edit.under:
            raise Refusal(
                "lines are added twice at this place, perhaps as two versions; send one", "ambiguous"
            )
        if _has_signs_of_a_diff(edit) and not path.endswith((".md", ".diff", ".patch")):
            raise Refusal("the new lines begin with +; write them as they are to stand in the file", "syntax")
        if _adds_a_stray_fence(edit, draft) and not path.endswith((".md", ".mdx", ".markdown")):
            raise Refusal("the new lines have a fence; write them as they are to stand in the file", "syntax")
        earlier[old] = new
        names = (*edit.repairs, draft.apply(edit))
        self._repairs += [Repair(name, edit.at) for name in names if name]


def _without_fences(edit: Edit, draft: Draft) -> Edit:
    """The old and the new text may each be in a fence, which the file does not have."""
    old = list(edit.old)
    if not (len(old) > 2 and _is_fenced(old)) or old[0].strip() in draft or old[-1].strip() in draft:
        return edit
    new = edit.new_lines
    unfenced = edit_between(edit.at, old[1:-1], new[1:-1] if _is_fenced(new) else new)
    return replace(unfenced, repairs=("fence_in_edit",))


def _has_signs_of_a_diff(edit: Edit) -> bool:
    added = [line for line in edit.new if isinstance(line, str) and line]
    return bool(added) and all(map(_PLUS.match, added)) and not any(line[:1] == "+" for line in edit.old)


def _adds_a_stray_fence(edit: Edit, draft: Draft) -> bool:
    last = edit.new[-1] if edit.new else ""
    return last == "```" and last not in draft


def _is_fenced(lines: list[str]) -> bool:
    return len(lines) > 1 and bool(FENCE.fullmatch(lines[0]) and FENCE.fullmatch(lines[-1]))
