"""Reads a caller's request to the Responses API."""

from __future__ import annotations

from itertools import groupby

from unfence.wire import incoming
from unfence.wire.fields import RequestFields
from unfence.wire.history import Message, Part, calls_in, parts_of, turn_of
from unfence.wire.http_error import unsupported
from unfence.wire.incoming import Incoming
from unfence.wire.responses.reply_writer import TEXTS, ResponsesEncoder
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
    messages, text = _messages(body, tools), body.child("text", {})
    effort = body.child("reasoning", {}).maybe("effort", str)
    asked = incoming.request_of(
        body,
        {"verbosity": text.maybe("verbosity", str), "reasoning_effort": effort},
        messages=messages,
        schema=incoming.openai_schema(text.child("format", {"type": "text"}), nested=False),
        schema_field="text.format",
        tools=incoming.openai_offer(body, tools.functions, name_in),
        max_tokens=incoming.cap_in(body, "max_output_tokens"),
    )
    keeps_text = body.rest.get("store") is not False
    return asked, ResponsesEncoder(asked.model, tools, echo, keeps_text=keeps_text)


def _messages(body: RequestFields, tools: ResponsesTools) -> list[Message]:
    messages = [turn_of("system", text)] if (text := body.maybe("instructions", str)) else []
    if not body.holds("input", list):
        return [*messages, turn_of("user", body.take("input", str, list))]
    items = filter(None, [_item(item, tools) for item in body.children("input")])
    for is_the_models, group in groupby(items, lambda turn: turn["role"] == "assistant"):
        turns = [*group]
        messages += _as_one_turn(turns) if is_the_models else turns
    if not messages:
        raise body.invalid("input", "must not be empty")
    return messages


def _as_one_turn(items: list[Message]) -> list[Message]:
    """The model's reasoning, its words and each of its calls are items of their own."""
    parts = [part for item in items for part in parts_of(item)]
    calls = [call for item in items for call in calls_in(item)]
    reasoning = "\n\n".join(text for item in items for text in item.get("thoughts", ()))
    return [turn_of("assistant", parts, calls, reasoning_content=reasoning)] if parts or calls else []


def _item(item: RequestFields, tools: ResponsesTools) -> Message | None:
    if (kind := item.take("type", str, default="message")) == "item_reference":
        return _referred_to(item)
    item.skip("id", "status", "phase", "parsed_arguments", "encrypted_content")
    match kind:
        case "message":
            return turn_of(_ROLES[item.one_of("role", _ROLES)], incoming.parts_in(item, "content", _part))
        case "function_call" | "custom_tool_call":
            return turn_of("assistant", "", [call_in(item, is_custom=kind == "custom_tool_call")])
        case "function_call_output" | "custom_tool_call_output":
            output = incoming.parts_in(item, "output", _part)
            return turn_of("tool", output, tool_call_id=item.take("call_id", str))
        case "reasoning":
            summary, content = _texts(item, "summary"), _texts(item, "content")
            return turn_of("assistant", "", thoughts=content or summary)
        case "additional_tools":
            for tool in item.children("tools"):
                tools.add(tool)
        case _ if kind.endswith(_OF_HOSTED_TOOLS):
            item.leave_out(kind)
        case _:
            raise unsupported(item.param("type"))
    return None


def _referred_to(item: RequestFields) -> Message | None:
    if (text := TEXTS.get(id := item.take("id", str))) is not None:
        return turn_of("assistant", text)
    if not id.startswith("rs_"):  # The back end keeps the reasoning that a service needs.
        raise unsupported(item.param("id"), _NO_CONVERSATION)
    return None


def _texts(item: RequestFields, name: str) -> list[str]:
    return [part.take("text", str) for part in item.children(name, []) if part.maybe("type", str)]


def _part(part: RequestFields) -> Part:
    kind = part.one_of("type", ("input_text", "output_text", "text", "refusal", "input_image"))
    part.skip("annotations", "logprobs", "parsed")
    if kind == "input_image":
        return incoming.picture_of(part.take("image_url", str), part, "image_url")
    return incoming.text_in(part, "refusal" if kind == "refusal" else "text")
