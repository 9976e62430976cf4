"""The log as one HTML page. It has no script and loads nothing, and every value in it is escaped."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from itertools import islice
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from unfence.runlog import queries
from unfence.runlog.stats import NO_MODEL, Rates, measure, percent

_TOP = 10
_DAYS_CHARTED = 60
_SAMPLES_OF_A_KIND = 3
_VALUES_SHOWN = 50
_AXIS_TOPS = (0.02, 0.04, 0.08, 0.2, 0.4, 0.6, 0.8, 1.0)


def pages() -> Environment:
    environment = Environment(
        loader=PackageLoader("unfence.runlog", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": percent,
        "grouped": "{:,}".format,
        "abridged": _abridged,
        "marked": _marked,
    }
    return environment


def render(db: sqlite3.Connection, selection: queries.RunFilter) -> str:
    stats = measure(db, selection, top=_TOP)
    days = _calendar(stats.by_day)
    samples = {
        kind: [
            (run, next(attempt for attempt in reversed(run.attempts) if attempt.outcome == kind))
            for run in queries.latest_with_error(db, selection, kind, _SAMPLES_OF_A_KIND)
        ]
        for kind in stats.errors
    }
    return (
        pages()
        .get_template("report.html")
        .render(
            stats=stats,
            selection=str(selection),
            made=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
            days=days,
            axis_top=_axis_top(rates for _, rates in days),
            bars_top=_axis_top(
                [*islice(stats.by_model.values(), _TOP), *islice(stats.by_target.values(), _TOP)]
            ),
            samples=samples,
            doubtful=queries.most_doubtful(db, selection, _TOP, unmarked=False),
            values_shown=_VALUES_SHOWN,
            top=_TOP,
            no_model=NO_MODEL,
        )
    )


def _calendar(by_day: dict[str, Rates]) -> list[tuple[date, Rates]]:
    """The last days of the log, idle ones included, so that the chart's axis is time."""
    if not by_day:
        return []
    first, last = date.fromisoformat(min(by_day)), date.fromisoformat(max(by_day))
    days = (last - timedelta(back) for back in reversed(range(min((last - first).days + 1, _DAYS_CHARTED))))
    return [(day, by_day.get(day.isoformat(), Rates())) for day in days]


def _axis_top(groups: Iterable[Rates]) -> float:
    rates = [rate or 0 for group in groups for rate in (group.first_failure_rate, group.final_failure_rate)]
    return next(top for top in _AXIS_TOPS if top >= max(rates, default=0))


def _marked(source: str, evidence: list[dict[str, Any]]) -> list[tuple[str, bool]]:
    """The source in pieces, each with whether it supports a value."""
    pieces, position = [], 0
    for start, end in sorted(each["source"] for each in evidence if each["source"]):
        if end > position:
            start = max(start, position)
            pieces += [(_abridged(source[position:start], 600), False), (_abridged(source[start:end]), True)]
            position = end
    return [*pieces, (_abridged(source[position:], 600 if pieces else 3000), False)]


def _abridged(text: str, most: int = 3000) -> str:
    """Keeps both ends, since a cut-off reply goes wrong at its last."""
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[… {len(text) - most:,} characters left out …]\n{text[-most // 2 :]}"
