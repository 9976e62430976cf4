"""`unfence batch`: JSON Lines or CSV in, and the same rows out, each with its result."""

from __future__ import annotations

import io
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, get_args

import click

from unfence import BackendError, Client, Pick
from unfence.batch import Fields, Summary, process_file
from unfence.batch.csv_input import count_rows
from unfence.batch.file_formats import FileFormat, format_of
from unfence.batch.input_lines import numbered
from unfence.batch.output_file import refuse_shared_files
from unfence.batch.shards import is_parquet
from unfence.cli.inputs import target_options
from unfence.cli.model_options import model_options
from unfence.cli.progress import progress_bar
from unfence.cli.terminal import REFUSED, harmless, tell
from unfence.cli.wording import counted
from unfence.runlog import RunLog


@click.command("batch")
@click.argument("source", metavar="IN", type=click.Path(exists=True, allow_dash=True))
@target_options
@click.option("-o", "--output", default="-", metavar="OUT", help="Where to write.  [default: stdout]")
@click.option(
    "--field",
    default="reply",
    show_default=True,
    metavar="PATH",
    help="The field with the reply, or with --model the prompt.",
)
@click.option("--prompt", metavar="TEMPLATE", help='With --model: the prompt, such as "Label: {text}".')
@click.option("--source-field", metavar="PATH", help="The text that each row's values should come from.")
@click.option("--schema-field", metavar="PATH", help="Each row's own JSON Schema.")
@click.option("--defines-field", metavar="PATH", help="The name or names that each row's code must define.")
@click.option("--ddl-field", metavar="PATH", help="The tables that each row's SQL may use.")
@click.option("--finish-reason-field", metavar="PATH", help="Why each reply ended.")
@click.option("--result-field", default="result", show_default=True, metavar="NAME", help="The field to add.")
@click.option(
    "--pick",
    type=click.Choice(get_args(Pick)),
    default="auto",
    help="Which answer to take, if there are several.",
)
@click.option("--no-repair", is_flag=True, help="Find the answer, but change nothing in it.")
@click.option(
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Rows at one time.  [default: all cores; with --model, 4]",
)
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
@model_options(required=False)
def command(
    *,
    source: str,
    target: object,
    output: str,
    field: str,
    source_field: str | None,
    schema_field: str | None,
    defines_field: str | None,
    ddl_field: str | None,
    finish_reason_field: str | None,
    result_field: str,
    pick: Pick,
    no_repair: bool,
    log: str | None,
    model: str | None,
    asking: dict[str, Any],
    **passed_on: Any,
) -> None:
    """Parse or ask for each row of a CSV or JSON Lines file.

    It parses each row's reply, or with --model asks each row's prompt. Each output row is its input row
    with the result. A PATH is a column, or is dotted, such as choices.0.message.content. OpenAI's and
    Anthropic's batch output need no --field. The exit status is 1 if any row failed.
    """
    fields = Fields(
        text=field,
        finish_reason=finish_reason_field,
        schema=schema_field,
        defines=defines_field,
        ddl=ddl_field,
        source=source_field,
        result=result_field,
    )
    rows = sys.stdin.buffer if source == "-" else source
    refuse_shared_files(rows, sys.stdout if output == "-" else output, RunLog(log).path if log else None)
    started = time.monotonic()
    with ExitStack() as stack:
        options: dict[str, Any] = {"pick": pick, "repair": not no_repair}
        options["log"] = stack.enter_context(RunLog(log)) if log else None
        if model:
            options = {"client": stack.enter_context(Client(model, **options, **asking))}
            options["evidence"] = asking.get("confidence", False) or asking.get("votes", 1) > 1
        stdout = _Screen() if sys.stdout.isatty() else sys.stdout.buffer
        if output != "-" or not sys.stdout.isatty():  # Rows on the screen would tear the bar.
            total = _rows_for_bar(Path(source), passed_on["input_format"] or format_of(source))
            options["on_progress"] = stack.enter_context(progress_bar("rows", total))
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
    if summary.failed:
        if _may_be_another_format(summary, source, passed_on["input_format"]):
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
