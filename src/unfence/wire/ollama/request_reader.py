"""Reads a caller's request to Ollama's chat or generate."""

from __future__ import annotations

import base64
from itertools import count

from unfence.result import as_json
from unfence.schema.nodes import Node
from unfence.schema.offer import Offer, ToolDefinition
from unfence.wire import incoming
from unfence.wire.fields import RequestFields
from unfence.wire.history import Image, Message, Part, text_part, turn_of
from unfence.wire.incoming import Incoming
from unfence.wire.ollama.reply_writer import GenerateEncoder, OllamaEncoder
from unfence.wire.parts import NativeCall

_NOT_FOR_CHAT = ("raw", "suffix", "template", "context")


def read_chat(body: RequestFields) -> tuple[Incoming, OllamaEncoder]:
    turns = [*map(_History().turn, body.children("messages", []))]
    tools = [*map(_tool, body.children("tools", []))]
    asked = _incoming(body, turns, incoming.offer_of(tools, "auto", None, True))
    return asked, OllamaEncoder(asked.model)


def read_generate(body: RequestFields) -> tuple[Incoming, OllamaEncoder]:
    body.refuse(*_NOT_FOR_CHAT, reason="this works only with the upstream ollama, and without a format")
    system, said = body.maybe("system", str), _content(body, "prompt")
    turns = [turn_of("system", system)] * bool(system) + [turn_of("user", said)]
    asked = _incoming(body, turns if said else [], None)
    return asked, GenerateEncoder(asked.model)


def _incoming(body: RequestFields, messages: list[Message], tools: Offer | None) -> Incoming:
    options = body.child("options", {})
    cap = options.take("num_predict", int, default=-1)
    return incoming.request_of(
        body,
        incoming.sampling_in(options) | options.take_rest(),
        streams=True,
        messages=messages,
        schema=_schema(body),
        schema_field="format",
        tools=tools,
        max_tokens=cap if cap > 0 else None,
    )


def _schema(body: RequestFields) -> Node | None:
    wanted = body.take("format", str, dict, default="")
    if isinstance(wanted, str) and wanted not in ("", "json"):
        raise body.invalid("format", 'must be "json" or a JSON Schema')
    return incoming.ANY_OBJECT if wanted == "json" else wanted or None


def _tool(tool: RequestFields) -> ToolDefinition:
    tool.skip("type")
    definition = incoming.tool_in(tool.child("function"))
    properties = definition.parameters.get("properties")
    for each in properties.values() if isinstance(properties, dict) else ():
        if isinstance(each, dict) and isinstance(kinds := each.get("type"), str) and ", " in kinds:
            each["type"] = kinds.split(", ")  # How Ollama's Python client writes a union.
    return definition


def _content(holder: RequestFields, name: str) -> str | list[Part]:
    text = holder.take(name, str, default="")
    pictures = [_picture(data, holder) for data in holder.take("images", list, default=[])]
    return [text_part(text)] * bool(text) + pictures if pictures else text


def _picture(data: object, holder: RequestFields) -> Part:
    try:
        media_type = Image(base64.b64decode(str(data)[:16])).media_type
    except ValueError:
        media_type = ""
    return incoming.picture_of(f"data:{media_type};base64,{data}", holder, "images")


class _History:
    """Many clients send back no ids. A result then belongs to the first open call of its tool, or of any."""

    def __init__(self) -> None:
        self._numbers = count(1)
        self._open: list[NativeCall] = []

    def turn(self, message: RequestFields) -> Message:
        role = message.one_of("role", ("system", "user", "assistant", "tool"))
        content = _content(message, "content")
        if role == "tool":
            name = message.maybe("tool_name", str) or message.maybe("name", str)
            id = self._answered(message.maybe("tool_call_id", str), name)
            return turn_of(role, content, tool_call_id=id, name=name)
        if calls := [*map(self._call, message.children("tool_calls", []))]:
            self._open = calls.copy()
        return turn_of(role, content, calls, reasoning_content=message.maybe("thinking", str))

    def _call(self, call: RequestFields) -> NativeCall:
        call.skip("type")
        function = call.child("function")
        function.skip("index")
        id = call.maybe("id", str) or f"call{next(self._numbers):05}"  # Mistral wants nine letters or digits.
        arguments = as_json(function.take("arguments", dict, default={}))
        return NativeCall(function.take("name", str), arguments, id)

    def _answered(self, id: str | None, name: str | None) -> str | None:
        if not self._open:
            return id
        call = max(self._open, key=lambda call: (call.id == id, call.name == name))
        self._open.remove(call)
        return call.id
