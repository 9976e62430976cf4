from dataclasses import replace

import pytest
from loopback import (
    anthropic,
    error,
    json_response,
    lines,
    ollama,
    ollama_event,
    openai,
    openai_chunk,
    responses,
    sse,
)
from pydantic import BaseModel

from unfence import BackendError
from unfence.backends import CallPiece, NativeCall, Request
from unfence.schema.offer import Offer, ToolDefinition

PARAMETERS = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = ToolDefinition("weather", "The weather now.", PARAMETERS)
ASK = Request([{"role": "user", "content": "Rain?"}], mode="tool", tools=Offer((WEATHER,)))
FORCED = replace(ASK, tools=Offer((WEATHER,), required=True, parallel=False))
ID = "call_9fA3kQ7xZp2LmN8vB4c"
ARGUMENTS = '{"city": "서울"}'
FUNCTION = {"name": "weather", "arguments": ARGUMENTS}
CALL = {"id": ID, "type": "function", "function": FUNCTION}
OLLAMA_CALL = CALL | {"function": {"name": "weather", "arguments": {"city": "서울"}}}
USE = {"type": "tool_use", "id": ID, "name": "weather", "input": {"city": "서울"}}
ITEM = {"type": "function_call", "call_id": ID, **FUNCTION}
CALLED = {
    "ollama/m": ollama("Looking.", tool_calls=[OLLAMA_CALL]),
    "openai/m": openai("Looking.", "tool_calls", tool_calls=[CALL]),
    "openai/responses/m": responses("Looking.", ITEM),
    "anthropic/m": anthropic("Looking.", USE, stop="tool_use"),
}
STREAMED = {
    "ollama/m": lines(ollama_event("Looking.", False), ollama_event("", tool_calls=[OLLAMA_CALL])),
    "openai/m": sse(
        openai_chunk(content="Looking."),
        openai_chunk(tool_calls=[{"index": 0, "id": ID, "function": {"name": "weather"}}]),
        *(openai_chunk(tool_calls=[{"index": 0, "function": {"arguments": c}}]) for c in ARGUMENTS),
        openai_chunk("tool_calls"),
    ),
    "openai/responses/m": sse(
        {"type": "response.output_text.delta", "output_index": 0, "delta": "Looking."},
        {"type": "response.output_item.added", "output_index": 1, "item": ITEM | {"arguments": ""}},
        {"type": "response.function_call_arguments.delta", "output_index": 1, "delta": ARGUMENTS},
        {"type": "response.completed", "response": {"status": "completed"}},
    ),
    "anthropic/m": sse(
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "Looking."}},
        {"type": "content_block_start", "index": 1, "content_block": USE | {"input": {}}},
        *({"type": "content_block_delta", "index": 1, "delta": {"partial_json": c}} for c in ARGUMENTS),
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
    ),
}
GIF = "data:image/gif;base64,R0lGODlh"
HISTORY = [
    {"role": "user", "content": [{"type": "image_url", "image_url": {"url": GIF}}]},
    {"role": "assistant", "content": None, "tool_calls": [CALL, CALL | {"id": "f.w:1"}]},
    {"role": "tool", "tool_call_id": ID, "name": "weather", "content": "Dry"},
    {"role": "tool", "tool_call_id": "f.w:1", "content": "Wet"},
    {"role": "user", "content": "So?"},
]
LOOP = replace(ASK, messages=HISTORY)
OPENING = replace(ASK, messages=HISTORY[:1])
every_model = pytest.mark.parametrize("model", CALLED)


@every_model
def test_calls_come_beside_the_text(serve, send, model):
    [reply] = send(model, serve(CALLED[model]), ASK)
    assert (reply.text, reply.calls) == ("Looking.", (NativeCall("weather", ARGUMENTS, ID),))


