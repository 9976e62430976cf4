import io
import json

import pytest
from batch_support import COUNT, jsonl, output_of, rows_of, table_in
from pydantic import BaseModel

from unfence import Client, Reply, UnfenceError
from unfence.backends import Usage
from unfence.batch import Fields, process_file


class Count(BaseModel):
    n: int


REPLIES = ['[{"n": 1}, {"n": 2}, {"n": 3}]', "[]", "no", '[{"n": 4}, {"n": 5}]', '[{"n": 6}]']
ROWS = [{"reply": reply, "note": 'a "1,\n2'} for reply in REPLIES]


@pytest.mark.parametrize("target", [list[Count], {"type": "array", "items": COUNT}])
def test_each_item_has_a_row_and_no_input_row_is_lost(target):
    rows = table_in(output_of(ROWS, target, explode=True, output_format="csv"))
    assert [(row["n"], row["result_ok"], row["result_item"], row["result_items"]) for row in rows] == [
        ("1", "true", "1", "3"),
        ("2", "true", "2", "3"),
        ("3", "true", "3", "3"),
        ("", "true", "0", "0"),
        ("", "false", "0", "0"),
        ("4", "true", "1", "2"),
        ("5", "true", "2", "2"),
        ("6", "true", "1", "1"),
    ]


def test_an_item_has_its_own_evidence_and_tokens_are_counted_once():
    client = Client(lambda messages: Reply('[{"n": 7}, {"n": 9}]', "stop", Usage(10, 1)))
    options = {"client": client, "fields": Fields(source="reply"), "explode": True}
    first, second = (row["result"] for row in rows_of([{"reply": "a 7"}], list[Count], **options))
    assert [(each["path"], each["source"]) for each in first["evidence"] + second["evidence"]] == [
        ("n", [2, 3]),
        ("n", None),
    ]
    assert (first["usage"]["input_tokens"], "usage" in second) == (10, False)


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_a_run_goes_on_from_any_byte(tmp_path, kind):
    whole, output = output_of(ROWS, list[Count], explode=True, output_format=kind), tmp_path / f"out.{kind}"
    line_ends = [at + 1 for at, byte in enumerate(whole) if byte == ord("\n")]
    for size in {*line_ends, *range(0, len(whole), 23)}:
        output.write_bytes(whole[:size])
        summary = process_file(io.BytesIO(jsonl(ROWS)), output, list[Count], explode=True, resume=True)
        assert (output.read_bytes(), summary.rows) == (whole, 5)


def test_a_failed_row_makes_room_for_its_items_and_deleted_items_stay_deleted(tmp_path):
    def run(answers, **options):
        client = Client(lambda messages: answers[messages[0]["content"]], attempts=1, shape="none")
        rows = io.BytesIO(jsonl({"reply": word} for word in "abc"))
        process_file(rows, output, list[int], client=client, explode=True, **options)

    output = tmp_path / "out.jsonl"
    run({"a": "[1, 2]", "b": "no", "c": "[5, 6]"})
    first, _, *others = output.read_bytes().splitlines(keepends=True)
    output.write_bytes(b"".join([first, *others]))
    run({"b": "[3, 4]"}, retry_failed=True)
    assert [json.loads(line)["result"]["value"] for line in output.read_text().splitlines()] == [
        1,
        3,
        4,
        5,
        6,
    ]


@pytest.mark.parametrize("target", [None, Count, COUNT])
def test_the_target_must_be_a_list(target):
    with pytest.raises(UnfenceError, match="a list"):
        output_of(ROWS, target, explode=True)
