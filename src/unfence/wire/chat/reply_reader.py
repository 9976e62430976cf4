"""Reads a chat completion, or a completion."""

from __future__ import annotations

from typing import Any

from unfence.errors import BackendError
from unfence.wire.decoder import Decoder, Event, checked, field, is_json
from unfence.wire.ending import ending_of
from unfence.wire.history import REASONING_KEYS, text_of
from unfence.wire.parts import Parts, Usage
from unfence.wire.reply_builder import ReplyBuilder
from unfence.wire.token_count import was_cut_by_ollama


class ChatDecoder(Decoder):
    def __init__(self) -> None:
        super().__init__()
        self._ids: dict[int, str] = {}
        self._reasoning_key: str | None = None

    @staticmethod
    def knows(event: Event) -> bool:
        return "choices" in event or _is_message(event)

    def parts(self) -> Parts:
        if self._reasoning_key:
            self.thoughts.append({self._reasoning_key: "".join(self._reasoning)})
        return super().parts()

    def _read(self, event: Event) -> None:
        if usage := field(event, "usage", dict):
            self.usage = Usage(field(usage, "prompt_tokens", int), field(usage, "completion_tokens", int))
        choices = [{"message": event}] if _is_message(event) else field(event, "choices", list)
        if not (choice := next((c for c in choices if not field(c, "index", int)), None)):
            return
        delta, whole = checked(choice).get("delta"), field(choice, "message", dict)
        # Some servers send both: an empty delta beside a whole message, or the message so far beside a delta.
        is_delta = delta is not None and (not whole or bool(field(choice, "delta", dict).get("content")))
        streamed = self.must_say_its_end = is_delta or self.raw is not None
        message = field(choice, "delta", dict) if streamed else whole
        self.raw = event
        self.finish_reason = field(choice, "finish_reason", str) or self.finish_reason
        if key := next(filter(message.get, REASONING_KEYS), None):
            self._reasoning_key = key
            self._think(message[key])
        self._content(message.get("content") if message else choice.get("text"))
        self._refusal.append(field(message, "refusal", str))
        for call in field(message, "tool_calls", list):
            self._tool_call(call, streamed)
        if old := field(message, "function_call", dict):
            self._call("function_call", field(old, "name", str), old.get("arguments"))
        if logprobs := field(choice, "logprobs", dict):
            tokens, values = field(logprobs, "tokens", list), field(logprobs, "token_logprobs", list)
            pairs = [{"token": token, "logprob": value} for token, value in zip(tokens, values, strict=False)]
            self._logprobs(field(logprobs, "content", list) or pairs)

    def _tool_call(self, call: Any, streamed: bool) -> None:
        function = field(call, "function", dict) or field(call, "custom", dict)
        index, id, name = field(call, "index", int), field(call, "id", str), field(function, "name", str)
        # Gemini gives every call the index 0, so a new id beside a name begins a new call.
        if index not in self._ids or (id and name):
            self._ids[index] = id
        key = (index, self._ids[index]) if streamed else None
        self._call(key, name, function.get("arguments", function.get("input")), id)
        if signature := call.get("extra_content"):
            self.thoughts.append({"call": len(self._calls) - 1, "extra_content": signature})


class ChatReplyBuilder(ReplyBuilder):
    def as_asked(self, reply: Parts) -> Parts:
        reply, count = super().as_asked(reply), self.decoder.usage.input_tokens
        is_ollama = (self.decoder.raw or {}).get("system_fingerprint") == "fp_ollama"
        if is_ollama and was_cut_by_ollama("\n".join(map(text_of, self.request.messages)), count):
            remedy = "name the model as ollama/NAME, whose context can be widened"
            raise BackendError(f"Ollama's /v1 cut the prompt to {count} tokens; {remedy}", kind="too_long")
        is_empty = not reply["text"] and ending_of(reply["finish_reason"]) == "finished"
        if is_empty and self.request.mode == "schema" and is_json(thought := reply.get("reasoning") or ""):
            # LM Studio's grammar starts at once, and it files the answer as thought.
            return reply | {"text": self.envelope.opened(thought), "reasoning": None}
        return reply


def _is_message(event: Event) -> bool:
    return event.get("role") == "assistant" and "type" not in event and "choices" not in event
