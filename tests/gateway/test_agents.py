"""A loop of two steps in agent frameworks, which speak the Responses API by default. Tracing is off."""

import asyncio
import json
from pathlib import Path

import agents
import openai
import pydantic_ai
import pytest
from gateway_support import gateway, run_in_node, says
from pydantic import BaseModel
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])

CALL = says(
    "ollama",
    "I will look.\n",
    "<tool_call>{name: 'get_weather', ",
    "arguments: {city: 'Oslo'}}</tool_call>",
    thinks=["Hm."],
)
AI_SDK = "ai@7.1.5", "@ai-sdk/openai@4.0.133", "zod@4.6.7"


class Forecast(BaseModel):
    city: str
    degrees: int


def get_weather(city: str) -> str:
    """The weather in a city."""
    return f"Snow in {city}"


def second_turn(body):
    *_, called, result = body["messages"]
    return called["content"], called["tool_calls"][0]["function"]["arguments"], result["content"]


SECOND_TURN = "I will look.", {"city": "Oslo"}, "Snow in Oslo"


def sdk_for(served):
    return openai.AsyncOpenAI(base_url=f"{served.url}/v1", api_key="none", max_retries=0)


@both_ways
def test_openais_agents_sdk(stream):
    async def loop(served):
        async with sdk_for(served) as sdk:
            config = agents.RunConfig(model_provider=agents.OpenAIProvider(openai_client=sdk))
            tools = [agents.function_tool(get_weather)]
            agent = agents.Agent(name="Forecaster", model="small", tools=tools, output_type=Forecast)
            if not stream:
                return (await agents.Runner.run(agent, "Weather?", run_config=config)).final_output
            run = agents.Runner.run_streamed(agent, "Weather?", run_config=config)
            assert [event async for event in run.stream_events()]
            return run.final_output

    agents.set_tracing_disabled(True)
    with gateway(CALL, CALL, says("ollama", "Here: {city: 'Oslo', ", "degrees: '-3'}")) as served:
        assert asyncio.run(loop(served)) == Forecast(city="Oslo", degrees=-3)
    # The same call, made again, is run again.
    last = served.upstream.bodies[2]
    assert [turn["role"] for turn in last["messages"]].count("tool") == 2
    assert second_turn(last)[1:] == SECOND_TURN[1:]


@both_ways
def test_pydantic_ai(stream):
    async def loop(served):
        async with sdk_for(served) as sdk:
            model = OpenAIResponsesModel("small", provider=OpenAIProvider(openai_client=sdk))
            agent = pydantic_ai.Agent(model, tools=[get_weather], output_type=Forecast)
            if not stream:
                return (await agent.run("Weather?")).output
            async with agent.run_stream("Weather?") as run:
                return await run.get_output()

    final = says("ollama", '[final_result(city="Oslo", ', 'degrees="-3")]')
    with gateway(CALL, final) as served:
        assert asyncio.run(loop(served)) == Forecast(city="Oslo", degrees=-3)
    assert "Snow in Oslo" in str(served.upstream.bodies[1]["messages"])


def test_vercels_ai_sdk(tmp_path):
    loop = CALL, says("ollama", "Take ", "a coat.")
    rest = says("ollama", "{name: 'Ada', age: 36}"), says("ollama", "No.", thinks=["Hm."])
    with gateway(*loop, *loop, *rest) as served:
        script = Path(__file__).with_name("ai_sdk_client.mjs")
        printed = json.loads(run_in_node(tmp_path, AI_SDK, script, f"{served.url}/v1"))
    assert printed == {
        "texts": ["Take a coat."] * 2,
        "cities": ["Oslo"] * 2,
        "person": {"name": "Ada", "age": 36},
        "failed": True,
    }
    assert [*map(second_turn, served.upstream.bodies[1:4:2])] == [SECOND_TURN] * 2
