"""The row function on Ray Data. Ray does the scheduling; it and Arrow are loaded only when used."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unfence import UnfenceError
from unfence.batch.lines import Line, numbered
from unfence.batch.rows import Fields, check_setup
from unfence.batch.work import Work, Written

if TYPE_CHECKING:
    from unfence.result import Pick

_RANGE_BYTES = 4 << 20
_BATCH_ROWS = 1000
_ALONE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On Linux too, this keeps every server on loopback.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # Else, under `uv run`, Ray copies and installs the project anew.
    "RAY_DATA_LOG_LEVEL": "ERROR",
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
    check_setup(target, fields)
    return dataset.map_batches(
        partial(_add_results, Work(target, fields, pick, repair)),
        batch_format="pyarrow",
        batch_size=_BATCH_ROWS,
    )


def is_parquet(path: Path) -> bool:
    return path.suffix == ".parquet" or path.is_dir()


@contextmanager
def connected() -> Iterator[None]:
    """Uses the cluster that is connected, or the one at RAY_ADDRESS, or starts a private one."""
    if not (find_spec("ray") and find_spec("pyarrow")):
        raise UnfenceError('the Ray engine needs an extra: pip install "unfence[ray]"')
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


def on_ray(work: Work, path: Path, skip: int, jobs: int | None) -> Generator[list[Written]]:
    """The output of a file, in order, less its first `skip` rows."""
    import ray.data

    if is_parquet(path):
        dataset, step, batch_size = _read_parquet(path), partial(_do_table, work), _BATCH_ROWS
    else:
        ranges, skip = _ranges(path, skip)
        if not ranges:
            return
        dataset = _in_order(ray.data.from_items(ranges, override_num_blocks=len(ranges)))
        step, batch_size = partial(_do_range, work, path), 1
    compute = ray.data.TaskPoolStrategy(size=jobs)
    for table in _tables(
        dataset.map_batches(step, batch_format="pyarrow", batch_size=batch_size, compute=compute)
    ):
        yield list(zip(table["line"][skip:].to_pylist(), table["outcome"][skip:].to_pylist(), strict=True))
        skip = max(0, skip - len(table))


def parquet_lines(path: Path) -> Iterator[Line]:
    for table in _tables(_read_parquet(path)):
        yield from _lines_of(table)


def _read_parquet(path: Path) -> Any:
    import ray.data

    try:
        return _in_order(ray.data.read_parquet(str(path)))
    except (ValueError, RuntimeError) as error:
        raise UnfenceError(f"cannot read {path} as Parquet: {error}") from error


def _in_order(dataset: Any) -> Any:
    dataset.context.execution_options.preserve_order = True
    dataset.context.enable_progress_bars = False
    return dataset


def _tables(dataset: Any) -> Iterator[Any]:
    from ray.exceptions import RayError

    try:
        yield from dataset.iter_batches(batch_format="pyarrow", batch_size=_BATCH_ROWS)
    except RayError as error:
        raise UnfenceError(f"Ray failed: {error}") from error


def _ranges(path: Path, skip: int) -> tuple[list[dict[str, int]], int]:
    """Byte ranges of whole lines that hold rows past the first `skip`, and how many of those they hold.

    Ray's own readers would stop at a bad line, and change the types of the input's fields.
    """
    ranges: list[dict[str, int]] = []
    start, first = 0, 1
    with path.open("rb") as file:
        while lines := file.readlines(_RANGE_BYTES):
            if not ranges and (rows := sum(1 for _ in numbered(lines))) <= skip:
                skip -= rows
            else:
                ranges.append({"start": start, "size": file.tell() - start, "first": first})
            start, first = file.tell(), first + len(lines)
    return ranges, skip


def _do_range(work: Work, path: Path, table: Any) -> Any:
    (part,) = table.to_pylist()
    with path.open("rb") as file:
        file.seek(part["start"])
        return _as_table(work(numbered(BytesIO(file.read(part["size"])), part["first"])))


def _do_table(work: Work, table: Any) -> Any:
    return _as_table(work(_lines_of(table)))


def _lines_of(table: Any) -> Iterator[Line]:
    from pydantic_core import to_json

    for row in table.to_pylist():
        yield None, to_json(row, bytes_mode="base64", inf_nan_mode="null", serialize_unknown=True)


def _as_table(written: list[Written]) -> Any:
    import pyarrow as pa

    lines = pa.array([line for line, _ in written], pa.large_binary())
    return pa.table({"line": lines, "outcome": pa.array([outcome for _, outcome in written], pa.string())})


def _add_results(work: Work, table: Any) -> Any:
    import pyarrow as pa

    if (name := work.fields.result) in table.column_names:
        raise UnfenceError(f'the dataset has a "{name}" column already; name another with Fields(result=...)')
    results = [work.result_of(row)[0] for row in table.to_pylist()]
    for result in results:
        result["value"] = json.dumps(result["value"]) if result["ok"] else None
    # A message may quote a lone surrogate, which Arrow cannot hold. `value` has it escaped.
    results = json.loads(json.dumps(results, ensure_ascii=False).encode(errors="replace"))

    text, number = pa.string(), pa.int64()
    problems = pa.list_(pa.struct({"message": text, "path": text, "line": number, "column": number}))
    error = pa.struct({"kind": text, "message": text, "problems": problems})
    repairs = pa.list_(pa.struct({"name": text, "offset": number, "path": text}))
    column = {"ok": pa.bool_(), "value": text, "error": error, "repairs": repairs, "unchecked": problems}
    return table.append_column(name, pa.array(results, pa.struct(column)))
