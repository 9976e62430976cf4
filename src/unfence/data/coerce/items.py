"""One item of a list, fitted and validated before the rest of the answer is there."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

from unfence.data.coerce.coercer import Coercer
from unfence.data.coerce.wrappers import only_list
from unfence.data.syntax.faults import Unreadable
from unfence.data.syntax.json_reader import Reader
from unfence.errors import Path, Problem, ReplyError
from unfence.reply.options import Reading
from unfence.result import Trail
from unfence.schema.shape import ANY, Shape, plain_name


class ItemCoercer:
    def __init__(self, whole: Coercer) -> None:
        self._whole = whole
        self._coercers: dict[Shape, Coercer] = {}

    def coerce(self, path: Path, value: Any, reading: Reading) -> Any:
        """`value` is plain data, whose numbers `str` gives as they were written. Raises `ReplyError`."""
        listed = _list_at(path[:-1], self._whole.shape)
        if listed is None:
            raise ReplyError("invalid", [Problem("is no item of a list", path)])
        # As a list of one, so that it gets just the repairs that it gets among the others.
        text = _written([value])
        reader = Reader((), reading.limits.depth)
        try:
            reader.read(text, 0)
            if listed is ANY:
                return reader.value[0]
            return self._coercer(listed).coerce(reader.value, reader.place, text, reading, Trail())[0]
        except Unreadable as fault:
            raise ReplyError(fault.kind, [Problem(fault.message, path)]) from None
        except ReplyError as error:
            problems = [
                replace(each, path=path + (each.path or ())[1:], line=None, column=None, source=None)
                for each in error.problems
            ]
            raise ReplyError(error.kind, problems) from None

    def _coercer(self, listed: Shape) -> Coercer:
        if listed not in self._coercers:
            self._coercers[listed] = self._whole.with_validator(self._whole.validator.of_one_item(listed))
        return self._coercers[listed]


def _list_at(path: Path, root: Shape) -> Shape | None:
    """None also where only the rest of the answer can tell which of several lists it is."""
    bare = [] if path or "array" in root.kinds else filter(None, map(only_list, root.alternatives))
    shapes = [each.shape for each in bare] or [root]
    for key in map(str, path):
        shapes = [held for shape in shapes for each in shape.alternatives if (held := _under(key, each))]
    lists = [each for shape in shapes for each in shape.alternatives if each.items or each is ANY]
    return lists[0] if len(set(lists)) == 1 and not lists[0].first_items else None


def _under(key: str, shape: Shape) -> Shape | None:
    own = shape.by_key.get(key) or shape.by_plain_name.get(plain_name(key))
    return own.shape if own else ANY if shape is ANY else shape.values


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{_written(held)}" for key, held in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_written, value)) + "]"
    return json.dumps(value) if value is None or isinstance(value, str | bool) else str(value)
