"""Anthropic, through its SDK."""

from __future__ import annotations

from typing import Any

from unfence.backends.reply_builder import ReplyBuilder
from unfence.backends.sdk import SdkRemote
from unfence.wire.messages.reply_reader import MessagesDecoder
from unfence.wire.messages.request_writer import messages_body
from unfence.wire.request import Request


class Anthropic(SdkRemote):
    title = "Anthropic"
    other_key_variables = ("ANTHROPIC_AUTH_TOKEN",)
    modes = ("schema", "tool", "text")
    whole_list = (("limit", 1000),)
    cap_for_none = 32_000
    binds_thoughts = True

    def route(self, client: Any, body: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        return client.messages, {"messages": [], "max_tokens": body.get("max_tokens")}

    def body(self, request: Request) -> tuple[dict[str, Any], ReplyBuilder]:
        body, envelope = messages_body(request, self.model)
        return body, ReplyBuilder(MessagesDecoder(), request, envelope)
