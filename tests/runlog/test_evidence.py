from dataclasses import replace

from log_support import as_json, sql, unfence_log

import unfence
from unfence import Client, Reply, try_parse
from unfence.backends import Usage
from unfence.testing import Scripted

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
QUOTED = {"type": "object", "properties": {"city": {"type": ["string", "null"], "x-quoted": "or_null"}}}


def record(log, name, city, confidence=None, source="A room in Oslo, <b>soon</b>."):
    result = try_parse(f'{{"city": "{city}"}}', CITY, source=source)
    evidence = {path: replace(each, confidence=confidence) for path, each in result.evidence.items()}
    log.record(replace(result, evidence=evidence), run_id=name)


def test_evidence_is_kept_and_shown(log):
    record(log, "a", "Oslo", 0.25)
    [attempt] = as_json(log, "show", "a")["attempts"]
    assert attempt["evidence"] == [
        {"path": "city", "value": "Oslo", "span": [9, 15], "source": [10, 14], "confidence": 0.25}
    ]
    assert 'city = "Oslo": in the source, confidence 0.25' in unfence_log(log, "show", "a").stdout


def test_the_most_doubtful_runs_are_reviewed_first(log):
    record(log, "sure", "Oslo", 0.9)
    record(log, "invented", "Rome", 0.95)
    record(log, "unsure", "Oslo", 0.2)
    record(log, "no evidence", "Oslo", source=None)
    shown = unfence_log(log, "review", "--doubtful", typed="w\nr\ns\n").stdout
    assert shown.index("run invented") < shown.index("run unsure") < shown.index("run sure")
    assert "no evidence" not in shown and "NOT in the source" in shown
    assert sql(log, "SELECT id, verdict FROM runs WHERE verdict IS NOT NULL ORDER BY id") == [
        ("invented", "wrong"),
        ("unsure", "right"),
    ]


def test_the_report_marks_values_in_their_source(log):
    record(log, "a", "Oslo")
    record(log, "b", "<i>Rome</i>")
    page = unfence_log(log, "report").stdout
    assert "A room in <mark>Oslo</mark>, &lt;b&gt;soon&lt;/b&gt;." in page
    assert '<span class="unsupported">&lt;i&gt;Rome&lt;/i&gt;</span>' in page


def test_a_quoted_value_is_replayed_with_its_source(log):
    assert unfence.ask(Scripted('{"city": "Rome"}'), "A room in Oslo.", QUOTED, log=log) == {"city": None}
    assert as_json(log, "replay")["same"] == 1


def test_tool_calls_are_replayed(log):
    tools = unfence.Tools([{"name": "book", "input_schema": CITY}])
    call = '<tool_call>{"name": "book", "arguments": {"city": "Oslo"}}</tool_call>'
    unfence.ask(Scripted(call.replace("book", "fly"), call), "A room in Oslo.", tools, log=log)
    assert as_json(log, "replay")["same"] == 2


def test_each_vote_is_a_run_and_the_winner_has_its_confidence(log):
    run = Client(Scripted('{"city": "Oslo"}', '{"city": "Oslo"}'), log=log).run("Oslo", CITY, votes=2)
    assert sql(log, f"SELECT id = '{run.id}', confidence FROM runs ORDER BY 1") == [(0, None), (1, 1.0)]


def test_tokens_are_totalled(log):
    model = Scripted(Reply("No.", "stop", Usage(1200, 3)), Reply('{"city": "Oslo"}', "stop", Usage(30, 7)))
    unfence.ask(model, "Oslo", CITY, log=log)
    total = as_json(log, "stats")["total"]
    assert (total["input_tokens"], total["output_tokens"]) == (1230, 10)
    assert "1,230" in unfence_log(log, "stats").stdout
