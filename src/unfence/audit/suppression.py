"""Findings that the team has seen and accepted: in a baseline file, or by a comment in the code."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from pydantic import BaseModel

from unfence import UnfenceError
from unfence.audit.findings import Finding, Report

_COMMENT = r"(?:\#|//|/\*|--|;|%)"
_IGNORE = rf"{_COMMENT}[ \t]*+unfence:[ \t]*+ignore(?![\w-])(?=.*\w)"
_BESIDE = re.compile(_IGNORE)
_ABOVE = re.compile(rf"[ \t]*+(?:<!|\{{)?{_IGNORE}")


class _Accepted(BaseModel):
    fingerprint: str
    file: str
    title: str


class _Baseline(BaseModel):
    version: int
    findings: list[_Accepted]


def is_ignored(finding: Finding, lines: list[str]) -> bool:
    """Not by a comment inside a long quote, which may be about another flaw."""
    if finding.line is None or finding.last_line is None:
        return False
    beside = any(_BESIDE.search(lines[number - 1]) for number in (finding.line, finding.last_line))
    return beside or (finding.line > 1 and _ABOVE.match(lines[finding.line - 2]) is not None)


def read_baseline(path: str | os.PathLike[str]) -> frozenset[str]:
    return frozenset(each.fingerprint for each in _read(Path(path)))


def write_baseline(report: Report, path: str | os.PathLike[str]) -> int:
    """Accepts the report's findings, and says how many the baseline now holds.

    What it held of files that were not audited in full is kept.
    """
    path = Path(path)
    old = _read(path) if path.exists() and path.stat().st_size else []
    still_found = {finding.fingerprint for finding in report.suppressed}
    audited = set(report.audited)
    kept = [each for each in old if each.file not in audited or each.fingerprint in still_found]
    new = [
        _Accepted(fingerprint=each.fingerprint, file=each.file, title=each.title) for each in report.findings
    ]
    accepted = sorted(
        {each.fingerprint: each for each in new + kept}.values(),
        key=lambda each: (each.file, each.fingerprint),
    )
    plain = _Baseline(version=1, findings=accepted).model_dump()
    path.write_text(json.dumps(plain, indent=2) + "\n", encoding="utf-8")
    return len(accepted)


def _read(path: Path) -> list[_Accepted]:
    try:
        baseline = _Baseline.model_validate(json.loads(path.read_bytes()))
    except (ValueError, RecursionError):
        raise UnfenceError(f"{path} is not a baseline; make one with --write-baseline") from None
    if baseline.version != 1:
        raise UnfenceError(f"{path} has format version {baseline.version}; upgrade unfence")
    return baseline.findings
