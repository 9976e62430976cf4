import asyncio
import os
import stat
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from unfence import AsyncClient, AttemptsExhausted, Client, Done, Files, Reply, Tools
from unfence.backends import Usage
from unfence.client.cache import Cache
from unfence.reply.reply import NativeCall
from unfence.testing import Scripted


def run(folder, *replies, prompt="Count.", target=list[int], **options):
    """Fails unless exactly these replies are asked for."""
    model = Scripted(*replies)
    answered = Client(model, cache=folder).run(prompt, target, **options)
    assert len(model.requests) == len(replies)
    return answered


def test_the_valid_reply_is_kept_and_costs_nothing_again(tmp_path):
    first = run(tmp_path, "No idea.", Reply("[1, 2,]", "stop", Usage(9, 4)))
    again = run(tmp_path, attempts=1, timeout=5)
    assert (again.value, again.usage, again.cached, again.id) == ([1, 2], Usage(), True, first.id)
    assert not first.cached
    [done] = Client(Scripted(), cache=tmp_path).stream("Count.", list[int])
    assert isinstance(done, Done)


@pytest.mark.parametrize(
    "other",
    [
        {"prompt": "Count again."},
        {"target": list[float]},
        {"system": "Be brief."},
        {"temperature": 0.5},
        {"options": {"seed": 1}},
        {"cache": False},
    ],
)
def test_anything_else_that_is_sent_is_another_question(tmp_path, other):
    run(tmp_path, "[1]")
    assert run(tmp_path, "[2]", **other).value == [2]


def test_two_functions_of_one_name_are_two_models(tmp_path):
    def saying(text):
        return lambda messages: text

    models = [saying("1"), saying("2"), lambda messages: "3", lambda messages: "4"]
    models += [lambda messages: str(5), lambda messages: str(6)]
    assert [Client(model, cache=tmp_path).ask("?", int) for model in models] == [1, 2, 3, 4, 5, 6]


def test_a_kept_reply_must_pass_todays_check(tmp_path):
    run(tmp_path, "[1]")
    assert run(tmp_path, "[1, 2]", check=lambda numbers: len(numbers) == 2, attempts=1).value == [1, 2]
    assert run(tmp_path).value == [1, 2]


def test_a_failure_and_a_damaged_entry_are_asked_again(tmp_path):
    with pytest.raises(AttemptsExhausted):
        run(tmp_path, "No idea.", attempts=1)
    run(tmp_path, "[1]")
    [entry] = tmp_path.glob("*/*")
    entry.write_text("{}")
    assert run(tmp_path, "[2]").value == [2]


def test_each_vote_is_kept_apart(tmp_path):
    first = run(tmp_path, "[1]", "[2]", "[2]", votes=3)
    assert run(tmp_path, votes=3).evidence == first.evidence
    assert first.evidence[0,].confidence == pytest.approx(2 / 3)


def test_a_services_own_calls_are_kept(tmp_path):
    def add(a: int):
        """Adds."""

    reply = Reply(None, "tool_calls", calls=(NativeCall("add", '{"a": 1}', "c1"),))
    assert run(tmp_path, reply, target=Tools([add])).value == run(tmp_path, target=Tools([add])).value


def test_changes_to_files_are_never_kept(tmp_path):
    run(tmp_path, "a.txt\n```\nhello\n```", target=Files({}))
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("kind", [Client, AsyncClient])
def test_equal_prompts_at_once_make_one_call(tmp_path, kind):
    calls = []

    def model(messages):
        calls.append(word := messages[0]["content"].split()[0])
        time.sleep(0.03)
        return word

    outcomes = kind(model, cache=tmp_path).map(["1", "1", "2", "1", "2", "2"], int, jobs=6)
    outcomes = asyncio.run(outcomes) if kind is AsyncClient else outcomes
    assert ([each.value for each in outcomes], sorted(calls)) == ([1, 1, 2, 1, 2, 2], ["1", "2"])


def test_it_is_private(tmp_path):
    run(folder := tmp_path / "cache", "[1]")
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [folder, *folder.rglob("*")])


def test_a_cache_that_cannot_be_written_costs_no_answer(tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(UserWarning, match="cannot write to the cache"):
        assert run(tmp_path / "file" / "cache", "[1]").value == [1]


def test_past_its_bound_the_entries_used_longest_ago_go(tmp_path):
    cache = Cache(tmp_path, most_bytes=256 * 4096)
    (tmp_path / "00").mkdir()
    (mine := tmp_path / "00" / "notes.json").touch()
    for number in range(1000):
        cache.put(str(number), "x")
    assert (cache.get("0"), cache.get("999"), mine.exists()) == (None, "x", True)
    assert len(list(tmp_path.glob("*/*"))) <= 257


def write_and_read(folder):
    cache, text = Cache(folder), str(os.getpid() % 10) * 50_000
    return {len(set(cache.put("key", text) or cache.get("key"))) for _ in range(50)}


def test_processes_may_share_it(tmp_path):
    with ProcessPoolExecutor(2) as pool:
        assert list(pool.map(write_and_read, [tmp_path] * 2)) == [{1}, {1}]


def test_an_entry_of_format_1_is_read(tmp_path):
    run(tmp_path, "[1]")
    [entry] = tmp_path.glob("*/*")
    entry.write_bytes((Path(__file__).parents[1] / "documents" / "cache_format_1.json").read_bytes())
    assert run(tmp_path).value == [7, 8]


def test_functions_around_two_objects_are_two_models(tmp_path):
    class Chat:
        def __init__(self, name):
            self.name = name

    def around(chat):
        return lambda messages: chat.name

    assert [Client(around(Chat(name)), cache=tmp_path).ask("?", int) for name in "12"] == [1, 2]
