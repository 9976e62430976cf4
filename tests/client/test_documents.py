import asyncio
import json
import pickle
import random
import re
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field, field_validator, model_validator
from typing_extensions import TypedDict

from unfence import (
    After,
    AsyncClient,
    AttemptsExhausted,
    BackendError,
    Client,
    Code,
    DateOrder,
    DecimalMark,
    Document,
    DocumentFailed,
    DocumentStopped,
    Done,
    Item,
    Partial,
    Quoted,
    Reply,
    Synonyms,
    TargetError,
)
from unfence.backends import Usage

FILLER = "Nothing of note is said in this paragraph, which only takes up room. " * 4


def long(*paragraphs):
    """Each of them is in another part of 500 characters."""
    return f"\n\n{FILLER}\n\n{FILLER}\n\n".join(paragraphs)


class Reader:
    """Answers with `answer(text)`, for the text that it is shown."""

    def __init__(self, answer):
        self.answer, self.shown = answer, []

    def __call__(self, messages):
        asked = next(each["content"] for each in messages if each["role"] == "user")
        self.shown.append(text := "\n".join(re.findall(r"```\n(.*?)\n```", asked, re.DOTALL)))
        return Reply(json.dumps(self.answer(text)), "stop", Usage(10, 1))


def firms(text):
    return re.findall(r"Firm \w+", text)


def run(answer, target, document, **options):
    return Client(Reader(answer)).run("Read.", target, document=document, **{"part_size": 500} | options)


def test_a_document_that_fits_is_sent_whole_and_the_task_is_no_source():
    client = Client(reader := Reader(lambda text: ["Firm A", "Firm Z"]))
    document = Document("Cover.\n\nBy Firm A.", "a.pdf", (0, 8))
    evidence = client.run("List firms, such as Firm Z.", list[str], document=document).evidence
    assert reader.shown == [document.text]
    assert [(each.source, each.page) for each in evidence.values()] == [((11, 17), 2), (None, None)]


@pytest.mark.parametrize("kind", [Client, AsyncClient])
def test_the_same_item_at_one_place_is_one_and_at_two_places_two(kind):
    text = "\n".join(f"Line {number} names Firm {'AB'[number % 5 == 0]}." for number in range(200))
    asked = kind(reader := Reader(firms)).run("Read.", list[str], document=text, part_size=500)
    done = asyncio.run(asked) if kind is AsyncClient else asked
    assert [each.source for each in done.evidence.values()] == [
        m.span() for m in re.finditer(r"Firm \w", text)
    ]
    assert done.value == firms(text)
    assert done.usage.output_tokens == len(reader.shown) == len(done.parts) == len(done.attempts) > 9


@pytest.mark.parametrize("part_size", [1000, 3000, 8000])
def test_each_mention_in_a_chinese_text_has_its_place(part_size):
    pick, names = random.Random(1).choice, ["张伟", "王芳", "李娜", "北京", "上海", "他", "她"]
    forms = ["{}昨天见到了{}，谈了很久。", "听说{}和{}都不在，大家只好等到天黑。", "{}没有回答！{}呢？"]
    text = "".join(pick(forms).format(pick(names), pick(names)) for _ in range(900))
    mention = re.compile("|".join(names))
    done = run(mention.findall, list[str], text, part_size=part_size)
    assert [each.source for each in done.evidence.values()] == [m.span() for m in mention.finditer(text)]


def test_a_record_that_a_cut_runs_through_is_one():
    def rows(text):
        found = re.findall(r"(Firm \d+)\n(?:owes (\d+))?", text)
        return [{"name": name, "owes": int(owes) if owes else None} for name, owes in found]

    text = "".join(f"Firm {number}\nowes {number + 1000}\n" for number in range(300))
    assert run(rows, None, text).value == rows(text)


class Party(BaseModel):
    name: Annotated[str, Quoted()] = Field(validation_alias="firm")
    role: Annotated[Literal["buyer", "seller"], Synonyms({"vendor": "seller"})]


