import json
import signal
import subprocess
import sys
import threading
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
        # A later server may get the same port, and so the cached answers of this one.
        command = ["audit", ".", "--model", "ollama/m", "--base-url", server.url, "--no-cache", *options]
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
    report = json.loads(done.stdout)
    assert len(report["findings"][0].pop("fingerprint")) == 16
    unquoted = {"code": None, "line": None, "last_line": None, "verified": False}
    assert report == {
        "findings": [place | finding() | unquoted],
        "unaudited": [],
        "suppressed": [],
        "skipped": [],
    }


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


CODE = "import os\n\n\ndef run(name):\n    os.system('ls ' + name)\n"
FLAW = finding(code="os.system('ls ' + name)")


def always(*findings):
    return (lambda body: ollama(answer(*findings)),)


def test_every_format_has_the_line_of_the_quoted_code():
    text, as_json, sarif = (
        audit({"a.py": CODE}, "--format", form, responses=always(FLAW)) for form in FORMATS
    )
    assert "a.py:5 SQL injection\n  > os.system('ls ' + name)\n" in text.stdout
    assert json.loads(as_json.stdout)["findings"][0].items() >= {"line": 5, "last_line": 5}.items()
    [result] = json.loads(sarif.stdout)["runs"][0]["results"]
    assert (
        result["locations"][0]["physicalLocation"]["region"].items() >= {"startLine": 5, "endLine": 5}.items()
    )


def test_an_unverified_finding_fails_the_run_unless_that_is_allowed():
    invented = always(finding(code="eval(name)"))
    done = audit({"a.py": CODE}, responses=invented)
    assert (done.exit_code, "Unverified" in done.stdout) == (1, True)
    assert audit({}, "--allow-unverified", responses=invented).exit_code == 0
    assert audit({}, "--allow-unverified", responses=always(FLAW)).exit_code == 1


def test_the_command_caches_unless_told_not_to():
    write(Path(), {"a.py": CODE})
    with Server(*always(FLAW)) as server:
        command = ["audit", ".", "--model", "ollama/m", "--base-url", server.url]
        first, second = (CliRunner().invoke(main, command) for _ in range(2))
        assert (len(server.bodies), second.stdout, second.exit_code) == (1, first.stdout, 1)
        CliRunner().invoke(main, [*command, "--no-cache"])
        assert len(server.bodies) == 2


def test_a_baseline_survives_moved_lines_and_other_words():
    assert audit({"a.py": CODE}, "--write-baseline", "../known.json", responses=always(FLAW)).exit_code == 0
    moved, reworded = {"a.py": "# A new line.\n" + CODE}, FLAW | {"title": "Shell injection"}
    done = audit(moved, "--baseline", "../known.json", responses=always(reworded))
    assert (done.exit_code, "no new findings. 1 suppressed." in done.stdout) == (0, True)
    new = always(reworded, finding(code="import os"))
    assert audit({}, "--baseline", "../known.json", responses=new).exit_code == 1


@pytest.mark.parametrize("content", [None, "[]", '{"version": 3, "findings": []}'])
def test_a_baseline_that_cannot_be_read_is_wrong_use(content):
    write(Path(".."), {"known.json": content} if content else {})
    done = audit({"a.py": CODE}, "--baseline", "../known.json")
    assert (done.exit_code, "known.json" in done.stderr) == (2, True)


def test_pyproject_gives_defaults_and_its_exclusions_stay():
    settings = '\ufeff[tool.unfence.audit]\r\nexclude = ["b.py", "*.toml"]\r\nfail-on = "never"\r\n'
    files = {"pyproject.toml": settings, "a.py": CODE, "b.py": CODE, "c.py": CODE}
    done = audit(files, "--exclude", "c.py", responses=always(FLAW))
    assert (done.exit_code, "1 file audited in full. 3 skipped (3 excluded)" in done.stdout) == (0, True)
    assert audit({}, "--fail-on", "high", responses=always(FLAW)).exit_code == 1


@pytest.mark.parametrize(
    "line", ['base-url = "x"', "jobs = 0", 'fail-on = ["high"]', "exclude = {}", "jobs ="]
)
def test_a_bad_setting_is_wrong_use(line):
    assert audit({"pyproject.toml": f"[tool.unfence.audit]\n{line}\n"}).exit_code == 2


def test_nothing_to_audit_passes_only_on_request():
    assert audit({".env": "KEY=1"}).exit_code == 2
    done = audit({}, "--allow-empty", "--format", "sarif")
    assert (done.exit_code, json.loads(done.stdout)["runs"][0]["results"]) == (0, [])


def test_uploadable_sarif_still_fails_the_job_and_names_the_gap():
    done = audit({"a.py": CODE}, "--format", "sarif", "--uploadable", "--max-file-size", "5")
    [run] = json.loads(done.stdout)["runs"]
    assert (done.exit_code, run["invocations"][0]["executionSuccessful"]) == (3, True)
    assert [result["ruleId"] for result in run["results"]] == ["unaudited"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_prints_what_was_found():
    write(Path(), {"a.py": CODE, "b.py": "slow = 1", "c.py": "slow = 2"})
    hanging = threading.Semaphore(0)

    def respond(body):
        if "slow" not in body["messages"][1]["content"]:
            return ollama(answer(FLAW))
        hanging.release()
        return Response([], then="hang")

    with Server(respond) as server:
        command = [
            "audit",
            ".",
            "--model",
            "ollama/m",
            "--base-url",
            server.url,
            "--jobs",
            "2",
            "--format",
            "json",
        ]
        with subprocess.Popen([sys.executable, "-m", "unfence", *command], stdout=subprocess.PIPE) as process:
            assert hanging.acquire(timeout=60) and hanging.acquire(timeout=60)
            process.send_signal(signal.SIGINT)
            report = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode == 130
    assert [each["line"] for each in report["findings"]] == [5]
    assert [each["file"] for each in report["unaudited"]] == ["b.py", "c.py"]
