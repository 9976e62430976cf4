"""Where a part belongs. A method or a key may come without the class or the keys above it."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property

from unfence.files.merge.layout import indent_of
from unfence.files.refusal import Refusal
from unfence.files.structure.entry import FileEntry, Structure

_OF_A_METHOD = re.compile(r"\(?\s*+&?(?:mut )?(?:self|cls)\b")
_MODIFIER = re.compile(r"^(?:public|private|protected|override) |^@staticmethod", re.MULTILINE)
_LOCAL = re.compile(r"(?m)^[ \t]++(?:(?:const|let|var|val) )?([\w$]++)(?:: [^=\n]*+)? *+:?=(?!=)")
# In these, a method looks like any function.
_WITH_PLAIN_METHODS = ("java", "csharp", "kotlin", "ruby", "solidity")


def by_parent(old: Structure, new: Structure, is_wrapped: bool) -> dict[FileEntry, list[FileEntry]]:
    """The part's own entries, under the entry of the file that each goes into."""
    search = _ParentSearch(old, new, is_wrapped)
    grouped = defaultdict(list)
    for entry in new.root.children:
        grouped[search.parent_of(entry)].append(entry)
    return grouped


class _ParentSearch:
    def __init__(self, old: Structure, new: Structure, is_wrapped: bool) -> None:
        self.old, self.new, self.is_wrapped = old, new, is_wrapped
        self.namesakes: defaultdict[str | None, list[tuple[FileEntry, FileEntry]]] = defaultdict(list)
        """Each entry of the file with its parent, by name."""
        for parent in old.root.walk():
            for child in parent.children:
                self.namesakes[child.name].append((parent, child))
        self.at_the_top = {entry.name for entry in old.root.children if entry.name and entry.role != "header"}
        self.shows_the_top = any(entry.name in self.at_the_top for entry in new.root.children)

    def parent_of(self, entry: FileEntry) -> FileEntry:
        if entry.role in ("import", "header") and not self.is_wrapped:
            return self.old.root
        if self._is_a_member(entry):
            return self._only(self._holders(entry) or self._holders_of_the_others, entry)
        if entry.name is None or entry.name in self.at_the_top:
            return self.old.root
        return self._only(self._holders_of_its_head(entry) or self._top_unless_inner(entry), entry)

    def _holders_of_its_head(self, entry: FileEntry) -> list[FileEntry]:
        head = self.new[entry].partition("\n")[0]
        inner = self.namesakes[entry.name] if self.old.program else []
        return [parent for parent, each in inner if self.old[each].partition("\n")[0] == head]

    def _top_unless_inner(self, entry: FileEntry) -> list[FileEntry]:
        """A name that the file has further in, or a key beside only tables, may not be meant for the top."""
        is_local = entry.role == "value" and (entry.name in self._local_names or self._has_only_tables)
        is_inner = self.namesakes[entry.name] or is_local
        return [] if is_inner and not self._is_surely_at_the_top else [self.old.root]

    def _is_a_member(self, entry: FileEntry) -> bool:
        is_indented = not self.new.root.commas and bool(indent_of(self.new.text, entry.start))
        is_set_in = self.is_wrapped or is_indented
        if not self.old.program:
            return is_set_in and not self.shows_the_top
        if entry.role == "function" and (_OF_A_METHOD.match(entry.parameters) or self._has_only_methods):
            return True
        is_marked = entry.role != "group" and _MODIFIER.search(self.new[entry][:200])
        return self.is_wrapped or (bool(is_set_in or is_marked) and entry.name not in self.at_the_top)

    @cached_property
    def _is_surely_at_the_top(self) -> bool:
        return self.shows_the_top and (not self.old.program or len(self.new.root.children) > 1)

    @cached_property
    def _has_only_methods(self) -> bool:
        language = self.old.program and self.old.program.name
        roles = {entry.role for entry in self.old.root.children}
        return language in _WITH_PLAIN_METHODS and "function" not in roles

    @cached_property
    def _has_only_tables(self) -> bool:
        first = next(iter(self.old.root.children), None)
        return first is not None and first.role == "group" and (first.name or "").startswith("[")

    @cached_property
    def _local_names(self) -> set[str]:
        return set(_LOCAL.findall(self.old.text)) if self.old.program else set()

    def _holders(self, entry: FileEntry) -> list[FileEntry]:
        namesakes = self.namesakes[entry.name] if entry.name else []
        return list({parent: None for parent, _ in namesakes if parent is not self.old.root})

    @cached_property
    def _holders_of_the_others(self) -> list[FileEntry]:
        """A new member goes where the part's other members are, or else into the file's only class."""
        holders = {parent: None for entry in self.new.root.children for parent in self._holders(entry)}
        if holders or not self.old.program:
            return list(holders)
        parent = self.old.root  # Through any namespaces.
        while len(groups := [child for child in parent.children if child.role == "group"]) == 1:
            parent = groups[0]
            if any(child.role == "function" for child in parent.children):
                break
        return [] if parent is self.old.root or not parent.children else [parent]

    def _only(self, parents: list[FileEntry], entry: FileEntry) -> FileEntry:
        if len(parents) != 1:
            advice = "show the class or the keys above it, or send an edit"
            raise Refusal(f"it is not clear where {self.new.label(entry)} belongs; {advice}", "ambiguous")
        return parents[0]
