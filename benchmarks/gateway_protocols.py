"""How the gateway's benchmarks ask in each protocol, and what they read from its events."""

import json
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Protocol:
    path: str
    prompt: Callable
    schema: Callable
    tools: Callable
    turn: Callable
    """From the events, of which a whole answer is one, to the text and each call's name and arguments."""


def as_messages(prompt):
    return {"messages": [{"role": "user", "content": prompt}]}


def as_functions(tools):
    return {"tools": [{"type": "function", "function": tool} for tool in tools]}


def chat_turn(events):
    parts = [choice.get("message") or choice["delta"] for event in events for choice in event["choices"]]
    calls = [call["function"] for part in parts for call in part.get("tool_calls") or ()]
    text = "".join(part.get("content") or "" for part in parts)
    return text, [(call["name"], json.loads(call["arguments"])) for call in calls]


def responses_turn(events):
    items = events[-1].get("response", events[-1])["output"]
    text = "".join(part["text"] for item in items if item["type"] == "message" for part in item["content"])
    if len(events) > 1:
        assert text == "".join(e["delta"] for e in events if e["type"] == "response.output_text.delta")
    return text, [(item["name"], json.loads(item["arguments"])) for item in items if "arguments" in item]


def messages_turn(events):
    blocks = events[0].get("content", [])
    for event in events:
        if "content_block" in event:
            blocks.append(event["content_block"])
        elif "partial_json" in (delta := event.get("delta", {})):
            blocks[-1]["input"] = json.loads(delta["partial_json"])
        elif "text" in delta:
            blocks[-1]["text"] += delta["text"]
    text = "".join(block.get("text", "") for block in blocks)
    return text, [(block["name"], block["input"]) for block in blocks if "input" in block]


def ollama_turn(events):
    calls = [call["function"] for event in events for call in event["message"].get("tool_calls", ())]
    text = "".join(event["message"]["content"] for event in events)
    return text, [(call["name"], call["arguments"]) for call in calls]


PROTOCOLS = {
    "chat": Protocol(
        "/v1/chat/completions",
        as_messages,
        lambda schema: {
            "response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": schema}}
        },
        as_functions,
        chat_turn,
    ),
    "responses": Protocol(
        "/v1/responses",
        lambda prompt: {"input": prompt},
        lambda schema: {"text": {"format": {"type": "json_schema", "name": "a", "schema": schema}}},
        lambda tools: {"tools": [{"type": "function", **tool} for tool in tools]},
        responses_turn,
    ),
    "messages": Protocol(
        "/v1/messages",
        lambda prompt: as_messages(prompt) | {"max_tokens": 1000},
        lambda schema: {"output_config": {"format": {"type": "json_schema", "schema": schema}}},
        lambda tools: {
            "tools": [{"name": t["name"], "input_schema": t.get("parameters", {})} for t in tools]
        },
        messages_turn,
    ),
    "ollama": Protocol(
        "/api/chat", as_messages, lambda schema: {"format": schema}, as_functions, ollama_turn
    ),
}
