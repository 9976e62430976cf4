"""The official SDK, the gateway and a real Ollama with a 360M model, which has no support for tools."""

import json
import os

import pytest
from gateway_support import PERSON, WEATHER, as_format, gateway

pytestmark = [pytest.mark.live, pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])]


@pytest.fixture(scope="module")
def ask():
    if not (url := os.environ.get("UNFENCE_TEST_OLLAMA")):
        pytest.skip("set UNFENCE_TEST_OLLAMA to the URL that `scripts/ollama.sh start` prints")
    with gateway(base_url=url) as served:

        def ask(stream, text, **request):
            asked = {"model": "smollm2-360m", "messages": [{"role": "user", "content": text}], "timeout": 600}
            return served.complete(stream, **asked | {"max_tokens": 100, "seed": 1} | request).choices[0]

        yield ask


def test_plain_text_keeps_to_the_cap(ask, stream):
    choice = ask(stream, "Tell a long story.", max_tokens=4, temperature=0)
    assert (bool(choice.message.content), choice.finish_reason) == (True, "length")


def test_json_fits_the_schema(ask, stream):
    choice = ask(stream, "Extract the person: Ada is 36 years old.", response_format=as_format(PERSON))
    assert json.loads(choice.message.content) == {"name": "Ada", "age": 36}


def test_a_tool_is_called(ask, stream):
    choice = ask(
        stream,
        "What is the weather in Oslo?",
        tools=[WEATHER],
        tool_choice="required",
        parallel_tool_calls=False,
    )
    [call] = choice.message.tool_calls
    assert (call.function.name, choice.finish_reason) == ("get_weather", "tool_calls")
    assert isinstance(json.loads(call.function.arguments)["city"], str)
