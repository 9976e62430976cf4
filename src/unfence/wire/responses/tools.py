"""The tools of the Responses API as plain functions, and their calls in the caller's form again.

A tool in a namespace becomes `NAMESPACE__NAME`. A custom tool, which takes free text, becomes a function with
the one argument `input`.
"""

from __future__ import annotations

import secrets
from dataclasses import replace

from unfence.result import as_json
from unfence.schema.nodes import closed_object
from unfence.schema.offer import ToolDefinition
from unfence.wire.decoder import Event
from unfence.wire.fields import RequestFields
from unfence.wire.history import arguments_of
from unfence.wire.incoming import tool_in
from unfence.wire.parts import NativeCall

_FREE_TEXT = closed_object({"input": {"type": "string"}})


class ResponsesTools:
    def __init__(self) -> None:
        self.functions: list[ToolDefinition] = []
        self._heads: dict[str, Event] = {}
        """How a call of each function names its tool."""

    def add(self, tool: RequestFields, namespace: str | None = None) -> None:
        kind = tool.take("type", str)
        if kind == "namespace" and namespace is None:
            name = tool.take("name", str)
            for inner in tool.children("tools"):
                self.add(inner, name)
        elif kind in ("function", "custom"):
            given = tool_in(tool) if kind == "function" else _as_function(tool)
            self.functions.append(replace(given, name=_joined(namespace, given.name)))
            head = {"type": "function_call" if kind == "function" else "custom_tool_call", "name": given.name}
            self._heads[self.functions[-1].name] = head | ({"namespace": namespace} if namespace else {})
        else:
            tool.leave_out(kind)

    def item_of(self, call: NativeCall) -> Event:
        item = self._heads[call.name] | {"call_id": call.id, "status": "completed"}
        if item["type"] == "function_call":
            return item | {"id": f"fc_{secrets.token_hex(12)}", "arguments": call.arguments}
        return item | {"id": f"ctc_{secrets.token_hex(12)}", "input": arguments_of(call)["input"]}


def name_in(item: RequestFields) -> str:
    """The function that a call or a choice of a tool names."""
    return _joined(item.maybe("namespace", str), item.take("name", str))


def call_in(item: RequestFields, *, is_custom: bool) -> NativeCall:
    arguments = as_json({"input": item.take("input", str)}) if is_custom else item.take("arguments", str)
    return NativeCall(name_in(item), arguments or "{}", item.take("call_id", str))


def _joined(namespace: str | None, name: str) -> str:
    return f"{namespace.rstrip('_')}__{name.lstrip('_')}" if namespace else name


def _as_function(tool: RequestFields) -> ToolDefinition:
    given, form = tool_in(tool), tool.child("format", {})
    form.skip("type")
    notes = [given.description, 'Give the whole text as the argument "input".']
    if grammar := form.maybe("definition", str):
        notes.append(f"It must follow this {form.take('syntax', str)} grammar:\n{grammar}")
    return ToolDefinition(given.name, "\n".join(filter(None, notes)), _FREE_TEXT)
