"""What each protocol's requests may hold, and what the upstream gets of it."""

import base64
import json
import random

import loopback
import pytest
from gateway_support import CLOCK, HELLO, PERSON, WEATHER, says

import unfence
from unfence.wire import recent

CHAT, RESPONSES, MESSAGES, OLLAMA = "/v1/chat/completions", "/v1/responses", "/v1/messages", "/api/chat"
GENERATE = "/api/generate"
LEAST = {
    CHAT: HELLO,
    RESPONSES: {"model": "small", "input": "Hello"},
    MESSAGES: HELLO | {"max_tokens": 9},
    OLLAMA: HELLO | {"stream": False},
    GENERATE: {"model": "small", "prompt": "Hello", "format": "json", "stream": False},
}
PICTURE = base64.b64encode(b"\x89PNG and so on").decode()
LINK = "http://127.0.0.1:1/a.png"
FUNCTION = WEATHER["function"]


def post(served, path, headers=None, **given):
    return served.http.post(path, json=LEAST[path] | given, headers=headers)


def user(*parts):
    return [{"role": "user", "content": list(parts)}]


def left_out(response):
    assert response.status_code == 200, response.text
    return sorted(filter(None, response.headers.get("x-unfence-left-out", "").split(", ")))


@pytest.mark.parametrize(
    ("path", "given", "field"),
    [
        (RESPONSES, {"input": None}, "input"),
        (RESPONSES, {"input": []}, "input"),
        (RESPONSES, {"n": 2}, "n"),
        (RESPONSES, {"previous_response_id": "resp_1"}, "previous_response_id"),
        (RESPONSES, {"background": True}, "background"),
        (RESPONSES, {"input": [{"type": "item_reference", "id": "msg_1"}]}, "input[0].id"),
        (RESPONSES, {"input": [{"type": "function_call_output", "output": "x"}]}, "input[0].call_id"),
        (RESPONSES, {"input": user({"type": "input_file", "file_url": LINK})}, "input[0].content[0].type"),
        (
            RESPONSES,
            {"input": user({"type": "input_image", "image_url": LINK})},
            "input[0].content[0].image_url",
        ),
        (RESPONSES, {"text": {"format": {"type": "json_schema", "schema": {"type": "no"}}}}, "text.format"),
        (RESPONSES, {"tools": [{"type": "function", **FUNCTION}] * 2}, "tools"),
        (RESPONSES, {"tool_choice": {"type": "web_search"}}, "tool_choice.type"),
        (MESSAGES, {"messages": []}, "messages"),
        (MESSAGES, {"max_tokens": "many"}, "max_tokens"),
        (MESSAGES, {"stop_sequences": [1]}, "stop_sequences"),
        (MESSAGES, {"tools": [{"input_schema": {}}]}, "tools[0].name"),
        (MESSAGES, {"tools": [{"name": "f", "input_schema": {"$ref": LINK}}]}, "tools"),
        (
            MESSAGES,
            {"messages": user({"type": "image", "source": {"type": "url", "url": LINK}})},
            "messages[0].content[0].source.type",
        ),
        (OLLAMA, {"model": ""}, "model"),
        (OLLAMA, {"format": "yaml"}, "format"),
        (OLLAMA, {"options": {"temperature": "hot"}}, "options.temperature"),
        (OLLAMA, {"messages": [{"role": "user", "images": ["/etc/a.png"]}]}, "messages[0].images"),
        (GENERATE, {"raw": True}, "raw"),
    ],
)
def test_a_malformed_request_is_its_protocols_400_and_names_the_field(before, path, given, field):
    sent = before("ollama").script()
    response = post(before("ollama"), path, **given)
    error = response.json()["error"]
    assert (response.status_code, sent) == (400, [])
    assert (error if path.startswith("/api") else error["message"]).startswith(f"{field}: ")
    assert path.startswith("/api") or error["type"] == "invalid_request_error"
    assert (response.json().get("type") == "error") == (path == MESSAGES)


