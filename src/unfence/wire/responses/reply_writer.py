"""Writes an answer as a response of the Responses API."""

from __future__ import annotations

import itertools
import secrets
import time
from typing import Any, NamedTuple

from unfence.wire.decoder import Event
from unfence.wire.encoder import Channel, Encoder, Finish
from unfence.wire.http_error import HttpError
from unfence.wire.parts import NativeCall
from unfence.wire.recent import Recent
from unfence.wire.responses.tools import ResponsesTools

_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}
_KNOWN_TO_CODEX = {429: "rate_limit_exceeded", **dict.fromkeys(range(500, 600), "server_error")}

TEXTS: Recent[str] = Recent(1024)
"""The latest answers, by ids that cannot be guessed. Vercel's AI SDK sends an answer back as its id alone,
whatever the response says of `store`. It takes the id from a stream's first event, so no id can hold text.
"""


class _TextItem(NamedTuple):
    """A kind of item that holds one growing text, and the names that its events use."""

    id_prefix: str
    parts_key: str
    part_event: str
    text_event: str
    item: Event
    part: Event


_MESSAGE = {"type": "message", "role": "assistant"}
_OUTPUT_TEXT = {"type": "output_text", "annotations": [], "logprobs": []}
_SUMMARY = {"type": "summary_text"}
_ITEMS = {
    "text": _TextItem("msg", "content", "content_part", "output_text", _MESSAGE, _OUTPUT_TEXT),
    "thinking": _TextItem(
        "rs", "summary", "reasoning_summary_part", "reasoning_summary_text", {"type": "reasoning"}, _SUMMARY
    ),
}


class ResponsesEncoder(Encoder):
    def __init__(self, model: str, tools: ResponsesTools, echo: Event, *, keeps_text: bool) -> None:
        """`echo` holds the fields of the request that a response repeats."""
        super().__init__(model)
        self._tools = tools
        self._keeps_text = keeps_text
        self._head = {
            "id": f"resp_{secrets.token_hex(12)}",
            "object": "response",
            "created_at": int(time.time()),
            "model": model,
            "error": None,
            "incomplete_details": None,
            "usage": None,
            "store": False,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            **echo,
        }
        self._numbers = itertools.count()
        self._output: list[Event] = []
        """The items that are done."""
        self._open: _TextItem | None = None
        self._open_id = ""
        self._pieces: list[str] = []

    def opening(self) -> list[Event]:
        return [self._about("created"), self._about("in_progress")]

    def grow(self, channel: Channel, text: str) -> list[Event]:
        events, kind = [], _ITEMS[channel]
        if self._open is not kind:
            events = self._close("completed")
            self._open, self._open_id, self._pieces = kind, f"{kind.id_prefix}_{secrets.token_hex(12)}", []
            events.append(self._of_item("output_item.added", item=self._item(kind, "in_progress", [])))
            events.append(self._of_part(kind, f"{kind.part_event}.added", part=kind.part | {"text": ""}))
        self._pieces.append(text)
        return [*events, self._of_text(kind, "delta", delta=text)]

    def finish(self, finish: Finish) -> list[Event]:
        status = "incomplete" if finish.reason in _INCOMPLETE else "completed"
        events = self._close(status)
        for call in finish.calls:
            events += self._call(call)
        read, written = finish.usage.input_tokens, finish.usage.output_tokens
        usage = {
            "input_tokens": read,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": read + written,
        }
        details = {"reason": _INCOMPLETE[finish.reason]} if status == "incomplete" else None
        last = self._about(status, status, usage=usage, incomplete_details=details, **finish.report)
        return [*events, last]

    def whole(self, finish: Finish) -> Event:
        if finish.reasoning:
            self.grow("thinking", finish.reasoning)
        if finish.text:
            self.grow("text", finish.text)
        response: Event = self.finish(finish)[-1]["response"]
        return response

    def fail(self, failure: HttpError) -> list[Event]:
        """Codex reads the response's error, and tries again unless it knows the code. SDKs read the other."""
        code = failure.code if failure.code == "context_length_exceeded" else "invalid_prompt"
        error = {"code": _KNOWN_TO_CODEX.get(failure.status, code), "message": failure.message}
        return [self._about("failed", "failed", error=error) | self.error(failure)]

    def keep_alive(self) -> str:
        return self.framed([self._about("in_progress")])  # Codex does not count comments.

    def _close(self, status: str) -> list[Event]:
        if (kind := self._open) is None:
            return []
        self._open, text = None, "".join(self._pieces)
        if kind.item is _MESSAGE and self._keeps_text:
            TEXTS.keep(self._open_id, text)
        part = kind.part | {"text": text}
        return [
            self._of_text(kind, "done", text=text),
            self._of_part(kind, f"{kind.part_event}.done", part=part),
            self._done(self._item(kind, status, [part])),
        ]

    def _call(self, call: NativeCall) -> list[Event]:
        item = self._tools.item_of(call)
        key = "input" if "input" in item else "arguments"
        name = f"{item['type']}_{key}"
        return [
            self._of_item("output_item.added", item=item | {key: "", "status": "in_progress"}),
            self._of_item(f"{name}.delta", item_id=item["id"], delta=item[key]),
            self._of_item(f"{name}.done", item_id=item["id"], name=item["name"], **{key: item[key]}),
            self._done(item),
        ]

    def _done(self, item: Event) -> Event:
        event = self._of_item("output_item.done", item=item)
        self._output.append(item)
        return event

    def _item(self, kind: _TextItem, status: str, parts: list[Event]) -> Event:
        return {"id": self._open_id, **kind.item, "status": status, kind.parts_key: parts}

    def _about(self, step: str, status: str = "in_progress", **fields: Any) -> Event:
        response = self._head | {"status": status, "output": [*self._output], **fields}
        return self._event(step, response=response)

    def _of_text(self, kind: _TextItem, step: str, /, **fields: Any) -> Event:
        beside: Event = {"logprobs": []} if "logprobs" in kind.part else {}
        return self._of_part(kind, f"{kind.text_event}.{step}", **fields, **beside)

    def _of_part(self, kind: _TextItem, step: str, /, **fields: Any) -> Event:
        return self._of_item(step, item_id=self._open_id, **{f"{kind.parts_key}_index": 0}, **fields)

    def _of_item(self, step: str, /, **fields: Any) -> Event:
        return self._event(step, output_index=len(self._output), **fields)

    def _event(self, step: str, /, **fields: Any) -> Event:
        return {"type": f"response.{step}", "sequence_number": next(self._numbers), **fields}
