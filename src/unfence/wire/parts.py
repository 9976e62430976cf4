"""What a reply is made of, in any protocol."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Required, TypedDict


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens as the service counted them; 0 where it does not say."""

    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: Usage) -> Usage:
        return Usage(self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens)


@dataclass(frozen=True, slots=True)
class NativeCall:
    """A tool call that the service set apart. `arguments` is JSON text, unchecked and perhaps broken."""

    name: str
    arguments: str
    id: str | None = None


@dataclass(frozen=True, slots=True)
class CallPiece:
    """More of a tool call that the service is streaming. `index` tells the calls of one reply apart."""

    index: int
    name: str = ""
    arguments: str = ""


@dataclass(frozen=True, slots=True)
class ReasoningPiece:
    """More of the reasoning that the service is streaming apart from the text."""

    text: str


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    logprob: float


class Parts(TypedDict, total=False):
    """The keywords of a `Reply`."""

    text: Required[str]
    finish_reason: str | None
    usage: Usage
    raw: Any
    calls: tuple[NativeCall, ...]
    reasoning: str | None
    tokens: tuple[Token, ...]
