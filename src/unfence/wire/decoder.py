"""What every decoder does: gather the parts of one reply from JSON events. A whole response is one event."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from unfence.wire.ending import ABORTED, REFUSAL, ending_of
from unfence.wire.faults import ServiceFault
from unfence.wire.parts import CallPiece, NativeCall, Parts, ReasoningPiece, Token, Usage

Event = dict[str, Any]
Growth = str | CallPiece | ReasoningPiece


class BadResponse(Exception):
    """The data does not follow the wire format."""


def field(holder: object, name: str, kind: type[Any]) -> Any:
    """A field of an event; an empty one of its kind where it is missing or null."""
    if not isinstance(holder, dict):
        raise BadResponse
    value = holder.get(name)
    if value is not None and not isinstance(value, kind):
        raise BadResponse
    return kind() if value is None else value


def checked(event: object) -> Event:
    """`event`, unless it is no object, or an error in place of a reply or in the midst of one."""
    if not isinstance(event, dict):
        raise BadResponse
    if event.get("error") or "error" in (event.get("type"), event.get("object")):
        raise ServiceFault(200, event)
    return event


def is_json(text: str) -> bool:
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    return True


@dataclass
class _GrowingCall:
    index: int
    arguments: list[str]
    name: str = ""
    id: str = ""


class Decoder(ABC):
    def __init__(self) -> None:
        self.raw: Any = None
        """Set once an event has shown itself to be of this format."""
        self.finish_reason: str | None = None
        self.usage = Usage()
        self.must_say_its_end = False
        """A stream that stops without a finish reason was broken off."""
        self.thoughts: list[Event] = []
        """Reasoning in the service's own form, which it wants back with the results of the calls."""
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._refusal: list[str] = []
        self._tokens: list[Token] = []
        self._calls: dict[object, _GrowingCall] = {}
        self._news: list[Growth] = []

    @staticmethod
    @abstractmethod
    def knows(event: Event) -> bool:
        """Whether the event is of this format."""

    @abstractmethod
    def _read(self, event: Event) -> None: ...

    def read(self, event: object) -> list[Growth]:
        """What `event` adds to the reply. Raises `ServiceFault` or `BadResponse`."""
        self._news = []
        self._read(checked(event))
        return self._news

    def parts(self) -> Parts:
        if self.raw is None:
            raise BadResponse
        if refusal := "".join(self._refusal):
            return Parts(text=refusal, finish_reason=REFUSAL, usage=self.usage, raw=self.raw)
        finish = self.finish_reason or (ABORTED if self.must_say_its_end else None)
        text, reasoning = "".join(self._text), "".join(self._reasoning)
        calls = [NativeCall(c.name, "".join(c.arguments), c.id or None) for c in self._calls.values()]
        ending = ending_of(finish)
        if ending == "cut" and text.strip() == reasoning.strip():
            text = ""  # Thinking that was cut off, sent again as if it were the answer.
        if calls and ending == "cut":
            calls[-1] = left_open(calls[-1])
        elif calls and ending == "finished" and not is_json(calls[-1].arguments or "{}"):
            finish = None  # Routers write "tool_calls" over "length", so it cannot close a bracket.
        parts = Parts(text=text, finish_reason=finish, usage=self.usage, raw=self.raw, calls=tuple(calls))
        parts["reasoning"], parts["tokens"] = reasoning or None, tuple(self._tokens)
        return parts

    def _say(self, text: str) -> None:
        if text:
            self._text.append(text)
            self._news.append(text)

    def _content(self, content: object) -> None:
        """A message's content: a string, or parts, of which only text is the answer."""
        if not isinstance(content, list | str | None):
            raise BadResponse
        for part in content if isinstance(content, list) else [content or ""]:
            if isinstance(part, str):
                self._say(part)
            elif (kind := field(part, "type", str)) == "refusal" or part.get("refusal"):
                self._refusal.append(field(part, "refusal", str))
            elif kind in ("thinking", "reasoning") or part.get("phase") == "commentary":
                for name in ("thinking", "reasoning", "summary", "content", "text"):
                    self._think(part.get(name))
            elif kind in ("text", "output_text", ""):
                self._say(field(part, "text", str))

    def _think(self, thought: object) -> None:
        for part in thought if isinstance(thought, list) else [thought]:
            if isinstance(text := part.get("text") if isinstance(part, dict) else part, str) and text:
                self._reasoning.append(text)
                self._news.append(ReasoningPiece(text))

    def _call(self, key: object, name: str = "", arguments: object = None, id: str = "") -> None:
        """More of the call that `key` stands for; with no key, a whole call."""
        call = self._calls.setdefault(object() if key is None else key, _GrowingCall(len(self._calls), []))
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
        name = "" if name == call.name else name  # Some servers repeat it in every chunk.
        call.name, call.id = call.name + name, call.id or id
        call.arguments.append(arguments)
        if name or arguments:
            self._news.append(CallPiece(call.index, name, arguments))

    def _logprobs(self, entries: list[Any]) -> None:
        for entry in entries:
            token = field(entry, "token", str)
            if isinstance(logprob := entry.get("logprob"), int | float):
                self._tokens.append(Token(token, float(logprob)))


def left_open(call: NativeCall) -> NativeCall:
    """Services and libraries close the arguments of a call that was cut off, so that it looks whole."""
    if call.arguments and not is_json(call.arguments):
        return call
    return NativeCall(call.name, call.arguments.rstrip('}]" \r\n\t') or "{", call.id)
