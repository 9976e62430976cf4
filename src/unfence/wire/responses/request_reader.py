"""Reads a caller's request to the Responses API."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from unfence.schema.nodes import Node
from unfence.wire.fields import RequestFields
from unfence.wire.history import Message, text_part
from unfence.wire.http_error import unsupported
from unfence.wire.incoming import (
    ANY_OBJECT,
    Incoming,
    Part,
    cap_in,
    incoming_of,
    openai_offer,
    picture_of,
    schema_in,
    text_in,
    turn_of,
)
from unfence.wire.parts import NativeCall
from unfence.wire.responses.recent_texts import kept
from unfence.wire.responses.reply_writer import ResponsesEncoder
from unfence.wire.responses.tools import ResponsesTools, call_in, name_in

_NO_CONVERSATION = "the gateway keeps no conversation; send all of it as input, with store: false"
_ECHOED = ("instructions", "max_output_tokens", "metadata", "parallel_tool_calls", "tool_choice", "tools")
# Many chat templates know no developer.
_ROLES = {"user": "user", "assistant": "assistant", "system": "system", "developer": "system"}
_OF_HOSTED_TOOLS = ("_call", "_call_output", "_search_output", "_list_tools", "_request", "_response")


def read_responses(body: RequestFields) -> tuple[Incoming, ResponsesEncoder]:
    body.refuse("previous_response_id", "conversation", "prompt", "background", reason=_NO_CONVERSATION)
    echo = {name: body.rest[name] for name in _ECHOED if name in body.rest}
    tools = ResponsesTools()
    for tool in body.children("tools", []):
        tools.add(tool)
    messages, text = _Input(tools).messages_in(body), body.child("text", {})
    effort = body.child("reasoning", {}).maybe("effort", str)
    incoming = incoming_of(
        body,
        {"verbosity": text.maybe("verbosity", str), "reasoning_effort": effort},
        messages=messages,
        schema=_schema(text.child("format", {"type": "text"})),
        schema_field="text.format",
        tools=openai_offer(body, tools.functions, name_in),
        max_tokens=cap_in(body, "max_output_tokens"),
    )
    keeps_text = body.rest.get("store") is not False
    return incoming, ResponsesEncoder(incoming.model, tools, echo, keeps_text=keeps_text)


def _schema(wanted: RequestFields) -> Node | None:
    kind = wanted.one_of("type", ("text", "json_object", "json_schema"))
    return schema_in(wanted) if kind == "json_schema" else ANY_OBJECT if kind == "json_object" else None


@dataclass
class _ModelsTurn:
    """Its reasoning, its words and each of its calls are items of their own."""

    reasoning: list[str] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    calls: list[NativeCall] = field(default_factory=list)


class _Input:
    def __init__(self, tools: ResponsesTools) -> None:
        self._tools = tools
        self._messages: list[Message] = []
        self._open = _ModelsTurn()

    def messages_in(self, body: RequestFields) -> list[Message]:
        instructions = body.maybe("instructions", str)
        if body.holds("input", list):
            for item in body.children("input"):
                self._read(item)
            self._add()
        else:
            self._add(turn_of("user", body.take("input", str, list)))
        messages = [turn_of("system", instructions), *self._messages] if instructions else self._messages
        if not messages:
            raise body.invalid("input", "must not be empty")
        return messages

    def _read(self, item: RequestFields) -> None:
        kind = item.take("type", str, default="message")
        if kind == "item_reference":
            self._referred_to(item)
        item.skip("id", "status", "phase", "parsed_arguments")
        match kind:
            case "message":
                self._message(item)
            case "function_call" | "custom_tool_call":
                self._open.calls.append(call_in(item, is_custom=kind == "custom_tool_call"))
            case "function_call_output" | "custom_tool_call_output":
                self._add(turn_of("tool", _parts(item, "output"), tool_call_id=item.take("call_id", str)))
            case "reasoning":
                item.skip("encrypted_content")
                summary, content = _texts(item, "summary"), _texts(item, "content")
                self._open.reasoning += content or summary
            case "additional_tools":
                for tool in item.children("tools"):
                    self._tools.add(tool)
            case _ if kind.endswith(_OF_HOSTED_TOOLS):
                item.leave_out(kind)
            case _ if kind != "item_reference":
                raise unsupported(item.param("type"))

    def _message(self, item: RequestFields) -> None:
        role, parts = _ROLES[item.one_of("role", _ROLES)], _parts(item, "content")
        if role == "assistant":
            self._open.parts += parts
        else:
            self._add(turn_of(role, parts))

    def _referred_to(self, item: RequestFields) -> None:
        id = item.take("id", str)
        if (text := kept(id)) is not None:
            self._open.parts.append(text_part(text))
        elif not id.startswith("rs_"):  # The back end keeps the reasoning that a service needs.
            raise unsupported(item.param("id"), _NO_CONVERSATION)

    def _add(self, *messages: Message) -> None:
        """Ends the model's turn, and adds what follows it."""
        turn, self._open = self._open, _ModelsTurn()
        if turn.parts or turn.calls:
            reasoning = "\n\n".join(turn.reasoning)
            self._messages.append(turn_of("assistant", turn.parts, turn.calls, reasoning_content=reasoning))
        self._messages += messages


def _texts(item: RequestFields, name: str) -> list[Any]:
    return [part.take("text", str) for part in item.children(name, []) if part.maybe("type", str)]


def _parts(holder: RequestFields, name: str) -> list[Part]:
    if holder.holds(name, list):
        return [*map(_part, holder.children(name))]
    text = holder.take(name, str, list)
    return [text_part(text)] if text else []


def _part(part: RequestFields) -> Part:
    kind = part.one_of("type", ("input_text", "output_text", "text", "refusal", "input_image"))
    part.skip("annotations", "logprobs", "parsed")
    if kind == "input_image":
        return picture_of(part.take("image_url", str), part, "image_url")
    return text_in(part, "refusal" if kind == "refusal" else "text")
