"""`unfence log`: what the run log holds."""

from __future__ import annotations

import dataclasses
import functools
import re
import sqlite3
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import click

from unfence.cli import log_views as views
from unfence.cli.inputs import target_options
from unfence.cli.terminal import REFUSED, harmless, print_json, tell, write_private
from unfence.cli.wording import counted, one_line
from unfence.runlog import database, default_path, queries
from unfence.runlog.queries import RunFilter
from unfence.runlog.stats import measure
from unfence.targets.prepare import prepared

# No "m": one who means months would prune all but the last minutes.
_UNITS = {"s": "seconds", "h": "hours", "d": "days", "w": "weeks"}
_LATEST_SHOWN = 20
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class _Moment(click.ParamType):  # type: ignore[type-arg]  # It is generic only in newer releases.
    name = "age"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> datetime:
        try:
            if age := re.fullmatch(r"(\d+)([shdw])", value):
                return datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})
            return datetime.strptime(value, "%Y-%m-%d").replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            self.fail(f"{value!r} is not an age such as 12h, 30d or 4w, nor a date such as 2026-01-31")


def _with_log(function: Callable[..., None]) -> Callable[..., None]:
    """Adds --log to a command, which receives the open file as `db`."""

    @click.option(
        "--log",
        "path",
        type=click.Path(dir_okay=False, path_type=Path),
        metavar="DB",
        help="The run log. Default: UNFENCE_LOG, or else the one in your state folder.",
    )
    @functools.wraps(function)
    def with_log(path: Path | None, **options: Any) -> None:
        with database.opened(path.expanduser() if path else default_path()) as db:
            function(db=db, **options)

    return with_log


