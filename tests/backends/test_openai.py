import asyncio
import contextlib
import json
import time
import traceback
from decimal import Decimal
from email.utils import formatdate

import openai as sdk
import pytest
from loopback import Response, closed_port, error, json_response, openai, openai_chunk, sse
from pydantic import BaseModel

from unfence import AsyncClient, AttemptsExhausted, BackendError, Client, Image, Partial
from unfence.backends import Usage

ADA = '{"name": "Ada"}'
KEY = "secret-0123456789"
SCHEMA = {
    "type": "object",
    "properties": {"name": {"type": "string"}},
    "required": ["name"],
    "additionalProperties": False,
}
NOW = {"retry-after": "0"}


class Person(BaseModel):
    name: str


@pytest.fixture
def run(converse):
    def run(server, target=Person, prompt="Who?", **options):
        return converse("openai/gpt", prompt, target, base_url=server.url, api_key=KEY, **options)

    return run


def called(*arguments, finish="tool_calls", **details):
    calls = [{"type": "function", "function": {"name": "answer", "arguments": text}} for text in arguments]
    return openai(None, finish, tool_calls=calls, **details)


def test_the_whole_request(serve, run):
    server = serve(openai(ADA, reasoning='{"name": "Bob"}'))
    done = run(server, shape="none", options={"seed": 3, "extra_headers": {"x-team": "a"}})
    assert (done.value, done.usage) == (Person(name="Ada"), Usage(11, 7))
    assert server.bodies == [
        {
            "model": "gpt",
            "messages": [{"role": "user", "content": "Who?"}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": SCHEMA},
            },
            "stream": False,
            "max_tokens": 4096,
            "temperature": 0,
            "seed": 3,
        }
    ]
    assert (server.headers[0]["authorization"], server.headers[0]["x-team"]) == (f"Bearer {KEY}", "a")


