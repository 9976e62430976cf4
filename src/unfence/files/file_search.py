"""Which file a step is for, where its path is missing, lacks its folders or is one of two."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice

from unfence.files.paths import checked_path
from unfence.files.refusal import Refusal
from unfence.files.steps import Edit, Step
from unfence.files.text import lines_of
from unfence.files.workspace import Workspace
from unfence.result import Repair

_MOST_FILES = 2000


class FileSearch:
    """Each file is searched once, for the old lines of all the edits."""

    def __init__(self, existing: Mapping[str, str], workspace: Workspace, steps: Iterable[Step]) -> None:
        self._existing, self._workspace = existing, workspace
        pathless = (step.edits[0] for step in steps if step.edits and (step.path is None or step.mentioned))
        self._old_lines = {line.strip() for edit in pathless for line in edit.old}
        self._holders: defaultdict[str, dict[str, None]] = defaultdict(dict)
        """The files that have, or had, each of those lines."""
        self._has_searched = False

    @cached_property
    def _paths(self) -> list[str]:
        return list(islice(self._existing, _MOST_FILES + 1))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._paths:
            paths[path.rpartition("/")[2]].append(path)
        return paths

    def note(self, path: str, text: str) -> None:
        """The file has these lines."""
        for line in self._old_lines.intersection(lines_of(text.removeprefix("\ufeff"))):
            self._holders[line][path] = None

    def path_of(self, step: Step) -> str:
        if step.action == "edit" and step.path is None:
            return self._only_file_for(step.edits[0])
        if step.other_path and self._workspace.exists(step.other_path):
            return self._second_name(step.path or "", checked_path(step.other_path))
        path = checked_path(step.path or "")
        may_lack_folders = step.mentioned and step.edits and step.edits[0].old
        if may_lack_folders and not self._workspace.draft_of(path):
            return self._only_file_for(step.edits[0], f"/{path}")
        return path

    def _second_name(self, first: str, second: str) -> str:
        if self._workspace.exists(first) and checked_path(first) != second:
            raise Refusal(f"this diff names both {first} and {second}; name one file", "ambiguous")
        return second

    def _only_file_for(self, edit: Edit, ending: str = "") -> str:
        if any(map(str.strip, edit.old)) and len(self._paths) <= _MOST_FILES:
            paths = list(islice(self._holding(edit, ending), 2))
            if len(paths) > 1:
                raise Refusal(f"this edit fits both {paths[0]} and {paths[1]}; name its file", "ambiguous")
            # If only one file can be meant, the model learns more from its nearest lines.
            paths = paths or [
                path for path in {*self._paths, *self._workspace.last_steps} if path.endswith(ending)
            ]
            if len(paths) == 1:
                self._workspace.repairs.append(Repair("inferred_file", edit.at))
                return checked_path(paths[0])
        if ending:
            raise Refusal(f"there is no such file as {ending[1:]}; write the whole path above the edit")
        raise Refusal("this edit names no file; write the path on the line above it", "ambiguous")

    def _holding(self, edit: Edit, ending: str) -> Iterator[str]:
        for path in () if self._has_searched else filter(self._workspace.exists, self._paths):
            self.note(checked_path(path), self._workspace.before[checked_path(path)] or "")
        self._has_searched = True
        rarest = min((self._holders[line.strip()] for line in edit.old if line.strip()), key=len)
        return (path for path in rarest if path.endswith(ending) and self._workspace.fits(path, edit))

    def namesake_of(self, path: str, text: str) -> str | None:
        """A file in some folder that has this name and much of this text, so that it may be the one meant."""
        for other in self._by_name.get(path.rpartition("/")[2], ()):
            if other.endswith(f"/{path}") and self._workspace.exists(other):
                own = set(lines_of(self._workspace.before.get(other) or ""))
                if own and len(own.intersection(lines_of(text))) * 2 >= len(own):
                    return other
        return None
