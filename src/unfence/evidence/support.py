"""The evidence for each string and number of an answer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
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


class LaterEvidence(Mapping[Path, Evidence]):
    """`evidence_of`, worked out when it is first read."""

    def __init__(self, result: Result[Any]) -> None:
        self._result = result

    @cached_property
    def _by_path(self) -> dict[Path, Evidence]:
        return evidence_of(self._result)

    def __getitem__(self, path: Path) -> Evidence:
        return self._by_path[path]

    def __iter__(self) -> Iterator[Path]:
        return iter(self._by_path)

    def __len__(self) -> int:
        return len(self._by_path)

    def __repr__(self) -> str:
        return repr(self._by_path)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self._by_path,)
