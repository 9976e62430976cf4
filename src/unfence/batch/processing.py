"""`process_file`: checks a run's options, and puts its parts together."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from unfence import Limits, Pick, UnfenceError
from unfence.batch import cluster
from unfence.batch.batch_run import BatchRun
from unfence.batch.exploded_output import ExplodedOutput
from unfence.batch.file_formats import File, FileFormat, Input, csv_output, format_of, open_input, path_of
from unfence.batch.folder_input import FolderInput
from unfence.batch.jsonl_output import JsonLinesOutput
from unfence.batch.output_file import refuse_shared_files
from unfence.batch.output_format import OutputFormat
from unfence.batch.prompt_template import PromptTemplate
from unfence.batch.row_fields import Fields, checked_target
from unfence.batch.row_worker import OnResult, RowWorker
from unfence.batch.shards import shards_of
from unfence.batch.summary import Summary
from unfence.batch.value_fields import value_fields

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
    limits: Limits = Limits(),  # noqa: B008 (frozen)
    client: Client | None = None,
    prompt: str | None = None,
    skip_scans: bool = False,
    evidence: bool = False,
    explode: bool = False,
    log: RunLog | None = None,
    jobs: int | None = None,
    limit: int | None = None,
    resume: bool = False,
    retry_failed: bool = False,
    input_format: FileFormat | None = None,
    output_format: FileFormat | None = None,
    engine: Literal["local", "ray"] = "local",
    on_progress: Callable[[int], None] = lambda rows: None,
    on_result: OnResult | None = None,
) -> Summary:
    """Parses each row's reply, or with a `client` asks each row's prompt, and writes the rows in order.

    `prompt` is a template, such as "Label: {text}"; for a folder of documents, it is the task.
    `on_progress` is called with each further number of rows that the output holds.
    """
    target = checked_target(target, fields, pick, asking=client is not None)
    if client and (log or pick != "auto" or not repair or limits != Limits()):
        raise TypeError("with a client, give log, pick, repair and limits to the client")
    if not {input_format, output_format} <= {None, *get_args(FileFormat)}:
        raise ValueError(f'a format is "jsonl" or "csv"; got {input_format!r} and {output_format!r}')
    input_format = input_format or format_of(source)
    output_format = output_format or format_of(output, input_format)
    path = path_of(source)
    folder = path if path and path.is_dir() and engine != "ray" else None
    _refuse(
        (
            "with a model, the finish reason comes from the model, not from a field",
            client and fields.finish_reason,
        ),
        ("--prompt goes with --model", prompt is not None and not client),
        ("--html (on_result) goes with --model", on_result and not client),
        ("give only one of --prompt and --field", prompt is not None and fields.text != Fields.text),
        ("--explode does not go with --schema-field", explode and fields.schema),
        (
            "the Ray engine takes no model, no log, and no stream or CSV as its input",
            engine == "ray" and (client or log or not path or input_format == "csv"),
        ),
        (
            f"{path} is a folder: for its documents give --model and --prompt, for Parquet --engine ray",
            folder and not prompt,
        ),
        ("a folder's rows have no fields to name", folder and fields != Fields(result=fields.result)),
        (
            f"{path} is not a JSON Lines file; Parquet is read by --engine ray",
            engine != "ray" and path and path.suffix == ".parquet",
        ),
        ("only an output file (-o) can be resumed", (resume or retry_failed) and not path_of(output)),
    )
    refuse_shared_files(source, output, log.path if log else None)
    if client and not fields.schema:
        # It asks nothing, but refuses a target that does not go with its options.
        client.map([], target, document="?" if folder else None)
    if explode:
        value_fields(target, of_items=True)

    prompts: FolderInput | PromptTemplate | None = None
    if prompt is not None:
        prompts = (
            FolderInput(folder, prompt, path_of(output), skip_scans=skip_scans)
            if folder
            else PromptTemplate(prompt)
        )
    reading = {"pick": pick, "repair": repair, "limits": limits}
    evidence = evidence or bool(fields.source or folder)
    form: OutputFormat = JsonLinesOutput(fields.result)
    worker = RowWorker(target, fields, form, reading, evidence, log, client, prompts, on_result)
    with ExitStack() as stack:
        shards = None
        if engine == "ray" and path:
            stack.enter_context(cluster.connected())
            shards = shards_of(path)
            given = Input(lambda: (line for shard in shards for line in shard.lines()))
        else:
            given = stack.enter_context(open_input(source, (input_format, output_format), worker))
        if output_format == "csv":
            form = csv_output(given, path_of(output), worker, explode=explode)
        worker = replace(worker, form=ExplodedOutput(form) if explode else form)
        run = BatchRun(worker, jobs, limit, shards, on_progress)
        if isinstance(output, str | os.PathLike):
            run.to_file(given.lines(), Path(output), resume=resume, retry_failed=retry_failed)
        else:
            run.to_stream(given.lines(), output)
    return run.tally.summary()


def _refuse(*mistakes: tuple[str, object]) -> None:
    """Each is a message, and whether it applies."""
    for message, applies in mistakes:
        if applies:
            raise UnfenceError(message)
