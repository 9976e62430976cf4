"""What a caller gets, through the official SDK."""

import base64
import json

import loopback
import openai
import pytest
from gateway_support import CLOCK, HELLO, PERSON, WEATHER, as_format, gateway, says
from pydantic import BaseModel

every_upstream = pytest.mark.parametrize("upstream", ["ollama", "openai", "anthropic"])
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])

SEOUL = '<tool_call>\n{"name": "get_weather", "arguments": {"city": "서울", "days": "2"}}\n</tool_call>'
TIME = '<tool_call>{"name": "get_time", "arguments": {}}</tool_call>'
PICTURE = base64.b64encode(b"\x89PNG and so on").decode()


def calls_of(completion):
    calls = completion.choices[0].message.tool_calls or []
    return [(call.function.name, json.loads(call.function.arguments)) for call in calls]


@every_upstream
@both_ways
def test_plain_text_is_passed_on_as_it_is(upstream, stream):
    with gateway(says(upstream, " 안녕", "\u2028```json\n{'a': 1,", "\r\n"), upstream=upstream) as served:
        completion = served.complete(stream)
    assert completion.choices[0].message.content == " 안녕\u2028```json\n{'a': 1,\r\n"
    assert (completion.choices[0].finish_reason, completion.usage.total_tokens) == ("stop", 18)
    [sent] = served.upstream.bodies
    assert (sent["model"], sent["messages"]) == ("small", HELLO["messages"])
    assert "temperature" not in sent | sent.get("options", {})


@every_upstream
@both_ways
def test_plain_text_that_is_cut_says_so(upstream, stream):
    with gateway(says(upstream, "Once upon", cut=True), upstream=upstream) as served:
        [choice] = served.complete(stream).choices
    assert (choice.message.content, choice.finish_reason) == ("Once upon", "length")


@every_upstream
@both_ways
def test_json_is_asked_for_until_it_is_valid(upstream, stream):
    replies = (
        says(upstream, '{"name": "Ada"}'),
        says(upstream, "Sure:\n```json\n{'name': 'Ada', ", "'age': 36}\n```"),
    )
    with gateway(*replies, upstream=upstream) as served:
        completion = served.complete(stream, response_format=as_format(PERSON))
    assert json.loads(completion.choices[0].message.content) == {"name": "Ada", "age": 36}
    assert (completion.usage.prompt_tokens, completion.usage.completion_tokens) == (22, 14)


@both_ways
def test_headers_give_the_attempts_and_the_repairs(stream):
    with gateway(loopback.ollama("No."), loopback.ollama('{"name": "Ada", "age": 36,}')) as served:
        response = served.post(response_format=as_format(PERSON), stream=stream)
    assert response.headers["x-unfence-attempts"] == "2"
    assert response.headers["x-unfence-repairs"] == "trailing_comma"
    assert '"unfence":{"attempts":2,"repairs":["trailing_comma"]}' in response.text


def test_the_sdk_parses_a_type_with_nested_models():
    class Pet(BaseModel):
        name: str

    class Owner(BaseModel):
        pets: list[Pet]

    with gateway(loopback.ollama("{pets: [{name: 'Rex'}]}")) as served:
        message = served.sdk.chat.completions.parse(**HELLO, response_format=Owner).choices[0].message
        served.create(messages=[*HELLO["messages"], message.model_dump(warnings=False), *HELLO["messages"]])
    assert message.parsed == Owner(pets=[Pet(name="Rex")])
    assert served.upstream.bodies[1]["messages"][1] == {"role": "assistant", "content": message.content}


def test_json_object_gives_an_object():
    with gateway(loopback.ollama("Here: {a: 1, b: [true]}")) as served:
        completion = served.create(response_format={"type": "json_object"})
    assert json.loads(completion.choices[0].message.content) == {"a": 1, "b": [True]}


@both_ways
def test_no_valid_answer_is_a_422_with_the_problems(stream):
    with (
        gateway(loopback.ollama('{"name": "Ada", "age": "old"}'), attempts=2) as served,
        pytest.raises(openai.UnprocessableEntityError) as caught,
    ):
        served.complete(stream, response_format=as_format(PERSON))
    assert (caught.value.code, caught.value.body["kind"]) == ("invalid", "invalid")
    assert [problem["path"] for problem in caught.value.body["problems"]] == ["age"]
    assert caught.value.response.headers["x-unfence-attempts"] == "2"


