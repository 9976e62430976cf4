"""A run over a file: from where the output ends to where the input does."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal

from unfence import UnfenceError
from unfence.batch import cluster, pools
from unfence.batch.lines import Line, numbered
from unfence.batch.output import open_output, skip_finished
from unfence.batch.pieces import is_parquet, pieces_of
from unfence.batch.rows import Fields, check_setup
from unfence.batch.work import Work, Written

if TYPE_CHECKING:
    from unfence import Client
    from unfence.result import Pick
    from unfence.runlog import RunLog

_CALLS_AT_ONCE = 4


@dataclass(frozen=True)
class Summary:
    """Counts of the whole output. `resumed` rows were there already; `repaired` ones are among `ok`."""

    ok: int
    repaired: int
    errors: Mapping[str, int]
    resumed: int
    first_error: str | None
    """The number and the message of the first row that failed in this run."""

    @property
    def failed(self) -> int:
        return sum(self.errors.values())

    @property
    def rows(self) -> int:
        return self.ok + self.failed


def process_file(
    source: str | os.PathLike[str] | BinaryIO,
    output: str | os.PathLike[str] | BinaryIO,
    target: object = None,
    *,
    fields: Fields = Fields(),  # noqa: B008 (frozen)
    pick: Pick = "auto",
    repair: bool = True,
    client: Client | None = None,
    log: RunLog | None = None,
    jobs: int | None = None,
    resume: bool = False,
    engine: Literal["local", "ray"] = "local",
    on_progress: Callable[[int], None] = lambda rows: None,
) -> Summary:
    """Parses each row's reply, or with a `client` asks each row's prompt, and writes the rows in order.

    `on_progress` is called with each further number of rows that the output holds.
    """
    check_setup(target, fields, pick)
    if client and fields.finish_reason:
        raise UnfenceError("with a model, the finish reason comes from the model, not from a field")
    if client and (log or pick != "auto" or not repair):
        raise TypeError("with a client, give log, pick and repair to the client")
    work = Work(target, fields, pick, repair, client, log)
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    if engine == "ray" and (client or log or not path):
        raise UnfenceError("the Ray engine takes no model, no log and no stream as its input")
    if engine != "ray" and path and is_parquet(path):
        raise UnfenceError(f"{path} is not a JSON Lines file; Parquet is read by --engine ray")
    if resume and not isinstance(output, str | os.PathLike):
        raise UnfenceError("only an output file (-o) can be resumed")

    with ExitStack() as stack:
        lines: Iterator[Line]
        if not isinstance(source, str | os.PathLike):
            lines = numbered(source)
        elif engine == "ray":
            stack.enter_context(cluster.connected())
            pieces = pieces_of(Path(source))
            lines = (line for piece in pieces for line in piece.lines())
        else:
            lines = numbered(stack.enter_context(open(source, "rb")))

        outcomes: Counter[str] = Counter()
        if isinstance(output, str | os.PathLike):
            sink = stack.enter_context(open_output(Path(output), resume=resume))
            if resume:
                outcomes, lines = skip_finished(Path(output), lines, fields.result)
        else:
            sink = output
        on_progress(resumed := outcomes.total())

        if engine == "ray":
            chunks = cluster.on_ray(work, pieces, resumed, jobs)
        elif client:
            chunks = pools.in_threads(work, lines, jobs or _CALLS_AT_ONCE)
        else:
            chunks = pools.in_processes(work, lines, jobs)
        first_error = None
        for chunk in stack.enter_context(closing(chunks)):
            sink.write(b"".join([line for line, _ in chunk]))
            sink.flush()
            first_error = first_error or _first_error(chunk, outcomes.total() + 1, fields.result)
            outcomes.update([outcome for _, outcome in chunk])
            on_progress(len(chunk))

    plain, repaired = outcomes.pop("ok", 0), outcomes.pop("repaired", 0)
    return Summary(plain + repaired, repaired, dict(outcomes.most_common()), resumed, first_error)


def _first_error(chunk: list[Written], first_row: int, result_field: str) -> str | None:
    for number, (line, outcome) in enumerate(chunk, first_row):
        if outcome not in ("ok", "repaired"):
            return f"row {number}: {json.loads(line)[result_field]['error']['message']}"
    return None
