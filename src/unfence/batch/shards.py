"""A file as shards that any machine can read by itself: byte ranges of JSON Lines, row groups of Parquet.

Ray's own readers stop at a bad line, change the types of fields, and regroup row groups by size.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from unfence import UnfenceError
from unfence.batch.input_lines import InputLine, numbered

_RANGE_BYTES = 4 << 20


@dataclass(frozen=True)
class ByteRange:
    path: Path
    rows: int
    start: int
    size: int
    first_line: int

    def lines(self) -> Iterator[InputLine]:
        with self.path.open("rb") as file:
            file.seek(self.start)
            return numbered(BytesIO(file.read(self.size)), self.first_line)


@dataclass(frozen=True)
class RowGroup:
    path: Path
    rows: int
    number: int

    def lines(self) -> Iterator[InputLine]:
        from pyarrow.parquet import ParquetFile
        from pydantic_core import to_json

        with ParquetFile(self.path) as file:
            batches = file.iter_batches(1000, row_groups=[self.number])
            for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
                text = to_json(row, bytes_mode="base64", inf_nan_mode="null", serialize_unknown=True)
                yield None, text, number


Shard = ByteRange | RowGroup


def is_parquet(path: Path) -> bool:
    return path.suffix == ".parquet" or path.is_dir()


def shards_of(path: Path) -> list[Shard]:
    path = path.absolute()
    if not is_parquet(path):
        return list(_ranges(path))
    files = sorted(filter(Path.is_file, path.rglob("*.parquet"))) if path.is_dir() else [path]
    if not files:
        raise UnfenceError(f"{path} holds no .parquet file")
    return [group for file in files for group in _row_groups(file)]


def _ranges(path: Path) -> Iterator[ByteRange]:
    start, first_line = 0, 1
    with path.open("rb") as file:
        while lines := file.readlines(_RANGE_BYTES):
            yield ByteRange(path, sum(1 for _ in numbered(lines)), start, file.tell() - start, first_line)
            start, first_line = file.tell(), first_line + len(lines)


def _row_groups(path: Path) -> list[RowGroup]:
    from pyarrow.parquet import read_metadata

    try:
        facts = read_metadata(path)
    except ValueError as error:
        raise UnfenceError(f"cannot read {path} as Parquet: {error}") from None
    return [
        RowGroup(path, facts.row_group(number).num_rows, number) for number in range(facts.num_row_groups)
    ]
