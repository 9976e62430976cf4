"""A target's shape: as much of it as finding and fitting an answer need. The validator has the last word."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from unfence.errors import Path, TargetError
from unfence.schema.annotations import Code, DateOrder, DecimalMark, Quoted

ShapeKind = Literal[
    "any",
    "null",
    "boolean",
    "integer",
    "number",
    "decimal",
    "string",
    "time",
    "enum",
    "array",
    "object",
    "union",
]

_SEPARATORS = re.compile(r"[\s_-]+")
_BETWEEN_WORDS = re.compile(r"(?<=[^\W_])[ _-](?=[^\W\d_])")
_MOST_LISTED = 300
_TIMES = {
    "date": "a date as YYYY-MM-DD",
    "time": "a time as HH:MM:SS",
    "date-time": "a date and time as YYYY-MM-DDTHH:MM:SS",
    "duration": "an ISO 8601 duration",
}
_CLOCK, _OFFSET = "[0-9]{2}:[0-9]{2}", "[0-9]{2}:?[0-9]{2}"
# With no seconds and no T, `09:00-11:00` is a range.
_ISO_TIME = rf"{_CLOCK}(?::[0-9]{{2}}(?:[.,][0-9]+)?(?:[-−]{_OFFSET})?)?(?:[Zz]|\+{_OFFSET})?"
_ISO_DATE = f"[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}(?:[Tt_ ]{_ISO_TIME}|[Tt]{_CLOCK}[-−]{_OFFSET})?"
ISO_FORMS = {"date": _ISO_DATE, "date-time": _ISO_DATE, "time": _ISO_TIME, "duration": ".*"}
_WANTED = {
    "any": "a JSON object or array",
    "null": "null",
    "boolean": "true or false",
    "integer": "an integer",
    "number": "a number",
    "decimal": "a number",
    "string": "a string",
    "array": "a JSON array",
    "object": "a JSON object",
}


def plain_name(name: str) -> str:
    """The same for `userName`, `user_name` and `User Name`."""
    return _SEPARATORS.sub("", name).casefold()


def plain_label(label: str) -> str:
    """The same for `In Progress` and `in_progress`."""
    return _BETWEEN_WORDS.sub(" ", label.strip()).casefold()


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    keys: tuple[str, ...]
    """The keys that may hold it. The first is the one to ask for."""
    shape: Shape
    required: bool
    deep_paths: tuple[tuple[str | int, ...], ...] = ()
    """Its aliases that lead into a nested value."""
    dumped_as: str | None = None
    """Its key in the validated value's plain form."""
    null_is_absent: bool = False


