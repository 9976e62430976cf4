"""What parsing gives back. Offsets count characters in the reply as it was passed."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from unfence.errors import Path, Problem, ReplyError, format_path

T_co = TypeVar("T_co", covariant=True)
Pick = Literal["auto", "first", "last", "largest", "all"]


class Span(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Limits:
    """Past these a reply is `too_large`. `size` counts characters, `depth` levels of nesting."""

    size: int = 16 * 1024 * 1024
    depth: int = 200


@dataclass(frozen=True, slots=True)
class Repair:
    """One change to what the model wrote. `name` is stable; a repair of a value also has its `path`."""

    name: str
    offset: int
    path: Path | None = None

    def to_dict(self) -> dict[str, Any]:
        path = None if self.path is None else format_path(self.path)
        return {"name": self.name, "offset": self.offset, "path": path}


@dataclass(frozen=True, slots=True)
class PassedOver:
    """A part of the reply that could have been the answer, and why it is not."""

    span: Span
    reason: str

    def to_dict(self) -> dict[str, Any]:
        return {"span": list(self.span), "reason": self.reason}


@dataclass(slots=True)
class Trail:
    """Filled in on the way of a reply, so that a refusal can be explained as well as a value."""

    span: Span | None = None
    repairs: list[Repair] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    unchecked: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class Result(Generic[T_co]):
    """The outcome of `try_parse`, with all that is needed to parse the reply again."""

    reply: str | None
    _value: T_co | None = None
    error: ReplyError | None = None
    span: Span | None = None
    repairs: tuple[Repair, ...] = ()
    passed_over: tuple[PassedOver, ...] = ()
    unchecked: tuple[Problem, ...] = ()
    """Parts of accepted code that the gate could not judge."""
    target: Any = field(default=None, repr=False)
    pick: Pick = field(default="auto", repr=False)
    repair: bool = field(default=True, repr=False)
    finish_reason: str | None = field(default=None, repr=False)

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def value(self) -> T_co:
        """The validated value. Raises the error if there is none."""
        if self.error is not None:
            raise self.error
        return self._value  # type: ignore[return-value]

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        """The outcome as plain JSON data, without the reply."""
        return {
            "ok": self.ok,
            "value": to_plain(self._value),
            "error": self.error.to_dict() if self.error else None,
            "repairs": [repair.to_dict() for repair in self.repairs],
            "passed_over": [loser.to_dict() for loser in self.passed_over],
            "unchecked": [problem.to_dict() for problem in self.unchecked],
            "span": list(self.span) if self.span else None,
        }


def to_plain(value: object) -> Any:
    """A validated value as plain JSON data, under the names that the model uses."""
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value, by_alias=True, serialize_unknown=True)
