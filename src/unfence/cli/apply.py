"""`unfence apply`"""

from __future__ import annotations

import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import click

from unfence.cli.explain import explain as explanation
from unfence.cli.help import SectionedCommand
from unfence.cli.inputs import files_options, read_text
from unfence.cli.reading_options import reading_options
from unfence.cli.terminal import REFUSED, harmless, tell
from unfence.files import Changes, Files
from unfence.files.disk import writing
from unfence.files.refusal import PartError
from unfence.parsing import try_parse
from unfence.result import Result

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command("apply", cls=SectionedCommand)
@click.argument("file", type=click.File("rb"), required=False)
@click.option(
    "--to",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="The project to change. Required, except with --undo.",
)
@click.option("--undo", is_flag=True, help="Take back the last apply in the folder.")
@click.option("--dry-run", is_flag=True, help="Print the diff, and write nothing.")
@click.option("--explain", is_flag=True, help="Show on stderr what was chosen, repaired and passed over.")
@files_options
@reading_options
@click.option("--finish-reason", metavar="WORD", help="How the model ended: stop, length, ...")
def command(
    file: BinaryIO | None,
    folder: Path | None,
    undo: bool,
    dry_run: bool,
    explain: bool,
    files: dict[str, Any],
    reading: dict[str, Any],
    finish_reason: str | None,
) -> None:
    """Write a reply's files and edits into a folder, and print the diff.

    The reply is read from FILE or stdin. All of its changes are written, or none.
    """
    if undo:
        if file or dry_run:
            raise click.UsageError("--undo takes no reply and no --dry-run; name the folder with --to")
        _print_diff(writing.undo(folder or "."))
        return
    if folder is None:
        raise click.UsageError("name the project's folder with --to, such as --to . for the working folder")
    target = Files.at(folder, **files)
    reply = read_text(file or sys.stdin.buffer)
    read = partial(try_parse, reply, finish_reason=finish_reason, **reading)
    # Read under the lock, so that this reply is applied on top of another that is being applied now.
    with writing.locked(folder):
        result = read(target)
        if result.ok and not dry_run:
            result.value.write(folder)
    if isinstance(result.error, PartError) and sys.stderr.isatty():
        result = _chosen(result, read(replace(target, merge=True)), read(replace(target, allow_removal=True)))
        if result.ok and not dry_run:
            result.value.write(folder)
    if explain:
        tell(explanation(result))
    changes = result.value
    _print_diff(changes.diff())
    for (start, end), reason in ((each.span, each.reason) for each in result.passed_over):
        first_line = reply[start:end].strip().partition("\n")[0]
        tell(f"unfence: left out ({reason}): {first_line[:80]}")
    for problem in result.unchecked:
        tell(f"unfence: unchecked: {problem}")
    if not changes:
        tell("unfence: the files are already as the reply gives them")


def _chosen(refused: Result[Changes], merged: Result[Changes], replaced: Result[Changes]) -> Result[Changes]:
    """Asks on the terminal itself, since the reply may have used up stdin. Offers only what would work."""
    ways = {name: way for name, way in (("merge", merged), ("replace", replaced)) if way.ok}
    if not (ways and refused.error):
        return refused
    terminal = "CON" if os.name == "nt" else sys.stderr.fileno()  # A terminal is open for reading too.
    with open(terminal, errors="replace", closefd=os.name == "nt") as keyboard:
        if replaced.ok:
            tell("unfence: replacing would do this:")
            _print_diff(replaced.value.diff(), err=True)
        for problem in refused.error.problems[:-1]:  # The last is for a model.
            tell(f"unfence: {problem.message.removesuffix('; send an edit instead')}")
        for problem in merged.error.problems[:-1] if merged.error else ():
            tell(f"unfence: cannot merge: {problem.message}")
        while True:
            click.echo(f"{', '.join(ways)} or stop? [stop] ", nl=False, err=True)
            typed = keyboard.readline().strip().lower()
            if "stop".startswith(typed):
                tell("unfence: nothing was written")
                sys.exit(REFUSED)
            for name, way in ways.items():
                if name.startswith(typed):
                    return way


def _print_diff(diff: str, *, err: bool = False) -> None:
    """Exactly as it is into a pipe or a file; harmless and in colour on a terminal."""
    if not (err or sys.stdout.isatty()):
        click.echo(diff.encode(), nl=False)
        return
    in_header = False
    for line in harmless(diff).split("\n")[:-1]:
        in_header = line.startswith("diff ") or (in_header and not line.startswith("@@"))
        styled = click.style(line, bold=True) if in_header else click.style(line, _COLOURS.get(line[0]))
        click.echo(line if os.environ.get("NO_COLOR") else styled, err=err)
