"""Broken JSON with no target: what is mended, under which name, and what is refused."""

import pytest

import unfence

REPAIRED = [
    ('{"a": 1,}', {"a": 1}, "trailing_comma"),
    ("[1, 2,\n]", [1, 2], "trailing_comma"),
    ('{,"a": 1,, "b": 2}', {"a": 1, "b": 2}, "stray_comma"),
    ('{"a": "x"\n"b": "y"}', {"a": "x", "b": "y"}, "missing_comma"),
    ('["x" "y" 3 4 {} []]', ["x", "y", 3, 4, {}, []], "missing_comma"),
    ('{"a" "x", "b" 2}', {"a": "x", "b": 2}, "missing_colon"),
    ('{"town": "Ely, "pop": 20000}', {"town": "Ely", "pop": 20000}, "missing_quote"),
    ('{"a": oak", b": 1}', {"a": "oak", "b": 1}, "missing_quote"),
    ('{"a": [1, 2}, "b": 3}', {"a": [1, 2], "b": 3}, "wrong_closer"),
    ('{"a": [1, 2\n}', {"a": [1, 2]}, "missing_closer"),
    ('```json\n{"a": [1, 2]\n```', {"a": [1, 2]}, "missing_closer"),
    ('{"a": [1, 2<|im_end|>', {"a": [1, 2]}, "missing_closer"),
    ('{"a": 1}}', {"a": 1}, "stray_closer"),
    ('[{"a": 1}}, {"a": 2}]', [{"a": 1}, {"a": 2}], "stray_closer"),
    ('{"a": "x", // one\n /* two */ "b": "//" # three\n}', {"a": "x", "b": "//"}, "comment"),
    ("{a: 1, long key: 2}", {"a": 1, "long key": 2}, "bare_key"),
    (
        '{"a": New York, "b": #fff, "c": 2024-05-06}',
        {"a": "New York", "b": "#fff", "c": "2024-05-06"},
        "bare_value",
    ),
    ('{"at": https://example.org/a}', {"at": "https://example.org/a"}, "bare_value"),
    ("[True, FALSE, None, Null]", [True, False, None, None], "literal_spelling"),
    ("[.5, 2., +3, 1_000]", [0.5, 2.0, 3, 1000], "number_spelling"),
    ('{"a": (1, 2), "b": (3,)}', {"a": [1, 2], "b": [3]}, "tuple"),
    ("(1, 2)", [1, 2], "tuple"),
    ('{\'a\': \'say "hi"\', “b”: ‘c’, `d`: """e"""}', {"a": 'say "hi"', "b": "c", "d": "e"}, "quote_style"),
    ('{{"a": {{"b": 1}}}}', {"a": {"b": 1}}, "doubled_braces"),
    ('{"a":\u00a01,\u200b"b":\u3000"\u00a0"}', {"a": 1, "b": "\u00a0"}, "odd_space"),
    ('{"a"："甲，乙"，"b"：2}', {"a": "甲，乙", "b": 2}, "full_width_punctuation"),
    ('{"a": [1], "a": [1]}', {"a": [1]}, "duplicate_key"),
    ('{"a": "one\n\ttwo"}', {"a": "one\n\ttwo"}, "raw_control_character"),
    ('{"a": "press "go", then wait", "b": 1}', {"a": 'press "go", then wait', "b": 1}, "inner_quote"),
    ('{"a": "use split(",") or "}" here"}', {"a": 'use split(",") or "}" here'}, "inner_quote"),
    ('{"a": "as {"k": "v", "l": 1} is"}', {"a": 'as {"k": "v", "l": 1} is'}, "inner_quote"),
    ('{"a": "a 3" nail", "b": ""so""}', {"a": 'a 3" nail', "b": '"so"'}, "inner_quote"),
    ('["the "big" one", "x"]', ['the "big" one', "x"], "inner_quote"),
    (r'{"a": "\d+\.\pi \underline{x}\n"}', {"a": "\\d+\\.\\pi \\underline{x}\n"}, "invalid_escape"),
    (r'{"a": "\bcat\b\s"}', {"a": r"\bcat\b\s"}, "invalid_escape"),
    (r'{"a": "C:\Users\tom\new"}', {"a": r"C:\Users\tom\new"}, "invalid_escape"),
    (r'{"a": "see .\src\test\new.py"}', {"a": r"see .\src\test\new.py"}, "invalid_escape"),
    ('{"a": {"b": "x "} /* one */, "c": "y"}', {"a": {"b": "x "}, "c": "y"}, "comment"),
    ('{"a": "(", "b\nc": "d"}', {"a": "(", "b\nc": "d"}, "raw_control_character"),
    ('{"a": 1# one\n}', {"a": 1}, "comment"),
    ('{"a", "b"}', ["a", "b"], "braces_for_list"),
    ('[["a"];\n["b"]]', [["a"], ["b"]], "semicolon"),
    ('[["a", "b"),\n["c", "d"]]', [["a", "b"], ["c", "d"]], "wrong_closer"),
    (
        '{"a": "Er rief „halt", dann nichts", "b": 1}',
        {"a": 'Er rief „halt", dann nichts', "b": 1},
        "inner_quote",
    ),
    ('["she is 5\'4", 50 kg", "x"]', ["she is 5'4\", 50 kg", "x"], "inner_quote"),
    ('{"a”: "x”, “b”: 1}', {"a": "x", "b": 1}, "quote_style"),
    ('{"a": "x”, "b": 1}', {"a": "x", "b": 1}, "quote_style"),
    ('{"a": "x" // or "y"\n}', {"a": "x"}, "comment"),
    (r'{"a": "5\xa0kg"}', {"a": "5\xa0kg"}, "python_escape"),
    (r'{"a": "[\x00-\x1f]"}', {"a": r"[\x00-\x1f]"}, "invalid_escape"),
    (r'{"a": "it\'s a\_b"}', {"a": "it's a_b"}, "needless_escape"),
    (r'{"a": "2 \times \frac{1}{2}\nDone"}', {"a": "2 \\times \\frac{1}{2}\nDone"}, "latex_command"),
    (r'{"a": "$a \neq b$, $\nu \to 0$"}', {"a": r"$a \neq b$, $\nu \to 0$"}, "latex_command"),
    (r'{"a": "x^2 \neq \tan(y) \to 0"}', {"a": r"x^2 \neq \tan(y) \to 0"}, "latex_command"),
    (r'{"a": "5 \text{ cm}"}', {"a": r"5 \text{ cm}"}, "latex_command"),
]


