"""stats, show, review and prune."""

import re

import pytest
from log_support import ADA, PERSON, as_json, backdate, sql, unfence_log

from unfence import BackendError, Code, try_parse
from unfence.runlog import Entry

PEOPLE = {"title": "People", "type": "array", "items": PERSON}
AGELESS = '{"name": "Ada", "age": "old"}'
TWO_ANSWERS = '{"name": "Draft", "age": 1}\n\n{"name": "Ada", "age": 36}'


@pytest.fixture
def busy(log):
    runs = {
        "clean": ("small", PERSON, [ADA]),
        "mended": ("small", PERSON, ['{"name": "Ada", "age": 36,}']),
        "retried": ("small", PERSON, [AGELESS, AGELESS, ADA]),
        "refused": ("small", PEOPLE, [f"[{AGELESS}, {AGELESS}]", "No."]),
        "large-1": ("large", PERSON, [ADA]),
        "large-2": ("large", PERSON, [ADA]),
    }
    for run_id, (model, target, replies) in runs.items():
        for number, reply in enumerate(replies, 1):
            log.record(try_parse(reply, target), run_id=run_id, attempt=number, model=model, prompt="Who?")
    log.record(BackendError("down"), run_id="down", model="large", target=PERSON)
    for run_id in [*runs, "down"]:
        backdate(log, run_id, "2020-01-01" if run_id == "refused" else "2020-01-03")
    return log


def rates(groups, key):
    return {row[key]: (row["runs"], row["first_failure_rate"], row["final_failure_rate"]) for row in groups}


def test_stats(busy):
    stats = as_json(busy, "stats")
    assert rates(stats["by_model"], "model") == {"small": (4, 0.5, 0.25), "large": (3, 0, 0)}
    assert rates(stats["by_target"], "target") == {"Person": (6, 0.2, 0), "People": (1, 1, 1)}
    assert rates(stats["by_day"], "day") == {"2020-01-01": (1, 1, 1), "2020-01-03": (6, 0.2, 0)}
    assert list(stats["errors"].items()) == [("invalid", 3), ("backend", 1), ("no_answer", 1)]
    assert stats["paths"] == {"age": 2, "[].age": 1}
    assert list(stats["repairs"].values()) == [1]


def test_stats_as_text(busy):
    rows = [line.split() for line in unfence_log(busy, "stats").stdout.splitlines()]
    assert ["all", "7", "33.3%", "16.7%", "16.7%", "1"] in rows
    assert ["small", "4", "50.0%", "25.0%", "25.0%", "0"] in rows
    assert ["[].age", "1"] in rows


@pytest.mark.parametrize(
    ("option", "runs", "errors"),
    [
        ("--model=large", 3, {"backend": 1}),
        ("--target=People", 1, {"invalid": 1, "no_answer": 1}),
        ("--since=2020-01-03", 6, {"invalid": 2, "backend": 1}),
        ("--since=7d", 0, {}),
    ],
)
def test_stats_of_a_selection(busy, option, runs, errors):
    stats = as_json(busy, "stats", option)
    assert (stats["total"]["runs"], stats["errors"]) == (runs, errors)


def test_a_back_end_failure_after_a_refused_reply_does_not_hide_the_refusal(log):
    log.record(try_parse("No."), run_id="r")
    log.record(BackendError("the prompt is too long"), run_id="r", attempt=2)
    assert rates(as_json(log, "stats")["by_model"], "model") == {None: (1, 1, 1)}


@pytest.mark.parametrize(("thought", "counted"), [("Ada was 36.", 0), ('Perhaps {"age": 37}.', 1)])
def test_reasoning_is_a_rival_only_if_it_could_hold_an_answer(log, thought, counted):
    log.record(try_parse(f"<think>{thought}</think>{ADA}", PERSON))
    assert as_json(log, "stats")["total"]["heuristic"] == counted


def test_show_has_every_attempt(log):
    asked = [{"role": "user", "content": "Who?"}]
    again = [*asked, {"role": "assistant", "content": "No."}, {"role": "user", "content": "Try again."}]
    refusal = try_parse("No.", Code("python"))
    log.record(refusal, run_id="abc", prompt=asked, model="m", output_tokens=2, seconds=0.25)
    log.record(try_parse("```\nx = 1\n```", Code("python")), run_id="abc", attempt=2, prompt=again)
    backdate(log, "abc", "2020-01-01")
    assert unfence_log(log, "show", "ab").stdout.splitlines() == [
        "run abc · 2020-01-01T12:00:00.000Z · m · python code · ok",
        "",
        "attempt 1 · no_answer · 2 tokens out · 0.25 s",
        *("prompt", "  | [user] Who?"),
        *("reply", "  | No."),
        *("error", f"  | {refusal.error}"),
        "",
        "attempt 2 · ok",
        *("prompt, continued", "  | [assistant] No.", "  | [user] Try again."),
        *("reply", "  | ```", "  | x = 1", "  | ```"),
        *("value", "  | x = 1"),
    ]


