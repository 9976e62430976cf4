"""Validation against a JSON Schema, with its errors as problems.

The library lists the errors of every member of every union, which takes exponential time if unions nest.
So errors are listed by a copy of the schema that only says that a union failed, and then for one member.
"""

from __future__ import annotations

import copy
import json
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import Any
from urllib.parse import quote

import jsonschema_rs
from jsonschema_rs import ValidationError

from unfence.data.coerce.validate import MISSING, UNKNOWN, Invalid, Validator
from unfence.data.values import show
from unfence.errors import Path, Problem
from unfence.schema.constraints import WORDED, rules_of
from unfence.schema.export import compiled
from unfence.schema.model import Schema
from unfence.schema.shape import Shape
from unfence.schema.shape_of_schema import shape_of_schema

_DOCUMENT = "https://unfence.invalid/target"
_PLACE = "x-place"
_UNIONS = ("anyOf", "oneOf")


class SchemaValidator:
    plain = True

    def __init__(self, schema: dict[str, Any]) -> None:
        self.accepts: Callable[[Any], bool] = compiled(schema).is_valid
        # A copy, since the caller may change the dict and this object is cached.
        self.schema: dict[str, Any] | None = json.loads(json.dumps(schema))
        self.shape = shape_of_schema(Schema(self.schema))
        self._document = _SchemaDocument(self.schema)
        self._problems: Callable[[Any], Iterator[Problem]] = partial(self._document.problems, ())

    def validate(self, value: Any, context: Any) -> Any:
        if self.accepts(value):
            return value
        raise Invalid(list(self._problems(value)) or [Problem("does not fit the schema", ())])

    def of_one_item(self, listed: Shape) -> Validator:
        document, place = self._document, listed.item_place
        one = copy.copy(self)
        one.schema, one.shape = None, Shape("array", items=listed.items)
        one.accepts = lambda value: place is None or document.accepts(place, value[0])
        one._problems = lambda value: document.problems(place or (), value[0], (0,))
        return one


class _SchemaDocument:
    """Validates against any part of a schema. Each part is compiled when it is first needed."""

    def __init__(self, schema: Any) -> None:
        self._schema = schema
        self._compiled = cache(self._compile)

    def accepts(self, place: Path, value: Any) -> bool:
        return bool(self._compiled(place, False).is_valid(value))

    def problems(self, place: Path, value: Any, above: Path = ()) -> Iterator[Problem]:
        return self._told(list(self._compiled(place, True).iter_errors(value)), above, ())

    @cached_property
    def _registry(self) -> jsonschema_rs.Registry:
        marked = json.loads(json.dumps(self._schema))
        for each in Schema(marked).reach(
            lambda each: (*each.uses, *each.under("$defs", "definitions").values())
        ):
            if each.own.members:
                each.node[_PLACE] = list(each.place)
        return jsonschema_rs.Registry([(_DOCUMENT, marked)], retriever=_fetch_nothing)

    def _compile(self, place: Path, shallow: bool) -> Any:
        pointer = "".join("/" + quote(str(step).replace("~", "~0").replace("/", "~1"), "") for step in place)
        draft = {"$schema": self._schema["$schema"]} if "$schema" in self._schema else {}
        return jsonschema_rs.validator_for(
            draft | {"$ref": f"{_DOCUMENT}#{pointer}"},
            registry=self._registry,
            keywords={keyword: self._shallow(keyword) for keyword in _UNIONS} if shallow else None,
            validate_formats=True,
            offline=True,
        )

    def _shallow(self, keyword: str) -> Any:
        accepts = self.accepts

        class Union:
            def __init__(self, node: dict[str, Any], members: list[Any], _: object) -> None:
                self.members = [(*node[_PLACE], keyword, at) for at in range(len(members)) if _PLACE in node]

            def validate(self, value: Any) -> None:
                fitting = sum(accepts(member, value) for member in self.members)
                if self.members and (not fitting or (fitting > 1 and keyword == "oneOf")):
                    raise ValueError(json.dumps([] if fitting else self.members))

        return Union

    def _told(self, errors: list[ValidationError], above: Path, tried: tuple[Path, ...]) -> Iterator[Problem]:
        """`tried` has the members that led here for this same value, since a union may hold itself."""
        for error in errors:
            path = (*above, *error.instance_path)
            if error.kind.name not in _UNIONS:
                yield from _problems_of(error, path)
                continue
            tried_here = () if error.instance_path else tried
            members = [tuple(each) for each in json.loads(error.message)]
            untried = [each for each in members if each not in tried_here]
            if closest := _closest(
                [list(self._compiled(each, True).iter_errors(error.instance)) for each in untried]
            ):
                yield from self._told(closest, path, (*tried_here, *members))
            else:
                rule = f"must fit {'one' if members else 'only one'} of the forms that are allowed here"
                yield Problem.breaking(rule, show(error.instance), path)


def _fetch_nothing(uri: str) -> Any:
    raise LookupError(uri)


def _closest(members: list[list[ValidationError]]) -> list[ValidationError] | None:
    """Of a union's failures, those of the member of the right type that has the fewest."""
    right_type = [
        errors
        for errors in members
        if not any(each.kind.name in ("type", "const", "enum") and not each.instance_path for each in errors)
    ]
    return min(
        right_type,
        key=lambda errors: (any(each.kind.name == "const" for each in errors), len(errors)),
        default=None,
    )


def _problems_of(error: ValidationError, path: Path) -> Iterator[Problem]:
    details: Any = error.kind.as_dict()
    if error.kind.name == "required":
        yield Problem(MISSING, (*path, details["property"]))
    elif error.kind.name in ("additionalProperties", "unevaluatedProperties"):
        yield from (Problem(UNKNOWN, (*path, key)) for key in details["unexpected"])
    elif error.kind.name in WORDED:
        [rule] = rules_of({error.kind.name: next(iter(details.values()), True)})
        yield Problem.breaking(f"must be {rule}"[:500], show(error.instance), path)
    else:
        whole = json.dumps(error.instance, ensure_ascii=False, separators=(",", ":"))
        yield Problem(error.message.replace(whole, show(error.instance), 1)[:500], path)
