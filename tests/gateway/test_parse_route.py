"""`POST /v1/parse`, which needs no upstream."""

import loopback
import pytest
from gateway_support import PERSON, WEATHER, gateway

import unfence

ROUTE = "/v1/parse"


@pytest.fixture(scope="module")
def served():
    with gateway(base_url=f"http://127.0.0.1:{loopback.closed_port()}") as served:
        yield served


@pytest.mark.parametrize(
    ("reply", "given", "target"),
    [
        ("Here: [1, 2,]", {}, None),
        ("{name: 'Ada', age: '36'}", {"schema": PERSON}, PERSON),
        ("{name: 'Ada', age: '36'}" + " " * 5000, {"schema": PERSON}, PERSON),
        ("```python\ndef f():\n    return 1\n```", {"code": "python"}, unfence.Code("python")),
        (
            "```python\ndef f():\n    return 1\n```",
            {"code": {"language": "python", "defines": ["f"]}},
            unfence.Code("python", defines=["f"]),
        ),
    ],
    ids=["any", "schema", "long", "code", "code with options"],
)
def test_it_gives_the_result_of_try_parse(served, reply, given, target):
    response = served.post(ROUTE, reply=reply, source="Ada", **given)
    assert response.status_code == 200
    assert response.json() == unfence.try_parse(reply, target, source="Ada").to_dict()


def test_a_whole_response_is_read_for_calls(served):
    whole = loopback.ollama_event("[get_weather(city='Oslo')]")
    [call] = served.post(ROUTE, reply=whole, tools=[WEATHER]).json()["value"]["calls"]
    assert (call["name"], call["arguments"]) == ("get_weather", {"city": "Oslo"})


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ({"reply": None}, "no_answer"),
        ({"reply": '{"name": "Ada"}', "schema": PERSON}, "invalid"),
        ({"reply": "x = 1", "code": "python", "finish_reason": "length"}, "truncated"),
    ],
)
def test_a_refused_reply_is_a_422(served, body, kind):
    response = served.post(ROUTE, **body)
    assert (response.status_code, response.json()["ok"]) == (422, False)
    assert response.json()["error"]["kind"] == kind
    assert response.json()["error"]["problems"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({}, "reply: is required"),
        ({"reply": 5}, "reply: give"),
        ({"reply": "", "schema": {}, "code": "python"}, "only one of"),
        ({"reply": "", "code": "klingon"}, "no syntax check for"),
        ({"reply": "", "code": {"language": "c", "compiler": "cc"}}, "code.compiler"),
        ({"reply": "", "files": "."}, "files: "),
    ],
)
def test_a_bad_request_is_a_400(served, body, words):
    response = served.post(ROUTE, **body)
    assert (response.status_code, words in response.text) == (400, True)


def test_tables_cannot_name_a_file(served, tmp_path):
    code = {"language": "sql", "dialect": "sqlite", "ddl": f"ATTACH '{tmp_path}/made.db' AS made"}
    assert served.post(ROUTE, reply="SELECT 1", code=code).status_code == 400
    assert list(tmp_path.iterdir()) == []
