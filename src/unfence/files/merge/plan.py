"""What a part changes in one parent: which entries it replaces, and after which it adds its own."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from unfence.files.merge.layout import Layout
from unfence.files.refusal import Refusal
from unfence.files.structure.entry import FileEntry, Structure
from unfence.files.text import words_of

# Losing `@login_required` or `export` breaks a program, and a part may leave them out only for short.
_PREFIX = re.compile(r"@|#\[|\[|export |pub\b")
# `{`; Python's colon; or the end of the line in Ruby, where the next one does not go on with the head.
_OPENS_A_BODY = re.compile(r"(?m)\s*+\{|:[ \t]*+(?:#|$|\.\.\.|pass)|\n(?![ \t]*+[):]|.*[,{]$)")
_PLAIN_NAME = re.compile(r"[\w$]+")


class Plan:
    def __init__(self, old: Structure, new: Structure, layout: Layout) -> None:
        self.old, self.new, self.layout = old, new, layout
        self.changed: set[str] = set()

    def merge(self, parent: FileEntry, entries: Sequence[FileEntry]) -> None:
        siblings = defaultdict(list)
        for sibling in parent.children:
            siblings[sibling.name or (self.old.squeezed(sibling),)].append(sibling)
        matches = {}
        for entry in entries:
            namesakes = siblings[entry.name or (self.new.squeezed(entry),)]
            if match := (self._join if entry.role == "import" else self._match)(entry, namesakes):
                matches[entry] = match
                if entry.name and entry.role != "import":
                    self._update(parent, match, entry)
            elif entry.role != "import":
                self._note(parent, entry)
        for index, added in self._additions(parent, entries, matches).items():
            self.layout.add(self.old, parent, index, self.new, added)

    def _match(self, entry: FileEntry, namesakes: list[FileEntry]) -> FileEntry | None:
        """The entry of the file that this is a version of. None if it is new."""
        label = self.new.label(entry)
        if not namesakes:
            if entry.name is None:
                raise Refusal(f"this has no name, so it cannot be merged; send an edit: {label}", "ambiguous")
            return None
        namesakes = [each for each in namesakes if each.role == entry.role] or namesakes  # Not C's prototype.
        overloads = entry.role == "function" and self.old.program and self.old.program.overloads
        if entry.name is None or (len(namesakes) == 1 and not overloads):
            return namesakes[0]
        same = [each for each in namesakes if words_of(each.parameters) == words_of(entry.parameters)]
        if len(same) != 1:
            message = f"it is not clear which {label} this replaces, or whether it is one more; send an edit"
            raise Refusal(message, "ambiguous")
        return same[0]

    def _update(self, parent: FileEntry, old: FileEntry, entry: FileEntry) -> None:
        if old.role == "group" and old.children and entry.role == "group":
            self._update_head(old, entry)
            self.merge(old, entry.children)
        elif old.children and self.new[entry].endswith(":"):
            return  # In YAML, a key that is shown without what it holds.
        elif self.old[old] != self.new[entry]:
            if _PREFIX.match(self.old[old]) and not _PREFIX.match(self.new[entry]):
                message = f"{entry.name} lacks what stands before its name in the file; send an edit"
                raise Refusal(message, "ambiguous")
            self._note(parent, entry)
            self.layout.replace(self.old, old, self.new, entry)
        self.layout.carry_comments(self.old, old, self.new, entry)

    def _update_head(self, old: FileEntry, entry: FileEntry) -> None:
        """A class's head that only lacks some words, such as its bases, is written short."""
        if self.old.program:
            was, now = _head(self.old, old), _head(self.new, entry)
            if not _words(self.new, now) <= _words(self.old, was):
                self._update(old, was, now)

    def _join(self, entry: FileEntry, imports: list[FileEntry]) -> FileEntry | None:
        """The import of the file that has, or now gets, all that this one names."""
        wanted = _words(self.new, entry)
        have = {self.old[child] for old in imports for child in old.children}
        missing = [child for child in entry.children if self.new[child] not in have]
        if holder := next((old for old in imports if wanted <= _words(self.old, old)), None):
            return holder
        if entry.children and not missing and len(imports) > 1:
            return imports[0]
        return next((old for old in imports if self._extend(old, entry, missing)), None)

    def _extend(self, old: FileEntry, entry: FileEntry, missing: list[FileEntry]) -> bool:
        """Adds names to an import that lists some, or replaces one that says less."""
        own, wanted = _words(self.old, old), _words(self.new, entry)
        is_a_list = old.children and (old.commas or self.old[old].endswith(")"))
        if is_a_list and missing and wanted - _words(self.new, *entry.children) <= own:
            self.layout.add(self.old, old, len(old.children), self.new, missing)
            return True
        if own <= wanted:
            self.layout.replace(self.old, old, self.new, entry)
        return own <= wanted

    def _note(self, parent: FileEntry, entry: FileEntry) -> None:
        overloads = self.old.program and self.old.program.overloads
        self.changed.add(f"{parent.name}.{entry.name}{entry.parameters if overloads else ''}")

    def _additions(
        self, parent: FileEntry, entries: Sequence[FileEntry], matches: dict[FileEntry, FileEntry]
    ) -> dict[int, list[FileEntry]]:
        """The new entries, by the number of old ones that will stand above them."""
        places = _Places(self.old, parent)
        below: dict[FileEntry, int | None] = {}
        following = None
        for entry in reversed(entries):
            below[entry] = following
            if entry in matches and self.old.program:
                following = places.index[matches[entry]]
        additions, least = defaultdict(list), 0
        for entry in entries:
            if entry not in matches:
                index = places.of(entry, self.new[entry], below[entry])
                if self.old.program and entry.role not in ("header", "import"):
                    index = least = max(index, least)
                additions[index].append(entry)
        return additions


