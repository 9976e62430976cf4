import json
import sys
from pathlib import Path

import pytest
from audit_support import answer, finding, obliging, write
from click.testing import CliRunner
from loopback import Response, Server, ollama

from unfence.cli import main

FORMATS = ("text", "json", "sarif")
DYING = Response([b'{"message": {"content": "{\\"findings\\": []'], then="drop")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "code").mkdir()
    monkeypatch.chdir(tmp_path / "code")
    monkeypatch.setenv("UNFENCE_LOG", str(tmp_path / "log.db"))


def audit(files, *options, responses=(lambda body: ollama(obliging(body["messages"])),)):
    write(Path(), files)
    with Server(*responses) as server:
        command = ["audit", ".", "--model", "ollama/m", "--base-url", server.url, *options]
        return CliRunner().invoke(main, command, catch_exceptions=False, color=True)


def with_finding(*details, **others):
    return {"a.py": f"ANSWER {answer(finding(*details, **others))}"}


@pytest.mark.parametrize(
    ("severity", "options", "status"),
    [
        ("high", [], 1),
        ("medium", [], 0),
        ("medium", ["--fail-on", "medium"], 1),
        ("critical", ["--fail-on", "never"], 0),
        ("high", ["--min-severity", "critical"], 1),
    ],
)
def test_exit_status(severity, options, status):
    assert audit(with_finding(severity=severity), *options).exit_code == status


def test_json_has_findings_and_unaudited():
    done = audit(with_finding(), "--format", "json")
    place = {"file": "a.py", "start_line": 1, "end_line": 1}
    assert json.loads(done.stdout) == {"findings": [place | finding()], "unaudited": []}


def test_a_clean_audit_counts_what_it_skipped():
    done = audit({"a.py": "x = 1", "b.png": b"\0"}, "--list-skipped")
    assert (done.exit_code, done.stderr) == (0, "skipped b.png: binary\n")
    assert done.stdout == "The model reported no findings. 1 file audited in full. 1 skipped (1 binary).\n"


def test_a_hidden_finding_is_still_counted():
    done = audit(with_finding(severity="low"), "--min-severity", "high")
    assert done.stdout == "1 finding (1 low); 1 hidden by --min-severity. 1 file audited in full.\n"


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    "failure",
    [
        ollama(answer(finding(severity="pretty high"))),
        ollama(answer(finding("Cut short"))[:-2], reason="length"),
        ollama("I can't help with that."),
        DYING,
    ],
    ids=["pretty high", "cut off", "refusal", "server dies"],
)
def test_a_failure_is_loud_in_every_format(form, failure, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # The back-off after a lost connection.
    files = {"a.py": "x = 1", "b.py": "y = 2"}
    for first in (answer(), answer(finding())):
        done = audit(files, "--format", form, "--fail-on", "never", responses=(ollama(first), failure))
        assert done.exit_code == 3
        assert "b.py" in done.stdout
        assert ("SQL injection" in done.stdout) == (first != answer())
        assert "INCOMPLETE: 1 file unaudited" in done.output
        assert "no findings" not in done.output.lower()


@pytest.mark.parametrize("form", FORMATS)
def test_model_text_stays_text(form):
    hostile = "\x1b]0;title\x07\x9b2J\r\u202e [red]x[/red]\n::error::forged\u2028::stop"
    done = audit(with_finding(hostile, description=hostile), "--format", form)
    assert not any(control in done.output for control in ("\x1b]", "\x07", "\x9b", "\r", "\u202e"))
    assert not any(line.lstrip().startswith("::") for line in done.output.split("\n"))
    assert "::error::forged" in done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names that are not UTF-8")
@pytest.mark.parametrize("form", FORMATS)
def test_any_file_name_can_be_reported(form):
    files = {"caf\udce9\n\x1b]0;.py": with_finding()["a.py"], "z\udce9.py": "ANSWER no"}
    done = audit(files, "--format", form)
    assert (done.exit_code, "caf" in done.stdout, "\x1b]" in done.output) == (3, True, False)


def test_it_logs_unless_told_not_to():
    audit({"a.py": "x = 1"}, "--no-log")
    assert not Path("../log.db").exists()
    audit({})
    assert Path("../log.db").exists()


def test_nothing_to_audit_is_wrong_use():
    done = audit({})
    assert (done.exit_code, done.stdout) == (2, "")
    assert "nothing to audit" in done.stderr
