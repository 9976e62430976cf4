"""`unfence tune`."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from unfence.cli.help import SectionedCommand
from unfence.cli.inputs import read_text, target_options
from unfence.cli.model_options import MODE_NAMES, SHAPE_NAMES, model_options
from unfence.cli.progress import progress_bar
from unfence.cli.terminal import REFUSED, print_json, tell
from unfence.cli.wording import counted
from unfence.errors import BackendError

if TYPE_CHECKING:
    from unfence.client.tuning import Score, Share, Task, Way

_FORM = 'a line is {"prompt": TEXT or MESSAGES, "expected": VALUE}, and "expected" may be left out'
_MISSES_SHOWN = 3


@click.command("tune", cls=SectionedCommand)
@click.argument("tasks_file", metavar="TASKS.jsonl", type=click.File("rb"))
@target_options
@model_options(without=("mode", "shape", "flat", "confidence"))
@click.option(
    "--mode",
    "modes",
    multiple=True,
    type=click.Choice(MODE_NAMES),
    help="Try only these modes. Repeatable.",
)
@click.option(
    "--shape",
    "shapes",
    multiple=True,
    type=click.Choice(SHAPE_NAMES),
    help="Describe the target only in these places. Repeatable.",
)
@click.option("--flat/--nested", default=None, help="Try only this form of the target.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
def command(
    tasks_file: BinaryIO,
    target: Any,
    model: str,
    asking: dict[str, Any],
    modes: tuple[Any, ...],
    shapes: tuple[Any, ...],
    flat: bool | None,
    as_json: bool,
) -> None:
    """Find the best way to ask a model, on your own prompts.

    Each line of TASKS.jsonl is {"prompt": ..., "expected": ...}. "expected" may be left out, or hold
    only the keys that matter. With it, the report also shows what each confidence threshold keeps.
    A "source" is the text for quoted values. The best way is printed as arguments to paste. Exit
    status 1 if no way gave a valid answer.
    """
    from unfence.backends.choose import service_for
    from unfence.client.clients import Client
    from unfence.client.tuning import UNKNOWN, ranked, try_way, ways_to_try

    tasks = _read_tasks(tasks_file)
    offered = service_for(
        model, blocking=True, base_url=asking.get("base_url"), api_key=None, sdk_client=None
    ).modes
    ways = ways_to_try(
        target, offered, modes=modes, shapes=shapes, flats=(False, True) if flat is None else (flat,)
    )
    tell(f"asking {model} {counted(len(tasks), 'prompt')} in {counted(len(ways), 'way')}")
    by_tokens = asking.get("votes", 1) == 1 and any(task.expected is not UNKNOWN for task in tasks)
    scores: list[Score] = []
    rejection = None
    try:
        with (
            Client(model, log=False, confidence=by_tokens, **asking) as client,
            progress_bar("tuning", len(ways) * len(tasks)) as advance,
        ):
            for way in ways:
                try:
                    scores.append(try_way(client, target, tasks, way, lambda: advance(1)))
                except BackendError as error:
                    if error.kind not in ("unsupported", "rejected"):
                        raise
                    rejection = error
                    tell(f"left out {_flags(way)}: {error}")
                    advance(len(tasks))
    except (BackendError, KeyboardInterrupt):
        if scores:  # Minutes of work are not thrown away.
            tell(f"stopped early: these are {len(scores)} of the {len(ways)} ways")
            _report(ranked(scores), as_json)
        raise
    if rejection and not scores:
        raise rejection
    if not _report(ranked(scores), as_json):
        raise click.exceptions.Exit(REFUSED)


def _read_tasks(file: BinaryIO) -> list[Task]:
    from unfence.client.prompts import messages_of
    from unfence.client.tuning import UNKNOWN, Task

    name = getattr(file, "name", "the input")
    tasks = []
    for number, line in enumerate(read_text(file).split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            if not isinstance(row, dict) or "prompt" not in row:
                raise ValueError('there is no "prompt"')
            # Rows may carry an id or notes, but a misspelt "expected" would go unjudged in silence.
            if "expected" not in row and (others := row.keys() - {"prompt", "id", "source"}):
                tell(f'{name}, line {number}: no "expected" value; "{min(others)}" is not used')
            if not isinstance(source := row.get("source"), str | None):
                raise ValueError('"source" is not a string')
            tasks.append(Task(messages_of(row["prompt"]), row.get("expected", UNKNOWN), source))
        except (ValueError, TypeError, RecursionError) as error:
            reason = f"not JSON ({error.msg})" if isinstance(error, json.JSONDecodeError) else error
            raise click.UsageError(f"{name}, line {number}: {reason}; {_FORM}") from None
    if not tasks:
        raise click.UsageError(f"{name} holds no task; {_FORM}")
    return tasks


def _report(scores: list[Score], as_json: bool) -> bool:
    """Prints the ranked scores. False if none is worth choosing."""
    best = scores[0]
    usable = best.valid.hits > 0
    if as_json:
        ways = [_as_dict(score, best) for score in scores]
        print_json({"best": asdict(best.way) if usable else None, "ways": ways})
    else:
        click.echo("\n".join(_table(scores)))
        if best.thresholds:
            click.echo("\n".join(["", *_threshold_table(best)]))
        if usable:
            keywords = f'mode="{best.way.mode}", shape="{best.way.shape}", flat={best.way.flat}'
            click.echo(f"\nbest:      {_flags(best.way)}\nin Python: {keywords}")

    if not usable:
        tell("no way gave a valid answer")
    elif rivals := sum(score.may_equal(best) for score in scores[1:]):
        tell(f"{counted(rivals, 'other way')} (~) may be as good: more prompts would tell them apart")
    if usable and not best.right.total:
        tell('no task has an "expected" value, so a valid answer may still be wrong')
    elif usable and not best.thresholds:
        tell("no labelled value has a confidence; if the service gives no log-probabilities, use --votes")
    for miss in best.misses[:_MISSES_SHOWN]:
        tell(f"{'the best way' if usable else 'the first'} missed {miss}")
    return usable


def _table(scores: list[Score]) -> list[str]:
    rows = [
        ["", "mode", "shape", "form", "valid at once", "valid", "right", "calls", "tokens in+out", "time"]
    ]
    for score in scores:
        way, usage = score.way, score.usage
        mark = ("*" if score is scores[0] else "~") * score.may_equal(scores[0])
        rows.append(
            [
                *(mark, way.mode, way.shape, "flat" if way.flat else "nested"),
                *map(_share, (score.valid_first, score.valid, score.right)),
                *(str(score.calls), f"{usage.input_tokens}+{usage.output_tokens}", f"{score.seconds:.1f} s"),
            ]
        )
    return [*_aligned(rows), "In brackets: the 95% interval of the rate."]


def _threshold_table(best: Score) -> list[str]:
    rows = [["confidence", "values kept", "right"]]
    for least, kept in best.thresholds.items():
        rows.append([f">= {least:.2f}", f"{kept.total}/{len(best.rated)}", _share(kept)])
    return ["What each threshold keeps of the best way's values:", *_aligned(rows)]


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _share(share: Share) -> str:
    low, high = share.interval
    return f"{share.hits}/{share.total} ({100 * low:.0f}-{high:.0%})" if share.total else "-"


def _as_dict(score: Score, best: Score) -> dict[str, Any]:
    shares = {"valid_first": score.valid_first, "valid": score.valid, "right": score.right}
    return {
        **asdict(score.way),
        **{
            name: {**share._asdict(), "interval": [round(end, 3) for end in share.interval]}
            for name, share in shares.items()
        },
        "may_equal_best": score.may_equal(best),
        "calls": score.calls,
        **asdict(score.usage),
        "seconds": round(score.seconds, 3),
        "misses": score.misses,
        "thresholds": [
            {"confidence": least, "kept": kept.total, "right": kept.hits}
            for least, kept in score.thresholds.items()
        ],
    }


def _flags(way: Way) -> str:
    return f"--mode {way.mode} --shape {way.shape}{' --flat' * way.flat}"
