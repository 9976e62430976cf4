"""Carries out a dialogue's steps. Written once for both clients: see `backends.blocking`."""

from __future__ import annotations

import time
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Any

from unfence.backends.blocking import not_async, settled
from unfence.backends.protocol import Service
from unfence.checks.users_check import failed_check, heed
from unfence.client.cached_replies import CachedReply, key_of
from unfence.client.confidence import by_votes
from unfence.client.dialogue import Call, Dialogue, Failed, Read, RunCheck, Wait
from unfence.client.prompts import Prompt, task_of, users_text
from unfence.client.question import Question
from unfence.client.recording import Recorder
from unfence.client.run import Attempt, AttemptsExhausted, Done, Partial, Retry, Run
from unfence.client.settings import Options
from unfence.client.tools_question import ToolsQuestion
from unfence.client.tracing import Trace, start_trace
from unfence.client.watcher import Watcher
from unfence.errors import BackendError, Problem, ReplyError
from unfence.reply.reply import Reply, Usage
from unfence.result import Result
from unfence.streaming import Item
from unfence.targets.prepare import prepared
from unfence.wire.history import Message
from unfence.wire.parts import CallPiece, ReasoningPiece
from unfence.wire.request import Mode, Request

RunEvent = Partial | Item | Retry | Done[Any]

_MOST_SCHEMAS_REMEMBERED = 256
_VOTING_TEMPERATURE = 0.7
_WAIT_FOR_AN_EQUAL_PROMPT = 0.02


@dataclass(frozen=True, slots=True)
class _Asking:
    task: list[Message]
    question: Question
    settings: Options
    stream: bool
    items: bool
    vote: int = 0


