"""A report as SARIF 2.1.0. The rules are fixed, so that model text stands only in plain messages."""

from __future__ import annotations

import os
import re
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from unfence.audit.findings import UNVERIFIED, Finding, Report, Unaudited, digest

# GitHub reads a severity from a rule's score: critical above 9, high from 7, medium from 4.
_LEVELS = {
    "critical": ("error", "9.5"),
    "high": ("error", "8.0"),
    "medium": ("warning", "5.5"),
    "low": ("note", "2.0"),
    "info": ("note", "0.0"),
}


def to_sarif(report: Report, *, uploadable: bool = False) -> dict[str, Any]:
    """`uploadable` calls an incomplete run successful, since GitHub drops the results of one that is not."""
    rules = [
        _rule(severity, level, f"A model reports a flaw of severity {severity}", "Check it against the code.")
        | {"properties": {"tags": ["security"], "security-severity": score}}
        for severity, (level, score) in _LEVELS.items()
    ]
    rules.append(_rule("unaudited", "error", "This code was not audited", "Run the audit again."))

    seen: Counter[str] = Counter()
    results = []
    for finding in report.findings:
        text = f"{finding.title}\nWhere: {finding.location}\n{finding.description}\n"
        text += f"Fix: {finding.recommendation}" + ("" if finding.verified else f"\n{UNVERIFIED}")
        identity = _fingerprint(seen, finding.fingerprint) | {"properties": {"verified": finding.verified}}
        results.append(
            _notice(finding, _LEVELS[finding.severity][0], text) | {"ruleId": finding.severity} | identity
        )
    gaps = [_notice(gap, "error", f"{gap.file} is unaudited: {gap.reason}") for gap in report.unaudited]
    # Also as results, since many viewers show no notifications.
    for gap, notice in zip(report.unaudited, gaps, strict=True):
        results.append(notice | {"ruleId": "unaudited"} | _fingerprint(seen, digest(gap.file)))
    skips = [
        _notice(Unaudited(each.file, None, None, ""), "note", f"{each.file} is skipped: {each.reason}")
        for each in report.skipped
    ]

    run = {
        "tool": {"driver": {"name": "unfence", "version": version("unfence"), "rules": rules}},
        "invocations": [
            {"executionSuccessful": uploadable or report.complete, "toolExecutionNotifications": gaps + skips}
        ],
        "results": results,
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(name: str, level: str, summary: str, advice: str) -> dict[str, Any]:
    return {
        "id": name,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": f"{summary}."},
        "help": {"text": advice},
        "defaultConfiguration": {"level": level},
    }


def _notice(place: Finding | Unaudited, level: str, text: str) -> dict[str, Any]:
    path = Path(place.file)
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(place.file))
    region: dict[str, Any] = {"startLine": place.start_line or 1, "endLine": place.end_line or 1}
    if isinstance(place, Finding) and place.verified:
        region = {"startLine": place.line, "endLine": place.last_line, "snippet": {"text": place.code}}
    # Even in a plain message, brackets make a link and braces a placeholder.
    inert = re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")
    return {
        "level": level,
        "message": {"text": inert},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
    }


def _fingerprint(seen: Counter[str], identity: str) -> dict[str, Any]:
    """Left to itself GitHub hashes the first line, which all the findings of one part share."""
    seen[identity] += 1
    return {"partialFingerprints": {"primaryLocationLineHash": f"{identity}:{seen[identity]}"}}
