import os
import sys

import pytest

from unfence import Code, CommandCheck, Files, TargetError, try_parse

PYTHON = [sys.executable, "-S"]


@pytest.fixture
def project(tmp_path):
    (tmp_path / "test.py").write_text("from solution import twice\nassert twice(3) == 6, twice(3)")
    return tmp_path


def test_the_answer_is_tested_in_a_copy_of_the_folder(project):
    check = CommandCheck([*PYTHON, "test.py"], file="solution.py", folder=project)
    assert try_parse("def twice(n): return 2 * n", Code("python"), check=check).ok
    error = try_parse("def twice(n): return n * n", Code("python"), check=check).error
    assert error.kind == "check"
    assert 'File "test.py", line 2' in error.feedback
    assert error.feedback.endswith("AssertionError: 9")
    assert os.listdir(project) == ["test.py"]


def test_changed_files_are_written_to_the_copy(project):
    check = CommandCheck([*PYTHON, "test.py"], folder=project)
    reply = "File: solution.py\n```python\ndef twice(n): return n + n\n```"
    assert try_parse(reply, Files.at(project), check=check).ok
    assert try_parse(reply.replace("+", "-"), Files.at(project), check=check).error.kind == "check"
    assert os.listdir(project) == ["test.py"]


def test_data_goes_to_the_standard_input_as_json():
    check = CommandCheck([*PYTHON, "-c", "import json, sys; assert json.load(sys.stdin)['city'] == '서울'"])
    assert try_parse("{'city': '서울'}", check=check).ok
    assert try_parse("{'city': '부산'}", check=check).error.kind == "check"


def test_long_output_keeps_its_two_ends():
    code = "for n in range(50_000): print('\\x1b[31mline', n)\nraise SystemExit('3 failed')"
    feedback = try_parse(code, Code("python"), check=CommandCheck([*PYTHON, "-u", "-"])).error.feedback
    assert len(feedback) < 2200
    assert all(part in feedback for part in ("status 1\nline 0\n", "left out", "line 49999\n3 failed"))


@pytest.mark.skipif(sys.platform == "win32", reason="uses a named pipe")
def test_the_time_limit_ends_the_children_too(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    held = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    check = CommandCheck(["sh", "-c", f"(echo up; exec sleep 600) >{pipe} & wait"], timeout=0.5)
    assert "did not finish in 0.5 seconds" in try_parse("[1]", check=check).error.feedback
    os.set_blocking(held, True)
    with open(held) as file:
        assert file.read() == "up\n"  # It ends only when the child has let go of the pipe.


def test_a_link_in_the_folder_is_not_written_through(project, tmp_path_factory):
    own = tmp_path_factory.mktemp("elsewhere") / "solution.py"
    own.write_text("mine")
    (project / "solution.py").symlink_to(own)
    check = CommandCheck([*PYTHON, "test.py"], file="solution.py", folder=project)
    assert try_parse("def twice(n): return 2 * n", Code("python"), check=check).ok
    assert own.read_text() == "mine"


@pytest.mark.parametrize(
    ("command", "options", "words"),
    [
        (["no-such-program"], {}, "not found"),
        ("pytest -q", {}, "list of words"),
        (PYTHON, {"file": "../a.py"}, "inside the scratch folder"),
        (PYTHON, {"folder": "no/such/folder"}, "no folder"),
    ],
)
def test_a_bad_option_names_the_remedy(command, options, words):
    with pytest.raises(TargetError, match=words):
        CommandCheck(command, **options)
