"""`unfence parse`"""

from __future__ import annotations

from pathlib import Path
from typing import Any, BinaryIO, get_args

import click

from unfence.cli.inputs import read_text, source_option, target_options
from unfence.cli.terminal import REFUSED, print_json, print_value, tell
from unfence.parsing import try_parse
from unfence.result import Limits, Pick
from unfence.targets.prepare import prepared

_DEFAULTS = Limits()


@click.command("parse")
@click.argument("file", type=click.File("rb"), default="-")
@target_options
@click.option(
    "--pick",
    type=click.Choice(get_args(Pick)),
    default="auto",
    help="Which answer to take, if there are several. auto refuses if it cannot tell.",
)
@click.option("--no-repair", is_flag=True, help="Find the answer, but change nothing in it.")
@click.option("--finish-reason", metavar="WORD", help="How the model ended: stop, length, ...")
@source_option
@click.option("--json", "as_json", is_flag=True, help="Print the whole result, errors and feedback included.")
@click.option("--explain", is_flag=True, help="Show on stderr what was chosen, repaired and passed over.")
@click.option(
    "--max-size",
    type=click.IntRange(1),
    default=_DEFAULTS.size,
    show_default=True,
    metavar="N",
    help="Refuse a reply of more characters.",
)
@click.option(
    "--max-depth",
    type=click.IntRange(1),
    default=_DEFAULTS.depth,
    show_default=True,
    metavar="N",
    help="Refuse an answer with more levels of nesting.",
)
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
    pick: Pick,
    no_repair: bool,
    finish_reason: str | None,
    source: str | None,
    as_json: bool,
    explain: bool,
    max_size: int,
    max_depth: int,
    log: Path | None,
) -> None:
    """Print the validated answer in a reply, read from FILE or stdin."""
    if pick == "all" and pick not in prepared(target).picks:
        raise click.UsageError("--pick all goes with --code")
    prepared(target)
    limits = Limits(max_size, max_depth)
    result = try_parse(
        read_text(file),
        target,
        pick=pick,
        repair=not no_repair,
        finish_reason=finish_reason,
        limits=limits,
        source=source,
    )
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
