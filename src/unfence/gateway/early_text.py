"""The text of a turn with tools that goes out before the turn is valid. What is sent cannot be taken back.

- Some prompts open the model's reasoning, so that its text is reasoning up to a lone `</think>`. Text is held
  unless the upstream sets reasoning apart, or a turn has shown that this model starts with its answer.
- If a call is then bad, the text that introduced it stands, and the retry gives the calls.
- Where the text that was sent does prove wrong, the stream ends with an error.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from unfence import Problem, ReplyError, Run, Turn
from unfence.gateway.upstream import Model
from unfence.reply.reasoning import find_unsaid, may_hold_markers

HELD_SECONDS = 0.5
"""From the first word. A quick turn goes out whole, and a short introduction is held with its call."""


class EarlyText:
    def __init__(self, model: Model, say: Callable[[str], None]) -> None:
        self._model = model
        self._say = say
        self._seen = ""
        self._sent = ""
        self._follows_reasoning = False
        self._holding: asyncio.TimerHandle | None = None

    @property
    def _is_no_reasoning(self) -> bool:
        return self._follows_reasoning or self._model.may_start_in_reasoning is False

    def see(self, text: str, *, after_reasoning: bool) -> None:
        """`text` is that of the turn so far, and empty once a call has begun."""
        if not self._sent:
            self._follows_reasoning = after_reasoning
        self._seen = text if self._is_no_reasoning else ""
        if self._sent:
            self._flow()
        elif not self._seen:
            self.stop()
        elif not self._holding:
            self._holding = asyncio.get_running_loop().call_later(HELD_SECONDS, self._flow)

    def stop(self) -> None:
        if self._holding:
            self._holding.cancel()
            self._holding = None

    def learn_from(self, run: Run[Turn]) -> None:
        replies = (attempt.reply or "" for attempt in run.attempts)
        if any(may_hold_markers(reply) and find_unsaid(reply).lone_closer_end for reply in replies):
            self._model.may_start_in_reasoning = True
        elif self._model.may_start_in_reasoning is None:
            self._model.may_start_in_reasoning = False

    def rest_of(self, turn: Turn) -> str:
        if turn.text.startswith(self._sent):
            return turn.text[len(self._sent) :]
        if turn.calls and self._is_no_reasoning:
            return ""
        raise ReplyError("ambiguous", [Problem("the text that was sent is not that of the valid answer")])

    def _flow(self) -> None:
        if self._seen.startswith(self._sent):
            self._say(self._seen[len(self._sent) :])
            self._sent = self._seen
