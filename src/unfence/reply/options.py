"""The options of reading a reply, which `parse`, `Stream` and the clients share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypedDict

from unfence.result import Limits, Pick

Check = Callable[[Any], object]
DEFAULT_LIMITS = Limits()


class ReadOptions(TypedDict, total=False):
    pick: Pick
    repair: bool
    check: Check | None
    context: Any
    limits: Limits
    source: str | None


class ParseOptions(ReadOptions, total=False):
    """The keyword arguments of `parse`, `try_parse` and `Stream`."""

    finish_reason: str | None


class Reading(NamedTuple):
    """What a target is told of the options. A tuple, since one is made for each reply."""

    pick: Pick = "auto"
    repair: bool = True
    context: Any = None
    limits: Limits = DEFAULT_LIMITS
    source: str | None = None
