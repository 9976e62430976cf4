"""From the body of a chat completion request to what the client is asked."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from unfence import Options
from unfence.gateway.errors import invalid, unsupported
from unfence.gateway.fields import Fields
from unfence.gateway.messages import message_of
from unfence.gateway.targets import Definition, definition_of
from unfence.gateway.upstream import Upstream

# With these values a field asks for nothing, so an upstream need not know it.
_NEUTRAL: dict[str, object] = {
    "n": 1,
    "top_p": 1,
    "presence_penalty": 0,
    "frequency_penalty": 0,
    "top_logprobs": 0,
    "logprobs": False,
    "store": False,
    "logit_bias": {},
    "stop": [],
    "modalities": ["text"],
}


class _Function(Fields):
    name: str
    description: str = ""
    parameters: dict[str, Any] = Field({})
    strict: bool = Field(False, exclude=True)
    """Arguments are always validated."""


class _Tool(Fields):
    type: Literal["function"] = "function"
    function: _Function


class _Schema(Fields):
    name: str = ""
    description: str | None = None
    json_schema: dict[str, Any] = Field(alias="schema")
    strict: bool = False


class _Format(Fields):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _Schema | None = None


class _StreamOptions(Fields):
    include_usage: bool = False
    include_obfuscation: Literal[False] = False


class _Own(Fields):
    """The fields that the gateway acts on itself."""

    model: str = Field(max_length=256, pattern=r"^[^\s\p{C}]+$")
    messages: list[Any] = Field(min_length=1, max_length=10_000)
    stream: bool = False
    stream_options: _StreamOptions = _StreamOptions()
    response_format: _Format = _Format(type="text")
    tools: list[_Tool] = Field([], max_length=1024)
    tool_choice: Any = "auto"
    parallel_tool_calls: bool = True
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    temperature: float | None = Field(None, ge=0, allow_inf_nan=False)
    user: str | None = None
    metadata: dict[str, str] = Field({})


_OWN = frozenset(_Own.model_fields)


@dataclass(frozen=True)
class ChatRequest:
    model: str
    messages: list[dict[str, Any]]
    options: Options
    stream: bool
    streams_usage: bool
    schema: Definition | None
    tools: Definition | None
    must_call: bool


def chat_request_of(body: dict[str, Any], upstream: Upstream) -> ChatRequest:
    own = _Own.of({name: value for name, value in body.items() if name in _OWN})
    tools = _tools(own)
    return ChatRequest(
        own.model,
        [message_of(message, index) for index, message in enumerate(own.messages)],
        _options(own, body, upstream),
        own.stream,
        own.stream_options.include_usage,
        _schema(own.response_format),
        tools,
        must_call=tools is not None and own.tool_choice != "auto",
    )


def _schema(wanted: _Format) -> Definition | None:
    if (wanted.type == "json_schema") != (wanted.json_schema is not None):
        raise invalid("response_format", 'the type "json_schema" and the field json_schema go together')
    if wanted.type == "text":
        return None
    schema: dict[str, Any] = {"type": "object"}
    if named := wanted.json_schema:
        schema = ({"description": named.description} if named.description else {}) | named.json_schema
    return definition_of("schema", schema, "response_format")


def _tools(own: _Own) -> Definition | None:
    tools = [tool.function for tool in own.tools]
    match own.tool_choice:
        case "none":
            return None
        case "auto" | "required":
            pass
        case {"type": "function", "function": {"name": str(name)}}:
            tools = [tool for tool in tools if tool.name == name]
        case _:
            raise unsupported("tool_choice", 'use "auto", "none", "required", or name one function')
    required = own.tool_choice != "auto"
    if not tools:
        if required:
            raise invalid("tool_choice", "it asks for a tool that is not in tools")
        return None
    # As at OpenAI, a function that is named is called once.
    parallel = own.parallel_tool_calls and isinstance(own.tool_choice, str)
    given = {"tools": [tool.model_dump() for tool in tools], "required": required, "parallel": parallel}
    return definition_of("tools", given, "tools")


def _options(own: _Own, body: dict[str, Any], upstream: Upstream) -> Options:
    provider, theirs = upstream.provider, {}
    not_taken = f"the gateway does not support this with the upstream {upstream.name}"
    for name, value in body.items():
        if value is None:
            continue
        if name in provider.options:
            theirs[provider.options[name]] = value
        elif name not in _OWN and _NEUTRAL.get(name) != value:
            raise unsupported(name[:200], not_taken)
    if theirs.get("think") == "none":
        theirs["think"] = False
    labels = own.metadata | ({"user": own.user} if own.user else {})
    options: Options = {"options": theirs, "metadata": labels or None}
    if own.temperature is not None:
        if not provider.takes_temperature and own.temperature != 1:
            raise unsupported("temperature", not_taken)
        options["temperature"] = own.temperature
    if cap := own.max_completion_tokens or own.max_tokens:
        options |= {"max_tokens": cap, "raise_max_tokens": False}
    return options
