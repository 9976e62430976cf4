"""Fits a value to the target's shape. Each change is a repair; what cannot be fitted is a problem.

Pydantic's lax mode would make guesses of its own (`true` as 1, a number as a date), so a value of the
wrong type is a problem here even where the validator would take it.
"""

from __future__ import annotations

import copy
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from unfence.data.coerce import wrappers
from unfence.data.coerce.keys import match_keys
from unfence.data.coerce.outcome import Fitted, misfit, two_readings
from unfence.data.coerce.scalars import convert, fits, is_guess, may_be_thousands, means_null
from unfence.data.coerce.unions import fit_union
from unfence.data.syntax.escapes import decode
from unfence.data.syntax.faults import Unreadable
from unfence.data.syntax.json_reader import Reader
from unfence.data.syntax.place import Place
from unfence.errors import Path, Problem, ReplyError
from unfence.reply.patterns import lazy_regex
from unfence.result import Repair, Trail
from unfence.schema.annotations import Code
from unfence.schema.shape import ANY, Field, Shape

ReadCode = Callable[[Code, str, bool, Trail], str]
"""Unfences and checks the text of a `Code` field, repairing it or not."""

_FENCED = lazy_regex(r"\s*```(?:json)?\s*+(.*)```\s*+", re.DOTALL | re.IGNORECASE)
_SEPARATOR = lazy_regex(r"[,;|\n，；、،]")


