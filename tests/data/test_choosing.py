import pytest

import unfence

TALLY = {"title": "Tally", "type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
TALLIES = {"type": "array", "items": TALLY}
NUMBERS = {"type": "array", "items": {"type": "integer"}}
TAGS = {"type": "object", "properties": {"tags": {"type": "array", "items": {"type": "string"}}}}


@pytest.mark.parametrize(
    ("reply", "target", "value"),
    [
        ('I counted {"n": 2} of them.', TALLY, {"n": 2}),
        ('Like {"n": 0}, so:\n{"n": 2}\nYes, {"n": 2}.', TALLY, {"n": 2}),
        ('For example: {"n": 0}\n```json\n{"n": 2}\n```', TALLY, {"n": 2}),
        ('Not {"n": 0} but ```json {"n": 2} ```', TALLY, {"n": 2}),
        ('Not {"n": 0}.\n<answer>{"n": 2}</answer>', TALLY, {"n": 2}),
        ('{"n": 2}\n\nAgain:\n{"n": 2}', TALLY, {"n": 2}),
        ('{"debug": true}\n[1, 2]\n{"n": 2}', TALLY, {"n": 2}),
        ('Fill {slot}, see [1], [note] and x[0, 1]: {"n": 2}', None, {"n": 2}),
        ('On [0, 5) and \\{"x"\\} we get\n{"n": 2}', None, {"n": 2}),
        ('[Link](https://example.org)\n[DONE]\n{"n": 2}', None, {"n": 2}),
        ('{"type": "object", "properties": {"n": {"type": "integer"}}}\n{"n": 2}', TALLY, {"n": 2}),
        ("The primes are [2, 3, 5].", NUMBERS, [2, 3, 5]),
        ("Matches: []", NUMBERS, []),
        ("```json[4]```", NUMBERS, [4]),
        ('{"n": 1}\n{"n": 1}\n{"n": 2}', TALLIES, [{"n": 1}, {"n": 1}, {"n": 2}]),
        ('1. {"n": 1}\n2. {"n": 2}', TALLIES, [{"n": 1}, {"n": 2}]),
        ('{"n": 1}', TALLIES, [{"n": 1}]),
        ('{"tallies": [{"n": 1}]}', TALLIES, [{"n": 1}]),
        ('{"Tally": {"n": 1}}', TALLY, {"n": 1}),
        ('{"result": {"tags": ["a"]}}', TAGS, {"tags": ["a"]}),
        ('{"name": "count", "arguments": "{\\"n\\": 1}"}', TALLY, {"n": 1}),
        ('[{"type": "function", "function": {"name": "Tally", "arguments": {"n": 1}}}]', TALLY, {"n": 1}),
        ('["a", "b"]', TAGS, {"tags": ["a", "b"]}),
        ('"{\\"n\\": 1}"', TALLY, {"n": 1}),
        ('{"name": "f", "arguments": {"n": 1}}', None, {"name": "f", "arguments": {"n": 1}}),
        ("42", None, 42),
        ('007\n{"n": 2}', None, {"n": 2}),
        ('1e999, or rather:\n{"n": 2}', None, {"n": 2}),
        ("'Tis this:\n[1, 2]", None, [1, 2]),
        ('```json\n"hi"\n```', None, "hi"),
        ("It is:\n```json\n42\n```", int, 42),
        ('\ufeff```json\r\n{"n": 2}\r\n```\r\n', TALLY, {"n": 2}),
    ],
)
def test_chosen(reply, target, value):
    assert unfence.parse(reply, target) == value


@pytest.mark.parametrize(
    ("reply", "target", "kind"),
    [
        (None, None, "no_answer"),
        (" \n", TALLY, "no_answer"),
        ("The answer is 42.", None, "no_answer"),
        ("As shown in [1].", NUMBERS, "no_answer"),
        ("I cannot review `xs = []`, sorry.", NUMBERS, "no_answer"),
        ("[No issues found]", list[str], "no_answer"),
        ('{"error": "overloaded"}', TAGS, "no_answer"),
        ('{"error": {"n": 500}}', TALLY, "no_answer"),
        ('[nan,\n\n{"n": 1}\n]', TALLY, "no_answer"),
        ('{"errors": []}', NUMBERS, "no_answer"),
        ('{"other": {"inner": {"n": 1}}}', TALLY, "no_answer"),
        ('I would say {"tags": []} but:\n{"labels": ["a"]}', TAGS, "no_answer"),
        ('{"type": "object", "properties": {"tags": {"type": "array"}}}', TAGS, "no_answer"),
        ('{"type": "object", "title": "The tags"}', {"type": "object", "title": "The tags"}, "no_answer"),
        ('{"n": 1}\n{"n": 2}', TALLY, "ambiguous"),
        ('Like {"n": 0}, so:\n{"n": 2}\nNot {"n": 9}, mind.', TALLY, "ambiguous"),
        ('Either {"n": 1} or {"n": 2}.', TALLY, "ambiguous"),
        ('Format:\n{"tags": []}\nAnswer: {"tags": ["a"]}', TAGS, "ambiguous"),
        ('{"n": 1}\nSorry, I meant:\n{"n": 2}', TALLIES, "ambiguous"),
        ('{"n": 1}\n{"n": 2}\nOh, and {"n": 3} too.', TALLIES, "ambiguous"),
        ('{"n": 1}\n{"count": 2}\n{"n": 3}', TALLIES, "invalid"),
        ('Like {"n": 0}:\n{"n": "many"}', TALLY, "invalid"),
        ('Like {"n": 0}:\n{"n": 1/2}', TALLY, "syntax"),
        ('Like {"n": 0}:\n{"why": 1/2, "n": 1}', TALLY, "syntax"),
        ('{"n": 1}\n{"n": 2/3}', TALLIES, "syntax"),
        ('{"n": 1}\n{"n": 2}\n...', TALLIES, "syntax"),
        ('{"tags": [{"t": 1}]}, {"t": 2}]}', TAGS, "syntax"),
        ('{"x": ?,\n"inner":\n{"n": 1}\n}', TALLY, "syntax"),
        ('[\n{"n": 1},\n{"n": 2}\n', TALLY, "truncated"),
        ('{"n": 1}\n{"n": 2},', TALLIES, "truncated"),
        ('{"n": 0}\nNo wait, it is {"n": 1', TALLY, "truncated"),
        ('The format is {"tags": []}. My answer:\n```json\n', TAGS, "truncated"),
    ],
)
def test_refused(reply, target, kind):
    assert unfence.try_parse(reply, target).error.kind == kind


@pytest.mark.parametrize(("pick", "n"), [("first", 1), ("last", 3), ("largest", 2000)])
def test_pick(pick, n):
    result = unfence.try_parse('{"n": 1}\n{"n": 2000}\n{"n": 3}', TALLY, pick=pick)
    assert result.value == {"n": n}
    assert [loser.reason for loser in result.passed_over] == [f"not the {pick}"] * 2


def test_a_picked_answer_that_is_broken_is_the_error():
    assert unfence.try_parse('{"n": 1}\n{"n": ', TALLY, pick="last").error.kind == "truncated"


def test_the_span_and_the_losers_are_places_in_the_reply():
    reply = 'Like {"n": 0} or [7, 8]:\n{"n": 2}'
    result = unfence.try_parse(reply, TALLY)
    assert reply[slice(*result.span)] == '{"n": 2}'
    assert [(reply[slice(*loser.span)], loser.reason) for loser in result.passed_over] == [
        ('{"n": 0}', "inside a sentence"),
        ("[7, 8]", "unlike the target"),
    ]


@pytest.mark.parametrize(
    ("reply", "finish_reason", "outcome"),
    [
        ('{"n": 12', "stop", {"n": 12}),
        ('{"n": 12', "end_turn", {"n": 12}),
        ('{"n": 12', "length", "truncated"),
        ('{"n": 12', "a new word", "truncated"),
        ('{"n": 12,', "stop", "truncated"),
        ('{"n": 12}\n \n', "length", {"n": 12}),
        ('```json\n{"n": 12}\n```', "MAX_TOKENS", {"n": 12}),
        ('```json\n{"n": 12\n```', "length", "truncated"),
        ('{"n": 12}\nBut on second', "length", "truncated"),
        ("12", "length", "truncated"),
        ("Let me see", "max_tokens", "truncated"),
        (None, "length", "truncated"),
        ('{"n": 12}', "content_filter", "refused"),
        (None, "refusal", "refused"),
    ],
)
def test_finish_reason(reply, finish_reason, outcome):
    result = unfence.try_parse(reply, finish_reason=finish_reason)
    assert (result.value if result.ok else result.error.kind) == outcome
