"""The routes that need no healing, through the official SDKs."""

import anthropic
import loopback
import ollama
import openai
import pytest
from gateway_support import HELLO, PERSON, says

LISTS = {
    "ollama": ("/api/tags", {"models": [{"name": "a/small:8b", "model": "a/small:8b"}]}),
    "openai": ("/models", {"data": [{"id": "a/small:8b"}]}),
    "anthropic": ("/v1/models", {"data": [{"id": "a/small:8b"}]}),
}
VECTORS = {"data": [{"index": 1, "embedding": [2.0]}, {"index": 0, "embedding": [1.0]}]}
every_upstream = pytest.mark.parametrize("upstream", LISTS)
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def ollama_sdk(served):
    return ollama.Client(served.url, trust_env=False, verify=False)


def anthropic_sdk(served):
    return anthropic.Anthropic(base_url=served.url, api_key="none", max_retries=0, http_client=served.http)


@every_upstream
def test_each_sdk_finds_the_models(before, upstream):
    served, (page, listing) = before(upstream), LISTS[upstream]
    served.upstream.pages[page] = loopback.json_response(listing)
    assert [model.display_name for model in anthropic_sdk(served).models.list()] == ["a/small:8b"]
    assert served.sdk.models.retrieve("a/small:8b").object == "model"
    with pytest.raises(anthropic.NotFoundError):
        anthropic_sdk(served).models.retrieve("large")
    with ollama_sdk(served) as sdk:
        assert [each.model for each in sdk.list().models] == ["a/small:8b"]
        assert bool(sdk.show("a/small:8b").modelinfo) == (upstream == "ollama")


@pytest.mark.parametrize("upstream", ["ollama", "openai"])
def test_ollamas_clients_see_a_living_server(before, upstream):
    served = before(upstream)
    theirs = {"/api/version": {"version": "0.99.0"}, "/api/ps": {"models": [{"model": "small"}]}}
    served.upstream.pages |= {path: loopback.json_response(body) for path, body in theirs.items()}
    ours = {"/api/version": {"version": "0.24.0"}, "/api/ps": {"models": []}}
    assert {path: served.http.get(path).json() for path in theirs} == (
        theirs if upstream == "ollama" else ours
    )
    assert (served.http.get("/").text, served.http.head("/").status_code) == ("Ollama is running", 200)


@pytest.mark.parametrize(("upstream", "path"), [("ollama", "/v1/embeddings"), ("openai", "/embeddings")])
def test_embeddings_are_passed_on(before, upstream, path):
    sent = before(upstream).script(loopback.json_response(VECTORS))
    answer = before(upstream).sdk.embeddings.create(model="small", input=["a", "see http://example.com"])
    assert [each.embedding for each in answer.data] == [[2.0], [1.0]]
    assert (before(upstream).upstream.paths, sent[0]["input"][1]) == ([path], "see http://example.com")


def test_ollamas_embeddings_come_from_either_upstream(before):
    before("ollama").script(loopback.json_response({"embeddings": [[1.0], [2.0]], "embedding": [1.0]}))
    before("openai").script(loopback.json_response(VECTORS))
    for upstream in ("ollama", "openai"):
        with ollama_sdk(before(upstream)) as sdk:
            assert sdk.embed("small", ["a", "b"]).embeddings == [[1.0], [2.0]]
            assert sdk.embeddings("small", "a").embedding == [1.0]


def test_anthropic_has_no_embeddings(before):
    with pytest.raises(openai.NotFoundError, match="anthropic has no embeddings"):
        before("anthropic").sdk.embeddings.create(model="small", input="a")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("upstream", ["ollama", "openai"])
def test_completions_are_passed_on_and_half_of_one_is_an_error(before, upstream):
    first, last = (
        {"choices": [{"text": text, "finish_reason": end}]} for text, end in (("a", None), (")", "stop"))
    )
    sent = before(upstream).script(
        loopback.json_response(last), loopback.sse(first, last), loopback.sse(first)
    )
    asked, create = (
        {"model": "small", "prompt": "f(", "suffix": "\n"},
        before(upstream).sdk.completions.create,
    )
    assert create(**asked).choices[0].text == ")"
    assert [chunk.choices[0].text for chunk in create(**asked, stream=True)] == ["a", ")"]
    with pytest.raises(openai.APIError, match="before its end"):
        list(create(**asked, stream=True))
    assert sent[0] == asked


