"""Findings that the team has seen and accepted. A stored format; see docs/audit.md."""

from __future__ import annotations

import json
import os
import re
import warnings
from collections import Counter
from pathlib import Path

from pydantic import BaseModel

from unfence import UnfenceError
from unfence.audit.findings import SEVERITIES, Finding, Report, Severity, digest, plain

_VERSION = 2
_LEFT_OUT_IN_VERSION_1 = re.compile(r"""```\w*\n|[\s`'"\u2018\u2019\u201c\u201d;]""")


class _AcceptedFinding(BaseModel):
    fingerprint: str
    file: str
    function: str | None = None
    title: str
    severity: Severity | None = None
    """None in an entry of version 1, which accepts any number of findings of any severity."""
    count: int = 1


class _BaselineFile(BaseModel):
    version: int
    findings: list[_AcceptedFinding]


class Allowance:
    """What a baseline has left to accept."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        entries = [] if path is None else _read(Path(path))
        self._left = Counter({(each.fingerprint, each.severity): each.count for each in entries})
        if any(each.severity is None for each in entries):
            advice = (
                "that accept any copy of their line, at any severity; write it again with --write-baseline"
            )
            warnings.warn(f"{path} has entries of version 1 {advice}", stacklevel=1)

    def takes(self, finding: Finding) -> bool:
        """Uses up the least severe entry that is enough."""
        for severity in reversed(SEVERITIES[: finding.rank + 1]):
            if self._left[finding.fingerprint, severity] > 0:
                self._left[finding.fingerprint, severity] -= 1
                return True
        return (_fingerprint_1(finding), None) in self._left


def write_baseline(report: Report, path: str | os.PathLike[str]) -> int:
    """Accepts the report's findings, and says how many entries the baseline now has.

    What it held of files that were not audited in full is kept.
    """
    path = Path(path)
    old = _read(path) if path.exists() and path.stat().st_size else []
    known, audited = {each.fingerprint for each in old}, set(report.audited)
    places = [place for each in report.findings for place in each.places]
    suppressed = (place for each in report.suppressed for place in each.places)
    places += [place for place in suppressed if known & {place.fingerprint, _fingerprint_1(place)}]
    entries = {(each.fingerprint, each.severity): each for each in old if each.file not in audited}
    counts = Counter((place.fingerprint, place.severity) for place in places)
    for place in places:
        key = place.fingerprint, place.severity
        count = max(counts[key], entries[key].count if key in entries else 0)
        entries[key] = _AcceptedFinding.model_validate(place, from_attributes=True)
        entries[key].count = count
    accepted = sorted(entries.values(), key=lambda each: (each.file, each.fingerprint, each.severity or ""))
    baseline = _BaselineFile(version=_VERSION, findings=accepted).model_dump()
    path.write_text(json.dumps(baseline, indent=2) + "\n", encoding="utf-8")
    return len(accepted)


def _fingerprint_1(finding: Finding) -> str:
    code = _LEFT_OUT_IN_VERSION_1.sub("", (finding.code or "").casefold())
    return digest(finding.file, code or (plain(finding.title), plain(finding.location)))


def _read(path: Path) -> list[_AcceptedFinding]:
    try:
        baseline = _BaselineFile.model_validate(json.loads(path.read_bytes()))
    except (ValueError, RecursionError):
        raise UnfenceError(f"{path} is not a baseline; make one with --write-baseline") from None
    if not 1 <= baseline.version <= _VERSION:
        raise UnfenceError(f"{path} has format version {baseline.version}; upgrade unfence")
    return baseline.findings
