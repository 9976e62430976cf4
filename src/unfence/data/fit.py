"""Fits a value to the target's shape. Each change is a repair; what cannot be fitted is a problem.

Pydantic's lax mode would make guesses of its own (`true` as 1, a number as a date), so a value of the
wrong type is a problem here even where the validator would take it.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from unfence.data import likeness
from unfence.data.escapes import decode
from unfence.data.faults import Unreadable, show
from unfence.data.keys import match_keys
from unfence.data.place import Place
from unfence.data.read import Reader, same_value
from unfence.data.scalars import convert, fits, is_number
from unfence.data.validate import problems_alone
from unfence.errors import Path, Problem, ReplyError
from unfence.result import Repair, Trail
from unfence.schema.shape import ANY, Shape
from unfence.targets import Code

CodeGate = Callable[[Code, str, bool, Trail], str]
"""Unfences and gates the text of a `Code` field, repairing it or not."""


@dataclass(slots=True)
class Fitted:
    value: Any = None
    repairs: list[Repair] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    unchecked: list[Problem] = field(default_factory=list)
    ambiguous: bool = False
    unions: list[Path] = field(default_factory=list)
    """Where no member fitted. The closest one's problems are listed, and the others' would be noise."""
    not_latex: list[range] = field(default_factory=list)
    """Strings that were read again as code."""

    def take(self, part: Fitted) -> Any:
        self.repairs += part.repairs
        self.problems += part.problems
        self.unchecked += part.unchecked
        self.unions += part.unions
        self.not_latex += part.not_latex
        self.ambiguous |= part.ambiguous
        return part.value


@dataclass(slots=True)
class Fitter:
    text: str
    gate_code: CodeGate
    max_depth: int
    repair: bool
    context: Any
    trust_custom: bool = True
    """Leave a value as it is where the user's own validator sees it first."""
    left_to_custom: bool = False
    _out: Fitted = field(default_factory=Fitted)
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
        custom = custom or (shape.custom and self.trust_custom)
        if kind == "any":
            return value
        if kind == "union":
            return self._union(value, place, shape, path, custom)
        if not fits(value, shape):
            return self._misfit(value, place, shape, path, custom)
        if kind == "object":
            return self._object(value, place, shape, path, custom)
        if kind == "array":
            return self._array(value, place, shape, path, custom)
        if kind == "decimal" and type(value) is float:
            return self.text[place.start : place.end].replace("_", "")
        return self._code(value, place, shape.code, path) if shape.code else value

    def _misfit(self, value: Any, place: Place, shape: Shape, path: Path, custom: bool) -> Any:
        kind = shape.kind
        spelt = value if isinstance(value, str) else "" if place.parts else self.text[place.start : place.end]
        converted = convert(value, spelt, shape)
        # Guesses that lax mode would make after the user's validator had passed the value on.
        guessed = (isinstance(value, bool) and kind in ("integer", "number", "decimal", "time")) or (
            kind == "time" and not shape.custom and (is_number(value) or isinstance(value, str))
        )
        if custom and not guessed and not (converted and converted.repair == "synonym"):
            self.left_to_custom = True
            return value
        if converted:
            self._repair(converted.repair, place, path)
            return converted.value
        if kind in ("array", "object") and not shape.strict and value is not None:
            if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
                return self._json_in_string(value, place, shape, path)
            if kind == "array" and shape.items and value != "" and value != {} and len(path) < self.max_depth:
                self._repair("one_item_list", place, path)
                return self._array([value], Place(place.start, place.end, [place]), shape, path, custom)
            if isinstance(value, list) and not path and (only := likeness.only_list(shape)):
                self._repair("bare_list", place, path)
                key = only.keys[0]
                return {key: self._fit(value, place, only.shape, (key,), custom)}
        return self._refuse(value, shape, path)

    def _refuse(self, value: Any, shape: Shape, path: Path) -> Any:
        verb = "use" if "enum" in shape.kinds else "expected"
        self._problem(f"got {show(value)}; {verb} {shape.wanted}", path)
        return value

    def _json_in_string(self, text: str, place: Place, shape: Shape, path: Path) -> Any:
        text = text.strip()
        reader = Reader(shape.by_key, self.max_depth - len(path))
        try:
            reader.read(text, 0)
        except Unreadable:
            return self._refuse(text, shape, path)
        if reader.pos < len(text):
            return self._refuse(text, shape, path)
        inside = replace(self, text=text, _trials={}).fit(reader.value, reader.place, shape, path)
        self._repair("json_in_string", place, path)
        repairs = [Repair(r.name, place.start, r.path or path) for r in (*reader.repairs, *inside.repairs)]
        return self._out.take(replace(inside, repairs=repairs, not_latex=[]))

    def _array(self, value: list[Any], place: Place, shape: Shape, path: Path, custom: bool) -> list[Any]:
        first, rest = shape.first_items, shape.items or ANY
        return [
            self._fit(item, item_place, first[index] if index < len(first) else rest, (*path, index), custom)
            for index, (item, item_place) in enumerate(zip(value, place.parts, strict=True))
        ]

    def _object(self, value: dict[str, Any], place: Place, shape: Shape, path: Path, custom: bool) -> Any:
        if path and not custom and (wrapped := self._unwrapped(value, place, shape, path)):
            return self._out.take(wrapped)
        matched = match_keys(value, shape, custom=custom)
        for key, fault in matched.faults:
            self._problem(fault, (*path, key))
        self.left_to_custom |= custom and bool(matched.unknown)
        dropped = set(matched.unknown) if shape.unknown_keys == "dropped" else ()
        fitted = {}
        for key, item in value.items():
            item_place = place.parts[key]
            own = matched.fields.get(key)
            if own and key not in shape.by_key:
                self._repair("key_spelling", item_place, (*path, key))
                key = own.keys[0]
            elif key in dropped:
                self._repair("unknown_key", item_place, (*path, key))
                if not custom:
                    continue
            fitted[key] = self._fit(
                item, item_place, own.shape if own else shape.values or ANY, (*path, key), custom
            )
        return fitted

    def _unwrapped(self, value: Any, place: Place, shape: Shape, path: Path) -> Fitted | None:
        """Below the root, only a wrapper with the member's own name is one: a tool call in a list."""
        wrapped = None if likeness.is_whole(value, shape) else likeness.unwrap(value, shape)
        if wrapped is None or not wrapped.named:
            return None
        inner_place = place.nearest(wrapped.path)
        fitted = self.fit(wrapped.value, inner_place, shape, path)
        if (
            not fitted.problems
            and fitted.value != self.fit(wrapped.value, inner_place, wrapped.shape, path).value
        ):
            return None
        self._repair("wrapper", place, path)
        return fitted

    def _code(self, code: str, place: Place, target: Code, path: Path) -> str:
        if place.body:
            code = decode(self.text[slice(*place.body)], 0, [], keep_latex=False)
            self._out.not_latex.append(range(*place.body))
        trail = Trail()
        try:
            code = self.gate_code(target, code, self.repair, trail)
        except ReplyError as error:
            self._out.problems += [Problem(str(problem), path) for problem in error.problems]
        self._out.repairs += [Repair(repair.name, place.start, path) for repair in trail.repairs]
        self._out.unchecked += [Problem(str(problem), path) for problem in trail.unchecked]
        return code

    def _union(self, value: Any, place: Place, shape: Shape, path: Path, custom: bool) -> Any:
        members = [each for each in shape.alternatives if fits(value, each)]
        if any(each.kind == "any" for each in members):
            return value
        if members and not isinstance(value, dict | list):
            return self._fit(value, place, members[0], path, custom)
        if isinstance(value, dict) and members:
            if path and (wrapped := self._unwrapped(value, place, shape, path)):
                return self._out.take(wrapped)
            members = likeness.closest_members(value, members)
        elif not members:
            members = [each for each in shape.alternatives if each.kind != "null"]
            if len(members) == 1 and isinstance(value, dict | list):
                return self._fit(value, place, members[0], path, custom)
        trials = {each: self.fit(value, place, each, path, custom) for each in members}
        if len(trials) > 1:
            # Making a list of a value is the last resort.
            direct = {m: t for m, t in trials.items() if m.kind != "array" and not t.problems}
            trials = direct or trials
        valid = {each: trial for each, trial in trials.items() if not trial.problems}
        if valid and isinstance(value, dict) and sum(bool(m.validate_alone) for m in shape.alternatives) > 1:
            return self._one_member(value, valid, shape, path)
        if valid:
            best = _least_changed(list(valid.values()))
            if any(not _same_reading(other.value, best[0].value) for other in best[1:]):
                self._out.ambiguous = True
                self._problem(
                    f"{show(value)} can be read as {show(best[0].value)} or {show(best[1].value)}", path
                )
            return self._out.take(best[0])
        if not (trials and isinstance(value, dict | list) and any(fits(value, each) for each in trials)):
            self._out.unions.append(path)
            return self._refuse(value, shape, path)
        if len(shape.alternatives) > 2:
            self._out.unions.append(path)
        return self._out.take(min(trials.values(), key=lambda trial: len(trial.problems)))

    def _one_member(self, value: Any, trials: dict[Shape, Fitted], union: Shape, path: Path) -> Any:
        """Pydantic takes any member that validates, even one that ignores every key: ask the closest."""
        failures = {
            each: problems_alone(each, trial.value, path, self.context) for each, trial in trials.items()
        }
        valid = {each: trials[each] for each, problems in failures.items() if not problems}
        if not valid:
            fewest = min(failures.values(), key=len)
            self._out.problems += fewest
            self._out.unions.append(path)
            return value
        best = _least_changed(list(valid.values()))
        tied = [each for each, trial in valid.items() if any(trial is b for b in best) and each.fields]
        if len(tied) > 1 and not union.custom:
            self._out.ambiguous = True
            names = " and ".join(str(each.name) for each in tied)
            self._problem(
                f"fits {names} alike; wrap it in the name of one: {{{json.dumps(tied[0].name)}: …}}", path
            )
        return self._out.take(best[0])

    def _repair(self, name: str, place: Place, path: Path) -> None:
        self._out.repairs.append(Repair(name, place.start, path))

    def _problem(self, message: str, path: Path) -> None:
        self._out.problems.append(Problem(message, path))


def _same_reading(first: object, second: object) -> bool:
    return first == second if is_number(first) and is_number(second) else same_value(first, second)


def _least_changed(trials: list[Fitted]) -> list[Fitted]:
    fewest = min(len(trial.repairs) for trial in trials)
    return [trial for trial in trials if len(trial.repairs) == fewest]
