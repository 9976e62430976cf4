"""`unfence batch`: JSON Lines or CSV in, and the same rows out, each with its result."""

from __future__ import annotations

import io
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, get_args

import click

from unfence import BackendError, Client, Result
from unfence.batch import Fields, Summary, process_file
from unfence.batch.csv_input import count_rows
from unfence.batch.file_formats import FileFormat, format_of
from unfence.batch.folder_input import names_documents
from unfence.batch.input_lines import numbered
from unfence.batch.output_file import refuse_shared_files
from unfence.batch.shards import is_parquet
from unfence.cli.document_options import check_page, html_option, skip_scans_option, write_page
from unfence.cli.help import SectionedCommand
from unfence.cli.inputs import read_text, target_options
from unfence.cli.model_options import model_options
from unfence.cli.progress import progress_bar
from unfence.cli.reading_options import reading_options
from unfence.cli.terminal import REFUSED, harmless, tell
from unfence.cli.wording import counted
from unfence.runlog import RunLog


@click.command("batch", cls=SectionedCommand)
@click.argument("source", metavar="IN", type=click.Path(exists=True, allow_dash=True))
@target_options
@click.option("-o", "--output", default="-", metavar="OUT", help="A .csv or .jsonl file.  [default: stdout]")
@click.option(
    "--field",
    default="reply",
    show_default=True,
    metavar="PATH",
    help="The field with the reply, or with --model the prompt.",
)
@click.option("--prompt", metavar="TEMPLATE", help='With --model: the prompt, such as "Label: {text}".')
@click.option("--prompt-file", type=click.File("rb"), metavar="FILE", help="As --prompt, from a file.")
@click.option("--source-field", metavar="PATH", help="The text that each row's values should come from.")
@click.option("--schema-field", metavar="PATH", help="Each row's own JSON Schema.")
@click.option("--defines-field", metavar="PATH", help="The name or names that each row's code must define.")
@click.option("--ddl-field", metavar="PATH", help="The tables that each row's SQL may use.")
@click.option("--finish-reason-field", metavar="PATH", help="Why each reply ended.")
@click.option("--result-field", default="result", show_default=True, metavar="NAME", help="The field to add.")
@click.option("--explode", is_flag=True, help="Write a row for each item of the answer, which is a list.")
@skip_scans_option
@html_option
@reading_options
@click.option(
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Rows at one time.  [default: all cores; with --model, 4]",
)
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the first N rows, for a trial.")
@click.option("--resume", is_flag=True, help="Go on where the output ends.")
@click.option("--retry-failed", is_flag=True, help="As --resume, and do the failed rows again.")
@click.option("--input-format", type=click.Choice(get_args(FileFormat)), help="[default: by the file name]")
@click.option(
    "--output-format", type=click.Choice(get_args(FileFormat)), help="[default: by the file name, or as IN]"
)
@click.option(
    "--engine",
    type=click.Choice(["local", "ray"]),
    default="local",
    help="Where the rows are parsed. ray also reads Parquet.",
)
@click.option("--log", envvar="UNFENCE_LOG", metavar="DB", help="Record each row in this run log.")
@model_options(required=False, users_task=True)
def command(
    *,
    source: str,
    target: object,
    output: str,
    field: str,
    prompt: str | None,
    prompt_file: BinaryIO | None,
    html: Path | None,
    reading: dict[str, Any],
    log: str | None,
    model: str | None,
    asking: dict[str, Any],
    **passed_on: Any,
) -> None:
    """Parse or ask for each row of a table, or for each document.

    IN is CSV, JSON Lines, a document such as a PDF, or a folder of documents. It parses each row's reply,
    or with --model asks each row's prompt. Each output row is its input row with the result. A PATH is a
    column, or is dotted, such as choices.0.message.content. OpenAI's and Anthropic's batch output need no
    --field. For documents, --prompt is the task. The exit status is 1 if any row failed.
    """
    named = [name for name in passed_on if name.endswith("_field")]
    fields = Fields(text=field, **{name.removesuffix("_field"): passed_on.pop(name) for name in named})
    if prompt_file and prompt is not None:
        raise click.UsageError("give only one of --prompt and --prompt-file")
    passed_on["prompt"] = read_text(prompt_file).strip("\n") if prompt_file else prompt
    check_page(html, source, output, log)
    of_documents = names_documents(Path(source), passed_on["input_format"])
    for_page: dict[int, tuple[str, Result[Any] | str]] = {}

    def keep(number: int, row: dict[str, Any], result: Result[Any] | str) -> None:
        for_page[number] = row["file"] if of_documents else f"Row {number}", result

    rows = sys.stdin.buffer if source == "-" else source
    refuse_shared_files(rows, sys.stdout if output == "-" else output, RunLog(log).path if log else None)
    started = time.monotonic()
    with ExitStack() as stack:
        options: dict[str, Any] = reading | {"log": stack.enter_context(RunLog(log)) if log else None}
        if model:
            options = {"client": stack.enter_context(Client(model, **options, **asking))}
            options["evidence"] = asking.get("confidence", False) or asking.get("votes", 1) > 1
        stdout = _Screen() if sys.stdout.isatty() else sys.stdout.buffer
        if output != "-" or not sys.stdout.isatty():  # Rows on the screen would tear the bar.
            its_format = passed_on["input_format"] or format_of(source)
            total = None if of_documents else _rows_for_bar(Path(source), its_format)
            total = total and min(total, passed_on["limit"] or total)
            options["on_progress"] = stack.enter_context(progress_bar("rows", total))
        options["on_result"] = keep if html else None
        try:
            summary = process_file(
                rows, stdout if output == "-" else output, target, fields=fields, **options, **passed_on
            )
        except (KeyboardInterrupt, BackendError):
            if Path(output).is_file() and Path(output).stat().st_size:
                flag = "--retry-failed" if passed_on["retry_failed"] else "--resume"
                stack.close()
                tell(f"The rows done so far are kept. To go on, run the command again with {flag}.")
            raise
    _tell_summary(summary, time.monotonic() - started)
    if html and for_page:
        write_page(html, dict(for_page[number] for number in sorted(for_page)))
    elif html:
        tell(f"No row was asked in this run, so {html} was not written.")
    if summary.failed:
        if not of_documents and _may_be_another_format(summary, source, passed_on["input_format"]):
            tell("The input was read as JSON Lines, with one object on each line.")
            tell("If it is CSV, add --input-format csv. If it is one JSON array, convert it: jq -c '.[]'")
        elif model and output != "-":
            tell("To ask only the failed rows again, run the command with --retry-failed.")
        sys.exit(REFUSED)


