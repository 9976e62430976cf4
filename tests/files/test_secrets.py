import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from log_support import as_json, sql
from loopback import Server, ollama

import unfence
from unfence import AttemptsExhausted, BackendError, Files
from unfence.cli import main
from unfence.files.secrets import is_secret
from unfence.testing import Scripted

PROJECT = {
    ".env": "DB_HOST=db\nDB_PASSWORD=hunter2-hunter2\n",
    "settings.py": 'DEBUG = False\nTOKEN = "hunter2"\n\n\ndef hunter2_key():\n    return TOKEN\n',
    "config.yaml": "name: shop\npassword: hunter2\n",
    "notes.txt": "one\nhunter2\nthree\nfour\nfive\n",
    "call.py": 'connect(\n    "db",\n    "hunter2")\n',
    "shop.py": "def gross(net):\n    return net * 1.15\n",
}
KEY = "-----BEGIN " + "PRIVATE KEY-----"


def edit(path, old, new="x = 1"):
    return f"{path}\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


MISSES = {
    "nearest lines of secrets": edit(".env", "DB_HOST=db\nDB_PASSWORD=old"),
    "nearest lines": edit("settings.py", 'DEBUG = False\nTOKEN = "old"'),
    "lost lines": "notes.txt\n```\nfive\n```\n",
}
RIGHT = edit("shop.py", "    return net * 1.15", "    return net * 1.2")


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.db"


def stored(log):
    return str([sql(log, f"SELECT * FROM {table}") for table in ("attempts", "runs", "tags", "targets")])


@pytest.mark.parametrize(
    ("path", "text", "secret"),
    [
        ("deploy/.ENV.production", None, True),
        ("ci/service-account.json", None, True),
        ("home/.aws/config", None, True),
        ("server", f"\ufeff{KEY}\r\nAA", True),
        ("app.json", '{"web": {"client_id": "a", "client_secret": "abcdef"}}', True),
        ("db.yaml", "apiVersion: v1\nkind: Secret\ndata: {}", True),
        ("web.yaml", "apiVersion: v1\nkind: Service\n", False),
        ("schema.json", '{"properties": {"private_key": {"type": "string"}}}', False),
        ("secrets.py", f'KEY = """{KEY}"""', False),
        ("credentials/views.py", "", False),
    ],
)
def test_what_is_a_file_of_secrets(path, text, secret):
    assert is_secret(path, text) == secret


@pytest.mark.parametrize("miss", MISSES.values(), ids=MISSES)
def test_neither_the_model_nor_the_log_learns_a_line_from_feedback(miss, log):
    model = Scripted([miss] * 3, RIGHT)
    assert list(unfence.ask(model, "Change it.", Files(PROJECT), attempts=4, log=log)) == ["shop.py"]
    assert "hunter2" not in str(model.requests) + stored(log)


def test_feedback_quotes_the_lines_that_the_prompt_holds():
    model = Scripted(edit("shop.py", "    return net * 1.5"), RIGHT)
    unfence.ask(model, f"Raise the rate.\n\nshop.py\n{PROJECT['shop.py']}", Files(PROJECT))
    assert "return net * 1.15" in model.requests[1].messages[-1]["content"]


def test_an_error_names_the_keys_of_a_file_of_secrets_and_no_value():
    errors = [
        unfence.try_parse(reply, Files(PROJECT)).error
        for reply in (MISSES["nearest lines of secrets"], ".env\n```\nA=1\n```")
    ]
    assert "hunter2" not in str([(error.feedback, error.to_dict()) for error in errors])
    assert "DB_PASSWORD" in str(errors[1])


@pytest.mark.parametrize(
    ("prompt", "reply", "existing"),
    [
        ("Move it.", edit(".env", "DB_HOST=db", "DB_HOST=db2"), PROJECT),
        ("Move it.", edit("", "DB_HOST=db", "DB_HOST=db2"), PROJECT),
        ("Use hunter2.", "prod.env\n```\nA=hunter2\n```", {}),
        ("Use hunter2.", "--- a/.env\n+++ b/.env\n@@\n-A=1\n+A=hunter2\n", {}),
        ("Make a key.", f'<file path="server">\n{KEY}\nhunter2\n</file>', {}),
        (f"My settings:\n{PROJECT['.env']}", RIGHT, PROJECT),
        (f"My settings:\n{PROJECT['.env']}", BackendError("gone"), PROJECT),
    ],
    ids=["edited", "not named", "new", "refused", "known by its text", "in the prompt", "no reply"],
)
def test_the_log_keeps_no_text_of_a_file_of_secrets(prompt, reply, existing, log):
    try:
        unfence.ask(Scripted(reply), prompt, Files(existing), attempts=1, log=log)
    except (AttemptsExhausted, BackendError) as error:
        assert isinstance(reply, BackendError) or "@@" in reply, error
    assert "hunter2" not in stored(log)
    assert sql(log, "SELECT count(*) FROM attempts") == [(1,)]
    assert as_json(log, "replay")["differences"] == []


def test_the_log_keeps_code_that_only_reads_secrets(log):
    reply = 'load.py\n```python\nload_dotenv(".env")\n```'
    unfence.ask(Scripted(reply), "Load .env.", Files(PROJECT), log=log)
    assert sql(log, "SELECT reply FROM attempts") == [(reply,)]


@pytest.mark.parametrize(
    "command",
    [["ask", "Change it."], ["batch", "../rows.jsonl", "--prompt", "{task}", "-o", "-"]],
    ids=["ask", "batch"],
)
def test_the_commands_do_not_leak(command, log, tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    for path, text in PROJECT.items():
        Path(path).write_text(text)
    Path("../rows.jsonl").write_text(json.dumps({"task": "Change it."}))
    with Server(ollama(MISSES["nearest lines"]), ollama(MISSES["nearest lines of secrets"])) as server:
        options = ["--files", ".", "--model", "ollama/m", "--base-url", server.url, "--log", str(log)]
        done = CliRunner().invoke(main, [*command, *options], catch_exceptions=False)
    assert (len(server.bodies), "the old text is not in the file" in done.output) == (3, True)
    assert "hunter2" not in str(server.bodies) + stored(log) + done.stdout


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("db.yaml", "---\n# The shop's.\napiVersion: v1\nkind: Secret\ndata:\n  login: aHVudGVy\n"),
        ("db.yaml", "kind: Secret\napiVersion: v1\ndata:\n  login: aHVudGVy\n"),
        (".docker/config.json", '{\n  "auths": {\n    "hub": {"login": "aHVudGVy"}\n  }\n}\n'),
        ("auth.json", '{\n  "http-basic": {\n    "repo": {"login": "aHVudGVy"}\n  }\n}\n'),
    ],
)
def test_a_file_of_secrets_is_known_by_its_text(path, text):
    edit = f"{path}\n<<<<<<< SEARCH\nlogin = old\n=======\nlogin = new\n>>>>>>> REPLACE"
    feedback = unfence.try_parse(edit, unfence.Files({path: text})).error.feedback
    assert "[not shown]" in feedback
    assert "aHVudGVy" not in feedback
