"""The options of asking. Each may be given to a client, and overridden for one call."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, get_args

from unfence.client.run import Attempt
from unfence.documents.document import Document
from unfence.documents.parts import SMALLEST_PART
from unfence.reply.options import Reading, ReadOptions
from unfence.result import Pick
from unfence.wire.request import MODES, Mode

if TYPE_CHECKING:
    from unfence.runlog import RunLog

ShapePlace = Literal["auto", "none", "system", "after"]


class Options(ReadOptions, total=False):
    """The keyword arguments of a client and of its methods."""

    attempts: int
    mode: Mode | Literal["auto"]
    shape: ShapePlace
    flat: bool
    analyse_first: bool
    system: str | None
    confidence: bool
    votes: int
    temperature: float | None
    max_tokens: int | None
    raise_max_tokens: bool
    timeout: float | None
    busy_retries: int
    options: Mapping[str, Any] | None
    on_attempt: Callable[[Attempt], object] | None
    on_reasoning: Callable[[str], object] | None
    parse_with: Callable[..., object] | None
    log: str | os.PathLike[str] | RunLog | Literal[False] | None
    metadata: Mapping[str, Any] | None
    cache: bool | str | os.PathLike[str]
    document: Document | str | None
    part_size: int | None
    jobs: int
    progress: bool | Callable[[int, int], object]


DEFAULTS: Options = {
    **dict.fromkeys(Options.__annotations__),  # type: ignore[typeddict-item]
    **Reading()._asdict(),
    "attempts": 3,
    "mode": "auto",
    "shape": "auto",
    "flat": False,
    "analyse_first": False,
    "confidence": False,
    "votes": 1,
    "temperature": 0,
    "max_tokens": 4096,
    "raise_max_tokens": True,
    "timeout": 600,
    "busy_retries": 4,
    "cache": False,
    "jobs": 4,
    "progress": False,
}

_LEAST = {
    "attempts": 1,
    "votes": 1,
    "max_tokens": 1,
    "busy_retries": 0,
    "jobs": 1,
    "part_size": SMALLEST_PART,
}
_MAY_BE_NONE = ("max_tokens", "part_size")
_CHOICES = {"mode": ("auto", *MODES), "shape": get_args(ShapePlace), "pick": get_args(Pick)}
_TYPES: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(("check", "on_attempt", "on_reasoning", "parse_with"), (Callable, "a function")),
    **dict.fromkeys(("options", "metadata"), (Mapping, "a dict")),
    **dict.fromkeys(("source", "system"), (str, "a string")),
    "document": (Document | str, "a text, or Document.read(path)"),
    "cache": (bool | str | os.PathLike, "True, False or a folder"),
}
_HOLD_OPTIONS = ("options", "extra_body", "extra_headers", "extra_query", "output_config")
_NOT_FOR_OPTIONS = {
    **dict.fromkeys(("max_tokens", "max_completion_tokens", "num_predict"), "use max_tokens="),
    "temperature": "use temperature=",
    "stream": "use client.stream()",
    "messages": "pass them as the prompt",
}


def changed(settings: Options, options: Options) -> Options:
    """`settings` with `options` laid over them. Raises for one that cannot be used."""
    for name, value in options.items():
        _check(name, value)
    if options.get("document") is not None and options.get("source") is not None:
        raise ValueError("give only one of document and source: a document is its own source")
    return settings | options


def _check(name: str, value: Any) -> None:
    if name not in DEFAULTS:
        raise TypeError(f"no option {name!r} here; a provider's own go in options={{...}}")
    if value is None and name in _MAY_BE_NONE:
        return
    if name in _LEAST and (not isinstance(value, int) or value < _LEAST[name]):
        raise ValueError(f"{name} must be a whole number, at least {_LEAST[name]}; got {value!r}")
    if name in _CHOICES and value not in _CHOICES[name]:
        raise ValueError(f"{name} must be one of {', '.join(_CHOICES[name])}; got {value!r}")
    if value is None:
        return
    if name in _TYPES and not isinstance(value, _TYPES[name][0]):
        raise TypeError(f"{name} must be {_TYPES[name][1]}; got {type(value).__name__}")
    if name == "timeout" and not 0 < value < float("inf"):
        raise ValueError(f"timeout must be a number of seconds above 0, or None; got {value!r}")
    if name == "temperature" and not 0 <= value < float("inf"):
        raise ValueError(f"temperature must be at least 0, or None; got {value!r}")
    if name == "log" and isinstance(value, int) and value:
        raise TypeError(f"log must be a path, a RunLog, or False for none; got {value!r}")
    if name == "options":
        _check_providers_own(value)


def _check_providers_own(options: Mapping[str, Any]) -> None:
    for name, value in options.items():
        if name in _HOLD_OPTIONS and not isinstance(value, Mapping):
            raise ValueError(f"the option {name!r} holds further options, as an object; got {value!r}")
        if name in _NOT_FOR_OPTIONS:
            raise ValueError(f"unfence sets {name!r} itself: {_NOT_FOR_OPTIONS[name]}")
