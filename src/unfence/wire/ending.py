"""How a reply ended. This is the one place that knows the providers' words for it."""

from __future__ import annotations

from typing import Literal

Ending = Literal["finished", "cut", "refused", "unknown"]

ABORTED = "aborted"
"""Our own finish reason for a reply that the service broke off or disowned."""
REFUSAL = "refusal"
"""The finish reason for a refusal that the service set apart, whatever word it ended with."""

_BROKEN_OFF = (
    *(ABORTED, "abort", "error", "failed", "cancelled", "timeout", "load", "unload", "pause_turn"),
    *("insufficient_system_resource", "repetition", "malformed_function_call"),
)
_AFTER_TEXT = ("stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed")
AFTER_CALLS = ("tool_calls", "tool_call", "tool_use", "function_call")
_WORDS: dict[Ending, tuple[str, ...]] = {
    "finished": (*_AFTER_TEXT, *AFTER_CALLS),
    "cut": (
        *("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"),
        *("incomplete", *_BROKEN_OFF),
    ),
    "refused": (
        *("content_filter", REFUSAL, "safety", "recitation", "prohibited_content", "blocklist", "spii"),
        *("content_filtered", "guardrail_intervened", "schema_enforcement_failed"),
    ),
}
_ENDINGS = {word: ending for ending, words in _WORDS.items() for word in words}


def ending_of(finish_reason: str | None) -> Ending | None:
    """None where there is no finish reason, which is no evidence either way."""
    return _ENDINGS.get(finish_reason.lower(), "unknown") if finish_reason else None


def was_broken_off(finish_reason: str | None) -> bool:
    """Whether the service cut the reply for a reason of its own, so that more tokens would not help."""
    return finish_reason is not None and finish_reason.lower() in _BROKEN_OFF


def for_the_asker(finish_reason: str | None, *, at_cap: bool, has_calls: bool) -> str | None:
    """The finish reason for one who can ask again, and knows whether the reply used up its tokens."""
    word = (finish_reason or "").lower()
    if word in _BROKEN_OFF or word == "schema_enforcement_failed":
        return ABORTED
    if at_cap and ending_of(word) == "finished":  # Some servers and routers have no other word for the cap.
        return "length" if has_calls else None
    return None if word == "stop_sequence" else finish_reason  # It may have come in the midst of the answer.