class Terms(BaseModel):
    rent: int = Field(gt=0)
    city: str


class Lease(BaseModel):
    parties: list[Party] = Field(min_length=2)
    terms: Terms
    note: str | None
    copies: int = 1

    @field_validator("parties")
    @classmethod
    def shouted(cls, parties):
        return [party.model_copy(update={"name": party.name + "!"}) for party in parties]

    @model_validator(mode="after")
    def affordable(self):
        assert self.terms.rent < 5000, "too dear"
        return self


def terms(text):
    rents, city = re.findall(r"rent is (\d+)", text), re.search(r"in (Oslo)", text)
    return {"rent": int(rents[-1]) if rents else None} | ({"city": city[1]} if city else {})


def lease(text):
    parties = [{"firm": name, "role": role} for name, role in re.findall(r"(Firm \w) as (\w+)", text)]
    return {"parties": parties, "terms": terms(text)} if parties or any(terms(text).values()) else {}


LEASE = ("Firm A as buyer.", "The rent is 900.", "Firm B as vendor, in Oslo.", "Again, the rent is 900.")


@pytest.mark.parametrize("flat", [False, True])
def test_fields_come_from_any_part_and_the_whole_is_validated_once(flat):
    checked, text = [], long(*LEASE)
    done = run(lease, Lease, text, check=checked.append, flat=flat)
    assert done.value.model_dump() == {
        "parties": [{"name": "Firm A!", "role": "buyer"}, {"name": "Firm B!", "role": "seller"}],
        "terms": {"rent": 900, "city": "Oslo"},
        "note": None,
        "copies": 1,
    }
    assert checked == [done.value]
    assert done.evidence["parties", 1, "name"].source.start == text.index("Firm B")
    assert done.evidence["terms", "rent"].source.start == text.index("900")


@dataclass
class TermsAsClass:
    rent: int
    city: str


class TermsAsDict(TypedDict):
    rent: int
    city: str


TERMS = {
    "properties": {
        "rent": {"type": "integer"},
        "city": {"type": "string"},
        "due": {"$ref": "#/properties/rent"},
    },
    "required": ["rent", "city"],
    "additionalProperties": False,
}


@pytest.mark.parametrize(
    "target", [TermsAsClass, TermsAsDict, Terms | None, TERMS, Terms.model_json_schema()]
)
def test_any_kind_of_record_may_be_spread_over_parts(target):
    value = run(terms, target, long(*LEASE)).value
    assert (value if isinstance(value, dict) else vars(value)) == {"rent": 900, "city": "Oslo"}


@pytest.mark.parametrize("target", [int, {"type": "integer"}])
def test_a_lone_value_may_be_absent_from_a_part(target):
    assert run(lambda text: terms(text)["rent"], target, long(*LEASE)).value == 900


class Payment(BaseModel):
    day: Annotated[date, DateOrder("DMY"), Quoted()]
    rate: Annotated[float, DecimalMark(","), Quoted()]
    code: str


def test_dates_and_amounts_as_people_write_them_are_read_once():
    def payment(text):
        return dict(re.findall(r"(day|rate|code) is (\S+)", text))

    done = run(payment, Payment, long("The day is 03/04/2020", "The rate is 1,125", "The code is 1.125"))
    assert done.value == Payment(day=date(2020, 4, 3), rate=1.125, code="1.125")


def test_a_set_has_each_value_once():
    assert run(firms, {"type": "array", "uniqueItems": True}, long("Firm A", "Firm A")).value == ["Firm A"]


@pytest.mark.parametrize(
    ("paragraphs", "message"),
    [
        (LEASE[1:], "parties: .*at least 2"),
        (LEASE[::2], "terms.rent: is missing"),
        ((*LEASE[::2], "rent is 9000"), "dear"),
    ],
)
def test_a_whole_that_is_not_valid_is_refused(paragraphs, message):
    with pytest.raises(DocumentFailed, match=message):
        run(lease, Lease, long(*paragraphs))


