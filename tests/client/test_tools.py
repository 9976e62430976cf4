import jsonschema_rs
from pydantic import BaseModel

import unfence
from unfence import BackendError, Client, Reply, Tools
from unfence.backends.protocol import CallPiece
from unfence.reply.reply import NativeCall
from unfence.testing import Scripted


def get_weather(city: str) -> str:
    """The weather now."""
    return "18 degrees"


class Point(BaseModel):
    x: int


class Draw(BaseModel):
    points: list[Point]


TOOLS = Tools([get_weather, Draw])
CALL = '{"tool_calls": [{"name": "get_weather", "arguments": {"city": "Oslo"}}]}'


def native(name, arguments):
    return Reply(None, "tool_calls", calls=(NativeCall(name, arguments, "call_1"),))


def calls(turn):
    return [(call.name, call.arguments) for call in turn.calls]


def test_a_bad_native_call_is_asked_for_again():
    model = Scripted(native("get_weather", "{}"), native("get_weather", '{"city": "Oslo"}'), modes=["tool"])
    run = Client(model).run("Weather in Oslo?", TOOLS)
    assert calls(run.value) == [("get_weather", {"city": "Oslo"})]
    assert run.value.calls[0].id == "call_1"
    assert run.messages[-1] == run.value.message
    first, second = model.requests
    assert [tool.name for tool in first.tools.tools] == ["get_weather", "Draw"]
    assert first.messages == [{"role": "user", "content": "Weather in Oslo?"}]
    assert "city" in second.messages[-1]["content"]


def test_a_call_that_the_server_dropped_is_asked_for_again():
    model = Scripted(Reply("", "stop"), native("get_weather", '{"city": "Oslo"}'), modes=["tool"])
    run = Client(model).run("Weather in Oslo?", TOOLS)
    assert run.attempts[0].error.kind == "no_answer"
    assert calls(run.value) == [("get_weather", {"city": "Oslo"})]


def test_a_call_that_leaked_into_the_text_is_recovered():
    leaked = '<tool_call>{"name": "get_weather", "arguments": {"city": "Oslo"}}</tool_call>'
    turn = unfence.ask(Scripted(leaked, modes=["tool"]), "Weather?", TOOLS)
    assert (calls(turn), turn.text) == ([("get_weather", {"city": "Oslo"})], "")


def test_a_model_without_tools_goes_through_a_whole_loop_under_a_grammar():
    no_tools = BackendError("no tools", kind="unsupported")
    model = Scripted(no_tools, CALL, '{"text": "It is 18 degrees."}', modes=["tool", "schema", "text"])
    client = Client(model)
    messages = [{"role": "user", "content": "Weather in Oslo?"}]
    turn = client.ask(messages, TOOLS)
    messages += [turn.message, *(call.result(get_weather(**call.value)) for call in turn.calls)]
    turn = client.ask(messages, TOOLS)
    assert (turn.calls, turn.text) == ((), "It is 18 degrees.")
    assert [request.mode for request in model.requests] == ["tool", "schema", "schema"]
    system, user = model.requests[-1].messages
    assert "get_weather" in system["content"] and "The weather now." in system["content"]
    assert user["content"].startswith(
        'Weather in Oslo?\n\nget_weather({"city":"Oslo"}) returned: 18 degrees\n'
    )


def test_the_grammar_takes_each_tools_own_arguments():
    def allows(tools, reply):
        model = Scripted(CALL, modes=["schema"])
        unfence.ask(model, "?", tools)
        return jsonschema_rs.is_valid(model.requests[0].schema, reply)

    draw = {"name": "Draw", "arguments": {"points": [{"x": 1}]}}
    assert allows(TOOLS, {"tool_calls": [draw, draw]})
    assert allows(TOOLS, {"text": "Hello"})
    assert not allows(TOOLS, {"tool_calls": [{"name": "Draw", "arguments": {"points": [{"x": "a"}]}}]})
    assert not allows(TOOLS, {"tool_calls": [{"name": "get_weather", "arguments": draw["arguments"]}]})
    assert not allows(Tools([get_weather, Draw], required=True), {"text": "Hello"})
    assert not allows(Tools([get_weather, Draw], parallel=False), {"tool_calls": [draw, draw]})


def test_a_plain_function_is_told_the_tools():
    seen = []
    turn = unfence.ask(lambda messages: seen.extend(messages) or CALL, "Weather?", TOOLS)
    assert calls(turn) == [("get_weather", {"city": "Oslo"})]
    assert "get_weather" in seen[0]["content"]


def test_native_calls_are_shown_as_they_grow():
    class Streaming:
        modes = ("tool",)

        def send(self, request):
            yield "Looking."
            yield CallPiece(0, "get_weather", '{"city": "Os')
            yield CallPiece(0, arguments='lo"}')
            yield Reply("Looking.", "tool_calls", calls=(NativeCall("get_weather", '{"city": "Oslo"}'),))

    *partials, done = Client(Streaming()).stream("Weather?", TOOLS)
    assert [each.data["calls"][0]["arguments"] for each in partials[-2:]] == [
        {"city": "Os"},
        {"city": "Oslo"},
    ]
    assert {each.data["text"] for each in partials} == {done.run.value.text} == {"Looking."}


def test_text_under_the_grammar_is_shown_without_its_json():
    *partials, _ = Client(Scripted('{"text": "Hello there"}', modes=["schema"])).stream("Hi", TOOLS)
    assert all("Hello there".startswith(each.data["text"]) for each in partials)
    assert partials[-1].data == {"text": "Hello there", "calls": []}