@every_model
def test_streamed_calls(serve, send, model):
    text, *pieces, reply = send(model, serve(STREAMED[model]), replace(ASK, stream=True))
    assert (text, pieces[0].name, "".join(piece.arguments for piece in pieces)) == (
        "Looking.",
        "weather",
        ARGUMENTS,
    )
    assert {(type(piece), piece.index) for piece in pieces} == {(CallPiece, 0)}
    assert (reply.text, reply.calls) == ("Looking.", (NativeCall("weather", ARGUMENTS, ID),))


NAMED = {"name": "weather", "description": "The weather now."}
ONE_CALL = {"tool_choice": "required", "parallel_tool_calls": False}


@pytest.mark.parametrize(
    ("model", "tool", "rest"),
    [
        ("openai/m", {"type": "function", "function": NAMED | {"parameters": PARAMETERS}}, ONE_CALL),
        (
            "openai/responses/m",
            {"type": "function", "strict": False, **NAMED, "parameters": PARAMETERS},
            ONE_CALL | {"store": False, "model": "m", "max_output_tokens": 4096},
        ),
        (
            "anthropic/m",
            NAMED | {"input_schema": PARAMETERS},
            {"tool_choice": {"type": "any", "disable_parallel_tool_use": True}},
        ),
    ],
)
def test_the_offer(serve, send, model, tool, rest):
    send(model, server := serve(CALLED[model]), FORCED)
    assert server.bodies[0].items() >= {"tools": [tool], **rest}.items()


def test_ollama_gets_each_definition_in_place(serve, send):
    class Place(BaseModel):
        city: str
        near: "Place | None" = None

    class Trip(BaseModel):
        to: Place

    offer = Offer((ToolDefinition("go", "", Trip.model_json_schema()),))
    send("ollama/m", server := serve(ollama("")), replace(ASK, tools=offer))
    to = server.bodies[0]["tools"][0]["function"]["parameters"]["properties"]["to"]
    assert to["properties"] == {
        "city": {"type": "string"},
        "near": {"anyOf": [{"type": "object"}, {"type": "null"}]},
    }


@pytest.mark.parametrize(
    ("model", "said", "choices"),
    [
        ("openai/m", "Unsupported value for tool_choice", ["required", None, None]),
        ("anthropic/m", "tool_choice: type any is not supported", ["any", "auto", "auto"]),
    ],
)
def test_forcing_is_dropped_where_it_is_refused(serve, send, model, said, choices):
    required = replace(ASK, tools=Offer((WEATHER,), required=True))
    send(model, server := serve(error(400, said), CALLED[model]), required, required)
    sent = [body.get("tool_choice") for body in server.bodies]
    assert [choice["type"] if isinstance(choice, dict) else choice for choice in sent] == choices


@pytest.mark.parametrize(
    ("model", "response", "kind"),
    [
        ("ollama/m", json_response({"error": "library/m:latest does not support tools"}, 400), "unsupported"),
        ("openai/m", error(400, '"auto" tool choice requires --enable-auto-tool-choice'), "unsupported"),
        ("openai/m", error(500, "tools param requires --jinja flag"), "unsupported"),
        ("openai/m", error(404, "No endpoints found that support tool use."), "unsupported"),
        ("anthropic/m", error(400, "`tool_use` ids were found without `tool_result` blocks"), "rejected"),
    ],
)
def test_a_model_without_tools(serve, send, model, response, kind):
    with pytest.raises(BackendError) as caught:
        send(model, serve(response), FORCED)
    assert caught.value.kind == kind


def test_history_for_ollama(serve, send):
    send("ollama/m", server := serve(ollama("")), LOOP)
    assert server.bodies[0]["messages"][:4] == [
        {"role": "user", "content": "", "images": ["R0lGODlh"]},
        {"role": "assistant", "content": "", "tool_calls": [OLLAMA_CALL, OLLAMA_CALL | {"id": "f.w:1"}]},
        {"role": "tool", "tool_call_id": ID, "tool_name": "weather", "content": "Dry"},
        {"role": "tool", "tool_call_id": "f.w:1", "tool_name": "weather", "content": "Wet"},
    ]


