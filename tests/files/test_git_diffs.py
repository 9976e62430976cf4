"""What the real Git prints gives exactly the files that Git had."""

import os
import subprocess

import pytest

import unfence

TWINS = b"def a():\n    return 1\n\n\ndef b():\n    return 1\n"
BEFORE = {
    "a/shop.py": TWINS,
    "gone.txt": b"\xef\xbb\xbfold\n",
    "my notes.txt": b"one\ntwo",
    "to_lf.txt": b"x\r\ny\r\n",
    "to_crlf.txt": b"x\ny\n",
    "windows.txt": b"\xef\xbb\xbfx\r\ny\r\n",
    "list.md": b"- a\n\n- b\n-- \n",
    "old name.txt": b"1\n2\n3\n4\n5\n6\n",
}
AFTER = {
    "a/shop.py": b"import os\n" + TWINS.replace(b"b():\n", b"b():\n    os.sync()\n") + b"X = 1\n",
    "a/new.txt": b"new\r\n",
    "b.txt": b"new\n",
    "empty.txt": b"",
    "설정.txt": b"new",
    "my notes.txt": b"one\ntwo\nthree",
    "to_lf.txt": b"x\ny\n",
    "to_crlf.txt": b"x\r\ny\r\n",
    "windows.txt": b"\xef\xbb\xbfz\r\ny\r\n",
    "list.md": b"- a\n\n",
    "b/new name.txt": b"1\n2\n3\n4\n5\n6\n7\n",
}


class Repository:
    def __init__(self, folder):
        self.folder = folder
        self.git("init")

    def git(self, *arguments):
        alone = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
        return subprocess.check_output(
            command, cwd=self.folder, env=alone, stderr=subprocess.DEVNULL
        ).decode()

    def commit(self, files):
        self.git("rm", "-r", "--ignore-unmatch", ".")
        for path, data in files.items():
            (self.folder / path).parent.mkdir(exist_ok=True)
            (self.folder / path).write_bytes(data)
        self.git("add", ".")
        self.git("commit", "-m", "Change things\n\n+1 for this\n-x is gone\n\nAlternatively, `a.py`:")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    repository = Repository(tmp_path_factory.mktemp("git"))
    for files in (BEFORE, AFTER, AFTER | {"a/shop.py": AFTER["a/shop.py"] + b"Y = 2\n"}):
        repository.commit(files)
    repository.git("tag", "last")
    repository.git("reset", "--hard", "HEAD~")
    return repository


def applied(reply, before):
    existing = {path: data.decode() for path, data in before.items()}
    after = existing | dict(unfence.parse(reply, unfence.Files(existing)))
    return {path: text.encode() for path, text in after.items() if text is not None}


@pytest.mark.parametrize("form", ["{}", "Here it is:\n\n```diff\n{}```\n"])
@pytest.mark.parametrize(
    "command",
    [
        "diff HEAD~",
        "diff -U0 HEAD~",
        "diff --no-prefix HEAD~",
        "diff --src-prefix=old/ --dst-prefix=new/ HEAD~",
        "diff --full-index --function-context HEAD~",
        "-c diff.mnemonicPrefix=true diff HEAD~",
        "-c diff.mnemonicPrefix=true diff --cached HEAD~",
        "format-patch --stdout -1",
        "format-patch --stdout -U0 -1",
        "show",
        "show --stat --patch",
    ],
)
def test_each_form_of_a_commit(repository, command, form):
    assert applied(form.format(repository.git(*command.split())), BEFORE) == AFTER


def test_a_series_of_commits(repository):
    after = applied(repository.git("format-patch", "--stdout", "-U0", "-2", "last"), BEFORE)
    assert after == AFTER | {"a/shop.py": AFTER["a/shop.py"] + b"Y = 2\n"}


@pytest.mark.parametrize("of_the_diff", ["\n", "\r\n"])
@pytest.mark.parametrize("of_the_file", [b"\n", b"\r\n"])
def test_line_ends_that_changed_on_the_way(repository, of_the_diff, of_the_file):
    diff = repository.git("diff", "-U0", "HEAD~", "--", "a/shop.py").replace("\n", of_the_diff)
    after = applied(diff, {"a/shop.py": TWINS.replace(b"\n", of_the_file)})
    assert after == {"a/shop.py": AFTER["a/shop.py"].replace(b"\n", of_the_file)}


def test_numbers_alone_do_not_count_for_a_file_that_has_changed(repository):
    diff = repository.git("diff", "-U0", "HEAD~", "--", "a/shop.py")
    result = unfence.try_parse(diff, unfence.Files({"a/shop.py": "import sys\n" + TWINS.decode()}))
    assert "no old text" in result.error.feedback


def test_a_patch_for_a_file_that_has_changed_goes_by_its_text(repository):
    patch = repository.git("format-patch", "--stdout", "-1", "last")
    after = applied(patch, {"a/shop.py": b"import sys\n" + AFTER["a/shop.py"]})
    assert after == {"a/shop.py": b"import sys\n" + AFTER["a/shop.py"] + b"Y = 2\n"}


def test_line_ends_change_without_a_checksum():
    assert applied("--- a.txt\n+++ a.txt\n@@ -1 +1 @@\n-x\r\n+x\n", {"a.txt": b"x\r\n"}) == {"a.txt": b"x\n"}
