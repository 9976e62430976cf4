"""Against one private Ray cluster on loopback, started as `--engine ray` starts it."""

import json
from importlib.util import find_spec

import pytest

from unfence import UnfenceError
from unfence.batch import parse_dataset, process_file
from unfence.batch.cluster import connected

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")

COUNT = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
REPLIES = ['{"n": 1}', "```json\n{n: 2,}\n```", '{"n": "many"}', None, '{"n": 5, "more": ["\u2028']
ROWS = [{"id": n, "reply": REPLIES[n % 5]} for n in range(1500)]


@pytest.fixture(scope="module", autouse=True)
def ray():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("RAY_ADDRESS", raising=False)
        with connected():
            import ray.data

            yield ray


@pytest.fixture
def expected(tmp_path):
    (tmp_path / "plain.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    process_file(tmp_path / "plain.jsonl", tmp_path / "local.jsonl", COUNT, jobs=1)
    return read(tmp_path / "local.jsonl")


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def cut_and_resume(source, output):
    whole = output.read_bytes()
    output.write_bytes(whole[: len(whole) * 3 // 4])
    assert process_file(source, output, COUNT, engine="ray", resume=True).resumed > 1000
    assert output.read_bytes() == whole


def test_the_private_cluster_is_on_loopback_with_no_api_server(ray):
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
    assert "dashboard" not in ray._private.worker._global_node.all_processes


def test_json_lines_give_the_same_bytes(tmp_path):
    lines = [json.dumps(row | {"wide": "." * 6000}).encode() for row in ROWS]
    lines[900:900] = [b"", b"broken \xff"]
    source = tmp_path / "in.jsonl"
    source.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines))
    local = process_file(source, tmp_path / "local", COUNT, jobs=1)
    assert process_file(source, tmp_path / "ray", COUNT, engine="ray") == local
    assert (tmp_path / "ray").read_bytes() == (tmp_path / "local").read_bytes()
    cut_and_resume(source, tmp_path / "ray")


def test_a_parquet_folder_gives_the_same_rows(tmp_path, expected):
    import pyarrow.parquet

    (folder := tmp_path / "in").mkdir()
    for start in (1200, 0, 900, 300, 600):
        table = pyarrow.Table.from_pylist(ROWS[start : start + 300])
        pyarrow.parquet.write_table(table, folder / f"{start:04}.parquet", row_group_size=140)
    process_file(folder, tmp_path / "ray", COUNT, engine="ray")
    assert read(tmp_path / "ray") == expected
    cut_and_resume(folder, tmp_path / "ray")


def test_a_file_that_is_not_parquet_is_named(tmp_path):
    (tmp_path / "in.parquet").write_text("{}")
    with pytest.raises(UnfenceError, match=r"in\.parquet"):
        process_file(tmp_path / "in.parquet", tmp_path / "out", engine="ray")


def test_a_dataset_gets_the_same_results(ray, expected):
    rows = parse_dataset(ray.data.from_items(ROWS, override_num_blocks=2), COUNT).take_all()
    for row in rows:
        assert row["result"].pop("unchecked") is None
        row["result"]["value"] = json.loads(row["result"]["value"] or "null")
    assert sorted(rows, key=lambda row: row["id"]) == expected
