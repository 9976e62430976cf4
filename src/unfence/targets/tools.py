"""`Tools` as a target."""

from __future__ import annotations

import dataclasses
import json
import re
from typing import Any

from unfence.errors import Problem, ReplyError
from unfence.options import Reading
from unfence.reply.reply import Reply
from unfence.reply.scan import Scan
from unfence.result import Limits, Trail
from unfence.schema.offer import Offer
from unfence.targets.prepare import prepared
from unfence.targets.protocol import Preview, Target
from unfence.targets.stored import StoredTarget
from unfence.tools import ToolCall, Tools, Turn
from unfence.tools.definitions import tool_of


class _NoPreview:
    value: Any = None

    def feed(self, chunk: str) -> None:
        self.value = {"text": "", "calls": []}

    def snapshot(self) -> Any:
        return self.value


class ToolsTarget(Target[Turn]):
    def __init__(self, given: Tools) -> None:
        super().__init__(given)
        self._tools = {tool.definition.name: tool for tool in map(tool_of, given.tools)}
        self._offer = Offer(tuple(t.definition for t in self._tools.values()), given.required, given.parallel)

    def read(self, scan: Scan, reading: Reading, trail: Trail) -> Turn:
        tagged = re.compile(r"(?s)<tool_call>(.*?)</tool_call>")
        bodies, text = tagged.findall(scan.text), tagged.sub("", scan.text).strip()
        if text.startswith("{"):
            bodies, text = [text], ""
        calls: list[ToolCall] = []
        for body in bodies:
            data = prepared(None).read(Scan(body, body), reading, Trail())
            for each in data.get("tool_calls", [data]):
                if (tool := self._tools.get(each.get("name"))) is None:
                    raise ReplyError("invalid", [Problem("no such tool", ("calls", len(calls), "name"))])
                inner = json.dumps(each.get("arguments", {}))
                value = tool.value_of(prepared(tool.target).read(Scan(inner, inner), reading, Trail()))
                calls.append(
                    ToolCall(each.get("id") or f"call{len(calls):05}", each["name"], json.loads(inner), value)
                )
        if self._offer.required and not calls:
            raise ReplyError("no_answer", [Problem("call a tool")])
        return Turn(tuple(calls), text)

    def text_of(self, reply: Reply) -> str | None:
        calls = (
            f'<tool_call>{json.dumps({"id": c.id, "name": c.name})[:-1]}, "arguments": {c.arguments}}}</tool_call>'
            for c in reply.calls
        )
        return "\n".join([reply.text or "", *calls])

    def preview(self, limits: Limits) -> Preview:
        return _NoPreview()

    @property
    def offer(self) -> Offer:
        return self._offer

    def instructions(self) -> str:
        return 'To call tools, answer with JSON only: {"tool_calls": [{"name": ..., "arguments": {...}}]}.'

    def stored(self) -> StoredTarget:
        name = f"tools {', '.join(each.name for each in self._offer.tools)}"
        return StoredTarget.of("tools", name, dataclasses.asdict(self._offer))


target_for = ToolsTarget


def restored(definition: dict[str, Any]) -> Tools:
    return Tools(**definition)
