"""The dialogue with a model. It does no I/O: it yields steps, and its driver fills in how they went.

- A reply that can be mended costs no second call.
- A retry holds the task, the latest failed reply and its feedback. No failed request is sent twice.
- Trouble with the service uses up no attempt and never enters a prompt.
"""

from __future__ import annotations

import logging
import secrets
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from unfence.client.copying import Doubts
from unfence.client.question import Question
from unfence.client.retrying import (
    after_a_loop,
    feedback,
    followed_up,
    how_stuck,
    pause,
    raised,
    rules_alone,
    shortened,
)
from unfence.client.run import Attempt, AttemptsExhausted, Done, Retry, Run
from unfence.client.settings import Options
from unfence.errors import BackendError
from unfence.files.secrets import quoting_only
from unfence.reply.reply import Reply, Usage
from unfence.result import Result
from unfence.wire.ending import was_broken_off
from unfence.wire.history import Message, text_of, with_note
from unfence.wire.request import Mode, Request, Stuck

_ANALYSE = "Think this through and answer in plain words."
_NOW_ANSWER = "Now give that answer in the wanted form. Add nothing and leave nothing out."
_TEMPERATURE_TO_BREAK_OUT = 0.5


@dataclass
class Call:
    """Send the request. `outcome` is the reply or the failure; `shown` says that partials went out."""

    request: Request
    number: int
    outcome: Reply | BackendError = field(init=False)
    shown: bool = False


@dataclass
class Read:
    """Parse the reply."""

    reply: Reply
    mode: Mode
    result: Result[Any] = field(init=False)


@dataclass
class RunCheck:
    """Put `result` through the user's check."""

    result: Result[Any]


@dataclass(frozen=True)
class Wait:
    seconds: float


@dataclass(frozen=True)
class Failed:
    """The run is about to end with this call's `BackendError`."""

    call: Call


Step = Call | Read | RunCheck | Wait | Failed | Attempt | Retry | Done[Any]
T = TypeVar("T")
Steps = Generator[Step, None, T]