@dataclass(slots=True)
class Fitter:
    text: str
    read_code: ReadCode
    max_depth: int
    repair: bool
    context: Any
    trust_custom: bool = True
    """Leave a value as it is where the user's own validator sees it first."""
    left_to_custom: bool = False
    _out: Fitted = field(default_factory=Fitted)
    _listing: set[tuple[Place, Shape]] = field(default_factory=set)
    _trials: dict[tuple[Place, Shape, Path, bool], Fitted] = field(default_factory=dict)

    def fit(self, value: Any, place: Place, shape: Shape, path: Path = (), custom: bool = False) -> Fitted:
        # Remembered, or unions inside unions would take exponential time.
        key = (place, shape, path, custom)
        if key not in self._trials:
            outer, self._out = self._out, Fitted()
            self._out.value = self._fit(value, place, shape, path, custom)
            self._trials[key], self._out = self._out, outer
        return self._trials[key]

    def _fit(self, value: Any, place: Place, shape: Shape, path: Path, custom: bool) -> Any:
        kind = shape.kind
        custom = custom or (shape.custom and self.trust_custom and _changes(shape, value))
        if kind == "any":
            return value
        if kind == "union":
            return self._union(value, place, shape, path, custom)
        is_marked_or_whole = type(value) is float and (shape.decimal_mark or value.is_integer())
        if is_marked_or_whole and may_be_thousands(self._spelt(place), shape):
            return self._out.take(two_readings(value, self._spelt(place), path))
        if not fits(value, shape):
            return self._misfit(value, place, shape, path, custom)
        if kind == "object":
            return self._object(value, place, shape, path, custom)
        if kind == "array":
            return self._array(value, place, shape, path, custom)
        if kind == "decimal" and type(value) is float:
            return self._spelt(place).replace("_", "")
        return self._code(value, place, shape.code, path) if shape.code else value

    def _spelt(self, place: Place) -> str:
        return "" if place.parts else self.text[place.start : place.end]

    def _misfit(self, value: Any, place: Place, shape: Shape, path: Path, custom: bool) -> Any:
        converted = convert(value, value if isinstance(value, str) else self._spelt(place), shape)
        if custom and not is_guess(value, shape) and not (converted and converted.repair == "synonym"):
            self.left_to_custom = True
            return value
        if converted:
            self._repair(converted.repair, place, path)
            return converted.value
        if shape.kind in ("array", "object") and not shape.strict and value is not None:
            return self._as_container(value, place, shape, path, custom)
        return self._refuse(value, shape, path)

    def _as_container(self, value: Any, place: Place, shape: Shape, path: Path, custom: bool) -> Any:
        if text := _json_text_in(value, shape):
            return self._json_in_string(text, value, place, shape, path)
        if path and wrappers.repeats_key(value, path[-1], shape):
            return self._out.take(self._inside(value[path[-1]], place.nearest(path[-1:]), place, shape, path))
        if _may_be_one_item(value, shape) and (place, shape) not in self._listing:
            return self._one_item_list(value, place, shape, path, custom)
        if isinstance(value, list) and not path and (only := wrappers.only_list(shape)):
            self._repair("bare_list", place, path)
            key = only.keys[0]
            self._out.moves.append(((key,), place))
            return {key: self._fit(value, place, only.shape, (key,), custom)}
        return self._refuse(value, shape, path)

    def _refuse(self, value: Any, shape: Shape, path: Path) -> Any:
        self._out.problems.append(misfit(value, shape, path))
        return value

    def _one_item_list(self, value: Any, place: Place, shape: Shape, path: Path, custom: bool) -> list[Any]:
        self._repair("one_item_list", place, path)
        listed = Place(place.start, place.end, [place])
        self._out.moves.append((path, listed))
        # Or a list that holds itself would be put around the value without end.
        self._listing.add((place, shape))
        fitted = self._array([value], listed, shape, path, custom)
        self._listing.remove((place, shape))
        return fitted

    def _json_in_string(self, text: str, value: str, place: Place, shape: Shape, path: Path) -> Any:
        reader = Reader(shape.by_key, self.max_depth - len(path))
        try:
            reader.read(text, 0)
        except Unreadable:
            return self._refuse(value, shape, path)
        if reader.pos < len(text):
            return self._refuse(value, shape, path)
        inside = replace(self, text=text, _trials={}).fit(reader.value, reader.place, shape, path)
        self._repair("json_in_string", place, path)
        repairs = [Repair(r.name, place.start, r.path or path) for r in (*reader.repairs, *inside.repairs)]
        return self._out.take(replace(inside, repairs=repairs, not_latex=[], moves=[]))

    def _array(self, value: list[Any], place: Place, shape: Shape, path: Path, custom: bool) -> list[Any]:
        return [
            self._fit(item, item_place, shape.item(index) or ANY, (*path, index), custom)
            for index, (item, item_place) in enumerate(zip(value, place.parts, strict=True))
        ]

    def _object(self, value: dict[str, Any], place: Place, shape: Shape, path: Path, custom: bool) -> Any:
        if path and not custom and (wrapped := self._unwrapped(value, place, shape, path)):
            return self._out.take(wrapped)
        matched = match_keys(value, shape, custom=custom)
        for key, fault in matched.faults:
            self._problem(fault, (*path, key))
            self._out.suspect_key = True
        self.left_to_custom |= custom and bool(matched.unknown)
        dropped = set(matched.unknown) if shape.unknown_keys == "dropped" else ()
        fitted: dict[str, Any] = {}
        for key, item in value.items():
            item_place = place.parts[key]
            own = matched.fields.get(key)
            if item is None and own and self._is_null_for_optional(own, shape, item_place):
                self._repair("null_for_optional", item_place, (*path, key))
                continue
            if own and key not in shape.by_key:
                self._repair("key_spelling", item_place, (*path, key))
                key = own.keys[0]
            elif shape.keys and not custom:
                key = self._key(key, value, fitted, item_place, shape.keys, path)
            elif key in dropped:
                self._repair("unknown_key", item_place, (*path, key))
                if not custom:
                    continue
            if place.parts.get(key) is not item_place:
                self._out.moves.append(((*path, key), item_place))
            fitted[key] = self._fit(
                item, item_place, own.shape if own else shape.values or ANY, (*path, key), custom
            )
        return fitted

    def _is_null_for_optional(self, own: Field, shape: Shape, place: Place) -> bool:
        """Only in a JSON Schema, where no default takes the place of what is left out."""
        spelt = self._spelt(place)
        return not (own.required or shape.fills_defaults) and not any(
            fits(None, each) or convert(None, spelt, each) for each in own.shape.alternatives
        )

    def _key(
        self, key: str, value: dict[str, Any], fitted: dict[str, Any], place: Place, shape: Shape, path: Path
    ) -> str:
        """A key of a typed mapping, in its one spelling: two spellings would end as one key."""
        converted = None if fits(key, shape) else convert(key, key, shape)
        if converted is None:
            if shape.kind != "enum" and not fits(key, shape) and not shape.strict:
                self._refuse(key, shape, (*path, key))
            return key
        spelt = converted.value if isinstance(converted.value, str) else json.dumps(converted.value)
        if spelt != key:
            self._repair("key_spelling", place, (*path, key))
            if spelt in value or spelt in fitted:
                self._problem(f"gives the key {spelt} a second time; give it once", (*path, key))
        return spelt

    def _unwrapped(self, value: Any, place: Place, shape: Shape, path: Path) -> Fitted | None:
        """Below the root, a wrapper is a tool call or has the name of the member or of its own field."""
        if not isinstance(value, dict):
            return None
        if wrappers.repeats_key(value, path[-1], shape):
            return self._inside(value[path[-1]], place.nearest(path[-1:]), place, shape, path)
        is_call = wrappers.is_call(value, shape)
        wrapped = wrappers.unwrap(value, shape) if is_call or len(value) == 1 else None
        if wrapped is None or not (is_call or wrapped.named):
            return Fitted(value, problems=[misfit(value, shape, path)], unions=[path]) if is_call else None
        inner, inner_place = wrapped.value, place.nearest(wrapped.path)
        fitted = self._inside(inner, inner_place, place, wrapped.shape, path)
        if fitted.problems or not wrapped.named or shape.kind != "union":
            return fitted
        unnamed = self._member(inner, inner_place, shape, path, False)
        return self._named_member(value, wrapped, fitted, unnamed, path)

    def _named_member(
        self, value: Any, wrapped: wrappers.Wrapped, fitted: Fitted, unnamed: Fitted, path: Path
    ) -> Fitted:
        """The validator does not see the name, so it must come to the same member without it."""
        if wrapped.shape in unnamed.tied and len(path) == 1 and isinstance(path[0], int):
            tie = path[0], unnamed.tied[wrapped.shape], [*unnamed.tied.values()]
            return replace(fitted, named_items=[tie])
        if not unnamed.problems and unnamed is not fitted:
            return Fitted(value, problems=[misfit(wrapped.value, wrapped.shape, path)], unions=[path])
        return unnamed

    def _inside(self, inner: Any, place: Place, wrapper: Place, shape: Shape, path: Path) -> Fitted:
        self._repair("wrapper", wrapper, path)
        self._out.moves.append((path, place))
        return self.fit(inner, place, shape, path)

    def _code(self, code: str, place: Place, target: Code, path: Path) -> str:
        if place.body:
            code = decode(self.text[slice(*place.body)], 0, [], keep_latex=False)
            self._out.not_latex.append(range(*place.body))
        trail = Trail()
        try:
            code = self.read_code(target, code, self.repair, trail)
        except ReplyError as error:
            self._out.problems += [Problem(str(problem), path) for problem in error.problems]
        self._out.repairs += [Repair(repair.name, place.start, path) for repair in trail.repairs]
        self._out.unchecked += [Problem(str(problem), path) for problem in trail.unchecked]
        return code

    def _union(self, value: Any, place: Place, shape: Shape, path: Path, custom: bool) -> Any:
        if value is None and "null" in shape.kinds:
            return None
        if means_null(value, shape):
            self._repair("synonym", place, path)
            return None
        if path and not custom and (wrapped := self._unwrapped(value, place, shape, path)):
            return self._out.take(wrapped)
        return self._out.take(self._member(value, place, shape, path, custom))

    def _member(self, value: Any, place: Place, union: Shape, path: Path, custom: bool) -> Fitted:
        return fit_union(
            value, union, path, lambda each: self.fit(value, place, each, path, custom), self.context
        )

    def _repair(self, name: str, place: Place, path: Path) -> None:
        self._out.repairs.append(Repair(name, place.start, path))

    def _problem(self, message: str, path: Path) -> None:
        self._out.problems.append(Problem(message, path))


def _json_text_in(value: Any, shape: Shape) -> str | None:
    if not isinstance(value, str):
        return None
    text = (fenced[1] if (fenced := _FENCED.fullmatch(value)) else value).strip()
    # A block of code may be the one item of a list of strings.
    is_item = fenced and shape.items and "string" in shape.items.kinds and text[:1] != "["
    return text if text.startswith(("{", "[")) and not is_item else None


def _may_be_one_item(value: Any, shape: Shape) -> bool:
    """`"a, b"` may be one item or two, unless it is an option or code."""
    if shape.items is None or value in ("", {}):
        return False
    if not isinstance(value, str) or not _SEPARATOR.search(value.strip()) or _FENCED.fullmatch(value):
        return True
    return any(each.code or (each.kind == "enum" and fits(value, each)) for each in shape.items.alternatives)


def _changes(shape: Shape, value: Any) -> bool:
    """Whether the user's code may make something else of `value`. If not, it is fitted as usual."""
    if shape.prepare is None:
        return True
    try:
        prepared = shape.prepare(copy.deepcopy(value))
    except ValueError:
        return True
    except Exception:  # It cannot take this type, so it can only do better with the mended value.
        return False
    return type(prepared) is not type(value) or bool(prepared != value)