@pytest.mark.parametrize(("reply", "value", "name"), REPAIRED)
def test_repaired(reply, value, name):
    result = unfence.try_parse(reply)
    assert result.value == value
    assert {repair.name for repair in result.repairs} == {name}
    assert all(0 <= repair.offset <= len(reply) for repair in result.repairs)


@pytest.mark.parametrize("reply", [reply for reply, _, name in REPAIRED if name != "latex_command"])
def test_refused_with_repairs_off(reply):
    result = unfence.try_parse(reply, repair=False)
    assert (result.ok, result.repairs) == (False, ())


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        (r'{"a": "lo = x^2\nmid = 3\nexists"}', "lo = x^2\nmid = 3\nexists"),
        (r'{"a": "name\text"}', "name\text"),
        (r'{"a": "first\neq two"}', "first\neq two"),
        (r'{"a": "Let $x^{2}$ be:\nu = x\ne = 2"}', "Let $x^{2}$ be:\nu = x\ne = 2"),
        (r'{"a": "\\times and \\\\frac"}', r"\times and \\frac"),
        (r'{"a": "costs $5\tto $6"}', "costs $5\tto $6"),
    ],
)
def test_a_plausible_escape_is_not_latex(reply, value):
    result = unfence.try_parse(reply)
    assert (result.value, result.repairs) == ({"a": value}, ())


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ('[("a", 1)\n("b", 2)]', [["a", 1], ["b", 2]]),
        ('[("a", "b"],\n("c", "d"}\n]', [["a", "b"], ["c", "d"]]),
        ('[{"a", "b"}, {"c", "d")\n]', [["a", "b"], ["c", "d"]]),
        (r"['a\x1bb\xa0', '\U0001f600', '\\xa0', 'C:\x64']", ["a\x1bb\xa0", "😀", r"\xa0", r"C:\x64"]),
        ('[{"a"："the "b""}，{"a"："c"}]', [{"a": 'the "b"'}, {"a": "c"}]),
    ],
)
def test_several_repairs_at_once(reply, value):
    assert unfence.parse(reply) == value


@pytest.mark.parametrize(
    ("reply", "finish_reason"),
    [('```json\n{"a": "x\n}\n```\nDone.', None), ('{"a": "x}', "stop"), ('{"a": [1}, "b": {"c": 2}', "stop")],
)
def test_a_complete_reply_is_not_called_truncated(reply, finish_reason):
    assert unfence.try_parse(reply, finish_reason=finish_reason).error.kind == "syntax"


def test_a_repair_is_placed():
    reply = 'Sure:\n{"a": 1,}'
    [repair] = unfence.try_parse(reply).repairs
    assert reply[repair.offset :] == ",}"


