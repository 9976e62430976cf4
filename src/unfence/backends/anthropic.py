"""Anthropic, through its SDK."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from typing import Any

from unfence.backends.blocking import each, settled
from unfence.backends.connection import Outgoing
from unfence.backends.deadline import Deadline
from unfence.backends.sdk import SdkRemote
from unfence.wire.history import without
from unfence.wire.messages.reply_reader import MessagesDecoder
from unfence.wire.messages.request_writer import messages_body
from unfence.wire.reply_builder import ReplyBuilder
from unfence.wire.request import Request


class Anthropic(SdkRemote):
    title = "Anthropic"
    other_key_variables = ("ANTHROPIC_AUTH_TOKEN",)
    modes = ("schema", "tool", "text")
    resource = "messages"
    model_list = ("/v1/models?limit=1000", "data", "id")
    cap_for_none = 32_000
    binds_thoughts = True

    async def outgoing(self, request: Request, deadline: Deadline) -> Outgoing:
        body, envelope = messages_body(request, self.model)
        return "/v1/messages", body, ReplyBuilder(MessagesDecoder(), request, envelope)

    def events(self, path: str, body: dict[str, Any] | None, deadline: Deadline) -> AsyncGenerator[Any]:
        if body and body.get("stream") and "Bedrock" in type(self.client).__name__:
            return self._from_amazon(body | body.get("extra_body", {}), deadline)
        return super().events(path, body, deadline)

    async def _from_amazon(self, body: dict[str, Any], deadline: Deadline) -> AsyncGenerator[Any]:
        """It streams in a binary format that only the SDK reads."""
        named = ("model", "messages", "max_tokens", "stream", "extra_headers", "extra_query")
        given = {name: body.pop(name) for name in named if name in body}
        given |= {"extra_body": without(body, "extra_body"), "timeout": deadline.for_client()}
        stream = await settled(self.client.messages.create(**given))
        try:
            async for event in each(stream):
                deadline.left()
                yield event.to_dict(warnings=False)
        finally:
            await settled(stream.close())
