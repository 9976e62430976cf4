import errno
import os
import resource
import signal
import subprocess

import pytest

import unfence
from unfence import Files

REPLY = """\
*** Begin Patch
*** Update File: run.sh
-echo a
+echo b
*** Add File: deep/er/new.txt
+new
*** Delete File: old.txt
*** End Patch
"""


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "run.sh").write_bytes(b"\xef\xbb\xbfecho a\r\n")
    (folder / "run.sh").chmod(0o750)
    (folder / "old.txt").write_text("old")
    return folder


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): (path.is_file() and path.read_bytes(), path.stat().st_mode)
        for path in folder.rglob("*")
    }


def test_write_keeps_line_ends_bom_and_mode(project):
    unfence.parse(REPLY, Files.at(project)).write(project)
    after = contents(project)
    assert after.keys() == {"run.sh", "deep", "deep/er", "deep/er/new.txt"}
    assert after["run.sh"] == (b"\xef\xbb\xbfecho b\r\n", 0o100750)
    assert after["deep/er/new.txt"][0] == b"new\n"


def test_a_read_only_file_is_not_replaced(project):
    (project / "run.sh").chmod(0o444)
    before = contents(project)
    with pytest.raises(unfence.TargetError, match="read-only"):
        unfence.parse(REPLY, Files.at(project)).write(project)
    assert contents(project) == before


def test_a_moved_file_keeps_its_mode(project):
    reply = "*** Begin Patch\n*** Update File: run.sh\n*** Move to: bin/run.sh\n*** End Patch"
    before = contents(project)["run.sh"]
    unfence.parse(reply, Files.at(project)).write(project)
    assert (contents(project)["bin/run.sh"], (project / "run.sh").exists()) == (before, False)


def test_git_takes_the_diff(project):
    changes = unfence.parse(REPLY + "a b/빈.txt\n" + '<file path="a b/빈.txt"></file>', Files.at(project))
    subprocess.run(["git", "apply", "-"], input=changes.diff().encode(), cwd=project, check=True)
    assert {path: Files.at(project).existing.get(path) for path in changes} == changes


def test_one_target_reads_the_folder_afresh(project):
    files = Files.at(project)
    unfence.parse(REPLY, files).write(project)
    assert "not in the file" in str(unfence.try_parse(REPLY, files).error)


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.EIO, "broken")])
@pytest.mark.parametrize(
    ("function", "call"),
    [("chmod", 1), ("replace", 1), ("replace", 2), ("unlink", 1)],
)
def test_a_failure_at_any_point_changes_nothing(project, monkeypatch, function, call, failure):
    changes, before, calls = unfence.parse(REPLY, Files.at(project)), contents(project), []
    real = getattr(os, function)

    def fails_after_the_deed(path, *arguments, **options):
        real(path, *arguments, **options)
        if str(path).startswith(str(project)):
            calls.append(path)
            if len(calls) == call:
                raise failure

    monkeypatch.setattr(os, function, fails_after_the_deed)
    with pytest.raises(type(failure)):
        changes.write(project)
    assert contents(project) == before


def test_no_room_for_a_file_changes_nothing(project):
    changes = unfence.parse(REPLY.replace("+new", "+" + "x" * 10_000), Files.at(project))
    before, limits = contents(project), resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            changes.write(project)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert contents(project) == before


def test_a_file_that_has_changed_or_was_not_read_is_not_overwritten(project):
    changes = unfence.parse(REPLY, Files.at(project))
    (project / "old.txt").write_text("work of mine")
    before = contents(project)
    with pytest.raises(unfence.TargetError, match=r"old\.txt has changed"):
        changes.write(project)
    with pytest.raises(unfence.TargetError, match="was not read"):
        unfence.parse("old.txt\n```\nx\n```", Files()).write(project)
    assert contents(project) == before


@pytest.mark.parametrize("path", ["out/a.txt", "dangling.txt", "hooks/a.txt"])
def test_a_link_does_not_lead_out(project, tmp_path, path):
    (project / ".git").mkdir()
    (project / "out").symlink_to(tmp_path)
    (project / "hooks").symlink_to(project / ".git")
    (project / "dangling.txt").symlink_to(tmp_path / "a.txt")
    reply = f"{path}\n```\nx\n```"
    assert unfence.try_parse(reply, Files.at(project)).error.kind == "invalid"
    with pytest.raises(unfence.ReplyError, match="by a link"):
        unfence.parse(reply, Files()).write(project)
    assert not list(tmp_path.glob("a.txt")) + list((project / ".git").iterdir())


def test_a_link_inside_the_folder_stays_a_link(project):
    (project / "link.txt").symlink_to("old.txt")
    unfence.parse("link.txt\n```\nold\nnew\n```", Files.at(project)).write(project)
    assert ((project / "link.txt").is_symlink(), (project / "old.txt").read_text()) == (True, "old\nnew\n")


@pytest.mark.parametrize("data", [b"caf\xe9", "a".encode("utf-16"), b"\0\1"])
def test_a_file_that_is_not_text(project, data):
    (project / "old.txt").write_bytes(data)
    assert "not UTF-8" in str(unfence.try_parse("old.txt\n```\nx\n```", Files.at(project)).error)


def test_a_file_with_old_mac_line_ends(project):
    (project / "run.sh").write_bytes(b"echo a\recho c\r")
    assert "CR alone" in str(unfence.try_parse(REPLY, Files.at(project)).error)


@pytest.mark.parametrize("path", ["folder.d", "old.txt/a.txt"])
def test_a_folder_is_no_file(project, path):
    (project / "folder.d").mkdir()
    assert unfence.try_parse(f"{path}\n```\nx\n```", Files.at(project)).error.kind == "invalid"


@pytest.mark.parametrize(
    "path",
    [
        ".hg/hgrc",
        "lib/.SVN/entries",
        ".jj/repo/config.toml",
        ".venv/bin/activate",
        "py/lib/a.pth",
        "bare/hooks/a.sh",
    ],
)
def test_other_tools_folders_are_closed(project, path):
    for mark in ("py/pyvenv.cfg", "bare/HEAD", "bare/objects/a", "bare/refs/a"):
        (project / mark).parent.mkdir(parents=True, exist_ok=True)
        (project / mark).touch()
    error = unfence.try_parse(f'<file path="{path}">\nx = 1\n</file>', Files.at(project)).error
    assert (error.kind, "is inside" in str(error)) == ("invalid", True)
    assert sorted(Files.at(project).existing) == ["old.txt", "run.sh"]


def test_a_folder_that_is_only_named_like_an_environment_is_open(project):
    assert list(unfence.parse("env/a.py\n```python\nx = 1\n```", Files.at(project))) == ["env/a.py"]
