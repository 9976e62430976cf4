"""Whether a value looks like an attempt at the target, and what lies inside a wrapper around one."""

from __future__ import annotations

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from unfence.data.scalars import fits, is_number
from unfence.errors import Path
from unfence.schema.shape import Field, Shape, plain_name

_WRAPPER_WORDS = frozenset({"answer", "data", "json", "output", "properties", "response", "result", "value"})
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
_CALL_KEYS = frozenset({"name", "id", "type", "index", "call_id", "tool", "function", *_ARGUMENT_KEYS})
_NOT_AN_ANSWER = re.compile(r"(?i)error|exception|warning|example|sample|refusal|schema|template")
_SCHEMA_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\x00-\x7f]+")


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
    for each in shape.alternatives:
        if each.kind == "object" and isinstance(value, dict):
            if not value.keys().isdisjoint(each.by_key):
                return True
            if not value or not each.fields or each.values or known_keys(value, each):
                return True
        elif each.kind == "array" and isinstance(value, list):
            wants_objects = each.items and all(item.kind == "object" for item in each.items.alternatives)
            if not (wants_objects and value and all(map(is_number, value)) and not each.first_items):
                return True
        elif each.kind == "any" or not (isinstance(value, dict | list) or each.kind in ("object", "array")):
            return True
        elif each.kind == "enum" and fits(value, each):
            return True
    return False


def is_item(value: object, shape: Shape) -> bool:
    """Whether `value` looks like one item of a list target."""
    if not isinstance(value, dict) or not value:
        return False
    lists = (each.items for each in shape.alternatives if each.items)
    return any(is_whole(value, items) or unwrap(value, items) for items in lists)


def resembles(value: object, shape: Shape) -> bool:
    if is_whole(value, shape) or is_item(value, shape) or unwrap(value, shape):
        return True
    for each in shape.alternatives:
        field = only_list(each)
        if field and isinstance(value, list) and is_whole(value, field.shape):
            return True
        if each.custom and isinstance(value, dict):
            return True
    return False


def closest_members(value: dict[str, Any], members: list[Shape]) -> list[Shape]:
    """The members of a union whose tags `value` has, and among those the ones that know most of its keys."""

    def closeness(member: Shape) -> tuple[bool, int]:
        tags = [each for each in member.fields if len(each.shape.options) == 1 and each.keys[0] in value]
        agrees = all(
            str(value[tag.keys[0]]).casefold() == str(tag.shape.options[0]).casefold() for tag in tags
        )
        return agrees, len(value) if member.values or not member.fields else known_keys(value, member)

    scores = [closeness(member) for member in members]
    return [member for member, score in zip(members, scores, strict=True) if score == max(scores)]


def unwrap(value: object, shape: Shape) -> Wrapped | None:
    """The answer inside a tool call, or under the one key that names it."""
    if isinstance(value, dict) and len(value) > 1 and value.keys().isdisjoint(_CALL_KEYS):
        return None
    if call := _tool_call(value):
        name, path, arguments = call
        # A target may have a `name` of its own; only `arguments` would make the call itself the answer.
        if not any(path[-1] in each.by_key or path[0] in each.by_key for each in shape.alternatives):
            named = _named(name, shape)
            if named or not is_whole(value, shape) or path[-1] == "arguments":
                return _wrapped(arguments, path, named, shape)
    if not isinstance(value, dict) or len(value) != 1:
        return None
    [(key, inner)] = value.items()
    if is_whole(value, shape) or is_item(value, shape) or _NOT_AN_ANSWER.match(key):
        return None
    named = _named(key, shape)
    nameless = not any(each.name for each in shape.alternatives) and key[:1].isupper()
    holds_the_list = isinstance(inner, list) and "array" in shape.kinds
    if named or nameless or holds_the_list or key.lower() in _WRAPPER_WORDS:
        return _wrapped(inner, (key,), named, shape)
    return None