def test_a_cut_answer_is_refused_and_the_callers_cap_is_kept():
    with gateway(says("ollama", '{"name": "Ada", "age": 3', cut=True)) as served:
        response = served.post(response_format=as_format(PERSON), max_completion_tokens=9)
    assert (response.status_code, response.json()["error"]["kind"]) == (422, "truncated")
    assert [body["options"]["num_predict"] for body in served.upstream.bodies] == [9, 9, 9]


@every_upstream
@both_ways
def test_calls_in_the_text_become_tool_calls(upstream, stream):
    with gateway(
        says(upstream, "<think>Both.</think>One moment.\n", *SEOUL, TIME), upstream=upstream
    ) as served:
        completion = served.complete(stream, tools=[WEATHER, CLOCK])
    [choice] = completion.choices
    assert calls_of(completion) == [("get_weather", {"city": "서울", "days": 2}), ("get_time", {})]
    assert (choice.message.content, choice.message.reasoning_content) == ("One moment.", "Both.")
    assert choice.finish_reason == "tool_calls"


@both_ways
def test_a_native_call_is_repaired_and_keeps_its_id(stream):
    call = {"id": "call_7", "function": {"name": "get_weather", "arguments": "{'city': 'Oslo'}"}}
    with gateway(loopback.openai(None, "tool_calls", tool_calls=[call]), upstream="openai") as served:
        completion = served.complete(stream, tools=[WEATHER])
    assert calls_of(completion) == [("get_weather", {"city": "Oslo"})]
    assert completion.choices[0].message.tool_calls[0].id == "call_7"
    assert completion.choices[0].message.content is None


@both_ways
def test_a_model_without_tool_support_calls_tools_and_hears_the_result(stream):
    no_tools = loopback.json_response({"error": "small does not support tools"}, 400)
    call = says("ollama", '{"tool_calls": [{"name": "get_weather", "arguments": {"city": "Oslo"}}]}')
    with gateway(no_tools, call, says("ollama", '{"text": "It is cold."}')) as served:
        first = served.complete(stream, tools=[WEATHER])
        message = first.choices[0].message
        result = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "-3 degrees"}
        second = served.complete(stream, tools=[WEATHER], messages=[*HELLO["messages"], message, result])
    assert calls_of(first) == [("get_weather", {"city": "Oslo"})]
    assert (second.choices[0].message.content, second.choices[0].finish_reason) == ("It is cold.", "stop")
    assert '({"city":"Oslo"}) returned: -3 degrees' in served.upstream.bodies[2]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "request_",
    [{}, {"tools": [WEATHER], "tool_choice": "none"}, {"response_format": {"type": "json_object"}}],
)
def test_a_result_is_heard_when_no_further_call_is_allowed(request_):
    call = {"id": "c1", "type": "function", "function": {"name": "get_time", "arguments": "{}"}}
    turns = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "9:41"},
    ]
    with gateway(loopback.ollama('{"time": "9:41"}')) as served:
        served.create(messages=[*HELLO["messages"], *turns], **request_)
    last = served.upstream.bodies[0]["messages"][-1]
    assert (last["role"], "get_time({}) returned: 9:41" in last["content"]) == ("user", True)


@pytest.mark.parametrize("before", [HELLO["messages"], [{"role": "assistant", "content": "Looking."}]])
def test_a_result_keeps_its_picture(before):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,YWJj"}}
    with gateway(loopback.ollama("A cat.")) as served:
        served.create(messages=[*before, {"role": "tool", "tool_call_id": "c", "content": [picture]}])
    last = served.upstream.bodies[0]["messages"][-1]
    assert (last["role"], last["images"]) == ("user", ["YWJj"])


