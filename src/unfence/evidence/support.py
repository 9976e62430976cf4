"""The evidence for each string and number of an answer."""

from __future__ import annotations

from typing import Any

from unfence.errors import Path
from unfence.evidence.source import source_of
from unfence.result import Evidence, Result


def evidence_of(result: Result[Any]) -> dict[Path, Evidence]:
    """In the order of the answer. Without a source, each has only its place in the reply."""
    source = None if result.source is None else source_of(result.source)
    return {
        path: Evidence(value, span, source.find(value) if source else None)
        for path, (value, span) in result.located.items()
        if isinstance(value, str | int | float) and not isinstance(value, bool)
    }
