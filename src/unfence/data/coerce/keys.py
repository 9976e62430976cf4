"""Which of an object's keys holds which field, and what becomes of the others."""

from __future__ import annotations

import contextlib
import copy
import re
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from operator import getitem
from typing import Any

from unfence.data.coerce.wrappers import is_whole
from unfence.data.values import same_value, show
from unfence.schema.shape import Field, Shape, plain_label, plain_name

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\x00-\x7f]+")
_LONGEST_NAME = 64
_MOST_COMPARED = 50
"""More unknown keys than this, beside more absent fields than this, are refused unseen."""


@dataclass(slots=True)
class Matched:
    fields: dict[str, Field] = field(default_factory=dict)
    """By the key as it was written."""
    unknown: list[str] = field(default_factory=list)
    faults: list[tuple[str, str]] = field(default_factory=list)
    """A key, and why it can be neither used nor dropped."""


def match_keys(value: dict[str, Any], shape: Shape, *, custom: bool) -> Matched:
    """`custom`: the user's code sees this object first, so its keys stay as they are."""
    matched = Matched()
    holders: dict[Field, str] = {}
    for key in _match_known_keys(value, shape, holders, matched):
        like = None if custom else _respelt_field(key, shape)
        if like and (like not in holders or shape.unknown_keys == "dropped"):
            matched.fields[key] = like
            _hold(like, key, value, holders, matched)
        else:
            matched.unknown.append(key)
    if matched.unknown and shape.fields and shape.fills_defaults and shape.unknown_keys != "refused":
        _guard_defaults(value, shape, [each for each in shape.fields if each not in holders], matched)
    return matched


def has_respelt_key(value: object, *shapes: Shape | None) -> bool:
    """Whether a key at any depth is a field's in another spelling. A JSON Schema may take it as unknown.

    All the shapes that a part may have are taken at once, or unions in unions would take exponential time.
    """
    members = {each for shape in filter(None, shapes) for each in shape.alternatives if each.may_hide_a_field}
    if isinstance(value, dict):
        return any(_is_or_holds_respelt(*each, members) for each in value.items())
    items = enumerate(value) if members and isinstance(value, list) else ()
    return any(has_respelt_key(item, *(each.item(index) for each in members)) for index, item in items)


def _is_or_holds_respelt(key: str, item: object, members: set[Shape]) -> bool:
    known = [each.by_key[key].shape for each in members if key in each.by_key]
    if not known and any(_respelt_field(key, each) for each in members):
        return True
    return isinstance(item, dict | list) and has_respelt_key(
        item, *(known or (each.values for each in members))
    )


def _respelt_field(key: str, shape: Shape) -> Field | None:
    like = shape.by_plain_name.get(plain_name(key))
    # In a JSON Schema that describes further keys, `path` beside an optional `PATH` is one of those.
    return like if like and (like.required or shape.fills_defaults or not shape.values) else None


def _match_known_keys(
    value: dict[str, Any], shape: Shape, holders: dict[Field, str], matched: Matched
) -> list[str]:
    """Returns the other keys."""
    others = []
    for key in value:
        if own := shape.by_key.get(key):
            matched.fields[key] = own
            # Such a null ends as a default, so it must not hide an unknown key that holds the real value.
            if not (own.null_is_absent and value[key] is None):
                _hold(own, key, value, holders, matched)
        elif fault := shape.fault_of_key(key):
            matched.faults.append((key, fault))
        else:
            others.append(key)
    for own in shape.fields:
        if own.deep_paths and not own.required:
            _guard_deep_alias(value, own, matched)
    return others


def _hold(own: Field, key: str, value: dict[str, Any], holders: dict[Field, str], matched: Matched) -> None:
    first = holders.setdefault(own, key)
    if first != key and not same_value(value[first], value[key]):
        matched.faults.append((key, f"gives {show(first)} a second, different value; give it once"))


def _guard_defaults(value: dict[str, Any], shape: Shape, absent: list[Field], matched: Matched) -> None:
    """A default must not stand in for what the model gave under another key."""
    if shape.prepare:
        absent = _left_by_the_users_code(value, shape, absent, matched)
    unknown = matched.unknown
    defaulted = [each for each in absent if not each.required]
    no_such_key = f"is not a known key; expected {shape.wanted}"
    if min(len(unknown), len(defaulted)) > _MOST_COMPARED:
        matched.faults.append((unknown[0], no_such_key))
        return
    for key in unknown if defaulted else ():
        parts = _all_parts(key, value[key])
        if not any(_seems_to_hold(parts, each) for each in defaulted):
            continue
        meant = _meant(key, absent) if len(matched.faults) < _MOST_COMPARED else None
        pointer = meant and f"is not a known key; if it is {show(meant.keys[0])}, use that name"
        matched.faults.append((key, pointer or no_such_key))
    if unknown and len(defaulted) == len(shape.fields) and not (matched.faults or shape.values):
        matched.faults.append((unknown[0], no_such_key))


