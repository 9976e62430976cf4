"""What finding an answer needs to know of the target. It is derived once."""

from __future__ import annotations

from unfence.data.syntax.untyped import Wanted
from unfence.reply import phrases
from unfence.schema.shape import Shape, plain_name


class Sought:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.wanted = Wanted.of(shape)
        self.keys = frozenset(key for each in shape.everything() for key in each.by_key)
        self.names = frozenset(map(plain_name, self.keys))
        self.initials = frozenset("_") | {name[:1] for name in self.names}
        self.outer = Wanted.of(shape, *self.wanted.item(0).shapes)
        """The target, and the items of a list that it is or holds."""
        self.takes_scalar = not shape.kinds <= {"any", "object", "array", "null"}

    def is_answer_label(self, label: str) -> bool:
        """Whether a tag or a label says that the answer follows. This only ever lets an answer through."""
        own_names = (plain_name(each.name) for each in self.wanted.shapes if each.name)
        return bool(phrases.pattern("answer_label").fullmatch(label)) or plain_name(label) in own_names

    def has_required_keys(self, value: dict[str, object]) -> bool:
        names = set(map(plain_name, value))
        return any(
            all(plain_name(field.keys[0]) in names for field in each.fields if field.required)
            for each in self.outer.shapes
            if each.fields
        )
