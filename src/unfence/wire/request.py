"""What a model is asked, in any protocol."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from unfence.schema.offer import Offer
from unfence.wire.history import Message

USUAL_CAP = 4096

Mode = Literal["schema", "tool", "json", "text"]
MODES: tuple[Mode, ...] = ("schema", "tool", "json", "text")
WITH_SCHEMA: tuple[Mode, ...] = ("schema", "tool")
"""The modes in which the server is given the schema."""
Stuck = Literal["loop", "text", "value"]
"""What a model keeps repeating: one stretch without end, a refused string, or another refused value."""


@dataclass(frozen=True, slots=True)
class Request:
    """One call. `schema` is the whole JSON Schema, if the target has one; `mode` says what to do with it."""

    messages: list[Message]
    schema: dict[str, Any] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    mode: Mode = "text"
    temperature: float | None = None
    max_tokens: int | None = USUAL_CAP
    """None leaves the limit to the service."""
    timeout: float | None = None
    stream: bool = False
    """Someone is watching, so pieces of text are welcome before the `Reply`."""
    stuck: Stuck | None = None
    """How the model keeps repeating itself, if it does. A penalty on repeats is then welcome."""
    tools: Offer | None = None
    """The tools that the model may call through the service's own protocol."""
    logprobs: bool = False
    """The reply's `tokens` are wanted, if the service has them."""
