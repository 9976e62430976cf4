"""Answering a request as plain text, as JSON, or as a turn with calls. This knows no protocol."""

from __future__ import annotations

import asyncio
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from typing import Any

from unfence import Attempt, BackendError, Done, Options, Partial, Reply, Result, Run, Turn
from unfence.client.prompts import users_text
from unfence.client.retrying import pause
from unfence.gateway.definitions import TargetText, definition_of, tools_definition
from unfence.gateway.early_text import EarlyText
from unfence.gateway.errors import broken_off
from unfence.gateway.exchange import Exchange
from unfence.gateway.parser import Parser
from unfence.gateway.upstream import Model
from unfence.result import as_json
from unfence.tools.turn import WordsCut
from unfence.wire.encoder import Finish, FinishReason
from unfence.wire.ending import ending_of, was_broken_off
from unfence.wire.incoming import Incoming
from unfence.wire.parts import NativeCall, Usage

_MOST_WAITS = 4
_REASONS: dict[str | None, FinishReason] = {"finished": "stop", None: "stop", "refused": "content_filter"}
_JSON_OR_CALLS = "When you call no tool, answer in JSON with this schema: "


@dataclass
class _Stopped(Exception):
    """The limit on tokens or the service ended the turn before any call. Asked again, it would end alike."""

    reason: FinishReason
    turn: Turn


