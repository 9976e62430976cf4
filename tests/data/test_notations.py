"""What models write instead of JSON: YAML, tags, and a label on the last line."""

from typing import Literal

import pytest
from pydantic import BaseModel

import unfence


class Stop(BaseModel):
    town: str
    minutes: int | None = None


class Trip(BaseModel):
    code: str
    booked: bool
    note: str | None = None
    stops: list[Stop] = []


class Solved(BaseModel):
    reasoning: str
    answer: str


class Memo(BaseModel):
    title: str = ""
    note: str = ""


Wind = Literal["calm", "gale"]
A7 = {"code": "A7", "booked": True}
STOPS = [{"town": "Ely", "minutes": 5}, {"town": "Diss"}]


def plain(value):
    if isinstance(value, list):
        return [plain(each) for each in value]
    return value.model_dump(exclude_defaults=True) if isinstance(value, BaseModel) else value


YAML = [
    ("code: A7\nbooked: true", Trip, A7),
    ("\ufeffcode: A7\r\nbooked: yes\r\n", Trip, A7),
    ("code: 0070\nbooked: no\nnote: no", Trip, {"code": "0070", "booked": False, "note": "no"}),
    ("code: 1.10\nbooked: true\nnote: null", Trip, {**A7, "code": "1.10"}),
    ("Code: A7\nBooked: True", Trip, A7),
    ("결과는 다음과 같습니다.\n\ncode: A7\nbooked: true\n\n참고: 끝입니다.", Trip, A7),
    ("Result:\ncode: A7\nbooked: true", Trip, A7),
    ("Note: all done\n\ncode: A7\n\nbooked: true", Trip, A7),
    ("<think>code: B1</think>code: A7\nbooked: true", Trip, A7),
    ("Here:\n```\ncode: A7\nbooked: true\n```\nBye.", Trip, A7),
    ("```yml\n---\n# the trip\ncode: 'A7' # as given\nbooked: true\n```", Trip, A7),
    ("1. The trip:\n   ```yaml\n   code: A7\n   booked: true\n   ```", Trip, A7),
    ("trip:\n  code: 12\n  booked: true", Trip, {**A7, "code": "12"}),
    ("code: A7\nbooked: true\nnote: mind this: it rains", Trip, {**A7, "note": "mind this: it rains"}),
    ("code: A7\nnote: |\n  a: 1\n\n  # b\nbooked: true", Trip, {**A7, "note": "a: 1\n\n# b\n"}),
    (
        "code: A7\nbooked: true\nstops:\n- town: Ely\n  minutes: 5\n- {town: Diss}",
        Trip,
        {**A7, "stops": STOPS},
    ),
    ("code: A7\nbooked: true\nstops: []", Trip, A7),
    ("The stops are:\n- town: Ely\n  minutes: 5\n\n- town: Diss", list[Stop], STOPS),
    ("stops:\n  - town: 12", list[Stop], [{"town": "12"}]),
    ("<answer>\ncode: A7\nbooked: true\n</answer>", Trip, A7),
    ("```\nCode: A7\nBooked: true\n```", Trip, A7),
    ("town: Ely", Stop, {"town": "Ely"}),
    ("town: the </s> token", Stop, {"town": "the </s> token"}),
    ("minutes: 5\ntown: Ely<|im_end|>", Stop, STOPS[0]),
    ("```yaml\nminutes: 5\ntown: Ely</s>", Stop, STOPS[0]),
    ("minutes: 5\ntown: Ely<|im_end|>\n<|im_start|>user\ntown: Diss", Stop, STOPS[0]),
    ("town: Ely\nminutes: 5\n\nI wrote `minutes: 5` as it is near.", Stop, STOPS[0]),
    ("```yaml\ntown: Ely\n```\n- **town**: where it stops\n- minutes: not given", Stop, {"town": "Ely"}),
    ("reasoning: two and two\nanswer: 4", Solved, {"reasoning": "two and two", "answer": "4"}),
]
TAGS = [
    ("<code>A7</code><booked>true</booked>", Trip, A7),
    ("Sure.\r\n<code>\r\nA7\r\n</code>\r\nand\r\n<booked>Yes</booked>\r\nBye.", Trip, A7),
    ("<trip>\n <code>007</code>\n <booked>true</booked>\n <note/>\n</trip>", Trip, {**A7, "code": "007"}),
    ('```xml\n<?xml version="1.0"?>\n<trip code="A7"><booked>true</booked></trip>\n```', Trip, A7),
    ("<town>Fish & <b>chips</b> &amp; peas</town>", Stop, {"town": "Fish & <b>chips</b> &amp; peas"}),
    ('<stop town="Ely" minutes="5"/>', Stop, STOPS[0]),
    ("<town>A &amp; B &lt;3</town>", Stop, {"town": "A & B <3"}),
    ("<town>Orl&#233;ans &amp; &#x41;</town>", Stop, {"town": "Orléans & A"}),
    ('<stop town="Ely" minutes="5"/>', list[Stop], STOPS[:1]),
    ("<note><s>a</s></note><code>A7</code><booked>1</booked>", Trip, {**A7, "note": "<s>a</s>"}),
    ("<town> Ely </town> <minutes> 5 </minutes>", Stop, STOPS[0]),
    ("<town>Diss</town>\nI left `<minutes>` out.", Stop, STOPS[1]),
    ("<town><![CDATA[a </town> b]]></town>", Stop, {"town": "a </town> b"}),
    ("It is <town>Ely</town>, I think.", Stop, {"town": "Ely"}),
    (
        "<code>A7</code><booked>true</booked><stops><stop><town>Ely</town><minutes>5</minutes></stop>"
        "<stop><town>Diss</town></stop></stops>",
        Trip,
        {**A7, "stops": STOPS},
    ),
    ('<code>A7</code><booked>1</booked><stops>[{"town": "Diss"}]</stops>', Trip, {**A7, "stops": STOPS[1:]}),
    ("<stop><town>Ely</town><minutes>5</minutes></stop>\n<stop><town>Diss</town></stop>", list[Stop], STOPS),
    ("<stops>\n<stop><town>Diss</town></stop>\n</stops>", list[Stop], STOPS[1:]),
    ("<reasoning>2 < 3</reasoning>\n<answer>3</answer>", Solved, {"reasoning": "2 < 3", "answer": "3"}),
    ("셋씩 네 묶음입니다.\n<answer>12</answer>", int, 12),
    ("<sure>90</sure>\n<Answer> gale </Answer>", Wind, "gale"),
    ("<answer>007</answer>", str, "007"),
]
LABELS = [
    ("Trees are down, so:\n\n**Gale**", Wind, "gale"),
    ("나무가 쓰러졌습니다.\r\n- gale\r\n", Wind, "gale"),
    ("Three fours.\n12", int, 12),
    ("Boxes: 3\nEach: 4\nAnswer:\n12", int, 12),
    ("It is not on the list.\nNo.", bool, False),
]