REFUSED = {
    "syntax": [
        '{"a": }',
        '{"a": , "b": 1}',
        '{"a"}',
        "[1,, 2]",
        '{"a": undefined}',
        '{"a": NaN}',
        '{"a": -Infinity}',
        '{"a": 1e999}',
        "[1, 2, ..., 9]",
        '[{"a": 1}, ...]',
        '[{"a": 1},\n// ... more items\n]',
        '{"a": <name>}',
        '{"a": string}',
        '{"a": 3/5}',
        '{"a": 2 * 4}',
        '{"a": "x" + "y"}',
        '{"a": "Hi " + name + "!"}',
        '{"a": round(2.5)}',
        "[12,050.50]",
        '{"a": 2,000.50, "b": 1}',
        '{"a": 1,234}',
        '{"a": 007}',
        r'{"a": "\u12 x"}',
        r'{"a": "\ud83d"}',
        '{"a": "\ud83d"}',
        '{"a": 1}, "b": 2}',
        '{"a": {"b": 1}},\n  "c": 2\n}',
        "[1, 2], 3]",
        '{"a": "x"} and more"}',
        '"a": 1, "b": {"c": 2}}',
        "{a: one b: two}",
        '["a", b"]',
        '{"a": [}',
        r"{\"name\": \"Bob\", \"scores\": [90, 85]}",
        r'{\n  "name": "Bob",\n  "tags": ["a", "b"]\n}',
        '{name = "Bob", tags = ["a", "b"]}',
        '[\n...\n{"a": 1}\n]',
        '{a: "x"},\n b: [{c: 1}]\n}',
        '{"a": 1},  // one\n"b": 3}',
        '[{"a": 1}, // other items omitted\n]',
        "[1, 2 /* 3 more */]",
        '{"a": "Hi "+name+"!"}',
        '{"a": 2*x}',
        '{"a": true|false}',
        '{"a": [[0, 1), [2, 3)]}',
    ],
    "ambiguous": [
        '{"a": 1, "a": 2}',
        '{"a": 1, "a": true}',
        '{"a": {"b": 1}, "a": {"b": 2}}',
        '{"a": ""Title"}',
        '{"a": "yes" or "no"}',
        r'{"dir": "C:\logs\", "n": 1}',
        r'{"dir": "C:\logs\, "n": 1}',
        '["a (", b, "c"]',
        '["a ["\nb, "c"]',
        '["say "a", "b" now"]',
        '{"a": "x "y", "b": 1}',
    ],
    "truncated": [
        "{",
        '{"a": [',
        '{"a": [1, 2',
        '{"a": 1',
        '{"a": "x"',
        '{"a": tru',
        '{"a": [{"b": 1}, {"b": 2}',
        '```json\n{"a": 1',
        '```json\n{"a": [\n```',
        '```json\n{"a": 1,\n```',
        '{"a": 1\n```json',
        '{"a": "x</s>',
        '{"a": [</s>',
        "[1, 2,\nHope this helps\n</s>",
        '"see [1, 2] and',
    ],
    "too_large": ["[" + "7" * 5000 + "]", "[" * 201 + "]" * 201, '{"a":' * 201 + "1" + "}" * 201],
}


@pytest.mark.parametrize(
    ("reply", "kind"), [(reply, kind) for kind, replies in REFUSED.items() for reply in replies]
)
def test_refused(reply, kind):
    assert unfence.try_parse(reply).error.kind == kind


NOTE = {"type": "object", "properties": {"note": {"type": "string"}, "ok": {"type": "boolean"}}}


@pytest.mark.parametrize(
    ("reply", "note"),
    [
        ('{"note": "set "mode", "speed": 2 are keys", "ok": true}', None),
        ('{"note": "it ends here.\n\n"ok": true}', "it ends here."),
        ('{"note": "when `"x": 3` is set", "ok": true}', 'when `"x": 3` is set'),
        ('{"note": "he said "stop", "ok": true}', None),
        ('{"note": "like {"note": "x", "ok": false}", "ok": true}', None),
    ],
)
def test_the_targets_keys_decide_where_a_string_ends(reply, note):
    result = unfence.try_parse(reply, NOTE)
    assert (result.value if result.ok else None) == (note and {"note": note, "ok": True})


def test_a_syntax_error_has_a_line_a_column_and_feedback():
    error = unfence.try_parse('Here:\n{\n  "stars": 3/5\n}').error
    assert [(problem.line, problem.column) for problem in error.problems] == [(3, 12)]
    assert error.feedback == (
        "Your reply has a syntax error. Send it again, corrected:\n"
        '- line 3, column 12: "3/5" is not a JSON value; put text in double quotes, '
        'and write a number as one plain number in: "stars": 3/5'
    )
