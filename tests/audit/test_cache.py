import threading
from pathlib import Path

import pytest
from audit_support import answer, finding, write

from unfence import BackendError, Client
from unfence.audit import Interrupted, audit_paths
from unfence.testing import Scripted

FLAWED = answer(finding(code="eval(x)"))


@pytest.fixture(autouse=True)
def files(in_an_empty_folder):
    write(Path(), {"src/a.py": "eval(x)", "src/b.py": "y = 1"})


def calls(*replies, cache="cache", **options):
    model = Scripted(*replies)
    report = audit_paths("src", Client(model, **options), cache=cache)
    assert len(model.requests) == len(replies)
    return report


def test_only_what_changed_is_asked_again():
    first = calls(FLAWED, answer())
    assert calls() == first
    write(Path(), {"src/b.py": "y = 2"})
    assert calls(answer()) == first


def test_from_python_nothing_is_cached_by_default():
    for _ in range(2):
        calls(FLAWED, answer(), cache=False)


def test_other_options_are_another_question():
    calls(FLAWED, answer())
    calls(FLAWED, answer(), temperature=0.5)
    calls(timeout=5)


@pytest.mark.parametrize("failure", ["No idea.", BackendError("gone"), "I cannot audit this.\n" + answer()])
def test_a_failure_is_not_cached(failure):
    assert not audit_paths("src", Client(Scripted(FLAWED, [failure] * 3), attempts=1), cache="cache").complete
    assert calls(answer(), attempts=1).complete


def test_a_damaged_entry_is_asked_again():
    calls(FLAWED, answer())
    for entry in Path("cache").rglob("*.json"):
        entry.write_text("{}")
    assert len(calls(FLAWED, answer()).findings) == 1


def test_a_cache_that_cannot_be_written_costs_no_result():
    with pytest.warns(UserWarning, match="cannot write to the cache"):
        assert len(calls(FLAWED, answer(), cache="src/a.py/cache").findings) == 1


def test_an_interrupted_audit_goes_on():
    with pytest.raises(Interrupted) as interruption:
        calls(FLAWED, KeyboardInterrupt())
    report = interruption.value.report
    assert (len(report.findings), [gap.file for gap in report.unaudited]) == (1, ["src/b.py"])
    assert calls(answer()).complete


def test_a_part_that_was_too_long_is_not_sent_whole_again():
    write(Path(), {"src/a.py": "".join(f"x{number} = 1\n" for number in range(300))})
    asked = []

    def model(messages):
        asked.append(messages)
        if len(messages[1]["content"]) > 1800:
            raise BackendError("too long", kind="too_long")
        return answer()

    first = audit_paths("src", model, cache="cache")
    asked.clear()
    assert (audit_paths("src", model, cache="cache"), asked, first.complete) == (first, [], True)


def test_jobs_ask_at_once():
    meeting = threading.Barrier(2, timeout=30)

    def model(messages):
        meeting.wait()
        return FLAWED if "eval" in messages[1]["content"] else answer()

    assert audit_paths("src", model, jobs=2) == calls(FLAWED, answer(), cache=False)