CHANGED = long("In Oslo, in Oslo the rent is 900.", "From May the rent is 950.")


def test_where_parts_disagree_the_model_sees_the_passages_side_by_side():
    done = Client(reader := Reader(terms)).run("Read.", Terms, document=CHANGED, part_size=500, jobs=1)
    assert re.findall(r"rent is (\d+)", reader.shown[-1]) == ["900", "950"]
    assert (done.value.rent, done.evidence["rent",].source.start) == (950, CHANGED.index("950"))


@pytest.mark.parametrize("verdict", [None, 925, "both"])
def test_a_disagreement_that_is_not_settled_is_shown(verdict):
    def answer(text):
        return {"rent": verdict} if text.count("rent is") == 2 else terms(text)

    with pytest.raises(DocumentFailed, match=r"(?s)ambiguous: rent: .*rent is 900.*rent is 950"):
        run(answer, Terms, CHANGED)


def test_a_part_without_an_answer_fails_the_run_and_the_next_run_asks_only_that(tmp_path):
    text, too_hard = long("Firm A", "Firm B", "Firm C"), {"Firm B"}

    def answer(part):
        return [[{}]] if too_hard & set(firms(part)) else firms(part)

    with pytest.raises(AttemptsExhausted, match=r"characters [\d,]+ to") as failure:
        run(answer, list[str], text, cache=tmp_path)
    error = pickle.loads(pickle.dumps(failure.value))
    assert all("Firm B" in text[start:end] for start, end in error.missing)
    assert [firm for each in error.finished.values() for firm in each.value] == ["Firm A", "Firm C"]
    too_hard.clear()
    client = Client(reader := Reader(answer), cache=tmp_path, part_size=500)
    assert client.ask("Read.", list[str], document=text) == firms(text)
    assert len(reader.shown) == len(error.missing)


def test_a_server_that_goes_away_leaves_the_finished_parts_on_the_error():
    def answer(text):
        if "Firm B" in text:
            raise BackendError("gone", kind="unreachable")
        return firms(text)

    with pytest.raises(DocumentStopped, match=r"parts have no answer.*gone") as failure:
        run(answer, list[str], long("Firm A", "Firm B", "Firm C"), jobs=1)
    assert failure.value.kind == "unreachable"
    assert next(iter(failure.value.finished.values())).value == ["Firm A"]


@pytest.mark.parametrize("part_size", [2000, 100_000])
def test_what_is_too_long_is_cut_smaller_and_a_second_run_makes_no_call(tmp_path, part_size):
    def answer(part):
        if len(part) > 900:
            raise BackendError("too long", kind="too_long")
        return firms(part)

    text, steps = long(*(f"Firm {letter}" for letter in "ABCDEF")), []
    client = Client(reader := Reader(answer), cache=tmp_path, part_size=part_size, document=text)
    assert client.ask("Read.", list[str], progress=lambda *step: steps.append(step)) == firms(text)
    assert sum(amount for amount, _ in steps) == steps[-1][1]
    reader.shown.clear()
    again = client.run("Read.", list[str])
    assert (again.value, again.cached, reader.shown) == (firms(text), True, [])


def test_the_size_of_a_part_follows_the_context():
    sizes = [
        max(
            end - start
            for start, end in run(firms, list[str], FILLER * 40, part_size=None, options=given).parts
        )
        for given in ({"num_ctx": 2048}, {"num_ctx": 100_000}, None)
    ]
    assert 700 < sizes[0] <= 1024 < 3000 < sizes[1] == sizes[2] <= 4000


def test_a_stream_shows_the_answer_growing_part_by_part():
    text = long("Firm A", "Firm B")
    *events, done = Client(Reader(firms)).stream("Read.", list[str], document=text, part_size=500, items=True)
    partials = [each.data for each in events if isinstance(each, Partial)]
    assert (partials[0], partials[-1]) == (["Firm A"], ["Firm A", "Firm B"])
    assert [each.value for each in events if isinstance(each, Item)] == done.run.value
    assert isinstance(done, Done)


