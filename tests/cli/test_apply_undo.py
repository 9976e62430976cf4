import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import unfence
from unfence.cli import main

REPLY = """\
*** Begin Patch
*** Update File: run.sh
-echo a
+echo b
*** Add File: deep/er/new.txt
+new
*** Delete File: old.txt
*** Update File: 메모.txt
*** Move to: notes.txt
*** End Patch
"""
OTHER = "other.txt\n```\nx\n```\n"
# The command, which sends itself SIGKILL after its Nth rename.
KILLED = """
import os, signal, sys
from unfence.cli import main
real, left = os.replace, [int(sys.argv.pop(1))]
def replace(*paths):
    real(*paths)
    left[0] -= 1
    if not left[0]:
        os.kill(os.getpid(), signal.SIGKILL)
os.replace = replace
main()
"""


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    for name, data, mode in [
        ("run.sh", b"\xef\xbb\xbfecho a\r\n", 0o750),
        ("old.txt", b"old", 0o600),
        ("메모.txt", "메모\n".encode(), 0o644),
    ]:
        Path(name).write_bytes(data)
        Path(name).chmod(mode)
    return tmp_path / "state" / "unfence" / "undo"


def contents():
    return {
        str(path): (path.is_file() and path.read_bytes(), path.stat().st_mode) for path in Path().rglob("*")
    }


def apply(reply=REPLY, to="."):
    return CliRunner().invoke(main, ["apply", "--to", to], input=reply, catch_exceptions=False)


def undo(*options):
    return CliRunner().invoke(main, ["apply", "--undo", *options], catch_exceptions=False)


def kill(renames, *options):
    command = [sys.executable, "-c", KILLED, str(renames), "apply", "--to", ".", *options]
    assert subprocess.run(command, input=REPLY.encode()).returncode == -signal.SIGKILL


def test_undo_restores_bytes_modes_and_folders_once():
    before = contents()
    assert apply().exit_code == 0
    done = undo()
    assert (done.exit_code, contents(), "-echo b" in done.stdout.replace("\ufeff", "")) == (0, before, True)
    again = undo()
    assert (again.exit_code, "no apply to undo" in again.stderr, contents()) == (2, True, before)


def test_only_the_last_apply_that_changed_something_is_undone():
    apply()
    between = contents()
    assert [apply(reply).exit_code for reply in (OTHER, OTHER, REPLY)] == [0, 0, 1]
    assert (undo().exit_code, contents()) == (0, between)


def test_each_folder_has_its_own_last_apply():
    before = contents()
    apply(OTHER, to="../a/new")
    apply()
    assert (undo("--to", "../a/new").exit_code, Path("../a").exists()) == (0, False)
    assert (undo().exit_code, contents()) == (0, before)


@pytest.mark.parametrize("path", ["run.sh", "deep/er/new.txt", "old.txt"])
def test_nothing_is_undone_if_a_file_has_changed_since(path):
    apply()
    Path(path).write_text("work of mine")
    before, done = contents(), undo()
    assert (done.exit_code, contents(), path in done.stderr) == (2, before, True)


def test_a_new_folder_stays_if_it_has_gained_a_file():
    apply()
    Path("deep/mine.txt").write_text("mine")
    assert (undo().exit_code, os.listdir("deep")) == (0, ["mine.txt"])


@pytest.mark.parametrize("renames", [1, 3])
def test_the_next_apply_rolls_back_a_killed_one(renames):
    before = contents()
    kill(renames)
    assert (contents() == before) == (renames == 1)
    assert (
        "rolled back"
        in subprocess.run(
            [sys.executable, "-m", "unfence", "apply", "--to", "."],
            input=OTHER,
            capture_output=True,
            text=True,
        ).stderr
    )
    Path("other.txt").unlink()
    assert contents() == before


@pytest.mark.filterwarnings("ignore:an apply in")
def test_undo_after_a_kill_takes_back_no_more_than_that_and_spares_newer_work():
    apply(OTHER)
    before = contents()
    kill(3)
    Path("run.sh").write_text("work of mine")
    assert (undo().exit_code, contents()) == (0, before | {"run.sh": (b"work of mine", 0o100750)})


@pytest.mark.filterwarnings("ignore:an apply in")
def test_a_killed_undo_is_finished_by_an_apply_in_a_folder_inside():
    before = contents()
    apply()
    kill(2, "--undo")
    assert apply("Hello.", to="deep").exit_code == 1
    assert contents() == before


@pytest.mark.filterwarnings("ignore:an apply in")
def test_a_dry_run_does_not_read_the_half_that_a_killed_apply_left():
    before = contents()
    kill(3)
    done = CliRunner().invoke(main, ["apply", "--to", ".", "--dry-run"], input=REPLY)
    assert (done.exit_code, contents()) == (0, before)


def test_applies_at_once_lose_no_edit():
    Path("a.txt").write_text("one\ntwo\nthree\n")
    # Each waits before a rename, so that without a lock all would have read the same text.
    slow = "import os, time; from unfence.cli import main; real = os.replace\n"
    slow += "os.replace = lambda *paths: time.sleep(0.3) or real(*paths); print(flush=True); main()"
    command, pipe = [sys.executable, "-c", slow, "apply", "--to", "."], subprocess.PIPE
    running = {
        word: subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        for word in ("one", "two", "three")
    }
    for word, process in running.items():
        process.stdout.readline()
        process.stdin.write(f"a.txt\n<<<<<<< SEARCH\n{word}\n=======\n{word.upper()}\n>>>>>>> REPLACE\n")
    for process in running.values():
        process.stdin.close()
    for process in running.values():
        with process:
            assert process.wait() == 0
    assert Path("a.txt").read_text() == "ONE\nTWO\nTHREE\n"


def test_the_copies_are_private_and_bounded(state):
    apply()
    [first] = state.glob("*.done")
    assert (state.stat().st_mode & 0o777, first.stat().st_mode & 0o777) == (0o700, 0o600)
    os.utime(first, (0, 0))
    apply(OTHER, to="0")
    assert not first.exists()
    changes = unfence.parse(OTHER, unfence.Files())
    for number in range(1, 55):
        changes.write(str(number))
    assert (len(list(state.glob("*.done"))), undo("--to", "54").exit_code) == (50, 0)


def test_a_scratch_folder_needs_no_record(state):
    unfence.parse(OTHER, unfence.Files()).write(".", undoable=False)
    assert (Path("other.txt").exists(), state.exists()) == (True, False)


def test_with_no_state_folder_changes_are_written_with_a_warning(monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", os.path.abspath("old.txt"))
    with pytest.warns(UserWarning, match="nothing can be undone"):
        unfence.parse(OTHER, unfence.Files()).write(".")
    assert Path("other.txt").exists()


@pytest.mark.parametrize(("text", "cause"), [("{", "damaged"), ('{"version": 2}', "upgrade")])
def test_a_record_that_cannot_be_read_changes_nothing(state, text, cause):
    apply()
    next(state.glob("*.done")).write_text(text)
    before, done = contents(), undo()
    assert (done.exit_code, cause in done.stderr, contents()) == (2, True, before)


def test_a_released_record_is_still_undone(state):
    """`record_1.json` was written by release 0.3.0, and is never written again."""
    before = contents()
    apply()
    record = json.loads((Path(__file__).parents[1] / "files/disk/record_1.json").read_bytes())
    next(state.glob("*.done")).write_text(json.dumps(record | {"folder": os.getcwd()}))
    assert (undo().exit_code, contents()) == (0, before)
