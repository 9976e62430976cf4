"""The audit. Every part of every file ends in a validated answer or in `Report.unaudited`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from unfence import Client, UnfenceError
from unfence.audit.cache import Cache, default_folder
from unfence.audit.findings import Finding, Report, Skipped, Unaudited, merged
from unfence.audit.parts import SMALLEST_PART, Part, split
from unfence.audit.question import wording
from unfence.audit.rounds import Rounds
from unfence.audit.sources import read_sources
from unfence.audit.suppression import is_ignored, read_baseline

if TYPE_CHECKING:
    from unfence.backends.choose import Model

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
    accepted = frozenset() if baseline is None else read_baseline(baseline)
    named = [paths] if isinstance(paths, str | os.PathLike) else paths
    patterns = [exclude] if isinstance(exclude, str) else exclude
    sources = read_sources(map(Path, named), diff, max_file_size, patterns)
    files = {source.file: source for source in sources if isinstance(source, Part)}
    skipped = [source for source in sources if isinstance(source, Skipped)]
    unread = [source for source in sources if isinstance(source, Unaudited)]
    if not (files or unread or allow_empty):
        raise UnfenceError(f"{_why_nothing(skipped, diff)}; to let that pass, use --allow-empty")

    def report() -> Report:
        findings, gaps = rounds.results()
        lines = {name: files[name].text.split("\n") for name in {finding.file for finding in findings}}
        sorted_out: dict[bool, list[Finding]] = {False: [], True: []}
        for each in merged(findings):
            sorted_out[each.fingerprint in accepted or is_ignored(each, lines[each.file])].append(each)
        with_gaps = {gap.file for gap in gaps}
        audited = tuple(name for name in files if name not in with_gaps)
        return Report(
            tuple(sorted_out[False]), (*unread, *gaps), tuple(skipped), audited, tuple(sorted_out[True])
        )

    folder = default_folder() if cache is True else Path(cache) if cache else None
    with nullcontext(model) if isinstance(model, Client) else Client(model) as client:
        parts = [part for file in files.values() for part in split(file, part_size)]
        rounds = Rounds(client, files, parts, Cache(folder, client.fingerprint + wording()))
        try:
            rounds.run(jobs, on_progress)
        except KeyboardInterrupt:
            raise Interrupted(report()) from None
    return report()


def _why_nothing(skipped: list[Skipped], diff: str | None) -> str:
    if skipped:
        reasons = ", ".join(sorted({file.reason for file in skipped}))
        return f"nothing to audit: every file was skipped ({reasons})"
    return f"nothing to audit: no file differs from {diff}" if diff else "nothing to audit: no files"
