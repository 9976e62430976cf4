"""Writes a request for Ollama's chat."""

from __future__ import annotations

from itertools import count
from typing import Any

from unfence.errors import BackendError
from unfence.schema.dialects import GRAMMAR, LOOSE
from unfence.schema.model import takes_only_objects
from unfence.schema.nodes import Node, map_children
from unfence.schema.translate import translate
from unfence.wire import history
from unfence.wire.envelope import TOOL, TOOL_DESCRIPTION, Envelope
from unfence.wire.history import REASONING_KEYS, THOUGHTS, Message, text_of, without
from unfence.wire.request import Request, Stuck

# The rest of the user's options are the model's: Ollama ignores a key that is in the wrong place.
_REQUEST_OPTIONS = ("think", "keep_alive", "logprobs", "top_logprobs")
_OBJECT_OR_ARRAY = {"anyOf": [{"type": "object"}, {"type": "array"}]}
# The penalty counts the prompt's tokens too, so Ollama's 1.1 turns a model from the values it should copy.
# At 1.2 and above, values that were right began to change.
_PENALTIES: dict[Stuck | None, dict[str, float]] = {
    None: {"repeat_penalty": 1.0},
    "text": {"repeat_penalty": 1.15, "repeat_last_n": 256},  # Long, to take in the refused reply.
    "loop": {"repeat_penalty": 1.15, "repeat_last_n": 16},  # Short, to spare the values in the prompt.
    "value": {"repeat_penalty": 1.15, "repeat_last_n": 16},
}
_MOST_COPIES = 500  # Definitions that each use the next one twice would double at every step.


def is_cloud_model(name: str) -> bool:
    return name.endswith(("-cloud", ":cloud"))


def ollama_body(request: Request, model: str) -> tuple[dict[str, Any], Envelope]:
    given = dict(request.options)
    body = {name: given.pop(name) for name in _REQUEST_OPTIONS if name in given}
    if request.logprobs:
        body.setdefault("logprobs", True)
    body |= {"truncate": False, "shift": False, **given.pop("extra_body", {})}
    body |= {"model": model, "messages": _messages(request.messages), "stream": request.stream}
    form, envelope = _form(request)
    return body | {"options": _options(request, given.pop("options", {}) | given)} | form, envelope


def _options(request: Request, given: dict[str, Any]) -> dict[str, Any]:
    ours = {"num_predict": request.max_tokens, "temperature": request.temperature}
    options = {name: value for name, value in ours.items() if value is not None}
    wants_json = request.schema is not None or request.tools is not None or request.mode == "json"
    if wants_json and "repeat_penalty" not in given:
        options |= _PENALTIES[request.stuck]
    return options | given | ({"stop": history.stop_list(given["stop"])} if "stop" in given else {})


def _form(request: Request) -> tuple[dict[str, Any], Envelope]:
    """The fields that hold the model to tools or to a format."""
    if request.tools is not None:
        tools = [
            _tool(t.name, t.description, translate(t.parameters, LOOSE).schema) for t in request.tools.tools
        ]
        return {"tools": tools}, Envelope(None)
    if request.mode == "json":
        # "json" means an object, and a model that is held to one gives a list's first item alone.
        is_object = request.schema and takes_only_objects(request.schema)
        return {"format": "json" if is_object else _OBJECT_OR_ARRAY}, Envelope(None)
    if request.schema is None or request.mode == "text":
        return {}, Envelope(None)
    if request.mode == "schema":
        return {"format": translate(request.schema, GRAMMAR).schema}, Envelope(None)
    envelope = Envelope(translate(request.schema, LOOSE).schema)
    return {"tools": [_tool(TOOL, TOOL_DESCRIPTION, envelope.schema or {})]}, envelope


def _tool(name: str, description: str, schema: Node) -> dict[str, Any]:
    """Ollama drops `$ref`, so each definition of the translated `schema` is written out in place."""
    copies = count()

    def inlined(node: Node, within: tuple[str, ...]) -> Node:
        if "$ref" in node:
            defined = schema["$defs"][key := node["$ref"].rpartition("/")[2]]
            if key in within or next(copies) >= _MOST_COPIES:
                return {"type": defined.get("type", "object")}
            return inlined(defined, (*within, key))
        written = map_children(node, lambda child: inlined(child, within))
        # A template shows a property's own type, and none inside `anyOf`.
        return written.pop("anyOf")[0] | written if len(written.get("anyOf", ())) == 1 else written

    parameters = inlined({keyword: held for keyword, held in schema.items() if keyword != "$defs"}, ())
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


def _messages(messages: list[Message]) -> list[Message]:
    names: dict[str | None, str] = {}
    sent = []
    for message in history.in_call_order(messages):
        turn = _thinking(message) | without(message, THOUGHTS, *REASONING_KEYS)
        turn["content"] = text_of(message)
        if message["role"] == "developer":
            turn["role"] = "system"
        if images := [*map(_image, history.attachments_of(message))]:
            turn["images"] = [*message.get("images", ()), *images]
        if calls := history.calls_in(message):
            names |= {call.id: call.name for call in calls if call.id}
            turn["tool_calls"] = [
                given | {"function": given["function"] | {"arguments": history.arguments_of(call)}}
                for given, call in zip(message["tool_calls"], calls, strict=True)
            ]
        if turn["role"] == "tool" and (name := turn.pop("name", "") or names.get(turn.get("tool_call_id"))):
            turn.setdefault("tool_name", name)
        sent.append(turn)
    return sent


def _thinking(message: Message) -> Message:
    given = [{"thinking": message[key]} for key in REASONING_KEYS if message.get(key)]
    return next(iter([*given, *message.get(THOUGHTS, ())]), {})


def _image(part: Any) -> str:
    if data := history.image_data(history.image_url(part)):
        return data[1]
    raise BackendError(f"Ollama takes text and Image parts, not this {part['type']!r} part", kind="rejected")