def _wrapped(value: object, path: Path, named: Shape | None, target: Shape) -> Wrapped | None:
    shape = named or target
    is_json_text = isinstance(value, str) and value.lstrip().startswith(("{", "["))
    is_bare_list = isinstance(value, list) and any(map(only_list, shape.alternatives))
    # An open object takes anything, so a call is data there, not a wrapper.
    is_open = any(
        each.kind == "any" or (each.kind == "object" and not each.fields) for each in shape.alternatives
    )
    if not is_open and (is_json_text or is_bare_list or is_whole(value, shape)):
        return Wrapped(value, path, shape, named is not None)
    return None


def _tool_call(value: Any) -> tuple[str, Path, Any] | None:
    path: Path = ()
    for step in ("tool_calls", 0, "function"):
        if isinstance(step, int):
            present = isinstance(value, list) and len(value) == 1
        else:
            present = isinstance(value, dict) and isinstance(value.get(step), dict | list)
            present = present and value.keys() - {step} <= _CALL_KEYS
        if present:
            value, path = value[step], (*path, step)
    if not isinstance(value, dict) or not value.keys() <= _CALL_KEYS:
        return None
    name = value.get("name") or value.get("tool") or value.get("function")
    holders = [key for key in _ARGUMENT_KEYS if key in value]
    if not isinstance(name, str) or len(holders) != 1:
        return None
    return name, (*path, holders[0]), value[holders[0]]


def _named(name: str, shape: Shape) -> Shape | None:
    wanted = plain_name(name)
    found = [each for each in shape.alternatives if each.name and plain_name(each.name) == wanted]
    return found[0] if len(found) == 1 else None


def echoes_schema(value: object, shape: Shape) -> bool:
    """Whether the model sent back the schema that it was shown, perhaps with values written into it."""
    if not isinstance(value, dict):
        return False
    properties = value.get("properties")
    if properties is None and "items" not in value:
        return False
    for each in shape.alternatives:
        if each.kind == "array" and value.get("type") == "array" and isinstance(value.get("items"), dict):
            return True
        if not (isinstance(properties, dict) and properties and each.fields):
            continue
        describes = all(map(_is_schema, properties.values()))
        if "properties" in each.by_key:
            if describes and value.get("type") == "object" and properties.keys() == each.by_key.keys():
                return True
        elif known_keys(properties, each) and (
            describes or value.get("type") == "object" or "required" in value
        ):
            return True
    return False


def _is_schema(value: object) -> bool:
    return isinstance(value, dict) and (
        value.get("type") in _SCHEMA_TYPES or not value.keys().isdisjoint(("$ref", "anyOf", "oneOf", "enum"))
    )


def seems_to_hold(key: str, value: object, field: Field) -> bool:
    """Whether an unknown key looks like the model's way of giving `field`."""
    shapes = field.shape.alternatives
    if isinstance(value, list) and value and any(shape.kind == "array" for shape in shapes):
        return True
    inside = value[0] if isinstance(value, list) and value else value
    if isinstance(inside, dict):
        if not inside.keys().isdisjoint(field.keys):
            return True
        shapes += tuple(item for shape in shapes if shape.items for item in shape.items.alternatives)
        if inside and any(shape.kind == "object" and is_whole(inside, shape) for shape in shapes):
            return True
    if isinstance(value, str) and any(
        value.lower() == str(o).lower() for shape in shapes for o in shape.options
    ):
        return True
    return any(_like_names(key[:64], name) for name in (field.name, *field.keys))


def _like_names(first: str, second: str) -> bool:
    words = [{word.lower().removesuffix("s") for word in _WORD.findall(name)} for name in (first, second)]
    if all(words) and (words[0] <= words[1] or words[1] <= words[0]):
        return True
    short, long = sorted((plain_name(first), plain_name(second)), key=len)
    if len(short) >= 3 and short[0] == long[0]:
        letters = iter(long)
        if all(letter in letters for letter in short):  # An abbreviation: `qty`, `desc`.
            return True
    matcher = SequenceMatcher(None, short, long)
    return matcher.real_quick_ratio() >= 0.75 and matcher.ratio() >= 0.75
