"""The options of every command that asks a model."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Collection
from typing import Any

import click

Command = Callable[..., Any]
# Spelt out, so that `--help` need not load the client.
MODE_NAMES = ("schema", "tool", "json", "text")
SHAPE_NAMES = ("auto", "none", "system", "after")


def _provider_options(
    context: click.Context, _: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, Any] | None:
    options: dict[str, Any] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not (name and equals):
            raise click.BadParameter(f"write NAME=VALUE, such as seed=1; got {pair}")
        try:
            options[name] = json.loads(text, parse_constant=str)
        except ValueError:
            options[name] = text
    return options or None


# By the name of the `Client` option. None has a default here: the client's own are the only ones.
_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "base_url": ("--base-url", {"metavar": "URL", "help": "The address of the model's server."}),
    "attempts": (
        "--attempts",
        {
            "type": click.IntRange(1),
            "metavar": "N",
            "help": "Ask at most N times for a valid answer.  [default: 3]",
        },
    ),
    "mode": (
        "--mode",
        {
            "type": click.Choice(["auto", *MODE_NAMES]),
            "help": "How the server enforces the target. auto takes the strictest way that works.",
        },
    ),
    "shape": (
        "--shape",
        {
            "type": click.Choice(SHAPE_NAMES),
            "help": "Where the target is described: in the system prompt, or after the task.",
        },
    ),
    "flat": (
        "--flat",
        {"is_flag": True, "help": "Show the model the target without nesting. The answer stays nested."},
    ),
    "analyse_first": (
        "--analyse-first",
        {"is_flag": True, "help": "Let the model answer freely, then format."},
    ),
    "confidence": ("--confidence", {"is_flag": True, "help": "Rate each value by its log-probabilities."}),
    "votes": (
        "--votes",
        {
            "type": click.IntRange(1),
            "metavar": "N",
            "help": "Ask N times, and take the reply that agrees most.",
        },
    ),
    "temperature": ("--temperature", {"type": float, "metavar": "T", "help": "For sampling.  [default: 0]"}),
    "max_tokens": (
        "--max-tokens",
        {
            "type": click.IntRange(1),
            "metavar": "N",
            "help": "The limit on output tokens. It doubles after a reply that was cut off.  [default: 4096]",
        },
    ),
    "timeout": ("--timeout", {"type": float, "metavar": "SECONDS", "help": "For each call.  [default: 600]"}),
    "options": (
        "--option",
        {
            "multiple": True,
            "callback": _provider_options,
            "metavar": "NAME=VALUE",
            "help": "A provider's own option, such as num_ctx=8192.",
        },
    ),
    "system": ("--system", {"metavar": "TEXT", "help": "The system prompt."}),
    "part_size": (
        "--part-size",
        {
            "type": int,
            "metavar": "N",
            "help": "Characters in each part of a document.  [default: up to 4000]",
        },
    ),
    "cache": ("--cache", {"is_flag": True, "help": "Keep valid replies, and never pay for one twice."}),
    "cache_dir": (
        "--cache-dir",
        {"type": click.Path(file_okay=False), "metavar": "FOLDER", "help": "As --cache, in this folder."},
    ),
}
_FOR_THE_USERS_TASK = ("system", "part_size", "cache", "cache_dir")


def model_options(
    *, required: bool = True, without: Collection[str] = (), users_task: bool = False
) -> Callable[[Command], Command]:
    """Adds the options. The command receives `model`, and `asking`: the given keywords for `Client`.

    `without` names those that the command sets itself. `users_task` says that the user writes the prompt.
    """
    names = [
        name for name in _OPTIONS if name not in without and (users_task or name not in _FOR_THE_USERS_TASK)
    ]
    return functools.partial(_with_model, names=names, required=required)


def _with_model(command: Command, names: list[str], required: bool) -> Command:
    @functools.wraps(command)
    def with_model(*args: Any, model: str | None, **others: Any) -> Any:
        given = {name: others.pop(name) for name in names}
        asking = {name: value for name, value in given.items() if value is not None and value is not False}
        if model is not None:
            if "cache_dir" in asking:
                asking["cache"] = asking.pop("cache_dir")
            _check(model, asking)
        elif asking:
            raise click.UsageError(f"{_OPTIONS[next(iter(asking))][0]} goes with --model")
        return command(*args, model=model, asking=asking, **others)

    for name in reversed(names):
        flag, attributes = _OPTIONS[name]
        with_model = click.option(flag, name, **attributes)(with_model)
    described = "ollama/NAME, openai/NAME or anthropic/NAME."
    return click.option("--model", "-m", required=required, metavar="MODEL", help=described)(with_model)


def log_options(command: Command) -> Command:
    """For a command that logs by default. It receives `log`, for `Client`: a path, or False."""

    @functools.wraps(command)
    def with_log(*args: Any, log: str | None, no_log: bool, **others: Any) -> Any:
        from unfence.runlog import default_path

        if log and no_log:
            raise click.UsageError("give only one of --log and --no-log")
        return command(*args, log=False if no_log else log or default_path(), **others)

    described = "The run log.  [default: UNFENCE_LOG, or the user's state folder]"
    logged = click.option("--no-log", is_flag=True, help="Write no run log.")(with_log)
    return click.option("--log", type=click.Path(dir_okay=False), metavar="DB", help=described)(logged)


def _check(model: str, asking: dict[str, Any]) -> None:
    from unfence.client.clients import Client

    try:
        Client(model, **asking)  # It connects to nothing until it is asked.
    except ValueError as error:
        raise click.UsageError(str(error)) from None
