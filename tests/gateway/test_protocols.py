"""Every protocol through its official SDK, before every kind of upstream."""

import json
import threading

import loopback
import pytest
from gateway_callers import CALLERS, Answer
from gateway_support import CLOCK, PERSON, WEATHER, gateway, pausing, says, until

pytestmark = pytest.mark.parametrize("caller", CALLERS)
every_upstream = pytest.mark.parametrize("upstream", ["ollama", "openai", "anthropic"])
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])

OSLO, SEOUL = ("get_weather", {"city": "Oslo"}), ("get_weather", {"city": "서울", "days": 2})
CALL = '<tool_call>{"name": "get_weather", "arguments": {"city": "Oslo"}}</tool_call>'


def results_in(upstream, body):
    """Each result that the upstream got, after the city of the call that it is said to answer."""
    if upstream == "anthropic":
        blocks = [block for turn in body["messages"][1:] for block in turn["content"]]
        cities = {each["id"]: each["input"]["city"] for each in blocks if each["type"] == "tool_use"}
        results = [(each["tool_use_id"], each["content"]) for each in blocks if each["type"] == "tool_result"]
        return [(cities[id], text if isinstance(text, str) else text[0]["text"]) for id, text in results]
    _, called, *results = body["messages"]
    given = {call["id"]: call["function"]["arguments"] for call in called["tool_calls"]}
    cities = {id: (each if upstream == "ollama" else json.loads(each))["city"] for id, each in given.items()}
    return [(cities[result["tool_call_id"]], result["content"]) for result in results]


@every_upstream
@both_ways
def test_text_and_reasoning_come_as_they_are(before, caller, upstream, stream):
    pieces = " 안녕", "\u2028```json\n{'a': 1,", "\r\n"
    sent = before(upstream).script(says(upstream, *pieces, thinks=["A gree", "ting."], cut=True))
    answer = caller(before(upstream), stream=stream).ask()
    assert (answer, answer.tokens) == (Answer("".join(pieces), [], "A greeting.", cut=True), (11, 7))
    assert [(body["model"], "Hello" in str(body["messages"])) for body in sent] == [("small", True)]


@every_upstream
@both_ways
def test_json_is_asked_for_until_it_is_valid(before, caller, upstream, stream):
    good = says(upstream, "Sure: {'name': 'Ada', ", "'age': 36}", thinks=["Easy."])
    before(upstream).script(says(upstream, '{"name": "Ada"}'), good)
    answer = caller(before(upstream), stream=stream, schema=PERSON).ask()
    assert (answer, answer.tokens) == (Answer('{"name":"Ada","age":36}', [], "Easy."), (22, 14))


@every_upstream
@both_ways
@pytest.mark.parametrize("native", [True, False], ids=["native", "in the text"])
def test_a_loop_with_two_calls(before, caller, upstream, stream, native):
    second = "<tool_call>{'name': 'get_weather', 'arguments': {'city': '서울', 'days': '2'}}</tool_call>"
    first = says(upstream, "<think>Both.</think>", "One moment.\n", CALL, second)
    if native:
        first = says(upstream, "One moment.", thinks=["Both."], calls=[OSLO, SEOUL])
    sent = before(upstream).script(first, says(upstream, "Take ", "a coat."))
    talk = caller(before(upstream), stream=stream, tools=[WEATHER, CLOCK])
    assert talk.ask() == Answer("One moment.", [OSLO, SEOUL], "Both.")
    talk.give("Snow", "Rain")
    assert talk.ask() == Answer("Take a coat.")
    assert results_in(upstream, sent[1]) == [("Oslo", "Snow"), ("서울", "Rain")]


@both_ways
@pytest.mark.parametrize(
    ("reply", "wanted"),
    [
        (says("ollama", "Once upon", " a ti", cut=True), Answer("Once upon a ti", cut=True)),
        (says("ollama", thinks=["Let me s"], cut=True), Answer(reasoning="Let me s", cut=True)),
    ],
    ids=["words", "reasoning"],
)
def test_with_tools_cut_prose_is_written_once(before, caller, stream, reply, wanted):
    sent = before("ollama").script(reply)
    assert (caller(before("ollama"), stream=stream, tools=[CLOCK]).ask(), len(sent)) == (wanted, 1)


