import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner
from loopback import Server, error, ollama

from unfence.cli import main

GOOD = '{"reply": "Here:\\n[1, 2,]"}\n'


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def batch(rows, *options):
    Path("in.jsonl").write_text(rows)
    return CliRunner().invoke(main, ["batch", "in.jsonl", *options], catch_exceptions=False)


def values(text):
    return [json.loads(line)["result"]["value"] for line in text.splitlines()]


def test_rows_go_to_stdout_and_the_summary_to_stderr():
    done = CliRunner().invoke(main, ["batch", "-"], input=GOOD * 2)
    assert (done.exit_code, values(done.stdout)) == (0, [[1, 2], [1, 2]])
    assert "2 ok (2 repaired), 0 failed" in done.stderr


def test_a_failed_row_is_status_1_even_when_resumed():
    done = batch(GOOD + '{"text": "[1]"}\n', "-o", "out.jsonl")
    assert (done.exit_code, done.stdout) == (1, "")
    assert 'row 2: bad_row: the row has no "reply"; its fields are "text"' in done.stderr
    assert batch(GOOD + '{"text": "[1]"}\n' + GOOD, "-o", "out.jsonl", "--resume").exit_code == 1
    assert values(Path("out.jsonl").read_text()) == [[1, 2], None, [1, 2]]


def test_parse_options_are_passed_on():
    assert values(batch(GOOD, "--no-repair").stdout) == [None]
    assert values(batch('{"reply": "{\\"a\\": 1}\\n{\\"a\\": 2}"}', "--pick", "last").stdout) == [{"a": 2}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "in.jsonl"], "exists"),
        (["-o", "in.jsonl", "--resume"], "did not come from"),
        (["-o", "missing/out.jsonl"], "No such file"),
        (["--pick", "all"], "needs a code target"),
        (["--resume"], "only an output file"),
        (["--defines-field", "name"], "needs a code target"),
        (["--code", "python", "--schema-field", "s"], "does not go with"),
        (["--code", "no-such-language"], "no-such-language"),
        (["--engine", "ray", "--log", "log.db"], "no log"),
    ],
)
def test_wrong_use(options, message):
    done = batch(GOOD, *options)
    assert (done.exit_code, done.stdout, Path("in.jsonl").read_text()) == (2, "", GOOD)
    assert message in done.stderr


def test_every_process_logs_its_rows():
    assert batch(GOOD * 1100, "--jobs", "2", "--log", "log.db").exit_code == 0
    with closing(sqlite3.connect("log.db")) as db:
        assert db.execute("SELECT count(*) FROM attempts").fetchone() == (1100,)


def test_the_log_has_the_model_that_a_row_names():
    batch('{"reply": "[1]", "model": "small"}', "--log", "log.db")
    with closing(sqlite3.connect("log.db")) as db:
        assert db.execute("SELECT model FROM runs").fetchall() == [("small",)]


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_rows_control_characters_never_reach_a_terminal():
    screen, terminal = os.openpty()
    row = '{"reply": "[1]", "note": "\x9b2J\u202e"}\n'
    subprocess.run(
        [sys.executable, "-m", "unfence", "batch", "-"], input=row.encode(), stdout=terminal, check=True
    )
    shown = os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)
    assert shown.isascii()
    assert json.loads(shown)["note"] == "\x9b2J\u202e"


def test_a_model_is_asked_again_only_for_what_is_missing():
    prompts = "".join(f'{{"prompt": "question {n}"}}\n' for n in range(3))
    with Server(ollama("[0]"), error(401, "bad key"), ollama("no"), ollama("[1]"), ollama("[2]")) as server:
        options = [
            "--field",
            "prompt",
            "-m",
            "ollama/m",
            "--base-url",
            server.url,
            "--jobs",
            "1",
            "-o",
            "out",
        ]
        assert batch(prompts, *options).exit_code == 3
        assert batch(prompts, *options, "--resume").exit_code == 0
    assert values(Path("out").read_text()) == [[0], [1], [2]]
    assert sum("question 0" in str(body) for body in server.bodies) == 1


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_kill_leaves_no_worker_and_resume_loses_nothing():
    rows = "".join(f'{{"reply": "[{n}]"}}\n' for n in range(9000))
    command = [sys.executable, "-m", "unfence", "batch", "-", "-o", "out", "--jobs", "2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        # The input stays open, so the run is surely under way when it is killed.
        process.stdin.write(rows.encode())
        process.stdin.flush()
        while process.poll() is None and not (os.path.exists("out") and os.path.getsize("out")):
            time.sleep(0.01)
        process.kill()
        process.communicate(timeout=60)  # Ends only when no worker holds stdout.
    assert 0 < Path("out").read_text().count("\n") < 9000
    assert batch(rows, "-o", "out", "--resume").exit_code == 0
    assert values(Path("out").read_text()) == [[n] for n in range(9000)]
