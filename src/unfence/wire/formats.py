"""Which format a response is in. No provider's library is imported."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

from unfence.errors import BackendError
from unfence.wire.chat.reply_reader import ChatDecoder
from unfence.wire.decoder import BadResponse, Decoder, ErrorEvent, Event, is_error
from unfence.wire.langchain import LangChainDecoder
from unfence.wire.messages.reply_reader import MessagesDecoder
from unfence.wire.ollama.reply_reader import OllamaDecoder
from unfence.wire.parts import Parts
from unfence.wire.responses.reply_reader import ResponsesDecoder

_DECODERS = (MessagesDecoder, LangChainDecoder, ChatDecoder, ResponsesDecoder, OllamaDecoder)
_LONGEST_MESSAGE = 600


def decoded(response: object) -> Parts:
    """The reply in a whole response, or in all the chunks of a stream."""
    decoder = AnyDecoder()
    for chunk in response if isinstance(response, list | tuple | Iterator) else [response]:
        decoder.read(chunk)
    return decoder.parts() | {"raw": response}


class AnyDecoder:
    """Reads a library's objects or dicts in the format that the first one has."""

    def __init__(self) -> None:
        self._decoder: Decoder | None = None

    def read(self, chunk: object) -> list[Any]:
        try:
            event = _plain(chunk)
            if is_error(event):
                raise ErrorEvent(event)
            self._decoder = self._decoder or next((kind() for kind in _DECODERS if kind.knows(event)), None)
            if self._decoder is None:
                raise BadResponse
            return self._decoder.read(event)
        except ErrorEvent as error:
            raise BackendError(f"the request failed: {told_in(error.body)}") from None
        except (BadResponse, RecursionError):
            keys = f" with the keys {list(chunk)[:10]}" if isinstance(chunk, Mapping) else ""
            raise _unknown(f"{type(chunk).__name__}{keys}") from None

    def parts(self) -> Parts:
        if self._decoder is None or self._decoder.raw is None:
            raise _unknown("one that holds no message")
        try:
            return self._decoder.parts()
        except BadResponse:
            raise _unknown("one with a part of the wrong type") from None


def told_in(body: Event) -> str:
    """The code and the message of an error."""
    error = body
    while isinstance(error.get("error"), dict):
        error = error["error"]
    words = (error.get("code") or error.get("type"), error.get("message") or error.get("error"))
    return ": ".join(str(word) for word in words if word)[:_LONGEST_MESSAGE] or "no reason is given"


def _unknown(got: str) -> TypeError:
    known = "OpenAI, Anthropic, Ollama, LiteLLM or LangChain"
    return TypeError(f"a reply is a str or None, or a response of {known}; got {got}")


def _plain(chunk: Any) -> Event:
    if isinstance(chunk, SimpleNamespace):
        chunk = _unwrapped(chunk)
    elif hasattr(type(chunk), "model_dump") and not isinstance(chunk, type):
        chunk = chunk.model_dump(mode="python", warnings=False)
    if not isinstance(chunk, Mapping):
        raise BadResponse
    return dict(chunk)


def _unwrapped(value: Any) -> Any:
    """Tests imitate a response with namespaces."""
    if isinstance(value, SimpleNamespace):
        return {name: _unwrapped(held) for name, held in vars(value).items()}
    return [*map(_unwrapped, value)] if isinstance(value, list) else value
