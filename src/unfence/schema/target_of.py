"""The base of the targets that are unfence's own, as against Pydantic's types and JSON Schemas."""

from __future__ import annotations

from typing import ClassVar, Generic, TypeVar

T_co = TypeVar("T_co", covariant=True)


class TargetOf(Generic[T_co]):
    """A target whose value is a `T_co`: `Code`, `Tools`, `Files`, or what `prepare` returns."""

    _kind: ClassVar[str]
    """The name of the module in `targets` that prepares it."""

    def _as_given(self) -> object:
        return self


def as_given(target: object) -> object:
    """The target as the user wrote it, if it has been prepared since."""
    return target._as_given() if isinstance(target, TargetOf) else target
