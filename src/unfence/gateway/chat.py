"""Answering a chat request: as plain text, as JSON, or as a turn with calls."""

from __future__ import annotations

from contextlib import aclosing
from functools import partial

from unfence import BackendError, Options, Reply, Turn
from unfence.client.prompts import users_text
from unfence.gateway.chat_request import ChatRequest
from unfence.gateway.completion import Completion
from unfence.gateway.definitions import Definition
from unfence.gateway.early_text import EarlyText
from unfence.gateway.parser import Parser
from unfence.gateway.upstream import Model
from unfence.result import as_json
from unfence.wire.ending import ending_of, was_broken_off

_FINISH_REASONS = {"finished": "stop", None: "stop", "refused": "content_filter"}
_JSON_OR_CALLS = "When you call no tool, answer in JSON with this schema: "


class Chat:
    def __init__(self, request: ChatRequest, model: Model, parser: Parser, completion: Completion) -> None:
        self._request = request
        self._model = model
        self._parser = parser
        self._completion = completion

    async def answer(self) -> None:
        try:
            if self._request.tools:
                await self._turn(self._request.tools)
            elif self._request.schema:
                await self._json(self._request.schema)
            else:
                await self._plain()
        finally:
            self._completion.put_headers()

    async def _plain(self) -> None:
        request, said = self._request, 0
        options: Options = {"temperature": None, **request.options}
        reply = Reply("")
        async with aclosing(
            self._model.client.relay(request.messages, stream=request.stream, **options)
        ) as pieces:
            async for piece in pieces:
                if isinstance(piece, Reply):
                    reply = piece
                else:
                    said += len(piece)
                    await self._completion.say(piece)
        if was_broken_off(reply.finish_reason):
            raise BackendError("the upstream gave up on the reply before its end", retryable=True)
        finish_reason = _FINISH_REASONS.get(ending_of(reply.finish_reason), "length")
        message = {"content": (reply.text or "")[said:]} | _reasoning(reply.reasoning)
        await self._completion.finish(message, finish_reason, reply.usage)

    async def _json(self, schema: Definition) -> None:
        target = await self._parser.target(schema)
        run = await self._model.client.run(self._request.messages, target, **self._options(schema))
        await self._completion.finish({"content": as_json(run.value)}, "stop", run.usage)

    async def _turn(self, tools: Definition) -> None:
        request, client = self._request, self._model.client
        target, options = await self._parser.target(tools), self._options(tools)
        early, content = EarlyText(self._model, self._completion.say), list[str]()
        if request.schema and not request.must_call:
            await self._parser.target(request.schema)
            options["system"] = _JSON_OR_CALLS + request.schema.text
            options["check"] = partial(self._text_as_json, request.schema, content)
        if request.stream and not (request.schema or request.must_call) and early.may_flow:
            async with aclosing(client.stream(request.messages, target, **options)) as events:
                run = await early.run_of(events)
        else:
            run = await client.run(request.messages, target, **options)
        turn: Turn = run.value
        early.learn_from(run)
        text = content[0] if content else early.rest_of(turn)
        message = turn.message | {"content": (text or None) if turn.calls else text}
        del message["role"]
        finish_reason = "tool_calls" if turn.calls else "stop"
        await self._completion.finish(message | _reasoning(turn.reasoning), finish_reason, run.usage)

    async def _text_as_json(self, schema: Definition, content: list[str], turn: Turn) -> None:
        """With tools and a format, a turn without calls is the answer."""
        if not turn.calls:
            source = users_text(self._request.messages)
            result = await self._parser.parse(schema, Reply(turn.text), source=source)
            if result.error:
                raise ValueError(result.error.feedback)
            content.append(as_json(result.value))
            self._completion.note_repairs_of_content(result)

    def _options(self, definition: Definition) -> Options:
        parse = partial(self._parser.parse, definition)
        return self._request.options | {"parse_with": parse, "on_attempt": self._completion.note}


def _reasoning(text: str | None) -> dict[str, str]:
    return {"reasoning_content": text} if text else {}
