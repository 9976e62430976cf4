import gzip
import json
import os

import openai as sdk
import pytest
from loopback import Response, anthropic, error, json_response, ollama, openai, sse

from unfence import AttemptsExhausted, BackendError, Client, UnfenceError
from unfence.backends import NativeCall, Request
from unfence.schema.offer import Offer

REPLIES = {"ollama/m": ollama, "openai/m": openai, "anthropic/m": anthropic}
ASK = Request(
    [{"role": "user", "content": "Count."}], {"type": "array", "items": {"type": "integer"}}, mode="schema"
)
every_model = pytest.mark.parametrize("model", REPLIES)


def routed(status, inner):
    raw = json.dumps({"error": {"message": inner}})
    return error(status, "Provider returned error", code=status, metadata={"raw": raw})


@pytest.fixture
def failure(serve, send):
    def failure(model, response, request=ASK):
        with pytest.raises(BackendError) as caught:
            send(model, serve(response), request)
        return caught.value

    return failure


@pytest.mark.parametrize(
    ("model", "response", "kind", "blame"),
    [
        ("anthropic/m", error(400, "Your credit balance is too low."), "failed", "account"),
        (
            "anthropic/m",
            error(429, "Stopped.", details={"error_code": "enforced_spend_limit_reached"}),
            "failed",
            "account",
        ),
        ("openai/m", error(402, "Add funds."), "failed", "account"),
        ("openai/m", json_response([{"error": {"message": "API key not valid."}}], 400), "failed", "account"),
        ("openai/m", error(200, "Add funds.", code=402), "failed", "account"),
        ("openai/m", error(429, "Rate limit reached. Upgrade at /settings/billing"), "busy", "service"),
        ("openai/m", error(429, "Request too large for m on tokens per min"), "too_long", "request"),
        ("openai/m", error(400, "Bad input: 'my credit balance, my overloaded card'"), "rejected", "request"),
        ("openai/m", error(403, "Your input was flagged"), "rejected", "request"),
        ("openai/m", routed(400, "maximum context length is 8192"), "too_long", "request"),
        ("openai/m", routed(400, "json_schema is not available"), "unsupported", "request"),
        ("openai/m", error(500, "Internal error"), "busy", "unclear"),
        ("openai/m", Response([b"{"], then="drop"), "busy", "unclear"),
        ("openai/m", error(503, "Try later"), "busy", "service"),
        (
            "ollama/m",
            json_response({"error": "llama runner process has terminated: exit 2"}, 500),
            "busy",
            "service",
        ),
        (
            "ollama/m",
            json_response({"error": "error loading model: bad file format"}, 500),
            "failed",
            "service",
        ),
    ],
)
def test_whose_fault_it_is(failure, model, response, kind, blame):
    found = failure(model, response)
    assert (found.kind, found.blame, found.retryable) == (kind, blame, kind == "busy")


def test_a_routers_error_tells_the_providers_words(failure):
    assert "Provider returned error: bad seed" in str(failure("openai/m", routed(400, "bad seed")))


def test_an_error_event_in_a_stream(failure):
    overloaded = sse({"type": "error", "error": {"type": "overloaded_error", "message": "Full"}})
    assert failure("anthropic/m", overloaded, Request(ASK.messages, stream=True)).blame == "service"


@pytest.mark.parametrize(
    ("response", "seconds"),
    [
        (json_response([{"error": {"message": "Quota", "details": [{"retryDelay": "37s"}]}}], 429), 37),
        (error(429, "Wait", {"retry-after": "9" * 400}), 7 * 24 * 3600),
        (error(429, "Wait", {"retry-after": f"Mon, 1 Jan {'9' * 30} 00:00:00 GMT"}), None),
        (error(429, "Wait", {"retry-after": "nan"}), None),
    ],
)
def test_the_wait_that_is_asked_for(failure, response, seconds):
    assert failure("openai/m", response).retry_after == seconds


def test_a_model_with_one_temperature(serve, converse):
    server = serve(error(400, "invalid temperature: only 1 is allowed for this model"), openai("[1]"))
    assert converse("openai/m", "Count.", list[int], base_url=server.url).value == [1]
    assert ["temperature" in body for body in server.bodies] == [True, False]


def groq(written):
    return error(400, "Failed to generate JSON.", code="json_validate_failed", failed_generation=written)


