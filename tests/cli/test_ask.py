import json

import pytest
from click.testing import CliRunner
from loopback import Server, closed_port, ollama

from unfence.cli import main

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))

    def ask(replies, *arguments, piped=None, prompt="Count."):
        with Server(*map(ollama, replies)) as server:
            line = ["ask", prompt, "--model", "ollama/tiny", "--base-url", server.url, *arguments]
            return CliRunner().invoke(main, line, input=piped, catch_exceptions=False), server.bodies

    return ask


def test_the_result_alone_goes_to_stdout(ask):
    result, _ = ask(['{"n": "\x1b[2J"}', '{"n": 2}'], "--schema", "schema.json", "-v")
    assert (result.exit_code, json.loads(result.stdout)) == (0, {"n": 2})
    assert "attempt 1 failed, asking again: invalid: n" in result.stderr
    assert "attempt 2: mode schema, 11 tokens in, 7 out" in result.stderr
    assert "\x1b" not in result.stderr


@pytest.mark.parametrize("piped", [b"  a\nb\n", b"\xef\xbb\xbf  a\r\nb\r\n"])
def test_piped_input_is_appended(ask, piped):
    _, [body] = ask(["[1]"], "--shape", "none", "--system", "Be exact.", piped=piped)
    assert [message["content"] for message in body["messages"]] == ["Be exact.", "Count.\n\n  a\nb"]


def test_options_and_images_go_through(ask, tmp_path):
    (tmp_path / "a.gif").write_bytes(b"GIF89a")
    flags = "--option seed=3 --option keep_alive=1h --temperature 0.2 --max-tokens 9 --image a.gif"
    _, [body] = ask(["[1]"], *flags.split())
    assert body["options"] == {"num_predict": 9, "repeat_penalty": 1.0, "temperature": 0.2, "seed": 3}
    assert body["keep_alive"] == "1h"
    assert body["messages"][-1]["images"] == ["R0lGODlh"]


def test_code_is_printed_as_it_is(ask):
    result, _ = ask(["Here:\n```python\nx = 1\n```"], "--code", "python")
    assert result.stdout == "x = 1\n"


def test_no_valid_answer(ask):
    result, bodies = ask(["No."], "--attempts", "2")
    assert (result.exit_code, result.stdout, len(bodies)) == (1, "", 2)
    assert "no valid answer in 2 attempts" in result.stderr


def test_a_failed_back_end(ask):
    result, _ = ask(["[1]"], "--base-url", f"127.0.0.1:{closed_port()}")
    assert (result.exit_code, "ollama serve" in result.stderr) == (3, True)


@pytest.mark.parametrize(
    "arguments",
    [
        "--model tiny",
        "--timeout 0",
        "--model openai/m --base-url http://127.0.0.1:port",
        "--option seed",
        "--option stream=true",
        "--image schema.json",
        "--log a --no-log",
    ],
)
def test_wrong_use(ask, arguments):
    result, bodies = ask(["[1]"], *arguments.split())
    assert (result.exit_code, bodies) == (2, [])


@pytest.mark.parametrize(
    ("arguments", "written"), [([], ["log.db"]), (["--log", "mine.db"], ["mine.db"]), (["--no-log"], [])]
)
def test_it_logs_by_default(ask, tmp_path, arguments, written):
    ask(["[1]"], *arguments)
    assert [path.name for path in tmp_path.rglob("*.db")] == written
