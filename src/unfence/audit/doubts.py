"""An empty list of findings is the one answer that nobody checks, so it must stand uncontradicted."""

from __future__ import annotations

import re
from typing import Any

from unfence import Result, Run
from unfence.reply.phrases import says

_A_FINDING = re.compile(r"""\[\s*\{\s*["']|\bseverity["'*]*\s*:[\s"'*]*(?!none\b|n/a\b)\w""", re.IGNORECASE)


def why_not_clean(run: Run[Any]) -> str | None:
    """What speaks against a run's empty answer. Told to mend a list, a model may just empty it."""
    said = [_without_reasoning(attempt.result) for attempt in run.attempts]
    if any(map(_A_FINDING.search, said)):
        return "the model began to report a flaw, yet its answer is an empty list"
    if says("refusal", said[-1]):
        return "the model declined the task, and gave an empty list with that"
    return None


def _without_reasoning(result: Result[Any]) -> str:
    text = result.reply or ""
    for loser in reversed(result.passed_over):
        if loser.kind == "reasoning":
            text = text[: loser.span.start] + text[loser.span.end :]
    return text