def test_a_local_server_needs_no_key(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", serve(openai(ADA)).url)
    with Client("openai/local") as client:
        assert client.ask("Who?", Person).name == "Ada"


@pytest.mark.parametrize(
    ("target", "text", "value"),
    [
        (list[Decimal], '{"answer": [1.10, 2]}', [Decimal("1.10"), 2]),
        (list[dict[str, int]], '{"answer": [{"a": 1}]}', [{"a": 1}]),
        (bool, ' {\n"answer":true\n}\n', True),
        (list[int], "[1, 2]", [1, 2]),
    ],
)
def test_a_root_that_is_no_object_travels_in_one(serve, run, target, text, value):
    server = serve(openai(text))
    assert run(server, target).value == value
    assert server.bodies[0]["response_format"]["json_schema"]["schema"]["required"] == ["answer"]


def test_open_keys_are_not_sent_as_strict(serve, run):
    server = serve(openai('{"a": 1}'))
    assert run(server, dict[str, int]).value == {"a": 1}
    sent = server.bodies[0]["response_format"]["json_schema"]
    assert (sent["strict"], sent["schema"]["additionalProperties"]) == (False, {"type": "integer"})


@pytest.mark.parametrize(
    ("ending", "kind"),
    [
        (openai('{"name": "A', "length"), "truncated"),
        (openai(None, "length"), "truncated"),
        (openai(ADA, "length", reasoning_content=ADA), "truncated"),
        (openai(ADA, "error"), "truncated"),
        (openai(None), "no_answer"),
        (openai("", reasoning_content=f"Perhaps {ADA}"), "no_answer"),
    ],
)
def test_endings_without_a_value(serve, run, ending, kind):
    with pytest.raises(AttemptsExhausted) as caught:
        run(serve(ending), attempts=1)
    assert caught.value.kind == kind


@pytest.mark.parametrize("ending", [openai(None, refusal="I cannot."), openai(ADA, "content_filter")])
def test_a_refusal_stops_at_once(serve, run, ending):
    server = serve(ending)
    with pytest.raises(AttemptsExhausted) as caught:
        run(server)
    assert (caught.value.kind, len(server.bodies)) == ("refused", 1)


def test_lm_studio_files_the_answer_as_reasoning(serve, run):
    assert run(serve(openai("", reasoning_content=ADA))).value.name == "Ada"
    with pytest.raises(AttemptsExhausted):
        run(serve(openai("", reasoning_content=ADA)), mode="text", attempts=1)


@pytest.mark.parametrize("finish", ["tool_calls", "function_call", "stop"])
def test_tool_arguments_are_mended(serve, run, finish):
    server = serve(called("{'name': 'Ada',}", finish=finish))
    assert run(server, mode="tool").value.name == "Ada"
    assert server.bodies[0]["tools"][0]["function"]["parameters"] == SCHEMA


@pytest.mark.parametrize(
    ("ending", "kind"),
    [(called('{"name": "Ada"'), "truncated"), (called(ADA, '{"name": "Bob"}'), "ambiguous")],
)
def test_a_tool_calls_finish_reason_proves_nothing(serve, run, ending, kind):
    with pytest.raises(AttemptsExhausted) as caught:
        run(serve(ending), mode="tool", attempts=1)
    assert caught.value.kind == kind


def test_it_steps_down_through_every_mode_once(serve, caplog):
    server = serve(
        error(400, "Invalid parameter: json_schema is not supported", param="response_format"),
        error(400, '"required" tool choice requires --tool-call-parser'),
        error(400, "'response_format.type' must be 'json_schema' or 'text'"),
        openai(ADA),
    )
    with Client("openai/gpt", base_url=server.url) as client:
        modes = [attempt.mode for _ in range(2) for attempt in client.run("Who?", Person).attempts]
        other = client.run("Who?", SCHEMA).attempts[0].mode
    assert (modes, other, len(server.bodies)) == (["text", "text"], "schema", 6)
    assert caplog.text.count("stepping down") == 3


def test_a_chosen_mode_is_kept_to(serve, run):
    with pytest.raises(BackendError, match="Invalid schema") as caught:
        run(serve(error(400, "Invalid schema for response_format")), mode="schema")
    assert caught.value.kind == "unsupported"


def test_json_mode_always_names_json(serve, run):
    server = serve(openai(ADA))
    run(server, mode="json", shape="none")
    assert server.bodies[0]["response_format"] == {"type": "json_object"}
    assert server.bodies[0]["messages"] == [{"role": "user", "content": "Who?\n\nReply in JSON."}]


def test_parameters_that_a_model_refuses_are_learnt(serve):
    server = serve(
        error(
            400,
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
            param="max_tokens",
        ),
        error(400, "Only the default (1) is allowed.", param="temperature", code="unsupported_value"),
        openai(ADA),
    )
    with Client("openai/gpt-5", base_url=server.url) as client:
        assert [len(client.run("Who?", Person).attempts) for _ in range(2)] == [1, 1]
    watched = {"max_tokens", "max_completion_tokens", "temperature"}
    assert [body.keys() & watched for body in server.bodies] == [
        {"max_tokens", "temperature"},
        {"max_completion_tokens", "temperature"},
        {"max_completion_tokens"},
        {"max_completion_tokens"},
    ]


def test_a_server_that_refuses_both_caps_is_not_asked_for_ever(serve, run):
    server = serve(error(400, "unknown fields: max_tokens, max_completion_tokens"))
    with pytest.raises(BackendError, match="unknown fields"):
        run(server)
    assert len(server.bodies) == 2


def test_a_cap_beyond_the_context_is_lowered(serve, run):
    too_much = error(
        400, "maximum context length is 2048 tokens (20 in the messages, 4096 in the completion)"
    )
    server = serve(too_much, too_much, openai(ADA))
    assert len(run(server).attempts) == 1
    assert [body["max_tokens"] for body in server.bodies] == [4096, 2048, 1024]


@pytest.mark.parametrize("status", [408, 409, 429, 500, 503])
def test_passing_trouble_costs_no_attempt(serve, run, status):
    server = serve(error(status, "try later", NOW), openai(ADA))
    assert len(run(server, attempts=1).attempts) == 1
    assert server.bodies[0] == server.bodies[1]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [({"retry-after": "7"}, 7), ({"retry-after-ms": "1500", "retry-after": "7"}, 1.5), (None, 30)],
)
def test_retry_after(serve, run, headers, seconds):
    server = serve(
        error(429, "slow down", headers or {"retry-after": formatdate(time.time() + 30, usegmt=True)})
    )
    with pytest.raises(BackendError) as caught:
        run(server, busy_retries=0)
    assert caught.value.retry_after == pytest.approx(seconds, abs=0 if headers else 10)


