"""`unfence ask`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unfence.cli.document_options import check_page, html_option, skip_scans_option, write_page
from unfence.cli.help import SectionedCommand
from unfence.cli.inputs import read_text, source_option, target_options
from unfence.cli.model_options import log_options, model_options
from unfence.cli.reading_options import reading_options
from unfence.cli.terminal import print_value, tell
from unfence.targets.prepare import prepared

if TYPE_CHECKING:
    from unfence.client.run import Attempt


@click.command("ask", cls=SectionedCommand)
@click.argument("prompt")
@target_options
@reading_options
@model_options(users_task=True)
@click.option(
    "--document",
    "path",
    type=click.Path(exists=True, dir_okay=False),
    metavar="FILE",
    help="A text, Markdown, PDF, Word or HTML file of any length to ask about.",
)
@skip_scans_option
@html_option
@click.option(
    "--jobs", type=click.IntRange(1), default=4, metavar="N", help="Parts at one time.  [default: 4]"
)
@click.option(
    "--image",
    "images",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="A picture to show.",
)
@source_option
@click.option(
    "--explain", is_flag=True, help="Show on stderr how the reply was read, and each value's source."
)
@log_options
@click.option("--verbose", "-v", is_flag=True, help="Report each attempt's mode, tokens and time.")
def command(
    *,
    prompt: str,
    target: Any,
    reading: dict[str, Any],
    model: str,
    asking: dict[str, Any],
    path: str | None,
    skip_scans: bool,
    html: Path | None,
    jobs: int,
    images: tuple[str, ...],
    source: str | None,
    explain: bool,
    log: Any,
    verbose: bool,
) -> None:
    """Ask a model until its answer is valid, and print that answer.

    Piped input is appended to PROMPT. To see each value's --confidence or --source, add --explain.
    """
    from unfence.client.clients import Client
    from unfence.client.settings import DEFAULTS
    from unfence.documents.document import Document

    if path and source is not None:
        raise click.UsageError("give only one of --document and --source: a document is its own source")
    if not path and (skip_scans or "part_size" in asking):
        raise click.UsageError("--part-size and --skip-scans go with --document")
    check_page(html, path, log)
    document = Document.read(path, skip_scans=skip_scans) if path else None
    allowed = asking.get("attempts", DEFAULTS["attempts"])

    def report(attempt: Attempt) -> None:
        if verbose:
            tokens = f"{attempt.usage.input_tokens} tokens in, {attempt.usage.output_tokens} out"
            tell(f"attempt {attempt.number}: mode {attempt.mode}, {tokens}, {attempt.seconds:.1f} s")
        # The last failure is the command's own error.
        if attempt.error and attempt.error.kind != "refused" and attempt.number < allowed:
            tell(f"attempt {attempt.number} failed, asking again: {attempt.error}")

    messages = _messages(prompt, images)
    with Client(model, log=log, on_attempt=report, jobs=jobs, **reading, **asking) as client:
        run = client.run(messages, target, source=source, document=document, progress=sys.stderr.isatty())
    if explain:
        from unfence.cli.explain import explain as explanation

        tell(explanation(run.result))
    print_value(run.value, prepared(target).to_text(run.value))
    if html:
        write_page(html, {path or "The text": run.result})


def _messages(prompt: str, images: tuple[str, ...]) -> list[dict[str, Any]]:
    from unfence.backends import Image

    piped = "" if sys.stdin is None or sys.stdin.isatty() else read_text(sys.stdin.buffer)
    text = "\n\n".join(part.strip("\n") for part in (prompt, piped) if part.strip())
    if not text:
        raise click.UsageError("the prompt is empty")
    try:
        content = [text, *map(Image, images)] if images else text
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    return [{"role": "user", "content": content}]
