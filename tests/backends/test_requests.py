import asyncio
from dataclasses import replace

import pytest
from loopback import (
    Response,
    anthropic,
    error,
    json_response,
    lines,
    ollama,
    ollama_event,
    openai,
    openai_chunk,
    responses,
    sse,
)

from unfence import AsyncClient, BackendError
from unfence.backends import Request, Token
from unfence.backends.choose import service_for

ASK = Request([{"role": "user", "content": "Count."}])
REPLIES = {"ollama/m": ollama, "openai/m": openai, "anthropic/m": anthropic, "openai/responses/m": responses}
SAMPLING = {"top_p": 0.5, "stop": "END", "seed": 3, "presence_penalty": 0.1}
ENTRIES = [{"token": "[1", "logprob": -0.5}, {"token": "]", "logprob": -0.1}]


@pytest.mark.parametrize(
    ("model", "sent"),
    [
        ("openai/m", SAMPLING),
        ("ollama/m", SAMPLING | {"stop": ["END"]}),
        ("anthropic/m", {"top_p": 0.5, "stop_sequences": ["END"]}),
    ],
)
def test_sampling_options(serve, send, model, sent):
    send(model, server := serve(REPLIES[model]("1")), replace(ASK, options=SAMPLING))
    [body] = server.bodies
    assert body.get("options", body).items() >= sent.items()


@pytest.mark.parametrize(
    ("model", "response"),
    [
        (
            "ollama/m",
            lines(*(ollama_event(e["token"], False) | {"logprobs": [e]} for e in ENTRIES), ollama_event("")),
        ),
        (
            "openai/m",
            sse(
                *(
                    {"choices": [{"delta": {"content": e["token"]}, "logprobs": {"content": [e]}}]}
                    for e in ENTRIES
                ),
                openai_chunk("stop"),
            ),
        ),
    ],
)
def test_log_probabilities_in_a_stream(serve, send, model, response):
    *_, reply = send(model, server := serve(response), replace(ASK, logprobs=True, stream=True))
    assert (server.bodies[0]["logprobs"], reply.tokens) == (True, (Token("[1", -0.5), Token("]", -0.1)))


@pytest.mark.parametrize("model", ["ollama/m", "openai/m", "openai/responses/m"])
def test_log_probabilities_are_dropped_where_they_are_refused(serve, send, model):
    server = serve(error(403, "You may not request logprobs from this model"), REPLIES[model]("1"))
    [reply] = send(model, server, *[replace(ASK, logprobs=True)] * 2)
    assert (reply.text, ["logprobs" in str(body) for body in server.bodies]) == ("1", [True, False, False])


def test_server_sent_events_however_they_are_written_and_cut(serve, send):
    body = (
        ': hello\r\n\r\ndata:{"choices": [{"delta":\r\ndata: {"content": "가\u2028"},'
        ' "finish_reason": "stop"}]}\r\n\r\n'
        "data: [DONE]"
    ).encode()
    response = Response([bytes([byte]) for byte in body], headers={"content-type": "text/event-stream"})
    assert send("openai/m", serve(response), replace(ASK, stream=True))[-1].text == "가\u2028"


def test_a_whole_reply_in_place_of_a_stream(serve, send):
    assert send("openai/m", serve(openai("1")), replace(ASK, stream=True))[-1].text == "1"


@pytest.mark.parametrize("model", REPLIES)
def test_async_calls_share_a_connection(serve, model):
    server = serve(REPLIES[model]("[1]"))

    async def main():
        async with AsyncClient(model, base_url=server.url, mode="text") as client:
            return [await client.ask("Count.") for _ in range(3)]

    assert (asyncio.run(main()), len(set(server.ports))) == ([[1]] * 3, 1)


@pytest.mark.parametrize(
    ("model", "path", "page"),
    [
        ("ollama/m", "/api/tags", {"models": [{"name": "a"}, {"name": "b"}]}),
        ("openai/m", "/models", {"data": [{"id": "a"}, {"id": "b"}]}),
        ("anthropic/m", "/v1/models", {"data": [{"id": "a"}, {"id": "b"}]}),
    ],
)
def test_the_services_models(serve, model, path, page):
    server = serve()

    async def models():
        service = service_for(model, blocking=False, base_url=server.url, api_key=None, sdk_client=None)
        try:
            return await service.models()
        finally:
            await service.close()

    with pytest.raises(BackendError, match="HTTP 404"):
        asyncio.run(models())
    server.pages[path] = json_response(page)
    assert asyncio.run(models()) == ["a", "b"]
