"""The protocol between the dialogue and a model."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from unfence.reply.reply import Reply
from unfence.wire.parts import CallPiece, ReasoningPiece
from unfence.wire.request import Mode, Request

Piece = str | CallPiece | ReasoningPiece | Reply
"""What a call gives: its text, tool calls and reasoning as they grow, and last the whole reply."""


@dataclass(frozen=True, slots=True)
class ModelFacts:
    """What a service says of a model; None where it does not say."""

    address: str = ""
    """The server that is asked."""
    digest: str | None = None
    context: int | None = None
    """The most tokens that it can take."""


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

    async def facts(self) -> ModelFacts:
        """Raises `BackendError` if the server must be asked and cannot be reached."""

    async def close(self) -> None: ...
