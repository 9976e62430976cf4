"""Whether a value is of the target's own type, and what lies inside a wrapper around one."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from unfence.data.coerce.scalars import fits, is_number
from unfence.errors import Path
from unfence.reply import phrases
from unfence.reply.call_keys import ARGUMENT_KEYS, IDLE_KEYS, NAME_KEYS
from unfence.schema.shape import Field, Shape, plain_name

_CALL_KEYS = frozenset({*IDLE_KEYS, *NAME_KEYS, *ARGUMENT_KEYS})
_CALL_HOLDERS = frozenset({"function", "tool_calls", *ARGUMENT_KEYS})
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^A-Za-z\s_-]+")


@dataclass(frozen=True, slots=True)
class Wrapped:
    value: Any
    path: Path
    shape: Shape
    """The member that the wrapper's name selects, or else the whole target."""
    named: bool


def known_keys(value: dict[str, Any], shape: Shape) -> int:
    return sum(key in shape.by_key or plain_name(key) in shape.by_plain_name for key in value)


def only_list(shape: Shape) -> Field | None:
    """The field of an object that holds one list and nothing else."""
    if len(shape.fields) == 1 and any(each.kind == "array" for each in shape.fields[0].shape.alternatives):
        return shape.fields[0]
    return None


def is_whole(value: object, shape: Shape) -> bool:
    """Whether `value` is of the target's own type, and an object has one of its keys or none at all."""
    if isinstance(value, dict) and any(value.keys() & each.by_key.keys() for each in shape.alternatives):
        return not is_call(value, shape)
    return any(_is_of_kind(value, each) for each in shape.alternatives)


def _is_of_kind(value: object, member: Shape) -> bool:
    match member.kind:
        case "object":
            return isinstance(value, dict) and bool(not value or member.is_open or known_keys(value, member))
        case "array":
            return isinstance(value, list) and not _are_references(value, member)
        case "any" | "enum" if fits(value, member):
            return True
    return not isinstance(value, dict | list)


def _are_references(value: list[Any], listed: Shape) -> bool:
    """`[1, 2]`, where a list of objects is wanted."""
    wants_objects = listed.items is not None and listed.items.kinds == {"object"} and not listed.first_items
    return wants_objects and bool(value) and all(map(is_number, value))


def is_item(value: object, shape: Shape) -> bool:
    """Whether `value` looks like one item of a list target."""
    if not isinstance(value, dict) or not value:
        return False
    lists = (each.items for each in shape.alternatives if each.items)
    return any(is_whole(value, items) or is_call(value, items) or unwrap(value, items) for items in lists)


def is_call(value: object, shape: Shape) -> bool:
    """Whether `value` is a tool call rather than the answer, which may have a `name` of its own."""
    if isinstance(value, dict) and value.keys().isdisjoint(_CALL_HOLDERS):
        return False
    call = _tool_call(value)
    if call is None:
        return False
    name, path, arguments = call
    objects = [each for each in shape.alternatives if each.kind == "object"]
    # An open object takes anything, so a call is data there.
    if "any" in shape.kinds or any(each.is_open or each.by_key.keys() & {*path} for each in objects):
        return False
    has_fields = isinstance(arguments, dict) and any(known_keys(arguments, each) for each in objects)
    return path[-1] == "arguments" or has_fields or _named(name, shape) is not None


def unwrap(value: object, shape: Shape) -> Wrapped | None:
    """The answer inside a tool call, or under the one key that names it."""
    if is_call(value, shape) and (call := _tool_call(value)):
        return _in_call(*call, shape)
    if not isinstance(value, dict) or len(value) != 1:
        return None
    [(key, inner)] = value.items()
    named = _named(key, shape)
    if named and _is_members_own_name(key, inner, named, shape):
        return Wrapped(inner, (key,), named, True)
    if is_whole(value, shape) or is_item(value, shape):
        return None
    is_shown = named or _says_answer(key) or _names_the_items(key, shape) or _holds_records(key, inner, shape)
    return _wrapped(inner, (key,), named, shape) if is_shown else None


