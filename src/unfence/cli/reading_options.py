"""The options of every command that reads a reply."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, get_args

import click

from unfence.reply.options import DEFAULT_LIMITS
from unfence.result import Limits, Pick

_OPTIONS = (
    click.option(
        "--pick",
        type=click.Choice(get_args(Pick)),
        default="auto",
        help="Which answer to take, if there are several. auto refuses if it cannot tell.",
    ),
    click.option("--no-repair", is_flag=True, help="Find the answer, but change nothing in it."),
    click.option(
        "--max-size",
        type=click.IntRange(1),
        default=DEFAULT_LIMITS.size,
        show_default=True,
        metavar="N",
        help="Refuse a reply of more characters.",
    ),
    click.option(
        "--max-depth",
        type=click.IntRange(1),
        default=DEFAULT_LIMITS.depth,
        show_default=True,
        metavar="N",
        help="Refuse an answer with more levels of nesting.",
    ),
)


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Goes below `target_options`. The command receives `reading`: keywords for `parse` or a client."""

    @functools.wraps(command)
    def with_reading(
        *args: Any, pick: Pick, no_repair: bool, max_size: int, max_depth: int, **others: Any
    ) -> Any:
        from unfence.targets.prepare import prepared

        if pick == "all" and pick not in prepared(others.get("target")).picks:
            raise click.UsageError("--pick all goes with --code")
        reading = {"pick": pick, "repair": not no_repair, "limits": Limits(max_size, max_depth)}
        return command(*args, reading=reading, **others)

    for option in reversed(_OPTIONS):
        with_reading = option(with_reading)
    return with_reading
