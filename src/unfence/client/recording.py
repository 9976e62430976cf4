"""Writes a client's attempts to the run log."""

from __future__ import annotations

import os
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from unfence.client.dialogue import Call
from unfence.client.question import Question
from unfence.client.run import Attempt
from unfence.client.settings import Options

if TYPE_CHECKING:
    from unfence.runlog import RunLog


class Recorder:
    def __init__(self, model: str, *, blocking: bool) -> None:
        self._model = model
        self._blocking = blocking
        self._logs: dict[object, RunLog] = {}

    def close(self) -> None:
        for log in self._logs.values():
            log.close()

    async def record(self, run_id: str, question: Question, settings: Options, end: Attempt | Call) -> None:
        """`end` is an attempt, or the call whose failure ends the run."""
        if (log := self._log(settings)) is None:
            return
        sent = end if isinstance(end, Attempt) else end.request
        details: dict[str, Any] = {
            "run_id": run_id,
            "attempt": end.number,
            "prompt": sent.messages,
            "model": self._model,
            "mode": sent.mode,
            "metadata": settings["metadata"],
            "flat": question.flat,
            "target": question.target,
        }
        outcome: Any = end.result if isinstance(end, Attempt) else end.outcome
        if isinstance(end, Attempt):
            details |= {**asdict(end.usage), "seconds": end.seconds}
        if self._blocking:
            log.record(outcome, **details)
        else:
            import asyncio

            await asyncio.to_thread(log.record, outcome, **details)

    def _log(self, settings: Options) -> RunLog | None:
        wanted = os.environ.get("UNFENCE_LOG") if settings["log"] is None else settings["log"]
        if not wanted:
            return None
        from unfence.runlog import RunLog

        if isinstance(wanted, RunLog):
            return wanted
        return self._logs.get(wanted) or self._logs.setdefault(wanted, RunLog(wanted))
