"""The row function on Ray Data. Ray does the scheduling; it and Arrow are loaded only when used."""

from __future__ import annotations

import json
import logging
import os
import pickle
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from itertools import islice
from typing import Any

from unfence import Pick, UnfenceError
from unfence.batch.input_lines import in_chunks
from unfence.batch.jsonl_output import JsonLinesOutput
from unfence.batch.output_format import OutputRow
from unfence.batch.row_fields import Fields, checked_target
from unfence.batch.row_worker import RowWorker
from unfence.batch.shards import Shard

_BATCH_ROWS = 1000
_ALONE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On Linux too, this keeps every server on loopback.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # Else, under `uv run`, Ray copies and installs the project anew.
    "RAY_DATA_LOG_LEVEL": "ERROR",
    "RAY_worker_niceness": "0",  # At Ray's 15, any other busy program starves the run.
    "RAY_USAGE_STATS_ENABLED": "0",
}


def parse_dataset(
    dataset: Any,
    target: object = None,
    *,
    fields: Fields = Fields(),  # noqa: B008 (frozen)
    pick: Pick = "auto",
    repair: bool = True,
) -> Any:
    """The Ray Dataset with a result column. Its `value` is JSON text, since a column has one type."""
    target = checked_target(target, fields, pick)
    reading = {"pick": pick, "repair": repair}
    worker = RowWorker(target, fields, JsonLinesOutput(fields.result), reading, bool(fields.source))
    return dataset.map_batches(partial(_add_results, worker), batch_format="pyarrow", batch_size=_BATCH_ROWS)


@contextmanager
def connected() -> Iterator[None]:
    """Uses the cluster that is connected, or the one at RAY_ADDRESS, or starts a private one."""
    if not (find_spec("ray") and find_spec("pyarrow")):
        raise UnfenceError(
            "the Ray engine needs the extra unfence[ray]: install unfence with it, "
            "for example with pip install '.[ray]' in unfence's folder"
        )
    if not (address := os.environ.get("RAY_ADDRESS")):
        for name, value in _ALONE.items():
            os.environ.setdefault(name, value)  # Ray reads these on import.
    from unittest.mock import patch

    import ray

    if ray.is_initialized():
        yield
        return
    # With the dashboard and usage statistics off, Ray still starts its API server, whose only act
    # is then to ask the cloud providers' metadata addresses where it runs. No setting stops that.
    with patch("ray._private.node.Node.start_api_server"):
        ray.init(
            address or "local", include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False
        )
    try:
        yield
    finally:
        ray.shutdown()


def on_ray(worker: RowWorker, shards: list[Shard], skip: int, jobs: int | None) -> Generator[list[OutputRow]]:
    """The output of the shards, in order, less the first `skip` rows."""
    import ray.data
    from ray.exceptions import RayError

    tasks = []
    for shard in shards:
        if shard.rows > skip:
            tasks.append({"shard": pickle.dumps(shard), "skip": skip})
        skip = max(0, skip - shard.rows)
    if not tasks:
        return
    dataset = ray.data.from_items(tasks, override_num_blocks=len(tasks))
    dataset.context.execution_options.preserve_order = True
    dataset.context.enable_progress_bars = False
    compute = ray.data.TaskPoolStrategy(size=jobs)
    done: Any = dataset.map_batches(
        partial(_do_shards, worker), batch_size=None, batch_format="pyarrow", compute=compute
    )
    try:
        for table in done.iter_batches(batch_format="pyarrow", batch_size=1):
            yield pickle.loads(table["chunk"][0].as_py())
    except RayError as error:
        raise UnfenceError(f"Ray failed: {error}") from error


def _do_shards(worker: RowWorker, tasks: Any) -> Iterator[Any]:
    import pyarrow as pa

    for task in tasks.to_pylist():
        for chunk in in_chunks(islice(pickle.loads(task["shard"]).lines(), task["skip"], None)):
            yield pa.table({"chunk": pa.array([pickle.dumps(worker(chunk))], pa.large_binary())})


def _add_results(worker: RowWorker, table: Any) -> Any:
    import pyarrow as pa

    if (name := worker.fields.result) in table.column_names:
        raise UnfenceError(f'the dataset has a "{name}" column already; name another with Fields(result=...)')
    results = [worker.result_of(row, {})[0] for row in table.to_pylist()]
    for result in results:
        result["value"] = json.dumps(result["value"]) if result["ok"] else None
        for each in result.get("evidence", ()):
            each["value"] = json.dumps(each["value"])
    # A message may quote a lone surrogate, which Arrow cannot hold. `value` has it escaped.
    results = json.loads(json.dumps(results, ensure_ascii=False).encode(errors="replace"))

    text, number = pa.string(), pa.int64()
    problems = pa.list_(pa.struct({"message": text, "path": text, "line": number, "column": number}))
    error = pa.struct({"kind": text, "message": text, "problems": problems})
    repairs = pa.list_(pa.struct({"name": text, "offset": number, "path": text}))
    column = {"ok": pa.bool_(), "value": text, "error": error, "repairs": repairs, "unchecked": problems}
    if worker.evidence:
        span = pa.list_(number)
        column["evidence"] = pa.list_(pa.struct({"path": text, "value": text, "span": span, "source": span}))
    return table.append_column(name, pa.array(results, pa.struct(column)))
