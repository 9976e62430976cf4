"""`unfence audit`: the options, the report for a terminal, and the exit status."""

from __future__ import annotations

import sys
from typing import Any, Literal

import click

from unfence import Client
from unfence.audit import Interrupted, audit_paths, to_sarif, write_baseline
from unfence.audit.auditor import MAX_FILE_SIZE, PART_SIZE
from unfence.audit.findings import SEVERITIES, Severity
from unfence.cli import audit_views as views
from unfence.cli.model_options import log_options, model_options
from unfence.cli.progress import progress_bar
from unfence.cli.project_settings import project_settings
from unfence.cli.terminal import BACKEND_FAILED, INTERRUPTED, REFUSED, print_json, tell
from unfence.cli.wording import counted, one_line
from unfence.documents.parts import SMALLEST_PART

# Not the server's address: a pull request could then send the API key elsewhere.
_IN_PYPROJECT = (
    *("model", "exclude", "baseline", "fail-on", "min-severity", "allow-unverified", "allow-empty"),
    *("jobs", "part-size", "max-file-size"),
)


class _WithProjectSettings(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.default_map = project_settings(self, _IN_PYPROJECT)
        return super().parse_args(ctx, args)


@click.command("audit", cls=_WithProjectSettings)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True))
@model_options()
@click.option(
    "--diff", metavar="REF", help="Only the files that changed since the branch left this revision."
)
@click.option("--allow-empty", is_flag=True, help="With nothing to audit, give an empty report and exit 0.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Skip these files, as in .gitignore.")
@click.option("--force-exclude", is_flag=True, help="Skip a named file as if it were found in a folder.")
@click.option(
    "--baseline", type=click.Path(dir_okay=False), metavar="FILE", help="Suppress the findings in this file."
)
@click.option(
    "--write-baseline",
    "new_baseline",
    type=click.Path(dir_okay=False),
    metavar="FILE",
    help="Accept all findings, and write them to this file.",
)
@click.option(
    "--allow-unverified", is_flag=True, help="Do not fail on a finding whose code is not in the file."
)
@click.option("--no-cache", is_flag=True, help="Neither read nor keep earlier answers.")
@click.option(
    "--jobs", type=click.IntRange(1), default=1, show_default=True, metavar="N", help="Model calls at once."
)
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
@click.option("--uploadable", is_flag=True, help="Write SARIF that GitHub takes even if code is unaudited.")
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
    help="Larger files are unaudited.",
)
@log_options
def command(
    *,
    paths: tuple[str, ...],
    model: str,
    asking: dict[str, Any],
    exclude: tuple[str, ...],
    baseline: str | None,
    new_baseline: str | None,
    allow_unverified: bool,
    no_cache: bool,
    uploadable: bool,
    fail_on: Severity | Literal["never"],
    min_severity: Severity,
    form: str,
    list_skipped: bool,
    log: Any,
    **auditing: Any,
) -> None:
    """Ask a model for the security flaws in files and folders.

    Exit status: 1 for a finding at or above --fail-on; 3 if any code got no validated answer.
    """
    always_excluded = (click.get_current_context().default_map or {}).get("exclude", ())
    interrupted = False
    try:
        with Client(model, log=log, **asking) as client, progress_bar("auditing", None) as advance:
            report = audit_paths(
                paths,
                client,
                exclude=[*always_excluded, *exclude],
                baseline=None if new_baseline else baseline,
                cache=not no_cache,
                on_progress=advance,
                **auditing,
            )
    except Interrupted as interruption:
        report, interrupted = interruption.report, True
    shown = report.at_least(min_severity)
    verdict = views.verdict(report, hidden=len(report.findings) - len(shown.findings))
    if list_skipped:
        for file in report.skipped:
            tell(f"skipped {one_line(file.file)}: {file.reason}")
    if form == "text":
        click.echo("\n\n".join([*views.entries(shown), verdict]))
    else:
        print_json(to_sarif(shown, uploadable=uploadable) if form == "sarif" else shown.to_dict())
        tell(verdict)

    if interrupted:
        sys.exit(INTERRUPTED)
    if new_baseline:
        tell(f"Wrote {counted(write_baseline(report, new_baseline), 'finding')} to {new_baseline}.")
    if not report.complete:
        sys.exit(BACKEND_FAILED)
    failing = () if fail_on == "never" or new_baseline else report.at_least(fail_on).findings
    if any(finding.verified or not allow_unverified for finding in failing):
        sys.exit(REFUSED)