@pytest.mark.parametrize(
    ("response", "kind", "calls"),
    [
        (error(500, "broken", NOW), "busy", 5),
        (error(429, "come back tomorrow", {"retry-after": "86400"}), "busy", 1),
        (error(500, "broken", {"x-should-retry": "false"}), "failed", 1),
        (error(429, "You exceeded your quota", code="insufficient_quota"), "failed", 1),
        (error(404, "The model does not exist", code="model_not_found"), "failed", 1),
        (error(400, "Too many tokens", code="context_length_exceeded"), "too_long", 1),
        (error(400, "the request exceeds the available context size"), "too_long", 1),
        (error(400, "Invalid image format"), "rejected", 1),
        (Response([b"<html>Welcome</html>"], headers={"content-type": "text/html"}), "failed", 1),
        (Response([b"{"]), "failed", 1),
        (Response([b'{"choices": []}']), "failed", 1),
    ],
)
def test_errors(serve, run, response, kind, calls):
    server = serve(response)
    with pytest.raises(BackendError) as caught:
        run(server)
    assert (caught.value.kind, caught.value.retryable, len(server.bodies)) == (kind, kind == "busy", calls)


def test_the_key_is_in_no_error_and_no_log(serve, run, tmp_path):
    with pytest.raises(BackendError, match="check OPENAI_API_KEY") as caught:
        run(serve(error(401, f"Incorrect API key provided: {KEY}")), log=tmp_path / "log.db")
    assert KEY not in "".join(traceback.format_exception(caught.value))
    logged = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert b"Incorrect API key" in logged
    assert KEY.encode() not in logged


@pytest.mark.parametrize("key", [f"{KEY}\nmore", f"{KEY}é"])
def test_a_key_that_cannot_be_sent(serve, converse, key):
    with pytest.raises(BackendError, match="cannot be sent") as caught:
        converse("openai/gpt", "Who?", Person, base_url=serve(openai(ADA)).url, api_key=key)
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_no_server_and_a_silent_one(serve, converse, run):
    with pytest.raises(BackendError, match="cannot reach"):
        converse("openai/gpt", "Who?", Person, base_url=f"http://127.0.0.1:{closed_port()}")
    with pytest.raises(BackendError, match="did not finish"):
        run(serve(Response([], then="hang")), timeout=0.1)


def test_a_stream(serve, run):
    usage = {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 4}}
    pieces = [openai_chunk(content=piece) for piece in ['{"ans', 'wer": ["a"', ', "b"]', "}"]]
    *partials, done = run(serve(sse(*pieces, openai_chunk("stop"), usage)), list[str], stream=True)
    assert partials == [Partial(1, ["a"]), Partial(1, ["a", "b"])]
    assert (done.run.value, done.run.usage) == (["a", "b"], Usage(3, 4))


def test_a_streamed_tool_call(serve, run):
    pieces = [openai_chunk(tool_calls=[{"index": 0, "function": {"arguments": c}}]) for c in ADA]
    events = run(serve(sse(*pieces, openai_chunk("tool_calls"))), stream=True, mode="tool")
    assert (events[-2].data, events[-1].run.value.name) == ({"name": "Ada"}, "Ada")


@pytest.mark.parametrize(
    ("broken", "raised"),
    [
        (sse(openai_chunk(content=ADA)), AttemptsExhausted),
        (sse(openai_chunk(content=ADA), then="drop"), BackendError),
        (sse(openai_chunk(content=ADA), {"error": {"message": "crashed"}}), BackendError),
    ],
)
def test_a_stream_that_does_not_finish(serve, run, broken, raised):
    with pytest.raises(raised):
        run(serve(broken), stream=True, attempts=1, busy_retries=0)


@pytest.mark.parametrize(
    ("text", "times", "tokens", "cut"),
    [
        ("word ", 4000, 4096, True),
        ("word ", 900, 512, True),
        ("word ", 900, 1200, False),
        ("word ", 2000, 2050, False),
        ("今天天气很好。", 700, 2050, True),
        ("今天天气很好。", 700, 3000, False),
        ("7,Ada,36.5\n", 600, 2051, True),
        ("7,Ada,36.5\n", 600, 1026, True),
        ("7,Ada,36.5\n", 600, 3900, False),
    ],
)
def test_a_prompt_that_ollamas_v1_has_cut(serve, run, text, times, tokens, cut):
    body = json.loads(openai(ADA, tokens=(tokens, 7)).chunks[0]) | {"system_fingerprint": "fp_ollama"}
    with pytest.raises(BackendError, match="cut the prompt") if cut else contextlib.nullcontext():
        assert run(serve(json_response(body)), prompt=text * times).value.name == "Ada"