def _in_call(name: str, path: Path, arguments: object, shape: Shape) -> Wrapped | None:
    """Among several tools, a call to yet another one is no answer."""
    named = _named(name, shape)
    tools = sum(each.kind == "object" and each.name is not None for each in shape.alternatives)
    return _wrapped(arguments, path, named, shape) if named or tools < 2 or _says_answer(name) else None


def _is_members_own_name(key: str, inner: object, member: Shape, shape: Shape) -> bool:
    """`{"Search": {"search": "a"}}` has the member's name, and not its field in another case."""
    has_fields = isinstance(inner, dict) and not member.by_key.keys().isdisjoint(inner)
    return has_fields and member.name == key and not any(key in each.by_key for each in shape.alternatives)


def repeats_key(value: object, key: object, shape: Shape) -> bool:
    """Whether a field's object or list comes under that field's key once more."""
    if not (isinstance(value, dict) and len(value) == 1 and isinstance(value.get(key), dict | list)):
        return False
    return not is_whole(value, shape) and not is_item(value, shape) and is_whole(value[key], shape)


def _says_answer(key: str) -> bool:
    words = _WORD.findall(key)
    return bool(words) and all(map(phrases.pattern("wrapper").fullmatch, words))


def _names_the_items(key: str, shape: Shape) -> bool:
    names = (item.name for each in shape.alternatives if each.items for item in each.items.alternatives)
    return any(
        plain_name(key) in (name, f"{name}s", f"{name}es", f"{name[:-1]}ies", f"{name}list")
        for name in map(plain_name, filter(None, names))
    )


def _holds_records(key: str, inner: object, shape: Shape) -> bool:
    """Whether what stands under a key that says nothing shows by its own keys that it is the answer.

    An empty list or a list of strings never does: it may as well be the errors. Nor does anything under a
    key in another script than the target's keys, which is a remark and no name.
    """
    if isinstance(inner, list):
        values, shapes = inner, [each.items for each in shape.alternatives if each.items]
    elif key[:1].isupper() and not any(each.name for each in shape.alternatives):
        values, shapes = [inner], [shape]  # The model has made up a name for a schema without one.
    else:
        return False
    records = [each for shape in shapes for each in shape.alternatives if each.fields]
    records = [each for each in records if each.fields[0].name.isascii() == key.isascii()]
    return (
        bool(values)
        and isinstance(values[0], dict)
        and any(known_keys(values[0], each) for each in records)
        and not phrases.says("not_an_answer", key)
    )


def _wrapped(value: object, path: Path, named: Shape | None, target: Shape) -> Wrapped | None:
    shape = named or target
    holds_list = any(map(only_list, shape.alternatives))
    openers = ("{", "[") if holds_list or shape.kinds != {"object"} else "{"
    is_json_text = isinstance(value, str) and value.lstrip().startswith(openers)
    is_bare_list = isinstance(value, list) and holds_list
    if is_json_text or is_bare_list or is_whole(value, shape):
        return Wrapped(value, path, shape, named is not None)
    return None


def _tool_call(value: Any) -> tuple[str, Path, Any] | None:
    path: Path = ()
    for step in ("tool_calls", 0, "function"):
        if _holds_only(value, step):
            value, path = value[step], (*path, step)
    if not isinstance(value, dict) or not value.keys() <= _CALL_KEYS:
        return None
    name = next(filter(None, map(value.get, NAME_KEYS)), None)
    holders = [key for key in ARGUMENT_KEYS if key in value]
    if not isinstance(name, str) or len(holders) != 1:
        return None
    return name, (*path, holders[0]), value[holders[0]]


def _holds_only(value: Any, step: str | int) -> bool:
    if isinstance(step, int):
        return isinstance(value, list) and len(value) == 1
    holds = isinstance(value, dict) and isinstance(value.get(step), dict | list)
    return holds and value.keys() - {step} <= _CALL_KEYS


def _named(name: str, shape: Shape) -> Shape | None:
    wanted = plain_name(name)
    found = [each for each in shape.alternatives if each.name and plain_name(each.name) == wanted]
    return found[0] if len(found) == 1 else None