def _left_by_the_users_code(
    value: dict[str, Any], shape: Shape, absent: list[Field], matched: Matched
) -> list[Field]:
    """The user's validator may know the unknown keys. If it fails, it will again, and be reported then."""
    assert shape.prepare
    with contextlib.suppress(Exception):
        prepared = shape.prepare(copy.deepcopy(value))
        absent = [each for each in absent if prepared.keys().isdisjoint(each.keys)]
        if len(absent) < len(shape.fields) - len(matched.fields):
            matched.unknown = [key for key in matched.unknown if key in prepared]
    return absent


def _meant(key: str, absent: list[Field]) -> Field | None:
    """The field whose name `key` misspells or shortens. A model that is pointed to a field fills it."""
    from difflib import SequenceMatcher

    key = key[:_LONGEST_NAME]
    alike = {
        each: ratio
        for each in absent
        for name in [each.keys[0]]
        if (ratio := SequenceMatcher(None, plain_name(key), plain_name(name)).ratio()) >= 0.8
        or plain_name(name).startswith(plain_name(key) or " ")
        or _share_words(key, name)
    }
    best = max(alike.values(), default=0)
    closest = [each for each, ratio in alike.items() if ratio == best]
    return closest[0] if len(closest) == 1 else None


def _guard_deep_alias(value: dict[str, Any], own: Field, matched: Matched) -> None:
    for path in own.deep_paths:
        with contextlib.suppress(LookupError, TypeError):
            reduce(getitem, path, value)  # type: ignore[arg-type]
            return
    for head, *_, last in own.deep_paths:
        if any(key and _like_names(key, str(last)) for key, _ in _all_parts(None, value.get(str(head)))):
            matched.faults.append((str(head), f"does not hold {show(last)} under that name and in its place"))


def _all_parts(key: str | None, value: object) -> list[tuple[str | None, object]]:
    """A value and all that is inside it, each with its key."""
    parts = [(key, value)]
    for _, part in parts:
        if isinstance(part, dict):
            parts += part.items()
        elif isinstance(part, list):
            parts += ((None, item) for item in part)
    return parts


def _seems_to_hold(parts: list[tuple[Any, object]], own: Field) -> bool:
    """Whether an unknown key, or anything under it, looks like the model's way of giving a field."""
    shapes = own.shape.alternatives
    shapes += tuple(item for shape in shapes if shape.items for item in shape.items.alternatives)
    names = {plain_name(name) for name in (own.name, *own.keys)}
    if any((key and plain_name(key) in names) or _has_its_form(part, own, shapes) for key, part in parts):
        return True
    key, value = parts[0]
    if isinstance(value, str) and any(plain_label(value) in shape.options_by_label for shape in shapes):
        return True
    return any(_like_names(key[:_LONGEST_NAME], name) for name in {own.name, *own.keys})


def _has_its_form(part: object, own: Field, shapes: tuple[Shape, ...]) -> bool:
    if isinstance(part, dict):
        return bool(part) and any(each.kind == "object" and is_whole(part, each) for each in shapes)
    is_list = isinstance(part, list) or (isinstance(part, str) and part.startswith("["))
    return bool(part) and is_list and "array" in own.shape.kinds


@lru_cache(maxsize=1024)
def _words(name: str) -> frozenset[str]:
    return frozenset(
        word.lower().removesuffix("s") for word in _WORD.findall(name) if word not in ("is", "has")
    )


def _share_words(first: str, second: str) -> bool:
    these, those = _words(first), _words(second)
    return bool(these and those) and (these <= those or those <= these)


@lru_cache(maxsize=4096)
def _like_names(first: str, second: str) -> bool:
    for these, name in ((_words(first), second), (_words(second), first)):
        if these and all(len(word) > 3 and word in name.lower() for word in these):  # `unsafe`, `is_safe`
            return True
    short, long = sorted((plain_name(first), plain_name(second)), key=len)
    if len(short) >= 3 and short[0] == long[0]:
        letters = iter(long)
        if all(letter in letters for letter in short):  # An abbreviation: `qty`, `desc`.
            return True
    from difflib import get_close_matches

    return _share_words(first, second) or bool(get_close_matches(long, [short], cutoff=0.75))
