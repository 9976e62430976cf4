"""`unfence apply`"""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import BinaryIO

import click

from unfence.cli.inputs import read_text
from unfence.cli.terminal import harmless, tell
from unfence.files import Files
from unfence.parsing import try_parse
from unfence.result import Pick

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command("apply")
@click.argument("file", type=click.File("rb"), default="-")
@click.option(
    "--to",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    metavar="FOLDER",
    help="The project to change.",
)
@click.option("--dry-run", is_flag=True, help="Print the diff, and write nothing.")
@click.option("--no-gate", is_flag=True, help="Do not check the syntax of the changed files.")
@click.option("--compiler", is_flag=True, help="Let each language's own tool check the syntax.")
@click.option("--allow-elided", is_flag=True, help="Accept a file that seems to leave code out.")
@click.option(
    "--pick",
    type=click.Choice(["auto", "first", "last", "largest"]),
    default="auto",
    help="Which of several versions of one file.",
)
@click.option("--finish-reason", metavar="WORD", help="How the model ended: stop, length, ...")
def command(
    file: BinaryIO,
    folder: Path,
    dry_run: bool,
    no_gate: bool,
    compiler: bool,
    allow_elided: bool,
    pick: Pick,
    finish_reason: str | None,
) -> None:
    """Write a reply's files and edits into a folder, and print the diff.

    The reply is read from FILE or stdin. All of its changes are written, or none.
    """
    files = Files.at(folder, gate=not no_gate, allow_elided=allow_elided, compiler=compiler)
    reply = read_text(file)
    result = try_parse(reply, files, pick=pick, finish_reason=finish_reason)
    changes = result.value
    if not dry_run:
        changes.write(folder)
    _print_diff(changes.diff())
    for (start, end), reason in ((each.span, each.reason) for each in result.passed_over):
        first_line = reply[start:end].strip().partition("\n")[0]
        tell(f"unfence: left out ({reason}): {first_line[:80]}")
    for problem in result.unchecked:
        tell(f"unfence: unchecked: {problem}")
    if not changes:
        tell("unfence: the files are already as the reply gives them")


def _print_diff(diff: str) -> None:
    """Exactly as it is into a pipe or a file; harmless and in colour on a terminal."""
    if not sys.stdout.isatty():
        click.echo(diff.encode(), nl=False)
        return
    in_header = False
    for line in harmless(diff).split("\n")[:-1]:
        in_header = line.startswith("diff ") or (in_header and not line.startswith("@@"))
        styled = click.style(line, bold=True) if in_header else click.style(line, _COLOURS.get(line[0]))
        click.echo(line if os.environ.get("NO_COLOR") else styled)
