"""`process_file`: checks a run's options, and puts its parts together."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from unfence import Pick, UnfenceError
from unfence.batch import cluster
from unfence.batch.batch_run import BatchRun
from unfence.batch.file_formats import File, FileFormat, Input, csv_output, format_of, open_input, path_of
from unfence.batch.jsonl_output import JsonLinesOutput
from unfence.batch.output_file import refuse_shared_files
from unfence.batch.prompt_template import PromptTemplate
from unfence.batch.row_fields import Fields, checked_target
from unfence.batch.row_worker import RowWorker
from unfence.batch.shards import is_parquet, shards_of
from unfence.batch.summary import Summary

if TYPE_CHECKING:
    from unfence import Client
    from unfence.runlog import RunLog


def process_file(
    source: File,
    output: File,
    target: object = None,
    *,
    fields: Fields = Fields(),  # noqa: B008 (frozen)
    pick: Pick = "auto",
    repair: bool = True,
    client: Client | None = None,
    prompt: str | None = None,
    evidence: bool = False,
    log: RunLog | None = None,
    jobs: int | None = None,
    resume: bool = False,
    retry_failed: bool = False,
    input_format: FileFormat | None = None,
    output_format: FileFormat | None = None,
    engine: Literal["local", "ray"] = "local",
    on_progress: Callable[[int], None] = lambda rows: None,
) -> Summary:
    """Parses each row's reply, or with a `client` asks each row's prompt, and writes the rows in order.

    `prompt` is a template, such as "Label: {text}". `on_progress` is called with each further number of
    rows that the output holds.
    """
    target = checked_target(target, fields, pick, asking=client is not None)
    _check_asking(client, prompt, fields)
    if client and (log or pick != "auto" or not repair):
        raise TypeError("with a client, give log, pick and repair to the client")
    if not {input_format, output_format} <= {None, *get_args(FileFormat)}:
        raise ValueError(f'a format is "jsonl" or "csv"; got {input_format!r} and {output_format!r}')
    input_format = input_format or format_of(source)
    output_format = output_format or format_of(output, input_format)
    path = path_of(source)
    if engine == "ray" and (client or log or not path or input_format == "csv"):
        raise UnfenceError("the Ray engine takes no model, no log, and no stream or CSV as its input")
    if engine != "ray" and path and is_parquet(path):
        raise UnfenceError(f"{path} is not a JSON Lines file; Parquet is read by --engine ray")
    if (resume or retry_failed) and not path_of(output):
        raise UnfenceError("only an output file (-o) can be resumed")
    refuse_shared_files(source, output, log.path if log else None)
    if client and not fields.schema:
        client.map([], target)  # It asks nothing, but refuses a target that does not go with its options.

    template = None if prompt is None else PromptTemplate(prompt)
    form = JsonLinesOutput(fields.result)
    worker = RowWorker(
        target, fields, form, pick, repair, evidence or bool(fields.source), log, client, template
    )
    with ExitStack() as stack:
        shards = None
        if engine == "ray" and path:
            stack.enter_context(cluster.connected())
            shards = shards_of(path)
            given = Input(lambda: (line for shard in shards for line in shard.lines()))
        else:
            given = stack.enter_context(open_input(source, (input_format, output_format), worker))
        if output_format == "csv":
            worker = replace(worker, form=csv_output(given, path_of(output), worker))
        job = BatchRun(worker, jobs, shards, on_progress)
        if isinstance(output, str | os.PathLike):
            job.to_file(given.lines(), Path(output), resume=resume, retry_failed=retry_failed)
        else:
            job.to_stream(given.lines(), output)
    return job.tally.summary()


def _check_asking(client: Client | None, prompt: str | None, fields: Fields) -> None:
    if client and fields.finish_reason:
        raise UnfenceError("with a model, the finish reason comes from the model, not from a field")
    if prompt is not None and not client:
        raise UnfenceError("--prompt goes with --model")
    if prompt is not None and fields.text != Fields.text:
        raise UnfenceError("give only one of --prompt and --field")
