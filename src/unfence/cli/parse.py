"""`unfence parse`"""

from __future__ import annotations

from pathlib import Path
from typing import Any, BinaryIO

import click

from unfence.cli.help import SectionedCommand
from unfence.cli.inputs import read_text, source_option, target_options
from unfence.cli.reading_options import reading_options
from unfence.cli.terminal import REFUSED, print_json, print_value, tell
from unfence.parsing import try_parse
from unfence.targets.prepare import prepared


@click.command("parse", cls=SectionedCommand)
@click.argument("file", type=click.File("rb"), default="-")
@target_options
@reading_options
@click.option("--finish-reason", metavar="WORD", help="How the model ended: stop, length, ...")
@source_option
@click.option("--json", "as_json", is_flag=True, help="Print the whole result, errors and feedback included.")
@click.option("--explain", is_flag=True, help="Show on stderr what was chosen, repaired and passed over.")
@click.option(
    "--log",
    type=click.Path(path_type=Path),
    envvar="UNFENCE_LOG",
    metavar="DB",
    help="Record the reply in this run log.",
)
def command(
    file: BinaryIO,
    target: Any,
    reading: dict[str, Any],
    finish_reason: str | None,
    source: str | None,
    as_json: bool,
    explain: bool,
    log: Path | None,
) -> None:
    """Print the validated answer in a reply, read from FILE or stdin."""
    prepared(target)
    result = try_parse(read_text(file), target, finish_reason=finish_reason, source=source, **reading)
    if log:
        from unfence.runlog import RunLog

        RunLog(log).record(result)
    if explain:
        from unfence.cli.explain import explain as explanation

        tell(explanation(result))
    if as_json:
        print_json(result.to_dict() | {"feedback": result.error.feedback if result.error else None})
        raise click.exceptions.Exit(0 if result.ok else REFUSED)
    if not explain:
        for problem in result.unchecked:
            tell(f"unfence: unchecked: {problem}")
    print_value(result.value, prepared(target).to_text(result.value))
