"""What every reply writer does: turn the course of one answer into the events of its protocol.

A stream is `opening`, any number of `grow`, and then `finish` or `fail`. Without one, there is `whole`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from unfence.result import as_json
from unfence.wire.decoder import Event
from unfence.wire.http_error import HttpError
from unfence.wire.parts import NativeCall, Usage

FinishReason = Literal["stop", "length", "tool_calls", "content_filter"]
Channel = Literal["thinking", "text"]


@dataclass(frozen=True)
class Finish:
    reason: FinishReason
    usage: Usage
    text: str
    """All of it. A stream has had it already, and the reasoning too."""
    reasoning: str
    calls: Sequence[NativeCall] = ()
    """Their arguments are valid."""
    report: dict[str, Any] = field(default_factory=dict)
    """Fields of the gateway's own, for the last event."""


class Encoder(ABC):
    media_type = "text/event-stream"
    last_line = ""
    """What follows the events of a stream that did not fail."""

    def __init__(self, model: str = "") -> None:
        self.model = model

    def opening(self) -> list[Event]:
        """The events with which a stream begins."""
        return []

    @abstractmethod
    def grow(self, channel: Channel, text: str) -> list[Event]: ...

    @abstractmethod
    def finish(self, finish: Finish) -> list[Event]: ...

    @abstractmethod
    def whole(self, finish: Finish) -> Event:
        """The body of a response that is no stream."""

    def error(self, failure: HttpError) -> Event:
        """The body of a response that failed. This is OpenAI's form."""
        usual = "server_error" if failure.status >= 500 else "invalid_request_error"
        kind = "invalid_reply" if failure.status == 422 else usual
        error = {"message": failure.message, "type": kind, "param": failure.param, "code": failure.code}
        return {"error": error | failure.details}

    def keep_alive(self) -> str:
        """What tells a waiting client that the stream lives, and adds nothing to the answer."""
        return ": keep-alive\n\n"

    def fail(self, failure: HttpError) -> list[Event]:
        return [self.error(failure)]

    def framed(self, events: Iterable[Event]) -> str:
        return "".join(self._frame(event, _on_one_line(as_json(event))) for event in events)

    def _frame(self, event: Event, line: str) -> str:
        return f"event: {event['type']}\ndata: {line}\n\n" if "type" in event else f"data: {line}\n\n"


def _on_one_line(text: str) -> str:
    """Some clients end a line at these too."""
    if text.isascii():
        return text
    return text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
