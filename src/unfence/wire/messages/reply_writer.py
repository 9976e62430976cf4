"""Writes an answer as a message of the Messages API."""

from __future__ import annotations

import secrets
from typing import Any

from unfence.wire.decoder import Event
from unfence.wire.encoder import Channel, Encoder, Finish
from unfence.wire.history import arguments_of
from unfence.wire.http_error import HttpError
from unfence.wire.parts import NativeCall, Usage

_STOP_REASONS = {
    "stop": "end_turn",
    "length": "max_tokens",
    "tool_calls": "tool_use",
    "content_filter": "refusal",
}
_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    503: "overloaded_error",
    504: "timeout_error",
}


class MessagesEncoder(Encoder):
    def __init__(self, model: str = "") -> None:
        super().__init__(model)
        self._blocks: list[str] = []
        """The kind of each block of text or thinking. The last is open."""

    def opening(self) -> list[Event]:
        return [{"type": "message_start", "message": self._message([], Usage())}]

    def grow(self, channel: Channel, text: str) -> list[Event]:
        events = []
        if self._blocks[-1:] != [channel]:
            events = [*self._close(), _event("start", len(self._blocks), content_block=_block(channel, ""))]
            self._blocks.append(channel)
        delta = {"type": f"{channel}_delta", channel: text}
        return [*events, _event("delta", len(self._blocks) - 1, delta=delta)]

    def finish(self, finish: Finish) -> list[Event]:
        events = self._close()
        for index, call in enumerate(finish.calls, len(self._blocks)):
            events += [
                _event("start", index, content_block=_use(call) | {"input": {}}),
                _event("delta", index, delta={"type": "input_json_delta", "partial_json": call.arguments}),
                _event("stop", index),
            ]
        ending = {"type": "message_delta", "delta": _ending(finish), "usage": _usage(finish.usage)}
        return [*events, ending | finish.report, {"type": "message_stop"}]

    def whole(self, finish: Finish) -> Event:
        said = {"thinking": finish.reasoning, "text": finish.text}
        content = [*(_block(kind, text) for kind, text in said.items() if text), *map(_use, finish.calls)]
        return self._message(content, finish.usage) | _ending(finish) | finish.report

    def error(self, failure: HttpError) -> Event:
        usual = "api_error" if failure.status >= 500 else "invalid_request_error"
        kind = _ERROR_TYPES.get(failure.status, usual)
        # At these words, Claude Code shortens its conversation and goes on.
        lead = "prompt is too long: " if failure.code == "context_length_exceeded" else ""
        return {"type": "error", "error": failure.details | {"type": kind, "message": lead + failure.message}}

    def keep_alive(self) -> str:
        return self.framed([{"type": "ping"}])

    def _close(self) -> list[Event]:
        return [_event("stop", len(self._blocks) - 1)] if self._blocks else []

    def _message(self, content: list[Event], usage: Usage) -> Event:
        head = {"id": f"msg_{secrets.token_hex(12)}", "type": "message", "role": "assistant"}
        ending = {"stop_reason": None, "stop_sequence": None, "usage": _usage(usage)}
        return head | {"model": self.model, "content": content} | ending


def _event(step: str, index: int, **fields: Any) -> Event:
    return {"type": f"content_block_{step}", "index": index, **fields}


def _block(kind: str, text: str) -> Event:
    return {"type": kind, kind: text} | ({"signature": ""} if kind == "thinking" else {})


def _use(call: NativeCall) -> Event:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_of(call)}


def _ending(finish: Finish) -> Event:
    return {"stop_reason": _STOP_REASONS[finish.reason], "stop_sequence": None}


def _usage(usage: Usage) -> Event:
    return {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
