"""Reading a request's fields. One that is not known is refused by its name, and never ignored."""

from __future__ import annotations

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from unfence.errors import format_path
from unfence.gateway.errors import invalid, unsupported

_MOST_FIELDS = 64


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        """SDKs send null for what is not set."""
        if not isinstance(given, dict):
            raise ValueError("must be an object")
        if len(given) > _MOST_FIELDS:  # Pydantic would describe each of them.
            raise ValueError("has too many fields")
        return {name: value for name, value in given.items() if value is not None}

    @classmethod
    def of(cls, given: object, *place: str | int) -> Self:
        """`place` is where `given` stands in the request."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            param = format_path((*place, *first["loc"]))[:200]
            if first["type"] == "extra_forbidden":
                raise unsupported(param) from None
            raise invalid(param, first["msg"].removeprefix("Value error, ")) from None
