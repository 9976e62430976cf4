"""Writes a request for the Messages API. It takes no temperature, so none is sent."""

from __future__ import annotations

import re
from itertools import takewhile
from typing import Any

from unfence.errors import BackendError
from unfence.schema.dialects import ANTHROPIC, LOOSE
from unfence.schema.offer import Offer
from unfence.schema.translate import translate
from unfence.wire import history
from unfence.wire.envelope import TOOL, TOOL_DESCRIPTION, Envelope
from unfence.wire.history import REASONING_KEYS, SYSTEM_ROLES, THOUGHTS, Message, text_of, without
from unfence.wire.request import Request

_CHAT_KEYS = ("name", "tool_calls", "function_call", "refusal", "annotations", "audio", *REASONING_KEYS)


def messages_body(request: Request, model: str) -> tuple[dict[str, Any], Envelope]:
    system = [*takewhile(lambda message: message["role"] in SYSTEM_ROLES, request.messages)]
    body: dict[str, Any] = {
        "model": model,
        "messages": _turns(request.messages[len(system) :]),
        "max_tokens": request.max_tokens,
        "stream": request.stream,
        **request.options,
    }
    if stop := body.pop("stop", None):
        body["stop_sequences"] = history.stop_list(stop)
    if "system" in body:
        system.insert(0, {"content": body["system"]})
    if any(isinstance(message["content"], list) for message in system):  # They may carry cache marks.
        body["system"] = [block for message in system for block in _blocks(message)]
    elif system:
        body["system"] = "\n\n".join(map(text_of, system))
    form, envelope = _form(request, f"anthropic/{model}")
    return body | form, envelope


def _form(request: Request, name: str) -> tuple[dict[str, Any], Envelope]:
    """The fields that hold the model to tools or to a format."""
    if request.mode == "json":
        raise BackendError(f"{name} has no JSON mode", kind="unsupported")
    if request.tools is not None:
        return _offered(request.tools), Envelope(None)
    if request.schema is None or request.mode == "text":
        return {}, Envelope(None)
    if request.mode == "schema":
        strict = translate(request.schema, ANTHROPIC)
        if not strict.fits:
            raise BackendError(f"{name} cannot enforce {strict.obstacle}", kind="unsupported")
        wanted = {"type": "json_schema", "schema": strict.schema}
        config = {**request.options.get("output_config", {}), "format": wanted}
        return {"output_config": config}, Envelope(None)
    envelope = Envelope(translate(request.schema, LOOSE).schema)
    tool = {"name": TOOL, "description": TOOL_DESCRIPTION, "input_schema": envelope.schema}
    return {"tools": [tool], "tool_choice": {"type": "tool", "name": TOOL}}, envelope


def _turns(messages: list[Message]) -> list[Message]:
    turns: list[Message] = []
    after_result = False
    for message in messages:
        role = message["role"]
        if after_result and role != "assistant":  # All results go in one user turn.
            turns[-1]["content"] += [_result(message)] if role == "tool" else _blocks(message)
        elif role == "tool":
            turns.append({"role": "user", "content": [_result(message)]})
        else:
            # Moved to the top, a later system turn would spoil the cache and every signature.
            turns.append(_turn(message) | {"role": "user" if role in SYSTEM_ROLES else role})
        after_result = role == "tool"
    return turns


def _turn(message: Message) -> Message:
    turn = without(message, THOUGHTS, *_CHAT_KEYS)
    uses = [
        {"type": "tool_use", "id": _id(call.id), "name": call.name, "input": history.arguments_of(call)}
        for call in history.calls_in(message)
    ]
    if uses:
        said = [block for block in _blocks(message) if block.get("text", ".").strip()]
        return turn | {"content": [*message.get(THOUGHTS, ()), *said, *uses]}
    return turn | {"content": _content(message)}


def _offered(offer: Offer) -> dict[str, Any]:
    tools = [
        {"name": t.name, "description": t.description, "input_schema": {"type": "object"} | t.parameters}
        for t in offer.tools
    ]
    choice: dict[str, Any] = {"type": "any" if offer.required else "auto"}
    if not offer.parallel:
        choice["disable_parallel_tool_use"] = True
    return {"tools": tools, "tool_choice": choice}


def _result(message: Message) -> dict[str, Any]:
    marks: Message = {name: message[name] for name in ("is_error", "cache_control") if name in message}
    id = _id(message.get("tool_call_id"))
    return {"type": "tool_result", "tool_use_id": id, "content": _content(message), **marks}


def _id(given: object) -> str:
    """Another model's ids may hold characters that are refused here."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", str(given))


def _content(message: Message) -> str | list[dict[str, Any]]:
    return _blocks(message) if isinstance(message["content"], list) else text_of(message)


def _blocks(message: Message) -> list[dict[str, Any]]:
    return [_image(url) if (url := history.image_url(part)) else part for part in history.parts_of(message)]


def _image(url: str) -> dict[str, Any]:
    if data := history.image_data(url):
        return {"type": "image", "source": {"type": "base64", "media_type": data[0], "data": data[1]}}
    return {"type": "image", "source": {"type": "url", "url": url}}
