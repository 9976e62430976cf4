"""The text of a turn with tools that goes out before the turn is valid. What is sent cannot be taken back.

- Some prompts open the model's reasoning, so that its text is reasoning up to a lone `</think>`. Text is held
  unless the upstream sets reasoning apart, or a turn has shown that this model starts with its answer.
- If a call is then bad, the text that introduced it stands, and the retry gives the calls.
- Where the text that was sent does prove wrong, the stream ends with an error.
"""

from __future__ import annotations

import time

from unfence import Partial, Problem, ReplyError, Run, Turn
from unfence.gateway.upstream import Model
from unfence.reply.reasoning import find_unsaid, may_hold_markers

HELD_SECONDS = 0.25
"""Too short to notice. A quick turn goes out whole, and a short introduction is held with its call."""


class EarlyText:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._sent = ""
        self._began = time.monotonic()

    @property
    def may_flow(self) -> bool:
        return self._model.may_start_in_reasoning is False

    def more_in(self, partial: Partial) -> str:
        data = partial.data
        if not data or data["calls"] or time.monotonic() - self._began < HELD_SECONDS:
            return ""
        if not data["text"].startswith(self._sent):
            return ""
        more, self._sent = data["text"][len(self._sent) :], data["text"]
        return str(more)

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
