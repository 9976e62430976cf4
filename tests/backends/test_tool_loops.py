"""What each service wants back in the next turn, against servers that refuse anything else."""

import json
import secrets
import uuid

import pytest
from loopback import anthropic, error, ollama, openai

import unfence

WEATHER = {
    "name": "weather",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
}
OSLO = {"city": "Oslo"}


def loop(model, server, tool=WEATHER):
    """Two turns, with the history that the manual shows."""
    messages = [{"role": "user", "content": f"Rain? {secrets.token_hex()}"}]
    with unfence.Client(model, base_url=server.url) as client:
        turn = client.ask(messages, unfence.Tools([tool]))
        run = client.run([*messages, turn.message, turn.calls[0].result("Dry")], unfence.Tools([tool]))
    assert (run.value.text, run.attempts[0].mode) == ("Dry.", "tool")
    return turn


def call(id, name="weather", **more):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(OSLO)}, **more}


def use(name="weather", **given):
    return {"type": "tool_use", "id": f"toolu_{secrets.token_hex(12)}", "name": name, "input": given}


@pytest.mark.parametrize("retried", [False, True])
def test_claudes_thinking_goes_back_only_after_the_messages_that_led_to_it(serve, retried):
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
    turns = [anthropic(thinking, use(**given), stop="tool_use") for given in [{}] * retried + [OSLO]]
    loop("anthropic/m", server := serve(*turns, anthropic("Dry.")))
    assert (thinking in server.bodies[-1]["messages"][1]["content"]) != retried


def test_geminis_signature_goes_back_also_after_a_retry(serve):
    signed = call(f"function-call-{uuid.uuid4()}", extra_content={"google": {"thought_signature": "s"}})
    replies = openai(None, tool_calls=[call("1", "wrong")]), openai(None, tool_calls=[signed]), openai("Dry.")
    loop("openai/m", server := serve(*replies))
    assert server.bodies[-1]["messages"][1]["tool_calls"][0]["extra_content"] == signed["extra_content"]


def test_a_call_that_gemini_did_not_sign_gets_its_stand_in(serve):
    refusal = error(400, "Function call is missing a thought_signature in functionCall parts.")
    loop("openai/m", server := serve(openai(None, tool_calls=[call("1")]), refusal, openai("Dry.")))
    assert "skip_thought_signature_validator" in str(server.bodies[-1]["messages"][1])


@pytest.mark.parametrize("key", ["reasoning_content", "reasoning"])
@pytest.mark.parametrize("id", ["call_1", "call_00_k3Jd8sLq0PzX7vBn2Rt5"])
def test_reasoning_goes_back_under_the_name_that_it_came_with(serve, key, id):
    loop("openai/m", server := serve(openai(None, tool_calls=[call(id)], **{key: "Hm."}), openai("Dry.")))
    assert server.bodies[1]["messages"][1].keys() == {"role", "content", "tool_calls", key}
    assert server.bodies[1]["messages"][1][key] == "Hm."


def test_reasoning_is_left_out_for_a_service_that_refuses_it(serve):
    refusal = error(400, "'messages.1' : property 'reasoning' is unsupported")
    called = openai(None, tool_calls=[call("1")], reasoning="Hm.")
    loop("openai/m", server := serve(called, refusal, openai("Dry.")))
    assert "reasoning" not in server.bodies[-1]["messages"][1]


def test_ollama_gets_its_thinking_back_and_no_other_conversations(serve):
    calls = [{"id": "call_1", "function": {"name": "weather", "arguments": OSLO}}]
    replies = ollama("", tool_calls=calls, thinking="Hm."), ollama("Dry."), ollama("", tool_calls=calls)
    server = serve(*replies, ollama("Dry."))
    for _ in range(2):
        loop("ollama/m", server)
    assert [body["messages"][1].get("thinking") for body in server.bodies[1::2]] == ["Hm.", None]


@pytest.mark.parametrize(("name", "sent"), [("sky.now", "sky_now"), ("a" * 70 + "/b", "a" * 62 + "_b")])
@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_name_that_the_service_would_refuse_travels_as_another(serve, provider, name, sent):
    if provider == "openai":
        server = serve(openai(None, tool_calls=[call("1", sent)]), openai("Dry."))
    else:
        server = serve(anthropic(use(sent, **OSLO), stop="tool_use"), anthropic("Dry."))
    assert loop(f"{provider}/m", server, WEATHER | {"name": name}).calls[0].name == name
    assert (name in str(server.bodies), sent in str(server.bodies[1]["messages"])) == (False, True)


def test_a_stand_in_never_takes_another_tools_name(serve):
    server = serve(openai(None, tool_calls=[call("1", "a_b"), call("2", "a_b_2")]))
    tools = unfence.Tools([WEATHER | {"name": "a.b"}, WEATHER | {"name": "a_b"}])
    turn = unfence.ask("openai/m", "Rain?", tools, base_url=server.url)
    assert [each.name for each in turn.calls] == ["a_b", "a.b"]
