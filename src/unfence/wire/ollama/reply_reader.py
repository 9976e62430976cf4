"""Reads a reply of Ollama's chat or generate."""

from __future__ import annotations

from unfence.wire.decoder import Decoder, Event, field
from unfence.wire.ending import ABORTED
from unfence.wire.parts import Parts, Usage


class OllamaDecoder(Decoder):
    @staticmethod
    def knows(event: Event) -> bool:
        has_reply = isinstance(event.get("message"), dict) or isinstance(event.get("response"), str)
        return has_reply and bool(event.keys() & {"done", "done_reason"})

    def parts(self) -> Parts:
        self.thoughts = [{"thinking": "".join(self._reasoning)}] if self._reasoning else []
        return super().parts()

    def _read(self, event: Event) -> None:
        message = field(event, "message", dict)
        if not event.keys() & {"message", "done"} and not self.knows(event):
            return
        self.raw = event
        reason = field(event, "done_reason", str) or None
        # A model that repeats itself is stopped with a plain 200, and only `done` tells.
        self.finish_reason = reason if reason or event.get("done") is True else ABORTED
        self.usage = Usage(field(event, "prompt_eval_count", int), field(event, "eval_count", int))
        self._think((message or event).get("thinking"))
        self._say(field(message, "content", str) or field(event, "response", str))
        for call in field(message, "tool_calls", list):
            function, id = field(call, "function", dict), field(call, "id", str)
            self._call(None, field(function, "name", str), function.get("arguments") or {}, id)
        self._logprobs(field(event, "logprobs", list))