@pytest.mark.parametrize("upstream", ["ollama", "openai", "anthropic"])
def test_a_value_of_the_wrong_type_anywhere_is_never_a_500(before, upstream):
    use = {"type": "tool_use", "id": "c", "name": "f", "input": {}}
    call = {"id": "c", "function": {"name": "f", "arguments": "{}"}}
    item = {"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"}
    whole = {
        CHAT: {"messages": [{"role": "assistant", "tool_calls": [call]}], "tools": [WEATHER], "stop": ["a"]},
        RESPONSES: {
            "input": [item],
            "tools": [{"type": "function", **FUNCTION}],
            "reasoning": {"effort": "low"},
        },
        MESSAGES: {
            "messages": user(use),
            "system": [{"type": "text", "text": "a"}],
            "output_config": {"a": 1},
        },
        OLLAMA: {
            "tools": [WEATHER],
            "options": {"num_ctx": 9, "stop": ["a"]},
            "think": True,
            "format": PERSON,
        },
    }
    chance = random.Random(upstream)
    before(upstream).script(says(upstream, '{"name": "Ada", "age": 36}'))

    def spoilt(value):
        if not value or not isinstance(value, dict | list) or chance.random() < 0.15:
            return chance.choice([None, 7, "x", [], [7], {}, {"x": []}, True])
        copy, key = value.copy(), chance.choice([*value] if isinstance(value, dict) else range(len(value)))
        copy[key] = spoilt(value[key])
        return copy

    for path, given in [*whole.items()] * 15:
        response = before(upstream).http.post(path, json=(body := spoilt(LEAST[path] | given)))
        assert response.status_code < 500, body


@pytest.mark.parametrize(
    ("path", "upstream", "given", "sent", "named"),
    [
        (CHAT, "openai", {"cache_prompt": True, "top_k": 3}, {"cache_prompt": True, "top_k": 3}, []),
        (CHAT, "openai", {"reasoning": {"effort": "low"}}, {"reasoning_effort": "low"}, []),
        (
            CHAT,
            "ollama",
            {"cache_prompt": True, "store": False, "think": False},
            {"think": False},
            ["cache_prompt"],
        ),
        (CHAT, "ollama", {"num_ctx": 9, "max_tokens": -1}, {"options": {"num_ctx": 9}}, []),
        (
            CHAT,
            "openai",
            {"logprobs": True, "api_base": "x", "lora": LINK},
            {},
            ["api_base", "logprobs", "lora"],
        ),
        (CHAT, "ollama", {"options": {"stop": ["/src/"]}}, {"options": {"stop": ["/src/"]}}, []),
        (CHAT, "anthropic", {"temperature": 0.5, "seed": 1}, {}, ["seed", "temperature"]),
        (
            RESPONSES,
            "openai",
            {"max_output_tokens": 9, "truncation": "auto"},
            {"max_tokens": 9},
            ["truncation"],
        ),
        (RESPONSES, "ollama", {"tools": [{"type": "web_search"}]}, {}, ["tools.web_search"]),
        (MESSAGES, "anthropic", {"thinking": {"type": "adaptive"}}, {"thinking": {"type": "adaptive"}}, []),
        (
            MESSAGES,
            "openai",
            {"thinking": {"type": "adaptive"}, "stop_sequences": ["a"]},
            {"stop": ["a"]},
            ["thinking"],
        ),
        (MESSAGES, "ollama", {"tools": [{"type": "web_search_20250305"}]}, {}, ["tools.web_search_20250305"]),
        (
            OLLAMA,
            "ollama",
            {"options": {"mirostat": 1}, "keep_alive": 0},
            {"options": {"mirostat": 1}, "keep_alive": 0},
            [],
        ),
        (OLLAMA, "openai", {"options": {"num_ctx": 9, "seed": 1}}, {"seed": 1}, ["num_ctx"]),
    ],
)
def test_a_field_goes_on_or_is_named(before, path, upstream, given, sent, named):
    bodies = before(upstream).script(says(upstream, "Hi"))
    assert left_out(post(before(upstream), path, **given)) == named
    assert {name: bodies[0][name] for name in sent} == sent
    assert not bodies[0].keys() & {name.partition(".")[0] for name in named}


@pytest.mark.parametrize("tools", [[], [WEATHER]], ids=["plain", "with tools"])
@pytest.mark.parametrize("upstream", ["ollama", "openai"])
def test_words_get_no_cap_that_nobody_asked_for(before, upstream, tools):
    sent = before(upstream).script(says(upstream, "Hi"))
    post(before(upstream), CHAT, tools=tools)
    assert not (sent[0] | sent[0].get("options", {})).keys() & {"max_tokens", "num_predict"}


