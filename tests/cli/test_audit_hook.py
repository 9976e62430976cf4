"""The hook of this repository, run by the real pre-commit."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from audit_support import answer, finding, obliging, write
from loopback import Server, ollama
from ruamel.yaml import YAML

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
FLAWED = f"ANSWER {answer(finding())}\n"


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], capture_output=True, text=True).returncode


def pre_commit(*arguments):
    return subprocess.run([sys.executable, "-m", "pre_commit", *arguments], capture_output=True).returncode


@pytest.fixture
def sent(tmp_path, monkeypatch):
    """Gives the names of the files that the model has got since the last call."""
    (tmp_path / "code").mkdir()
    monkeypatch.chdir(tmp_path / "code")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    git("init")

    def names():
        asked = [re.match("Audit '(.*)'", body["messages"][1]["content"])[1] for body in server.bodies]
        since, names.seen = asked[getattr(names, "seen", 0) :], len(asked)
        return sorted(since)

    with Server(lambda body: ollama(obliging(body["messages"]))) as server:
        [hook] = YAML(typ="safe").load(MANIFEST)
        # This installation, and not a new one from the network.
        hook |= {"language": "system", "args": ["-m", "ollama/m", "--base-url", server.url, "--no-cache"]}
        config = {"exclude": "^[.](git|pre)", "repos": [{"repo": "local", "hooks": [hook]}]}
        Path(".pre-commit-config.yaml").write_text(json.dumps(config))
        yield names


def test_the_manifest_is_valid(tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path))
    assert pre_commit("validate-manifest", str(MANIFEST)) == 0


def test_a_first_commit_is_audited_as_it_is_staged(sent):
    hidden = ("service-account.json", "vendor/modules.txt", "vendor/a/a.go", "logo.svg")
    write(Path(), {"a.py": FLAWED, "b c.py": "x = 1\n"} | dict.fromkeys(hidden, "x"))
    git("add", ".")
    write(Path(), {"untracked.py": FLAWED})
    pre_commit("install")
    assert (git("commit", "-m", "first"), sent()) == (1, ["a.py", "b c.py"])
    write(Path(), {"a.py": "x = 2\n"})
    git("add", "a.py")
    assert (git("commit", "-m", "first"), sent()) == (0, ["a.py", "b c.py"])


def test_all_files_and_a_range_of_commits_are_audited(sent):
    for name, text in (("old.py", "x = 1\n"), ("new.py", FLAWED)):
        write(Path(), {name: text})
        git("add", ".")
        git("commit", "-m", name)
    assert (pre_commit("run", "--all-files"), sent()) == (1, ["new.py", "old.py"])
    assert (pre_commit("run", "--from-ref", "HEAD~", "--to-ref", "HEAD"), sent()) == (1, ["new.py"])


def test_a_new_submodule_and_a_file_of_secrets_pass_with_no_call(sent):
    write(Path(), {"../library/a.py": FLAWED, ".env": "KEY=1\n"})
    for step in (["init"], ["add", "."], ["commit", "-m", "start"]):
        git("-C", "../library", *step)
    assert git("-c", "protocol.file.allow=always", "submodule", "add", os.path.abspath("../library")) == 0
    git("add", ".")
    assert (pre_commit("run"), sent()) == (0, [])
