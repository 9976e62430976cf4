"""What a provider's own record of a call says: the reply, how it ended, or why there is none."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from unfence import BackendError
from unfence.batch.paths import find
from unfence.reply.ending import REFUSAL as REFUSAL
from unfence.reply.ending import ending_of
from unfence.reply.reply import Reply
from unfence.reply.wire.formats import told_in

Said = tuple[str | None, str | None]
"""A reply and its finish reason."""

_REASON_KEYS = ("finish_reason", "stop_reason", "done_reason")


def said_in(holders: list[Any], reply: str | None) -> Said:
    """The reply as the values around it, from the row inwards, report it. The nearest report counts."""
    for holder in reversed(holders):
        if not isinstance(holder, dict):
            continue
        if not reply and (refusal := _text(holder.get("refusal"))):
            return refusal, REFUSAL
        if holder.get("status") == "incomplete" and "incomplete_details" in holder:
            return reply, _text(find(holder, "incomplete_details.reason")) or "length"
        for key in _REASON_KEYS:
            if reason := _text(holder.get(key)):
                # The row's own may be that of another of its fields, so it is no evidence of a whole reply.
                return reply, None if holder is holders[0] and ending_of(reason) == "finished" else reason
    return reply, None


def batch_reply(row: dict[str, Any]) -> Reply | None:
    """The reply in a row of OpenAI's or Anthropic's batch output."""
    for path in ("response.body", "result.message"):
        with suppress(TypeError):
            if isinstance(body := find(row, path), dict):
                return Reply.of(body)
    return None


def openai_reply(row: dict[str, Any]) -> Said | None:
    if (reply := batch_reply(row)) is None:
        return None
    return reply.text or "\n".join(call.arguments for call in reply.calls), reply.finish_reason


def raise_if_request_failed(row: dict[str, Any]) -> None:
    """OpenAI keeps the error beside the response or, with an HTTP status, inside it."""
    holders = [row, find(row, "response.body")] if "response" in row else []
    reasons = [told_in(holder) for holder in holders if isinstance(find(holder, "error"), dict)]
    if "custom_id" in row and find(row, "result.type") in ("errored", "expired", "canceled"):
        reasons.append(told_in(row["result"]))
    if reasons:
        raise BackendError(f"the request failed: {reasons[0]}", kind="rejected")


def model_of(row: dict[str, Any]) -> str | None:
    names = (_text(find(row, path)) for path in ("model", "response.body.model", "result.message.model"))
    return next(filter(None, names), None)


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None
