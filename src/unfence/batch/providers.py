"""Where a provider's record of a call keeps the reply, how it ended, or why there is none."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from unfence import Reply
from unfence.batch.paths import find
from unfence.reply.ending import ending_of

REFUSAL = "refusal"
_REASON_KEYS = ("finish_reason", "stop_reason", "done_reason")
_ANTHROPIC_FAILURES = ("errored", "expired", "canceled")


def said_in(holders: list[Any], text: str | None) -> Reply:
    """The reply as the values around it, from the row inwards, report it. The nearest report counts."""
    for holder in reversed(holders):
        if not isinstance(holder, dict):
            continue
        if not text and (refusal := _text(holder.get("refusal"))):
            return Reply(refusal, REFUSAL)
        if holder.get("status") == "incomplete" and "incomplete_details" in holder:
            return Reply(text, _text(find(holder, "incomplete_details.reason")) or "length")
        for key in _REASON_KEYS:
            if reason := _text(holder.get(key)):
                # The row's own may be that of another of its fields, so it is no evidence of a whole reply.
                return Reply(
                    text, None if holder is holders[0] and ending_of(reason) == "finished" else reason
                )
    return Reply(text)


def decoded(response: object) -> Reply | None:
    """None for what is no provider's response. Raises `BackendError` for one that reports an error."""
    with suppress(TypeError):
        if isinstance(response, dict):
            return Reply.of(response)
    return None


def batch_reply(row: dict[str, Any]) -> Reply | None:
    """The reply in a row of OpenAI's or Anthropic's batch output."""
    return decoded(find(row, "response.body")) or decoded(find(row, "result.message"))


def is_anthropic_row(row: dict[str, Any]) -> bool:
    return "custom_id" in row and find(row, "result.type") in ("succeeded", *_ANTHROPIC_FAILURES)


def raise_if_request_failed(row: dict[str, Any]) -> None:
    """OpenAI keeps the error beside the response or, with an HTTP status, inside it."""
    errors = [row.get("error"), find(row, "response.body.error")] if "response" in row else []
    if is_anthropic_row(row) and row["result"]["type"] in _ANTHROPIC_FAILURES:
        errors.append(row["result"])
    for error in errors:
        if isinstance(error, dict):
            decoded({"type": "error", "error": error})


def model_of(row: dict[str, Any]) -> str | None:
    names = (_text(find(row, path)) for path in ("model", "response.body.model", "result.message.model"))
    return next(filter(None, names), None)


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None