@pytest.mark.parametrize(
    ("path", "given"),
    [
        (
            CHAT,
            {
                "tools": [WEATHER, CLOCK],
                "tool_choice": {"type": "function", "function": {"name": "get_weather"}},
            },
        ),
        (RESPONSES, {"tools": [{"type": "function", **FUNCTION}], "tool_choice": "required"}),
        (
            MESSAGES,
            {
                "tools": [{"name": "get_weather", "input_schema": FUNCTION["parameters"]}],
                "tool_choice": {"type": "any"},
            },
        ),
    ],
)
def test_the_bare_arguments_of_a_forced_tool_are_its_call(before, path, given):
    sent = before("ollama").script(says("ollama", "{city: 'Oslo'}"))
    answer = post(before("ollama"), path, **given).json()
    [(name, arguments)] = [(call.name, call.arguments) for call in unfence.Reply.of(answer).calls]
    assert (name, json.loads(arguments), len(sent)) == ("get_weather", {"city": "Oslo"}, 1)


def test_an_effort_is_left_out_for_a_model_that_cannot_reason(before):
    refusal = loopback.json_response({"error": '"small" does not support thinking'}, 400)
    sent = before("ollama").script(refusal, says("ollama", "Hi"))
    assert left_out(post(before("ollama"), RESPONSES, reasoning={"effort": "xhigh"})) == ["reasoning_effort"]
    assert [body.get("think") for body in sent] == ["high", None]


@pytest.mark.parametrize("upstream", ["ollama", "openai", "anthropic"])
@pytest.mark.parametrize(
    ("path", "given"),
    [
        (
            RESPONSES,
            {"input": user({"type": "input_image", "image_url": f"data:image/png;base64,{PICTURE}"})},
        ),
        (
            MESSAGES,
            {
                "messages": user(
                    {
                        "type": "image",
                        "source": {"type": "base64", "media_type": "image/png", "data": PICTURE},
                    }
                )
            },
        ),
        (OLLAMA, {"messages": [{"role": "user", "content": "Who?", "images": [PICTURE]}]}),
        (GENERATE, {"images": [PICTURE]}),
    ],
)
def test_a_picture_reaches_the_upstream(before, upstream, path, given):
    sent = before(upstream).script(says(upstream, "{}"))
    assert left_out(post(before(upstream), path, **given)) == []
    assert PICTURE in json.dumps(sent[0]["messages"])


def test_system_turns_stay_in_their_place(before):
    sent = before("openai").script(says("openai", "Hi"))
    system = [{"type": "text", "text": text} for text in ("x-anthropic-billing-header: cch=1", "Be brief.")]
    turns = [*HELLO["messages"], {"role": "system", "content": "It is noon."}]
    post(before("openai"), MESSAGES, system=system, messages=turns)
    assert sent[0]["messages"] == [{"role": "system", "content": "Be brief."}, *turns]


def test_anthropic_gets_its_cache_marks_and_betas(before):
    sent = before("anthropic").script(says("anthropic", "Hi"))
    marked = {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}
    post(before("anthropic"), MESSAGES, {"anthropic-beta": "new"}, system=[marked])
    assert (sent[0]["system"], before("anthropic").upstream.headers[-1]["anthropic-beta"]) == (
        [marked],
        "new",
    )


def test_a_prompt_that_is_too_long_is_told_in_anthropics_words(before):
    before("openai").script(loopback.error(400, "maximum context length is 8"))
    assert post(before("openai"), MESSAGES).json()["error"]["message"].startswith("prompt is too long")


@pytest.mark.parametrize("stream", [False, True])
def test_custom_and_namespace_tools_come_back_in_their_own_form(before, stream):
    grammar = {"type": "grammar", "syntax": "lark", "definition": "start: patch"}
    tools = [
        {"type": "custom", "name": "apply_patch", "format": grammar},
        {"type": "namespace", "name": "mcp__sky__", "tools": [{"type": "function", **FUNCTION}]},
    ]
    calls = [("apply_patch", {"input": "*** Begin\n"}), ("mcp__sky__get_weather", {"city": "Oslo"})]
    sent = before("openai").script(says("openai", calls=calls), says("openai", "Done."))
    responses = before("openai").sdk.responses
    answer = responses.create(model="small", input="Go", tools=tools, stream=stream)
    patch, weather = (
        [e.item for e in answer if e.type == "response.output_item.done"] if stream else answer.output
    )
    assert (patch.type, patch.name, patch.input) == ("custom_tool_call", "apply_patch", "*** Begin\n")
    assert (weather.type, weather.namespace, weather.name) == ("function_call", "mcp__sky__", "get_weather")
    assert "start: patch" in sent[0]["tools"][0]["function"]["description"]

    results = [{"type": f"{c.type}_output", "call_id": c.call_id, "output": "ok"} for c in (patch, weather)]
    responses.create(model="small", input=[patch, weather, *results], tools=tools)
    again = [call["function"] for call in sent[1]["messages"][0]["tool_calls"]]
    assert [(each["name"], json.loads(each["arguments"])) for each in again] == calls


