"""Which of a request's fields each upstream gets. What is not passed on is named to the caller."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from unfence import Options
from unfence.client.told_tools import as_plain_turns
from unfence.result import as_json
from unfence.wire.history import Message, Part, in_call_order, is_text, text_of, text_part, without
from unfence.wire.http_error import invalid
from unfence.wire.incoming import Incoming

ProtocolName = Literal["chat", "responses", "messages", "ollama"]

_PENALTIES = ("presence_penalty", "frequency_penalty", "repeat_penalty")
_SAMPLING = ("stop", "top_p", "top_k", "min_p", "seed", *_PENALTIES)
_OLLAMAS_EFFORTS = {"none": False, "minimal": "low", "xhigh": "high"}
_MAY_HOLD_STOPS = ("stop", "options")  # A stop such as "/src/" only looks like a path.
_HOLD_OPTIONS = ("options", "output_config")
# With these values a field asks for nothing, so leaving it out is not worth a word.
_NEUTRAL: dict[str, object] = {
    **dict.fromkeys(("presence_penalty", "frequency_penalty", "top_logprobs"), 0),
    **dict.fromkeys(("logprobs", "store"), False),
    "top_p": 1,
    "service_tier": "auto",
}
_NEVER_PASSED = (
    *("logprobs", "top_logprobs"),  # They would not be those of a repaired answer.
    *("web_search_options", "search_parameters", "plugins", "mcp_servers", "container"),  # Hosted tools.
    *("api_base", "base_url", "api_key"),  # A router would change its own upstream.
    *("extra_headers", "extra_query", "extra_body"),  # An SDK would take them as its own settings.
)
_URL_OR_PATH = re.compile(r'://|"(?:~|\.\.?)?/\w')


@dataclass(frozen=True)
class Provider:
    protocol: ProtocolName
    options: Mapping[str, str]
    """From a field that it takes from a caller of any protocol, to its own name for it."""
    takes_temperature: bool = True
    sets_reasoning_apart: bool = True

    def messages_for(self, request: Incoming, spoken: ProtocolName) -> list[Message]:
        as_they_are = self.protocol == "messages" or self.protocol == spoken == "chat"
        messages = request.messages if as_they_are else _plainest(in_call_order(request.messages))
        # If the model has no tools, Ollama drops their results in silence. Only an offer of tools is refused.
        return as_plain_turns(messages) if self.protocol == "ollama" and not request.tools else messages

    def options_for(
        self, request: Incoming, rest: dict[str, Any], spoken: ProtocolName
    ) -> tuple[Options, list[str]]:
        """The client's options, and what is left out. `rest` holds the fields that no reader knows."""
        theirs: dict[str, Any] = {}
        left_out = []
        for name, value in (rest | request.settings).items():
            is_safe = may_pass(name, value) or (name in _MAY_HOLD_STOPS and name in self.options)
            if value in ([], {}):
                continue
            if is_safe and name in self.options:
                if name in _HOLD_OPTIONS and not isinstance(value, dict):
                    raise invalid(name, "must be an object")
                theirs[self.options[name]] = value
            elif is_safe and spoken == self.protocol:
                holder = "options" if spoken == "ollama" and name in request.settings else "extra_body"
                theirs.setdefault(holder, {})[name] = value
            elif _NEUTRAL.get(name) != value:
                left_out.append(name)
        if isinstance(effort := theirs.get("think"), str):
            theirs["think"] = _OLLAMAS_EFFORTS.get(effort, effort)
        options: Options = {"options": theirs, "metadata": request.labels or None}
        if request.max_tokens:
            options |= {"max_tokens": request.max_tokens, "raise_max_tokens": False}
        if request.temperature is not None and not self.takes_temperature:
            left_out.append("temperature")
        elif request.temperature is not None:
            options["temperature"] = request.temperature
            if self.protocol != "ollama":  # The back end drops a refused temperature, but never this copy.
                theirs.setdefault("extra_body", {})["temperature"] = request.temperature
        return options, left_out


def _plainest(messages: list[Message]) -> list[Message]:
    """The form that any chat server takes: text as one string, and pictures only in a user's turn."""
    plain: list[Message] = []
    shown: list[Part] = []
    for message, following in zip(messages, [*messages[1:], {"role": None}], strict=False):
        turn = without(message, "is_error", "cache_control")
        if isinstance(parts := message["content"], list):
            pictures = [part for part in parts if not is_text(part)]
            if pictures and message["role"] == "user":
                turn["content"] = [text_part(part["text"]) if is_text(part) else part for part in parts]
            else:
                turn["content"] = text_of(message)
                shown += pictures
        if message.get("is_error"):
            turn["content"] = f"Error: {turn['content']}"
        plain.append(turn)
        if shown and following["role"] != "tool":  # Nothing may stand between the results of one turn.
            plain.append({"role": "user", "content": shown})
            shown = []
    return plain


def may_pass(name: str, value: object) -> bool:
    """A field that the gateway does not know must not make the upstream fetch a URL or read a file."""
    return name not in _NEVER_PASSED and not _URL_OR_PATH.search(as_json(value))


def _same(*names: str) -> dict[str, str]:
    return {name: name for name in names}


PROVIDERS = {
    "ollama": Provider(
        "ollama",
        _same(*_SAMPLING, "think", "keep_alive", "num_ctx", "options")
        | {"repetition_penalty": "repeat_penalty", "reasoning_effort": "think", "enable_thinking": "think"},
    ),
    "openai": Provider(
        "chat",
        _same(*_SAMPLING, "repetition_penalty", "reasoning_effort", "verbosity"),
        sets_reasoning_apart=False,
    ),
    "anthropic": Provider("messages", _same("stop", "output_config"), takes_temperature=False),
}
RESPONSES_API = Provider("responses", _same("top_p", "reasoning_effort", "verbosity"))
