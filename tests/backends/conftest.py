import asyncio
import contextlib
import os

import pytest
from loopback import Server

import unfence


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