def test_history_for_anthropic_and_its_own_messages_pass(serve, send):
    picture = {"type": "image", "source": {"type": "base64", "media_type": "image/gif", "data": "R0lGODlh"}}
    results = [
        {"type": "tool_result", "tool_use_id": ID, "content": "Dry"},
        {"type": "tool_result", "tool_use_id": "f_w_1", "content": "Wet"},
    ]
    own = [
        {"role": "user", "content": [picture]},
        {"role": "assistant", "content": [USE, USE | {"id": "f_w_1"}]},
        {"role": "user", "content": [*results, {"type": "text", "text": "So?"}]},
    ]
    send("anthropic/m", server := serve(anthropic("")), LOOP, replace(ASK, messages=own))
    assert [body["messages"] for body in server.bodies] == [own, own]


def test_history_for_responses(serve, send):
    send("openai/responses/m", server := serve(responses("")), LOOP)
    assert server.bodies[0]["input"] == [
        {"role": "user", "content": [{"type": "input_image", "image_url": GIF, "detail": "auto"}]},
        ITEM,
        ITEM | {"call_id": "f.w:1"},
        {"type": "function_call_output", "call_id": ID, "output": "Dry"},
        {"type": "function_call_output", "call_id": "f.w:1", "output": "Wet"},
        {"role": "user", "content": "So?"},
    ]


@pytest.mark.parametrize("call", ["weather", {"function": {"name": "weather", "arguments": "{"}}])
def test_a_broken_call_in_the_history_is_named(serve, send, call):
    history = [{"role": "assistant", "content": None, "tool_calls": [call]}]
    with pytest.raises(BackendError, match="in the messages"):
        send("ollama/m", serve(ollama("")), replace(ASK, messages=history))


def test_signed_reasoning_goes_back_with_its_calls(serve, send):
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
    send("anthropic/thinker", server := serve(anthropic(thinking, USE, stop="tool_use")), OPENING, LOOP)
    assert server.bodies[1]["messages"][1]["content"][:2] == [thinking, USE]

    stream = sse(
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
        *(
            {"type": "content_block_delta", "delta": d}
            for d in [*({"thinking": c} for c in "Hm."), {"signature": "s"}]
        ),
        {"type": "content_block_start", "index": 1, "content_block": USE},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
    )
    send("anthropic/streamer", server := serve(stream, anthropic("")), replace(OPENING, stream=True), LOOP)
    assert server.bodies[1]["messages"][1]["content"][:2] == [thinking, USE]

    sealed = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "s"}
    send("openai/responses/thinker", server := serve(responses(sealed, ITEM)), ASK, LOOP)
    assert server.bodies[1]["input"][1:3] == [sealed, ITEM]

    signed = CALL | {"extra_content": {"google": {"thought_signature": "s"}}}
    send("openai/gemini", server := serve(openai(None, tool_calls=[signed])), ASK, LOOP)
    assert server.bodies[1]["messages"][1]["tool_calls"][0] == signed


def test_tools_move_to_responses_when_the_service_says_so(serve, send):
    refusal = error(
        400, "Function tools are not supported in /v1/chat/completions. Please use /v1/responses."
    )
    server = serve(refusal, responses(ITEM), responses(ITEM), openai("Hi"))
    send("openai/m", server, ASK, ASK, Request(ASK.messages))
    assert server.paths == ["/chat/completions", "/responses", "/responses", "/chat/completions"]


def test_a_schema_through_responses(serve, converse):
    draft = {"type": "message", "phase": "commentary", "content": [{"type": "output_text", "text": "[9]"}]}
    server = serve(responses('{"answer": [1', status="incomplete"), responses(draft, '{"answer": [1, 2]}'))
    assert converse("openai/responses/m", "Count.", list[int], base_url=server.url).value == [1, 2]
    assert server.bodies[0]["text"]["format"].items() >= {"type": "json_schema", "strict": True}.items()
    assert [body["max_output_tokens"] for body in server.bodies] == [4096, 8192]
