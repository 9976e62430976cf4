"""What to do about a failure: what the next request says, and how long to wait."""

from __future__ import annotations

import random
from dataclasses import replace
from typing import Any

from unfence.errors import BackendError, ReplyError, sendable
from unfence.result import Result
from unfence.wire.history import Message
from unfence.wire.request import Stuck

_LONGEST_ECHO = 4000
_LOOP_WINDOW = 3000
_SHORTEST_LOOP = 60
_HIGHEST_CAP = 65536
_LONGEST_WAIT = 120
_ABOUT_A_VALUE = ("invalid", "check")


def followed_up(task: list[Message], reply: str | None, note: str) -> list[Message]:
    # Services refuse an empty turn.
    said = sendable(reply) if reply and reply.strip() else "(no reply)"
    return [*task, {"role": "assistant", "content": said}, {"role": "user", "content": note}]


def shortened(reply: str | None) -> str | None:
    """A failed reply's start and end."""
    if reply is None:
        return None
    if (surplus := len(reply) - _LONGEST_ECHO) <= 0:
        return reply
    head = _LONGEST_ECHO * 3 // 4
    return f"{reply[:head]}\n[{surplus} characters are left out]\n{reply[head + surplus :]}"


def is_looping(reply: str | None) -> bool:
    """Whether the reply ends in the same stretch three times or more."""
    tail = (reply or "")[-_LOOP_WINDOW:]
    for period in range(1, len(tail) // 3 + 1):
        span = max(3 * period, _SHORTEST_LOOP)
        if span <= len(tail) and tail[-span:-period] == tail[period - span :]:
            return True
    return False


def how_stuck(failure: Result[Any], earlier: Result[Any] | None) -> Stuck | None:
    """A mistake counts if it follows a loop, or is the last one again with no change but of letter case."""
    if is_looping(failure.reply):
        return "loop"
    error = failure.error
    if error is None or error.kind not in _ABOUT_A_VALUE or earlier is None or earlier.error is None:
        return None
    told = {str(problem).casefold() for problem in earlier.error.problems}
    looped = is_looping(earlier.reply)
    again = [problem for problem in error.problems if looped or str(problem).casefold() in told]
    if not again:
        return None
    # A check's words may speak of the reply, so the reply has to stay in view.
    can_reword = all(problem.quotes_text and not problem.invented for problem in again)
    return "text" if error.kind == "check" or can_reword else "value"


def after_a_loop(error: ReplyError) -> str:
    """What is said in place of the reply: shown any part of a loop, a model takes it up again."""
    refused = f"You answered this before. {error.feedback}\n\n" if error.kind in _ABOUT_A_VALUE else ""
    return f"{refused}Do not repeat yourself."


def rules_alone(error: ReplyError) -> str:
    """What is said in place of the reply: a model can reword a string, but it copies a number or a list."""
    _, _, rules = feedback(error, stuck=True).partition("\n")
    return f"Follow these rules:\n{rules}"


def feedback(error: ReplyError, *, stuck: bool) -> str:
    """Less the values that a small model would copy from it: invented ones, and all once it is stuck."""
    problems = [
        replace(each, message=each.rule) if each.rule and (stuck or each.invented) else each
        for each in error.problems
    ]
    return ReplyError(error.kind, problems).feedback


def raised(cap: int) -> int:
    return max(cap, min(2 * cap, _HIGHEST_CAP))


def pause(error: BackendError, earlier_waits: int) -> float | None:
    """Seconds to wait before the same call is made again; None where waiting is of no use."""
    # Both may pass, but the caller should hear of a stopped server now, not after a minute.
    if not error.retryable or error.kind in ("unreachable", "timeout"):
        return None
    if error.retry_after is not None:
        return error.retry_after if error.retry_after <= _LONGEST_WAIT else None
    return float(min(0.5 * 2 ** min(earlier_waits, 8), 30) * random.uniform(0.75, 1))
