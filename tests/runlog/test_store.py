import base64
import hashlib
import pickle
import stat
import warnings
from datetime import date
from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from log_support import ADA, PERSON, as_json, sql
from pydantic import BaseModel, Field

from unfence import BackendError, Code, Image, try_parse
from unfence.runlog import Entry, LogWarning, RunLog, default_path


class Person(BaseModel):
    name: str
    age: int


def test_an_attempt_is_kept_whole(log):
    reply = "Unlike [true], this is it:\n```json\n{'name': 'Ada', 'age': 36}\n```"
    result = try_parse(reply, PERSON, finish_reason="stop", pick="last")
    details = {"prompt": "Who?", "model": "ollama/m", "mode": "json", "seconds": 1.5, "metadata": {"job": 7}}
    log.record(result, run_id="r", input_tokens=10, output_tokens=20, **details)

    [attempt] = as_json(log, "show", "r")["attempts"]
    outcome = result.to_dict()
    assert outcome.pop("ok") and outcome["repairs"]
    assert attempt.items() >= (details | outcome).items()
    assert attempt["target"] == {"kind": "schema", "name": "Person", "definition": PERSON}
    assert (attempt["reply"], attempt["input_tokens"], attempt["output_tokens"]) == (reply, 10, 20)
    assert (attempt["pick"], attempt["repair"], attempt["finish_reason"]) == ("last", True, "stop")


def test_attempts_make_one_run_in_any_order(log):
    log.record(try_parse(ADA, PERSON), run_id="r", attempt=3)
    log.record(try_parse("No.", PERSON), run_id="r", attempt=1)
    log.record(try_parse('{"name": "A', PERSON), run_id="r", attempt=2)
    assert sql(log, "SELECT attempts, first_outcome, outcome FROM runs") == [(3, "no_answer", "ok")]
    assert [attempt["number"] for attempt in as_json(log, "show", "r")["attempts"]] == [1, 2, 3]


def test_a_back_end_failure_is_an_outcome(log):
    log.record(BackendError("no such model"), target=Person, run_id="r")
    run = as_json(log, "show", "r")
    assert (run["outcome"], run["target"]) == ("backend", "Person")
    assert run["attempts"][0]["error"]["message"] == "no such model"


@pytest.mark.parametrize(
    ("target", "name"),
    [
        (None, "any JSON"),
        (PERSON, "Person"),
        ({"properties": {"a": {}, "b": {}}}, "{a, b}"),
        ({"type": "array"}, "array"),
        (Person, "Person"),
        (list[Person], "list[Person]"),
        (Person | None, "Person | None"),
        (Literal["a.b", "c"], "Literal['a.b', 'c']"),
        (Annotated[int, Field(gt=0), []], "int"),
        (Code("python", defines=["f"]), "python code"),
    ],
)
def test_target_names(log, target, name):
    log.record(try_parse("No.", target))
    assert sql(log, "SELECT target FROM runs") == [(name,)]


def test_a_schema_changed_in_place_is_another_target(log):
    schema = {"const": 1}
    log.record(try_parse("1", schema))
    schema["const"] = True
    log.record(try_parse("1", schema))
    assert sql(log, "SELECT definition FROM targets ORDER BY key") == [('{"const":1}',), ('{"const":true}',)]


def test_any_reply_is_stored_exactly(log):
    @given(st.none() | st.text(st.sampled_from('a"{}[]:\\\0\ud83d\ude00é😀\r\n\x1b')))
    def check(reply):
        log.record(try_parse(reply), prompt=reply, model=reply, metadata={reply: reply})
        [(kept,)] = sql(log, "SELECT reply FROM attempts ORDER BY key DESC LIMIT 1")
        assert (kept.decode(errors="surrogatepass") if isinstance(kept, bytes) else kept) == reply

    with warnings.catch_warnings(record=True) as caught:
        check()
    assert not caught


PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 20
PNG_64 = base64.b64encode(PNG).decode()


@pytest.mark.parametrize(
    "image",
    [
        Image(PNG),
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG_64}"}},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG_64}},
    ],
)
def test_an_image_is_kept_as_its_digest(log, image):
    log.record(try_parse(ADA), prompt=[{"role": "user", "content": ["Who is this?", image]}])
    [(prompt,)] = sql(log, "SELECT prompt FROM attempts")
    assert "Who is this?" in prompt and hashlib.sha256(PNG).hexdigest() in prompt
    assert len(prompt) < 300


def test_metadata_without_a_json_form_does_not_cost_the_row(log):
    circle = {}
    circle["self"] = circle
    for metadata in ({"on": date(2026, 1, 2)}, circle, {"raw": b"\xff"}, {"score": float("nan")}):
        log.record(try_parse(ADA), metadata=metadata)
    assert sql(log, "SELECT count(*), sum(json_valid(metadata)) FROM attempts") == [(4, 4)]
    assert sql(log, "SELECT metadata FROM attempts WHERE key = 1") == [('{"on":"2026-01-02"}',)]


def test_one_bad_entry_does_not_cost_the_others(log):
    result = try_parse(ADA)
    with pytest.warns(LogWarning):
        log.record_many([Entry(result), Entry(result, input_tokens=object()), Entry(result)])
    assert sql(log, "SELECT count(*) FROM attempts") == [(2,)]


def test_nothing_is_made_before_the_first_row(log):
    log.record_many([])
    assert list(log.path.parent.iterdir()) == []


def test_the_files_are_private(tmp_path):
    with RunLog(tmp_path / "new" / "a ?#%20.db") as log:
        log.record(try_parse(ADA))
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")}
    assert modes == {"new": 0o700} | {f"a ?#%20.db{side}": 0o600 for side in ("", "-wal", "-shm")}


def test_an_empty_file_becomes_a_private_log(log):
    log.path.touch(mode=0o644)
    log.record(try_parse(ADA))
    assert stat.S_IMODE(log.path.stat().st_mode) == 0o600


@pytest.mark.parametrize("name", ["notes.txt/log.db", "notes.txt", "."])
def test_an_unwritable_log_warns_and_harms_nothing(tmp_path, name):
    (tmp_path / "notes.txt").write_text("These are my notes.")
    with pytest.warns(LogWarning, match="cannot write to the run log"):
        RunLog(tmp_path / name).record(try_parse(ADA))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "notes.txt": "These are my notes."
    }


def test_the_warning_is_not_raised_even_where_warnings_are_errors(tmp_path, capsys):
    with warnings.catch_warnings(action="error"):
        RunLog(tmp_path).record(try_parse(ADA))
    assert "cannot write to the run log" in capsys.readouterr().err


def test_a_log_works_again_once_it_can_be_written(log):
    log.path.mkdir()
    with pytest.warns(LogWarning):
        log.record(try_parse(ADA))
    log.path.rmdir()
    log.record(try_parse(ADA))
    assert sql(log, "SELECT count(*) FROM attempts") == [(1,)]


def test_a_log_pickles_as_its_path(log):
    log.record(try_parse(ADA))
    with pickle.loads(pickle.dumps(log)) as copy:
        copy.record(try_parse(ADA))
    assert sql(log, "SELECT count(*) FROM attempts") == [(2,)]


def test_default_path(monkeypatch, tmp_path):
    assert (default_path().parent.name, default_path().name) == ("unfence", "log.db")
    monkeypatch.setenv("UNFENCE_LOG", str(tmp_path / "mine.db"))
    assert default_path() == tmp_path / "mine.db"
