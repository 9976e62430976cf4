"""One attempt, and the columns that it becomes."""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any

from unfence.errors import BackendError, Path, TargetError, format_path
from unfence.result import Result, as_json, to_plain
from unfence.runlog.columns import exact, label
from unfence.runlog.database import timestamp
from unfence.runlog.images import without_images
from unfence.runlog.privacy import as_logged
from unfence.targets.prepare import prepared
from unfence.targets.stored import StoredTarget

_MOST_PROBLEMS_KEPT = 100
# A client may give these without parsing, as when a server drops a reply half-way.
_CALLERS_VERDICTS = ("truncated", "refused")
_ANSWER_START = re.compile(r"[{\[]|```")


@dataclass(frozen=True)
class Entry:
    """One attempt to be logged. Attempts with the same `run_id` are one run."""

    result: Result[Any] | BackendError
    _: KW_ONLY
    run_id: str | None = None
    attempt: int = 1
    prompt: object = None
    model: str | None = None
    mode: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    metadata: Mapping[str, Any] | None = None
    flat: bool = False
    """The reply is in the target's flat form."""
    target: object = None
    """What was asked for, beside a `BackendError`. A `Result` knows its own."""


@dataclass(frozen=True, slots=True)
class Row:
    run_id: str
    target: StoredTarget
    columns: dict[str, Any]
    tags: set[tuple[str, str | None]]
    heuristic: bool
    unsupported: int | None = None
    """How many of its values are not in the source, if there is one."""
    confidence: float | None = None
    """That of its most doubtful value."""


def to_row(entry: Entry) -> Row:
    result, prompt, has_secrets = as_logged(
        entry.result, entry.prompt, entry.target, is_retry=int(entry.attempt) > 1
    )
    run_id = label(entry.run_id) or secrets.token_hex(8)
    columns = {
        "number": int(entry.attempt),
        "time": timestamp(datetime.now(UTC)),
        "version": _release(),
        "model": label(entry.model),
        "mode": label(entry.mode),
        "input_tokens": None if entry.input_tokens is None else int(entry.input_tokens),
        "output_tokens": None if entry.output_tokens is None else int(entry.output_tokens),
        "seconds": None if entry.seconds is None else float(entry.seconds),
        "metadata": None if entry.metadata is None else _any_json(dict(entry.metadata)),
        "prompt": None if prompt is None else _any_json(without_images(prompt)),
    }
    if isinstance(result, BackendError):
        error = {"kind": "backend", "message": str(result), "problems": []}
        columns |= {"outcome": "backend", "error": as_json(error)}
        columns |= dict.fromkeys(("repairs", "passed_over", "unchecked"), "[]")
        return Row(run_id, prepared(entry.target).stored(), columns, {("error", "backend")}, heuristic=False)
    target = prepared(result.target).stored()
    columns |= _result_columns(result)
    if entry.flat or has_secrets:
        columns["caveat"] = "secrets" if has_secrets else "flat"
    elif target.kind == "type" or columns["outcome"] in _CALLERS_VERDICTS:
        columns |= _rehearsal(result, target)
    evidence = result.evidence.values() if result.ok else ()
    unsupported = (
        sum(each.source is None for each in evidence) if evidence and result.source is not None else None
    )
    confidence = min((each.confidence for each in evidence if each.confidence is not None), default=None)
    return Row(run_id, target, columns, _tags(result), _needed_heuristic(result), unsupported, confidence)


def outcome_of(result: Result[Any]) -> str:
    return result.error.kind if result.error else "ok"


def value_of(result: Result[Any]) -> str | None:
    return _any_json(result.value) if result.ok else None


def as_stored(result: Result[Any], target: StoredTarget) -> Result[Any] | None:
    """The reply of `result` as the stored target reads it, if that comes to the same end.

    A type's JSON Schema adds no default and runs no validator, so its value can be compared without the type.
    """
    from unfence.parsing import try_parse

    try:
        again = try_parse(
            result.reply,
            target.rebuilt,
            pick=result.pick,
            repair=result.repair,
            finish_reason=result.finish_reason,
            source=result.source,
        )
    except TargetError:
        return None
    same = outcome_of(again) == outcome_of(result) and (not result.ok or again.span == result.span)
    return again if same else None


def _result_columns(result: Result[Any]) -> dict[str, Any]:
    error = result.error.to_dict() if result.error else None
    if error:
        del error["problems"][_MOST_PROBLEMS_KEPT:]
    evidence = [{"path": format_path(path), **each.to_dict()} for path, each in result.evidence.items()]
    return {
        "outcome": outcome_of(result),
        "pick": result.pick,
        "repair": result.repair,
        "finish_reason": label(result.finish_reason),
        "span": as_json(result.span) if result.span else None,
        "repairs": as_json([repair.to_dict() for repair in result.repairs]),
        "passed_over": as_json([loser.to_dict() for loser in result.passed_over]),
        "unchecked": as_json([problem.to_dict() for problem in result.unchecked]),
        "error": as_json(error) if error else None,
        "value": value_of(result),
        "reply": exact(result.reply),
        "source": exact(result.source),
        "evidence": as_json(evidence) if evidence else None,
    }


def _rehearsal(result: Result[Any], target: StoredTarget) -> dict[str, Any]:
    """Replays the attempt now, while any difference cannot be a later release's doing."""
    if (again := as_stored(result, target)) is not None:
        return {"schema_value": value_of(again)}
    return {"caveat": "caller" if outcome_of(result) in _CALLERS_VERDICTS else "type"}


def _needed_heuristic(result: Result[Any]) -> bool:
    """Reasoning with nothing like an answer in it does not count, or every thinking model's run would."""
    rivals = (
        loser.kind != "reasoning" or _ANSWER_START.search(result.reply or "", *loser.span)
        for loser in result.passed_over
    )
    return result.ok and (bool(result.repairs) or any(rivals))


def _tags(result: Result[Any]) -> set[tuple[str, str | None]]:
    tags: set[tuple[str, str | None]] = {("repair", repair.name) for repair in result.repairs}
    if result.error:
        tags.add(("error", result.error.kind))
        problems = result.error.problems[:_MOST_PROBLEMS_KEPT]
        tags.update(("path", _for_any_item(p.path)) for p in problems if p.path is not None)
    return tags


def _for_any_item(path: Path) -> str | None:
    """`findings[].severity`, so that the same fault in different items is counted as one."""
    return label(
        format_path(tuple(-1 if isinstance(step, int) else step for step in path)).replace("[-1]", "[]")
    )


def _any_json(value: object) -> str:
    """The user's objects may have no JSON form, which must not cost the row."""
    # Plain data goes first as it is, since Pydantic refuses a lone surrogate in a key.
    conversions: tuple[Callable[[object], object], ...] = (lambda same: same, to_plain, repr)
    for convert in conversions:
        with suppress(TypeError, ValueError, RecursionError):
            return as_json(convert(value))
    return as_json(f"<{type(value).__name__}>")


@cache
def _release() -> str:
    from importlib.metadata import version

    return version("unfence")
