import os
import subprocess
from pathlib import Path

import pytest
from audit_support import answer, obliging, write

from unfence import UnfenceError
from unfence.audit import audit_paths


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def audited(*paths, **options):
    return set(audit_paths(paths, obliging, **options).audited)


@pytest.fixture
def checkout(tmp_path):
    names = ("src/a.py", "src/gone.py", "src/é [1].py", "top.py", "secret.env", "build/out.js")
    write(tmp_path, dict.fromkeys(names, "x = 1") | {".gitignore": "*.env\nbuild/\n"})
    git("init")
    git("add", ".")
    git("commit", "-m", "start")


def test_ignore_rules_hold_but_for_a_named_file(checkout, tmp_path):
    write(tmp_path, {"src/new.py": "x = 1"})
    os.remove("src/gone.py")
    assert audited(".") == {".gitignore", "top.py", "src/a.py", "src/new.py", "src/é [1].py"}
    assert audited("secret.env") == {"secret.env"}


def test_diff_takes_changed_and_new_files(checkout, tmp_path):
    write(tmp_path, dict.fromkeys(("src/é [1].py", "src/new.py", "top.py", "secret.env"), "x = 2"))
    os.remove("src/gone.py")
    assert audited("src", diff="HEAD") == {"src/é [1].py", "src/new.py"}
    assert audited("src/a.py", "top.py", "src/é [1].py", diff="HEAD") == {"top.py", "src/é [1].py"}


@pytest.mark.parametrize(
    ("ref", "message"),
    [("HEAD", "nothing to audit"), ("nowhere", "nowhere"), ("--output=made", "git cannot")],
)
def test_a_diff_with_no_files_is_an_error(checkout, ref, message):
    with pytest.raises(UnfenceError, match=message):
        audited(".", diff=ref)
    assert not Path("made").exists()


def test_a_checkout_inside_another_is_read_by_its_own_rules(checkout, tmp_path):
    write(tmp_path, {"lib/inner/a.c": "int x;", "lib/inner/a.o": "x", "lib/inner/.gitignore": "*.o"})
    git("init", "lib/inner")
    assert audited("lib") == {"lib/inner/a.c", "lib/inner/.gitignore"}


def test_skipped_files_are_named(tmp_path):
    write(tmp_path, {"a.py": b"caf\xe9 = 1", "b.png": b"\x89PNG\0", "c.js": "x" * 101, "d.py": "\n"})
    os.symlink("a.py", "e.py")
    os.symlink(".", "f")
    os.mkfifo("g")
    report = audit_paths([".", "a.py"], obliging, max_file_size=100)
    assert report.audited == ("a.py",)
    assert {file.file: file.reason for file in report.skipped} == {
        "b.png": "binary",
        "d.py": "empty",
        "e.py": "symbolic link",
        "f": "symbolic link",
        "g": "not a regular file",
    }
    assert [(gap.file, "too large" in gap.reason) for gap in report.unaudited] == [("c.js", True)]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_code_in_a_wide_encoding_is_unaudited(tmp_path, encoding):
    write(tmp_path, {"a.py": "x = 1", "b.ps1": "\ufeffInvoke-Expression $x".encode(encoding)})
    (gap,) = audit_paths(".", obliging).unaudited
    assert (gap.file, "save it as UTF-8" in gap.reason) == ("b.ps1", True)


def test_a_stray_nul_does_not_hide_code(tmp_path):
    write(tmp_path, {"a.js": "// \0\n" + "eval(input);\n" * 10, "b.zip": b"\0" + b"PK\xff" * 99})
    assert audited(".") == {"a.js"}


def test_a_named_folder_that_git_ignores_is_counted(checkout):
    report = audit_paths(["top.py", "build"], obliging)
    assert [(file.file, file.reason) for file in report.skipped] == [("build", "ignored by git")]


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read everything")
def test_what_cannot_be_read_is_unaudited(tmp_path):
    write(tmp_path, {"a.py": "x = 1", "locked/b.py": "x = 1"})
    for name in ("a.py", "locked"):
        os.chmod(name, 0)
    report = audit_paths(".", obliging)
    os.chmod("locked", 0o700)
    assert [gap.file for gap in report.unaudited] == ["a.py", "locked"]