class Healing:
    def __init__(
        self, request: Incoming, options: Options, model: Model, parser: Parser, exchange: Exchange
    ) -> None:
        self._request = request
        self._options: Options = options | {"on_reasoning": self._think if request.stream else None}
        self._model = model
        self._parser = parser
        self._exchange = exchange
        self._schema = None
        if request.schema is not None:
            self._schema = definition_of("schema", request.schema, request.schema_field)
        self._must_call = bool(request.tools and request.tools.required)
        self._takes_words = not (self._schema or self._must_call)
        self._said: list[str] = []
        self._thought = ""
        self._usage = Usage()
        self._report: dict[str, Any] = {}
        self._reply = Reply("")
        """The one that was parsed last."""
        self._json_in_text: Result[Any] | None = None

    async def answer(self) -> Finish:
        waits = 0
        while True:
            try:
                if self._request.tools:
                    return await self._turn(tools_definition(self._request.tools))
                return await (self._json(self._schema) if self._schema else self._plain())
            except BackendError as error:
                if self._dropped_effort(error):
                    continue
                # Before the first byte, the caller's SDK sees the status and waits by itself.
                may_wait = self._exchange.has_begun and not self._said and waits < _MOST_WAITS
                if not may_wait or (seconds := pause(error, waits)) is None:
                    raise
            waits += 1
            await asyncio.sleep(seconds)

    async def _plain(self) -> Finish:
        options: Options = {"temperature": None, "max_tokens": self._model.usual_cap, **self._options}
        pieces = self._model.client.relay(self._request.messages, stream=self._request.stream, **options)
        async with aclosing(pieces):
            async for piece in pieces:
                if isinstance(piece, Reply):
                    reply = piece
                else:
                    self._say(piece)
        if was_broken_off(reply.finish_reason):
            raise broken_off()
        self._usage, rest = reply.usage, (reply.text or "")[sum(map(len, self._said)) :]
        return self._finish(_REASONS.get(reply.ending, "length"), reply.reasoning, rest)

    async def _json(self, schema: TargetText) -> Finish:
        target = await self._parser.target(schema)
        options: Options = {"parse_with": partial(self._parse, schema), "on_attempt": self._note}
        run = await self._model.client.run(self._request.messages, target, **self._options | options)
        return self._finish("stop", self._reply.reasoning, as_json(run.value))

    async def _turn(self, tools: TargetText) -> Finish:
        options: Options = {"max_tokens": self._model.usual_cap, **self._options}
        options |= {"parse_with": partial(self._parse, tools), "on_attempt": self._note_turn}
        if self._schema and not self._must_call:
            await self._parser.target(self._schema)
            options["system"] = _JSON_OR_CALLS + self._schema.text
            options["check"] = partial(self._text_as_json, self._schema)
        early = EarlyText(self._model, self._say)
        try:
            run = await self._run(await self._parser.target(tools), options, early)
        except _Stopped as stopped:
            return self._finish(stopped.reason, stopped.turn.reasoning, early.rest_of(stopped.turn))
        finally:
            early.stop()
        early.learn_from(run)
        turn = run.value
        text = as_json(self._json_in_text.value) if self._json_in_text else early.rest_of(turn)
        calls = [NativeCall(call.name, as_json(call.arguments), call.id) for call in turn.calls]
        return self._finish("tool_calls" if calls else "stop", turn.reasoning, text, *calls)

    async def _run(self, target: Any, options: Options, early: EarlyText) -> Run[Turn]:
        if not self._request.stream:
            return await self._model.client.run(self._request.messages, target, **options)
        async with aclosing(self._model.client.stream(self._request.messages, target, **options)) as events:
            async for event in events:
                if isinstance(event, Done):
                    run = event.run
                elif isinstance(event, Partial) and (turn := event.data):
                    self._catch_up(turn.get("reasoning", ""))
                    words = turn["text"] if self._takes_words and not turn["calls"] else ""
                    early.see(words, after_reasoning=bool(self._thought))
                else:
                    early.see("", after_reasoning=False)
        return run

    async def _parse(self, definition: TargetText, reply: Reply, target: Any, **options: Any) -> Result[Any]:
        self._reply = reply
        return await self._parser.parse(definition, reply, target, **options)

    async def _text_as_json(self, schema: TargetText, turn: Turn) -> None:
        """With tools and a format, a turn without calls is the answer."""
        if not turn.calls:
            source = users_text(self._request.messages)
            result = await self._parser.parse(schema, Reply(turn.text), source=source)
            if result.error:
                raise ValueError(result.error.feedback)
            self._json_in_text = result

    def _note(self, attempt: Attempt) -> None:
        """The last attempt is told in the headers, and in the body, since a stream may have sent those."""
        self._usage += attempt.usage
        results = filter(None, [attempt.result, self._json_in_text])
        repairs = list(dict.fromkeys(repair.name for result in results for repair in result.repairs))
        self._report = {"unfence": {"attempts": attempt.number, "repairs": repairs}}
        self._exchange.headers["x-unfence-attempts"] = str(attempt.number)
        self._exchange.headers["x-unfence-repairs"] = ", ".join(repairs)

    def _note_turn(self, attempt: Attempt) -> None:
        self._note(attempt)
        reply, self._reply = self._reply, Reply("")
        if not self._takes_words:
            return
        if isinstance(attempt.error, WordsCut):
            raise _Stopped("length", attempt.error.turn)
        if reply.ending == "cut" and not (reply.calls or (reply.text or "").strip()):
            raise _Stopped("length", Turn(reasoning=reply.reasoning or ""))
        if ending_of(attempt.result.finish_reason) == "refused":
            raise _Stopped("content_filter", Turn(text=(attempt.reply or "").strip()))

    def _dropped_effort(self, error: BackendError) -> bool:
        """Clients ask any model for an effort of reasoning, and Ollama refuses one that cannot reason."""
        theirs = dict(self._options["options"] or {})
        is_translated = "reasoning_effort" in self._request.settings
        if not (is_translated and "support thinking" in str(error) and theirs.pop("think", None)):
            return False
        self._options["options"] = theirs
        self._exchange.name_left_out(["reasoning_effort"])
        return True

    def _finish(self, reason: FinishReason, reasoning: str | None, rest: str, *calls: NativeCall) -> Finish:
        self._catch_up(reasoning or "")
        self._say(rest)
        return Finish(reason, self._usage, "".join(self._said), self._thought, calls, self._report)

    def _catch_up(self, reasoning: str) -> None:
        """Sends what `reasoning` has more than what went out. A retry's own is not sent after the first."""
        if reasoning.startswith(self._thought):
            self._think(reasoning[len(self._thought) :])

    def _think(self, text: str) -> None:
        self._thought += text
        self._exchange.grow("thinking", text)

    def _say(self, text: str) -> None:
        if text:
            self._said.append(text)
            self._exchange.grow("text", text)
