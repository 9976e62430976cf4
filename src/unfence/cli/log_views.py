"""The run log on a terminal.

All that comes from a log passes through `one_line` or `_quoted`. Quoted lines have a margin, so that a
reply cannot pose as a heading or a verdict.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import click
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from unfence.cli.terminal import harmless, tell
from unfence.cli.wording import counted, one_line
from unfence.runlog.columns import from_json
from unfence.runlog.queries import LoggedAttempt, LoggedRun
from unfence.runlog.stats import NO_MODEL, Rates, Stats, percent

if TYPE_CHECKING:
    from unfence.runlog.replay import Difference, Side

_RATE_HEADINGS = ("runs", "first failed", "final failed", "chosen/repaired", "no reply")
_SIDE_BY_SIDE_WIDTH = 100


def show_stats(stats: Stats, top: int) -> None:
    if not stats.total.runs:
        click.echo("No runs.")
        return
    rows: list[Sequence[str]] = [_rate_row("all", stats.total)]
    for title, groups in (
        ("by model", stats.by_model.items()),
        ("by target", stats.by_target.items()),
        ("by day (UTC)", list(stats.by_day.items())[::-1]),
    ):
        rows += [
            (),
            (title,),
            *(_rate_row(f"  {name or NO_MODEL}", rates) for name, rates in islice(groups, top)),
        ]
        if len(groups) > top:
            rows.append((f"  and {len(groups) - top:,} more",))
    _table(("", *_RATE_HEADINGS), rows, numbers_from=1)
    if stats.total.input_tokens or stats.total.output_tokens:
        models = ((f"  {name or NO_MODEL}", rates) for name, rates in islice(stats.by_model.items(), top))
        used = [("all", stats.total), *models]
        click.echo()
        _table(
            ("", "tokens in", "tokens out"),
            [(name, f"{rates.input_tokens:,}", f"{rates.output_tokens:,}") for name, rates in used],
            numbers_from=1,
        )
    for title, counts in (("error", stats.errors), ("field path", stats.paths), ("repair", stats.repairs)):
        if counts:
            click.echo()
            _table(
                (title, "attempts"), [(name, f"{count:,}") for name, count in counts.items()], numbers_from=1
            )
    if stats.reviewed:
        click.echo(
            f"\nReview: {stats.wrong:,} of {stats.reviewed:,} marked wrong ({percent(stats.wrong_rate)})."
        )
    elif stats.total.heuristic:
        click.echo("\nReview: none yet. `unfence log review` samples the chosen or repaired values.")


def show_list(runs: Sequence[LoggedRun]) -> None:
    if not runs:
        click.echo("No runs.")
        return
    rows = [(r.id, r.time[:19], r.model or NO_MODEL, r.target, r.outcome, str(len(r.attempts))) for r in runs]
    _table(("ID", "time (UTC)", "model", "target", "outcome", "attempts"), rows, numbers_from=5)


def show_run(run: LoggedRun) -> None:
    _heading(
        f"run {run.id}", run.time, run.model, run.target, run.outcome, run.verdict and f"marked {run.verdict}"
    )
    told: list[str] = []
    for attempt in run.attempts:
        click.echo()
        _heading(f"attempt {attempt.number}", attempt.outcome, *_facts(attempt))
        # A retry's prompt repeats the conversation so far.
        messages = _messages(attempt.prompt)
        repeated = len(told) if messages[: len(told)] == told and len(messages) > len(told) else 0
        _section("prompt, continued" if repeated else "prompt", "\n".join(messages[repeated:]))
        told = messages
        _section("reply", attempt.reply)
        for title, text in _passed_over(attempt):
            _section(title, text)
        _section("repairs", _repairs(attempt))
        _section("unchecked", "\n".join(problem["message"] for problem in attempt.unchecked))
        _section("error", attempt.error["message"] if attempt.error else None)
        _section("value", _value(attempt))
        _section("evidence", _evidence(attempt))
        _section("metadata", _json(attempt.metadata) if attempt.metadata else None)


def show_for_review(run: LoggedRun, position: str) -> None:
    attempt = run.attempts[-1]
    click.echo()
    _heading(position, f"run {run.id}", run.model, run.target)
    _section("reply", attempt.reply)
    chosen = _quoted("chosen, as written", attempt.text_at(attempt.span))
    losers = [_quoted(title, text) for title, text in _passed_over(attempt)]
    if losers and _console().width >= _SIDE_BY_SIDE_WIDTH:
        beside = Table.grid(Column(ratio=1), Column(ratio=1), padding=(0, 2), expand=True)
        beside.add_row(chosen, Text("\n").join(losers))
        _print(beside)
    elif losers:
        _print(Text("\n").join([chosen, *losers]))
    _section("repairs", _repairs(attempt))
    _section("value", _value(attempt))
    if attempt.evidence:
        _section("source", attempt.source)
        _section("evidence", _evidence(attempt))


def show_difference(difference: Difference) -> None:
    change = difference.change.replace("_", " ")
    where = f"run {difference.run}, attempt {difference.attempt}"
    _heading(f"REGRESSION, {change}" if difference.regression else change, where)
    before, after = _said(difference.before), _said(difference.after)
    # Long values are shown from just before the place where they part.
    parting = next((at for at, (old, new) in enumerate(zip(before, after, strict=False)) if old != new), 0)
    start = max(parting - 60, 0)
    for when, text in (("was", before), ("now", after)):
        click.echo(
            f"  {when}: {'…' * (start > 0)}{text[start : start + 200]}{'…' * (len(text) > start + 200)}"
        )


def tell_replayed(counts: Mapping[str, int], not_compared: Counter[str]) -> None:
    tell(
        f"{counted(counts['attempts'], 'attempt')}: {counts['same']:,} the same,"
        f" {counts['different']:,} different ({counted(counts['regressions'], 'regression')}),"
        f" {not_compared.total():,} not compared."
    )
    for reason, count in not_compared.most_common():
        tell(f"  {count:,} not compared: {one_line(reason)}")


def _said(side: Side) -> str:
    return one_line(side.value if side.error is None else side.error.replace("\n  ", "; "))


def _rate_row(name: str, rates: Rates) -> tuple[str, ...]:
    shares = (rates.first_failure_rate, rates.final_failure_rate, rates.heuristic_rate)
    return (name, f"{rates.runs:,}", *map(percent, shares), f"{rates.unanswered:,}")


def _facts(attempt: LoggedAttempt) -> Iterable[str]:
    for form, fact in (
        ("mode {}", attempt.mode),
        ("{} tokens in", attempt.input_tokens),
        ("{} tokens out", attempt.output_tokens),
        ("{:.2f} s", attempt.seconds),
        ("finish reason {}", attempt.finish_reason),
    ):
        if fact is not None:
            yield form.format(fact)


def _messages(prompt: Any) -> list[str]:
    if prompt is None:
        return []
    return [
        f"[{item['role']}] {_text(item['content'])}"
        if isinstance(item, dict) and {"role", "content"} <= item.keys()
        else _text(item)
        for item in (prompt if isinstance(prompt, list) else [prompt])
    ]


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(map(_text, content))
    return content if isinstance(content, str) else _json(content)


def _passed_over(attempt: LoggedAttempt) -> list[tuple[str, str]]:
    return [
        (f"passed over: {loser['reason']}", attempt.text_at(loser["span"])) for loser in attempt.passed_over
    ]


def _repairs(attempt: LoggedAttempt) -> str:
    return "\n".join(
        f"{repair['name']} at {repair['path'] or 'character ' + str(repair['offset'])}"
        for repair in attempt.repairs
    )


def _evidence(attempt: LoggedAttempt) -> str:
    lines = []
    for each in attempt.evidence or ():
        facts = [] if attempt.source is None else ["in the source" if each["source"] else "NOT in the source"]
        facts += [] if each["confidence"] is None else [f"confidence {each['confidence']:.2f}"]
        lines.append(f"{each['path']} = {_json(each['value'])}: {', '.join(facts)}")
    return "\n".join(lines)


def _value(attempt: LoggedAttempt) -> str | None:
    if attempt.value is None:
        return None
    value = from_json(attempt.value)
    return value if attempt.target.kind == "code" else _json(value, indent=2)


def _json(value: object, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _heading(title: str, *facts: str | None) -> None:
    click.echo(
        " · ".join([click.style(one_line(title), bold=True), *(one_line(fact) for fact in facts if fact)])
    )


def _section(title: str, text: str | None) -> None:
    if text:
        click.echo(_quoted(title, text).plain)


def _quoted(title: str, text: str) -> Text:
    lines = harmless(text).removesuffix("\n").split("\n")
    return Text("\n".join([one_line(title), *(f"  | {line}" for line in lines)]), overflow="fold")


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]], *, numbers_from: int) -> None:
    columns = (
        Column(heading, justify="right" if index >= numbers_from else "left", overflow="fold")
        for index, heading in enumerate(headings)
    )
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(one_line(cell)) for cell in row))
    _print(table)


def _console() -> Console:
    console = Console()
    if not console.is_terminal:
        console.width = 160
    return console


def _print(renderable: RenderableType) -> None:
    console = _console()
    with console.capture() as padded:
        console.print(renderable)
    for line in padded.get().removesuffix("\n").split("\n"):
        click.echo(line.rstrip(" "))
