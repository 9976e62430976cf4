"""From the body of a chat completion request to what the client is asked."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field, field_validator

from unfence import Options
from unfence.client.told_tools import as_plain_turns
from unfence.gateway.definitions import Definition, definition_of
from unfence.gateway.errors import invalid, unsupported
from unfence.gateway.fields import Fields
from unfence.gateway.messages import messages_of
from unfence.gateway.upstream import Upstream

_MOST_TOOLS = 1024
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
    "service_tier": "auto",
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
    messages: list[Any] = Field(min_length=1)
    stream: bool = False
    stream_options: _StreamOptions = _StreamOptions()
    response_format: _Format = _Format(type="text")
    tools: list[_Tool] = Field([], max_length=_MOST_TOOLS)
    tool_choice: Any = "auto"
    parallel_tool_calls: bool = True
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    temperature: float | None = Field(None, ge=0, allow_inf_nan=False)
    user: str | None = None
    metadata: dict[str, str] = Field({})


class _Sampling(Fields):
    """The commonest of the fields that are passed on. Some upstreams ignore one that has the wrong type."""

    stop: list[str] = Field([])
    seed: int = 0
    top_k: int = 0
    top_p: float = 1
    min_p: float = 0
    presence_penalty: float = 0
    frequency_penalty: float = 0
    repeat_penalty: float = 1
    repetition_penalty: float = 1

    @field_validator("stop", mode="before")
    @classmethod
    def _one_or_several(cls, stop: object) -> object:
        return [stop] if isinstance(stop, str) else stop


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
    _Sampling.of({name: body[name] for name in _Sampling.model_fields if name in body})
    tools, must_call = _tools(own)
    messages = messages_of(own.messages)
    if not tools and upstream.provider.may_drop_tool_results:
        messages = as_plain_turns(messages)
    return ChatRequest(
        own.model,
        messages,
        _options(own, body, upstream),
        own.stream,
        own.stream_options.include_usage,
        _schema(own.response_format),
        tools,
        must_call,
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


def _tools(own: _Own) -> tuple[Definition | None, bool]:
    """The tools that may be called, and whether one must be."""
    tools, parallel = [tool.function for tool in own.tools], own.parallel_tool_calls
    match own.tool_choice:
        case "none":
            return None, False
        case "auto" | "required" as mode:
            pass
        case {"type": "function"} as named:
            # As at OpenAI, a function that is named is called once.
            mode, tools, parallel = "required", _chosen([named], tools), False
        case {"allowed_tools": {"mode": "auto" | "required" as mode, "tools": [*allowed]}}:
            tools = _chosen(allowed, tools)
        case _:
            raise unsupported("tool_choice", 'use "auto", "none", "required", a function or allowed_tools')
    required = mode == "required"
    if not tools:
        if required:
            raise invalid("tool_choice", "it asks for a call, but there are no tools")
        return None, False
    given = {"tools": [tool.model_dump() for tool in tools], "required": required, "parallel": parallel}
    return definition_of("tools", given, "tools"), required


def _chosen(named: list[Any], tools: list[_Function]) -> list[_Function]:
    names = {_Tool.of(each, "tool_choice").function.name for each in named[:_MOST_TOOLS]}
    if unknown := names - {tool.name for tool in tools}:
        raise invalid("tool_choice", f"{min(unknown)[:200]} is not in tools")
    return [tool for tool in tools if tool.name in names]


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
        if provider.drops_refused_temperature:  # The caller must hear of it, and this copy is never dropped.
            theirs["extra_body"] = {"temperature": own.temperature}
    if cap := own.max_completion_tokens or own.max_tokens:
        options |= {"max_tokens": cap, "raise_max_tokens": False}
    return options
