"""How a reply ended. This is the one place that knows the providers' words for it."""

from __future__ import annotations

from typing import Literal

Ending = Literal["finished", "cut", "refused", "unknown"]

ABORTED = "aborted"
"""Our own finish reason for a reply that the service broke off or disowned."""

_BROKEN_OFF = (ABORTED, "abort", "error", "insufficient_system_resource", "repetition")
_WORDS: dict[Ending, tuple[str, ...]] = {
    "finished": (
        *("stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed"),
        *("tool_calls", "tool_call", "tool_use", "function_call"),
    ),
    "cut": (
        *("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"),
        *("pause_turn", *_BROKEN_OFF),
    ),
    "refused": (
        *("content_filter", "refusal", "safety", "recitation", "prohibited_content"),
        "schema_enforcement_failed",
    ),
}
_ENDINGS = {word: ending for ending, words in _WORDS.items() for word in words}


def ending_of(finish_reason: str | None) -> Ending | None:
    """None where there is no finish reason, which is no evidence either way."""
    return _ENDINGS.get(finish_reason.lower(), "unknown") if finish_reason else None


def was_broken_off(finish_reason: str | None) -> bool:
    """Whether the service cut the reply for a reason of its own, so that more tokens would not help."""
    return finish_reason is not None and finish_reason.lower() in _BROKEN_OFF
