"""A part of a reply that may be the answer."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from unfence.data.syntax.faults import Unreadable
from unfence.data.syntax.place import Place
from unfence.data.syntax.tokens import INVISIBLE
from unfence.result import Repair, Span

_LINE_START = re.compile(rf"(?:\A|\n|```[\w-]*+|<\w++>)(?>(?:[^\S\n]|[{INVISIBLE}])*)\Z")
_KEY = re.compile(r"[\"'{\s](\w[\w -]{0,80}?)(?=\\?[\"']?\s?[:=])")
LOOK_BACK = 200


@dataclass(slots=True)
class Candidate:
    span: Span
    value: Any
    """Of a broken one, the part that was read."""
    place: Place
    repairs: list[Repair] = field(default_factory=list)
    fault: Unreadable | None = None
    stands_alone: bool = True
    """It is fenced or has its own lines."""
    labelled: bool = False
    """It follows a colon and ends its line."""
    like_prose: bool = False
    """`[1]` or `[]` in a sentence. It is never the answer, but it may contradict one."""
    in_aside: bool = False
    """It stands in an element or a record that is not the answer. It too may only contradict an answer."""
    open_ended: bool = False
    """No mark of its own shows where it ends."""

    def keys_in(self, text: str) -> list[str]:
        """What looks like a key in its text, for one that could not be read."""
        return _KEY.findall(text, *self.span)

    @property
    def is_run(self) -> bool:
        return bool(self.repairs) and self.repairs[0].name == "run_of_items"


def starts_line(text: str, pos: int) -> bool:
    """Whether only space, a fence or a tag stands before `pos` on its line."""
    line = text[max(0, pos - LOOK_BACK) : pos].rpartition("\n")[2]
    return not line.strip() or _LINE_START.search(line) is not None