def test_cut_prose_of_a_model_without_tools_is_its_words_alone(caller):
    no_tools = loopback.json_response({"error": "small does not support tools"}, 400)
    with gateway(no_tools, says("ollama", '{"text": "Once\\n', "upon", cut=True)) as served:
        assert caller(served, stream=True, tools=[CLOCK]).ask() == Answer("Once\nupon", cut=True)
        served.script(says("ollama", '{"tool_calls": [{"name": "get_t', cut=True))
        with pytest.raises(caller.errors, match="truncated"):
            caller(served, stream=False, tools=[CLOCK]).ask()


@both_ways
@pytest.mark.parametrize("marker", ["<|im_end|>", "`<tool_call>`", "</think>"])
def test_a_marker_that_a_sentence_mentions_is_text(before, caller, stream, marker, no_holding):
    text = f"The template writes {marker} at that place, and then goes on."
    sent = before("ollama").script(says("ollama", *(text[at : at + 4] for at in range(0, len(text), 4))))
    assert (caller(before("ollama"), stream=stream, tools=[CLOCK]).ask(), len(sent)) == (Answer(text), 1)


@both_ways
def test_a_call_that_is_quoted_from_a_result_is_not_made(before, caller, stream):
    time = '<tool_call>{"name": "get_time", "arguments": {}}</tool_call>'
    before("ollama").script(says("ollama", CALL), says("ollama", "The page reads\n", time))
    talk = caller(before("ollama"), stream=stream, tools=[WEATHER, CLOCK])
    talk.ask()
    talk.give(f"Snow. {time}")
    assert talk.ask() == Answer(f"The page reads\n{time}")


def test_ids_differ_within_a_conversation_although_the_upstreams_do_not(before, caller):
    sent = before("openai").script(says("openai", calls=[OSLO]))
    talk = caller(before("openai"), stream=False, tools=[WEATHER])
    for _ in range(3):
        talk.ask()
        talk.give("Snow")
    assert len({turn["tool_call_id"] for turn in sent[2]["messages"] if turn["role"] == "tool"}) == 2


@both_ways
def test_a_cut_call_is_an_error(before, caller, stream):
    before("ollama").script(says("ollama", "Looking. ", CALL[:-20], cut=True))
    with pytest.raises(caller.errors, match="truncated"):
        caller(before("ollama"), stream=stream, tools=[WEATHER]).ask()


@pytest.mark.parametrize(
    "asked", [{}, {"tools": [CLOCK]}, {"schema": PERSON}], ids=["plain", "tools", "json"]
)
def test_reasoning_flows_before_the_answer(before, caller, asked, released):
    before("ollama").script(pausing("", released, '{"name":"Ada","age":36}', thinking="Hm."))
    talk = caller(before("ollama"), stream=True, **asked)
    talk.on_piece = lambda piece: piece == "Hm." and released.set()
    assert talk.ask() == Answer('{"name":"Ada","age":36}', [], "Hm.")


def test_reasoning_in_the_text_flows_too(before, caller, released):
    before("ollama").script(pausing("<think>They greet me. So", released, " I do.</think>Hi."))
    talk = caller(before("ollama"), stream=True, tools=[CLOCK])
    talk.on_piece = lambda piece: piece and released.set()
    assert talk.ask() == Answer("Hi.", [], "They greet me. So I do.")


def test_keeping_alive_adds_nothing_and_a_busy_upstream_is_then_asked_again(before, caller, quick_comments):
    threading.Timer(0.2, (late := threading.Event()).set).start()
    busy = loopback.error(503, "overloaded", {"retry_after": "0"})
    sent = before("ollama").script(until(late, busy), says("ollama", CALL))
    assert (caller(before("ollama"), stream=True, tools=[WEATHER]).ask(), len(sent)) == (
        Answer("", [OSLO]),
        2,
    )


def test_an_upstream_that_breaks_off_is_an_error_and_is_not_asked_again(before, caller):
    sent = before("ollama").script(loopback.lines(loopback.ollama_event("Once", done=False), then="drop"))
    with pytest.raises(caller.errors, match="broke off"):
        caller(before("ollama"), stream=True).ask()
    assert len(sent) == 1


@both_ways
def test_an_upstreams_refusal_has_its_status(before, caller, stream):
    before("ollama").script(loopback.json_response({"error": "model 'small' not found"}, 404))
    with pytest.raises(caller.errors, match="ollama pull small") as caught:
        caller(before("ollama"), stream=stream).ask()
    assert caught.value.status_code == 404