class Dialogue:
    def __init__(
        self,
        task: list[Message],
        question: Question,
        settings: Options,
        modes: Sequence[Mode],
        *,
        stream: bool,
    ) -> None:
        self.id = secrets.token_hex(8)
        self.modes = list(modes)
        """The mode in use, and those to step down to."""
        self._task = task
        self._question = question
        self._settings = settings
        self._stream = stream
        self._cap = settings["max_tokens"]
        self._temperature = settings["temperature"]
        self._attempts: list[Attempt] = []
        self._doubts = Doubts(task)
        self.usage = Usage()
        self._analysis: str | None = None
        self._analysing = settings["analyse_first"]
        self._failure: Result[Any] | None = None
        self._echo: str | None = None
        self._stuck: Stuck | None = None
        self._grammar_held = True
        self._room_for_echo = True
        self._only_needs_room = False

    def __iter__(self) -> Iterator[Step]:
        began = time.perf_counter()
        while True:
            attempt, reply = yield from self._attempt()
            self._attempts.append(attempt)
            yield attempt
            error = attempt.error
            if error is None:
                break
            if error.kind == "refused" or attempt.number == self._settings["attempts"]:
                raise AttemptsExhausted(error, self._attempts)
            self._learn_from(attempt, reply)
            yield Retry(error)
        messages = [*attempt.messages, self._question.said(attempt.result)]
        seconds = time.perf_counter() - began
        attempts = tuple(self._attempts)
        yield Done(
            Run(attempt.result.value, attempts, messages, self.usage, seconds, self.id, self._analysis)
        )

    def _attempt(self) -> Steps[tuple[Attempt, Reply]]:
        """An analysis is part of the attempt that formats it, unless it fails."""
        began, spent = time.perf_counter(), Usage()
        while True:
            request, reply = yield from self._call()
            spent += reply.usage
            if not self._analysing:
                yield (read := Read(reply, request.mode))
                result = read.result
                break
            if (unusable := self._question.read_analysis(reply)) is not None:
                result = unusable
                break
            self._analysis, self._analysing, self._failure, self._stuck = reply.text, False, None, None
            self._temperature = None if self._temperature is None else 0
        result = self._doubts.checked(result)
        if result.ok and self._settings["check"] is not None:
            yield (check := RunCheck(result))
            result = check.result
        self.usage += spent
        number, seconds = len(self._attempts) + 1, time.perf_counter() - began
        return Attempt(number, result, request.mode, spent, seconds, request.messages, reply.raw), reply

    def _call(self) -> Steps[tuple[Request, Reply]]:
        waits = 0
        while True:
            yield (call := Call(self._request(), len(self._attempts) + 1))
            if isinstance(error := call.outcome, Reply):
                return call.request, error
            if error.kind == "unsupported" and len(self.modes) > 1 and not self._analysing:
                refused = self.modes.pop(0)
                logging.getLogger("unfence").warning(
                    "stepping down from mode %s to %s: %s", refused, self.modes[0], error
                )
            elif error.kind == "too_long" and self._failure is not None and self._room_for_echo:
                self._room_for_echo = False
            elif waits < self._settings["busy_retries"] and (seconds := pause(error, waits)) is not None:
                waits += 1
                yield Wait(seconds)
            else:
                yield Failed(call)
                raise error
            if call.shown:
                yield Retry(error)

    def _request(self) -> Request:
        messages = self._task
        if self._analysis is not None:
            messages = followed_up(messages, self._analysis, _NOW_ANSWER)
        request = Request(
            with_note(messages, _ANALYSE) if self._analysing else messages,
            None,
            self._settings["options"] or {},
            mode="text" if self._analysing else self.modes[0],
            temperature=self._temperature,
            max_tokens=self._cap,
            timeout=self._settings["timeout"],
            stream=self._stream and not self._analysing,
            stuck=self._stuck,
            logprobs=self._settings["confidence"] and not self._analysing,
        )
        if not self._analysing:
            request = self._question.asked(request, grammar_held=self._grammar_held)
        if self._failure is None:
            return request
        messages = self._with_feedback(request.messages)
        return replace(request, messages=messages, temperature=self._temperature)

    def _with_feedback(self, messages: list[Message]) -> list[Message]:
        failure = self._failure
        if failure is None or failure.error is None:
            return messages
        if self._stuck == "loop":
            messages = with_note(messages, after_a_loop(failure.error))
        elif self._stuck == "value" or self._doubts.just_raised:
            messages = with_note(messages, rules_alone(failure.error))
        elif self._room_for_echo:
            note = feedback(failure.error, stuck=self._stuck is not None)
            messages = followed_up(messages, shortened(self._echo), note)
        else:
            messages = with_note(messages, f"You answered this before. {failure.error.feedback}")
        if self._only_needs_room or all(messages != tried.messages for tried in self._attempts):
            return messages
        # A change of words alone seldom moves a small model.
        if self._temperature is not None:
            self._temperature = max(self._temperature, _TEMPERATURE_TO_BREAK_OUT)
        return with_note(messages, f"This is attempt {len(self._attempts) + 1}: do not repeat yourself.")

    def _learn_from(self, attempt: Attempt, reply: Reply) -> None:
        failure = self._as_told(attempt.result)
        stuck, cap = how_stuck(failure, self._failure), self._cap
        if attempt.error and attempt.error.kind == "truncated":
            needs_more = not was_broken_off(reply.finish_reason) and stuck != "loop"
            if needs_more and cap is not None and self._settings["raise_max_tokens"]:
                self._cap = raised(cap)
        elif not self._analysing and not self._question.could_be_constrained(reply):
            # The server ignored the schema, so the model must hear the whole shape.
            self._grammar_held = False
        # The model did nothing wrong, and told of the cut, a small one blanks the values that it had.
        self._only_needs_room = cap is not None and cap <= reply.usage.output_tokens < (self._cap or 0)
        if not self._only_needs_room:
            self._stuck, self._failure, self._echo = stuck, failure, self._question.echo(reply)

    def _as_told(self, failure: Result[Any]) -> Result[Any]:
        """Feedback quotes no line of the user's files that the model has not seen."""
        seen = "\n".join([*map(text_of, self._task), failure.reply or ""])
        return replace(failure, error=failure.error and quoting_only(failure.error, seen))
