"""The options of asking. Each may be given to a client, and overridden for one call."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal, TypedDict, get_args

from unfence.backends.protocol import MODES, Mode
from unfence.client.run import Attempt
from unfence.result import Limits, Pick

if TYPE_CHECKING:
    from unfence.runlog import RunLog

ShapePlace = Literal["auto", "none", "system", "after"]


class Options(TypedDict, total=False):
    attempts: int
    mode: Mode | Literal["auto"]
    shape: ShapePlace
    flat: bool
    analyse_first: bool
    temperature: float | None
    max_tokens: int
    timeout: float | None
    busy_retries: int
    options: Mapping[str, Any] | None
    check: Callable[[Any], object] | None
    context: Any
    pick: Pick
    repair: bool
    limits: Limits
    on_attempt: Callable[[Attempt], object] | None
    log: str | os.PathLike[str] | RunLog | Literal[False] | None
    metadata: Mapping[str, Any] | None


@dataclass(frozen=True, kw_only=True)
class Settings:
    attempts: int = 3
    mode: Mode | Literal["auto"] = "auto"
    shape: ShapePlace = "auto"
    flat: bool = False
    analyse_first: bool = False
    temperature: float | None = 0
    max_tokens: int = 4096
    timeout: float | None = 600
    busy_retries: int = 4
    options: Mapping[str, Any] | None = None
    check: Callable[[Any], object] | None = None
    context: Any = None
    pick: Pick = "auto"
    repair: bool = True
    limits: Limits = field(default_factory=Limits)
    on_attempt: Callable[[Attempt], object] | None = None
    log: str | os.PathLike[str] | RunLog | Literal[False] | None = None
    metadata: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        for name, least in (("attempts", 1), ("max_tokens", 1), ("busy_retries", 0)):
            if not isinstance(value := getattr(self, name), int) or value < least:
                raise ValueError(f"{name} must be a whole number, at least {least}; got {value!r}")
        if self.timeout is not None and not 0 < self.timeout < float("inf"):
            raise ValueError(f"timeout must be a number of seconds above 0, or None; got {self.timeout!r}")
        if self.temperature is not None and not 0 <= self.temperature < float("inf"):
            raise ValueError(f"temperature must be at least 0, or None; got {self.temperature!r}")
        for name, choices in (
            ("mode", ("auto", *MODES)),
            ("shape", get_args(ShapePlace)),
            ("pick", get_args(Pick)),
        ):
            if (value := getattr(self, name)) not in choices:
                raise ValueError(f"{name} must be one of {', '.join(choices)}; got {value!r}")
        for name, kinds, wanted in (
            ("check", Callable, "a function"),
            ("on_attempt", Callable, "a function"),
            ("options", Mapping, "a dict"),
            ("metadata", Mapping, "a dict"),
        ):
            if (value := getattr(self, name)) is not None and not isinstance(value, kinds):  # type: ignore[arg-type]
                raise TypeError(f"{name} must be {wanted}; got {type(value).__name__}")
        if isinstance(self.log, int) and self.log:
            raise TypeError(f"log must be a path, a RunLog, or False for none; got {self.log!r}")
        for name, value in (self.options or {}).items():
            if name in _HOLD_OPTIONS and not isinstance(value, Mapping):
                raise ValueError(f"the option {name!r} holds further options, as an object; got {value!r}")
            if name in _NOT_FOR_OPTIONS:
                raise ValueError(f"unfence sets {name!r} itself: {_NOT_FOR_OPTIONS[name]}")

    def changed(self, options: Mapping[str, Any]) -> Settings:
        if unknown := options.keys() - {option.name for option in fields(self)}:
            raise TypeError(f"no option {min(unknown)!r} here; a provider's own go in options={{...}}")
        return replace(self, **options) if options else self


_HOLD_OPTIONS = ("options", "extra_body", "extra_headers", "extra_query", "output_config")
_NOT_FOR_OPTIONS = {
    **dict.fromkeys(("max_tokens", "max_completion_tokens", "num_predict"), "use max_tokens="),
    "temperature": "use temperature=",
    "stream": "use client.stream()",
    "messages": "pass them as the prompt",
}
