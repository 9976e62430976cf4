"""`unfence audit`: the options, the report for a terminal, and the exit status."""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections import Counter
from typing import Any, Literal

import click

from unfence import Client
from unfence.audit import Finding, Report, Unaudited, audit_paths, to_sarif
from unfence.audit.auditor import MAX_FILE_SIZE, PART_SIZE, SMALLEST_PART
from unfence.audit.findings import SEVERITIES, Severity
from unfence.cli.model_options import log_options, model_options
from unfence.cli.progress import progress_bar
from unfence.cli.terminal import BACKEND_FAILED, REFUSED, harmless, print_json, tell
from unfence.cli.wording import counted, one_line

_COLOURS = {"critical": "magenta", "high": "red", "medium": "yellow", "low": "cyan", "info": "blue"}


@click.command("audit")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True))
@model_options
@click.option("--diff", metavar="REF", help="Only the files that differ from this git revision.")
@click.option(
    "--fail-on",
    type=click.Choice([*SEVERITIES, "never"], case_sensitive=False),
    default="high",
    show_default=True,
    help="Exit 1 for a finding at or above this.",
)
@click.option(
    "--min-severity",
    type=click.Choice(SEVERITIES, case_sensitive=False),
    default="info",
    help="Show only findings at or above this.",
)
@click.option(
    "--format", "form", type=click.Choice(["text", "json", "sarif"]), default="text", show_default=True
)
@click.option("--list-skipped", is_flag=True, help="Name each skipped file, on stderr.")
@click.option(
    "--part-size",
    type=click.IntRange(SMALLEST_PART),
    default=PART_SIZE,
    show_default=True,
    metavar="CHARACTERS",
    help="The most code in one prompt.",
)
@click.option(
    "--max-file-size",
    type=click.IntRange(1),
    default=MAX_FILE_SIZE,
    show_default=True,
    metavar="BYTES",
    help="Larger files are skipped.",
)
@log_options
def command(
    *,
    paths: tuple[str, ...],
    model: str,
    asking: dict[str, Any],
    diff: str | None,
    fail_on: Severity | Literal["never"],
    min_severity: Severity,
    form: str,
    list_skipped: bool,
    part_size: int,
    max_file_size: int,
    log: Any,
) -> None:
    """Ask a model for the security flaws in files and folders.

    Exit status: 1 for a finding at or above --fail-on; 3 if any code got no validated answer.
    """
    with Client(model, log=log, **asking) as client, progress_bar("auditing", None) as advance:
        report = audit_paths(
            paths, client, diff=diff, part_size=part_size, max_file_size=max_file_size, on_progress=advance
        )
    shown = report.at_least(min_severity)
    verdict = _verdict(report, hidden=len(report.findings) - len(shown.findings))
    if list_skipped:
        for file in report.skipped:
            tell(f"skipped {one_line(file.file)}: {file.reason}")
    if form == "text":
        entries = [*map(_finding, shown.findings), *map(_gap, shown.unaudited), verdict]
        click.echo("\n\n".join(entries))
    else:
        print_json(to_sarif(shown) if form == "sarif" else shown.to_dict())
        tell(verdict)

    if not report.complete:
        sys.exit(BACKEND_FAILED)
    if fail_on != "never" and report.at_least(fail_on).findings:
        sys.exit(REFUSED)


def _verdict(report: Report, hidden: int) -> str:
    counts = Counter(finding.severity for finding in report.findings)
    sentences = []
    if counts:
        kinds = ", ".join(f"{count} {severity}" for severity, count in counts.items())
        aside = f"; {hidden} hidden by --min-severity" if hidden else ""
        sentences.append(f"{counted(counts.total(), 'finding')} ({kinds}){aside}.")
    elif report.complete:
        sentences.append("The model reported no findings.")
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
    return "\n".join([f"{label} {_place(found)} {one_line(found.title)}", *map(_indented, details)])


def _gap(gap: Unaudited) -> str:
    label = click.style("UNAUDITED", fg="red", bold=True, reverse=True)
    return f"{label} {_place(gap)}\n{_indented(gap.reason)}"


def _place(place: Finding | Unaudited) -> str:
    return one_line(place.file) + (f":{place.start_line}-{place.end_line}" if place.start_line else "")


def _indented(text: str) -> str:
    """Behind a rule, so that no line of the model's can pass for one of the report's, or for a CI command."""
    width = max(40, min(shutil.get_terminal_size().columns, 110) - 4)
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return "\n".join(f"  | {row}" for line in harmless(text).splitlines() for row in wrapper.wrap(line))
