"""What fitting a value gives."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from unfence.data.coerce.scalars import readings
from unfence.data.syntax.place import Place
from unfence.data.values import show
from unfence.errors import Path, Problem
from unfence.result import Repair
from unfence.schema.shape import Shape


@dataclass(slots=True)
class Fitted:
    value: Any = None
    repairs: list[Repair] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    unchecked: list[Problem] = field(default_factory=list)
    moves: list[tuple[Path, Place]] = field(default_factory=list)
    """The parts whose path is not the one that they have in the reply."""
    ambiguous: bool = False
    suspect_key: bool = False
    """An unknown key seems to hold a field."""
    unions: list[Path] = field(default_factory=list)
    """Where no member fitted. The closest one's problems are listed, and the others' would be noise."""
    not_latex: list[range] = field(default_factory=list)
    """Strings that were read again as code."""
    tied: dict[Shape, Any] = field(default_factory=dict)
    """The members that fit this very value alike, each with what it makes of it."""
    named_items: list[tuple[int, Any, list[Any]]] = field(default_factory=list)
    """Ties that a wrapper's name settled in a root list: the index, the right item, and all that tied."""

    def take(self, part: Fitted) -> Any:
        """Adds what was found in a part of the value, and returns that part."""
        self.repairs += part.repairs
        self.problems += part.problems
        self.unchecked += part.unchecked
        self.moves += part.moves
        self.unions += part.unions
        self.not_latex += part.not_latex
        self.named_items += part.named_items
        self.ambiguous |= part.ambiguous
        self.suspect_key |= part.suspect_key
        return part.value


def two_readings(value: float, spelt: str, path: Path) -> Fitted:
    """`1.250` as a JSON number, in a text where a point parts thousands."""
    other = int(value) if value.is_integer() else f'"{spelt.replace(".", ",")}" for a fraction'
    rule = f"write {spelt.replace('.', '')} for thousands, or {other}"
    return Fitted(value, problems=[Problem.breaking(rule, spelt, path)], ambiguous=True)


def misfit(value: Any, shape: Shape, path: Path) -> Problem:
    verb = "use" if "enum" in shape.kinds else "expected"
    rule = f"{verb} {shape.wanted}"
    if len(found := readings(value, shape.alternatives[0] if shape.alternatives else shape)) > 1:
        rule = f"may mean {' or '.join(found)}; {rule}"
    return Problem.breaking(rule, show(value), path)
