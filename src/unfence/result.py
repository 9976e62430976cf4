"""What parsing gives back, and its form as JSON. Offsets count characters in the reply as it was passed."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from dataclasses import fields as fields_of
from functools import cached_property, partial
from itertools import accumulate
from operator import attrgetter
from typing import Any, Generic, Literal, NamedTuple, TypeVar, cast

from unfence.errors import Path, Problem, ReplyError, format_path

T_co = TypeVar("T_co", covariant=True)
Pick = Literal["auto", "first", "last", "largest", "all"]


PassedKind = Literal[
    "reasoning",
    "other_turn",
    "schema_echo",
    "unlike_target",
    "mention",
    "nested",
    "not_picked",
    "repeat",
    "replaced",
    "example",
    "not_code",
    "other_language",
    "other_file",
    "other",
]


class Span(NamedTuple):
    start: int
    end: int


def line_starts(lines: Iterable[str]) -> list[int]:
    """The offset of each line of a text that was split at its line feeds, and of one line more."""
    return [0, *accumulate(len(line) + 1 for line in lines)]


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
    kind: PassedKind = "other"
    """Stable, unlike the words of `reason`."""

    def to_dict(self) -> dict[str, Any]:
        return {"span": list(self.span), "reason": self.reason, "kind": self.kind}


@dataclass(frozen=True, slots=True)
class Evidence:
    """One string or number of the answer, and what speaks for it."""

    value: Any
    span: Span | None
    """Where it stands in the reply."""
    source: Span | None = None
    """Where it stands in the source; None if it does not, or if no source was given."""
    confidence: float | None = None
    """Between 0 and 1. It ranks values, and is no probability of being right."""
    page: int | None = None
    """The page of the document, counted from 1; None if it has no pages."""

    def to_dict(self) -> dict[str, Any]:
        span, source = (each and list(each) for each in (self.span, self.source))
        page = {} if self.page is None else {"page": self.page}
        return {"value": self.value, "span": span, "source": source, "confidence": self.confidence, **page}


class Located(NamedTuple):
    """A part of the answer as plain data, and where it stands in the reply."""

    value: Any
    span: Span


Locate = Callable[[], Mapping[Path, Located]]
"""Finds every part of an answer, on request since few callers ask. Parents come before their parts."""


@dataclass(slots=True)
class Trail:
    """Filled in on the way of a reply, so that a refusal can be explained as well as a value."""

    span: Span | None = None
    repairs: list[Repair] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    unchecked: list[Problem] = field(default_factory=list)
    locate: Locate | None = None
    locate_can_wait: bool = False
    """It reads the reply anew, so no change that the caller makes to the value disturbs it."""
    later: Callable[[], Trail] | None = None
    """Lists the repairs and what was passed over, where a quick reading did not."""


class _FromTrail:
    """A field of `Result` that is empty by default, and that `Result.of` leaves until it is first read."""

    def __init__(self, order: str) -> None:
        self._order = attrgetter(order)

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: Result[Any] | None, owner: type) -> tuple[Any, ...]:
        if result is None:
            return ()
        fields = vars(result)
        if later := fields["_trail"].later:
            fields["_trail"] = later()
        fields[self._name] = listed = tuple(sorted(getattr(fields["_trail"], self._name), key=self._order))
        return listed


@dataclass(frozen=True)
class Result(Generic[T_co]):
    """The outcome of `try_parse`, with all that is needed to parse the reply again."""

    reply: str | None
    _value: T_co | None = None
    error: ReplyError | None = None
    span: Span | None = None
    repairs: tuple[Repair, ...] = cast(Any, _FromTrail("offset"))
    passed_over: tuple[PassedOver, ...] = cast(Any, _FromTrail("span"))
    unchecked: tuple[Problem, ...] = ()
    """Parts of accepted code that the gate could not judge."""
    target: Any = field(default=None, repr=False)
    pick: Pick = field(default="auto", repr=False)
    repair: bool = field(default=True, repr=False)
    finish_reason: str | None = field(default=None, repr=False)
    source: str | None = field(default=None, repr=False)
    evidence: Mapping[Path, Evidence] = field(default_factory=dict, repr=False, hash=False)
    """By path. Empty unless a source was given, or confidence asked for."""
    locate: Locate | None = field(default=None, repr=False, compare=False)

    @staticmethod
    def of(trail: Trail, **fields: Any) -> Result[Any]:
        """For unfence itself. It passes `__init__` by, which takes as long as reading a short reply."""
        result = object.__new__(Result)
        vars(result).update(
            fields,
            _trail=trail,
            span=trail.span,
            unchecked=tuple(trail.unchecked),
            locate=trail.locate,
            evidence={},
        )
        return result

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def value(self) -> T_co:
        """The validated value. Raises the error if there is none."""
        if self.error is not None:
            raise self.error
        return self._value  # type: ignore[return-value]

    def span_of(self, path: Path | str) -> Span | None:
        """Where a part of the value stands in the reply: `("items", 0, "name")` or `"items[0].name"`.

        None for a part that the model did not write, such as a default.
        """
        if isinstance(path, str):
            path = next((each for each in self.located if format_path(each) == path), (path,))
        found = self.located.get(tuple(path))
        return found.span if found else None if path else self.span

    @cached_property
    def located(self) -> Mapping[Path, Located]:
        """For unfence itself: what `locate` finds."""
        return self.locate() if self.locate else {}

    def __getstate__(self) -> dict[str, Any]:
        """What `locate` finds can be pickled; what it needs for that may not."""
        state = {each.name: getattr(self, each.name) for each in fields_of(self)}
        return state | {"locate": self.locate and partial(dict, self.located)}

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        """The outcome as plain JSON data, without the reply."""
        evidence = [{"path": format_path(path), **each.to_dict()} for path, each in self.evidence.items()]
        return {
            "ok": self.ok,
            "value": to_plain(self._value),
            "error": self.error.to_dict() if self.error else None,
            "repairs": [repair.to_dict() for repair in self.repairs],
            "passed_over": [loser.to_dict() for loser in self.passed_over],
            "unchecked": [problem.to_dict() for problem in self.unchecked],
            "span": list(self.span) if self.span else None,
            **({"evidence": evidence} if evidence else {}),
        }


class HasPlainForm:
    """A value of unfence's own."""

    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError


def to_plain(value: object) -> Any:
    """A validated value as plain JSON data, under the names that the model uses."""
    from pydantic_core import to_jsonable_python

    if isinstance(value, HasPlainForm):
        return value.to_dict()
    return to_jsonable_python(value, by_alias=True, serialize_unknown=True)


_encode = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=to_plain
).encode


def as_json(value: object) -> str:
    try:
        text = _encode(value)
    except ValueError:  # JSON has no NaN or Infinity, so they become strings.
        text = _encode(json.loads(json.dumps(value, default=to_plain), parse_constant=str))
    return text.encode(errors="backslashreplace").decode()