class _Places:
    """Where a new entry goes among a parent's children, so that what it needs stands above it."""

    def __init__(self, file: Structure, parent: FileEntry) -> None:
        self.file, children = file, parent.children
        self.index = {child: number for number, child in enumerate(children)}
        self.after_name = {child.name: number for number, child in enumerate(children, 1)}
        self.after_role = {child.role: number for number, child in enumerate(children, 1)}
        is_leading = [not each.is_definition and not _is_a_statement(each) for each in children]
        self.after_values = [*is_leading, False].index(False)
        self.before_tables = [*(file[each].startswith("[") for each in children), True].index(True)
        self.after_headers = [*(each.role == "header" for each in children), False].index(False)

    def of(self, entry: FileEntry, text: str, before: int | None) -> int:
        """`before` is the place of the next entry of the part that the file has too."""
        if not self.file.program:
            return len(self.index) if text.startswith("[") else self.before_tables
        if entry.role == "header":
            return self.after_headers if text.startswith("from") else 0
        if entry.role == "import":
            return self.after_role.get("import", self.after_headers)
        if entry.is_definition:
            last = max(self.after_role.get("function", 0), self.after_role.get("group", 0), self.after_values)
            return last if before is None else before
        needed = max((self.after_name.get(word, 0) for word in words_of(text)), default=0)
        usual = len(self.index) if _is_a_statement(entry) else max(needed, self.after_values)
        return usual if before is None else min(usual, before)


def _words(file: Structure, *entries: FileEntry) -> set[str]:
    return {word for entry in entries for word in words_of(file[entry])}


def _is_a_statement(entry: FileEntry) -> bool:
    """Such as `module.exports = ...`, which has a name only so that it can be replaced."""
    return entry.role == "value" and not _PLAIN_NAME.fullmatch(entry.name or "")


def _head(file: Structure, group: FileEntry) -> FileEntry:
    """A class up to the `:` or `{` that opens its body."""
    text = file.text[group.start : group.children[0].start if group.children else group.end]
    named = max(text.find(f" {group.name}"), 0)
    opener = _OPENS_A_BODY.search(text, named)
    end = opener.start() if opener else len(text.rstrip())
    return FileEntry("value", group.name, group.start, group.start + end)
