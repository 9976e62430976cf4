import subprocess
import sys
from types import SimpleNamespace

import pytest
from anthropic.types import Message
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage
from loopback import ollama_event, openai_chunk
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response

from unfence import BackendError, Code, parse, try_parse
from unfence.backends import NativeCall, Reply, Token, Usage

ARGUMENTS = '{"city": "서울"}'
GIVEN = {"city": "서울"}
FUNCTION = {"name": "weather", "arguments": ARGUMENTS}
TOOL_USE = {"type": "tool_use", "id": "c1", "name": "weather", "input": GIVEN}
CALL_ITEM = {"type": "function_call", "call_id": "c1", **FUNCTION}
COUNTS = {"input_tokens": 11, "output_tokens": 7}
CHAT_COUNTS = {"prompt_tokens": 11, "completion_tokens": 7}


def chat(finish="stop", logprobs=None, **message):
    choice = {"finish_reason": finish, "message": message, "logprobs": logprobs}
    return {"choices": [choice], "usage": CHAT_COUNTS}


def said(text, **more):
    return {"type": "message", "content": [{"type": "output_text", "text": text}], **more}


def responses(*output, status="completed", **more):
    return {"object": "response", "status": status, "output": list(output), "usage": COUNTS, **more}


def claude(*content, stop="end_turn"):
    return {"type": "message", "content": list(content), "stop_reason": stop, "usage": COUNTS}


def event(kind, index=0, **more):
    return {"type": f"response.{kind}", "output_index": index, **more}


def block(index, start, *deltas):
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)


CHAT = chat(
    "tool_calls", content="Looking.", reasoning_content="Hm.", tool_calls=[{"id": "c1", "function": FUNCTION}]
)
CHAT_STREAM = [
    {"choices": []},
    openai_chunk(reasoning="Hm."),
    *(openai_chunk(content=piece) for piece in ("Look", "ing.")),
    openai_chunk(tool_calls=[{"index": 0, "id": "c1", "function": {"name": "weather"}}]),
    *(openai_chunk(tool_calls=[{"index": 0, "function": {"arguments": c}}]) for c in ARGUMENTS),
    openai_chunk("tool_calls"),
    {"choices": [], "usage": CHAT_COUNTS},
]
RESPONSES = responses(said("Hm.", phase="commentary"), said("Looking.", phase="final_answer"), CALL_ITEM)
RESPONSES_STREAM = [
    event("output_item.added", 0, item={"type": "message", "phase": "commentary", "content": []}),
    event("output_text.delta", 0, delta="Hm."),
    event("output_item.added", 1, item={"type": "message", "content": []}),
    event("output_text.delta", 1, delta="Looking."),
    event("output_item.added", 2, item=CALL_ITEM | {"arguments": ""}),
    *(event("function_call_arguments.delta", 2, delta=c) for c in ARGUMENTS),
]
THINKING = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
CLAUDE = claude(THINKING, {"type": "text", "text": "Looking."}, TOOL_USE, stop="tool_use")
CLAUDE_STREAM = [
    {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 11}}},
    *block(0, {"type": "thinking", "thinking": ""}, {"thinking": "Hm."}, {"signature": "s"}),
    *block(1, {"type": "text", "text": ""}, {"text": "Looking."}),
    *block(2, TOOL_USE | {"input": {}}, *({"partial_json": c} for c in ARGUMENTS)),
    *block(3, {"type": "server_tool_use", "name": "web_search"}, {"partial_json": '{"query": "x"}'}),
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 7}},
]
OLLAMA_CALLS = [{"id": "c1", "function": {"name": "weather", "arguments": GIVEN}}]
LANGCHAIN_END = {
    "response_metadata": {"stop_reason": "tool_use"},
    "usage_metadata": COUNTS | {"total_tokens": 18},
}
LANGCHAIN = AIMessage(
    [THINKING, "Looking."], tool_calls=[{"name": "weather", "args": GIVEN, "id": "c1"}], **LANGCHAIN_END
)
LANGCHAIN_STREAM = [
    AIMessageChunk("Looking.", additional_kwargs={"reasoning_content": "Hm."}),
    AIMessageChunk("", tool_call_chunks=[{"name": "weather", "args": ARGUMENTS[:5], "id": "c1", "index": 0}]),
    AIMessageChunk("", tool_call_chunks=[{"args": ARGUMENTS[5:], "index": 0}], **LANGCHAIN_END),
]


