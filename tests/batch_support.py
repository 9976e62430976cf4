"""Running a batch in memory, and reading what it wrote."""

import csv
import io
import json

from unfence.batch import process_file

COUNT = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


def jsonl(rows):
    return b"".join(json.dumps(row).encode() + b"\n" for row in rows)


def output_of(data, target=None, **options):
    output = io.BytesIO()
    process_file(io.BytesIO(data if isinstance(data, bytes) else jsonl(data)), output, target, **options)
    return output.getvalue()


def rows_of(data, target=None, **options):
    return [json.loads(line) for line in output_of(data, target, **options).splitlines()]


def outcomes(data, target=None, **options):
    return outcomes_in(output_of(data, target, **options))


def outcomes_in(output):
    results = [json.loads(line)["result"] for line in output.splitlines()]
    return [result["value"] if result["ok"] else result["error"]["kind"] for result in results]


def table_in(output, delimiter=","):
    return list(csv.DictReader(io.StringIO(output.decode("utf-8-sig"), newline=""), delimiter=delimiter))