def test_show_lists_the_latest_runs_and_wants_one_id(busy):
    assert [run["id"] for run in as_json(busy, "show", "--failed")] == ["down", "refused"]
    assert len(unfence_log(busy, "show").stdout.splitlines()) == 8
    assert "large-1 and large-2" in unfence_log(busy, "show", "large", status=2).stderr
    assert "no run has the ID %" in unfence_log(busy, "show", "%", status=2).stderr


def test_review_shows_chosen_and_passed_over_and_stats_has_the_rate(busy):
    busy.record(try_parse(TWO_ANSWERS, PERSON, pick="last"), model="picky")
    shown = unfence_log(busy, "review", "--model=picky", typed="what?\nw\n").stdout
    assert re.search(r'chosen, as written +passed over.*\n +\| {"name": "Ada".* \| {"name": "Draft"', shown)
    assert "1 of 1 · run mended" in unfence_log(busy, "review", typed="RIGHT\n").stdout
    assert "No unreviewed run" in unfence_log(busy, "review").stderr
    assert as_json(busy, "stats")["review"] == {"reviewed": 2, "wrong": 1, "wrong_rate": 0.5}
    assert "1 of 2 marked wrong (50.0%)" in unfence_log(busy, "stats").stdout


@pytest.mark.parametrize("typed", ["s\nr\nq\n", "s\nr\n"])
def test_review_samples_at_random_and_keeps_the_marks_made_before_quitting(log, typed):
    log.record_many(Entry(try_parse("{a: 1}"), run_id=str(number)) for number in range(300))
    first, second = (unfence_log(log, "review", "-n5", typed=typed).stdout for _ in range(2))
    assert first != second and "3 of 5" in first and "4 of 5" not in first
    assert sql(log, "SELECT verdict FROM runs WHERE verdict NOTNULL") == [("right",)] * 2


@pytest.mark.parametrize(
    "command", ["stats", "stats --json", "show", "show r", "show r --json", "review", "replay", "report"]
)
def test_control_sequences_never_reach_the_terminal(log, command):
    # Click strips colours from a pipe by itself, so these are other sequences.
    hostile = "\x1b]0;title\x07\x9b2J\r\x08\u202e\0[/red]:smile:"
    schema = {"title": hostile, "additionalProperties": {"type": "string"}}
    details = dict.fromkeys(("model", "mode", "prompt", "run_id"), f"r{hostile}\ud800")
    replies = [f'{{"{hostile}": []}}\n\ud800', f"{{'{hostile}': 'b'}}\n\n{{'a': '{hostile}'}}"]
    for number, reply in enumerate(replies, 1):
        log.record(try_parse(reply, schema, pick="last"), attempt=number, metadata={hostile: 1}, **details)
    sql(log, "UPDATE attempts SET value = '[]' WHERE number = 2")
    output = unfence_log(log, *command.split(), typed="s\n", status=int(command == "replay")).output
    assert "[/red]:smile:" in output
    assert not re.search("[\x1b\x07\x9b\r\x08\u202e\0]", output)


def test_prune_removes_old_runs_whole(busy):
    assert "Would remove 1 run " in unfence_log(busy, "prune", "--older-than=2020-01-02", "--dry-run").stdout
    assert "Removed 1 run " in unfence_log(busy, "prune", "--older-than=2020-01-02").stdout
    assert as_json(busy, "stats")["paths"] == {"age": 2}
    assert sql(busy, "SELECT name FROM targets") == [("Person",)]
    busy.record(try_parse("[]", PEOPLE), run_id="new")
    assert "Removed 6 runs " in unfence_log(busy, "prune", "--older-than=1h").stdout
    assert sql(busy, "SELECT reply FROM attempts") == [("[]",)]


def test_prune_wipes_the_text_and_gives_the_space_back_while_a_writer_has_the_log_open(log, monkeypatch):
    monkeypatch.setattr("unfence.runlog.queries._RUNS_PRUNED_AT_ONCE", 20)
    log.record_many(Entry(try_parse("a secret " * 2000)) for _ in range(50))
    assert "Removed 50 runs" in unfence_log(log, "prune", "--older-than=2999-01-01").stdout
    files = b"".join(path.read_bytes() for path in log.path.parent.iterdir())
    assert b"secret" not in files and len(files) < 150_000


@pytest.mark.parametrize("age", ["30", "3 months", "6m", "-1d", "99999999999999d", "2020-13-01", ""])
def test_prune_refuses_an_unclear_age(busy, age):
    assert "not an age" in unfence_log(busy, "prune", f"--older-than={age}", status=2).stderr