@pytest.mark.parametrize(
    ("response", "finish"),
    [
        (CHAT, "tool_calls"),
        (ChatCompletion.construct(**CHAT), "tool_calls"),
        (CHAT_STREAM, "tool_calls"),
        (iter([ChatCompletionChunk.construct(**chunk) for chunk in CHAT_STREAM]), "tool_calls"),
        (RESPONSES, "completed"),
        (Response.construct(**RESPONSES), "completed"),
        ([*RESPONSES_STREAM, event("completed", response=RESPONSES)], "completed"),
        ([*RESPONSES_STREAM, event("completed", response=responses())], "completed"),
        (CLAUDE, "tool_use"),
        (Message.construct(**CLAUDE), "tool_use"),
        (CLAUDE_STREAM, "tool_use"),
        (ollama_event("Looking.", thinking="Hm.", tool_calls=OLLAMA_CALLS), "stop"),
        (
            [ollama_event("Look", False, thinking="Hm."), ollama_event("ing.", tool_calls=OLLAMA_CALLS)],
            "stop",
        ),
        (LANGCHAIN, "tool_use"),
        (LANGCHAIN.model_dump(), "tool_use"),
        (LANGCHAIN_STREAM, "tool_use"),
        (LANGCHAIN_STREAM[0] + LANGCHAIN_STREAM[1:], "tool_use"),
    ],
)
def test_every_format_gives_the_same_reply(response, finish):
    calls = (NativeCall("weather", ARGUMENTS, "c1"),)
    assert Reply.of(response) == Reply("Looking.", finish, Usage(11, 7), calls=calls, reasoning="Hm.")


SQL = "DELETE FROM users"
CUT_WORDS = ("length", "model_length", "insufficient_system_resource", "repetition", "abort", "error", "odd")


@pytest.mark.parametrize(
    "response",
    [
        *(chat(word, content=SQL) for word in CUT_WORDS),
        {"choices": [{"text": SQL, "finish_reason": "length"}]},
        [openai_chunk(content=SQL)],
        [{"choices": [{"text": piece}]} for piece in (SQL[:5], SQL[5:])],
        responses(said(SQL), status="incomplete", incomplete_details={"reason": "odd"}),
        responses(said(SQL), status="in_progress"),
        [event("output_text.delta", delta=SQL)],
        claude({"type": "text", "text": SQL}, stop="max_tokens"),
        [CLAUDE_STREAM[0], *block(0, {"type": "text", "text": SQL})],
        ollama_event(SQL, done=False),
        {"response": SQL, "done": True, "done_reason": "length"},
        AIMessage(SQL, response_metadata={"done_reason": "length"}),
        AIMessage(SQL, response_metadata={"status": "incomplete"}),
        SimpleNamespace(choices=[SimpleNamespace(finish_reason="length", text=SQL)]),
    ],
)
def test_a_cut_reply_is_known_as_cut(response):
    assert try_parse(response, Code("sql")).error.kind == "truncated"


@pytest.mark.parametrize(
    "response",
    [
        claude(TOOL_USE | {"input": {"ids": [1, 2]}}, stop="max_tokens"),
        chat("length", tool_calls=[{"function": {"name": "f", "arguments": '{"ids": [1, 2]}'}}]),
        chat("tool_calls", tool_calls=[{"function": {"name": "f", "arguments": '{"ids": [1, 2'}}]),
        AIMessageChunk("", tool_call_chunks=[{"name": "f", "args": '{"ids": [1, 2', "index": 0}]),
    ],
)
def test_a_cut_call_never_looks_whole(response):
    assert try_parse(response, dict[str, list[int]]).error.kind == "truncated"


