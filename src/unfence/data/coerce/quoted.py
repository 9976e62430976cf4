"""`Quoted`: a value that does not stand in the source is a problem, or null if the user chose that.

This runs on the fitted value, before the validator chooses among a union's members. So a value must be
quoted if any member that could take it says so.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from typing import Any

from unfence.data.coerce.scalars import fits, is_number, readings
from unfence.data.coerce.unions import possible_members
from unfence.data.values import show
from unfence.errors import Path, Problem, TargetError
from unfence.evidence import NEEDS_SOURCE
from unfence.evidence.source import source_of
from unfence.schema.shape import Shape

_LEFT_OUT: Any = object()


class QuoteCheck:
    def __init__(self, source: str | None) -> None:
        if source is None:
            raise TargetError(NEEDS_SOURCE)
        self._source = source_of(source)
        self.problems: list[Problem] = []
        self.nulled: list[Path] = []

    def checked(self, value: Any, given: Iterable[Shape], path: Path) -> Any:
        """A copy of `value`, which has one of the `given` shapes, with null where the user chose that."""
        shapes = list(dict.fromkeys(each for shape in given for each in shape.alternatives))
        if not any(shape.holds_quoted for shape in shapes):
            return value
        if isinstance(value, dict):
            return self._object(value, shapes, path)
        if isinstance(value, list):
            return [
                self.checked(item, _shapes_of_item(index, shapes), (*path, index))
                for index, item in enumerate(value)
            ]
        return self._scalar(value, shapes, path) if isinstance(value, str) or is_number(value) else value

    def _object(self, value: dict[str, Any], shapes: list[Shape], path: Path) -> dict[str, Any]:
        members = possible_members(value, [shape for shape in shapes if shape.kind == "object"])
        held = {}
        for key, item in value.items():
            # The flat form's validator would take a nested object, whose values no shape here leads to.
            faults = (each.fault_of_key(key) for each in members if key not in each.by_key)
            self.problems += [Problem(fault, (*path, key)) for fault in faults if fault]
            held[key] = self.checked(item, _shapes_at(key, value, members), (*path, key))
        return {key: item for key, item in held.items() if item is not _LEFT_OUT}

    def _scalar(self, value: str | float, shapes: list[Shape], path: Path) -> Any:
        fitting = [shape for shape in shapes if fits(value, shape)] or shapes
        marked = [shape for shape in fitting if shape.quoted]
        is_an_option = any(fits(value, shape) for shape in shapes if shape.kind == "enum")
        if not marked or is_an_option or self._has(value, marked[0]):
            return value
        nullable = any(shape.kind == "null" for shape in shapes)
        if all(shape.quoted and shape.quoted.or_null for shape in marked):
            self.nulled.append(path)
            return None if nullable else _LEFT_OUT
        rule = "must be copied exactly from the given text"
        if nullable:
            key = f"{show(path[-1])}: " if path and isinstance(path[-1], str) else ""
            rule = f"not in the given text; unless you can copy it from there, write {key}null"
        self.problems.append(replace(Problem.breaking(rule, show(value), path), invented=True))
        return value

    def _has(self, value: str | float, shape: Shape) -> bool:
        """Where the user has said how the source writes dates or numbers, only that reading counts."""
        if not (shape.date_order or shape.decimal_mark):
            return self._source.find(value) is not None
        stated = (readings(self._source.text[slice(*each)], shape) for each in self._source.places(value))
        return any(not found or any(_agrees(value, each, shape) for each in found) for found in stated)


def _agrees(value: str | float, reading: str, shape: Shape) -> bool:
    if shape.kind == "time":
        return str(value).startswith(reading)
    return not fits(value, shape) or abs(Decimal(str(value))) == abs(Decimal(reading))


def _shapes_of_item(index: int, shapes: list[Shape]) -> Iterable[Shape]:
    """The user's code may make one string of a list."""
    return (item for shape in shapes if (item := shape.item(index) or (shape if shape.custom else None)))


def _shapes_at(key: str, value: dict[str, Any], members: list[Shape]) -> Iterable[Shape]:
    for member in members:
        if own := member.by_key.get(key):
            yield own.shape
        elif member.values:
            yield member.values
        elif member.custom:  # The user's code may move it to any field that is not given.
            yield from (each.shape for each in member.fields if value.keys().isdisjoint(each.keys))
