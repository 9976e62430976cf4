"""The `Tools` target, as the user writes it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from unfence.errors import TargetError
from unfence.schema.target_of import TargetOf
from unfence.tools.turn import Turn


@dataclass(frozen=True, eq=False, init=False)
class Tools(TargetOf[Turn]):
    """The tools that a model may call: functions, types, or OpenAI, Anthropic or MCP definitions.

    With `required`, a reply without a call is refused. Without `parallel`, so is one with several.
    """

    _kind = "tools"

    tools: tuple[Any, ...]
    required: bool
    parallel: bool

    def __init__(self, tools: Iterable[Any], *, required: bool = False, parallel: bool = True) -> None:
        if isinstance(tools, str | Mapping | type) or not isinstance(tools, Iterable):
            raise TargetError(f"Tools takes a list of tools; got {tools!r:.80}")
        vars(self).update(tools=tuple(tools), required=required, parallel=parallel)
        if required and not self.tools:
            raise TargetError("a call is required, so Tools needs at least one tool")
