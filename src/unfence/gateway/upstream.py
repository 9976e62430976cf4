"""The one upstream: which options it takes, and a client for each of its models that is in use."""

from __future__ import annotations

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from unfence import AsyncClient

_MOST_IDLE_MODELS = 16
_SAMPLING = ("stop", "top_p", "top_k", "min_p", "seed", "presence_penalty", "frequency_penalty")
_OPENAI_ONLY = (
    *("logit_bias", "repetition_penalty", "reasoning_effort", "verbosity", "chat_template_kwargs"),
    *("store", "service_tier", "prompt_cache_key", "safety_identifier", "user"),
)


@dataclass(frozen=True)
class Provider:
    options: Mapping[str, str]
    """From a request's field to the provider's own name for it."""
    takes_temperature: bool = True
    drops_refused_temperature: bool = False
    sets_reasoning_apart: bool = True
    may_drop_tool_results: bool = False
    """Silently, if the model has no tools. Only a request that offers some is refused."""


def _same(*names: str) -> dict[str, str]:
    return {name: name for name in names}


PROVIDERS = {
    "ollama": Provider(
        _same(*_SAMPLING, "repeat_penalty")
        | {"repetition_penalty": "repeat_penalty", "reasoning_effort": "think"},
        may_drop_tool_results=True,
    ),
    "openai": Provider(
        _same(*_SAMPLING, "repeat_penalty", *_OPENAI_ONLY),
        drops_refused_temperature=True,
        sets_reasoning_apart=False,
    ),
    "anthropic": Provider(_same("stop"), takes_temperature=False),
}


@dataclass
class Model:
    client: AsyncClient
    may_start_in_reasoning: bool | None
    """Whether its text can be reasoning that the prompt opened. None until a turn has shown it."""
    requests: int = 0


class Upstream:
    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        if name not in PROVIDERS:
            raise ValueError(f"the upstream is one of {', '.join(PROVIDERS)}; got {name!r}")
        self.name = name
        self.provider = PROVIDERS[name]
        self._options = options
        self._models: dict[str, Model] = {}
        """The one that was used last comes last."""
        self._catalogue = self._client("*")

    async def models(self) -> list[str]:
        return await self._catalogue.models()

    @asynccontextmanager
    async def model(self, name: str) -> AsyncIterator[Model]:
        model = self._models.pop(name, None)
        model = model or Model(self._client(name), False if self.provider.sets_reasoning_apart else None)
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
        for client in [self._catalogue, *(model.client for model in self._models.values())]:
            await client.aclose()

    def _client(self, model: str) -> AsyncClient:
        return AsyncClient(f"{self.name}/{model}", **self._options)
