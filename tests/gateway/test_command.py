"""`unfence serve` as a process."""

import re
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx2
import loopback
import pytest
from click.testing import CliRunner
from gateway_support import HELLO, PERSON, as_format, says, until, wait_for

from unfence.cli import main


@contextmanager
def serving(*options):
    command = [sys.executable, "-m", "unfence", "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            [url] = re.findall(r"http://127\.0\.0\.1:\d+/v1", process.stderr.readline())
            with httpx2.Client(base_url=url, trust_env=False, timeout=60) as http:
                yield process, http
        finally:
            process.kill()


def is_closed(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM")
def test_sigterm_lets_a_request_finish_and_the_log_has_every_attempt(tmp_path):
    log, released = tmp_path / "runs.db", threading.Event()
    replies = loopback.ollama("No."), until(released, loopback.ollama("{name: 'Ada', age: 36}"))
    # A pattern is checked in a worker.
    body = HELLO | {"response_format": as_format(PERSON | {"propertyNames": {"pattern": "a"}}), "user": "u1"}
    with (
        loopback.Server(*replies) as upstream,
        serving("--base-url", upstream.url, "--log", log) as (process, http),
        ThreadPoolExecutor() as pool,
    ):
        assert http.post("/parse", json={"reply": "[1]"}).json()["ok"]
        running = pool.submit(http.post, "/chat/completions", json=body)
        wait_for(lambda: len(upstream.bodies) == 2)
        process.send_signal(signal.SIGTERM)
        wait_for(lambda: is_closed(http.base_url.port))
        released.set()
        assert running.result().json()["choices"][0]["message"]["content"] == '{"name":"Ada","age":36}'
        assert (process.wait(30), process.stderr.read()) == (0, "")

    with closing(sqlite3.connect(log)) as db:
        runs = db.execute("SELECT model, attempts, first_outcome, outcome FROM runs ORDER BY key").fetchall()
    assert runs[1:] == [("ollama/small", 2, "no_answer", "ok")]
    assert len(runs) == 2
    report = tmp_path / "report.html"
    assert CliRunner().invoke(main, ["log", "report", "--log", str(log), "-o", str(report)]).exit_code == 0
    assert "ollama/small" in report.read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM")
def test_sigterm_ends_it_although_a_client_has_stopped_reading():
    flood = says("ollama", *["a" * 2**20] * 24)
    with (
        loopback.Server(flood) as upstream,
        serving("--base-url", upstream.url, "--timeout", 3) as (process, http),
        http.stream("POST", "/chat/completions", json=HELLO | {"stream": True}) as unread,
    ):
        process.send_signal(signal.SIGTERM)
        assert (unread.status_code, process.wait(30)) == (200, 0)
        assert "Traceback" not in process.stderr.read()


def test_the_key_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("UNFENCE_GATEWAY_KEY", "open-sesame")
    with serving("--base-url", f"http://127.0.0.1:{loopback.closed_port()}") as (_, http):
        statuses = [
            http.post("/parse", json={"reply": "[1]"}, headers={"authorization": f"Bearer {key}"}).status_code
            for key in ("wrong", "open-sesame")
        ]
    assert statuses == [401, 200]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--host", "0.0.0.0"], "set UNFENCE_GATEWAY_KEY"),
        (["--base-url", "ftp://here"], "not an address"),
        (["--allow-origin", "*"], "no *"),
        (["--allow-host", "*.example.com"], "one name"),
        (["--timeout", "-1"], "timeout"),
        (["--log", "notes.txt"], "notes.txt"),
        ([], "in use"),
    ],
)
def test_wrong_use_stops_it_at_the_start(options, words, tmp_path, monkeypatch):
    monkeypatch.delenv("UNFENCE_GATEWAY_KEY", raising=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("This is no run log. " * 20)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["serve", "--port", str(taken.getsockname()[1]), *options])
    assert (result.exit_code, words in result.stderr) == (2, True), result.stderr
