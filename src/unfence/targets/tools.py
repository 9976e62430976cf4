"""`Tools` as a target."""

from __future__ import annotations

from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from unfence.data.coerce.coercer import Coercer
from unfence.errors import TargetError
from unfence.reply.growing import Preview
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.reply.reply import Reply
from unfence.reply.service_record import with_record
from unfence.result import Limits, Trail
from unfence.schema.nodes import without_marks
from unfence.schema.offer import Offer
from unfence.targets import data
from unfence.targets.protocol import NOT_QUICK, Target
from unfence.targets.stored import StoredTarget
from unfence.tools import Tools, Turn
from unfence.tools.definitions import Tool, tool_of
from unfence.tools.preview import TurnPreview
from unfence.tools.reader import TurnReader


class ToolsTarget(Target[Turn]):
    def __init__(self, given: Tools) -> None:
        super().__init__(given)
        tools: dict[str, tuple[Tool, Coercer]] = {}
        for tool in map(tool_of, given.tools):
            name = tool.definition.name
            if name in tools:
                raise TargetError(f"two tools have the name {name}")
            try:
                tools[name] = tool, data.target_for(tool.target).reader.coercer
            except TargetError as error:
                raise TargetError(f"the tool {name}: {error}") from error
        self.needs_source = any(coercer.needs_source for _, coercer in tools.values())
        self._marked = Offer(
            tuple(tool.definition for tool, _ in tools.values()), given.required, given.parallel
        )
        self._reader = TurnReader(self._marked, tools)

    def read(self, outline: Outline, reading: Reading, trail: Trail) -> Turn:
        return self._reader.read(outline, reading, trail)

    def read_quickly(self, reply: str, context: Any, limits: Limits, trail: Trail | None) -> Any:
        # With a trail, `read` takes the same shortcuts.
        return (trail is None and self._reader.read_quickly(reply, None, limits.depth)) or NOT_QUICK

    def text_of(self, reply: Reply) -> str | None:
        return with_record(reply, reasoning=True)

    def preview(self, limits: Limits) -> Preview:
        return TurnPreview(self._reader.names, limits)

    @cached_property
    def offer(self) -> Offer:
        tools = (replace(each, parameters=without_marks(each.parameters)) for each in self._marked.tools)
        return replace(self._marked, tools=tuple(tools))

    def instructions(self) -> str:
        return 'To call tools, answer with JSON only: {"tool_calls": [{"name": ..., "arguments": {...}}]}.'

    def stored(self) -> StoredTarget:
        return self._stored

    @cached_property
    def _stored(self) -> StoredTarget:
        names = ", ".join(each.name for each in self._marked.tools)
        return StoredTarget.of("tools", f"tools {names}", asdict(self._marked))


target_for = ToolsTarget


def restored(definition: dict[str, Any]) -> Tools:
    return Tools(**definition)
