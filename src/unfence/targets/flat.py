"""Reading a reply in the flat form as the user's nested type.

The reply goes the usual way, once: it is fitted to the flat shape, so that repairs and problems have the
names that the model was shown, and decoded only on its way into the target's own validator.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from unfence.data.coerce.coercer import Coercer
from unfence.data.coerce.fit import Fitter
from unfence.data.coerce.locate import locate
from unfence.data.coerce.validate import Invalid, Validator
from unfence.data.reader import DataReader
from unfence.data.syntax.place import Place
from unfence.errors import Path, Problem
from unfence.options import Reading
from unfence.reply.scan import Scan
from unfence.result import Locate, Located, Trail
from unfence.schema import flat_layout
from unfence.schema.flat_shape import FlatShape, flat_shape
from unfence.schema.flatten import Flat, flatten
from unfence.schema.nodes import without_marks
from unfence.schema.shape import Shape
from unfence.targets.data import DataTarget


def flat_target(nested: DataTarget) -> DataTarget:
    flat = flatten(nested.given)
    if not flat_layout.changes_values(flat.layout):
        return nested
    reader = DataReader(
        Coercer(_FlatValidator(nested.reader.validator, flat), nested.reader.coercer.gate_code, _FlatFitter)
    )
    return _FlatTarget(nested.given, reader, flat)


class _FlatTarget(DataTarget):
    def __init__(self, given: Any, reader: DataReader, flat: Flat) -> None:
        super().__init__(given, reader)
        self.schema = without_marks(flat.schema)
        self._layout = flat.layout

    def read(self, scan: Scan, reading: Reading, trail: Trail) -> Any:
        try:
            value = super().read(scan, reading, trail)
        finally:
            in_flat_form, trail.locate = trail.locate, None
        trail.locate = in_flat_form and partial(_locate_nested, self._layout, in_flat_form)
        return value


def _locate_nested(layout: flat_layout.Layout, in_flat_form: Locate) -> dict[Path, Located]:
    flat = in_flat_form()
    found: dict[Path, Located] = {}
    for path, (value, _) in locate(flat_layout.decode(layout, flat[()].value), Place(0, 0)).items():
        at = flat.get(flat_layout.locate(layout, path)[0]) or found[path[:-1]]
        found[path] = Located(value, at.span)
    return found


class _FlatFitter(Fitter):
    def _object(self, value: dict[str, Any], place: Place, shape: Shape, path: Path, custom: bool) -> Any:
        if not isinstance(shape, FlatShape):
            return super()._object(value, place, shape, path, custom)
        faults = dict(shape.faults(list(value)))
        for key, fault in faults.items():
            self._problem(fault, (*path, key))
        # Such a null ends as a default, so it must not hide an unknown key that holds the real value.
        absent = {key: None for key, held in value.items() if held is None and key in shape.null_is_absent}
        refused = {key: value[key] for key in faults}
        given = {key: held for key, held in value.items() if key not in absent and key not in refused}
        return absent | refused | super()._object(given, place, shape, path, custom)


class _FlatValidator:
    def __init__(self, nested: Validator, flat: Flat) -> None:
        self._nested = nested
        self._flat = flat
        self.shape = flat_shape(flat.layout, nested.shape)
        self.plain = nested.plain
        self.schema: dict[str, Any] | None = flat.schema

    def accepts(self, value: Any) -> bool:
        try:
            return self._nested.accepts(self._flat.decode(value))
        except flat_layout.Clash:
            return False

    def validate(self, value: Any, context: Any) -> Any:
        try:
            return self._nested.validate(self._flat.decode(value), context)
        except flat_layout.Clash as clash:
            raise Invalid([Problem(clash.reason, clash.path)]) from None
        except Invalid as invalid:
            raise Invalid([each for nested in invalid.problems for each in self._renamed(nested)]) from None

    def _renamed(self, problem: Problem) -> Iterator[Problem]:
        path, group = flat_layout.locate(self._flat.layout, problem.path or ())
        if group is None:
            yield replace(problem, path=path)
            return
        leaves = [leaf for _, leaf in group.leaves()]
        if problem.message.startswith("is missing"):
            wanted = list(group.witnesses()) or [leaf for leaf in leaves if leaf.always_written]
            yield from (replace(problem, path=(*path, leaf.name)) for leaf in wanted or leaves)
        else:
            yield Problem(f"{', '.join(leaf.name for leaf in leaves)}: {problem.message}", path)
