"""A model's reply, whatever service it came from."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from unfence.wire.ending import Ending, ending_of
from unfence.wire.parts import CallPiece, NativeCall, Token, Usage

__all__ = ["CallPiece", "NativeCall", "Reply", "Token", "Usage"]


@dataclass(frozen=True, slots=True)
class Reply:
    """What the model wrote. `text` is without the reasoning and the calls that the service set apart."""

    text: str | None
    finish_reason: str | None = None
    usage: Usage = field(default_factory=Usage)
    raw: Any = field(default=None, repr=False, compare=False)
    _: KW_ONLY
    calls: tuple[NativeCall, ...] = ()
    reasoning: str | None = None
    tokens: tuple[Token, ...] = field(default=(), repr=False)
    """With their log-probabilities, as the service sent them. They may spell more than `text`."""
    tool_results: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """Those in the conversation that it answers. A call that stands word for word in one is a quotation."""

    @property
    def ending(self) -> Ending | None:
        """What the finish reason means, whichever provider's word it is. None if there is none."""
        return ending_of(self.finish_reason)

    @staticmethod
    def of(response: object) -> Reply:
        """The reply in a response of OpenAI, Anthropic, Ollama, LiteLLM or LangChain.

        `response` is the library's object, its dict, or all the chunks of a stream. Raises `BackendError`
        if it reports an error, and `TypeError` if it is none of these.
        """
        if isinstance(response, Reply):
            return response
        if response is None or isinstance(response, str):
            return Reply(response)
        from unfence.wire.formats import decoded  # Most programs give text, and need no decoder.

        return Reply(**decoded(response))
