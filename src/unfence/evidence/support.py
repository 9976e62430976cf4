"""The evidence for each string and number of an answer."""

from __future__ import annotations

from typing import Any

from unfence.errors import Path
from unfence.evidence.places import OwnPlaces
from unfence.result import Evidence, Result


def evidence_of(result: Result[Any]) -> dict[Path, Evidence]:
    """In the order of the answer. Without a source, each has only its place in the reply."""
    values = {
        path: value
        for path, (value, _) in result.located.items()
        if isinstance(value, str | int | float) and not isinstance(value, bool)
    }
    places = {} if result.source is None else OwnPlaces(values, result.source).spans
    return {
        path: Evidence(value, result.located[path].span, places.get(path)) for path, value in values.items()
    }
