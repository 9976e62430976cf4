"""Writes an answer as Ollama does: one JSON object, or one to a line."""

from __future__ import annotations

import time
from datetime import UTC, datetime
from typing import Any

from unfence.wire.decoder import Event
from unfence.wire.encoder import Channel, Encoder, Finish
from unfence.wire.history import arguments_of
from unfence.wire.http_error import HttpError


class OllamaEncoder(Encoder):
    media_type = "application/x-ndjson"

    def __init__(self, model: str = "") -> None:
        super().__init__(model)
        self._began = time.monotonic_ns()

    def grow(self, channel: Channel, text: str) -> list[Event]:
        return [self._line(text) if channel == "text" else self._line("", thinking=text)]

    def finish(self, finish: Finish) -> list[Event]:
        calls = [self._line("", tool_calls=_calls(finish))] if finish.calls else []
        return [*calls, self._line("") | self._ending(finish)]

    def whole(self, finish: Finish) -> Event:
        said = self._line(finish.text, thinking=finish.reasoning, tool_calls=_calls(finish))
        return said | self._ending(finish)

    def loaded(self) -> Event:
        """The answer to a request without a prompt."""
        return self._line("") | {"done": True, "done_reason": "load"}

    def error(self, failure: HttpError) -> Event:
        return failure.details | {"error": failure.message}

    def keep_alive(self) -> str:
        return self.framed([self._line("")])  # The Python client fails on a blank line.

    def _frame(self, event: Event, line: str) -> str:
        return f"{line}\n"

    def _line(self, text: str, **more: Any) -> Event:
        now = datetime.now(UTC).isoformat().replace("+00:00", "Z")
        said = self._said(text, {name: value for name, value in more.items() if value})
        return {"model": self.model, "created_at": now, **said, "done": False}

    def _said(self, text: str, more: Event) -> Event:
        return {"message": {"role": "assistant", "content": text, **more}}

    def _ending(self, finish: Finish) -> Event:
        took = time.monotonic_ns() - self._began
        return finish.report | {
            "done": True,
            "done_reason": "stop" if finish.reason == "tool_calls" else finish.reason,
            "prompt_eval_count": finish.usage.input_tokens,
            "eval_count": finish.usage.output_tokens,
            **dict.fromkeys(("total_duration", "eval_duration"), took),  # Clients divide by the second.
        }


class GenerateEncoder(OllamaEncoder):
    def _said(self, text: str, more: Event) -> Event:
        return {"response": text, **more}


def _calls(finish: Finish) -> list[Event]:
    return [
        {"id": call.id, "function": {"index": index, "name": call.name, "arguments": arguments_of(call)}}
        for index, call in enumerate(finish.calls)
    ]
