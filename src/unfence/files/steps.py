"""What a reply asks for, whatever the format. `at` is an offset in the reply."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Edit:
    at: int
    old: Sequence[str]
    new: Sequence[str | int]
    """A number stands for that one of the old lines, which is kept as the file has it."""
    line: int | None = None
    """Where the reply says that the old lines begin."""
    under: Sequence[str] = ()
    """Lines that stand above the place, such as the heads of a class and of its method."""
    at_end: bool = False
    in_order: bool = False
    """It stands below the edit before it."""
    times: int = 1
    """How many edits in such an order, from this one on, have this old text."""
    final_newline: bool | None = None
    repairs: Sequence[str] = ()

    @property
    def new_lines(self) -> list[str]:
        return [line if isinstance(line, str) else self.old[line] for line in self.new]


@dataclass(frozen=True, slots=True)
class Step:
    """`write` gives a whole file; `create` does so for one that must be new."""

    action: Literal["write", "create", "edit", "delete"]
    at: int
    path: str | None
    text: str = ""
    edits: Sequence[Edit] = ()
    other_path: str | None = None
    """The second name in a diff's header, which is often only `after.c` beside `before.c`."""
    moves_to: str | None = None
    mentioned: bool = False
    """The path was only mentioned in the prose."""
    end: int = 0
    diff: str = ""
    """As it is written, with its own line ends."""
    repairs: Sequence[str] = ()
