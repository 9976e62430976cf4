"""Through the official SDK for Node."""

import json
from pathlib import Path

from gateway_support import PERSON, WEATHER, as_format, gateway, run_in_node, says

from unfence.gateway import exchange

SDK = "openai@7.79.0"


def test_the_node_sdk_gets_text_json_calls_and_errors(tmp_path, monkeypatch):
    script = Path(__file__).with_name("node_client.mjs")
    cases = [
        ("안녕, Ada", {}, "안녕, Ada"),
        ("Sure: {name: 'Ada', age: 36}", {"response_format": as_format(PERSON)}, '{"name":"Ada","age":36}'),
        ("[get_weather(city='Oslo')]", {"tools": [WEATHER]}, [["get_weather", {"city": "Oslo"}]]),
        ("No.", {"response_format": as_format(PERSON)}, {"status": 422, "code": "no_answer"}),
    ]
    requests = [
        {"model": "small", "messages": [{"role": "user", "content": "Hi"}]} | asked for _, asked, _ in cases
    ]
    replies = (says("ollama", *reply) for reply, _, _ in cases for _ in ("whole", "streamed"))
    with gateway(*replies, attempts=1) as served:
        monkeypatch.setattr(exchange, "KEEP_ALIVE_SECONDS", 60)  # After a comment, an error has no status.
        printed = run_in_node(tmp_path, [SDK], script, f"{served.url}/v1", json.dumps(requests))
    assert json.loads(printed) == [outcome for _, _, outcome in cases for _ in ("whole", "streamed")]
