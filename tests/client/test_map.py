import asyncio
import threading

import pytest

from unfence import AsyncClient, AttemptsExhausted, BackendError, Client, Reply, TargetError
from unfence.backends import Usage


def echo(messages):
    word = messages[0]["content"].split()[0]
    if word in ("rejected", "failed", "unreachable"):
        raise BackendError(word, kind=word)
    return Reply(word, "stop", Usage(10, 1))


def mapped(kind, *arguments, **options):
    if kind is Client:
        return Client(echo).map(*arguments, **options)
    return asyncio.run(AsyncClient(echo).map(*arguments, **options))


@pytest.mark.parametrize("kind", [Client, AsyncClient])
def test_outcomes_are_in_order_with_the_failures_in_their_places(kind):
    outcomes = mapped(kind, iter(["1", "none", "rejected", "", "5"]), int, jobs=3, attempts=2)
    assert [each.value if each else type(each.error) for each in outcomes] == [
        1,
        AttemptsExhausted,
        BackendError,
        ValueError,
        5,
    ]
    assert [each.usage.input_tokens for each in outcomes] == [10, 20, 0, 0, 10]
    with pytest.raises(AttemptsExhausted):
        _ = outcomes[1].value


@pytest.mark.parametrize("kind", [Client, AsyncClient])
def test_a_fault_of_the_service_stops_the_asking_and_keeps_what_was_done(kind):
    first, second, third = mapped(kind, ["1", "unreachable", "3"], int, jobs=1)
    assert first.value == 1
    assert third.error is second.error


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("kind", [Client, AsyncClient])
def test_a_failure_is_the_prompts_own_if_the_server_answers_another(kind, jobs):
    outcomes = mapped(kind, ["failed", "failed", "3"], int, jobs=jobs)
    assert [each.value if each else each.error.kind for each in outcomes] == ["failed", "failed", 3]


def test_a_server_that_answers_nothing_is_not_asked_for_ever():
    calls = []

    def model(messages):
        calls.append(messages)
        raise BackendError("It broke.", blame="unclear")

    outcomes = Client(model).map(map(str, range(50)), int, jobs=1)
    assert (len(calls), {str(each.error) for each in outcomes}) == (2, {"It broke."})


def test_jobs_run_at_once():
    meeting = threading.Barrier(3, timeout=30)
    outcomes = Client(lambda messages: str(meeting.wait())).map(["a", "b", "c"], int, jobs=3)
    assert sorted(each.value for each in outcomes) == [0, 1, 2]


def test_a_progress_bar_goes_to_stderr(capsys):
    mapped(Client, ["1", "2"], int, progress=True)
    printed = capsys.readouterr()
    assert (printed.out, "2/2" in printed.err) == ("", True)


def test_a_column_is_asked_and_a_whole_table_is_refused():
    table = pytest.importorskip("pandas").DataFrame({"text": ["1", "2"]})
    assert [outcome.value for outcome in mapped(Client, table["text"], int)] == [1, 2]
    with pytest.raises(TypeError, match="one column of prompts"):
        mapped(Client, table, int)


def test_the_callers_mistakes_are_raised_once():
    assert mapped(Client, [], int) == []
    with pytest.raises(TargetError):
        mapped(Client, ["1"], {"type": "text"})
    with pytest.raises(TypeError, match="several prompts"):
        mapped(Client, "12", int)
    with pytest.raises(TypeError, match="one column of prompts"):
        mapped(Client, {"text": "1"}, int)
    with pytest.raises(ValueError, match="jobs"):
        mapped(Client, ["1"], int, jobs=0)
