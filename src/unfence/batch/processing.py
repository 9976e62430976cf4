"""`process_file`: checks a run's options, and puts its parts together."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

from unfence import Client, Limits, Pick, UnfenceError
from unfence.batch import cluster
from unfence.batch.batch_run import BatchRun
from unfence.batch.exploded_output import ExplodedOutput
from unfence.batch.file_formats import File, FileFormat, csv_output, format_of, open_input, path_of
from unfence.batch.folder_input import FolderInput, names_documents
from unfence.batch.input_lines import InputLine
from unfence.batch.jsonl_output import JsonLinesOutput
from unfence.batch.output_file import refuse_shared_files
from unfence.batch.output_format import OutputFormat
from unfence.batch.prompt_template import PromptTemplate
from unfence.batch.row_fields import Fields, checked_target
from unfence.batch.row_worker import OnResult, RowWorker
from unfence.batch.shards import shards_of
from unfence.batch.summary import Summary
from unfence.batch.value_fields import value_fields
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

    `prompt` is a template, such as "Label: {text}"; for a document or a folder of them, it is the task.
    `on_progress` is called with each further number of rows that the output holds.
    """
    target = checked_target(target, fields, pick, asking=client is not None)
    if client and (log or pick != "auto" or not repair or limits != Limits()):
        raise TypeError("with a client, give log, pick, repair and limits to the client")
    if not {input_format, output_format} <= {None, *get_args(FileFormat)}:
        raise ValueError(f'a format is "jsonl" or "csv"; got {input_format!r} and {output_format!r}')
    path = path_of(source)
    documents = path if path and names_documents(path, input_format) and engine != "ray" else None
    input_format = input_format or format_of(source)
    output_format = output_format or format_of(output, input_format)
    if client and fields.finish_reason:
        raise UnfenceError("with a model, the finish reason comes from the model, not from a field")
    if not client and (prompt is not None or on_result):
        raise UnfenceError(f"{'--html (on_result)' if prompt is None else '--prompt'} goes with --model")
    if prompt is not None and fields.text != Fields.text:
        raise UnfenceError("give only one of --prompt and --field")
    if explode and fields.schema:
        raise UnfenceError("--explode does not go with --schema-field")
    if engine == "ray" and (client or log or not path or input_format == "csv"):
        raise UnfenceError("the Ray engine takes no model, no log, and no stream or CSV as its input")
    if documents and not prompt and not documents.is_dir():
        raise UnfenceError(f"{path} is a document: give --model and --prompt, or for rows --input-format")
    if documents and not prompt:
        raise UnfenceError(
            f"{path} is a folder: for its documents give --model and --prompt, for Parquet --engine ray"
        )
    if documents and fields != Fields(result=fields.result):
        raise UnfenceError("the rows of documents have no fields to name")
    if engine != "ray" and path and path.suffix == ".parquet":
        raise UnfenceError(f"{path} is not a JSON Lines file; Parquet is read by --engine ray")
    if (resume or retry_failed) and not path_of(output):
        raise UnfenceError("only an output file (-o) can be resumed")
    refuse_shared_files(source, output, log.path if log else None)
    if client and not fields.schema:
        # It asks nothing, but refuses a target that does not go with its options.
        client.map([], target, document="?" if documents else None)
    if explode:
        value_fields(target, of_items=True)

    prompts: FolderInput | PromptTemplate | None = None
    if documents and prompt:
        prompts = FolderInput(documents, prompt, path_of(output), skip_scans=skip_scans)
    elif prompt is not None:
        prompts = PromptTemplate(prompt)
    reading = {"pick": pick, "repair": repair, "limits": limits}
    evidence = evidence or bool(fields.source or documents)
    form: OutputFormat = JsonLinesOutput(fields.result)
    worker = RowWorker(target, fields, form, reading, evidence, log, client, prompts, on_result)
    with ExitStack() as stack:
        shards = None
        lines: Callable[[], Iterator[InputLine]]
        if engine == "ray" and path:
            stack.enter_context(cluster.connected())
            shards = shards_of(path)
            lines, table = lambda: (line for shard in shards for line in shard.lines()), None
        else:
            lines, table = open_input(source, (input_format, output_format), worker, stack)
        if output_format == "csv":
            form = csv_output(lines(), table, path_of(output), worker, explode=explode)
        worker = replace(worker, form=ExplodedOutput(form) if explode else form)
        run = BatchRun(worker, jobs, limit, shards, on_progress)
        if isinstance(output, str | os.PathLike):
            run.to_file(lines(), Path(output), resume=resume, retry_failed=retry_failed)
        else:
            run.to_stream(lines(), output)
    return run.tally.summary()
