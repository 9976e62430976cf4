"""An answer in OpenAI's chat form, whole or as chunks."""

from __future__ import annotations

import secrets
import time
from typing import Any

from unfence import Attempt, Repair, Result
from unfence.gateway.chat_request import ChatRequest
from unfence.gateway.exchange import Exchange
from unfence.reply.reply import Usage


class Completion:
    def __init__(self, request: ChatRequest, exchange: Exchange) -> None:
        self._request = request
        self._exchange = exchange
        self._head = {
            "id": f"chatcmpl-{secrets.token_hex(12)}",
            "object": "chat.completion.chunk" if request.stream else "chat.completion",
            "created": int(time.time()),
            "model": request.model,
        }
        self._role = {"role": "assistant"}
        self._report: dict[str, Any] = {}
        self._in_content: tuple[Repair, ...] = ()

    def note_repairs_of_content(self, result: Result[Any]) -> None:
        """`result` is the JSON in the text of the valid turn."""
        self._in_content = result.repairs

    def note(self, attempt: Attempt) -> None:
        """The last attempt is told in the headers, and in the body, since a stream may have sent those."""
        repairs = list(dict.fromkeys(repair.name for repair in attempt.result.repairs + self._in_content))
        self._report = {"unfence": {"attempts": attempt.number, "repairs": repairs}}

    def put_headers(self) -> None:
        if report := self._report.get("unfence"):
            self._exchange.headers["x-unfence-attempts"] = str(report["attempts"])
            self._exchange.headers["x-unfence-repairs"] = ", ".join(report["repairs"])

    async def say(self, text: str) -> None:
        await self._exchange.event(self._chunk({"content": text}))

    async def finish(self, message: dict[str, Any], finish_reason: str, usage: Usage) -> None:
        """Of a stream's message, `message` is what has not been said."""
        self.put_headers()
        counts = {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.input_tokens + usage.output_tokens,
        }
        if not self._request.stream:
            choice = {
                "index": 0,
                "message": self._role | message,
                "logprobs": None,
                "finish_reason": finish_reason,
            }
            await self._exchange.json(self._head | {"choices": [choice], "usage": counts} | self._report)
            return
        if calls := message.get("tool_calls"):
            message = message | {"tool_calls": [{"index": at} | call for at, call in enumerate(calls)]}
        chunks = [self._chunk(message), self._chunk({}, finish_reason) | self._report]
        if self._request.streams_usage:
            chunks.append(self._head | {"choices": [], "usage": counts})
        await self._exchange.last_events(chunks)

    def _chunk(self, delta: dict[str, Any], finish_reason: str | None = None) -> dict[str, Any]:
        role, self._role = self._role, {}
        return self._head | {"choices": [{"index": 0, "delta": role | delta, "finish_reason": finish_reason}]}
