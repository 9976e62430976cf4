"""LangChain's `AIMessage` and its chunks, which keep the provider's words in their metadata."""

from __future__ import annotations

from unfence.wire.decoder import Decoder, Event, field
from unfence.wire.parts import Usage
from unfence.wire.responses.reply_reader import finish_reason_of

_REASON_KEYS = ("finish_reason", "stop_reason", "done_reason", "stopReason")


class LangChainDecoder(Decoder):
    @staticmethod
    def knows(event: Event) -> bool:
        return event.get("type") in ("ai", "AIMessageChunk") and "content" in event

    def _read(self, event: Event) -> None:
        self.raw = event
        facts, extras = field(event, "response_metadata", dict), field(event, "additional_kwargs", dict)
        reasons = (field(facts, key, str) for key in _REASON_KEYS)
        self.finish_reason = next(filter(None, reasons), finish_reason_of(facts)) or self.finish_reason
        usage = field(event, "usage_metadata", dict)
        self.usage += Usage(field(usage, "input_tokens", int), field(usage, "output_tokens", int))
        self._think(extras.get("reasoning_content"))
        self._content(event.get("content"))
        self._refusal.append(field(extras, "refusal", str))
        logprobs = facts.get("logprobs")
        self._logprobs(logprobs if isinstance(logprobs, list) else field(logprobs or {}, "content", list))
        # The arguments as the model wrote them come first: LangChain's own reading closes cut-off JSON.
        chunks = field(event, "tool_call_chunks", list)
        written = [
            {**field(call, "function", dict), "id": call.get("id")}
            for call in field(extras, "tool_calls", list)
        ]
        read = field(event, "tool_calls", list) + field(event, "invalid_tool_calls", list)
        for call in chunks or written or read:
            name, id = field(call, "name", str), field(call, "id", str)
            key = field(call, "index", int) if chunks and call.get("index") is not None else None
            self._call(key, name, call.get("args", call.get("arguments")), id)
