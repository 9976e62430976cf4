"""Reads a caller's request for a chat completion."""

from __future__ import annotations

from unfence.schema.offer import ToolDefinition
from unfence.wire import incoming
from unfence.wire.chat.reply_writer import ChatEncoder
from unfence.wire.fields import RequestFields
from unfence.wire.history import REASONING_KEYS, SYSTEM_ROLES, Message, Part, turn_of
from unfence.wire.http_error import unsupported
from unfence.wire.incoming import Incoming
from unfence.wire.parts import NativeCall


def read_chat(body: RequestFields) -> tuple[Incoming, ChatEncoder]:
    if body.take("modalities", list, default=["text"]) != ["text"]:
        raise unsupported("modalities", "the gateway gives only text")
    body.refuse("audio", reason="the gateway gives only text")
    body.refuse("functions", "function_call", reason="use tools and tool_choice")
    caps = incoming.cap_in(body, "max_completion_tokens"), incoming.cap_in(body, "max_tokens")
    asked = incoming.request_of(
        body,
        {"reasoning_effort": _effort(body)},
        messages=[*map(_message, body.children("messages"))],
        schema=incoming.openai_schema(body.child("response_format", {"type": "text"}), nested=True),
        schema_field="response_format",
        tools=incoming.openai_offer(body, _tools(body), lambda t: incoming.tool_in(t.child("function")).name),
        max_tokens=caps[0] or caps[1],
    )
    if not asked.messages:
        raise body.invalid("messages", "must not be empty")
    streams_usage = body.child("stream_options", {}).take("include_usage", bool, default=False)
    return asked, ChatEncoder(asked.model, streams_usage=streams_usage)


def _effort(body: RequestFields) -> object:
    """OpenRouter's clients put it inside `reasoning`. With more in it, that goes on as it is."""
    if body.holds("reasoning", dict) and body.rest["reasoning"].keys() == {"effort"}:
        return body.child("reasoning").maybe("effort", str)
    return body.maybe("reasoning_effort", str)


def _tools(body: RequestFields) -> list[ToolDefinition]:
    tools = []
    for tool in body.children("tools", []):
        if (kind := tool.take("type", str, default="function")) == "function":
            tools.append(incoming.tool_in(tool.child("function")))
        elif kind == "custom":
            raise tool.invalid("type", "a custom tool works at /v1/responses")
        else:
            tool.leave_out(kind)
    return tools


def _message(message: RequestFields) -> Message:
    role = message.one_of("role", (*SYSTEM_ROLES, "user", "assistant", "tool"))
    message.refuse("images", "audio", "function_call")
    message.skip("annotations", "parsed")
    if message.holds("content", list):
        content = [*map(_part, message.children("content"))]
    else:
        content = message.take("content", str, list, default="")
    calls = [*map(_call, message.children("tool_calls", []))]
    more = {name: message.maybe(name, str) for name in ("name", "tool_call_id", "refusal", *REASONING_KEYS)}
    return turn_of(role, content, calls, **more)


def _part(part: RequestFields) -> Part:
    if (kind := part.one_of("type", ("text", "refusal", "image_url"))) != "image_url":
        return incoming.text_in(part, kind)
    if part.holds("image_url", str):
        return incoming.picture_of(part.take("image_url", str), part, "image_url")
    link = part.child("image_url")
    return incoming.picture_of(link.take("url", str), link, "url")


def _call(call: RequestFields) -> NativeCall:
    call.one_of("type", ("function",), "function")
    call.skip("index")
    function = call.child("function")
    function.skip("parsed_arguments")
    arguments = function.maybe("arguments", str) or "{}"
    return NativeCall(function.take("name", str), arguments, call.take("id", str))