def test_the_models_own_mistake_is_repaired_or_fed_back(serve, converse):
    server = serve(groq('{"answer": [1, 2'), groq('{"answer": [1, 2,]}'))
    run = converse("openai/m", "Count.", list[int], base_url=server.url)
    assert (run.value, run.attempts[0].error.kind, run.attempts[1].mode) == ([1, 2], "truncated", "schema")
    with pytest.raises(AttemptsExhausted):
        converse("openai/m", "Count.", list[int], base_url=serve(groq("")).url, attempts=1)


def test_a_call_that_ollama_cannot_parse_is_the_models_reply(serve, send, converse):
    server = serve(
        json_response({"error": "error parsing tool call: raw='{'n': 1,}', err=invalid character"}, 500)
    )
    assert converse("ollama/m", "Count.", dict[str, int], base_url=server.url, mode="tool").value == {"n": 1}
    [reply] = send("ollama/m", server, Request(ASK.messages, mode="tool", tools=Offer(())))
    assert (reply.text, reply.calls) == ("", (NativeCall("", "{'n': 1,}"),))


@every_model
@pytest.mark.parametrize(
    "slow",
    [
        Response([], slow_headers=3000),
        Response([b": keep-alive\n\n"] * 3000, gap=0.01, headers={"content-type": "text/event-stream"}),
        Response([b" "] * 3000, 500, gap=0.01),
    ],
    ids=["headers", "keep-alive", "error"],
)
def test_the_timeout_is_a_deadline(serve, send, model, slow):
    server = serve(slow)
    request = Request(ASK.messages, timeout=0.2, stream=model != "ollama/m")
    with pytest.raises(BackendError, match=r"did not finish its reply in 0\.2 s"):
        send(model, server, request)
    assert server.is_left_alone()


def test_the_deadline_holds_for_the_users_own_client(serve):
    server = serve(Response([], slow_headers=100))
    with (
        sdk.OpenAI(base_url=server.url, api_key="k") as own,
        pytest.raises(BackendError, match="did not finish"),
    ):
        Client("openai/m", sdk_client=own, timeout=0.1).ask("Count.")


@every_model
def test_a_body_has_a_size_limit(failure, model):
    vast = Response([gzip.compress(b" " * 65 * 2**20, 1)], headers={"content-encoding": "gzip"})
    assert "more than 64 MiB" in str(failure(model, vast))


def test_an_errors_body_is_read_only_in_part(failure):
    assert "HTTP 503" in str(failure("openai/m", Response([b"x" * 2**20] * 2, 503, then="hang")))


@every_model
@pytest.mark.parametrize("status", [200, 400])
def test_a_deeply_nested_body(failure, model, status):
    assert failure(model, Response([b"[" * 100_000], status)).kind in ("failed", "rejected")


@every_model
def test_a_deeply_nested_schema(serve, send, model):
    schema = {"type": "integer"}
    for _ in range(3000):
        schema = {"type": "array", "items": schema}
    with pytest.raises(UnfenceError, match="nested too deeply"):
        send(model, serve(), Request(ASK.messages, schema, mode="schema"))


@pytest.mark.parametrize(("version", "works"), [("0.12.5", False), ("0.12.6-rc0", True), ("0.0.0", True)])
def test_an_ollama_that_would_cut_a_prompt_is_refused(serve, send, version, works):
    server = serve(ollama("[1]"))
    server.pages["/api/version"] = json_response({"version": version})
    if works:
        assert send("ollama/m", server, ASK)[-1].text == "[1]"
    else:
        with pytest.raises(BackendError, match=r"update it to 0\.12\.6"):
            send("ollama/m", server, ASK)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("model", ["openai/m", "anthropic/m", "own"])
def test_a_forked_process_has_its_own_connection(serve, model):
    server = serve(REPLIES.get(model, openai)("[1]"))
    with sdk.OpenAI(base_url=server.url, api_key="k") as own:
        client = Client("openai/m", sdk_client=own) if model == "own" else Client(model, base_url=server.url)
        client.ask("Count.", mode="text")
        if not (child := os.fork()):
            try:
                client.ask("Count.", mode="text")
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        client.ask("Count.", mode="text")
        client.close()
    before, childs, after = server.ports
    assert before == after != childs