@pytest.mark.parametrize(
    ("choice", "refused"),
    [
        ({"tool_choice": "required"}, "I would rather not."),
        ({"tool_choice": {"type": "function", "function": {"name": "get_time"}}}, SEOUL),
        ({"tool_choice": {"type": "function", "function": {"name": "get_time"}}}, TIME + TIME),
        (
            {"tool_choice": {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": [CLOCK]}}},
            SEOUL,
        ),
        ({"parallel_tool_calls": False}, SEOUL + TIME),
    ],
)
def test_the_choice_of_tools_is_enforced(choice, refused):
    with gateway(loopback.ollama(refused), loopback.ollama(TIME)) as served:
        assert calls_of(served.create(tools=[WEATHER, CLOCK], **choice)) == [("get_time", {})]
    assert len(served.upstream.bodies) == 2


def test_tool_choice_none_offers_no_tools():
    with gateway(loopback.ollama("Sunny, I guess.")) as served:
        assert (
            served.create(tools=[WEATHER], tool_choice="none").choices[0].message.content == "Sunny, I guess."
        )
    assert "tools" not in served.upstream.bodies[0]


@both_ways
def test_with_tools_and_a_format_a_turn_is_calls_or_valid_json(stream):
    replies = (says("ollama", text) for text in (TIME, "Ada is 36.", "{name: 'Ada', age: 36}"))
    with gateway(*replies) as served:
        first, second = (
            served.complete(stream, tools=[CLOCK], response_format=as_format(PERSON)) for _ in "12"
        )
    assert calls_of(first) == [("get_time", {})]
    assert json.loads(second.choices[0].message.content) == {"name": "Ada", "age": 36}
    assert stream or second.unfence == {"attempts": 2, "repairs": ["bare_key", "quote_style"]}


@pytest.mark.parametrize(
    ("upstream", "given", "sent"),
    [
        (
            "ollama",
            {
                "temperature": 0.5,
                "top_p": 0.9,
                "seed": 4,
                "stop": "END",
                "max_tokens": 50,
                "reasoning_effort": "none",
            },
            {
                "think": False,
                "options": {"temperature": 0.5, "top_p": 0.9, "seed": 4, "stop": ["END"], "num_predict": 50},
            },
        ),
        (
            "openai",
            {"temperature": 1, "logit_bias": {"7": -100}, "user": "u1", "max_completion_tokens": 50},
            {"temperature": 1, "logit_bias": {"7": -100}, "user": "u1", "max_tokens": 50},
        ),
        ("anthropic", {"stop": ["END"], "n": 1, "top_p": 1, "seed": None}, {"stop_sequences": ["END"]}),
    ],
)
def test_sampling_options_reach_the_upstream(upstream, given, sent):
    with gateway(says(upstream, "Hi"), upstream=upstream) as served:
        served.create(**given)
    assert {name: served.upstream.bodies[0][name] for name in sent} == sent


def test_a_temperature_that_the_model_refuses_is_not_dropped():
    refusal = loopback.error(400, "Unsupported value: 'temperature' does not support 0.2")

    def respond(body):
        return refusal if "temperature" in body else loopback.openai("Hi")

    with gateway(respond, respond, upstream="openai") as served:
        response = served.post(temperature=0.2)
    assert (response.status_code, "temperature" in response.text) == (400, True)


@every_upstream
def test_a_picture_reaches_the_upstream(upstream):
    picture = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PICTURE}"}}
    messages = [{"role": "user", "content": [{"type": "text", "text": "Who?"}, picture]}]
    with gateway(says(upstream, '{"name": "Ada", "age": 36}'), upstream=upstream) as served:
        served.create(messages=messages, response_format=as_format(PERSON))
    assert PICTURE in json.dumps(served.upstream.bodies[0]["messages"])


@pytest.mark.parametrize(
    ("upstream", "page", "listing"),
    [
        ("ollama", "/api/tags", {"models": [{"name": "small"}]}),
        ("openai", "/models", {"data": [{"id": "small"}]}),
        ("anthropic", "/v1/models", {"data": [{"id": "small"}]}),
    ],
)
def test_the_models_are_the_upstreams(upstream, page, listing):
    with gateway(upstream=upstream) as served:
        served.upstream.pages[page] = loopback.json_response(listing)
        assert [model.id for model in served.sdk.models.list()] == ["small"]


def test_an_upstream_that_is_down_is_a_502_that_says_what_to_do():
    with gateway(base_url=f"http://127.0.0.1:{loopback.closed_port()}") as served:
        responses = [served.post(), served.post(stream=True, tools=[CLOCK]), served.http.get("/v1/models")]
        assert served.http.get("/health").json() == {"status": "ok"}
    for response in responses:
        assert (response.status_code, response.json()["error"]["code"]) == (502, "upstream_unreachable")
        assert "ollama serve" in response.text


def test_an_upstreams_failure_keeps_its_meaning():
    failures = [
        (loopback.error(404, "model 'small' not found"), 404, "model_not_found"),
        (loopback.error(429, "slow down", {"retry_after": "7"}), 429, "upstream_busy"),
        (loopback.error(400, "maximum context length is 8"), 400, "context_length_exceeded"),
        (loopback.error(401, "wrong key"), 502, "upstream_failed"),
        (loopback.error(500, "oops"), 503, "upstream_busy"),
    ]
    with gateway(*(response for response, *_ in failures), upstream="openai") as served:
        responses = [served.post(stream=True) for _ in failures]
    assert [(r.status_code, r.json()["error"]["code"]) for r in responses] == [each[1:] for each in failures]
    assert responses[1].headers["retry-after"] == "7"
