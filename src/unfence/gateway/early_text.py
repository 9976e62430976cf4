"""The text of a turn with tools that goes out before the turn is valid. What is sent cannot be taken back.

- Some prompts open the model's reasoning, so that its text is reasoning up to a lone `</think>`. Text is held
  unless the upstream sets reasoning apart, or a turn has shown that this model starts with its answer.
- If a call is then bad, the text that introduced it stands, and the retry gives the calls.
- Where the text that was sent does prove wrong, the stream ends with an error.
"""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

from unfence import Done, Partial, Problem, ReplyError, Run, Turn
from unfence.gateway.upstream import Model
from unfence.reply.reasoning import find_unsaid, may_hold_markers

HELD_SECONDS = 0.5
"""From the first word. A quick turn goes out whole, and a short introduction is held with its call."""


class EarlyText:
    def __init__(self, model: Model, say: Callable[[str], Awaitable[None]]) -> None:
        self._model = model
        self._say = say
        self._seen = ""
        self._sent = ""
        self._news = asyncio.Event()
        self._over = asyncio.Event()

    @property
    def may_flow(self) -> bool:
        return self._model.may_start_in_reasoning is False

    async def run_of(self, events: AsyncIterator[object]) -> Run[Turn]:
        """The run that `events` end with. Its text is passed on meanwhile."""
        flowing = asyncio.create_task(self._flow())
        try:
            async for event in events:
                if isinstance(event, Done):
                    run: Run[Turn] = event.run
                data = event.data if isinstance(event, Partial) else None
                self._seen = data["text"] if data and not data["calls"] else ""
                if self._seen:
                    self._news.set()
        finally:
            # Cancelling it could lose text that counts as sent.
            self._over.set()
            self._news.set()
            await flowing
        return run

    def learn_from(self, run: Run[Turn]) -> None:
        replies = (attempt.reply or "" for attempt in run.attempts)
        if any(may_hold_markers(reply) and find_unsaid(reply).lone_closer_end for reply in replies):
            self._model.may_start_in_reasoning = True
        elif self._model.may_start_in_reasoning is None:
            self._model.may_start_in_reasoning = False

    def rest_of(self, turn: Turn) -> str:
        if turn.text.startswith(self._sent):
            return turn.text[len(self._sent) :]
        if turn.calls and self.may_flow:
            return ""
        raise ReplyError("ambiguous", [Problem("the text that was sent is not that of the valid answer")])

    async def _flow(self) -> None:
        while not self._over.is_set():
            self._news.clear()
            if self._seen and not self._sent:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._over.wait(), HELD_SECONDS)
                    return
            if self._seen.startswith(self._sent) and (more := self._seen[len(self._sent) :]):
                self._sent = self._seen
                await self._say(more)
            await self._news.wait()
