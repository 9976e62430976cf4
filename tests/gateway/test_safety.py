"""Who may ask, what a request may hold, and the limits."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import httpx2
import loopback
import pytest
from gateway_support import CLOCK, HELLO, PERSON, as_format, gateway, until, wait_for
from starlette.applications import Starlette
from starlette.routing import Mount

from unfence.gateway import create_app, parser

CHAT = "/v1/chat/completions"
JSON = {"content-type": "application/json"}


@pytest.fixture(scope="module")
def served():
    """For requests that must not reach the upstream."""
    with gateway(loopback.ollama("Hi")) as served:
        yield served
    assert served.upstream.bodies == []


def outcome(response):
    return response.status_code, response.json()["error"]["code"]


def with_part(part):
    return {"messages": [{"role": "user", "content": [part]}]}


def picture(url):
    return with_part({"type": "image_url", "image_url": {"url": url}})


@pytest.mark.parametrize(
    ("given", "param"),
    [
        ({"n": 2}, "n"),
        ({"functions": [{"name": "f"}]}, "functions"),
        ({"top_p": "high"}, "top_p"),
        ({"stop": 5}, "stop"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"model": None}, "model"),
        ({"model": "a\nb"}, "model"),
        ({"messages": []}, "messages"),
        ({"messages": ["Hello"]}, "messages[0]"),
        ({"messages": [{"role": "user", "content": "Hi", "images": ["a.png"]}]}, "messages[0].images"),
        (with_part({"type": "file", "file": {"filename": "a.txt"}}), "messages[0].content[0].type"),
        (picture("http://127.0.0.1:1/a.png"), "messages[0].content[0].image_url.url"),
        (picture("file:///a.png"), "messages[0].content[0].image_url.url"),
        ({"tools": [{"type": "custom", "custom": {"name": "f"}}]}, "tools[0].type"),
        ({"tools": [CLOCK], "tool_choice": {"type": "function", "function": {"name": "f"}}}, "tool_choice"),
        ({"tools": [CLOCK], "tool_choice": "any"}, "tool_choice"),
        ({"tool_choice": "required"}, "tool_choice"),
        ({"response_format": {"type": "json_schema"}}, "response_format"),
        ({"response_format": as_format({"$ref": "file:///a.json"})}, "response_format"),
    ],
)
def test_what_is_not_supported_is_a_400_that_names_it(served, given, param):
    response = served.post(**given)
    assert (response.status_code, response.json()["error"]["param"]) == (400, param)
    assert response.json()["error"]["message"].startswith(f"{param}: ")


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b'{"model": NaN}', b"\xff", b"[" * 100_000], ids=len)
def test_a_body_that_is_no_json_object_is_a_400(served, body):
    assert outcome(served.http.post(CHAT, content=body, headers=JSON)) == (400, "invalid_value")


@pytest.mark.parametrize("schema", [{"type": "nope"}, {"$ref": "#/missing"}])
def test_a_bad_schema_is_a_400(served, schema):
    response = served.post(response_format=as_format(schema))
    assert (response.status_code, "cannot be used" in response.text) == (400, True)


def test_a_schema_makes_it_fetch_nothing(served):
    with loopback.Server() as elsewhere:
        asked = []
        elsewhere.verify_request = lambda *connection: asked.append(connection)
        for keyword in ("$ref", "$dynamicRef", "$schema", "$id"):
            served.post("/v1/parse", reply="{}", schema={keyword: f"{elsewhere.url}/a.json"})
    assert asked == []


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "https://example.com"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"host": "example.com"}, 403),
        ({"host": "127.0.0.1.example.com:8787"}, 403),
        ({"content-type": "text/plain"}, 415),
        ({"content-type": "text/plain; application/json"}, 415),
    ],
)
def test_a_web_page_is_refused(served, headers, status):
    assert served.post(headers=headers).status_code == status
    assert served.post("/v1/parse", headers, reply="{}").status_code == status


def test_a_browser_is_given_no_permission(served):
    asking = {"origin": "https://example.com", "access-control-request-method": "POST"}
    response = served.http.options(CHAT, headers=asking)
    assert (response.status_code, "access-control-allow-origin" in response.headers) == (405, False)


def test_a_wrong_route_names_the_right_ones(served):
    response = served.http.post("/chat/completions", json=HELLO)
    assert (response.status_code, CHAT in response.text) == (404, True)


def test_with_a_key_every_route_but_health_needs_it():
    with gateway(loopback.openai("Hi"), upstream="openai", key="open-sesame", api_key="theirs") as served:
        for wrong in ({}, {"authorization": "Bearer open"}, {"authorization": b"Bearer \xff"}):
            assert outcome(served.post(headers=wrong)) == (401, "invalid_api_key")
        assert served.post("/v1/parse", reply="{}").status_code == 401
        assert served.http.get("/v1/models").status_code == 401
        assert served.http.get("/health").status_code == 200
        assert served.create(extra_headers={"host": "llm.example.com"}).choices[0].message.content == "Hi"
    assert [headers["authorization"] for headers in served.upstream.headers] == ["Bearer theirs"]


@pytest.mark.parametrize(("host", "status"), [("localhost", 200), ("192.0.2.1", 403)])
def test_it_can_be_mounted_and_is_then_guarded_too(host, status):
    async def ask(app):
        transport = httpx2.ASGITransport(Starlette(routes=[Mount("/llm", app)]))
        async with httpx2.AsyncClient(transport=transport, base_url=f"http://{host}:8000/llm") as http:
            body = HELLO | {"response_format": {"type": "json_object"}}
            return await http.post(CHAT, json=body, headers={"host": "localhost"})

    with loopback.Server(loopback.ollama("{a: 1}")) as upstream:
        response = asyncio.run(ask(create_app(base_url=upstream.url)))
    assert response.status_code == status
    assert status == 403 or response.json()["choices"][0]["message"]["content"] == '{"a":1}'


@pytest.mark.parametrize("upstream", ["ollama", "openai", "anthropic"])
def test_the_upstreams_key_reaches_neither_caller_nor_log(upstream, tmp_path):
    key = "upstream-secret-1234"
    echo = loopback.error(401, f"wrong key {key}")
    with gateway(echo, upstream=upstream, api_key=key, log=tmp_path / "runs.db") as served:
        response = served.post(response_format=as_format(PERSON))
        logged = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert key in str(served.upstream.headers[0])
    for seen in (response.content, logged):
        assert (b"wrong key" in seen, key.encode() in seen) == (True, False)


def test_what_is_too_large_is_a_413(served):
    spaces = [b" " * 2**20] * 17
    for content in (b"".join(spaces), iter(spaces)):
        assert outcome(served.http.post(CHAT, content=content, headers=JSON)) == (413, "request_too_large")
    many = [{"role": "user", "content": [{"type": "text", "text": ""}] * 5000}] * 6
    assert outcome(served.post(messages=many)) == (413, "request_too_large")
    long = as_format({"description": "a" * 2**18})
    assert outcome(served.post(response_format=long)) == (413, "schema_too_large")


def test_a_schema_that_is_slow_to_prepare_is_a_413(served, monkeypatch):
    monkeypatch.setattr(parser, "_SECONDS_TO_PREPARE", -1)
    assert outcome(served.post(response_format=as_format({"pattern": "a"}))) == (413, "schema_too_large")


def test_too_many_requests_are_a_429_at_once():
    released = threading.Event()
    with (
        gateway(until(released, loopback.ollama("Hi")), max_requests=2) as served,
        ThreadPoolExecutor() as pool,
    ):
        running = [pool.submit(served.post) for _ in range(2)]
        wait_for(lambda: len(served.upstream.bodies) == 2)
        refused = served.post()
        assert served.http.get("/health").status_code == 200
        released.set()
        assert [each.result().status_code for each in running] == [200, 200]
        wait_for(lambda: served.post().status_code == 200)
    assert (*outcome(refused), refused.headers["retry-after"]) == (429, "too_many_requests", "1")


def test_an_endless_parse_stalls_no_other_and_is_ended(served, monkeypatch):
    monkeypatch.setattr(parser, "SECONDS_TO_PARSE", 2)
    doubling = {f"d{level}": {"allOf": [{"$ref": f"#/$defs/d{level + 1}"}] * 2} for level in range(60)}
    endless = {"$defs": doubling | {"d60": {"minimum": 0}}, "items": {"$ref": "#/$defs/d0"}}
    answered = 0
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(served.post, "/v1/parse", reply="[-1]", schema=endless)
        while not wait([slow], 0.05).done:
            answered += served.post("/v1/parse", reply="[1]").json()["value"] == [1]
    assert outcome(slow.result()) == (422, "too_large")
    assert answered > 3
    monkeypatch.undo()
    assert served.post("/v1/parse", reply='["a"]', schema={"items": {"pattern": "a"}}).json()["ok"]


def every_route():
    routes = [route for route in create_app().routes if route.path != "/health"]
    return [(min(route.methods), route.path.replace("{name:path}", "small")) for route in routes]


def test_every_route_is_guarded(served):
    with gateway(key="open-sesame") as locked:
        for method, path in every_route():
            for headers in ({"origin": "app://obsidian.md"}, {"host": "host.docker.internal:8787"}):
                assert served.http.request(method, path, json=HELLO, headers=headers).status_code == 403, path
            assert locked.http.request(method, path, json=HELLO).status_code == 401, path
        assert locked.post("/v1/parse", {"x-api-key": "open-sesame"}, reply="{}").status_code == 200


def test_only_the_listed_hosts_and_origins_are_let_in():
    obsidian = {"origin": "app://obsidian.md", "sec-fetch-site": "cross-site"}
    allowed = {"allow_hosts": ["Host.Docker.Internal"], "allow_origins": ["app://obsidian.md"]}
    with gateway(loopback.ollama("Hi"), **allowed) as served:
        asking = {"access-control-request-method": "POST", "access-control-request-headers": "authorization"}
        for response in (served.http.options(CHAT, headers=obsidian | asking), served.post(headers=obsidian)):
            assert response.status_code == 200
            assert response.headers["access-control-allow-origin"] == "app://obsidian.md"
        assert served.post(headers={"host": "host.docker.internal:8787"}).status_code == 200
        for other in ({"origin": "app://obsidian.md.example"}, {"host": "host.docker.internal.example"}):
            response = served.post(headers=other)
            assert (response.status_code, "access-control-allow-origin" in response.headers) == (403, False)
