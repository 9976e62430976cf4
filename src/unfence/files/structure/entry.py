"""An entry of a file, and a file as its entries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from unfence.languages import Language


@dataclass(frozen=True, slots=True, eq=False)
class FileEntry:
    role: Literal["header", "import", "value", "function", "group"]
    """A group is a class, a mapping or a table. A header stands above the imports, as a docstring does."""
    name: str | None
    """None for a statement, or an item of a list."""
    start: int
    end: int
    """With its decorators, and without the comments around it."""
    children: Sequence[FileEntry] = ()
    commas: bool = False
    """There are commas between its children."""
    parameters: str = ""
    """They tell overloaded functions apart."""

    @property
    def is_definition(self) -> bool:
        return self.role in ("function", "group")

    def walk(self) -> Iterator[FileEntry]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True, slots=True)
class Structure:
    text: str
    root: FileEntry
    program: Language | None
    """Its language, if it is no file of settings."""

    def __getitem__(self, entry: FileEntry) -> str:
        return self.text[entry.start : entry.end]

    def squeezed(self, entry: FileEntry) -> str:
        """Its text, less what two copies of it may differ in."""
        return "".join(self[entry].split()).replace("'", '"').rstrip(";")

    def label(self, entry: FileEntry) -> str:
        return entry.name or self[entry].partition("\n")[0][:60]
