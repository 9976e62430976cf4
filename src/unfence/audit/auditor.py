"""The audit. Every part of every file ends in a validated answer or in `Report.unaudited`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from platformdirs import user_cache_path

from unfence import BackendError, Client, UnfenceError
from unfence.audit.baseline import Allowance
from unfence.audit.file_listing import ListedFile, read_files
from unfence.audit.findings import Answer, Finding, Report, Skipped, Unaudited, merged
from unfence.audit.part_audit import PartAudit
from unfence.audit.source_file import SourceFile
from unfence.backends.choose import Model
from unfence.client.cache import Cache
from unfence.client.scheduler import Scheduler
from unfence.documents.parts import SMALLEST_PART, split

PART_SIZE = 8000
MAX_FILE_SIZE = 1_000_000


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended an audit. `report` has what was found, and the rest as unaudited."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report


def audit_paths(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    model: Client | Model,
    *,
    diff: str | None = None,
    exclude: Iterable[str] = (),
    force_exclude: bool = False,
    baseline: str | os.PathLike[str] | None = None,
    cache: bool | str | os.PathLike[str] = False,
    jobs: int = 1,
    allow_empty: bool = False,
    part_size: int = PART_SIZE,
    max_file_size: int = MAX_FILE_SIZE,
    on_progress: Callable[[int, int], None] = lambda parts, total: None,
) -> Report:
    """Asks the model about each file. Its failures raise nothing: they make the report incomplete."""
    if part_size < SMALLEST_PART:
        raise ValueError(f"part_size must be at least {SMALLEST_PART}")
    if jobs < 1:
        raise ValueError("jobs must be at least 1")
    allowance = Allowance(baseline)
    named = [paths] if isinstance(paths, str | os.PathLike) else paths
    patterns = [exclude] if isinstance(exclude, str) else exclude
    listed = read_files(map(Path, named), diff, max_file_size, patterns, force_exclude=force_exclude)
    if not allow_empty and all(isinstance(file, Skipped) for file in listed):
        raise UnfenceError(f"{_why_nothing(listed, diff)}; to let that pass, use --allow-empty")
    folder = user_cache_path("unfence", appauthor=False) / "audit" if cache is True else cache
    answers = Cache(folder) if folder else None
    files = [file for file in listed if isinstance(file, SourceFile)]
    with nullcontext(model) if isinstance(model, Client) else Client(model) as client:
        parts = [
            PartAudit(file, span, client, answers) for file in files for span in split(file.text, part_size)
        ]
        scheduler = Scheduler[PartAudit, None](
            PartAudit.ask, partial(client.run, target=Answer), jobs=jobs, smaller=PartAudit.cut_smaller
        )
        try:
            waiting = [piece for part in parts for piece in part.unless_cached()]
            on_progress(0, len(waiting))
            for done, (part, outcome) in enumerate(scheduler.run(waiting), 1):
                if isinstance(outcome, BackendError):
                    part.gap = str(outcome)
                on_progress(1, max(done, len(waiting)))
        except KeyboardInterrupt:
            raise Interrupted(_report(listed, parts, allowance)) from None
    return _report(listed, parts, allowance)


def _report(listed: list[ListedFile], parts: list[PartAudit], allowance: Allowance) -> Report:
    parts = [piece for part in parts for piece in part.parts()]
    files = {part.file.name: part.file for part in parts}
    gaps = [
        Unaudited(part.file.name, *part.file.line_range(part.span), part.gap) for part in parts if part.gap
    ]
    findings: list[Finding] = []
    suppressed: list[Finding] = []
    for finding in merged(part.file.located(claim, part.span) for part in parts for claim in part.claims):
        # What accepts one copy of a line must not accept the flaw in another.
        places = [replace(place, copies=()) for place in finding.places]
        new = [place for place in places if not (files[place.file].ignores(place) or allowance.takes(place))]
        if new:
            findings.append(replace(new[0], copies=tuple(place for place in places if place is not new[0])))
        else:
            suppressed.append(finding)
    with_gaps = {gap.file for gap in gaps}
    return Report(
        tuple(findings),
        (*(file for file in listed if isinstance(file, Unaudited)), *gaps),
        tuple(file for file in listed if isinstance(file, Skipped)),
        tuple(name for name in files if name not in with_gaps),
        tuple(suppressed),
    )


def _why_nothing(listed: list[ListedFile], diff: str | None) -> str:
    if reasons := sorted({file.reason for file in listed if isinstance(file, Skipped)}):
        return f"nothing to audit: every file was skipped ({', '.join(reasons)})"
    return f"nothing to audit: no file differs from {diff}" if diff else "nothing to audit: no files"