class _Screen(io.BytesIO):
    """Rows pass through byte for byte, and a JSON string may hold controls that a terminal obeys."""

    def write(self, rows: Any, /) -> int:
        click.echo(harmless(rows.decode()), nl=False)
        return len(rows)


def _may_be_another_format(summary: Summary, source: str, given: FileFormat | None) -> bool:
    assumed = not given and format_of(source, "csv") != format_of(source) and not is_parquet(Path(source))
    return assumed and summary.errors.get("bad_row", 0) > summary.rows / 2


def _rows_for_bar(source: Path, its_format: FileFormat) -> int | None:
    if not (sys.stderr.isatty() and source.is_file()) or is_parquet(source):
        return None
    with source.open("rb") as file:
        return count_rows(file) if its_format == "csv" else sum(1 for _ in numbered(file))


def _tell_summary(summary: Summary, seconds: float) -> None:
    earlier = f" ({summary.resumed:,} from before)" if summary.resumed else ""
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in summary.errors.items())
    tell(
        f"{counted(summary.rows, 'row')}{earlier} in {seconds:.1f} s: "
        f"{summary.ok:,} ok ({summary.repaired:,} repaired), {summary.failed:,} failed"
        + (f" ({kinds})" if kinds else "")
    )
    if summary.input_tokens or summary.output_tokens:
        tell(f"tokens: {summary.input_tokens:,} in, {summary.output_tokens:,} out")
    if summary.first_error:
        tell(f"the first failure: {summary.first_error}")
