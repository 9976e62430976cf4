"""Asking for a turn: through the service's own tools, or with the tools told in the prompt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from unfence.backends.function import UsersModel
from unfence.backends.messages import Message
from unfence.backends.protocol import Mode, Request, Service
from unfence.client import told_tools
from unfence.client.question import Question
from unfence.client.settings import Options
from unfence.client.watcher import Watcher
from unfence.reply.reply import Reply
from unfence.result import Result
from unfence.schema.offer import Offer
from unfence.streaming import Stream

_MODES: tuple[Mode, ...] = ("tool", "schema", "text")


class ToolsQuestion(Question):
    def __init__(self, target: Any, settings: Options, offer: Offer) -> None:
        super().__init__(target, settings)
        self._offer = offer

    @cached_property
    def key(self) -> str:
        return repr(self._offer)

    def offered_by(self, service: Service) -> Sequence[Mode]:
        # A built-in service that cannot force a call leaves `tool` out of its modes, yet it takes tools.
        return service.modes if isinstance(service, UsersModel) else (*service.modes, "tool")

    def modes(self, offered: Sequence[Mode]) -> list[Mode]:
        wanted = self._settings["mode"]
        if wanted == "auto" or not offered:
            return [mode for mode in _MODES if mode in offered] or ["text"]
        return [wanted if wanted in _MODES else "text"]

    def asked(self, request: Request, *, grammar_held: bool) -> Request:
        if request.mode == "tool":
            return replace(request, tools=self._offer)
        constrained = request.mode == "schema"
        schema = told_tools.grammar(self._offer) if constrained else None
        return replace(request, messages=self.told(request.messages, constrained=constrained), schema=schema)

    def told(self, messages: list[Message], *, constrained: bool) -> list[Message]:
        if self._settings["shape"] == "none":
            return told_tools.as_plain_turns(messages)
        return told_tools.told(messages, self._offer, constrained=constrained)

    async def read(self, reply: Reply, mode: Mode) -> Result[Any]:
        result = await super().read(reply, mode)
        # Ollama drops a call that it cannot parse, and sends an empty message in its place.
        if result.ok and not (result.value.calls or result.value.text):
            return self._failed(reply, "no_answer", "the reply holds neither a call nor an answer")
        return result

    def said(self, result: Result[Any]) -> Message:
        return dict(result.value.message)

    def watcher(self, mode: Mode, *, items: bool) -> Watcher:
        if mode == "schema":
            return Watcher(Stream(limits=self._settings["limits"]), view=told_tools.as_preview)
        return super().watcher(mode, items=False)

    def _answer_in(self, reply: Reply, mode: Mode) -> Reply:
        return replace(reply, text=told_tools.text_in(reply.text)) if mode == "schema" else reply
