"""The validators, with their errors as problems in JSON's terms. Each library loads when first needed."""

from __future__ import annotations

import copy
import json
from collections.abc import Callable
from typing import Any, Protocol

from unfence.data.values import show
from unfence.errors import Path, Problem, TargetError
from unfence.schema.shape import ANY, Shape

MISSING = "is missing; it is required"
UNKNOWN = "is not a known key; leave it out"


class Invalid(Exception):
    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems


class Validator(Protocol):
    shape: Shape
    plain: bool
    """The value is the JSON data itself."""
    schema: dict[str, Any] | None
    """The target, if it is a JSON Schema."""

    def validate(self, value: Any, context: Any) -> Any:
        """The target's value for JSON data. Raises `Invalid`."""

    @property
    def accepts(self) -> Callable[[Any], bool]:
        """Whether the data needs no fitting. False if in doubt. Runs none of the user's code."""

    def of_one_item(self, listed: Shape) -> Validator:
        """Validates a list of one item of `listed`, which is a part of `shape`, by the item's rules alone."""


class AnyJson:
    schema: dict[str, Any] | None = None
    shape = ANY
    plain = True

    def validate(self, value: Any, context: Any) -> Any:
        return value

    def accepts(self, value: Any) -> bool:
        return True

    def of_one_item(self, listed: Shape) -> Validator:
        return self


class TypeValidator:
    schema: dict[str, Any] | None = None
    plain = False

    def __init__(self, annotation: Any) -> None:
        from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter
        from pydantic_core import SchemaError

        from unfence.schema.exact import exact_test
        from unfence.schema.shape_of_type import shape_of_type

        is_hint = type(annotation).__module__ in ("types", "typing", "typing_extensions")
        if not (is_hint or isinstance(annotation, type)):
            raise TargetError(
                f"a target is a type, a JSON Schema as a dict, Code or None; got {annotation!r:.80}"
            )
        try:
            adapter = TypeAdapter(annotation)
            adapter.rebuild()
        except (PydanticUserError, PydanticUndefinedAnnotation, SchemaError, TypeError) as error:
            reason = str(error).partition("\n")[0]
            raise TargetError(f"Pydantic cannot validate {annotation!r}: {reason}") from error
        self.validate_text: Callable[..., Any] = adapter.validator.validate_json
        self.shape = shape_of_type(adapter.core_schema)
        self.accepts: Callable[[Any], bool] = exact_test(self.shape)

    def validate(self, value: Any, context: Any) -> Any:
        return _validate_as_type(self.validate_text, value, context, ())

    def of_one_item(self, listed: Shape) -> Validator:
        assert listed.validate_items is not None
        one = copy.copy(self)
        one.shape, one.validate_text = Shape("array", items=listed.items), listed.validate_items
        one.accepts = lambda _: False
        return one


def validate_alone(member: Shape, value: Any, context: Any, path: Path = ()) -> Any:
    """The value as one member of a union. Raises `Invalid`."""
    return _validate_as_type(member.validate_alone, value, context, path) if member.validate_alone else value


def _validate_as_type(validate_text: Callable[..., Any], value: Any, context: Any, path: Path) -> Any:
    from pydantic_core import ValidationError

    try:
        # As text, since only JSON mode takes a list for a tuple or a string for a date when strict.
        return validate_text(json.dumps(value), context=context)
    except ValidationError as error:
        found = (_type_problem(each, value, path) for each in error.errors(include_url=False))
        raise Invalid(list(dict.fromkeys(found))) from None


def _type_problem(error: Any, value: Any, above: Path) -> Problem:
    path = above + _path_in(value, error["loc"], is_missing=error["type"] == "missing")
    if error["type"] == "missing":
        return Problem(MISSING, path)
    if error["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return Problem(UNKNOWN, path)
    message = error["msg"].removeprefix("Value error, ").removeprefix("Assertion failed, ")
    if isinstance(error["input"], dict | list):
        return Problem(message, path)
    return Problem.breaking(message, show(error["input"]), path)


def _path_in(value: Any, location: Path, *, is_missing: bool) -> Path:
    """Pydantic's location without the names of union members, which are no part of the data."""
    path = []
    for step in location[:-1] if is_missing else location:
        steps = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
        if step in steps:
            value = value[step]
            path.append(step)
    return (*path, *location[-1:]) if is_missing else tuple(path)
