"""Answers beside their sources, as one page. Like the log's report, it has no script and loads nothing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise
from typing import Any

from unfence.errors import format_path
from unfence.result import Result, Span, as_json
from unfence.runlog.report import pages


def render(answers: Mapping[str, Result[Any] | str]) -> str:
    """By the name of each source: its result, or why it has none."""
    sections = [_section(name, each) for name, each in answers.items()]
    return pages().get_template("document.html").render(sections=sections)


def _section(name: str, result: Result[Any] | str) -> dict[str, Any]:
    if isinstance(result, str) or result.error:
        return {"name": name, "error": result if isinstance(result, str) else str(result.error)}
    leaves = [
        (path, each.value) for path, each in result.located.items() if not isinstance(each.value, dict | list)
    ]
    values: list[dict[str, Any]] = [
        {
            "number": number,
            "record": format_path(path[:-1]) if path[:-1] else "",
            "key": format_path(path[-1:]),
            "text": value if isinstance(value, str) else as_json(value),
            "evidence": result.evidence.get(path),
        }
        for number, (path, value) in enumerate(leaves)
    ]
    places = {
        each["number"]: each["evidence"].source
        for each in values
        if each["evidence"] and each["evidence"].source
    }
    return {
        "name": name,
        "error": None,
        "records": [(record, list(its)) for record, its in groupby(values, lambda each: each["record"])],
        "placed": len(places),
        "unsupported": sum(bool(each["evidence"]) for each in values) - len(places),
        "stretches": _stretches(result.source or "", places),
    }


def _stretches(text: str, places: Mapping[int, Span]) -> Iterator[tuple[int, str, int | None]]:
    """The text, cut wherever a place starts or ends: each start, its text, and the shortest value there."""
    waiting = sorted(places, key=places.__getitem__, reverse=True)
    around: list[int] = []
    for start, end in pairwise(sorted({0, len(text)}.union(*places.values()))):
        while waiting and places[waiting[-1]].start <= start:
            around.append(waiting.pop())
        around = [number for number in around if places[number].end > start]
        shortest = min(around, key=lambda each: places[each].end - places[each].start, default=None)
        yield start, text[start:end], shortest