@dataclass(eq=False, repr=False)
class Shape:
    """Filled in after it is made, since a recursive target contains itself."""

    kind: ShapeKind = "any"
    name: str | None = None
    strict: bool = False
    """The user wants no value converted."""
    custom: bool = False
    """The user's own code sees the value before its type does."""
    prepare: Callable[[Any], Any] | None = None
    """That code, where it can be called alone."""
    code: Code | None = None
    quoted: Quoted | None = None
    cue: str | None = None
    """The words after which a reply gives this value."""

    time_format: str = "date-time"
    """Of a time, as JSON Schema names it."""
    date_order: str | None = None
    decimal_mark: str | None = None
    maximum: Any = None

    options: tuple[Any, ...] = ()
    synonyms: dict[str, Any] = field(default_factory=dict)

    items: Shape | None = None
    first_items: tuple[Shape, ...] = ()
    validate_items: Callable[..., Any] | None = None
    """Of a type: validates JSON text as a list of its items, with none of the list's own rules."""
    item_place: Path | None = None
    """Of a JSON Schema: where the schema of its items stands."""

    fields: tuple[Field, ...] = ()
    unknown_keys: Literal["kept", "dropped", "refused"] = "kept"
    fills_defaults: bool = False
    values: Shape | None = None
    """Of the keys that are no field's, where the target expects such keys."""
    keys: Shape | None = None
    """Of a mapping whose keys are not just any string."""

    validate_alone: Callable[..., Any] | None = None
    """Of a union's member: validates JSON text, with a `context`, as that member."""
    members: tuple[Shape, ...] = ()
    discriminated: bool = False
    """The validator tries one member only."""

    @cached_property
    def by_key(self) -> dict[str, Field]:
        return {key: each for each in self.fields for key in each.keys}

    @cached_property
    def by_plain_name(self) -> dict[str, Field | None]:
        """None where two fields share the spelling."""
        found: dict[str, Field | None] = {}
        for key, each in self.by_key.items():
            name = plain_name(key)
            found[name] = each if found.get(name, each) is each else None
        return found

    def fault_of_key(self, key: str) -> str | None:
        """Why a key that is no field's may not be passed over as unknown."""
        return None

    @cached_property
    def tags(self) -> dict[str, Any]:
        """The keys that have one allowed value."""
        return {each.keys[0]: each.shape.options[0] for each in self.fields if len(each.shape.options) == 1}

    @cached_property
    def scalar_options(self) -> frozenset[tuple[type, Any]]:
        """Each with its type, since `true` is not `1`."""
        return frozenset((type(each), each) for each in self.options if not isinstance(each, dict | list))

    @cached_property
    def options_by_label(self) -> dict[str, list[Any]]:
        return _by_label((str(each), each) for each in self.options)

    @cached_property
    def synonyms_by_label(self) -> dict[str, list[Any]]:
        return _by_label(self.synonyms.items())

    @cached_property
    def alternatives(self) -> tuple[Shape, ...]:
        """The members of a union, however nested; any other shape is its own."""
        return tuple(shape for shape in self._reach(lambda s: s.members) if shape.kind != "union")

    @property
    def is_open(self) -> bool:
        """Whether an object expects keys that it does not name."""
        return self.values is not None or (not self.fields and self.unknown_keys == "kept")

    @cached_property
    def kinds(self) -> frozenset[ShapeKind]:
        return frozenset(each.kind for each in self.alternatives)

    @cached_property
    def wanted(self) -> str:
        """What would be right, for a message."""
        if self.kind == "union":
            return " or ".join(dict.fromkeys(member.wanted for member in self.alternatives))
        if self.kind == "enum":
            options = _listed(self.options)
            return options if len(self.options) == 1 else f"one of {options}"
        if self.fields:
            keys = _listed([each.keys[0] for each in self.fields])
            return f"a JSON object with the key{'s' * (len(self.fields) > 1)} {keys}"
        return _TIMES[self.time_format] if self.kind == "time" else _WANTED[self.kind]

    @cached_property
    def holds_quoted(self) -> bool:
        return any(shape.quoted for shape in self.everything())

    @cached_property
    def may_hide_a_field(self) -> bool:
        """Whether it holds an object that is valid with an optional key in a wrong spelling."""
        return any(
            shape.unknown_keys == "kept" and not all(each.required for each in shape.fields)
            for shape in self.everything()
        )

    @cached_property
    def may_branch(self) -> bool:
        """Whether a union of several containers holds itself. A validator tries each at each level."""
        return any(
            sum(shape in each.everything() for each in shape.members) > 1
            for shape in self.everything()
            if len(shape.members) > 1 and not shape.discriminated
        )

    def item(self, index: int) -> Shape | None:
        return self.first_items[index] if index < len(self.first_items) else self.items

    def parts(self) -> Iterator[Shape]:
        yield from (*self.members, *self.first_items, *(each.shape for each in self.fields))
        yield from (shape for shape in (self.items, self.values) if shape is not None)

    def everything(self) -> list[Shape]:
        """This shape and all that it contains."""
        return self._reach(Shape.parts)

    def _reach(self, children: Callable[[Shape], Any]) -> list[Shape]:
        found = [self]
        seen = {self}
        for shape in found:
            for child in children(shape):
                if child not in seen:
                    seen.add(child)
                    found.append(child)
        return found


ANY = Shape()


def _listed(values: Sequence[Any]) -> str:
    shown = ", ".join(json.dumps(each, ensure_ascii=False) for each in values[:_MOST_LISTED])
    return shown if len(values) <= _MOST_LISTED else f"{shown} and {len(values) - _MOST_LISTED:,} more"


def _by_label(spellings: Iterable[tuple[str, Any]]) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for spelling, meaning in spellings:
        found.setdefault(plain_label(spelling), []).append(meaning)
    return found


ValueMark = Quoted | DateOrder | DecimalMark


def changes_for(mark: ValueMark, shape: Shape) -> dict[str, Any]:
    """What a mark sets on a shape. Raises `TargetError` if it does not belong there."""
    form = shape.time_format if shape.kind == "time" else shape.kind
    numbers, dates = ("integer", "number", "decimal"), ("date", "date-time")
    if isinstance(mark, Quoted) and form in ("string", "time", *numbers, *dates):
        return {"quoted": mark}
    if isinstance(mark, DateOrder) and form in dates:
        return {"date_order": mark.order}
    if isinstance(mark, DecimalMark) and form in numbers:
        return {"decimal_mark": mark.mark}
    place = {Quoted: "a string, a number or a date", DateOrder: "a date", DecimalMark: "a number"}[type(mark)]
    [keyword] = mark.keywords()
    raise TargetError(f'{type(mark).__name__} ("{keyword}") belongs on {place}, not on {shape.wanted}')


def check_or_null(root: Shape) -> None:
    """Refuses a target in which `or_null` or a synonym would put null where none may stand."""
    places = [root]
    for shape in root.everything():
        if shape.kind == "object" and not shape.fills_defaults:  # An optional key can be left out.
            places += (*(each.shape for each in shape.fields if each.required), shape.values or ANY)
        elif shape.kind != "union":
            places += shape.parts()
    for place in places:
        for each in () if "null" in place.kinds else place.alternatives:
            if each.quoted and each.quoted.or_null:
                raise TargetError(f"or_null belongs on a value that may be null, not on {place.wanted}")
            if None in each.synonyms.values() and None not in each.options:
                raise TargetError(
                    f"a synonym of None belongs on a value that may be null, not on {place.wanted}"
                )
