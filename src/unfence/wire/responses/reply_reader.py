"""Reads a reply of the Responses API. A message in the commentary phase is reasoning, never the answer."""

from __future__ import annotations

from unfence.wire.decoder import Decoder, Event, checked, field
from unfence.wire.ending import ABORTED, ending_of
from unfence.wire.parts import Parts, Usage

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class ResponsesDecoder(Decoder):
    def __init__(self) -> None:
        super().__init__()
        self._commentary: set[int] = set()
        self._whole: ResponsesDecoder | None = None
        """The response that a stream's last event repeats, with what the pieces left out."""

    @staticmethod
    def knows(event: Event) -> bool:
        if isinstance(event.get("output"), list):
            return event.get("object") == "response" or all(
                isinstance(item, dict) and "type" in item for item in event["output"] or [None]
            )
        return isinstance(kind := event.get("type"), str) and kind.startswith("response.")

    def parts(self) -> Parts:
        return self._whole.parts() if self._whole else super().parts()

    def _read(self, event: Event) -> None:
        kind = field(event, "type", str)
        if kind.startswith("response."):
            self.raw, self.must_say_its_end = event, True
            self._streamed(kind, event, field(event, "output_index", int))
        elif "output" in event:
            self._end(event)
            for item in field(event, "output", list):
                self._item(item, None)

    def _streamed(self, kind: str, event: Event, index: int) -> None:
        if kind in _LAST_EVENTS:
            self._end(response := field(event, "response", dict))
            if response.get("output"):
                self._whole = ResponsesDecoder()
                self._whole.read(response)
                self.thoughts = self._whole.thoughts
        elif kind == "response.output_item.added":
            item = field(event, "item", dict)
            if item.get("phase") == "commentary":
                self._commentary.add(index)
            self._item(item, index)
        elif kind == "response.function_call_arguments.delta":
            self._call(index, arguments=field(event, "delta", str))
        elif kind == "response.refusal.delta":
            self._refusal.append(field(event, "delta", str))
        elif kind == "response.output_text.delta" and index not in self._commentary:
            self._say(field(event, "delta", str))
            self._logprobs(field(event, "logprobs", list))
        elif kind.endswith("_text.delta"):
            self._think(event.get("delta"))

    def _end(self, response: Event) -> None:
        self.raw, self.finish_reason = checked(response), finish_reason_of(response)
        usage = field(response, "usage", dict)
        self.usage = Usage(field(usage, "input_tokens", int), field(usage, "output_tokens", int))

    def _item(self, item: Event, key: int | None) -> None:
        kind = field(item, "type", str)
        if kind in ("function_call", "custom_tool_call"):
            arguments = item.get("arguments", item.get("input"))
            self._call(key, field(item, "name", str), arguments, field(item, "call_id", str))
        elif kind == "reasoning" or item.get("phase") == "commentary":
            self._content([item])
            if item.get("encrypted_content") and key is None:  # When an item begins, it is not yet whole.
                self.thoughts.append(item)
        elif kind == "message":
            self._say("\n" if self._text else "")
            self._content(parts := field(item, "content", list))
            for part in parts:
                self._logprobs(field(part, "logprobs", list))


def finish_reason_of(response: Event) -> str | None:
    status: str = field(response, "status", str)
    if status == "incomplete":
        reason: str = field(field(response, "incomplete_details", dict), "reason", str)
        return reason if ending_of(reason) in ("cut", "refused") else status
    return ABORTED if status in ("queued", "in_progress") else status or None
