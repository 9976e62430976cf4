import os
import pty
import subprocess
import sys

import pytest
from click.testing import CliRunner

from unfence.cli import main

REPLY = "Sure!\n\n**a.py**\n```python\nx = 2\n```\nRun it:\n```sh\npython a.py\n```\n"
DIFF = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1,1 +1,1 @@\n-x = 1\n+x = 2\n"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a.py").write_text("x = 1\n")
    return tmp_path / "a.py"


def run(folder, reply, *options):
    return CliRunner().invoke(
        main, ["apply", "--to", str(folder), *options], input=reply, catch_exceptions=False
    )


@pytest.mark.parametrize("reply", [REPLY.encode(), b"\xef\xbb\xbf" + REPLY.replace("\n", "\r\n").encode()])
def test_prints_the_diff_and_writes_it(file, reply):
    result = run(file.parent, reply)
    assert (result.exit_code, result.stdout, file.read_text()) == (0, DIFF, "x = 2\n")
    assert result.stderr == "unfence: left out (commands or output): python a.py\n"
    assert "already" in run(file.parent, reply).stderr


def test_a_dry_run_writes_nothing(file):
    assert (run(file.parent, REPLY, "--dry-run").stdout, file.read_text()) == (DIFF, "x = 1\n")


def test_one_bad_file_refuses_all(file):
    reply = REPLY + "b.py\n```python\ndef f(:\n```"
    result = run(file.parent, reply)
    assert (result.exit_code, result.stdout, file.read_text()) == (1, "", "x = 1\n")
    assert "b.py" in result.stderr
    assert run(file.parent, reply, "--no-gate").exit_code == 0


def test_a_new_folder_is_made(tmp_path):
    run(tmp_path / "new", REPLY)
    assert (tmp_path / "new" / "a.py").read_text() == "x = 2\n"


def test_a_terminal_gets_colour_and_none_of_the_models_control_characters(file):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "unfence", "apply", "--to", file.parent]
    reply = REPLY.replace("x = 2", "x = 2  # \x1b[2J").encode()
    subprocess.run(command, input=reply, stdout=theirs, check=True, env=os.environ | {"NO_COLOR": ""})
    shown = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"\x1b[32m+x = 2  # \\u001b[2J" in shown