@pytest.mark.parametrize(
    ("name", "reply", "target", "value"),
    [(name, *row) for name, rows in {"yaml": YAML, "tags": TAGS, "label": LABELS}.items() for row in rows],
)
def test_read(name, reply, target, value):
    result = unfence.try_parse(reply, target)
    assert plain(result.value) == value
    assert name in {repair.name for repair in result.repairs}
    assert not unfence.try_parse(reply, target, repair=False).ok


@pytest.mark.parametrize(
    ("reply", "target", "kind"),
    [
        ("Note: nothing to report.", Memo, "no_answer"),
        ("note: nothing to report.", Memo, "no_answer"),
        ("- title: what it is called\n- note: anything else", Memo, "no_answer"),
        ("town: Ely\nminutes: 5", None, "no_answer"),
        ("```yaml\ntown: Ely\nminutes: 1", Stop, "truncated"),
        ("```\ntown: Ely\nminutes: 1", Stop, "truncated"),
        ("title: a\nnote: she said\nthat it rains", Memo, "syntax"),
        ("title: a\nnote: It rains.\n\nSo it is off.", Memo, "syntax"),
        ("title: a\nnote: bug #12 again", Memo, "syntax"),
        ("title: a\nnote: #fff", Memo, "syntax"),
        ("title: a note: b\nnote: c", Memo, "syntax"),
        ("title: &a x\nnote: *a", Memo, "syntax"),
        ('title: a\nnote: "2 \\times 3"', Memo, "syntax"),
        ("title: <title>\nnote: ...", Memo, "syntax"),
        ("code: A7\nbooked: true\nstops:\n  # 여기에 적으세요", Trip, "syntax"),
        ("code: A7\nbooked: true\nstops:", Trip, "syntax"),
        ("```yaml\n- town: Ely\n# 여덟 곳\n- town: Diss\n```", list[Stop], "syntax"),
        ("```yaml\n- town: Ely\n  # 여덟 곳\n```", list[Stop], "syntax"),
        ("- town: Ely\n- ...", list[Stop], "syntax"),
        ("```yaml\n- town: Ely\n...\n```", list[Stop], "syntax"),
        ("town: Ely\n\nmins: 5", Stop, "syntax"),
        ("```yaml\ntags: a, b\n```", dict[str, list[str]], "no_answer"),
        ("code: A7\nbooked: true\nstops: Ely, Diss", Trip, "syntax"),
        ("<town>Ely</town> <minutes>1", Stop, "truncated"),
        ("<answer>calm</answer>\nNo, a gale.", Wind, "ambiguous"),
        ("So:\n```python\nx = 1\n12", int, "no_answer"),
        ("town: Ely\ntown: Diss", Stop, "ambiguous"),
        ("town: Ely\nminutes: 5\n---\ntown: Diss\nminutes: 6", Stop, "syntax"),
        ("```yaml\ntown: Ely\n---\ntown: Diss\n```", Stop, "ambiguous"),
        ('town: Ely\nminutes: 5\n\n{"town": "Diss"}', Stop, "ambiguous"),
        ("town: Ely\nminutes: soon", Stop, "invalid"),
        ("<town>Ely</town>\n<minutes>1", Stop, "truncated"),
        ("<town>Ely</town>\n<min", Stop, "truncated"),
        ("<stop>\n<town>Ely</town>", Stop, "truncated"),
        ("<stops><stop><town>Ely</town></stop>", list[Stop], "truncated"),
        ("<stop><town>Ely</town></stop>\n<stop><to", list[Stop], "truncated"),
        ("<answer>4", int, "no_answer"),
        ("Ely has <town>Ely</town>\n<town>Diss", Stop, "truncated"),
        ("<town>Ely</town><town>Diss</town>", Stop, "ambiguous"),
        ("<answer>4</answer> No: <answer>5</answer>", int, "ambiguous"),
        ("<code>A7</code><booked>1</booked><stops>Ely, Diss</stops>", Trip, "syntax"),
        ("<code>A7</code><booked>1</booked><stops><!-- 여기 --></stops>", Trip, "syntax"),
        ("<town>Ely</town><mins>5</mins>", Stop, "invalid"),
        ("<town>...</town>", Stop, "syntax"),
        ("<sure>90</sure>", int, "no_answer"),
        ("Put it in <town> tags, closed by </town>.", Stop, "no_answer"),
        ("It is one of:\n- calm\n- gale", Wind, "ambiguous"),
        ("gale\nis what it is not.", Wind, "no_answer"),
        ("Rating: 4\n\n**Confidence:**\n5", int, "ambiguous"),
        ("바람： calm\n제외：\ngale", Wind, "ambiguous"),
        (
            '```\nclass Memo(Base):\n    """A memo."""\n\n    title: str\n    note: str\n```',
            Memo,
            "no_answer",
        ),
        ("title: a,\nnote: b", Memo, "syntax"),
        ("minutes: 5\ntown: Ely</s>, Diss", Stop, "ambiguous"),
        ("Sure! note: b\ncode: A7\nbooked: true", Trip, "ambiguous"),
        ('"minutes": 5\ntown: Ely', Stop, "ambiguous"),
        ("town: Ely\nminutes: 5\n\n잠깐, minutes: 6 입니다.", Stop, "ambiguous"),
        ("```yaml\ntown: Ely\n```\nNein, `town: Diss`.", Stop, "ambiguous"),
        ("code: A7\nbooked: true\nstops:\n- town: Ely\n\nDazu\n\n- town: Diss", Trip, "ambiguous"),
        ("<town>Ely</town>\n- <minutes>5", Stop, "syntax"),
        ("<town>Ely</town> in <minutes> 5 </minutes>", Stop, "syntax"),
        ("<town>Ely</town>\n<minutes unit=m>5</minutes>", Stop, "syntax"),
        ('<town value="Ely"/>', Stop, "syntax"),
        ('<code>A7</code><booked>1</booked><stops count="2"/>', Trip, "syntax"),
        ("<stop><town>Ely</town></stop>\n<stop>Diss</stop>", list[Stop], "syntax"),
        ("<stop><town>Ely</town></stop><stop><place>Diss</place></stop>", list[Stop], "syntax"),
        ("<error><town>unknown</town></error>", Stop, "syntax"),
        (
            '<reasoning>a</reasoning><answer>So: {"reasoning": "a", "answer": "3"}</answer>',
            Solved,
            "ambiguous",
        ),
        ("The steps:\n1. Count\n2.", int, "syntax"),
    ],
)
def test_refused(reply, target, kind):
    assert unfence.try_parse(reply, target).error.kind == kind