@pytest.mark.parametrize("files", [{}, {"a.bin": b"\0"}])
def test_nothing_to_audit_is_an_error(tmp_path, files):
    write(tmp_path, files)
    with pytest.raises(UnfenceError, match="nothing to audit"):
        audited(".")


def test_bom_and_line_ends_do_not_change_the_prompt(tmp_path):
    prompts = set()
    for content in (b"a\nb\n", b"\xef\xbb\xbfa\r\nb\r\n", b"a\rb"):
        write(tmp_path, {"a.py": content})
        audit_paths(".", lambda messages: prompts.add(str(messages)) or answer())
    assert len(prompts) == 1


LEFT_OUT = {
    ".env": "secrets",
    "deploy/.env.production": "secrets",
    "deploy/.env-staging": "secrets",
    "deploy/id_ed25519": "secrets",
    "deploy/site.crt": "secrets",
    "deploy/server": "secrets",
    "deploy/cloud.json": "secrets",
    "web/node_modules/left/index.js": "vendored",
    "web/node_modules/left/package.json": "vendored",
    "web/app.min.js": "minified",
    "web/packed.js": "minified",
    "web/package-lock.json": "lock file",
    "uv.lock": "lock file",
}


@pytest.fixture
def cluttered(tmp_path):
    key = "-----BEGIN " + "PRIVATE KEY-----"
    by_text = {
        "deploy/server": f"{key}\nHIDDEN\n",
        "deploy/site.crt": f"-----BEGIN CERTIFICATE-----\nAA\n-----END CERTIFICATE-----\n{key}\nHIDDEN\n",
        "deploy/cloud.json": f'{{"type": "service_account", "private_key": "{key}HIDDEN"}}',
        "web/packed.js": "HIDDEN();" * 1000,
        "web/node_modules/left/package.json": "{}",
    }
    write(tmp_path, dict.fromkeys(LEFT_OUT, "HIDDEN=1") | by_text | {"a.py": f'KEY = """{key}"""'})


def test_secrets_and_other_peoples_code_are_counted_and_never_sent(cluttered):
    sent = []
    report = audit_paths(".", lambda messages: sent.append(messages) or obliging(messages))
    assert {file.file: file.reason for file in report.skipped} == LEFT_OUT
    assert report.audited == ("a.py",)
    assert "HIDDEN" not in str(sent)


def test_what_is_named_is_audited(cluttered):
    named = [".env", "deploy/server", "web/node_modules"]
    for paths in ([".", *named], [*named, "."]):
        assert audited(*paths) == {"a.py", *named[:2], *(name for name in LEFT_OUT if "left/" in name)}


def test_patterns_exclude_as_gitignore_does(tmp_path):
    write(tmp_path, dict.fromkeys(("a.py", "a.md", "docs/b.py", "src/docs/c.py", "src/keep.md"), "x = 1"))
    assert audited(".", exclude=["*.md", "!keep.md", "/docs"]) == {"a.py", "src/docs/c.py", "src/keep.md"}
    assert audited(".", exclude=["*.md", "./docs"]) == {"a.py", "src/docs/c.py"}


@pytest.mark.parametrize("pattern", ["docs\\", "[z-a]"])
def test_a_bad_pattern_is_named_as_the_cause(pattern):
    with pytest.raises(UnfenceError, match="pattern to exclude"):
        audited(".", exclude=[pattern])


def test_a_large_binary_file_is_only_skipped(tmp_path):
    write(tmp_path, {"a.py": "x = 1", "b.png": b"\x89PNG" + b"\0" * 200})
    assert audit_paths(".", obliging, max_file_size=100).complete


def test_diff_leaves_out_what_changed_on_the_base_since(checkout, tmp_path):
    commit = ("-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-am", "change")
    git("checkout", "-b", "base")
    write(tmp_path, {"top.py": "x = 3"})
    git(*commit)
    git("checkout", "-b", "feature", "HEAD~")
    write(tmp_path, {"src/a.py": "x = 4"})
    git(*commit)
    assert audited(".", diff="base") == {"src/a.py"}
