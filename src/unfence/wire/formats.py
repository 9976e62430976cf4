"""Which format a response is in. No provider's library is imported."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from unfence.errors import BackendError
from unfence.wire.chat.reply_reader import ChatDecoder
from unfence.wire.decoder import BadResponse, Decoder, checked
from unfence.wire.faults import ServiceFault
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
            event = checked(_plain(chunk))
            self._decoder = self._decoder or next((kind() for kind in _DECODERS if kind.knows(event)), None)
            if self._decoder is None:
                raise BadResponse
            return self._decoder.read(event)
        except ServiceFault as error:
            raise BackendError(f"the request failed: {_told_in(error.body)}") from None
        except (BadResponse, RecursionError):
            keys = f" with the keys {list(chunk)[:10]}" if isinstance(chunk, Mapping) else ""
            raise _unknown(f"{type(chunk).__name__}{keys}") from None

    def parts(self) -> Parts:
        with suppress(BadResponse):
            if self._decoder:
                return self._decoder.parts()
        raise _unknown("one that holds no message, or a part of the wrong type")


def _told_in(error: Any) -> str:
    """The code and the message of an error."""
    while isinstance(error.get("error"), dict):
        error = error["error"]
    words = (error.get("code") or error.get("type"), error.get("message") or error.get("error"))
    return ": ".join(str(word) for word in words if word)[:_LONGEST_MESSAGE] or "no reason is given"


def _unknown(got: str) -> TypeError:
    known = "OpenAI, Anthropic, Ollama, LiteLLM or LangChain"
    return TypeError(f"a reply is a str or None, or a response of {known}; got {got}")


def _plain(value: Any) -> Any:
    """A library's object as dicts. Tests imitate one with namespaces."""
    if isinstance(value, SimpleNamespace):
        return {name: _plain(held) for name, held in vars(value).items()}
    if hasattr(type(value), "model_dump") and not isinstance(value, type):
        return value.model_dump(mode="python", warnings=False)
    if isinstance(value, list):
        return [*map(_plain, value)]
    return dict(value) if isinstance(value, Mapping) else value