def test_images(serve, run):
    server = serve(openai(ADA))
    run(server, prompt=["Who?", Image(b"GIF89a")], shape="none")
    assert server.bodies[0]["messages"][0]["content"] == [
        {"type": "text", "text": "Who?"},
        {"type": "image_url", "image_url": {"url": "data:image/gif;base64,R0lGODlh"}},
    ]


def test_the_users_own_client_is_used_and_left_open(serve):
    server = serve(openai(ADA))
    with sdk.OpenAI(base_url=server.url, api_key=KEY, default_headers={"x-team": "a"}) as own:
        with Client("openai/gpt", sdk_client=own) as client:
            assert client.ask("Who?", Person).name == "Ada"
        assert (own.is_closed(), server.headers[0]["x-team"]) == (False, "a")
        with pytest.raises(TypeError, match="sync SDK client goes with Client"):
            AsyncClient("openai/gpt", sdk_client=own)
        with pytest.raises(TypeError, match="Anthropic SDK"):
            Client("anthropic/claude", sdk_client=own)


@pytest.mark.parametrize("options", [{}, {"extra_query": {"v": "1"}}], ids=["direct", "through the SDK"])
def test_the_sdks_variables_reach_the_service(serve, run, monkeypatch, options):
    monkeypatch.setenv("OPENAI_PROJECT_ID", "reviews")
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "never-sent")
    run(server := serve(openai(ADA)), options=options | {"extra_body": {"top_k": 3}})
    sent = {name.lower(): value for name, value in server.headers[0].items()}
    assert (sent["authorization"], sent["openai-project"]) == (f"Bearer {KEY}", "reviews")
    assert (server.bodies[0]["top_k"], "extra_body" in server.bodies[0]) == (3, False)


def test_the_users_own_async_client(serve):
    async def main():
        async with sdk.AsyncOpenAI(base_url=serve(openai(ADA)).url, api_key=KEY) as own:
            return await AsyncClient("openai/gpt", sdk_client=own).ask("Who?", Person)

    assert asyncio.run(main()).name == "Ada"


@pytest.mark.parametrize("cut", ['{"answer": 12', '{"answer": 12.5', '{"answer": 1, "answer": 2}'])
def test_a_scalar_leaves_only_a_whole_envelope(serve, run, cut):
    with pytest.raises(AttemptsExhausted):
        run(serve(called(cut)), float, mode="tool", attempts=1)


@pytest.mark.parametrize(
    ("text", "target", "value"),
    [
        ("{\"answer\": 'x'}", str, "x"),
        ('{"answer": "a "b" c"}', str, 'a "b" c'),
        ('{"answer": [1],}', list[int], [1]),
        ('{"answer": [1,]}', list[int], [1]),
    ],
)
def test_a_flawed_envelope_is_mended_without_a_second_call(serve, run, text, target, value):
    assert run(serve(openai(text)), target, attempts=1).value == value


def test_stop_at_the_very_cap_is_no_sign_of_a_finished_reply(serve, run):
    server = serve(openai("[1, 2", tokens=(11, 7)), openai("[1, 2, 3]"))
    assert run(server, list[int], mode="text", max_tokens=7).value == [1, 2, 3]


def test_json_mode_makes_room_for_a_list(serve, run):
    server = serve(openai(f'{{"answer": [{ADA}, {ADA}]}}'))
    assert run(server, list[Person], mode="json").value == [Person(name="Ada")] * 2
    assert server.bodies[0]["messages"][-1]["content"].endswith('under the key "answer".')


def test_the_word_information_is_not_about_a_format(serve, run):
    server = serve(error(400, "Bad seed. For more information, see the manual."))
    with pytest.raises(BackendError) as raised:
        run(server)
    assert (raised.value.kind, len(server.bodies)) == ("rejected", 1)


def test_a_key_in_the_base_url_is_not_shown(converse):
    with pytest.raises(BackendError, match="cannot reach") as raised:
        converse("openai/gpt", "Who?", Person, base_url=f"http://127.0.0.1:{closed_port()}/v1?api-key={KEY}")
    assert KEY not in str(raised.value)


def test_in_tool_mode_the_only_tool_is_the_answer(serve, run):
    server = serve(called(ADA))
    run(server, mode="tool", options={"tools": [{"type": "function", "function": {"name": "search"}}]})
    assert [tool["function"]["name"] for tool in server.bodies[0]["tools"]] == ["answer"]
