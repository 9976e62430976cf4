"""Reading a reply in the flat form as the user's nested type.

The reply goes the usual way, once: it is fitted to the flat shape, so that repairs and problems have the
names that the model was shown, and decoded only on its way into the target's own validator.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from unfence.data.coerce.coercer import Coercer
from unfence.data.coerce.locate import locate
from unfence.data.coerce.validate import MISSING, Invalid, Validator
from unfence.data.reader import DataReader
from unfence.data.syntax.place import Place
from unfence.errors import Path, Problem
from unfence.result import Locate, Located
from unfence.schema import flat_layout
from unfence.schema.flat_layout import Items, Layout
from unfence.schema.flat_shape import FlatShape, flat_shape
from unfence.schema.flatten import Flat, flatten
from unfence.schema.shape import Shape


def flat_reader(given: Any, nested: DataReader) -> tuple[DataReader, Flat] | None:
    """None if the flat form is the nested one."""
    flat = flatten(given)
    if not flat_layout.changes_values(flat.layout):
        return None
    coercer = nested.coercer
    shape = flat_shape(flat.layout, coercer.shape)
    validator = _FlatValidator(coercer.validator, flat.layout, shape, flat.schema)
    return DataReader(Coercer(validator, coercer.read_code, always_fit=True)), flat


def locate_nested(layout: Layout, in_flat_form: Locate) -> dict[Path, Located]:
    flat = in_flat_form()
    found: dict[Path, Located] = {}
    for path, (value, _) in locate(flat_layout.decode(layout, flat[()].value), Place(0, 0)).items():
        at = flat.get(flat_layout.locate(layout, path)[0]) or found[path[:-1]]
        found[path] = Located(value, at.span)
    return found


class _FlatValidator:
    def __init__(
        self, nested: Validator, layout: Layout, shape: Shape, schema: dict[str, Any] | None
    ) -> None:
        self._nested = nested
        self._layout = layout
        self.shape = shape
        self.plain = nested.plain
        self.schema = schema

    def of_one_item(self, listed: Shape) -> Validator:
        items = listed.items.alternatives if listed.items else ()
        layout = next(
            (Items(each.record) for each in items if isinstance(each, FlatShape) and each.record), None
        )
        nested = self._nested.of_one_item(listed)
        return _FlatValidator(nested, layout, nested.shape, None)

    def accepts(self, value: Any) -> bool:
        try:
            return self._nested.accepts(flat_layout.decode(self._layout, value))
        except flat_layout.Clash:
            return False

    def validate(self, value: Any, context: Any) -> Any:
        try:
            return self._nested.validate(flat_layout.decode(self._layout, value), context)
        except flat_layout.Clash as clash:
            raise Invalid([Problem(clash.reason, clash.path)]) from None
        except Invalid as invalid:
            raise Invalid([each for nested in invalid.problems for each in self._renamed(nested)]) from None

    def _renamed(self, problem: Problem) -> Iterator[Problem]:
        path, group = flat_layout.locate(self._layout, problem.path or ())
        if group is None:
            yield replace(problem, path=path)
            return
        leaves = [leaf for _, leaf in group.leaves()]
        if problem.message == MISSING:
            wanted = list(group.witnesses()) or [leaf for leaf in leaves if leaf.always_written]
            yield from (replace(problem, path=(*path, leaf.name)) for leaf in wanted or leaves)
        else:
            yield Problem(f"{', '.join(leaf.name for leaf in leaves)}: {problem.message}", path)
