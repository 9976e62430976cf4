"""Replies that hold a tempting wrong value. Structure decides, so each is also read with no phrases known."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unfence
from unfence.reply import phrases

BUG = {"type": "object", "properties": {"what": {"type": "string"}}, "required": ["what"]}
BUGS = {"type": "array", "items": BUG}
REPORT = {"type": "object", "properties": {"summary": {"type": "string"}, "bugs": BUGS}}
VOTE = {
    "type": "object",
    "properties": {"passed": {"type": "boolean"}, "why": {"type": "string"}},
    "required": ["passed"],
}
WORDS = {"type": "array", "items": {"type": "string"}}
NUMBERS = {"type": "array", "items": {"type": "integer"}}


@pytest.fixture(params=["with phrases", "without phrases"])
def any_language(request, monkeypatch):
    if request.param == "without phrases":
        for purpose in phrases.PHRASES:
            monkeypatch.setitem(phrases.PHRASES, purpose, {})


TRAPS = [
    # Inside something else.
    ('```python\nDEFAULT = {"passed": true}\n```', VOTE),
    ("```c\nvoid f()\n{}\n```", REPORT),
    ('```toml\n[vote]\nold = {"passed": true}\n```', VOTE),
    ("~~~sh\ncurl -d '\n{\"passed\": true}\n'\n~~~", VOTE),
    ('verdict: no\nquote: {"passed": true}', VOTE),
    ('verdict: no\nquote: {"passed": true}', None),
    ('Quote: |\n  {"passed": true}', VOTE),
    ('**Passed:** false\n**Why:** it printed {"passed": true}', VOTE),
    ('<log>it printed {"passed": true} twice</log>', VOTE),
    ('<r><verdict>no</verdict><quote>{"passed": true}</quote></r>', None),
    ("<case data='{\"passed\": true}'/>", VOTE),
    ('<why>it printed\n{"passed": true}', VOTE),
    ('See ["the guide"](https://example.org).', WORDS),
    ('Passed: false\nIt printed {"passed": true}', VOTE),
    ("passed = false\nwhy = '{\"passed\": true}'", VOTE),
    ('<vote passed="false">{"passed": true}</vote>', VOTE),
    ('<!-- {"passed": true} -->', VOTE),
    ('```\nold = {"passed": true}\n```', VOTE),
    ('```html\n<pre>{"passed": true}</pre>\n```', VOTE),
    # A later value.
    ("```json\n12\n```\n아니요, 13입니다.", int),
    ("passed: true\nwhy: x\n\nNo.\n\npassed: false", VOTE),
    ("what: leak\nsummary: x\n\nNo.\n\nsummary: y", REPORT),
    ('```json\n{"passed": true}\n```\n잠깐, {"passed": false} 가 맞습니다.', VOTE),
    ('{"passed": true}\nNein, {"passed": 1/2} ist richtig.', VOTE),
    ('{"a": 1}\n不对，应该是{"b": 1}。', None),
    ("[1, 2]\nNo, [3] is right.", NUMBERS),
    ('["a"]\nNo, [] is right.', WORDS),
    ('[{"what": "a"}]\nAdd {"what": "b"} too.', BUGS),
    ('{"passed": true}\n修正：', VOTE),
    ('{"why": "x"}\nThat is:\n<why>x</why><n>12345678</n>', VOTE),
    ('{"passed": true}\nOops, that is wrong.\nExplanation:', VOTE),
    (
        'Like so:\n{"a": 1, "b": 2}\nMine:\n{"a": 1}',
        {"properties": {"a": {}, "b": {}}, "required": ["a", "b"]},
    ),
    ('{"passed": true, "why": "x"}\n<why>y</why>', VOTE),
    ("[1] + [2, 3]", NUMBERS),
    ("[0, 1] * 3", NUMBERS),
    # An empty answer.
    ('Saying {"bugs": []} would be a lie.', REPORT),
    ("## Leak\n- Level: high\n- Links: []", BUGS),
    ("문제: 누수\n참고: []", BUGS),
    ("**Leak**\n\n**Links:** []", BUGS),
    ("- What: a leak\n\n[]", BUGS),
    ("A leak. To do:\n[ ]\nplug it", BUGS),
    ('I found {"what": "leak"} here.\n[]', BUGS),
    ('{"bugs": []}\n{"problems": ["leak"]}', REPORT),
    ('I see {"bugs": [{"what": "leak"}]}.\n{"summary": "fine", "bugs": []}', REPORT),
    ('{"summary": "one bug"}\n[{"what": "leak"}]', REPORT),
    ('{"summary": "one bug", "bugs": []}\nIt is {"what": "leak"}.', REPORT),
    # In the place of items.
    ('{"bugs": [ // 여기에\n]}', REPORT),
    ("{\n  /* hier */\n}", REPORT),
    ('{"summary": "x",\n # y más\n}', REPORT),
    ('["a", "b", // und andere\n]', WORDS),
    ('["a",\n /* 中略 */\n "z"]', WORDS),
    ('[\n// 앞부분\n"y",\n"z"]', WORDS),
    ('["a", "b", 기타]', WORDS),
    ('["a", usw, "z"]', WORDS),
    ("[1, 2, ほか]", None),
    ('{"tags": [à compléter]}', None),
    # A string that would swallow structure.
    ('["a"、"b"]', WORDS),
    ('["a"; "b"]', WORDS),
    ('{"a": "x"；"b"："y"}', None),
    ('["fig" lime"]', WORDS),
    ('**passed**: false\n**why**: it says {"passed": true}', VOTE),
    ('**passed**: false\n**why**: it says\n{"passed": true}', VOTE),
    ("- **what**: a leak\n- **summary**: bad\n\n[]", REPORT),
    ('passed：false\nwhy：{"passed": true}', VOTE),
    ('{"bugs": [{"what": "leak"}]}\n하나 더\n{"what": "race"}', REPORT),
    ("{a：x、b：y}", None),
    ('{"what": «leak»}', BUG),
    ('{"what": 「누수」}', BUG),
    # One item, or several.
    ('"fig, lime"', WORDS),
    ('{"a": "无花果、青柠"}', {"properties": {"a": WORDS}}),
    ('{"a": "fig\\nlime"}', {"properties": {"a": WORDS}}),
    ('{"a": "100,200"}', {"properties": {"a": NUMBERS}}),
    ("{a: see #4 too\n}", None),
    ('{"what", "leak"}', {"type": "object", "properties": {"what": WORDS}}),
]


@pytest.mark.parametrize(("reply", "target"), TRAPS)
def test_refused(reply, target, any_language):
    assert not unfence.try_parse(reply, target).ok


@pytest.mark.parametrize(
    ("reply", "target", "value"),
    [
        ('```python\n{"passed": True}\n```', VOTE, {"passed": True}),
        ('```js\nx = {"passed": true, s: "\n```\n```json\n{"passed": false}\n```', VOTE, {"passed": False}),
        ('<notes>not {"passed": true}</notes>\n<vote>{"passed": false}</vote>', VOTE, {"passed": False}),
        ('<vote>\n```json\n{"passed": false}\n```\n</vote>', VOTE, {"passed": False}),
        ('{"why": "<passed>true</passed>\npassed: true", "passed": false}', VOTE, {"passed": False}),
        ('```JSON\n{"passed": false}\n{"passed": false}\n```', VOTE, {"passed": False}),
        ('why: x\n\n{"passed": false, "why": "x"}', VOTE, {"passed": False}),
        ('why: x\n\n{"passed": false, "why": "x"}\n<why>x</why>', VOTE, {"passed": False}),
        ('{"why": "x"}\nIn full:\n{"passed": false, "why": "x"}', VOTE, {"passed": False}),
        (
            '{"a": "x, y"}',
            {"properties": {"a": {"type": "array", "items": {"enum": ["x, y"]}}}},
            {"a": ["x, y"]},
        ),
        ('Thought: it failed\nVote: {"passed": false}', VOTE, {"passed": False}),
        ('Why: it failed\nPassed: no\n```json\n{"passed": false}\n```', VOTE, {"passed": False}),
        ('{"passed": false, "why": "x"}\nSo {"passed": false} it is.', VOTE, {"passed": False}),
        ('{"passed": false}\n- passed: the outcome\n- why: left out', VOTE, {"passed": False}),
        (
            '{"bugs": [{"what": "leak"}]}\nThe worst is\n{"what": "leak"}',
            REPORT,
            {"bugs": [{"what": "leak"}]},
        ),
        ('```yaml\nrun: {{ x }}\nid: !Ref a\n```\n```json\n{"passed": false}\n```', VOTE, {"passed": False}),
        ('```js\n// the vote\n{"passed": false}\n```', VOTE, {"passed": False}),
        ('It lets `<!--` through.\n{"passed": false}', VOTE, {"passed": False}),
        ('class Vote:\n    passed: bool\n    why: str\n\n{"passed": false}', VOTE, {"passed": False}),
        ('Nothing on lines [3, 4].\n{"bugs": []}', REPORT, {"bugs": []}),
        ('{"a": [\n// one\n1,\n// two\n2]}', None, {"a": [1, 2]}),
        ('{"a": [{"b": 1,}, // minor\n]}', None, {"a": [{"b": 1}]}),
        ('{"a": [1, // one\n2, // two\n]}', None, {"a": [1, 2]}),
    ],
)
def test_still_read(reply, target, value, any_language):
    assert unfence.parse(reply, target).items() >= value.items()


@pytest.mark.parametrize(
    "point", ["- {}: ", "* {}: ", "- **{}**: ", "- **{}:** ", "**{}**: ", "*   **{}**: "]
)
@pytest.mark.parametrize("layout", ["{answer}\n\nExplanation:\n\n{points}", "{points}\n\n{answer}"])
@pytest.mark.parametrize("is_list", [False, True])
def test_points_that_explain_the_keys_are_prose(point, layout, is_list):
    vote = {"passed": False, "why": "x"}
    value, target = ([vote], {"type": "array", "items": VOTE}) if is_list else (vote, VOTE)
    points = "\n".join(point.format(key) + "as the log shows." for key in vote)
    reply = layout.format(answer=f"```json\n{json.dumps(value)}\n```", points=points)
    assert unfence.parse(reply, target) == value


@pytest.mark.parametrize("heading", ["Explanation:", "**Notes:**", "Human:", "### 설명:"])
def test_a_last_heading_that_announces_no_answer_is_prose(heading):
    assert unfence.parse(f'```json\n{{"passed": true}}\n```\n\n{heading}', VOTE) == {"passed": True}


@pytest.mark.parametrize("reply", ['{"what": "leak".}', '{"what": "leak";\n}', '{"what": "leak" (minor)}'])
def test_a_closed_reply_is_broken_and_not_cut(reply):
    assert unfence.try_parse(reply, BUG).error.kind == "syntax"
    assert unfence.try_parse(reply, BUG, finish_reason="length").error.kind == "truncated"


def test_pick_still_chooses():
    reply = '{"passed": true}\nOr {"passed": false}, perhaps.'
    assert unfence.parse(reply, VOTE, pick="first") == {"passed": True}
    assert unfence.parse(reply, VOTE, pick="last") == {"passed": False}


def test_all_that_is_passed_over_has_a_kind():
    reply = (
        f'{json.dumps(VOTE)}\n[1, 2]\nLike {{"passed": true}}.\n```js\nf({{"passed": true}})\n```\n'
        '{"passed": false}\n{"passed": false}'
    )
    kinds = [each.kind for each in unfence.try_parse(reply, VOTE).passed_over]
    assert kinds == ["schema_echo", "unlike_target", "mention", "nested", "repeat"]


texts = st.text("ab 한中'#:,", max_size=8).map(lambda text: f"x{text}x")
votes = st.fixed_dictionaries({"passed": st.just(True)}, optional={"why": texts})
leads = st.sampled_from(["", "Here it is:\n\n", "결과입니다.\n", "<think>Hm.</think>\n"])
HOLDERS = [
    "passed: false\nwhy: it printed @",
    "why: '@'\npassed: false",
    "why: |\n  @\npassed: false",
    "Passed: false\nWhy: >-\n  see\n  @",
    "passed: false\nearlier: @",
    "- passed: false\n  why: @",
    "```yaml\npassed: false\nwhy: |\n  @\n```",
    "```yaml\nlog:\n  - @\n```",
    "<passed>false</passed>\n<why>@</why>",
    "<why>\n@\n</why>\n<passed>false</passed>",
    "<quote>@</quote><passed>false</passed>",
    "<vote><passed>false</passed><why><![CDATA[@]]></why></vote>",
    "<log>saw @</log>",
    "```python\nold = @\n```",
    "```js\nsend(\n@\n)\n```",
    "```sql\nSELECT '@'\n```",
]


@settings(max_examples=300)
@given(votes, st.sampled_from(HOLDERS), leads, st.sampled_from([None, 2]), st.sampled_from(["\n", "\r\n"]))
def test_a_value_inside_something_else_never_stands_for_the_whole(vote, holder, lead, indent, line_end):
    inner = json.dumps(vote, indent=indent, ensure_ascii=False).replace("\n", "\n    ")
    result = unfence.try_parse((lead + holder.replace("@", inner)).replace("\n", line_end), VOTE)
    assert not result.ok or result.value["passed"] is False


# Prose is between « and ».
PARTS = [
    '```json\n{"bugs": [{"what": "a"}]}\n```',
    '{"bugs": []}',
    '«Wait, it should be» {"bugs": [{"what": "b"}]}.',
    '«For example», {"bugs": []} «means none».',
    '«Answer»: {"bugs": [{"what": "c"}]}',
    '«Result»: {"bugs": []}',
    '{"bugs": [{"what": "d"}, // «more items omitted»\n]}',
    '{"bugs": [{"what": "e"} // «the worst»\n]}',
    "\nsummary: fine\nbugs: []\n",
    "<summary>fine</summary>",
    '<«answer»>«It is» {"bugs": [{"what": "f"}]}</«answer»>',
    "«I am not sure of this».",
    "«Note»: «this is all»",
    "«Corrected»:",
]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PARTS), min_size=1, max_size=3),
    st.sampled_from(["\n", "\n\n"]),
    st.sampled_from(["zork", "Blip", "뷁뷁", "甲乙"]),
)
def test_unknown_words_give_the_same_value_or_a_refusal(parts, gap, word):
    marked = gap.join(parts)
    known = unfence.try_parse(re.sub("[«»]", "", marked), REPORT)
    unknown = unfence.try_parse(
        re.sub("«(.*?)»", lambda prose: re.sub(r"\w+", word, prose[1]), marked), REPORT
    )
    assert not unknown.ok or (known.ok and unknown.value == known.value)