def test_a_file_of_secrets_is_neither_cached_nor_logged(tmp_path):
    run(firms, list[str], Document("KEY=Firm A", "app/.env"), cache=tmp_path / "cache", log=tmp_path / "log")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("target", "options", "error"),
    [
        (Code("python"), {}, TargetError),
        (int, {"source": "a"}, ValueError),
        (int, {"part_size": 10}, ValueError),
        (int, {"document": " "}, ValueError),
        (int, {"document": b"a"}, TypeError),
    ],
)
def test_the_callers_mistakes_cost_no_call(target, options, error):
    with pytest.raises(error):
        Client(pytest.fail).stream("Read.", target, **{"document": "a"} | options)


def test_a_record_that_two_parts_label_differently_is_one():
    text, labels = "\n".join(f"Firm A{number} signed." for number in range(90)), iter(range(999))
    value = run(lambda part: [{"firm": each, "kind": f"k{next(labels)}"} for each in firms(part)], None, text)
    assert [each["firm"] for each in value.value] == firms(text)


@pytest.mark.parametrize(
    ("form", "pattern"),
    [("Dr. Ana Lee{} spoke. ", r"(?:Dr\. )?Ana \w+"), ("金额98700{}元", r"\d+"), ("98700{},", r"\d+")],
)
def test_a_value_that_a_cut_runs_through_is_given_whole_and_once(form, pattern):
    text = "".join(map(form.format, range(100, 300)))
    for size in (500, 777):
        value = run(lambda part: re.findall(pattern, part), list[str], text, part_size=size).value
        assert value == re.findall(pattern, text)


def test_a_later_buyer_does_not_get_the_earlier_ones_city():
    class Buyer(BaseModel):
        name: str
        city: str | None = None

    class Sale(BaseModel):
        buyer: Buyer

    def answer(text):
        return {
            "buyer": {"name": "Bo"}
            if "Bo" in text
            else {"name": "Al", "city": "Oslo"}
            if "Al" in text
            else None
        }

    assert run(answer, Sale, long("Al of Oslo buys.", "Now Bo buys.")).value.buyer == Buyer(name="Bo")


def test_a_pair_may_be_absent_from_a_part():
    assert run(
        lambda text: [3, 4] if "3" in text else None, tuple[int, int], long("3 by 4", "End")
    ).value == (3, 4)


def test_a_verdict_after_a_cue_is_about_the_whole_text():
    text, grade = long("Start", "End"), Annotated[int, After("[RESULT]")]
    client = Client(lambda messages: f"Fine. [RESULT] {4 if text in messages[0]['content'] else 1}")
    assert client.ask("Grade.", grade, document=text, part_size=500) == 4


def test_an_empty_object_settles_no_disagreement():
    def answer(text):
        names = re.findall("Al|Bo", text)
        return {"buyer": {"name": names[0] if len(set(names)) == 1 else None}}

    schema = {"properties": {"buyer": {"properties": {"name": {"type": "string"}}}}}
    with pytest.raises(DocumentFailed, match="disagree"):
        run(answer, schema, long("Al buys.", "No one.", "Bo buys."))


@pytest.mark.parametrize("part_size", [600, 750, 1000, 1500])
def test_a_record_that_is_longer_than_the_overlap_keeps_its_end(part_size):
    class Section(BaseModel):
        title: str
        points: list[str]

    def sections(text):
        return [
            {"title": title, "points": re.findall(r"Duty \d+x\d+", body)}
            for title, body in re.findall(r"(Section \d+)\n([^S]*)", text)
        ]

    text = "".join(
        f"Section {section}\n"
        + "".join(f"Duty {section}x{point} is to be done in time.\n" for point in range(9))
        for section in range(30)
    )
    answer = Client(Reader(sections)).ask("?", list[Section], document=text, part_size=part_size)
    assert [each.model_dump() for each in answer] == sections(text)
