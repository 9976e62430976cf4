"""OpenAI's chat completions and Responses API, and the servers that copy them."""

from __future__ import annotations

import logging
import re
from collections.abc import AsyncGenerator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import httpx2

from unfence.backends.connection import Outgoing
from unfence.backends.deadline import Deadline
from unfence.backends.sdk import SdkRemote
from unfence.wire.chat.reply_reader import ChatDecoder, ChatReplyBuilder
from unfence.wire.chat.request_writer import HISTORY_FIXES, chat_body
from unfence.wire.faults import ServiceFault
from unfence.wire.history import without
from unfence.wire.reply_builder import ReplyBuilder
from unfence.wire.request import Request
from unfence.wire.responses.reply_reader import ResponsesDecoder
from unfence.wire.responses.request_writer import responses_body

RESPONSES = "responses/"
_FOR_THE_SDK = {"extra_headers", "extra_query"}
_CAPS = frozenset({"max_tokens", "max_completion_tokens"})
_NOT_TAKEN = re.compile(
    r"unsupported|not support|unrecognized|unknown|not permitted|deprecated|only \S+ is allowed"
)
_NEEDS_RESPONSES = re.compile(r"v1/responses|responses (?:api|endpoint)")


class OpenAI(SdkRemote):
    title = "OpenAI"
    resource = "chat"
    model_list = ("/models", "data", "id")

    async def outgoing(self, request: Request, deadline: Deadline) -> Outgoing:
        model = self.model.removeprefix(RESPONSES)
        if "temperature" in self._refused:
            request = replace(request, temperature=None)
        has_tools = request.tools is not None or request.mode == "tool" or "tools" in request.options
        if model != self.model or "chat" in self._refused or (has_tools and "tools in chat" in self._refused):
            body, envelope = responses_body(request, model)
            return "/responses", body, ReplyBuilder(ResponsesDecoder(), request, envelope)
        body, envelope = chat_body(request, model, self._cap_name())
        if "stream_options" in self._refused and "stream_options" not in request.options:
            body.pop("stream_options", None)
        for sign, fix in HISTORY_FIXES.items():
            if sign in self._refused:
                body["messages"] = [*map(fix, body["messages"])]
        return "/chat/completions", body, ChatReplyBuilder(ChatDecoder(), request, envelope)

    def events(self, path: str, body: dict[str, Any] | None, deadline: Deadline) -> AsyncGenerator[Any]:
        """A client that we made has a fixed key and address. The SDK would work them out for each call."""
        client = self.client
        if self._users_client or not body or client.base_url.query or body.keys() & _FOR_THE_SDK:
            return super().events(path, body, deadline)
        url, extra = str(client.base_url).rstrip("/") + path, body.get("extra_body", {})
        call = httpx2.Request("POST", url, headers=self._headers, json=without(body, "extra_body") | extra)
        call.extensions["timeout"] = deadline.for_client().as_dict()
        send = partial(client._client.send, call, stream=True)
        return self.exchange(send, deadline, "server-sent" if body.get("stream") else None)

    @cached_property
    def _headers(self) -> httpx2.Headers:
        headers = httpx2.Headers({"Authorization": f"Bearer {self.client.api_key}"})
        headers.update({name: v for name, v in self.client.default_headers.items() if isinstance(v, str)})
        return headers

    async def mended(
        self, fault: ServiceFault, request: Request, sent: dict[str, Any], deadline: Deadline
    ) -> Request | None:
        said = fault.said.lower()
        if "messages" in sent and fault.status in (400, 404) and _NEEDS_RESPONSES.search(said):
            self._refused |= {"tools in chat" if "tools" in sent and "tool" in said else "chat"}
            return request
        for sign, fix in HISTORY_FIXES.items():
            turns = sent.get("messages", ())
            if fault.rejected and re.search(sign, said) and any(fix(turn) != turn for turn in turns):
                self._refused |= {sign}
                return request
        if fault.rejected and _NOT_TAKEN.search(said):
            for name in ("temperature", "stream_options", "max_tokens", "max_completion_tokens"):
                # By what was sent, since a call that ran beside this one may have learnt it first.
                if name in said and name in sent and name not in request.options:
                    if name == "temperature" and request.temperature:
                        logging.getLogger("unfence").warning("%s takes no temperature", self.name)
                    if name.startswith("max") and self._refused >= _CAPS - {name}:
                        return None
                    self._refused |= {name}
                    return request
        return await super().mended(fault, request, sent, deadline)

    def _cap_name(self) -> str:
        # OpenAI's newer models refuse the old name; Ollama and others ignore the new one without a word.
        names = ["max_tokens", "max_completion_tokens"]
        if self.client.base_url.host.endswith(".openai.com"):
            names.reverse()
        return names[1] if names[0] in self._refused else names[0]
