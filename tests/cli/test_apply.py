import os
import pty
import subprocess
import sys
from contextlib import suppress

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


def test_without_a_folder_the_error_shows_how_to_name_one():
    result = CliRunner().invoke(main, ["apply"], input=REPLY)
    assert (result.exit_code, "such as --to ." in result.stderr) == (2, True)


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


KEYS = "# Database\nDB_HOST=db\nDB_PASSWORD=hunter2\n"
MORE_KEYS = "Add these lines:\n\n**.env**\n```\nMAIL_HOST=mail\n```\n"


@pytest.fixture
def env(tmp_path):
    (tmp_path / ".env").write_text(KEYS)
    return tmp_path / ".env"


def on_a_terminal(folder, reply, typed):
    """The reply comes through a pipe, and `typed` from the terminal. Gives the status and the screen."""
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    command = [sys.executable, "-m", "unfence", "apply", "--to", folder]
    done = subprocess.run(command, input=reply.encode(), stdout=theirs, stderr=theirs, timeout=120)
    os.close(theirs)
    screen = b""
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # Linux ends it with an error.
        while piece := terminal.read(4096):
            screen += piece
    return done.returncode, screen.decode()


@pytest.mark.parametrize(
    ("options", "status", "text"),
    [
        ([], 1, KEYS),
        (["--merge"], 0, KEYS + "MAIL_HOST=mail\n"),
        (["--allow-removal"], 0, "MAIL_HOST=mail\n"),
    ],
)
def test_with_no_terminal_a_part_needs_an_option(env, options, status, text):
    result = run(env.parent, MORE_KEYS, *options)
    assert (result.exit_code, env.read_text()) == (status, text)
    assert all(word in result.stderr for word in ("DB_PASSWORD", "--merge", "--allow-removal")) == bool(
        status
    )


@pytest.mark.parametrize(
    ("typed", "status", "text"),
    [
        (b"yes\nm\n", 0, KEYS + "MAIL_HOST=mail\n"),
        (b"Replace\n", 0, "MAIL_HOST=mail\n"),
        (b"\n", 1, KEYS),
        (b"\x04", 1, KEYS),
    ],
    ids=["merge", "replace", "Enter", "Ctrl-D"],
)
def test_a_terminal_shows_what_would_be_lost_and_asks(env, typed, status, text):
    ended, screen = on_a_terminal(env.parent, MORE_KEYS, typed)
    assert (ended, env.read_text()) == (status, text)
    assert "-DB_HOST=db" in screen.partition("merge, replace or stop?")[0]
    assert screen.count("merge, replace or stop?") == max(1, typed.count(b"\n"))


def test_a_terminal_does_not_offer_a_merge_that_cannot_be_made(tmp_path):
    (tmp_path / "notes.txt").write_text("one\ntwo\nthree\n")
    status, screen = on_a_terminal(tmp_path, "notes.txt\n```\nthree\n```\n", b"merge\nstop\n")
    assert (status, (tmp_path / "notes.txt").read_text()) == (1, "one\ntwo\nthree\n")
    assert ("cannot merge" in screen, screen.count("\nreplace or stop?")) == (True, 1)


@pytest.mark.parametrize("path", [".hg/hgrc", ".svn/a.txt", ".jj/a.txt", ".venv/a.txt", "tools/bin/a.txt"])
def test_other_tools_folders_are_closed(tmp_path, path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/pyvenv.cfg").touch()
    result = run(tmp_path, f'<file path="{path}">\nx\n</file>')
    assert (result.exit_code, "inside" in result.stderr, (tmp_path / path).exists()) == (1, True, False)
