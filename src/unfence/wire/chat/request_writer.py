"""Writes a request for a chat completion."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from unfence.schema.dialects import LOOSE, OPENAI
from unfence.schema.model import takes_only_objects
from unfence.schema.offer import Offer
from unfence.schema.translate import translate
from unfence.wire import history
from unfence.wire.envelope import ASK_FOR_ENVELOPE, TOOL, TOOL_DESCRIPTION, Envelope
from unfence.wire.history import REASONING_KEYS, THOUGHTS, Image, Message, text_of, without
from unfence.wire.request import Request


def chat_body(request: Request, model: str, cap_name: str = "max_tokens") -> tuple[dict[str, Any], Envelope]:
    form, envelope = _form(request)
    body = form | {"model": model, "stream": request.stream, "messages": [*map(_turn, noted(request))]}
    wishes = {
        cap_name: request.max_tokens,
        "temperature": request.temperature,
        "stream_options": {"include_usage": True} if request.stream else None,
        "logprobs": request.logprobs or None,
    }
    body |= {name: value for name, value in wishes.items() if value is not None}
    # A call of one of the user's tools would be taken for the answer.
    return body | dict(request.options) | without(form, "response_format", "parallel_tool_calls"), envelope


def noted(request: Request) -> list[Message]:
    """The messages, with what JSON mode needs them to say."""
    messages = request.messages
    if request.mode != "json" or request.tools is not None:
        return messages
    if request.schema is not None and not takes_only_objects(request.schema):
        # A model that is held to an object would give a list's first item alone.
        return history.with_note(messages, ASK_FOR_ENVELOPE)
    if any("json" in text_of(message).lower() for message in messages):
        return messages
    return history.with_note(messages, "Reply in JSON.")  # The mode is an error without the word.


def _form(request: Request) -> tuple[dict[str, Any], Envelope]:
    """The fields that hold the model to tools or to a format."""
    if request.tools is not None:
        return _offered(request.tools), Envelope(None)
    if request.mode == "json":
        return {"response_format": {"type": "json_object"}}, Envelope(None)
    if request.schema is None or request.mode == "text":
        return {}, Envelope(None)
    strict = translate(request.schema, OPENAI)
    envelope = Envelope((strict if strict.fits else translate(request.schema, LOOSE)).schema)
    named = {"name": TOOL, "strict": strict.fits}
    if request.mode == "schema":
        wanted = {"type": "json_schema", "json_schema": named | {"schema": envelope.schema}}
        return {"response_format": wanted}, envelope
    function = named | {"description": TOOL_DESCRIPTION, "parameters": envelope.schema}
    # There is one tool, and more servers know this word than the form that names it.
    return {"tools": [{"type": "function", "function": function}], "tool_choice": "required"}, envelope


def _offered(offer: Offer) -> dict[str, Any]:
    # Not strict, which would make the model fill in every optional argument.
    functions = (
        {"name": t.name, "description": t.description, "parameters": t.parameters} for t in offer.tools
    )
    body: dict[str, Any] = {"tools": [{"type": "function", "function": function} for function in functions]}
    if offer.required:
        body["tool_choice"] = "required"
    if not offer.parallel:
        body["parallel_tool_calls"] = False
    return body


def _turn(message: Message) -> Message:
    turn = without(message, THOUGHTS)
    if isinstance(content := turn["content"], list):
        turn["content"] = [_picture(part) if isinstance(part, Image) else part for part in content]
    for thought in message.get(THOUGHTS, ()):
        if "extra_content" in thought:  # Gemini's signature of one call.
            signature = {"extra_content": thought["extra_content"]}
            calls = enumerate(turn["tool_calls"])
            turn["tool_calls"] = [signature | call if at == thought["call"] else call for at, call in calls]
        elif "type" not in thought:  # Not an item of the Responses API.
            turn = _without_reasoning(turn) | thought
    return turn


def _picture(image: Image) -> dict[str, Any]:
    return {"type": "image_url", "image_url": {"url": history.image_url(image)}}


def _with_stand_in_signature(turn: Message) -> Message:
    """Gemini's own word for a call that it did not sign, such as one from another process."""
    if not turn.get("tool_calls"):
        return turn
    first, *rest = turn["tool_calls"]
    stand_in = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}
    return turn | {"tool_calls": [stand_in | first, *rest]}


def _without_reasoning(turn: Message) -> Message:
    return without(turn, *REASONING_KEYS)


# How a service complains of the history, and what each turn then needs.
HISTORY_FIXES: dict[str, Callable[[Message], Message]] = {
    r"missing a thought.?signature": _with_stand_in_signature,
    r"reasoning.*(?:is unsupported|not permitted)|not permitted.*reasoning": _without_reasoning,
}
