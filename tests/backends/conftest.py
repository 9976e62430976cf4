import asyncio
import contextlib
import os

import pytest
from loopback import Server

import unfence
from unfence.backends.blocking import finish
from unfence.backends.choose import service_for


@pytest.fixture(autouse=True)
def no_real_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OLLAMA_", "OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)


@pytest.fixture
def serve():
    with contextlib.ExitStack() as stack:
        yield lambda *responses, **options: stack.enter_context(Server(*responses, **options))


@pytest.fixture(params=["sync", "async"])
def converse(request):
    """One question through `Client`, and again through `AsyncClient`: the run, or a stream's events."""

    async def asynchronously(model, prompt, target, stream, options):
        async with unfence.AsyncClient(model, **options) as client:
            if stream:
                return [event async for event in client.stream(prompt, target)]
            return await client.run(prompt, target)

    def converse(model, prompt, target, *, stream=False, **options):
        if request.param == "async":
            return asyncio.run(asynchronously(model, prompt, target, stream, options))
        with unfence.Client(model, **options) as client:
            return list(client.stream(prompt, target)) if stream else client.run(prompt, target)

    return converse


@pytest.fixture(params=["sync", "async"])
def send(request):
    """Requests to one back end, without a dialogue: all the pieces of the last."""

    async def work(model, server, requests):
        service = service_for(
            model, blocking=request.param == "sync", base_url=server.url, api_key=None, sdk_client=None
        )
        try:
            return [[piece async for piece in service.pieces(each)] for each in requests][-1]
        finally:
            await service.close()

    run = finish if request.param == "sync" else asyncio.run
    return lambda model, server, *requests: run(work(model, server, requests))