def test_a_reference_to_a_recent_answer_is_its_text_unless_it_was_not_to_be_stored(before):
    sent = before("ollama").script(says("ollama", "I am Ada."))
    ids = [
        post(before("ollama"), RESPONSES, store=store).json()["output"][0]["id"] for store in (None, False)
    ]
    later = [post(before("ollama"), RESPONSES, input=[{"type": "item_reference", "id": id}]) for id in ids]
    assert [response.status_code for response in later] == [200, 400]
    assert sent[2]["messages"] == [{"role": "assistant", "content": "I am Ada."}]


def test_the_texts_that_are_kept_are_bounded_in_bytes(before, monkeypatch):
    monkeypatch.setattr(recent, "MOST_BYTES", 5000)
    served, ids = before("ollama"), []
    for text in ("a" * 2000, "b" * 2000, "c" * 2000, "d" * 6000):
        served.script(says("ollama", text))
        ids.append(post(served, RESPONSES).json()["output"][0]["id"])
    later = [post(served, RESPONSES, input=[{"type": "item_reference", "id": id}]) for id in ids]
    assert [response.status_code for response in later] == [400, 200, 200, 400]


@pytest.mark.parametrize("upstream", ["ollama", "openai"])
def test_results_reach_a_chat_template_in_the_order_of_their_calls(before, upstream):
    sent = before(upstream).script(says(upstream, "Oslo is colder."))
    calls = [
        {"type": "function_call", "call_id": id, "name": "get_weather", "arguments": json.dumps({"city": id})}
        for id in ("Oslo", "Rome")
    ]
    outputs = {"Rome": "Sun", "Oslo": "Snow"}
    results = [{"type": "function_call_output", "call_id": id, "output": out} for id, out in outputs.items()]
    post(before(upstream), RESPONSES, input=calls + results, tools=[{"type": "function", **FUNCTION}])
    assert [turn["content"] for turn in sent[0]["messages"][1:]] == ["Snow", "Sun"]


@pytest.mark.parametrize("stream", [False, True])
def test_a_services_refusal_is_an_answer_with_tools_as_without(before, stream):
    events = loopback.openai_chunk(content="I cannot"), loopback.openai_chunk("content_filter")
    refusal = loopback.sse(*events) if stream else loopback.openai("I cannot", "content_filter")
    sent = before("openai").script(refusal)
    [choice] = before("openai").complete(stream, tools=[WEATHER]).choices
    assert (choice.message.content, choice.finish_reason, len(sent)) == ("I cannot", "content_filter", 1)


def test_a_generation_that_ollama_broke_off_is_no_answer(before):
    before("ollama").script(loopback.json_response({"response": "It is is is", "done": False}))
    assert post(before("ollama"), GENERATE, format=None).status_code == 502


def test_a_failed_response_has_a_code_that_ends_a_clients_retries(before):
    before("ollama").script(says("ollama", "No.", thinks=["Hm."]))
    text = post(before("ollama"), RESPONSES, stream=True, text={"format": {"type": "json_object"}}).text
    last = json.loads(text.rpartition("data: ")[2])
    assert (last["type"], last["response"]["error"]["code"]) == ("response.failed", "invalid_prompt")


def test_the_responses_api_can_be_the_upstream(before):
    sent = before("openai").script(loopback.responses("Hi"))
    response = post(before("openai"), RESPONSES, model="responses/small", truncation="auto")
    assert (left_out(response), response.json()["output"][0]["content"][0]["text"]) == ([], "Hi")
    assert (before("openai").upstream.paths, sent[0]["truncation"]) == (["/responses"], "auto")


def test_results_without_ids_are_paired_by_their_tool_and_then_by_order(before):
    sent = before("openai").script(says("openai", "Hi"))
    calls = [{"function": {"name": name, "arguments": {}}} for name in "aba"]
    names = {"tool_name": "b"}, {}, {}
    results = [{"role": "tool", "content": str(at)} | named for at, named in enumerate(names)]
    post(before("openai"), OLLAMA, messages=[{"role": "assistant", "tool_calls": calls}, *results])
    called, *answers = sent[0]["messages"]
    answers.sort(key=lambda answer: answer["content"])  # As they were sent.
    ids = [call["id"] for call in called["tool_calls"]]
    assert ([ids.index(each["tool_call_id"]) for each in answers], len(set(ids))) == ([1, 0, 2], 3)
