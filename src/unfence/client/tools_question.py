"""Asking for a turn: through the service's own tools, or with the tools told in the prompt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any
from zlib import crc32

from unfence.backends.function import UsersModel
from unfence.backends.protocol import Service
from unfence.client import told_tools
from unfence.client.question import Question
from unfence.client.settings import Options
from unfence.client.watcher import Watcher
from unfence.reply.reply import Reply
from unfence.result import Result
from unfence.schema.offer import Offer
from unfence.streaming import Stream
from unfence.tools.turn import made_id
from unfence.wire.history import Message, calls_in, text_of, with_note
from unfence.wire.request import Mode, Request

_MODES: tuple[Mode, ...] = ("tool", "schema", "text")


class ToolsQuestion(Question):
    def __init__(self, target: Any, settings: Options, offer: Offer) -> None:
        super().__init__(target, settings)
        self._offer = offer
        self._can_force = True
        self._conversation: list[Message] = []
        """Of the latest request."""

    @cached_property
    def key(self) -> str:
        return repr(self._offer)

    def offered_by(self, service: Service) -> Sequence[Mode]:
        # A built-in service that cannot force a call leaves `tool` out of its modes, yet it takes tools.
        self._can_force = "tool" in service.modes
        return service.modes if isinstance(service, UsersModel) else (*service.modes, "tool")

    def modes(self, offered: Sequence[Mode]) -> list[Mode]:
        wanted = self._settings["mode"] if self._offer.tools else "text"
        if wanted == "auto" or not offered:
            # A forced tool is a schema, so a grammar can do what the service cannot.
            is_schema = self._offer.required and len(self._offer.tools) == 1 and not self._can_force
            order: Sequence[Mode] = ("schema", "tool", "text") if is_schema else _MODES
            return [mode for mode in order if mode in offered] or ["text"]
        return [wanted if wanted in _MODES else "text"]

    def asked(self, request: Request, *, grammar_held: bool) -> Request:
        self._conversation = messages = request.messages
        if request.mode == "tool":
            if self._offer.required and not self._can_force:
                messages = with_note(messages, told_tools.call_required(self._offer))
            return replace(request, messages=messages, tools=self._offer)
        constrained = request.mode == "schema"
        schema = told_tools.grammar(self._offer) if constrained else None
        return replace(request, messages=self.told(messages, constrained=constrained), schema=schema)

    def told(self, messages: list[Message], *, constrained: bool) -> list[Message]:
        if self._settings["shape"] == "none" or not self._offer.tools:
            return told_tools.as_plain_turns(messages)
        return told_tools.told(messages, self._offer, constrained=constrained)

    async def read(self, reply: Reply, mode: Mode) -> Result[Any]:
        results = tuple(text_of(each) for each in self._conversation if each["role"] == "tool")
        result = await super().read(replace(reply, tool_results=results), mode)
        # Ollama drops a call that it cannot parse, and sends an empty message in its place.
        if result.ok and not (result.value.calls or result.value.text):
            return self._failed(reply, "no_answer", "the reply holds neither a call nor an answer")
        is_later_turn = any(each["role"] in ("assistant", "tool") for each in self._conversation)
        return self._with_new_ids(result) if result.ok and result.value.calls and is_later_turn else result

    def said(self, result: Result[Any]) -> Message:
        return dict(result.value.message)

    def watcher(self, mode: Mode, *, items: bool) -> Watcher:
        if mode == "schema":
            return Watcher(Stream(limits=self._settings["limits"]), view=told_tools.as_preview)
        return super().watcher(mode, items=False)

    def _with_new_ids(self, result: Result[Any]) -> Result[Any]:
        """A program may skip a call whose id it has seen. The same conversation gives the same ids."""
        messages, turn = self._conversation, result.value
        used = {call.id for each in messages for call in calls_in(each)} | {
            each.get("tool_call_id") for each in messages
        }
        number = crc32(ascii([result.reply, sorted(map(str, used)), *map(text_of, messages)]).encode())
        calls = []
        for call in turn.calls:
            # An id that stands in the reply is the model's or the service's, which may want it back.
            call_id = call.id if call.id in (result.reply or "") else None
            while call_id is None or call_id in used:
                call_id = made_id(number := number + 1)
            used.add(call_id)
            calls.append(replace(call, id=call_id))
        return replace(result, _value=replace(turn, calls=tuple(calls)))

    def _answer_in(self, reply: Reply, mode: Mode) -> Reply:
        if mode != "schema":
            return reply
        return replace(reply, text=told_tools.text_in(reply.text, cut=reply.ending == "cut"))
