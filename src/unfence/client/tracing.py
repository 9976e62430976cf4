"""OpenTelemetry spans for a run and its calls, after the GenAI semantic conventions.

A program that has not loaded OpenTelemetry pays nothing. No span holds a prompt, a reply or an error's
message, which may quote the reply, unless the conventions' own variable asks for them.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from unfence.client.dialogue import Call
from unfence.client.run import Attempt
from unfence.errors import BackendError, ReplyError
from unfence.reply.reply import Usage
from unfence.tools import Turn
from unfence.wire.history import Message, calls_in, text_of, tool_call
from unfence.wire.request import Request

_CAPTURE_CONTENT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"


class Trace:
    """The spans of one run. This base makes none."""

    def call(self, call: Call) -> AbstractContextManager[object]:
        return nullcontext()

    def attempt(self, attempt: Attempt) -> None:
        pass

    def end(self, error: BaseException | None) -> None:
        pass


def start_trace(model: str) -> Trace:
    api = sys.modules.get("opentelemetry.trace")
    return Trace() if api is None else _Spans(api, model)


class _Spans(Trace):
    def __init__(self, api: Any, model: str) -> None:
        self._api = api
        self._tracer = api.get_tracer("unfence")
        provider, _, self._model = model.partition("/") if "/" in model else ("custom", "", model)
        self._about = {"gen_ai.provider.name": provider, "gen_ai.request.model": self._model}
        self._run = self._tracer.start_span(f"ask {self._model}", attributes=self._about)
        self._chat: Any = None
        """The span of the latest call, which stays open until its reply is judged."""
        self._attempts = 0
        self._usage = Usage()

    @contextmanager
    def call(self, call: Call) -> Iterator[None]:
        self._end_chat(None)
        request = call.request
        self._chat = chat = self._tracer.start_span(
            f"chat {self._model}",
            self._api.set_span_in_context(self._run),
            self._api.SpanKind.CLIENT,
            self._about | _of_request(request) | {"unfence.attempt": call.number},
        )
        # A stream hands control to the caller, whose own spans do not belong under ours.
        quietly = {"record_exception": False, "set_status_on_exception": False}
        with nullcontext() if request.stream else self._api.use_span(chat, **quietly):
            yield
        if isinstance(reply := call.outcome, BackendError):
            self._end_chat(reply)
            return
        self._usage += reply.usage
        chat.set_attributes(_of_usage(reply.usage, "gen_ai.usage"))
        if reply.finish_reason:
            chat.set_attribute("gen_ai.response.finish_reasons", [reply.finish_reason])
        if os.environ.get(_CAPTURE_CONTENT, "").lower() in ("true", "span_only", "span_and_event"):
            sent = [*map(_message, request.messages)]
            said = {"role": "assistant", "content": reply.text, "tool_calls": [*map(tool_call, reply.calls)]}
            got = _message(said) | {"finish_reason": reply.finish_reason or ""}
            chat.set_attribute("gen_ai.input.messages", json.dumps(sent))
            chat.set_attribute("gen_ai.output.messages", json.dumps([got]))

    def attempt(self, attempt: Attempt) -> None:
        self._attempts += 1
        self._chat.set_attribute("unfence.repairs", sorted({each.name for each in attempt.result.repairs}))
        if isinstance(turn := attempt.result.value if attempt.result.ok else None, Turn):
            self._chat.set_attribute("unfence.tool_calls", [call.name for call in turn.calls])
        self._end_chat(attempt.error)

    def end(self, error: BaseException | None) -> None:
        self._end_chat(error)
        # Under names of our own, or a sum over the trace would count each token twice.
        self._run.set_attributes(_of_usage(self._usage, "unfence") | {"unfence.attempts": self._attempts})
        self._end(self._run, error)

    def _end_chat(self, error: BaseException | None) -> None:
        if self._chat is not None:
            self._end(self._chat, error)
            self._chat = None

    def _end(self, span: Any, error: BaseException | None) -> None:
        if isinstance(error, Exception):
            kind = error.kind if isinstance(error, ReplyError | BackendError) else type(error).__name__
            span.set_attribute("error.type", kind)
            span.set_status(self._api.StatusCode.ERROR)
        span.end()


def _of_request(request: Request) -> dict[str, Any]:
    attributes: dict[str, Any] = {
        "gen_ai.operation.name": "chat",
        "gen_ai.output.type": "json" if request.schema is not None or request.mode == "json" else "text",
        "unfence.mode": request.mode,
    }
    if request.max_tokens is not None:
        attributes["gen_ai.request.max_tokens"] = request.max_tokens
    if request.temperature is not None:
        attributes["gen_ai.request.temperature"] = float(request.temperature)
    return attributes


def _of_usage(usage: Usage, prefix: str) -> dict[str, Any]:
    return {f"{prefix}.input_tokens": usage.input_tokens, f"{prefix}.output_tokens": usage.output_tokens}


def _message(message: Message) -> dict[str, Any]:
    text, calls = text_of(message), calls_in(message)
    parts: list[dict[str, Any]] = [{"type": "text", "content": text}] if text or not calls else []
    if message["role"] == "tool":
        parts = [{"type": "tool_call_response", "id": message.get("tool_call_id"), "response": text}]
    parts += [{"type": "tool_call", "id": c.id, "name": c.name, "arguments": c.arguments} for c in calls]
    return {"role": message["role"], "parts": parts}
