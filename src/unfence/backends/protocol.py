"""The protocol between the dialogue and a model."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from unfence.backends.messages import Message
from unfence.reply.reply import CallPiece as CallPiece
from unfence.reply.reply import Reply
from unfence.schema.offer import Offer

Mode = Literal["schema", "tool", "json", "text"]
MODES: tuple[Mode, ...] = ("schema", "tool", "json", "text")
WITH_SCHEMA: tuple[Mode, ...] = ("schema", "tool")
"""The modes in which the server is given the schema."""
Piece = str | CallPiece | Reply
"""What a call gives: its text and its tool calls as they grow, and last the whole reply."""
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
    max_tokens: int = 4096
    timeout: float | None = None
    stream: bool = False
    """Someone is watching, so pieces of text are welcome before the `Reply`."""
    stuck: Stuck | None = None
    """How the model keeps repeating itself, if it does. A penalty on repeats is then welcome."""
    tools: Offer | None = None
    """The tools that the model may call through the service's own protocol."""
    logprobs: bool = False
    """The reply's `tokens` are wanted, if the service has them."""


@runtime_checkable
class Backend(Protocol):
    """A model of the user's own. It may also have a `name`, and `modes`: those it has, strongest first."""

    def send(self, request: Request, /) -> object:
        """What `Reply.of` takes, or an iterator: of `Piece`s, or of the chunks of a library's stream.

        It may be async. Raises `BackendError` if it cannot ask.
        """


class Service(Protocol):
    """Any model, as the driver sees it."""

    name: str
    modes: Sequence[Mode]
    """What `mode="auto"` tries, in order. Empty for a function, which sees only the messages."""

    def pieces(self, request: Request) -> AsyncGenerator[Piece]: ...

    async def models(self) -> list[str]:
        """The service's own names for the models that it has."""

    async def close(self) -> None: ...
