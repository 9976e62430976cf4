"""OpenAI and Anthropic refuse some names that MCP allows. `files.read` travels as `files_read`."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import count
from typing import TypeVar

from unfence.wire.history import Message, calls_in
from unfence.wire.parts import CallPiece, NativeCall
from unfence.wire.request import Request

T = TypeVar("T")

_LONGEST = 64
_REFUSED = re.compile(r"[^A-Za-z0-9_-]")


class NameStandIns:
    """The stand-ins for the names in one request."""

    def __init__(self, request: Request) -> None:
        names = [tool.name for tool in request.tools.tools] if request.tools else []
        names += [call.name for message in request.messages for call in calls_in(message)]
        taken = set(names)
        self._stand_ins: dict[str, str] = {}
        for name in dict.fromkeys(names):
            if (plain := _REFUSED.sub("_", name)[-_LONGEST:]) != name:
                options = (f"{plain}_{n}"[-_LONGEST:] if n > 1 else plain for n in count(1))
                self._stand_ins[name] = next(option for option in options if option not in taken)
                taken.add(self._stand_ins[name])
        self._originals = {stand_in: name for name, stand_in in self._stand_ins.items()}

    def sent(self, request: Request) -> Request:
        if not self._stand_ins:
            return request
        if offer := request.tools:
            tools = (replace(tool, name=self._stand_ins.get(tool.name, tool.name)) for tool in offer.tools)
            offer = replace(offer, tools=tuple(tools))
        return replace(request, tools=offer, messages=[*map(self._turn, request.messages)])

    def restored(self, piece: T) -> T:
        if isinstance(piece, CallPiece | NativeCall) and piece.name in self._originals:
            return replace(piece, name=self._originals[piece.name])
        return piece

    def _turn(self, message: Message) -> Message:
        if calls := message.get("tool_calls"):
            renamed = [call | {"function": self._named(call["function"])} for call in calls]
            return message | {"tool_calls": renamed}
        return self._named(message) if message["role"] == "tool" else message

    def _named(self, holder: Message) -> Message:
        stand_in = self._stand_ins.get(holder.get("name", ""))
        return holder | {"name": stand_in} if stand_in else holder