def _with_selection(function: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that choose runs to a command, which receives them as `selection`."""

    @click.option("--since", type=_Moment(), help="Only runs from this day (UTC) on: 7d, or 2026-01-31.")
    @click.option("--model", metavar="NAME", help="Only runs of this model, as in `stats`.")
    @click.option("--target", "target_name", metavar="NAME", help="Only runs of this target, as in `stats`.")
    @functools.wraps(function)
    def with_selection(
        since: datetime | None, model: str | None, target_name: str | None, **rest: Any
    ) -> None:
        function(selection=RunFilter(since.date() if since else None, model, target_name), **rest)

    return with_selection


@click.group("log")
def command() -> None:
    """Look into the run log: rates, runs, reviews and replays."""


@command.command()
@_with_log
@_with_selection
@click.option(
    "--top",
    type=click.IntRange(1, 10**9),
    default=10,
    show_default=True,
    metavar="N",
    help="Rows in each list.",
)
@_json_option
def stats(db: sqlite3.Connection, selection: RunFilter, top: int, as_json: bool) -> None:
    """Failure rates, and the commonest errors, field paths and repairs."""
    found = measure(db, selection, top=top)
    if as_json:
        print_json(found.to_dict())
    else:
        views.show_stats(found, top)


@command.command()
@click.argument("run_id", metavar="[ID]", required=False)
@_with_log
@_with_selection
@click.option("--failed", is_flag=True, help="List only runs that ended without a value.")
@_json_option
def show(
    db: sqlite3.Connection, selection: RunFilter, run_id: str | None, failed: bool, as_json: bool
) -> None:
    """One run with every attempt, or a list of the latest. The start of an ID is enough."""
    if run_id is None:
        latest = queries.latest(db, selection, _LATEST_SHOWN, failed=failed)
        if as_json:
            print_json([run.to_dict() for run in latest])
        else:
            views.show_list(latest)
    elif failed or selection.parameters:
        raise click.UsageError("give an ID or options that choose runs, not both")
    elif as_json:
        print_json(queries.find(db, run_id).to_dict())
    else:
        views.show_run(queries.find(db, run_id))


@command.command()
@_with_log
@_with_selection
@click.option(
    "-n",
    "--sample",
    type=click.IntRange(1, 10**9),
    default=20,
    show_default=True,
    metavar="N",
    help="How many runs.",
)
@click.option(
    "--doubtful", is_flag=True, help="Take the runs whose values have the least evidence, in order."
)
def review(db: sqlite3.Connection, selection: RunFilter, sample: int, doubtful: bool) -> None:
    """Mark a random sample of chosen or repaired values right or wrong.

    A value is right if it is what the model meant as its answer, whether or not that answer is true.
    With --doubtful, it is right if the source supports it.
    """
    if doubtful:
        chosen = queries.most_doubtful(db, selection, sample, unmarked=True)
    else:
        chosen = queries.to_review(db, selection, sample)
    if not chosen:
        tell(f"No unreviewed run has {'evidence' if doubtful else 'a value that was chosen or repaired'}.")
        return
    marks = Counter[str]()
    for number, run in enumerate(chosen, 1):
        views.show_for_review(run, f"{number} of {len(chosen)}")
        answer = _ask_verdict()
        if answer == "quit":
            break
        if answer != "skip":
            queries.mark(db, run, "right" if answer == "right" else "wrong")
        marks[answer] += 1
    tell(f"Marked {marks['right']} right and {marks['wrong']} wrong.")


def _ask_verdict() -> str:
    answers = {word[:end]: word for word in ("right", "wrong", "skip", "quit") for end in (1, None)}
    try:
        choice = click.Choice(answers, case_sensitive=False)
        return answers[
            click.prompt("[r]ight, [w]rong, [s]kip, [q]uit", type=choice, show_choices=False, err=True)
        ]
    except click.Abort:
        tell("")
        return "quit"


@command.command()
@_with_log
@_with_selection
@target_options
@_json_option
def replay(db: sqlite3.Connection, selection: RunFilter, target: object, as_json: bool) -> None:
    """Parse the logged replies again, and list what differs.

    Give a target to try a changed one. Exits 1 if a reply that gave a value is now refused or gives another.
    """
    from unfence.runlog.replay import NotCompared, replay

    if target is not None:
        selection = _of_one_target(db, selection, prepared(target).stored().name)
    counts = dict.fromkeys(("attempts", "same", "different", "regressions"), 0)
    not_compared = Counter[str]()
    differences = []
    for run in queries.every(db, selection):
        for attempt in run.attempts:
            counts["attempts"] += 1
            try:
                difference = replay(run, attempt, target)
            except NotCompared as reason:
                not_compared[str(reason)] += 1
                continue
            counts["different" if difference else "same"] += 1
            if difference:
                counts["regressions"] += difference.regression
                if as_json:
                    differences.append(difference.to_dict())
                else:
                    views.show_difference(difference)
    if not counts["attempts"]:
        # A misspelt --model must not pass as "no regression".
        raise database.LogError(f"there is no run to replay{f' ({selection})' if str(selection) else ''}")
    if as_json:
        print_json(counts | {"not_compared": dict(not_compared), "differences": differences})
    else:
        views.tell_replayed(counts, not_compared)
    if counts["regressions"]:
        raise click.exceptions.Exit(REFUSED)


def _of_one_target(db: sqlite3.Connection, selection: RunFilter, name: str) -> RunFilter:
    """A changed target takes the place of one target. Replies to the others would all seem to regress."""
    names = queries.target_names(db, selection)
    if len(names) <= 1:
        return selection
    if name not in names:
        listed = "".join(f"\n  {one_line(logged)}" for logged in names[:_LATEST_SHOWN])
        raise click.UsageError(
            f"say with --target NAME which target's replies to replay; the log has:{listed}"
        )
    tell(f"Replaying the runs of {name}.")
    return dataclasses.replace(selection, target=name)


@command.command()
@_with_log
@_with_selection
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Where to write the page. Default: standard output.",
)
def report(db: sqlite3.Connection, selection: RunFilter, output: Path | None) -> None:
    """One self-contained HTML page, with charts and sample failures."""
    from unfence.runlog.report import render

    page = render(db, selection)
    if output is None or str(output) == "-":
        click.echo(harmless(page).encode())
        return
    log = db.execute("PRAGMA database_list").fetchone()["file"]
    if log and output.exists() and output.samefile(log):
        raise click.UsageError(f"{output} is the log itself")
    write_private(output, page)


@command.command()
@_with_log
@click.option("--older-than", type=_Moment(), required=True, help="An age (12h, 30d, 4w) or a date.")
@click.option("--dry-run", is_flag=True, help="Only count them.")
def prune(db: sqlite3.Connection, older_than: datetime, dry_run: bool) -> None:
    """Remove old runs, with their prompts and replies."""
    count = queries.count_before(db, older_than) if dry_run else queries.prune(db, older_than)
    verb = "Would remove" if dry_run else "Removed"
    click.echo(f"{verb} {counted(count, 'run')} from before {older_than:%Y-%m-%d %H:%M} UTC.")
