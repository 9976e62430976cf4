"""What a caller of the gateway asks, in any protocol, and the steps that all request readers share.

Messages are built anew from known fields, so that none can name a file or a URL.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from unfence.schema.nodes import Node
from unfence.schema.offer import Offer, ToolDefinition
from unfence.wire.fields import RequestFields
from unfence.wire.history import Message, Part, text_part
from unfence.wire.http_error import invalid, unsupported

ANY_OBJECT: Node = {"type": "object"}

_MOST_TOOLS = 1024
_CALLERS_OWN = ("function", "custom")
_LONGEST_MODEL_NAME = 256
_PICTURE = re.compile(r"data:image/(?:png|jpe?g|gif|webp);base64,(?>[A-Za-z0-9+/=\r\n]+)")
# Some upstreams ignore one of these if it has the wrong type.
_SAMPLING: dict[str, tuple[type, ...]] = {
    "stop": (str, list),
    **dict.fromkeys(("seed", "top_k"), (int,)),
    **dict.fromkeys(("temperature", "top_p", "min_p", "presence_penalty", "frequency_penalty"), (float,)),
    **dict.fromkeys(("repeat_penalty", "repetition_penalty"), (float,)),
}


@dataclass(frozen=True, kw_only=True)
class Incoming:
    model: str
    messages: list[Message]
    stream: bool
    schema: Node | None
    schema_field: str
    """Where the request has its schema, for an error."""
    tools: Offer | None
    max_tokens: int | None
    temperature: float | None
    settings: dict[str, Any]
    """How the model should write, under the names that chat completions use."""
    labels: dict[str, Any]
    """For the log."""


def request_of(
    body: RequestFields, settings: dict[str, Any], *, streams: bool = False, **read: Any
) -> Incoming:
    """Adds the fields that all protocols name alike to those that a reader has `read`."""
    if body.take("n", int, default=1) != 1:
        raise unsupported("n", "the gateway gives one answer; send the request several times")
    given = sampling_in(body) | {name: value for name, value in settings.items() if value is not None}
    user = {"user": body.rest["user"]} if body.holds("user", str) else {}  # An upstream may want it too.
    return Incoming(
        model=model_in(body),
        stream=body.take("stream", bool, default=streams),
        temperature=given.pop("temperature", None),
        settings=given,
        labels=body.take("metadata", dict, default={}) | user,
        **read,
    )


def model_in(fields: RequestFields) -> str:
    name: str = fields.take("model", str)
    if not 0 < len(name) <= _LONGEST_MODEL_NAME or " " in name or not name.isprintable():
        raise fields.invalid("model", "is not the name of a model")
    return name


def cap_in(fields: RequestFields, name: str) -> int | None:
    """Local servers take a negative number for no limit."""
    if (cap := fields.maybe(name, int)) == 0:
        raise fields.invalid(name, "must be at least 1")
    return cap if cap and cap > 0 else None


def sampling_in(fields: RequestFields) -> dict[str, Any]:
    settings = {name: fields.take(name, *kinds) for name, kinds in _SAMPLING.items() if name in fields.rest}
    if not all(isinstance(each, str) for each in settings.get("stop", ())):
        raise fields.invalid("stop", "must be a string or a list of strings")
    if not 0 <= settings.get("temperature", 0) < 1000:
        raise fields.invalid("temperature", "must be a number from 0")
    return settings


def openai_schema(wanted: RequestFields, *, nested: bool) -> Node | None:
    """In chat, the details are `nested` under the type's name. A schema is always enforced."""
    kind = wanted.one_of("type", ("text", "json_object", "json_schema"))
    if nested and (kind == "json_schema") != ("json_schema" in wanted.rest):
        raise wanted.invalid(None, 'the type "json_schema" and the field json_schema go together')
    if kind != "json_schema":
        return None if kind == "text" else wanted.maybe("schema", dict) or ANY_OBJECT  # llama.cpp's form.
    named = wanted.child(kind) if nested else wanted
    named.skip("name", "strict")
    description, schema = named.maybe("description", str), named.take("schema", dict)
    return ({"description": description} if description else {}) | dict(schema)


def tool_in(fields: RequestFields, schema_name: str = "parameters") -> ToolDefinition:
    fields.skip("strict")  # Arguments are always validated.
    name, description = fields.take("name", str), fields.take("description", str, default="")
    return ToolDefinition(name, description, fields.take(schema_name, dict, default={}))


def offer_of(tools: list[ToolDefinition], mode: str, only: list[str] | None, parallel: bool) -> Offer | None:
    """The tools that may be called. `mode` is "auto", "none" or "required"."""
    if len(tools) > _MOST_TOOLS:
        raise invalid("tools", f"there are more than {_MOST_TOOLS:,}")
    if only is not None:
        if unknown := set(only) - {tool.name for tool in tools}:
            raise invalid("tool_choice", f"the model can call no tool {min(unknown)[:200]}")
        tools = [tool for tool in tools if tool.name in only]
    if mode == "required" and not tools:
        raise invalid("tool_choice", "it asks for a call, but there are no tools that the model can call")
    return Offer(tuple(tools), mode == "required", parallel) if tools and mode != "none" else None


def openai_offer(
    body: RequestFields, tools: list[ToolDefinition], name_in: Callable[[RequestFields], str]
) -> Offer | None:
    """By `tool_choice`, in either of OpenAI's protocols."""
    parallel = body.take("parallel_tool_calls", bool, default=True)
    if not body.holds("tool_choice", dict):
        mode = body.one_of("tool_choice", ("auto", "none", "required"), "auto")
        return offer_of(tools, mode, None, parallel)
    choice = body.child("tool_choice")
    if choice.one_of("type", (*_CALLERS_OWN, "allowed_tools")) in _CALLERS_OWN:
        return offer_of(tools, "required", [name_in(choice)], False)  # As at OpenAI, it is called once.
    allowed = choice.child("allowed_tools") if "allowed_tools" in choice.rest else choice
    names = [name_in(tool) for tool in allowed.children("tools") if tool.take("type", str) in _CALLERS_OWN]
    return offer_of(tools, allowed.one_of("mode", ("auto", "required")), names, parallel)


def parts_in(holder: RequestFields, name: str, read: Callable[[RequestFields], Part | None]) -> list[Part]:
    """A field that holds a text, or else parts. `read` gives None for one that is left out."""
    if holder.holds(name, list):
        return [*filter(None, map(read, holder.children(name)))]
    text = holder.take(name, str, list)
    return [text_part(text)] if text else []


def text_in(fields: RequestFields, name: str = "text") -> Part:
    mark = fields.maybe("cache_control", dict)
    return text_part(fields.take(name, str)) | ({"cache_control": mark} if mark else {})


def picture_of(url: str, fields: RequestFields, name: str) -> Part:
    """`url` comes from the field `name`."""
    if not _PICTURE.fullmatch(url):
        raise fields.invalid(name, "must hold a PNG, JPEG, GIF or WebP picture in base64; no URL is fetched")
    detail = fields.maybe("detail", str)
    return {"type": "image_url", "image_url": {"url": url} | ({"detail": detail} if detail else {})}
