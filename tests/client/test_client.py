import asyncio
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from unittest.mock import AsyncMock, MagicMock, Mock

import pytest

import unfence
from unfence import AsyncClient, BackendError, Client, Image
from unfence.backends import Reply, Usage
from unfence.testing import Scripted


def plain(messages):
    return "[1]"


def in_pieces(messages):
    yield from ["[", None, "1]"]


async def awaited(messages):
    return "[1]"


async def awaited_in_pieces(messages):
    yield "[1"
    yield "]"


class Own:
    def send(self, request):
        assert request.schema == {"items": {"type": "integer"}, "type": "array"}
        return Reply("[1", "stop")


class OwnAsync:
    async def send(self, request):
        return Reply("[1]")


SYNC = [plain, in_pieces, Own()]
ASYNC = [awaited, awaited_in_pieces, OwnAsync(), lambda messages: awaited(messages)]


@pytest.mark.parametrize("model", SYNC)
def test_sync_models(model):
    assert unfence.ask(model, "Count.", list[int]) == [1]


@pytest.mark.parametrize("model", SYNC + ASYNC)
def test_the_async_client_takes_any_model(model):
    assert asyncio.run(AsyncClient(model).ask("Count.", list[int])) == [1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("model", "options"),
    [
        *((model, {}) for model in ASYNC),
        (plain, {"check": awaited}),
        (plain, {"check": lambda value: awaited(value)}),
        (plain, {"on_attempt": awaited}),
    ],
)
def test_nothing_async_gets_past_the_sync_client(model, options):
    with pytest.raises(TypeError, match="use AsyncClient"):
        unfence.ask(model, "Count.", list[int], **options)


def test_async_hooks_are_awaited():
    seen = []

    async def check(numbers):
        await asyncio.sleep(0)
        if numbers == [1]:
            raise ValueError("more")
        return numbers != [2]

    async def on_attempt(attempt):
        seen.append(attempt.error and attempt.error.kind)

    client = AsyncClient(Scripted("[1]", "[2]", "[3]"), check=check, on_attempt=on_attempt)
    assert (asyncio.run(client.ask("Count.", list[int])), seen) == ([3], ["check", "check", None])


def test_a_sync_model_does_not_hold_up_the_event_loop():
    both = threading.Barrier(2, timeout=10)

    async def main():
        client = AsyncClient(lambda messages: f"[{both.wait()}]")
        return await asyncio.gather(client.ask("a"), client.ask("b"))

    assert sorted(asyncio.run(main())) == [[0], [1]]


def test_a_model_that_runs_out_of_replies_does_not_hang():
    with pytest.raises(RuntimeError, match="StopIteration"):
        asyncio.run(AsyncClient(lambda messages: next(iter([]))).ask("a"))


def test_a_function_is_told_the_shape_whatever_the_mode():
    target = {"properties": {"surname": {"type": "string"}}}
    done = Client(lambda messages: '{"surname": "King"}', mode="schema").run("Who?", target)
    assert (done.attempts[0].mode, "surname" in str(done.attempts[0].messages)) == ("text", True)


def test_a_function_may_change_its_messages():
    lengths = []

    def meddling(messages):
        lengths.append(len(messages))
        messages[0]["content"] = "changed"
        messages.append({"role": "assistant", "content": "mine"})
        return "[1]" if lengths[1:] else "no"

    done = Client(meddling, shape="none").run("Count.")
    assert (lengths, done.messages[0]["content"]) == ([1, 3], "Count.")


@pytest.mark.parametrize(
    ("model", "raised", "words"),
    [
        ("llama3", ValueError, "ollama/NAME"),
        ("ollama/", ValueError, "ollama/NAME"),
        (object(), TypeError, "sdk_client="),
        (lambda messages: {"a": 1}, TypeError, "must give a str"),
    ],
)
def test_what_is_no_model(model, raised, words):
    with pytest.raises(raised, match=words):
        unfence.ask(model, "Count.")


def test_a_missing_sdk_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic", None)
    with pytest.raises(BackendError, match=r"the extra unfence\[anthropic\]"):
        Client("anthropic/claude")


