"""What goes out when, and how a stream ends."""

import itertools
import json
import random
import socket

import loopback
import openai
import pytest
import tool_dialects
from gateway_support import CLOCK, HELLO, PERSON, WEATHER, as_format, gateway, pausing, says, until, wait_for

import unfence
from unfence.gateway import early_text

BAD_CALL = '<tool_call>{"name": "get_weather", "arguments": {}}</tool_call>'
GOOD_CALL = '<tool_call>{"name": "get_weather", "arguments": {"city": "Oslo"}}</tool_call>'


def deltas(stream):
    return (chunk.choices[0].delta for chunk in stream)


@pytest.mark.parametrize("offered", [{}, {"tools": [CLOCK]}], ids=["plain", "with tools"])
def test_text_flows_before_the_reply_ends(offered, released):
    with gateway(pausing("Once upon a", released, " time.")) as served:
        stream = deltas(served.create(stream=True, **offered))
        first = next(stream)
        released.set()
        rest = "".join(delta.content or "" for delta in stream)
    assert (first.role, first.content, rest) == ("assistant", "Once upon a", " time.")


@pytest.mark.parametrize(
    ("asked", "bad", "good"),
    [
        ({"response_format": as_format(PERSON)}, '{"name": "Bob"}', '{"name": "Oslo", "age": 1}'),
        ({"tools": [WEATHER], "tool_choice": "required"}, f"Bob. {BAD_CALL}", GOOD_CALL),
    ],
)
def test_only_comments_go_out_until_the_answer_is_valid(
    asked, bad, good, released, quick_comments, no_holding
):
    with gateway(says("ollama", *bad), until(released, says("ollama", *good))) as served:
        request = HELLO | asked | {"stream": True}
        with served.http.stream("POST", "/v1/chat/completions", json=request) as response:
            lines = filter(None, response.iter_lines())
            wait_for(lambda: len(served.upstream.bodies) == 2)
            assert [next(lines) for _ in range(3)] == [": keep-alive"] * 3
            released.set()
            answer, ending, done = (line for line in lines if line != ": keep-alive")
    assert response.headers["content-type"] == "text/event-stream"
    assert ("Oslo" in answer, "Bob" in answer, done) == (True, False, "data: [DONE]")
    assert json.loads(ending.removeprefix("data: "))["unfence"]["attempts"] == 2


def test_the_short_introduction_of_a_bad_call_is_never_sent(monkeypatch):
    monkeypatch.setattr(early_text, "HELD_SECONDS", 30)
    with gateway(says("ollama", "Hmm. ", BAD_CALL), says("ollama", "Here. ", GOOD_CALL)) as served:
        message = served.complete(True, tools=[WEATHER]).choices[0].message
    assert (message.content, len(message.tool_calls)) == ("Here.", 1)


def test_an_introduction_that_was_sent_stands_and_the_retry_gives_the_calls(released, no_holding):
    with gateway(
        pausing("Let me look.\n", released, BAD_CALL), says("ollama", "Oops. ", GOOD_CALL)
    ) as served:
        stream = deltas(served.create(stream=True, tools=[WEATHER]))
        assert next(stream).content == "Let me look."
        released.set()
        calls, _ = stream
    assert (calls.content, calls.tool_calls[0].function.arguments) == (None, '{"city":"Oslo"}')


def test_text_that_proves_wrong_ends_in_an_error(released, no_holding):
    with gateway(pausing("Let me look.\n", released, BAD_CALL), says("ollama", "It is cold.")) as served:
        stream = deltas(served.create(stream=True, tools=[WEATHER]))
        next(stream)
        released.set()
        with pytest.raises(openai.APIError, match="not that of the valid answer"):
            next(stream)


def test_text_that_may_be_reasoning_is_held(no_holding):
    with gateway(says("openai", "They greet me.", "</think>", "Hi.", gap=0.03), upstream="openai") as served:
        for _ in range(2):
            message = served.complete(True, tools=[CLOCK]).choices[0].message
            assert (message.content, message.reasoning_content) == ("Hi.", "They greet me.")


def test_an_upstream_that_breaks_off_is_an_error_event():
    broken = loopback.lines(loopback.ollama_event("Once", done=False), then="drop")
    with gateway(broken) as served:
        text = served.post(stream=True).text
        stream = deltas(served.create(stream=True))
        assert next(stream).content == "Once"
        with pytest.raises(openai.APIError, match="broke off"):
            next(stream)
    assert "[DONE]" not in text
    assert '"finish_reason":"' not in text


def test_no_valid_answer_after_the_first_byte_is_an_error_event(released, quick_comments):
    with gateway(until(released, says("ollama", "No."))) as served:
        stream = served.create(stream=True, response_format=as_format(PERSON))
        released.set()
        with pytest.raises(openai.APIError) as caught:
            next(stream)
    assert (stream.response.status_code, caught.value.body["kind"]) == (200, "no_answer")


@pytest.mark.parametrize(
    "asked",
    [{}, {"stream": True}, {"response_format": as_format(PERSON)}, {"stream": True, "tools": [CLOCK]}],
    ids=["plain", "streamed", "json", "tools"],
)
def test_hanging_up_ends_the_upstream_call_and_frees_its_place(asked):
    endless = loopback.lines(loopback.ollama_event("Once upon", done=False), then="hang")
    with gateway(endless, loopback.ollama("Hi"), max_requests=1) as served:
        body = json.dumps(HELLO | asked)
        head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        with socket.create_connection(("127.0.0.1", served.http.base_url.port)) as line:
            line.sendall(f"POST /v1/chat/completions HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
            wait_for(lambda: served.upstream.bodies)
        assert served.upstream.is_left_alone()
        wait_for(lambda: served.post().status_code == 200)
    assert len(served.upstream.bodies) == 2


def test_every_dialect_in_random_chunks_comes_out_as_parse_gives_it(no_holding):
    chance = random.Random(7)
    calls = [("save_note", {"title": "서울 <b>", "stars": 3, "tags": ["a"]}), ("save_note", {"title": "007"})]
    replies = [
        before + write(calls) for write in tool_dialects.WRITERS.values() for before in ("", "Saving.\n")
    ]
    replies += [reply[: len(reply) * 3 // 4] for reply in replies[::4]]

    def replay(body):
        reply = body["messages"][0]["content"]
        cuts = [0, *sorted(chance.sample(range(1, len(reply)), 12)), len(reply)]
        return says("ollama", *(reply[start:end] for start, end in itertools.pairwise(cuts)))(body)

    tools = [{"type": "function", "function": each} for each in (tool_dialects.NOTE, {"name": "ping"})]
    outcomes = set()
    with gateway(replay, attempts=1) as served:
        for reply in replies:
            result = unfence.try_parse(reply, tool_dialects.TOOLS, finish_reason="stop")
            outcomes.add(result.ok)
            asked = {"messages": [{"role": "user", "content": reply}], "tools": tools}
            if result.error:
                with pytest.raises(openai.APIError) as caught:
                    served.complete(True, **asked)
                assert caught.value.body["kind"] == result.error.kind, reply
                continue
            message = served.complete(True, **asked).choices[0].message
            got = [
                (call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls or ()
            ]
            assert got == [(call.name, call.arguments) for call in result.value.calls], reply
            assert (message.content or "") == result.value.text, reply
    assert outcomes == {True, False}
