"""Whether a value looks like an attempt at the target."""

from __future__ import annotations

from unfence.data.coerce.wrappers import is_call, is_item, is_whole, only_list, unwrap
from unfence.schema.shape import Shape


def resembles(value: object, shape: Shape) -> bool:
    if is_whole(value, shape) or is_item(value, shape) or unwrap(value, shape):
        return True
    for each in shape.alternatives:
        field = only_list(each)
        if field and isinstance(value, list) and is_whole(value, field.shape):
            return True
        if each.custom and isinstance(value, dict) and not is_call(value, shape):
            return True
    return False
