"""Where a provider's record of a call keeps the reply, how it ended, or why there is none.

The wire formats themselves are read by `Reply.of`. `holders` are the values around a reply, from the row in.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

from unfence import Reply
from unfence.batch.dotted_paths import find

REFUSAL = "refusal"
_REASON_KEYS = ("finish_reason", "stop_reason", "done_reason")
_ANTHROPIC_FAILURES = ("errored", "expired", "canceled")


def text_in(holders: list[Any], text: str | None) -> Reply:
    """The reply as its holders report it. The nearest report counts."""
    for holder in reversed(holders):
        if not isinstance(holder, dict):
            continue
        if not text and (refusal := _text(holder.get("refusal"))):
            return Reply(refusal, REFUSAL)
        if holder.get("status") == "incomplete" and "incomplete_details" in holder:
            return Reply(text, _text(find(holder, "incomplete_details.reason")) or "length")
        for key in _REASON_KEYS:
            if reason := _text(holder.get(key)):
                reply = Reply(text, reason)
                # The row's own may be that of another of its fields, so it is no evidence of a whole reply.
                return Reply(text) if holder is holders[0] and reply.ending == "finished" else reply
    return Reply(text)


def response_in(holders: list[Any], response: object) -> Reply | None:
    """None for what is no provider's response. A message does not say how it ended, but its holders may."""
    if (reply := _decoded(response)) is None or reply.finish_reason:
        return reply
    around = text_in(holders, reply.text or " ")
    if isinstance(response, dict) and "role" in response and "type" not in response:
        return _as_choice(response, around.finish_reason)
    return reply if around.ending == "finished" else replace(reply, finish_reason=around.finish_reason)


def with_calls_beside(holders: list[Any], reply: Reply) -> Reply:
    """A path to a message's text must not turn its calls into a turn without any."""
    for holder in reversed(holders):
        is_message = isinstance(holder, dict) and "tool_calls" in holder
        whole = _as_choice(holder, reply.finish_reason) if is_message else _decoded(holder)
        if whole and whole.calls:
            return replace(reply, calls=whole.calls, finish_reason=whole.finish_reason)
    return reply


def batch_reply(row: dict[str, Any]) -> Reply | None:
    """The reply in a row of OpenAI's or Anthropic's batch output."""
    return _decoded(find(row, "response.body")) or _decoded(find(row, "result.message"))


def is_anthropic_row(row: dict[str, Any]) -> bool:
    return "custom_id" in row and find(row, "result.type") in ("succeeded", *_ANTHROPIC_FAILURES)


def raise_if_request_failed(row: dict[str, Any]) -> None:
    """For a row without a reply. The error stands beside the response or, with an HTTP status, inside it."""
    errors = [find(row, path) for path in ("error", "response.error", "response.body.error")]
    if is_anthropic_row(row) and row["result"]["type"] in _ANTHROPIC_FAILURES:
        errors.append(row["result"])
    if isinstance(status := find(row, "response.status_code"), int) and status >= 400:
        body = find(row, "response.body")
        errors.append({"code": f"HTTP {status}", "message": _text(body) or _text(find(body, "message"))})
    for error in errors:
        if error and isinstance(error, dict | str):
            said = {"message": error} if isinstance(error, str) else error
            Reply.of({"type": "error", "error": said})  # It raises, with the provider's code and message.


def model_of(row: dict[str, Any]) -> str | None:
    names = (_text(find(row, path)) for path in ("model", "response.body.model", "result.message.model"))
    return next(filter(None, names), None)


def _decoded(response: object) -> Reply | None:
    with suppress(TypeError):
        if isinstance(response, dict):
            return Reply.of(response)
    return None


def _as_choice(message: object, finish_reason: str | None) -> Reply | None:
    return _decoded({"choices": [{"message": message, "finish_reason": finish_reason}]})


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None