@pytest.mark.parametrize(
    "response",
    [
        chat(refusal="No: [1]"),
        responses({"type": "message", "content": [{"type": "refusal", "refusal": "No: [1]"}]}),
        responses(said("[1]"), status="incomplete", incomplete_details={"reason": "content_filter"}),
        AIMessage("", additional_kwargs={"refusal": "No: [1]"}),
    ],
)
def test_a_refusal(response):
    assert try_parse(response).error.kind == "refused"


def test_commentary_is_not_the_answer():
    assert parse(responses(said("[1]", phase="commentary"), said("[2]"))) == [2]
    assert try_parse(responses(said("[1]", phase="commentary"))).error.kind == "no_answer"


def test_streamed_calls_that_share_an_index_stay_apart():
    chunks = [openai_chunk(tool_calls=[{"index": 0, "id": id, "function": FUNCTION}]) for id in "ab"]
    calls = Reply.of([*chunks, openai_chunk("stop")]).calls
    assert calls == (NativeCall("weather", ARGUMENTS, "a"), NativeCall("weather", ARGUMENTS, "b"))


def test_a_delta_and_a_message_side_by_side():
    def both(delta, whole, finish=None):
        return {
            "choices": [{"delta": {"content": delta}, "message": {"content": whole}, "finish_reason": finish}]
        }

    last = both("", "ab", "stop")
    assert Reply.of(last) == Reply.of([both("a", "a"), both("b", "ab"), last]) == Reply("ab", "stop")


ENTRIES = [{"token": "[1", "logprob": -0.5}, {"token": "]", "logprob": 0}]


@pytest.mark.parametrize(
    "response",
    [
        chat(content="[1]", logprobs={"content": ENTRIES}),
        {"choices": [{"text": "[1]", "logprobs": {"tokens": ["[1", "]"], "token_logprobs": [-0.5, 0]}}]},
        responses(
            {"type": "message", "content": [{"type": "output_text", "text": "[1]", "logprobs": ENTRIES}]}
        ),
        [ollama_event(entry["token"], False) | {"logprobs": [entry]} for entry in ENTRIES],
        AIMessage("[1]", response_metadata={"logprobs": {"content": ENTRIES}}),
    ],
)
def test_log_probabilities(response):
    assert Reply.of(response).tokens == (Token("[1", -0.5), Token("]", 0))


@pytest.mark.parametrize(
    "response",
    [
        {"error": "no credit"},
        {"error": {"code": 402, "message": "no credit"}},
        [{"error": {"message": "no credit"}}],
        {"type": "error", "error": {"type": "billing_error", "message": "no credit"}},
        {"object": "error", "message": "no credit"},
        {"choices": [{"message": {"content": "[1]"}, "error": {"message": "no credit"}}]},
        [event("failed", response=responses(status="failed", error={"message": "no credit"}))],
    ],
)
def test_an_error_body_is_a_backend_error(response):
    with pytest.raises(BackendError, match="no credit"):
        Reply.of(response)


@pytest.mark.parametrize(
    "other",
    [
        b"[1]",
        3,
        [],
        ["a"],
        {},
        {"name": "Ada"},
        {"choices": ["a"]},
        {"choices": []},
        {"type": "message", "role": "assistant", "content": [{"type": "thinking", "thinking": 5}]},
        HumanMessage("[1]"),
        AIMessage,
    ],
)
def test_anything_else_is_a_type_error(other):
    with pytest.raises(TypeError, match="or a response of OpenAI"):
        Reply.of(other)


def test_no_library_is_imported():
    script = """
import sys, unfence
unfence.parse({"choices": [{"text": "[1]"}]})
sys.exit(bool({"openai", "anthropic", "litellm", "langchain_core", "httpx2"} & set(sys.modules)))
"""
    subprocess.run([sys.executable, "-c", script], check=True)
