import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
from batch_support import COUNT, table_in
from click.testing import CliRunner
from loopback import Response, Server, error, ollama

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
        (["--pick", "all"], "goes with --code"),
        (["--resume"], "only an output file"),
        (["--defines-field", "name"], "needs a code target"),
        (["--code", "python", "--schema-field", "s"], "does not go with"),
        (["--code", "no-such-language"], "no-such-language"),
        (["--engine", "ray", "--log", "log.db"], "no log"),
        (["-o", "same", "--log", "./same"], "the log and the output are the same file"),
        (["--log", "in.jsonl"], "the log and the input are the same file"),
        (["--retry-failed"], "only an output file"),
        (["--prompt", "Label: {reply}"], "goes with --model"),
        (["-o", "out.xlsx"], "use a .csv file"),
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


def test_a_spreadsheet_is_labelled_and_its_failed_row_asked_again():
    Path("in.csv").write_bytes("\ufeffid;text\r\n1;Två\r\n;\r\n2;Three\r\n".encode())
    Path("count.json").write_text(json.dumps(COUNT))
    with Server(ollama("no"), ollama('{"n": 3}'), ollama('{"n": 2}')) as server:
        command = ["batch", "in.csv", "--schema", "count.json", "--prompt", "Count: {text}", "-o", "out.csv"]
        command += ["-m", "ollama/m", "--base-url", server.url, "--jobs", "1", "--attempts", "1"]
        first = CliRunner().invoke(main, command)
        second = CliRunner().invoke(main, [*command, "--retry-failed"])
    assert (first.exit_code, second.exit_code) == (1, 0)
    assert "--retry-failed" in first.stderr and "tokens: 22 in, 14 out" in first.stderr
    assert ["Count: Två" in str(body) for body in server.bodies] == [True, False, True]
    rows = table_in(Path("out.csv").read_bytes(), ";")
    assert [(row["text"], row["n"]) for row in rows] == [("Två", "2"), ("Three", "3")]


def test_csv_on_stdin_must_be_named():
    unnamed = CliRunner().invoke(main, ["batch", "-"], input="reply\n[1]\n")
    assert "add --input-format csv" in unnamed.stderr
    named = CliRunner().invoke(main, ["batch", "-", "--input-format", "csv"], input="reply\n[1]\n")
    assert table_in(named.stdout_bytes)[0]["result_value"] == "[1]"


def test_one_json_array_gets_a_hint():
    done = CliRunner().invoke(main, ["batch", "-"], input='[\n{"reply": "[1]"},\n{"reply": "[2]"}\n]\n')
    assert (done.exit_code, "If it is one JSON array" in done.stderr) == (1, True)


def test_tools_and_a_source():
    Path("tools.json").write_text(json.dumps([{"name": "count", "parameters": COUNT}]))
    row = {"reply": '[TOOL_CALLS]count[ARGS]{"n": 3}', "mail": "I have 3."}
    result = json.loads(batch(json.dumps(row), "--tools", "tools.json", "--source-field", "mail").stdout)[
        "result"
    ]
    assert result["value"]["calls"][0]["arguments"] == {"n": 3}
    assert [each["source"] for each in result["evidence"]] == [[7, 8]]


def test_changes_to_files_are_not_written():
    Path("project").mkdir()
    Path("project/a.py").write_text("x = 1\n")
    done = batch(json.dumps({"reply": "a.py\n```python\nx = 2\n```"}), "--files", "project")
    assert (done.exit_code, Path("project/a.py").read_text()) == (0, "x = 1\n")
    assert "x = 2" in json.dumps(values(done.stdout))


def test_a_pipe_with_an_old_code_page_gets_utf_8():
    command = [sys.executable, "-m", "unfence", "batch", "-", "--input-format", "csv"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, input="reply\n[東京 大阪\n".encode(), capture_output=True, env=environment)
    assert table_in(done.stdout)[0]["reply"] == "[東京 大阪"
    assert "東京" in done.stderr.decode()


@pytest.mark.skipif(os.name != "posix", reason="needs SIGINT")
def test_ctrl_c_waits_for_no_call_and_makes_no_other():
    all_asking, over = threading.Barrier(5, timeout=60), threading.Event()

    def never(body):
        all_asking.wait()
        over.wait()
        return Response([], then="drop")

    Path("in.jsonl").write_text(GOOD * 20)
    with Server(never) as server:
        command = [sys.executable, "-m", "unfence", "batch", "in.jsonl", "-o", "out", "--log", "log.db"]
        with subprocess.Popen([*command, "-m", "ollama/m", "--base-url", server.url]) as process:
            try:
                all_asking.wait()
                process.send_signal(signal.SIGINT)
                assert process.wait(60) == 130
            finally:
                over.set()
                process.kill()
    assert (len(server.bodies), Path("out").read_text()) == (4, "")
