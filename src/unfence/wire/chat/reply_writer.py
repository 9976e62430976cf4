"""Writes an answer as a chat completion."""

from __future__ import annotations

import secrets
import time

from unfence.wire.decoder import Event
from unfence.wire.encoder import Channel, Encoder, Finish
from unfence.wire.history import tool_call


class ChatEncoder(Encoder):
    last_line = "data: [DONE]\n\n"

    def __init__(self, model: str = "", *, streams_usage: bool = False) -> None:
        super().__init__(model)
        self._streams_usage = streams_usage
        self._role = {"role": "assistant"}
        self._head: Event = {"id": f"chatcmpl-{secrets.token_hex(12)}", "object": "chat.completion.chunk"}
        self._head |= {"created": int(time.time()), "model": model}

    def grow(self, channel: Channel, text: str) -> list[Event]:
        return [self._chunk({"content" if channel == "text" else "reasoning_content": text})]

    def finish(self, finish: Finish) -> list[Event]:
        calls = [{"index": index} | tool_call(call) for index, call in enumerate(finish.calls)]
        rest: Event = {"tool_calls": calls} if calls else {} if finish.text else {"content": ""}
        chunks = [self._chunk(rest)] if rest else []
        chunks.append(self._chunk({}, finish.reason) | finish.report)
        if self._streams_usage:
            chunks.append(self._head | {"choices": [], "usage": _usage(finish)})
        return chunks

    def whole(self, finish: Finish) -> Event:
        message: Event = {"role": "assistant", "content": finish.text}
        if finish.calls:
            message |= {"content": finish.text or None, "tool_calls": [*map(tool_call, finish.calls)]}
        if finish.reasoning:
            message["reasoning_content"] = finish.reasoning
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": finish.reason}
        body = {"object": "chat.completion", "choices": [choice], "usage": _usage(finish)}
        return self._head | body | finish.report

    def _chunk(self, delta: Event, finish_reason: str | None = None) -> Event:
        role, self._role = self._role, {}
        return self._head | {"choices": [{"index": 0, "delta": role | delta, "finish_reason": finish_reason}]}


def _usage(finish: Finish) -> dict[str, int]:
    read, written = finish.usage.input_tokens, finish.usage.output_tokens
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
