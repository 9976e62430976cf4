"""What to do about a failure: what the next request says, and how long to wait."""

from __future__ import annotations

import random

from unfence.backends.messages import Message, sendable
from unfence.errors import BackendError

_LONGEST_ECHO = 4000
_LONGEST_LOOPING_ECHO = 400
_LOOP_WINDOW = 3000
_SHORTEST_LOOP = 60
_HIGHEST_CAP = 65536
_LONGEST_WAIT = 120


def followed_up(task: list[Message], reply: str | None, note: str) -> list[Message]:
    # Services refuse an empty turn.
    said = sendable(reply) if reply and reply.strip() else "(no reply)"
    return [*task, {"role": "assistant", "content": said}, {"role": "user", "content": note}]


def shortened(reply: str | None) -> str | None:
    """A failed reply's start and end. A loop is cut harder, since the model would take it up again."""
    if reply is None:
        return None
    if is_looping(reply) and len(reply) > _LONGEST_LOOPING_ECHO:
        return f"{reply[:_LONGEST_LOOPING_ECHO]}\n[the rest is left out]"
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
