"""An audit's report on a terminal."""

from __future__ import annotations

import shutil
import textwrap
from collections import Counter

import click

from unfence.audit import Finding, Report, Unaudited
from unfence.audit.findings import UNVERIFIED
from unfence.cli.terminal import harmless
from unfence.cli.wording import counted, one_line

_COLOURS = {"critical": "magenta", "high": "red", "medium": "yellow", "low": "cyan", "info": "blue"}


def entries(report: Report) -> list[str]:
    return [*map(_finding, report.findings), *map(_gap, report.unaudited)]


def verdict(report: Report, hidden: int) -> str:
    counts = Counter(finding.severity for finding in report.findings)
    sentences = []
    if counts:
        kinds = ", ".join(f"{count} {severity}" for severity, count in counts.items())
        aside = f"; {hidden} hidden by --min-severity" if hidden else ""
        unverified = sum(finding.code is not None and not finding.verified for finding in report.findings)
        aside += f"; {unverified} unverified" if unverified else ""
        sentences.append(f"{counted(counts.total(), 'finding')} ({kinds}){aside}.")
    elif report.complete and report.audited:
        sentences.append(f"The model reported no {'new ' if report.suppressed else ''}findings.")
    if report.suppressed:
        sentences.append(f"{len(report.suppressed)} suppressed.")
    sentences.append(f"{counted(len(report.audited), 'file')} audited in full.")
    if report.skipped:
        reasons = Counter(file.reason for file in report.skipped)
        kinds = ", ".join(f"{count} {reason}" for reason, count in reasons.items())
        sentences.append(f"{len(report.skipped)} skipped ({kinds}).")
    if not report.complete:
        sentences.insert(
            0, f"INCOMPLETE: {counted(len({gap.file for gap in report.unaudited}), 'file')} unaudited."
        )
    return " ".join(sentences)


def _finding(found: Finding) -> str:
    label = click.style(found.severity.upper(), fg=_COLOURS[found.severity], bold=True)
    details = (f"Where: {found.location}", found.description, f"Fix: {found.recommendation}")
    code = [f"  > {one_line(line)}" for line in (found.code or "").strip("\n").splitlines()]
    doubt = [] if found.verified else [f"  {UNVERIFIED}"]
    return "\n".join(
        [f"{label} {_place(found)} {one_line(found.title)}", *code, *doubt, *map(_indented, details)]
    )


def _gap(gap: Unaudited) -> str:
    label = click.style("UNAUDITED", fg="red", bold=True, reverse=True)
    return f"{label} {_place(gap)}\n{_indented(gap.reason)}"


def _place(place: Finding | Unaudited) -> str:
    if isinstance(place, Finding) and place.verified:
        return f"{one_line(place.file)}:{place.line}" + f"-{place.last_line}" * (
            place.last_line != place.line
        )
    return one_line(place.file) + (f":{place.start_line}-{place.end_line}" if place.start_line else "")


def _indented(text: str) -> str:
    """Behind a rule, so that no line of the model's can pass for one of the report's, or for a CI command."""
    width = max(40, min(shutil.get_terminal_size().columns, 110) - 4)
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return "\n".join(f"  | {row}" for line in harmless(text).splitlines() for row in wrapper.wrap(line))
