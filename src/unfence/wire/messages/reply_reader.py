"""Reads a reply of the Messages API."""

from __future__ import annotations

from unfence.wire.decoder import Decoder, Event, field
from unfence.wire.parts import Parts, Usage

_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class MessagesDecoder(Decoder):
    def __init__(self) -> None:
        super().__init__()
        self._counts: dict[str, int] = {}
        self._thought_pieces: list[list[Event]] = []
        """Each thinking block, and the deltas that add to it."""

    @staticmethod
    def knows(event: Event) -> bool:
        is_whole = "stop_reason" in event and isinstance(event.get("content"), list)
        return is_whole or event.get("type") == "message_start"

    def parts(self) -> Parts:
        self.thoughts = [*map(_thought, self._thought_pieces)]
        for call in self._calls.values():
            if not any(call.arguments):  # A stream has no pieces for an empty input.
                call.arguments = ["{}"]
        return super().parts()

    def _read(self, event: Event) -> None:
        match field(event, "type", str):
            case "message_start":
                self.must_say_its_end = True
                self._note(field(event, "message", dict), event.get("message"))
            case "message_delta":
                self._note(field(event, "delta", dict), event)
            case "content_block_start":
                self._block(field(event, "content_block", dict), field(event, "index", int))
            case "content_block_delta":
                self._delta(field(event, "delta", dict), field(event, "index", int))
            case _ if "content" in event:
                self._note(event, event)
                for block in field(event, "content", list):
                    self._block(block, None)

    def _note(self, message: Event, counted: object) -> None:
        self.raw = (self.raw or {}) | message
        self.finish_reason = field(message, "stop_reason", str) or self.finish_reason
        counts = self._counts
        counts |= {name: n for name, n in field(counted, "usage", dict).items() if isinstance(n, int)}
        self.usage = Usage(sum(counts.get(name, 0) for name in _INPUT_COUNTS), counts.get("output_tokens", 0))

    def _block(self, block: Event, index: int | None) -> None:
        kind = field(block, "type", str)
        if kind == "tool_use":
            self._call(index, field(block, "name", str), block.get("input") or None, field(block, "id", str))
        elif kind in ("thinking", "redacted_thinking"):
            self._thought_pieces.append([block])
        self._content([block])

    def _delta(self, delta: Event, index: int) -> None:
        if index in self._calls:  # Not a tool that the service runs itself.
            self._call(index, arguments=field(delta, "partial_json", str))
        self._say(field(delta, "text", str))
        self._think(delta.get("thinking"))
        if self._thought_pieces and delta.keys() & {"thinking", "signature"}:
            self._thought_pieces[-1].append(delta)


def _thought(pieces: list[Event]) -> Event:
    names = ("data",) if pieces[0]["type"] == "redacted_thinking" else ("thinking", "signature")
    joined = {name: "".join(field(piece, name, str) for piece in pieces) for name in names}
    return {"type": pieces[0]["type"], **joined}