def test_a_passed_route_makes_the_upstream_fetch_nothing(before):
    served, link = before("openai"), "http://127.0.0.1:1/a.png"
    sent = served.script(loopback.json_response(VECTORS))
    assert served.post("/v1/embeddings", model="small", input=[{"image": link}]).status_code == 400
    response = served.post("/v1/embeddings", model="small", input="a", messages=[{"image_url": link}])
    assert (response.headers["x-unfence-left-out"], sent) == ("messages", [{"model": "small", "input": "a"}])


@pytest.mark.parametrize("route", ["pull", "push", "create", "copy", "delete", "blobs/sha256-0"])
def test_nothing_that_changes_the_server_is_passed_on(before, route):
    sent = before("ollama").script(loopback.json_response({}))
    for method in ("POST", "DELETE"):
        response = before("ollama").http.request(method, f"/api/{route}", json={"model": "small"})
        assert (response.status_code, "changes the server" in response.json()["error"], sent) == (
            404,
            True,
            [],
        )


@every_upstream
def test_tokens_are_counted_or_else_estimated(before, upstream):
    before(upstream).script(loopback.json_response({"input_tokens": 77}))
    asked = {"model": "small", "messages": [{"role": "user", "content": "one word more " * 100}]}
    count = anthropic_sdk(before(upstream)).messages.count_tokens(**asked).input_tokens
    assert count == 77 if upstream == "anthropic" else 300 <= count < 330


@every_upstream
@both_ways
def test_generate_with_a_format_is_healed(before, upstream, stream):
    sent = before(upstream).script(says(upstream, "{name: 'Ada', ", "age: 36}"))
    with ollama_sdk(before(upstream)) as sdk:
        answer = sdk.generate("small", "Who?", system="Be brief.", format=PERSON, stream=stream)
        assert (
            "".join(line.response for line in (answer if stream else [answer])) == '{"name":"Ada","age":36}'
        )
    assert "Be brief." in str(sent[0])


@both_ways
def test_generate_without_a_format_is_ollamas_own(before, stream):
    sent = before("ollama").script(loopback.lines({"response": "b)", "done": True, "context": [1, 2]}))
    stops = {"stop": ["/src/"]}
    with ollama_sdk(before("ollama")) as sdk:
        answer = sdk.generate(
            "small", "f(a, ", suffix="\n", raw=True, context=[1], options=stops, stream=stream
        )
        [line] = answer if stream else [answer]
    assert (line.response, line.context) == ("b)", [1, 2])
    assert [sent[0][name] for name in ("suffix", "raw", "context", "options")] == ["\n", True, [1], stops]


@pytest.mark.parametrize(("upstream", "reason"), [("ollama", "unload"), ("openai", "load")])
def test_a_chat_without_messages_asks_no_model(before, upstream, reason):
    sent = before(upstream).script(loopback.ollama("", reason="unload"))
    with ollama_sdk(before(upstream)) as sdk:
        assert sdk.chat("small", keep_alive=0).done_reason == reason
    assert [body["keep_alive"] for body in sent] == [0] * (upstream == "ollama")


def test_ollamas_routes_take_json_from_curl_whatever_its_type(before):
    before("ollama").script(says("ollama", "Hi"))
    form = {"content-type": "application/x-www-form-urlencoded"}
    statuses = [
        before("ollama").http.post("/api/chat", json=HELLO, headers=form | {"user-agent": agent}).status_code
        for agent in ("curl/8.5.0", "Mozilla/5.0")
    ]
    assert statuses == [200, 415]


def test_a_field_is_never_a_setting_of_the_sdk(before):
    served = before("openai")
    sent = served.script(loopback.json_response(VECTORS))
    asked = {"model": "small", "input": "Hi"}
    response = served.post("/v1/embeddings", **asked, extra_query={"a": "b"}, extra_body={"api_key": "c"})
    assert response.headers["x-unfence-left-out"] == "extra_query, extra_body"
    assert (served.upstream.paths, sent) == (["/embeddings"], [asked])