@pytest.mark.parametrize("finish_reason", ["length", "a new word"])
@pytest.mark.parametrize(
    ("reply", "target", "is_closed"),
    [
        ("town: Ely\nminutes: 1", Stop, False),
        ("<town>Ely</town>", Stop, False),
        ("So:\n12", int, False),
        ("```yaml\ntown: Ely\n```", Stop, True),
        ("<stop><town>Ely</town></stop>", Stop, True),
        ("<answer>12</answer>", int, True),
    ],
)
def test_only_a_closed_answer_survives_a_doubtful_ending(reply, target, is_closed, finish_reason):
    result = unfence.try_parse(reply, target, finish_reason=finish_reason)
    assert result.ok if is_closed else result.error.kind == "truncated"


@pytest.mark.parametrize(
    "reply",
    [
        "Here:\n\n- town: Ely\n- minutes: 5\n  town: Diss",
        "Here:\n<stops><stop><town>Ely</town></stop>\n\n<stop><minutes>5</minutes><town>Diss</town></stop></stops>",
    ],
)
def test_every_part_has_its_place(reply):
    result = unfence.try_parse(reply, list[Stop])
    assert reply[slice(*result.span_of((1, "town")))] == "Diss"
    [problem] = unfence.try_parse(reply.replace("5", "x"), list[Stop]).error.problems
    assert (problem.path, problem.line) == ((1, "minutes"), 4)


def test_half_of_a_character_in_tags_is_refused():
    target = {"type": "object", "properties": {"town": {"type": "string"}}}
    assert unfence.parse("<town>Ely</town>", target) == {"town": "Ely"}
    assert unfence.try_parse("<town>El\ud800</town>", target).error.kind == "syntax"
