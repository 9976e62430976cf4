"""What finding an answer needs to know of the target. It is derived once."""

from __future__ import annotations

from typing import Any

from unfence.data.coerce.schema_echo import echoes_schema
from unfence.data.coerce.wrappers import is_call, is_item, is_whole, only_list, unwrap
from unfence.data.syntax.untyped import Wanted
from unfence.reply import phrases
from unfence.schema.shape import Shape, plain_name


class Expected:
    def __init__(self, shape: Shape, schema: object) -> None:
        """`schema`: the target, if it is a JSON Schema."""
        self.shape = shape
        self._schema = schema
        self.wanted = Wanted.of(shape)
        self.keys = frozenset(key for each in shape.everything() for key in each.by_key)
        self.names = frozenset(map(plain_name, self.keys))
        self.outer = Wanted.of(shape, *self.wanted.item(0).shapes)
        """The target, and the items of a list that it is or holds."""
        self.list_fields = [
            own for each in shape.alternatives for own in each.fields if "array" in own.shape.kinds
        ]
        members = {kind for own in shape.fields for kind in own.shape.kinds}
        self.may_hold_list = not members or not members.isdisjoint(("array", "any"))
        self.lists_of_records = _of_records(
            [(None, shape), *((own.keys, own.shape) for own in self.list_fields)]
        )
        """What a table could stand for: the target (None) or a field (its keys), each with its row."""
        self.takes_scalar = not shape.kinds <= {"any", "object", "array", "null"}

    def resembles(self, value: object) -> bool:
        """Whether a value looks like an attempt at the target."""
        shape = self.shape
        if type(value) is dict and value and value.keys() <= shape.by_key.keys():
            return True
        if is_whole(value, shape) or is_item(value, shape) or unwrap(value, shape):
            return True
        if isinstance(value, list):
            return any(is_whole(value, each.shape) for each in map(only_list, shape.alternatives) if each)
        is_custom = any(each.custom for each in shape.alternatives)
        return is_custom and isinstance(value, dict) and not is_call(value, shape)

    def is_echo(self, value: object) -> bool:
        return bool(self._schema and value == self._schema) or echoes_schema(value, self.shape)

    def has_key(self, key: str) -> bool:
        """At any depth, and in any spelling."""
        return plain_name(key) in self.names

    def is_answer_label(self, label: str) -> bool:
        """Whether a tag or a label says that the answer follows. This only ever lets an answer through."""
        own_names = (plain_name(each.name) for each in self.wanted.shapes if each.name)
        return phrases.says_only("answer_label", label) or plain_name(label) in own_names


def _of_records(lists: list[tuple[Any, Shape]]) -> list[tuple[Any, Wanted]]:
    rows = [(keys, Wanted.of(*(each.items for each in listed.alternatives))) for keys, listed in lists]
    return [(keys, row) for keys, row in rows if row.has_fields]
