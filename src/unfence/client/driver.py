"""Carries out a dialogue's steps. Written once for both clients: see `backends.blocking`."""

from __future__ import annotations

import json
import os
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial
from typing import TYPE_CHECKING, Any

from unfence.backends.blocking import not_async, settled
from unfence.backends.messages import Prompt, messages_of
from unfence.backends.protocol import Mode, Service
from unfence.checking import failed_check, heed
from unfence.client.dialogue import Call, Dialogue, Failed, RunCheck, Wait
from unfence.client.question import Question
from unfence.client.run import Attempt, Done, Partial, Retry
from unfence.client.settings import Settings
from unfence.errors import BackendError
from unfence.reply.reply import Reply

if TYPE_CHECKING:
    from unfence.runlog import RunLog

Event = Partial | Retry | Done[Any]
_MOST_SCHEMAS_REMEMBERED = 256


class Driver:
    def __init__(self, service: Service, *, blocking: bool) -> None:
        self.service = service
        self._blocking = blocking
        self._logs: dict[object, RunLog] = {}
        self._modes_left: dict[str, list[Mode]] = {}
        """By schema, where a step down was needed: the server may have refused that one alone."""

    def events(
        self, prompt: Prompt, target: Any, settings: Settings, *, stream: bool
    ) -> AsyncGenerator[Event]:
        """The caller's mistakes are raised here, before any event is asked for."""
        if self._blocking:
            not_async(settings.check, "check")
            not_async(settings.on_attempt, "on_attempt function")
        question = Question(target, settings)
        modes = question.modes(self.service.modes)
        if self._modes_left and len(modes) > 1:
            modes = self._modes_left.get(_key(question), modes)
        dialogue = Dialogue(messages_of(prompt), question, settings, modes, stream=stream)
        return self._drive(dialogue, question, settings)

    async def close(self) -> None:
        for log in self._logs.values():
            log.close()
        await self.service.close()

    async def _drive(
        self, dialogue: Dialogue, question: Question, settings: Settings
    ) -> AsyncGenerator[Event]:
        mode_count = len(dialogue.modes)
        record = partial(self._record, dialogue, question, settings)
        for step in dialogue:
            match step:
                case Call():
                    async with aclosing(self._call(step, question, settings.limits.size)) as partials:
                        async for event in partials:
                            yield event
                case Wait(seconds):
                    await self._sleep(seconds)
                case RunCheck(result) if settings.check is not None:
                    try:
                        heed(await self._users(settings.check, result.value, "check"), result.value)
                    except ValueError as error:
                        step.result = failed_check(result, error)
                case Attempt():
                    if len(dialogue.modes) < mode_count and len(self._modes_left) < _MOST_SCHEMAS_REMEMBERED:
                        self._modes_left[_key(question)] = dialogue.modes
                    await record(step)
                    if settings.on_attempt is not None:
                        await self._users(settings.on_attempt, step, "on_attempt function")
                case Failed(call):
                    await record(call)
                case Retry() | Done():
                    yield step

    async def _call(self, call: Call, question: Question, room: int) -> AsyncGenerator[Partial]:
        stream = question.stream() if call.request.stream else None
        texts: list[str] = []
        reply = shown = None
        try:
            async with aclosing(self.service.pieces(call.request)) as pieces:
                async for piece in pieces:
                    if isinstance(piece, Reply):
                        reply = piece
                        continue
                    texts.append(piece)
                    if (room := room - len(piece)) < 0:
                        reply = Reply("".join(texts), "length")  # Or an endless stream would never end.
                        break
                    if stream is not None:
                        stream.feed(piece)
                        if (data := stream.snapshot()) != shown:
                            call.shown, shown = True, data
                            yield Partial(call.number, data)
        except BackendError as error:
            call.outcome = error
        else:
            call.outcome = reply or Reply("".join(texts))

    async def _users(self, function: Callable[[Any], object], argument: object, role: str) -> object:
        outcome = function(argument)
        return not_async(outcome, role) if self._blocking else await settled(outcome)

    async def _sleep(self, seconds: float) -> None:
        if self._blocking:
            time.sleep(seconds)
        else:
            import asyncio

            await asyncio.sleep(seconds)

    async def _record(
        self, dialogue: Dialogue, question: Question, settings: Settings, end: Attempt | Call
    ) -> None:
        if (log := self._log(settings)) is None:
            return
        sent = end if isinstance(end, Attempt) else end.request
        details: dict[str, Any] = {
            "run_id": dialogue.id,
            "attempt": end.number,
            "prompt": sent.messages,
            "model": self.service.name,
            "mode": sent.mode,
            "metadata": settings.metadata,
            "flat": question.flat,
            "target": question.target,
        }
        outcome: Any = end.result if isinstance(end, Attempt) else end.outcome
        if isinstance(end, Attempt):
            usage = end.usage
            details |= {
                "input_tokens": usage.input_tokens,
                "output_tokens": usage.output_tokens,
                "seconds": end.seconds,
            }
        if self._blocking:
            log.record(outcome, **details)
        else:
            import asyncio

            await asyncio.to_thread(log.record, outcome, **details)

    def _log(self, settings: Settings) -> RunLog | None:
        wanted = os.environ.get("UNFENCE_LOG") if settings.log is None else settings.log
        if not wanted:
            return None
        from unfence.runlog import RunLog

        if isinstance(wanted, RunLog):
            return wanted
        return self._logs.get(wanted) or self._logs.setdefault(wanted, RunLog(wanted))


def _key(question: Question) -> str:
    return json.dumps(question.schema, default=str)
