"""From the `model` argument to a back end. An HTTP package or an SDK is loaded only for its own models."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any

from unfence.backends.function import UsersModel
from unfence.backends.protocol import Backend, Service

Model = str | Backend | Callable[..., Any]

_CLASSES = {"ollama": "Ollama", "openai": "OpenAI", "anthropic": "Anthropic"}


def split_model(model: str) -> tuple[str, str]:
    """The provider, and its own name for the model."""
    provider, _, name = model.partition("/")
    if provider not in _CLASSES or not name:
        raise ValueError(f"a model is ollama/NAME, openai/NAME or anthropic/NAME; got {model!r}")
    return provider, name


def service_for(model: Model, *, blocking: bool, **connection: Any) -> Service:
    if isinstance(model, str):
        provider, name = split_model(model)
        service = getattr(import_module(f"unfence.backends.{provider}"), _CLASSES[provider])
        return service(name, blocking=blocking, **connection)  # type: ignore[no-any-return]
    if not (callable(model) or isinstance(model, Backend)):
        raise TypeError(
            f"a model is a name, a function or a Backend; got {type(model).__name__}"
            " (an SDK's client goes in sdk_client=, beside the model's name)"
        )
    if given := [name for name, value in connection.items() if value is not None]:
        raise ValueError(f"{given[0]} goes with a model's name, not with a function or a Backend")
    return UsersModel(model, blocking=blocking)
