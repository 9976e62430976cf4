"""What a provider's own record of a call says: the reply, how it ended, or why there is none."""

from __future__ import annotations

from typing import Any

from unfence import BackendError
from unfence.batch.paths import find
from unfence.reply.ending import ending_of

Said = tuple[str | None, str | None]
"""A reply and its finish reason."""

REFUSAL = "refusal"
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


def openai_reply(row: dict[str, Any]) -> Said | None:
    """The reply in a row of OpenAI's batch output, from chat completions, completions or responses."""
    body = find(row, "response.body")
    if isinstance(choice := find(body, "choices.0"), dict):
        message = choice.get("message")
        text = _joined([find(message, "content"), choice.get("text")])
        calls = _joined([find(call, "function.arguments") for call in _items(message, "tool_calls")], "\n")
        return said_in([row, choice, message], text or calls)
    if items := _items(body, "output"):
        messages = [item for item in items if item.get("type") == "message"]
        parts = [part for message in messages for part in _items(message, "content")]
        if refusal := _joined([part.get("refusal") for part in parts]):
            return refusal, REFUSAL
        calls = _joined(
            [item.get("arguments") for item in items if item.get("type") == "function_call"], "\n"
        )
        return said_in([row, body], _joined([part.get("text") for part in parts], "\n") or calls)
    return None


def raise_if_request_failed(row: dict[str, Any]) -> None:
    """OpenAI keeps the error beside the response or, with an HTTP status, inside it."""
    for error in (row.get("error"), find(row, "response.body.error")):
        if "response" in row and isinstance(error, dict):
            told = _joined([error.get("code"), error.get("message")], ": ") or "no reason is given"
            raise BackendError(f"the request failed: {told}", kind="rejected")


def model_of(row: dict[str, Any]) -> str | None:
    return _text(row.get("model")) or _text(find(row, "response.body.model"))


def _items(holder: Any, key: str) -> list[dict[str, Any]]:
    items = find(holder, key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _joined(values: list[Any], between: str = "") -> str:
    return between.join(filter(_text, values))


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None