def test_a_call_overrides_the_clients_options():
    client = Client(model := Scripted("[1]", "[1]"), max_tokens=10)
    client.ask("a", max_tokens=20)
    client.ask("a")
    assert [request.max_tokens for request in model.requests] == [20, 10]


def test_images(tmp_path):
    (path := tmp_path / "photo.png").write_bytes(b"\xff\xd8\xff...")
    assert (Image(path).media_type, Image(str(path))) == ("image/jpeg", Image(path.read_bytes()))
    with pytest.raises(ValueError, match="not a PNG"):
        Image(b"%PDF")


def logged(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("SELECT number, outcome, model, output_tokens, metadata FROM attempts").fetchall()


@pytest.mark.parametrize("asynchronous", [False, True])
def test_every_attempt_is_logged_and_so_is_a_failed_back_end(tmp_path, asynchronous):
    model = Scripted(Reply("no", "stop", Usage(1, 2)), BackendError("down"))
    client = (AsyncClient if asynchronous else Client)(model, log=tmp_path / "log.db", metadata={"job": 7})
    with pytest.raises(BackendError):
        asyncio.run(client.ask("a")) if asynchronous else client.ask("a")
    assert [(*row[:4], row[4].replace(" ", "")) for row in logged(tmp_path / "log.db")] == [
        (1, "no_answer", "scripted", 2, '{"job":7}'),
        (2, "backend", "scripted", None, '{"job":7}'),
    ]


def test_nothing_is_logged_unless_asked(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    unfence.ask(plain, "a")
    monkeypatch.setenv("UNFENCE_LOG", str(tmp_path / "log.db"))
    unfence.ask(plain, "a", log=False)
    assert not list(tmp_path.iterdir())
    unfence.ask(plain, "a")
    assert len(logged(tmp_path / "log.db")) == 1


def test_a_log_that_cannot_be_written_costs_no_value(tmp_path):
    with pytest.warns(UserWarning, match="log"):
        assert unfence.ask(plain, "a", log=tmp_path) == [1]


def test_a_function_loads_no_http_package():
    script = "import sys, unfence; unfence.ask(lambda m: '[1]', 'a'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"httpx2", "openai", "anthropic", "sqlite3"} & set(loaded)


@pytest.mark.parametrize("mock", [Mock, MagicMock])
def test_mocks_are_plain_functions(mock):
    model, check, watcher = mock(side_effect=["No.", "[1]"]), mock(return_value=None), mock()
    assert unfence.ask(model, "One?", list[int], check=check, on_attempt=watcher) == [1]
    assert (model.call_count, check.call_count, watcher.call_count) == (2, 1, 2)


def test_an_async_mock_is_an_async_function():
    assert asyncio.run(AsyncClient(AsyncMock(return_value="[1]")).ask("One?", list[int])) == [1]


def test_a_providers_dict_may_be_a_part_of_the_prompt():
    part = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
    model = Scripted("[1]")
    unfence.ask(model, ["Count.", part], shape="none")
    assert model.requests[0].messages == [
        {"role": "user", "content": [{"type": "text", "text": "Count."}, part]}
    ]


@pytest.mark.parametrize(
    "message",
    [
        {"role": "user", "text": "Count."},
        {"role": "user", "parts": ["Count."]},
        {"role": "user", "content": [{"type": "text", "content": "Count."}]},
    ],
)
def test_text_under_a_wrong_key_is_not_dropped(message):
    with pytest.raises(TypeError, match="; got "):
        unfence.ask(Scripted("[1]"), [message])


@pytest.mark.parametrize(
    ("name", "value"), [("log", True), ("check", "short"), ("on_attempt", []), ("options", "seed=1")]
)
def test_an_option_of_the_wrong_type_fails_before_any_call(name, value):
    with pytest.raises(TypeError, match=f"{name} must be"):
        Client(plain, **{name: value})


def test_nested_options_must_be_an_object():
    with pytest.raises(ValueError, match="'extra_body' holds further options"):
        Client(plain, options={"extra_body": 3})
