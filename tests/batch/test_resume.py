import io
import json
from pathlib import Path

import pytest
from batch_support import COUNT, jsonl, outcomes_in, output_of
from hypothesis import given, settings
from hypothesis import strategies as st

from unfence import BackendError, Client, UnfenceError
from unfence.batch import process_file

MIXED = b'{"reply": "[1,]"}\n\nbroken\n{}\n{"reply": "[1,]"}\n{"reply": "[4]"}\n'


@settings(max_examples=60)
@given(st.floats(0, 1))
def test_resume_from_any_byte_gives_the_same_file(tmp_path_factory, share):
    whole = output_of(MIXED)
    kept = whole[: round(len(whole) * share)]
    output = tmp_path_factory.getbasetemp() / "resumed.jsonl"
    output.write_bytes(kept)
    summary = process_file(io.BytesIO(MIXED), output, resume=True)
    assert output.read_bytes() == whole
    assert (summary.ok, summary.repaired, summary.errors) == (3, 2, {"bad_row": 2})
    assert summary.resumed == kept.count(b"\n")


FORMAT_1 = Path(__file__).parent / "format_1"
"""Release 0.1.0 wrote `output.jsonl`, and 0.2.0 `output.csv`. They are never written again."""


@pytest.mark.parametrize("rows", [0, 3, 6, 7, 12, 13])
@pytest.mark.parametrize("torn", [0, 30])
def test_the_first_releases_output_is_resumed_unchanged(tmp_path, rows, torn):
    stored = (FORMAT_1 / "output.jsonl").read_bytes()
    kept = b"".join(stored.splitlines(keepends=True)[:rows])
    (output := tmp_path / "out.jsonl").write_bytes(stored[: len(kept) + torn])
    summary = process_file(FORMAT_1 / "input.jsonl", output, COUNT, resume=True)
    assert output.read_bytes().startswith(kept)
    assert (summary.resumed, summary.rows, summary.repaired) == (rows, 13, 2)
    expected = outcomes_in(stored)
    if rows < 7:
        expected[6] = {"n": 5}  # A row of Anthropic's, which that release could not read.
    assert outcomes_in(output.read_bytes()) == expected


def test_a_released_table_is_resumed_unchanged(tmp_path):
    kept = (FORMAT_1 / "output.csv").read_bytes().partition(b"3,,no")[0]
    (output := tmp_path / "out.csv").write_bytes(kept)
    summary = process_file(FORMAT_1 / "input.csv", output, COUNT, resume=True)
    assert output.read_bytes().startswith(kept + b"3,,no,,,false,")
    assert (summary.resumed, summary.rows, summary.ok) == (2, 3, 2)


def test_the_first_releases_failed_rows_can_be_done_again(tmp_path):
    stored = (FORMAT_1 / "output.jsonl").read_bytes()
    (output := tmp_path / "out.jsonl").write_bytes(stored)
    summary = process_file(FORMAT_1 / "input.jsonl", output, COUNT, retry_failed=True)
    assert (summary.resumed, summary.ok, outcomes_in(output.read_bytes())[6]) == (5, 6, {"n": 5})
    good = [line for line in stored.splitlines() if b'"ok": true' in line]
    assert set(good) < set(output.read_bytes().splitlines())


@pytest.mark.parametrize(
    "existing", [b"notes", b'{"reply": "[9]", "result": {"ok": true}}\n', MIXED, "longer"], ids=range(4)
)
def test_another_file_is_never_touched(tmp_path, existing):
    existing = output_of(MIXED * 2) if existing == "longer" else existing
    output = tmp_path / "out.jsonl"
    output.write_bytes(existing)
    for resume, message in ((False, "exists"), (True, "did not come from this input")):
        with pytest.raises(UnfenceError, match=message):
            process_file(io.BytesIO(MIXED), output, resume=resume)
        assert output.read_bytes() == existing


def test_two_runs_cannot_share_an_output(tmp_path):
    def second_run(rows):
        process_file(io.BytesIO(MIXED), tmp_path / "out", resume=True)

    with pytest.raises(UnfenceError, match="another run"):
        process_file(io.BytesIO(MIXED), tmp_path / "out", on_progress=second_run)


class Moody:
    """A model that says its prompt, unless it is told to fail on it."""

    def __init__(self, **moods):
        self.moods, self.asked = moods, []

    def __call__(self, messages):
        self.asked.append(word := messages[0]["content"])
        if isinstance(mood := self.moods.get(word), BaseException):
            raise mood
        return mood or json.dumps([word])

    def run(self, output, **options):
        rows = io.BytesIO(jsonl({"reply": word} for word in "abcde"))
        client = Client(self, shape="none", attempts=1)
        return process_file(rows, output, client=client, jobs=1, **options)


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_only_the_failed_rows_are_asked_again(tmp_path, name):
    output, no_credit = tmp_path / name, BackendError("no credit", blame="account")
    with pytest.raises(BackendError, match="stopped at row 5"):
        Moody(a="no", c="no", d="no", e=no_credit).run(output)
    output.chmod(0o600)
    mode, before = output.stat().st_mode, output.read_bytes()

    with pytest.raises(BackendError, match="stopped at row 3"):
        (model := Moody(c=no_credit)).run(output, retry_failed=True)
    assert model.asked == ["e", "a", "c"]
    assert output.read_bytes().startswith(before)

    summary = (model := Moody(d="no")).run(output, retry_failed=True)
    assert model.asked == ["c", "d"]
    assert (summary.rows, summary.errors) == (5, {"no_answer": 1})
    assert summary.first_error.startswith("row 4: no_answer")
    assert ([each.name for each in tmp_path.iterdir()], output.stat().st_mode) == ([name], mode)

    Moody(d="no").run(fresh := tmp_path / f"fresh-{name}")
    assert output.read_bytes() == fresh.read_bytes()


def test_a_retry_of_a_removed_output_is_forgotten(tmp_path):
    Moody(a="no", b="no").run(output := tmp_path / "out")
    with pytest.raises(BackendError):
        Moody(a='["old"]', b=BackendError("gone", kind="unreachable")).run(output, retry_failed=True)
    output.unlink()
    Moody(a="no").run(output)
    Moody().run(output, retry_failed=True)
    assert outcomes_in(output.read_bytes()) == [[word] for word in "abcde"]


def test_a_run_that_could_not_start_needs_no_resume(tmp_path):
    with pytest.raises(BackendError):
        Moody(a=BackendError("bad key", blame="account")).run(tmp_path / "out.csv")
    assert Moody().run(tmp_path / "out.csv").ok == 5
