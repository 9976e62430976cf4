"""Tables, CSV, points and sections."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

import unfence
from unfence.reply import phrases


class Part(BaseModel):
    name: str
    unit_count: int


class Crate(BaseModel):
    parts: list[Part]


class Order(BaseModel):
    buyer: str
    note: str
    labels: list[str] = []
    parts: list[Part] = []
    days: int | None = None


Parts, Words = list[Part], list[str]
HEAD = "| Name | Unit count |\n|---|--:|\n"
TABLE = HEAD + "| 007 | 2 |\n| Hinge | 12 |"
CSV = "name,unit_count\n007,2\nHinge,12"
PARTS = [Part(name="007", unit_count=2), Part(name="Hinge", unit_count=12)]
ORDER = Order(buyer="Ito", note="urgent")

READ = [
    ("table", TABLE, Parts, PARTS),
    ("table", TABLE, Crate, Crate(parts=PARTS)),
    ("table", "\ufeff" + TABLE.replace("\n", "\r\n") + "\r\n", Parts, PARTS),
    ("table", f"재고입니다.\n\n{TABLE}\n\nAsk me for more.", Parts, PARTS),
    ("table", f"```markdown\n{TABLE}\n```", Parts, PARTS),
    ("table", "**name** | **unit_count**\n-|-\n`007` | 2\n**Hinge** | 12", Parts, PARTS),
    ("table", HEAD + "| 007 | 2 |\n\n| Hinge | 12 |", Parts, PARTS),
    ("table", f"{TABLE}\n\n| Code | Meaning |\n|-|-|\n| a | b |", Parts, PARTS),
    ("table", HEAD + r'| a \| ["b"] | 1 |', Parts, [Part(name='a | ["b"]', unit_count=1)]),
    ("table", HEAD + "| Other parts | 1 |", Parts, [Part(name="Other parts", unit_count=1)]),
    ("csv", CSV, Parts, PARTS),
    ("csv", CSV.replace(",", "\t"), Parts, PARTS),
    ("csv", "Stock:\n```csv\r\nname;unit_count\r\n007;2\r\n\r\nHinge;12\r\n```", Parts, PARTS),
    ("csv", 'name,unit_count\n"a, ""b""\nc",1', Parts, [Part(name='a, "b"\nc', unit_count=1)]),
    ("points", "- oak\n- **ash**", Words, ["oak", "ash"]),
    ("points", "1. oak\n\n2. ash", Words, ["oak", "ash"]),
    ("points", "Here are the trees:\n\n* oak\n* ash\n\nEnjoy.", Words, ["oak", "ash"]),
    ("points", "나무는 다음과 같습니다.\n- oak\n- ash", Words, ["oak", "ash"]),
    ("points", "- 4\n- 5", list[int], [4, 5]),
    ("missing_brackets", '"oak, red", "ash"', Words, ["oak, red", "ash"]),
    ("bold_keys", "**Buyer:** Ito\n**Note**: urgent\n\nAnything else?", Order, ORDER),
    ("bold_keys", "- **Buyer:** Ito\n- **Note:** urgent", Order, ORDER),
    (
        "bold_keys",
        "**Buyer:** Ito\n**Note:** urgent\n**Labels:**\n- a\n- b\n**Days:** 4",
        Order,
        Order(buyer="Ito", note="urgent", labels=["a", "b"], days=4),
    ),
    ("headings", "# Order\n## Buyer\nIto\n\n## Note\nurgent", Order, ORDER),
    (
        "headings",
        f"## Buyer\nIto\n## Note\nSoon.\n\nOr sooner.\n## Parts\n{TABLE}",
        Order,
        Order(buyer="Ito", note="Soon.\n\nOr sooner.", parts=PARTS),
    ),
    (
        "field_markers",
        '[[ ## buyer ## ]]\nIto\n[[ ## note ## ]]\nurgent\n[[ ## labels ## ]]\n["a"]\n[[ ## completed ## ]]',
        Order,
        Order(buyer="Ito", note="urgent", labels=["a"]),
    ),
    ("yaml", "<|begin_of_box|>Buyer: Ito\nNote: urgent<|end_of_box|>", Order, ORDER),
    ("escaped_json", r"{\"buyer\": \"Ito\", \"note\": \"urgent\"}", Order, ORDER),
]
# Structure alone refuses these.
REFUSED = [
    (TABLE + "\n| ... | ... |", Parts),
    (TABLE + "\n| Latch |", Parts),
    (TABLE + "\n| Latch | 1", Parts),
    (TABLE + "\n| a | b | 1 |", Parts),
    (TABLE + "\n\n… 그 외", Parts),
    (TABLE + "\n\n다음 쪽:\n\n| Latch | 1 |", Parts),
    (f"{TABLE}\n\n{HEAD}| Latch | 1 |", Parts),
    (HEAD, Parts),
    ("| Name |\n|---|\n| Hinge |", Parts),
    (f"```python\nDOC = '''\n{TABLE}\n'''\n```", Parts),
    (f"<example>\n{TABLE}\n</example>", Parts),
    (f"{TABLE}\n\n[]", Parts),
    (f'{TABLE}\n\n{{"name": "Latch", "unit_count": 1}}', Parts),
    (f'{{"buyer": "Ito", "note": "urgent"}}\n\n{TABLE}', Order),
    (CSV + "\nLatch,1,200", Parts),
    (CSV + "\n\nLatch,1", Parts),
    (f"```csv\n{CSV}", Parts),
    (f"```csv\n{CSV}\n...\n```", Parts),
    ("읽을 수 없는 이유:\n- 흐림\n- 누락", Words),
    ("- 흐림\n- 누락\n\n그래서 목록은 없습니다.", Words),
    ("1. 흐림\n2. 누락\n\n그래서 목록은 없습니다.", Words),
    (TABLE + "\n| Итого | 14 |", Parts),
    (TABLE + "\n| | 9 |", Parts),
    (TABLE + "\n| **Среднее** | **7** |", Parts),
    ("**Name:** a\n**Unit count:** 4\n\n아니, 3개입니다.", Part),
    ("name;unit_count\na;1.200\nb;50\nYhteensä;1.250", Parts),
    (TABLE + "\n| ~~Latch~~ | 1 |", Parts),
    (TABLE + "\n\n| Tool | Unit count |\n|-|-|\n| Saw | 1 |", Parts),
    ("buyer,note\nIto,urgent\nKiitos, hei", list[Order]),
    ("**Buyer:** [Your name]\n**Note:** urgent", Order),
    ("**Buyer:** Ito\n**Note:** urgent\n**Tags:**\n- a\n- b", Order),
    ("- nothing found", Words),
    ("- oak\n  - red\n- ash", Words),
    ("1. oak\n2. ash\n4. elm", Words),
    ("1. oak\n2. ash\n3.", Words),
    ("- oak\n- ash\n- ...", Words),
    ("1. oak\n2. ash\n\n[]", Words),
    ("**Buyer:** Ito", Order),
    ("**Buyer:** Ito\n**Note:** a\n**Buyer:** Oh\n**Note:** b", Order),
    ("**Buyer:** Ito\n**Note:** urgent **Days:** 3", Order),
    ("**Buyer:** Ito\n**Note:** urgent\nDays: 3", Order),
    ("**Buyer:** Ito\n**Note:** Send it soon.\n\nOr sooner.", Order),
    ("Fields:\n- **buyer**: who pays\n- **note**: anything", Order),
    ("## Buyer\nIto\n## Note\nurgent\n## Labls\n- a", Order),
]


@pytest.mark.parametrize(("name", "reply", "target", "value"), READ)
def test_read(name, reply, target, value):
    result = unfence.try_parse(reply, target)
    assert result.value == value
    assert name in {repair.name for repair in result.repairs}
    assert not unfence.try_parse(reply, target, repair=False).ok


@pytest.mark.parametrize("knows_words", [True, False])
@pytest.mark.parametrize(("reply", "target"), REFUSED)
def test_refused(reply, target, knows_words, monkeypatch):
    if not knows_words:
        monkeypatch.setattr(phrases, "PHRASES", {purpose: {} for purpose in phrases.PHRASES})
    assert not unfence.try_parse(reply, target).ok


@pytest.mark.parametrize(
    ("reply", "target"),
    [
        (TABLE + "\n| **Total** | 14 |", Parts),
        (TABLE + "\n| 30 more | - |", Parts),
        (TABLE + "\n| Average | 7 |", Parts),
        (HEAD + "| None found | 0 |", Parts),
        (f"Please send the stock in this form:\n\n{TABLE}", Parts),
        (f"{TABLE}\n\nActually, the hinges are sold.", Parts),
        ("Before I answer, here are my questions:\n1. Where?\n2. When?", Words),
        ("- oak\n- ash\n- ...and many more", Words),
        ("- oak\n- ash\n- etc.", Words),
        ("I could not read it. Here are the reasons:\n- blurred\n- torn", Words),
    ],
)
def test_known_words_are_a_further_reason_to_refuse(reply, target):
    assert not unfence.try_parse(reply, target).ok


@pytest.mark.parametrize(("reply", "target"), [(TABLE, Parts), (CSV, Parts), ("- oak\n- ash", Words)])
def test_nothing_shows_that_a_cut_list_is_whole(reply, target):
    assert unfence.try_parse(reply, target, finish_reason="length").error.kind == "truncated"


@pytest.mark.parametrize(
    "reply",
    [
        "**Name:** a\n**Unit count:** 4\n**Final name:** b",
        "**Name:** A hinge.\n**But:** no.\n**Unit count:** 4",
    ],
)
def test_another_key_is_not_dropped_if_it_may_belong_to_a_value(reply):
    assert not unfence.try_parse(reply, Part).ok


@pytest.mark.parametrize("counts", [(1, 2, 3), (2, 0, 2), (4, 5, 8)])
def test_a_last_row_that_is_no_sum_is_a_record(counts):
    reply = HEAD + "".join(f"| a | {count} |\n" for count in counts)
    assert tuple(each.unit_count for each in unfence.parse(reply, Parts)) == counts


def test_every_cell_has_its_place():
    result = unfence.try_parse(TABLE, Parts)
    assert TABLE[slice(*result.span_of((1, "name")))] == "Hinge"
    [problem] = unfence.try_parse(TABLE.replace("12", "many"), Parts).error.problems
    assert (problem.path, problem.line) == ((1, "unit_count"), 4)


@pytest.mark.parametrize("size", [1, 7])
@pytest.mark.parametrize("reply", [f"Stock [1]:\n\n{TABLE}\n\nBye.", f"```csv\n{CSV}\n```"])
def test_a_stream_gives_each_row_when_its_line_ends(reply, size):
    stream, counts = unfence.Stream(Parts), set()
    for start in range(0, len(reply), size):
        stream.feed(reply[start : start + size])
        counts.add(len(stream.items))
    assert counts == {0, 1, 2}
    assert stream.items == [unfence.Item((0,), PARTS[0]), unfence.Item((1,), PARTS[1])]
    assert stream.finish() == PARTS


def test_a_stream_skips_no_row():
    stream = unfence.Stream(Parts)
    stream.feed(HEAD + "| [a] {} | 1 |\n| short |\n| Latch | 3 |\n")
    assert stream.snapshot() == [{"name": "[a] {}", "unit_count": 1}]


LEADS = ["", "Here are the results:", "I could not read it, because:", "For example:", "Answer:"]
REMARKS = ["", "I hope this helps.", "More rows follow:", "Note: this is all"]


@settings(max_examples=300)
@given(
    st.sampled_from(LEADS), st.sampled_from(READ), st.sampled_from(REMARKS), st.sampled_from(["zork", "뷁"])
)
def test_unknown_words_give_the_same_value_or_a_refusal(lead, case, remark, word):
    _, answer, target, value = case
    lead, remark = (re.sub(r"\w+", word, prose) for prose in (lead, remark))
    result = unfence.try_parse(f"{lead}\n\n{answer}\n\n{remark}", target)
    assert not result.ok or result.value == value
