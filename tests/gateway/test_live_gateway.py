"""The official SDKs, the gateway and a real Ollama with a 360M model, which has no support for tools."""

import json
import os

import pytest
from gateway_callers import CALLERS, Chat
from gateway_support import PERSON, WEATHER, gateway

pytestmark = pytest.mark.live
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])

MODEL = "smollm2-360m"


@pytest.fixture(scope="module")
def served():
    if not (url := os.environ.get("UNFENCE_TEST_OLLAMA")):
        pytest.skip("set UNFENCE_TEST_OLLAMA to the URL that `scripts/ollama.sh start` prints")
    with gateway(base_url=url) as served:
        served.http.timeout = 600
        served.sdk.timeout = 600
        yield served


@both_ways
def test_plain_text_keeps_to_the_cap(served, stream):
    answer = Chat(served, "Tell a long story.", stream=stream, model=MODEL, cap=2).ask()
    assert (bool(answer.text), answer.cut) == (True, True)


@both_ways
def test_json_fits_the_schema(served, stream):
    talk = Chat(
        served, "Extract the person: Ada is 36 years old.", stream=stream, model=MODEL, schema=PERSON, cap=100
    )
    assert json.loads(talk.ask().text) == {"name": "Ada", "age": 36}


@both_ways
def test_a_forced_tool_is_called(served, stream):
    asked = {"model": MODEL, "messages": [{"role": "user", "content": "What is the weather in Oslo?"}]}
    forced = {"tools": [WEATHER], "tool_choice": "required", "parallel_tool_calls": False}
    [choice] = served.complete(stream, **asked, **forced, max_tokens=100).choices
    [call] = choice.message.tool_calls
    assert (call.function.name, choice.finish_reason) == ("get_weather", "tool_calls")
    assert isinstance(json.loads(call.function.arguments)["city"], str)


@pytest.mark.parametrize("caller", CALLERS)
def test_a_loop_in_each_protocol(served, caller):
    talk = caller(
        served, "Call get_weather for the city Oslo.", stream=True, model=MODEL, tools=[WEATHER], cap=100
    )
    calls = talk.ask().calls
    assert {(name, arguments["city"]) for name, arguments in calls} == {("get_weather", "Oslo")}
    talk.give(*["It is 17 degrees."] * len(calls))
    talk.functions = []  # With tools on offer, so small a model calls again.
    talk.stream, talk.schema = (
        False,
        {"properties": {"degrees": {"type": "integer"}}, "required": ["degrees"]},
    )
    assert json.loads(talk.ask().text)["degrees"] == 17
