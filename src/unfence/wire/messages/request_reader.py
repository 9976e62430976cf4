"""Reads a caller's request to the Messages API."""

from __future__ import annotations

from unfence.result import as_json
from unfence.schema.nodes import Node
from unfence.schema.offer import Offer
from unfence.wire import incoming
from unfence.wire.fields import RequestFields
from unfence.wire.history import Message, Part, turn_of
from unfence.wire.incoming import Incoming
from unfence.wire.messages.reply_writer import MessagesEncoder
from unfence.wire.parts import NativeCall

_MODES = {"auto": "auto", "none": "none", "any": "required", "tool": "required"}
_BILLING_NOTE = "x-anthropic-billing-header:"  # Claude Code's. It says nothing to a model, and spoils caches.
_OF_HOSTED_TOOLS = ("_tool_use", "_tool_result", "tool_reference", "search_result")


def read_messages(body: RequestFields) -> tuple[Incoming, MessagesEncoder]:
    system = [part for part in _parts(body, "system") if not part.get("text", "").startswith(_BILLING_NOTE)]
    turns = [turn for message in body.children("messages") for turn in _turns(message)]
    if not turns:
        raise body.invalid("messages", "must not be empty")
    stops = body.take("stop_sequences", list, default=[])
    if not all(isinstance(stop, str) for stop in stops):
        raise body.invalid("stop_sequences", "must be a list of strings")
    asked = incoming.request_of(
        body,
        {"stop": stops or None},
        messages=[turn_of("system", system), *turns] if system else turns,
        schema=_schema(body),
        schema_field="output_config.format",
        tools=_offer(body),
        max_tokens=incoming.cap_in(body, "max_tokens"),
    )
    return asked, MessagesEncoder(asked.model)


def _schema(body: RequestFields) -> Node | None:
    config = body.child("output_config", {})
    holder, name = (body, "output_format") if "output_format" in body.rest else (config, "format")
    wanted = holder.child(name) if name in holder.rest else None
    body.rest["output_config"] = config.take_rest()  # Such as the effort, for an upstream that has it.
    if wanted is None:
        return None
    wanted.one_of("type", ("json_schema",))
    schema: Node = wanted.take("schema", dict)
    return schema


def _offer(body: RequestFields) -> Offer | None:
    tools = []
    for tool in body.children("tools", []):
        if (kind := tool.take("type", str, default="custom")) == "custom":
            tools.append(incoming.tool_in(tool, "input_schema"))
        else:
            tool.leave_out(kind)
    choice = body.child("tool_choice", {"type": "auto"})
    kind = choice.one_of("type", _MODES)
    only = [choice.take("name", str)] if kind == "tool" else None
    return incoming.offer_of(tools, _MODES[kind], only, not choice.maybe("disable_parallel_tool_use", bool))


def _turns(message: RequestFields) -> list[Message]:
    """Each result of a tool is a turn of its own."""
    role = message.one_of("role", ("user", "assistant", "system"))
    if not message.holds("content", list):
        return [turn_of(role, message.take("content", str, list))]
    results, parts, calls, thoughts = [], [], [], []
    for block in message.children("content"):
        match block.rest.get("type"):
            case "tool_result":
                results.append(_result(block))
            case "tool_use":
                calls.append(_call(block))
            case "thinking" | "redacted_thinking":
                thoughts.append(block.take("thinking", str, default=""))
                block.skip("type", "signature", "data")
            case _ if part := _part(block):
                parts.append(part)
    said = turn_of(role, parts, calls, reasoning_content="".join(thoughts))
    return [*results, said] if parts or calls or not results else results


def _call(block: RequestFields) -> NativeCall:
    block.skip("type", "caller")
    return NativeCall(block.take("name", str), as_json(block.take("input", dict)), block.take("id", str))


def _result(block: RequestFields) -> Message:
    block.skip("type")
    marks = {"is_error": block.maybe("is_error", bool), "cache_control": block.maybe("cache_control", dict)}
    return turn_of("tool", _parts(block, "content"), tool_call_id=block.take("tool_use_id", str), **marks)


def _parts(holder: RequestFields, name: str) -> list[Part]:
    return incoming.parts_in(holder, name, _part) if name in holder.rest else []


def _part(block: RequestFields) -> Part | None:
    if (kind := str(block.rest.get("type"))).endswith(_OF_HOSTED_TOOLS):
        block.leave_out(kind)
        return None
    if block.one_of("type", ("text", "image", "document")) == "text":
        block.skip("parsed_output")
        return incoming.text_in(block)
    source = block.child("source")
    source.one_of("type", ("base64",) if kind == "image" else ("text",))
    media_type = source.take("media_type", str)
    if kind == "document":
        return incoming.text_in(source, "data")
    return incoming.picture_of(f"data:{media_type};base64,{source.take('data', str)}", source, "data")
