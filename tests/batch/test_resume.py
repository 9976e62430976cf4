import io
import json
import shutil
from pathlib import Path

import pytest
from batch_support import COUNT, jsonl, outcomes_in, output_of
from hypothesis import given, settings
from hypothesis import strategies as st

from unfence import BackendError, Client, UnfenceError
from unfence.batch import Fields, process_file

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
    assert sorted(each.name for each in tmp_path.iterdir()) == [name, f"{name}.unfence-recipe"]
    assert output.stat().st_mode == mode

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


@pytest.mark.parametrize("flag", ["resume", "retry_failed"])
@pytest.mark.parametrize(
    ("other", "named"),
    [
        ({"prompt": "Say {word}"}, "prompt"),
        ({"target": list[int]}, "target"),
        ({"client": Client(Moody())}, "model"),
        ({"client": Client(lambda messages: "[]", system="Be brief.")}, "system prompt"),
        ({"fields": Fields(source="word")}, "choice of fields"),
        ({"explode": True}, "choice of --explode"),
    ],
)
def test_another_job_is_not_mixed_in(tmp_path, flag, other, named):
    (source := tmp_path / "in.jsonl").write_bytes(jsonl({"word": word} for word in "ab"))
    job = {"target": list[str], "client": Client(lambda messages: "[]"), "prompt": "{word}"}
    process_file(source, output := tmp_path / "out.jsonl", **job, limit=1)
    before = output.read_bytes()
    with pytest.raises(UnfenceError, match=f"another {named};"):
        process_file(source, output, **job | other, **{flag: True})
    assert output.read_bytes() == before
    patient = Client(lambda messages: "[]", attempts=9, max_tokens=9000)
    assert process_file(source, output, **job | {"client": patient}, **{flag: True}).ok == 2
    output.unlink()
    process_file(source, output, **job | other, limit=1)
    assert process_file(source, output, **job | other, **{flag: True}).rows == 2


def test_a_trial_is_not_paid_for_again(tmp_path):
    model, output = Moody(), tmp_path / "out.csv"
    sizes = [model.run(output, limit=limit, resume=True).rows for limit in (2, 1, 3, None)]
    assert (sizes, model.asked) == ([2, 2, 3, 5], [*"abcde"])


@pytest.mark.parametrize(
    ("name", "empty", "filled"),
    [("out.csv", b"b,,false", b"b,mine,FALSE"), ("out.jsonl", b'"value": null', b'"value": ["mine"]')],
)
def test_what_a_person_filled_in_is_not_asked_again(tmp_path, name, empty, filled):
    Moody(b="no", d="no").run(output := tmp_path / name)
    output.write_bytes(output.read_bytes().replace(empty, filled, 1))
    summary = (model := Moody(b="no")).run(output, retry_failed=True)
    assert (model.asked, summary.ok) == (["d"], 4)
    assert filled in output.read_bytes()


FORMAT_2 = Path(__file__).parent / "format_2"
"""Release 0.3.0 wrote these with `explode`, as far as the second row. They are never written again."""


@pytest.mark.parametrize("name", ["output.jsonl", "output.csv"])
def test_a_released_recipe_and_its_exploded_rows_are_read(tmp_path, name):
    shutil.copytree(FORMAT_2, tmp_path, dirs_exist_ok=True)
    files = tmp_path / "input.jsonl", tmp_path / name
    with pytest.raises(UnfenceError, match="another target"):
        process_file(*files, {"type": "array"}, explode=True, resume=True)
    summary = process_file(*files, {"type": "array", "items": COUNT}, explode=True, resume=True)
    assert (summary.resumed, summary.ok) == (2, 3)
    assert (tmp_path / name).read_bytes().startswith((FORMAT_2 / name).read_bytes())


def test_a_filled_in_last_row_without_a_line_end_is_not_cut_off(tmp_path):
    edited = output_of(b'{"reply": "no"}\n').replace(b'"value": null', b'"value": [7]').rstrip()
    (output := tmp_path / "out.jsonl").write_bytes(edited)
    with pytest.raises(UnfenceError, match="no line end"):
        process_file(io.BytesIO(b'{"reply": "no"}\n'), output, retry_failed=True)
    assert output.read_bytes() == edited


def test_a_limit_holds_for_failed_rows_too(tmp_path):
    rows, output = b'{"reply": "[1,]"}\n' * 3, tmp_path / "out.jsonl"
    process_file(io.BytesIO(rows), output, repair=False)
    summary = process_file(io.BytesIO(rows), output, retry_failed=True, limit=2)
    assert (summary.ok, summary.failed) == (2, 1)