class Driver:
    def __init__(self, service: Service, signature: object, *, blocking: bool) -> None:
        """`signature` tells the model from others of its name."""
        self.signature = signature
        self.service = service
        self.blocking = blocking
        self._recorder = Recorder(service.name, blocking=blocking)
        self._modes_left: dict[str, list[Mode]] = {}
        """By question, where a step down was needed: the server may have refused that one alone."""
        self._being_asked: dict[str, object] = {}
        """The keys in the cache whose reply is on its way."""

    def events(
        self, prompt: Prompt, target: Any, settings: Options, *, stream: bool, items: bool = False
    ) -> AsyncGenerator[RunEvent]:
        """The caller's mistakes are raised here, before any event is asked for."""
        if self.blocking:
            for name in ("check", "on_attempt", "on_reasoning", "parse_with"):
                not_async(settings.get(name), name if name == "check" else f"{name} function")
        task = task_of(prompt, settings["system"])
        if settings["source"] is None:
            settings = settings | {"source": users_text(task)}
        offer = prepared(target).offer
        question = Question(target, settings) if offer is None else ToolsQuestion(target, settings, offer)
        return self._traced(_Asking(task, question, settings, stream, items))

    async def identity(self) -> str:
        """Stands for the model and its server in the cache."""
        facts = await self.service.facts()
        return key_of(self.service.name, self.signature, facts.address, facts.digest)

    async def close(self) -> None:
        self._recorder.close()
        await self.service.close()

    async def _traced(self, job: _Asking) -> AsyncGenerator[RunEvent]:
        trace = start_trace(self.service.name)
        try:
            if job.settings["votes"] > 1:
                run = await self._voted(job, trace)
                for event in _last_events(job, None, run):
                    yield event
            else:
                async with aclosing(self._answered(self._dialogue(job), job, trace)) as events:
                    async for event in events:
                        yield event
        except BaseException as error:
            trace.end(error)
            raise
        trace.end(None)

    def _dialogue(self, job: _Asking) -> Dialogue:
        modes = job.question.modes(job.question.offered_by(self.service))
        if self._modes_left and len(modes) > 1:
            modes = self._modes_left.get(job.question.key, modes)
        stream = job.stream or job.settings["on_reasoning"] is not None
        return Dialogue(job.task, job.question, job.settings, modes, stream=stream)

    async def _voted(self, job: _Asking, trace: Trace) -> Run[Any]:
        began, usage, votes = time.perf_counter(), Usage(), job.settings["votes"]
        runs: list[Run[Any]] = []
        try:
            for number in range(votes):
                vote = _Asking(job.task, job.question, _for_vote(job.settings, number), False, False, number)
                dialogue = self._dialogue(vote)
                try:
                    runs.append(await run_of(self._answered(dialogue, vote, trace)))
                except AttemptsExhausted:
                    if not runs and number == votes - 1:
                        raise
                usage += dialogue.usage
            best, result = by_votes([run.attempts[-1].result for run in runs], votes)
            *failed, valid = runs[best].attempts
            runs[best] = replace(runs[best], attempts=(*failed, replace(valid, result=result)))
        finally:
            for run in runs:
                if not run.cached:
                    await self._recorder.record(run.id, job.question, job.settings, run.attempts[-1])
        return replace(runs[best], usage=usage, seconds=time.perf_counter() - began)

    def _answered(self, dialogue: Dialogue, job: _Asking, trace: Trace) -> AsyncGenerator[RunEvent]:
        # A reply for files depends on the disk, and may quote a secret.
        if job.settings["cache"] and prepared(job.question.target).stored().kind != "files":
            return self._through_cache(dialogue, job, trace)
        return self._drive(dialogue, job, trace)

    async def _through_cache(
        self, dialogue: Dialogue, job: _Asking, trace: Trace
    ) -> AsyncGenerator[RunEvent]:
        from unfence.client.cache import Cache

        cache, request = Cache(job.settings["cache"]), self._first_request(job)
        key = key_of(await self.identity(), request, job.settings["analyse_first"], job.vote)
        # An equal prompt that is being asked is waited for. A stream's reader could keep the others for ever.
        while not job.stream and self._being_asked.setdefault(key, dialogue) is not dialogue:
            await self._sleep(_WAIT_FOR_AN_EQUAL_PROMPT)
        try:
            if (kept := CachedReply.of(cache.get(key))) and (run := await self._reread(kept, request, job)):
                for last in _last_events(job, None, run):
                    yield last
                return
            events = self._drive(dialogue, job, trace, lambda valid: cache.put(key, valid.to_text()))
            async with aclosing(events):
                async for event in events:
                    yield event
        finally:
            if not job.stream:
                del self._being_asked[key]

    def _first_request(self, job: _Asking) -> Request:
        """Without what does not shape its reply."""
        question, settings = job.question, job.settings
        request = Request(
            job.task,
            options=settings["options"] or {},
            mode=question.modes(question.offered_by(self.service))[0],
            temperature=settings["temperature"],
            max_tokens=settings["max_tokens"],
            logprobs=settings["confidence"],
        )
        return question.asked(request, grammar_held=True)

    async def _reread(self, kept: CachedReply, request: Request, job: _Asking) -> Run[Any] | None:
        """None if the reply is valid no longer, as after a change to a validator."""
        result = await job.question.read(kept.reply, kept.mode)
        if not (result.ok and (await self.checked(result, job.settings)).ok):
            return None
        attempt = Attempt(1, result, kept.mode, Usage(), 0.0, request.messages)
        messages = [*request.messages, job.question.said(result)]
        return Run(result.value, (attempt,), messages, Usage(), 0.0, kept.run_id, kept.analysis, cached=True)

    async def checked(self, result: Result[Any], settings: Options) -> Result[Any]:
        try:
            if settings["check"] is not None:
                heed(await self._users(settings["check"], result.value, "check"), result.value)
        except ValueError as error:
            return failed_check(result, error)
        return result

    async def _drive(
        self,
        dialogue: Dialogue,
        job: _Asking,
        trace: Trace,
        keep: Callable[[CachedReply], None] | None = None,
    ) -> AsyncGenerator[RunEvent]:
        question, settings = job.question, job.settings
        mode_count = len(dialogue.modes)
        watcher = None
        for step in dialogue:
            match step:
                case Call(request):
                    watched = job.stream and request.stream
                    watcher = question.watcher(request.mode, items=job.items) if watched else None
                    with trace.call(step):
                        async with aclosing(self._call(step, watcher, settings)) as events:
                            async for event in events:
                                yield event
                case Read(reply, mode):
                    step.result = await question.read(reply, mode)
                case Wait(seconds):
                    await self._sleep(seconds)
                case RunCheck(result):
                    step.result = await self.checked(result, settings)
                case Attempt():
                    trace.attempt(step)
                    if len(dialogue.modes) < mode_count and len(self._modes_left) < _MOST_SCHEMAS_REMEMBERED:
                        self._modes_left[question.key] = dialogue.modes
                    # A valid vote is logged after the count, with its confidence.
                    if step.error or settings["votes"] == 1:
                        await self._recorder.record(dialogue.id, question, settings, step)
                    if settings["on_attempt"] is not None:
                        await self._users(settings["on_attempt"], step, "on_attempt function")
                case Failed(call):
                    await self._recorder.record(dialogue.id, question, settings, call)
                case Retry():
                    yield step
                case Done(run):
                    if keep:
                        keep(CachedReply(reply, mode, run.id, run.analysis))
                    for last in _last_events(job, watcher, run):
                        yield last

    async def _call(
        self, call: Call, watcher: Watcher | None, settings: Options
    ) -> AsyncGenerator[Partial | Item]:
        texts: list[str] = []
        reply, room = None, settings["limits"].size
        try:
            async with aclosing(self.pieces(call.request, settings)) as pieces:
                async for piece in pieces:
                    if isinstance(piece, Reply):
                        reply = piece
                        continue
                    if isinstance(piece, str):
                        texts.append(piece)
                        if (room := room - len(piece)) < 0:
                            reply = Reply("".join(texts), "length")  # Or an endless stream would never end.
                            break
                    for event in watcher.events(piece, call.number) if watcher else ():
                        call.shown = True
                        yield event
        except BackendError as error:
            call.outcome = error
        else:
            call.outcome = reply or Reply("".join(texts))

    async def pieces(self, request: Request, settings: Options) -> AsyncGenerator[str | CallPiece | Reply]:
        """One call. Its reasoning goes to the user's function."""
        async with aclosing(self.service.pieces(request)) as pieces:
            async for piece in pieces:
                if not isinstance(piece, ReasoningPiece):
                    yield piece
                elif settings["on_reasoning"] is not None:
                    await self._users(settings["on_reasoning"], piece.text, "on_reasoning function")

    async def _users(self, function: Callable[[Any], object], argument: object, role: str) -> object:
        outcome = function(argument)
        return not_async(outcome, role) if self.blocking else await settled(outcome)

    async def _sleep(self, seconds: float) -> None:
        if self.blocking:
            time.sleep(seconds)
        else:
            import asyncio

            await asyncio.sleep(seconds)


async def run_of(events: AsyncGenerator[RunEvent]) -> Run[Any]:
    [run] = [event.run async for event in events if isinstance(event, Done)]
    return run


def _for_vote(settings: Options, number: int) -> Options:
    """After the first vote, at temperature 0 or with one seed every reply would be the same."""
    settings = settings | {"confidence": False}
    if number and settings["temperature"] == 0:
        settings["temperature"] = _VOTING_TEMPERATURE
    if isinstance(seed := (options := settings["options"] or {}).get("seed"), int):
        settings["options"] = {**options, "seed": seed + number}
    return settings


def _last_events(job: _Asking, watcher: Watcher | None, run: Run[Any]) -> Iterator[RunEvent]:
    if job.items:
        # What was streamed may have been an example or a draft, and some notations are read only whole.
        shown, items = watcher.items if watcher else [], job.question.items(run.attempts[-1].result)
        if items[: len(shown)] != shown:
            yield Retry(ReplyError("ambiguous", [Problem("the items so far were not those of the answer")]))
            shown = []
        yield from items[len(shown) :]
    yield Done(run)
