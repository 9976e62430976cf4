import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from loopback import Response, anthropic, lines, ollama, ollama_event, openai, openai_chunk, sse

from unfence import AsyncClient, Client

TARGET = dict[str, int]
REPLIES = {"ollama/m": ollama, "openai/m": openai, "anthropic/m": anthropic}
HALF_STREAMS = {
    "ollama/m": lines(ollama_event('{"n": 1, ', done=False), then="hang"),
    "openai/m": sse(openai_chunk(content='{"n": 1, '), then="hang"),
    "anthropic/m": sse(
        {"type": "content_block_delta", "delta": {"type": "text_delta", "text": '{"n": 1, '}}, then="hang"
    ),
}
every_model = pytest.mark.parametrize("model", REPLIES)


def echo(model):
    """Wrong at first for every third question, so that dialogues of different lengths interleave."""

    def respond(body):
        number = int(body["messages"][0]["content"])
        wrong = number % 3 == 0 and len(body["messages"]) == 1
        return REPLIES[model](json.dumps({"n": "many" if wrong else number}))

    return respond


def options(server):
    return {"base_url": server.url, "mode": "text", "shape": "none"}


@every_model
def test_200_calls_get_their_own_answers(serve, model):
    server = serve(echo(model))

    async def main():
        async with AsyncClient(model, **options(server)) as client:
            return await asyncio.gather(*(client.run(str(n), TARGET) for n in range(200)))

    runs = asyncio.run(main())
    assert [(run.value["n"], len(run.attempts)) for run in runs] == [
        (n, 1 + (n % 3 == 0)) for n in range(200)
    ]
    assert server.is_left_alone()


@every_model
def test_threads_share_a_client(serve, model):
    with Client(model, **options(serve(echo(model)))) as client, ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda n: client.ask(str(n), TARGET)["n"], range(24))) == list(range(24))


@every_model
@pytest.mark.parametrize("streaming", [False, True])
def test_cancelling_leaks_no_connection(serve, model, streaming):
    server = serve(HALF_STREAMS[model] if streaming else Response([], then="hang"))

    async def consume(client):
        if streaming:
            return [event async for event in client.stream("1", TARGET)]
        return await client.ask("1", TARGET)

    async def main():
        async with AsyncClient(model, **options(server)) as client, asyncio.timeout(20):
            tasks = [asyncio.create_task(consume(client)) for _ in range(10)]
            while len(server.bodies) < len(tasks):
                await asyncio.sleep(0.01)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            assert all(task.cancelled() for task in tasks)
            assert await asyncio.to_thread(server.is_left_alone)

    asyncio.run(main())


@every_model
def test_leaving_a_stream_hangs_up(serve, model):
    server = serve(HALF_STREAMS[model])
    with Client(model, **options(server)) as client:
        for event in client.stream("1", TARGET):
            assert event.data == {"n": 1}
            break
        assert server.is_left_alone()


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@every_model
def test_a_client_outlives_its_event_loop(serve, model):
    client = AsyncClient(model, busy_retries=0, **options(serve(echo(model))))
    assert [asyncio.run(client.ask(n, TARGET)) for n in "12"] == [{"n": 1}, {"n": 2}]


def test_the_sync_client_works_inside_an_event_loop(serve):
    async def main():
        with Client("ollama/m", **options(serve(echo("ollama/m")))) as client:
            return client.ask("3", TARGET)

    assert asyncio.run(main()) == {"n": 3}
