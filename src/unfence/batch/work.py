"""The row function, which is the same in a process, in a thread and on Ray."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import unfence
from unfence import AttemptsExhausted, BackendError, Result, TargetError
from unfence.batch.lines import BadRow, Line, finish_line, read_row
from unfence.batch.providers import model_of
from unfence.batch.rows import Fields, prompt_of, reply_of, target_of
from unfence.runlog import Entry, RunLog

if TYPE_CHECKING:
    from unfence import Client
    from unfence.result import Pick

Written = tuple[bytes, str]
"""An output line and its outcome: "ok", "repaired" or an error's kind. A tuple, to pickle fast."""


@dataclass(frozen=True)
class Work:
    target: Any
    fields: Fields
    pick: Pick = "auto"
    repair: bool = True
    client: Client | None = None
    log: RunLog | None = None

    def __call__(self, lines: Iterable[Line]) -> list[Written]:
        written: list[Written] = []
        entries: list[Entry] = []
        for line in lines:
            row, opening = read_row(line, self.fields.result)
            if isinstance(row, BadRow):
                result = _failure("bad_row", str(row))
            else:
                result, parsed = self.result_of(row)
                if self.log and parsed is not None:
                    entries.append(Entry(parsed, model=model_of(row), metadata={"line": line[0]}))
            written.append((finish_line(opening, result), outcome_of(result)))
        if self.log:
            self.log.record_many(entries)
        return written

    def result_of(self, row: dict[str, Any]) -> tuple[dict[str, Any], Result[Any] | None]:
        """The output's result, and the parser's if any. Raises only if the back end itself fails."""
        try:
            result = self._answer(row)
            told = result.to_dict()
        except (BadRow, TargetError) as fault:
            return _failure("bad_row", str(fault)), None
        except BackendError as error:
            if error.kind not in ("too_long", "rejected"):
                raise
            return _failure("rejected", str(error)), None
        except Exception as error:  # A user's validator may raise anything. No resume would get past it.
            return _failure("exception", f"{type(error).__name__}: {error}"), None
        kept = {key: told[key] for key in ("ok", "value", "error", "repairs")}
        if result.unchecked:
            kept["unchecked"] = told["unchecked"]
        return kept, result

    def _answer(self, row: dict[str, Any]) -> Result[Any]:
        target: Any = target_of(row, self.fields, self.target)
        if self.client is None:
            reply, reason = reply_of(row, self.fields)
            return unfence.try_parse(reply, target, pick=self.pick, repair=self.repair, finish_reason=reason)
        try:
            run = self.client.run(prompt_of(row, self.fields), target)
        except AttemptsExhausted as error:
            last: Result[Any] = error.attempts[-1].result
            return last
        return run.attempts[-1].result


def outcome_of(result: dict[str, Any]) -> str:
    if not result["ok"]:
        return str(result["error"]["kind"])
    return "repaired" if result["repairs"] else "ok"


def _failure(kind: str, message: str) -> dict[str, Any]:
    error = {"kind": kind, "message": f"{kind}: {message}", "problems": []}
    return {"ok": False, "value": None, "error": error, "repairs": []}
