"""The one upstream, and a client for each of its models that is in use."""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, cast

from unfence import AsyncClient, Options
from unfence.backends.choose import service_for
from unfence.backends.connection import Remote
from unfence.gateway.providers import PROVIDERS, RESPONSES_API, Provider
from unfence.wire.decoder import Event

_MOST_IDLE_MODELS = 16


@dataclass
class Model:
    client: AsyncClient
    usual_cap: int | None
    """The operator's limit on tokens for a request that sets none."""
    may_start_in_reasoning: bool | None
    """Whether its text can be reasoning that the prompt opened. None until a turn has shown it."""
    requests: int = 0


class Upstream:
    def __init__(self, name: str, connection: dict[str, Any], options: Options) -> None:
        if name not in PROVIDERS:
            raise ValueError(f"the upstream is one of {', '.join(PROVIDERS)}; got {name!r}")
        self.name = name
        self._connection = connection
        self._options = options
        self._models: dict[str, Model] = {}
        """The one that was used last comes last."""
        self._client("*")  # A bad option fails now.
        self.service = cast(Remote, service_for(f"{name}/*", blocking=False, sdk_client=None, **connection))

    def provider(self, model: str) -> Provider:
        is_responses = self.name == "openai" and model.startswith("responses/")
        return RESPONSES_API if is_responses else PROVIDERS[self.name]

    def events(self, path: str, body: Event | None) -> AsyncGenerator[Event]:
        """What the upstream's own route answers."""
        return self.service.passed_on(path, body, self._options["timeout"])

    async def fetch(self, path: str, body: Event | None = None) -> Event:
        [whole] = [event async for event in self.events(path, body)]
        return whole

    @asynccontextmanager
    async def model(self, name: str) -> AsyncIterator[Model]:
        model = self._models.pop(name, None)
        if model is None:
            may_start_in_reasoning = False if self.provider(name).sets_reasoning_apart else None
            model = Model(self._client(name), self._options.get("max_tokens"), may_start_in_reasoning)
        self._models[name] = model
        model.requests += 1
        try:
            yield model
        finally:
            model.requests -= 1
            idle = [name for name, each in self._models.items() if not each.requests]
            if len(idle) > _MOST_IDLE_MODELS:
                await self._models.pop(idle[0]).client.aclose()

    async def close(self) -> None:
        await self.service.close()
        for model in [*self._models.values()]:
            await model.client.aclose()

    def _client(self, model: str) -> AsyncClient:
        return AsyncClient(f"{self.name}/{model}", **self._connection, **self._options)
