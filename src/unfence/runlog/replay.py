"""Parsing logged replies again.

Like is compared with like. A type is never loaded from a log: its JSON Schema stands in, and is compared
with what that same schema read when the attempt was logged. What cannot be reproduced is said, not guessed.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any, Literal

from unfence.errors import TargetError
from unfence.parsing import try_parse
from unfence.result import Result
from unfence.runlog.columns import from_json
from unfence.runlog.entry import as_stored, outcome_of, value_of
from unfence.runlog.queries import LoggedAttempt, LoggedRun
from unfence.targets.prepare import prepared

Change = Literal["now_refused", "value_changed", "now_accepted", "error_changed"]

_NO_REPLY = "the back end gave no reply"
_CHECK = "it failed a check, which a log does not hold"
_CAVEATS = {
    "flat": "it is in the flat form",
    "secrets": "it has to do with a file of secrets, so it was not kept",
}
_NOT_PARSED = "its outcome did not come from parsing alone"
_NEEDS_TYPE = "its type has rules that its JSON Schema lacks; give --type"
_LIMITS = "it is past a limit, and a log does not hold the limits"
_TYPES_WORK = "it is accepted as before, and the value may differ only by a type's defaults or validators"


@dataclass(frozen=True, slots=True)
class Side:
    """How a reply fared, then or now."""

    outcome: str
    value: str | None = None
    """As JSON text."""
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {"outcome": self.outcome, "value": from_json(self.value), "error": self.error}


@dataclass(frozen=True, slots=True)
class Difference:
    run: str
    attempt: int
    change: Change
    regression: bool
    before: Side
    after: Side

    def to_dict(self) -> dict[str, Any]:
        where = {
            "run": self.run,
            "attempt": self.attempt,
            "change": self.change,
            "regression": self.regression,
        }
        return where | {"before": self.before.to_dict(), "after": self.after.to_dict()}


class NotCompared(Exception):
    """The attempt cannot be reproduced. The message says why."""


def replay(run: LoggedRun, attempt: LoggedAttempt, target: object = None) -> Difference | None:
    """How the attempt differs today, against `target` if one is given and else against its own."""
    to_type = prepared(target).stored().kind == "type"
    result = _parse_again(attempt, target, to_type=to_type)
    before = Side(attempt.outcome, attempt.value, attempt.error["message"] if attempt.error else None)
    after = Side(outcome_of(result), value_of(result), str(result.error) if result.error else None)
    change: Change
    if before.outcome != after.outcome:
        if "too_large" in (before.outcome, after.outcome):
            raise NotCompared(_LIMITS)
        change = (
            "now_accepted" if result.ok else "now_refused" if attempt.outcome == "ok" else "error_changed"
        )
    elif result.ok and (values := _differing_values(attempt, result, to_type=to_type)):
        change, before, after = "value_changed", Side("ok", values[0]), Side("ok", values[1])
    else:
        return None
    # Losing a value that a review marked wrong is no loss.
    known_wrong = run.verdict == "wrong" and attempt is run.attempts[-1]
    regression = attempt.outcome == "ok" and not known_wrong
    return Difference(run.id, attempt.number, change, regression, before, after)


def _parse_again(attempt: LoggedAttempt, target: Any, *, to_type: bool) -> Result[Any]:
    if attempt.outcome == "backend":
        raise NotCompared(_NO_REPLY)
    if attempt.caveat not in (None, "type"):
        raise NotCompared(_CAVEATS.get(attempt.caveat or "", _NOT_PARSED))
    if attempt.outcome == "check":
        raise NotCompared(_CHECK)
    if attempt.caveat == "type" and not to_type:
        raise NotCompared(_NEEDS_TYPE)
    try:
        return try_parse(
            attempt.reply,
            attempt.target.rebuilt if target is None else target,
            pick=attempt.pick,
            repair=attempt.repair,
            finish_reason=attempt.finish_reason,
            source=attempt.source,
        )
    except TargetError as error:
        raise NotCompared(f"its target cannot be used: {error}") from error
    except Exception as error:
        if not to_type:
            raise
        # Such as a validator that needs its `context`.
        raise NotCompared(f"a validator of the type raised {type(error).__name__}") from error


def _differing_values(
    attempt: LoggedAttempt, result: Result[Any], *, to_type: bool
) -> tuple[str, str] | None:
    before = attempt.schema_value if attempt.target.kind == "type" else attempt.value
    after = value_of(result)
    if to_type:
        if _equal(attempt.value, after):
            return None
        plain = as_stored(result, prepared(result.target).stored())
        after = None if plain is None else value_of(plain)
    if before is None or after is None or (to_type and _equal(before, after)):
        raise NotCompared(_TYPES_WORK)
    same = (
        _equal(*map(_without_ids, (before, after)))
        if attempt.target.kind == "tools"
        else _equal(before, after)
    )
    return None if same else (before, after)


def _without_ids(turn: str) -> str:
    """Those of its calls depend on the conversation, and not on the reply alone."""
    value = from_json(turn)
    for call in value.get("calls", ()) if isinstance(value, dict) else ():
        call.pop("id", None)
    return json.dumps(value)


def _equal(one: str | None, other: str | None) -> bool:
    """Whatever the order of the keys. As text, since Python holds 1, 1.0 and True equal."""
    return one == other or len({json.dumps(from_json(text), sort_keys=True) for text in (one, other)}) == 1
