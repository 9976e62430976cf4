import dataclasses
import datetime as dt
import enum
import uuid
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import pytest
from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    RootModel,
    StrictInt,
    field_validator,
    model_validator,
)
from typing_extensions import TypedDict

import unfence
from unfence import Synonyms


class Severity(enum.Enum):
    HIGH = "high"
    LOW = "low"


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2


class Finding(BaseModel):
    title: str
    severity: Severity


class Report(BaseModel):
    summary: str = ""
    findings: list[Finding] = []


def field_of(annotation):
    return dataclasses.make_dataclass("Holder", [("v", annotation)])


@pytest.mark.parametrize(
    ("text", "annotation", "value", "repair"),
    [
        ('"3"', int, 3, "string_as_number"),
        ('"1,234"', int, 1234, "string_as_number"),
        ("2.0", int, 2, "whole_number"),
        ("1e23", int, 10**23, "whole_number"),
        ('"1,234.50"', float, 1234.5, "string_as_number"),
        ("3.10", str, "3.10", "number_as_string"),
        ("+4412", str, "+4412", "number_as_string"),
        ('"yes"', bool, True, "as_boolean"),
        ("0", bool, False, "as_boolean"),
        ("0.10000000000000000010", Decimal, Decimal("0.10000000000000000010"), None),
        ("1.50", Decimal | None, Decimal("1.50"), None),
        ('"HIGH"', Severity, Severity.HIGH, "enum_spelling"),
        ('" In Progress"', Literal["in_progress", "done"], "in_progress", "enum_spelling"),
        ('"2"', Literal[1, 2], 2, "string_as_number"),
        ('"Severe"', Annotated[Severity, Synonyms({"severe": "high"})], Severity.HIGH, "synonym"),
        ('"minor"', Annotated[Severity | None, Synonyms({"minor": Severity.LOW})], Severity.LOW, "synonym"),
        ('"[1, 2]"', list[int], [1, 2], "json_in_string"),
        ('"{\\"a\\": 1}"', dict[str, int], {"a": 1}, "json_in_string"),
        ('{"HIGH": 1}', dict[Severity, int], {Severity.HIGH: 1}, "key_spelling"),
        ('{"1": 1}', dict[int, int], {1: 1}, None),
        ("2.0", int | str, 2, "whole_number"),
        ("3", Access, Access.READ | Access.WRITE, None),
        ("3", Annotated[str, BeforeValidator(str.strip)], "3", "number_as_string"),
        ('"oak"', list[str], ["oak"], "one_item_list"),
        ('"3"', int | None, 3, "string_as_number"),
        ('"3"', int | str, "3", None),
        ('"3"', int | list[int], 3, "string_as_number"),
        ('"2024-05-06"', dt.date, dt.date(2024, 5, 6), None),
        ('"PT1M"', dt.timedelta, dt.timedelta(minutes=1), None),
        ('[1, "a"]', tuple[int, str], (1, "a"), None),
        ("[1, 2]", NamedTuple("Point", [("x", int), ("y", int)]), (1, 2), None),
        ('["1", 2]', set[int], {1, 2}, "string_as_number"),
        ('"a/b"', Path, Path("a/b"), None),
        (f'"{uuid.UUID(int=1)}"', uuid.UUID, uuid.UUID(int=1), None),
        ('{"a": [1.5, null]}', Any, {"a": [1.5, None]}, None),
    ],
)
def test_fitted(text, annotation, value, repair):
    reply, target = f'{{"v": {text}}}', field_of(annotation)
    result = unfence.try_parse(reply, target)
    assert result.value.v == value
    assert str(result.value.v) == str(value) or isinstance(value, tuple)
    assert [each.name for each in result.repairs if each.path] == ([repair] if repair else [])
    assert unfence.try_parse(reply, target, repair=False).ok is (repair is None)


@pytest.mark.parametrize(
    ("text", "annotation"),
    [
        ("2.6", int),
        ("true", int),
        ("true", float),
        ("true", Literal[1, 2]),
        ("true", int | None),
        ('"1.000"', int),
        ('"1_000"', int),
        ('"1,234"', float),
        ('"3,141"', Decimal),
        ('"nan"', float),
        ('"1e999"', float),
        ('"5 kg"', float),
        ("2", bool),
        ('"not safe"', bool),
        ("null", str),
        ("3", Annotated[str, unfence.Code("python")]),
        ("null", list[str]),
        ('""', list[str]),
        ('"[1, 2"', list[str]),
        ('[1, "x", 3]', list[int]),
        ("1700000000", dt.date),
        ('"1700000000"', dt.datetime),
        ('"2024"', dt.datetime | str),
        ('{"2024": 1}', dict[dt.datetime, int]),
        ('{"1": "a", "01": "b"}', dict[int, str]),
        ("2024", Annotated[dt.datetime, BeforeValidator(lambda value: value)]),
        ('" NaN"', Annotated[float, BeforeValidator(str.strip)]),
        ("null", Annotated[str, BeforeValidator(str.strip)]),
        ("9" * 400, float),
        ("90", dt.timedelta),
        ('"pretty high"', Severity),
        ('"severe"', Severity),
        ('"aa"', Literal["Aa", "AA"]),
        ('"3"', StrictInt),
        ('"1"', int | bool),
    ],
)
def test_refused(text, annotation):
    error = unfence.try_parse(f'{{"v": {text}}}', field_of(annotation)).error
    assert error.kind in ("invalid", "ambiguous")
    assert {problem.path[0] for problem in error.problems} == {"v"}


@pytest.mark.parametrize(
    ("reply", "target", "value"),
    [
        ("High.", Severity, Severity.HIGH),
        ("**yes**", bool, True),
        ("No.", bool, False),
        ('"low"', Severity, Severity.LOW),
        ("`low`\n", Severity | None, Severity.LOW),
        ("```\nlow\n```", Severity, Severity.LOW),
        ("<think>high?</think>\nlow", Severity, Severity.LOW),
        ("None", Literal["none", "some"], "none"),
        ("etc.", Literal["etc.", "etc"], "etc."),
        ('{"answer": "low"}', Severity, Severity.LOW),
        ("**42**", int, 42),
    ],
)
def test_a_label_as_the_whole_reply(reply, target, value):
    assert unfence.parse(reply, target) == value


@pytest.mark.parametrize("reply", ["Not high.", "high or low", "High?", "High, I think", "high..."])
def test_a_label_among_other_words_is_refused(reply):
    assert not unfence.try_parse(reply, Severity).ok


def test_every_problem_is_listed_with_its_path_and_line():
    reply = '{"findings": [\n{"title": 1.0, "severity": "pretty high"},\n{"severity": "low"}], "summary": []}'
    error = unfence.try_parse(reply, Report).error
    assert sorted((problem.line, str(problem)) for problem in error.problems) == [
        (2, 'findings[0].severity: got "pretty high"; use one of "high", "low"'),
        (3, "findings[1].title: is missing; it is required"),
        (3, "summary: got []; expected a string"),
    ]


def test_an_unknown_key_is_dropped_and_listed():
    result = unfence.try_parse('{"summary": "fine", "mood": 3}', Report)
    assert result.value == Report(summary="fine")
    assert [(repair.name, repair.path) for repair in result.repairs] == [("unknown_key", ("mood",))]


@pytest.mark.parametrize(
    "reply",
    [
        '{"issues": [{"title": "t", "severity": "low"}]}',
        '{"summary": "s", "issues": [{"title": "t", "severity": "low"}]}',
        '{"summary": "s", "issue": {"title": "t", "severity": "low"}}',
        '{"summary": "s", "finding": "SQL injection"}',
        '{"summary": "s", "report": {"findings": [1]}}',
        '{"summary": "s", "issues": {"high": [{"title": "t"}]}}',
        '{"summary": "s", "issues": "[1]"}',
        '{"findings": [], "meta": {"Summary": "s"}}',
        '{"findings": [], "summry": "s"}',
        '{"findings": [], "Findings": [{"title": "t", "severity": "low"}]}',
        '{"findings": [], "findings": [{"title": "t", "severity": "low"}]}',
    ],
)
def test_a_default_never_stands_in_for_what_the_model_gave(reply):
    assert not unfence.try_parse(reply, Report).ok


def test_a_nested_object_with_none_of_its_keys_is_refused():
    assert unfence.try_parse('{"v": {"error": "x"}}', field_of(Report)).error.kind == "invalid"


class Account(BaseModel):
    user_name: str
    mail: str = Field("", validation_alias=AliasChoices("email", "e_mail"))
    city: str = Field("", validation_alias=AliasPath("address", "city"))


def test_key_spellings_and_aliases():
    result = unfence.try_parse('{"userName": "ada", "e_mail": "a@b", "address": {"city": "Ely"}}', Account)
    assert result.value.model_dump() == {"user_name": "ada", "mail": "a@b", "city": "Ely"}
    assert [repair.name for repair in result.repairs] == ["key_spelling"]
    assert not unfence.try_parse('{"user_name": "ada", "address": {"City": "Ely"}}', Account).ok
    assert not unfence.try_parse('{"user_name": "ada", "mail": "a@b"}', Account).ok
    assert not unfence.try_parse('{"user_name": "ada", "email": "a@b", "e_mail": "c@d"}', Account).ok


@pytest.mark.parametrize(
    ("extra", "dump"), [("forbid", None), ("allow", {"n": 1, "x": 2}), ("ignore", {"n": 1})]
)
def test_the_extra_setting_holds(extra, dump):
    class Model(BaseModel, extra=extra):
        n: int

    result = unfence.try_parse('{"n": 1, "x": 2}', Model)
    assert (result.value.model_dump() if result.ok else None) == dump


def test_strictness_holds_and_takes_json_shapes():
    class Model(BaseModel):
        model_config = ConfigDict(strict=True)
        pair: tuple[int, int]
        level: Severity

    assert unfence.parse('{"pair": [1, 2], "level": "low",}', Model).pair == (1, 2)
    error = unfence.try_parse('{"pair": [1, "2"], "level": "LOW"}', Model).error
    assert [problem.path for problem in error.problems] == [("pair", 1), ("level",)]


def test_a_before_validator_sees_the_value_as_written():
    tags = Annotated[list[str], BeforeValidator(lambda text: text.split(","))]
    assert unfence.parse('{"v": "a,b"}', field_of(tags)).v == ["a", "b"]


def test_what_a_before_validator_leaves_is_still_mended_and_guarded():
    assert (
        unfence.parse('{"v": "HIGH"}', field_of(Annotated[Severity, BeforeValidator(str.strip)])).v
        is Severity.HIGH
    )
    assert not unfence.try_parse('{"v": true}', field_of(Annotated[int, BeforeValidator(lambda v: v)])).ok


def test_a_model_validator_may_know_other_keys():
    class Legacy(BaseModel):
        names: list[str] = []

        @model_validator(mode="before")
        @classmethod
        def rename(cls, data):
            return {"names": data["people"]} if "people" in data else data

    assert unfence.parse('{"people": ["ada"]}', Legacy).names == ["ada"]
    assert not unfence.try_parse('{"folk": ["ada"]}', Legacy).ok


def test_a_validator_gets_the_context_and_words_the_feedback():
    class Quote(BaseModel):
        text: str

        @field_validator("text")
        @classmethod
        def in_source(cls, text, info):
            if text not in info.context:
                raise ValueError("quote the source exactly")
            return text

    assert unfence.parse('{"text": "cat"}', Quote, context="the cat sat").text == "cat"
    error = unfence.try_parse('{"text": "dog"}', Quote, context="the cat sat").error
    assert str(error) == 'invalid: text: got "dog"; quote the source exactly'


@pytest.mark.parametrize(
    ("node", "value", "told"),
    [
        ({"maximum": 5}, "7", "got 7; must be at most 5"),
        ({"exclusiveMinimum": 0}, "0", "got 0; must be more than 0"),
        ({"multipleOf": 0.5}, "0.2", "got 0.2; must be a multiple of 0.5"),
        ({"pattern": "^[A-Z]{2}$"}, '"us"', 'got "us"; must be matching the regular expression ^[A-Z]{2}$'),
        ({"format": "date"}, '"May"', 'got "May"; must be a date as YYYY-MM-DD'),
        ({"uniqueItems": True}, "[1, 1]", "got an array; must be without repeats"),
        ({"minItems": 2}, "[]", "got []; must be at least 2 items long"),
    ],
)
def test_a_broken_constraint_of_a_schema_is_told_as_a_rule(node, value, told):
    [problem] = unfence.try_parse(f'{{"v": {value}}}', {"properties": {"v": node}}).error.problems
    assert (problem.path, problem.message, problem.rule) == (("v",), told, told.partition("; ")[2])


class Start(BaseModel):
    unit: str


class Stop(BaseModel):
    unit: str


class Scale(BaseModel):
    unit: str
    factor: int = Field(gt=0)


def test_a_tie_between_members_is_ambiguous_unless_a_wrapper_names_one():
    assert unfence.try_parse('{"unit": "a"}', Start | Stop).error.kind == "ambiguous"
    assert type(unfence.parse('{"name": "stop", "arguments": {"unit": "a"}}', Start | Stop)) is Stop
    assert type(unfence.parse('{"Stop": {"unit": "a"}}', Start | Stop)) is Stop


def test_the_member_that_knows_the_keys_is_chosen_and_its_failure_is_the_error():
    assert unfence.parse('{"unit": "a", "factor": "2"}', Start | Scale) == Scale(unit="a", factor=2)
    error = unfence.try_parse('{"unit": "a", "factor": -1}', Start | Scale).error
    assert [problem.path for problem in error.problems] == [("factor",)]


def test_tool_calls_in_a_list():
    reply = '[{"name": "Scale", "arguments": {"unit": "a", "factor": 2}}, {"Start": {"unit": "b"}}]'
    assert unfence.parse(reply, list[Start | Scale]) == [Scale(unit="a", factor=2), Start(unit="b")]
    assert unfence.parse('[{"Stop": {"unit": "b"}}]', list[Start | Stop]) == [Stop(unit="b")]


class Pet(BaseModel):
    name: str


@pytest.mark.parametrize("holder", ["arguments", "parameters", "input"])
def test_a_tools_name_is_never_taken_for_a_name_field(holder):
    call = f'{{"name": "extract", "{holder}": {{"name": "Tom"}}}}'
    assert unfence.parse(call, Pet) == Pet(name="Tom")
    assert unfence.parse(f"[{call}]", list[Pet]) == [Pet(name="Tom")]
    assert not unfence.try_parse(f'[{{"name": "Pet", "{holder}": {{"nom": "Tom"}}}}]', list[Pet]).ok


class Nothing(BaseModel):
    pass


@pytest.mark.parametrize(
    ("reply", "target"),
    [
        ('{"unit": "a", "factor": "many"}', Scale | Nothing),
        ('{"error": "overloaded"}', Nothing),
        ('{"name": "restart", "arguments": {"unit": "a", "factor": 1}}', Start | Scale),
        ('[{"unit": "a", "factor": -1}]', list[Start] | list[Scale]),
        ('[{"unit": "a"}]', list[Start] | list[Stop]),
    ],
)
def test_a_union_never_falls_to_a_member_that_says_less(reply, target):
    assert not unfence.try_parse(reply, target).ok


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int


class Dog(BaseModel):
    kind: Literal["dog"]
    lives: int


def test_a_tag_selects_the_member():
    pets = list[Annotated[Cat | Dog, Field(discriminator="kind")]]
    assert [type(pet) for pet in unfence.parse('[{"kind": "dog", "lives": 1}]', pets)] == [Dog]
    assert [type(pet) for pet in unfence.parse('[{"kind": "CAT", "lives": "9"}]', pets)] == [Cat]


def test_an_unknown_tag_is_one_problem_that_lists_them_all():
    error = unfence.try_parse('{"kind": "eel", "lives": 1}', Cat | Dog).error
    assert str(error) == 'invalid: kind: got "eel"; use one of "cat", "dog"'


class Tree(BaseModel):
    size: int
    children: list["Tree"] = []


class Pair(TypedDict):
    left: int
    right: int


def test_other_kinds_of_type():
    assert unfence.parse('{"size": 1, "children": [{"size": "2"}]}', Tree).children == [Tree(size=2)]
    assert not unfence.try_parse('{"size": 1, "children": [{"size": true}]}', Tree).ok
    assert unfence.parse("{left: 1, right: '2'}", Pair) == {"left": 1, "right": 2}
    assert unfence.parse('["1"]', RootModel[list[int]]).root == [1]


def test_a_json_schema_keeps_keys_fills_no_default_and_asserts_formats():
    schema = {"properties": {"day": {"type": "string", "format": "date"}, "n": {"default": 1}}}
    assert unfence.parse('{"day": "2024-05-06", "m": 2.0}', schema) == {"day": "2024-05-06", "m": 2.0}
    assert (
        str(unfence.try_parse('{"day": "Monday"}', schema).error)
        == 'invalid: day: got "Monday"; expected a date as YYYY-MM-DD'
    )


def test_a_json_schema_is_fitted_through_references():
    level = {"anyOf": [{"enum": ["low", "high"]}, {"type": "null"}]}
    schema = {
        "$defs": {"level": level},
        "allOf": [{"properties": {"risk_level": {"$ref": "#/$defs/level"}}, "required": ["risk_level"]}],
    }
    assert unfence.parse('{"riskLevel": "LOW"}', schema) == {"risk_level": "low"}
    error = unfence.try_parse('{"risk_level": "meh"}', schema).error
    assert str(error) == 'invalid: risk_level: got "meh"; use one of "low", "high" or null'


def test_null_for_an_optional_key_of_a_json_schema_is_left_out():
    fields = {
        "n": {"type": "integer"},
        "note": {"type": ["string", "null"]},
        "rank": {"enum": ["None", "Top"]},
    }
    result = unfence.try_parse('{"n": null, "note": null, "rank": None}', {"properties": fields})
    assert result.value == {"note": None, "rank": "None"}
    assert ("null_for_optional", ("n",)) in [(each.name, each.path) for each in result.repairs]
    assert not unfence.try_parse('{"n": null}', {"properties": fields}, repair=False).ok
    assert not unfence.try_parse('{"n": null}', {"properties": fields, "required": ["n"]}).ok
    assert not unfence.try_parse('{"findings": null}', Report).ok


class Shop(BaseModel):
    title: str
    subtitle: str = ""
    capacity: int = 0
    description: str = ""
    tags: list[str] = []


@pytest.mark.parametrize(
    ("key", "value", "meant"),
    [
        ("desc", '"a"', "description"),
        ("sub_titel", '"a"', "subtitle"),
        ("city", '"Ely"', None),
        ("owners", '["a"]', None),
    ],
)
def test_a_wrong_key_is_pointed_only_to_a_field_of_like_name(key, value, meant):
    error = unfence.try_parse(f'{{"{key}": {value}, "title": "a"}}', Shop).error
    [told] = [problem.message for problem in error.problems if problem.path == (key,)]
    assert (f'if it is "{meant}"' in told) if meant else "if it is" not in told


@pytest.mark.parametrize(("leaf", "told"), [("-1", "at least 0"), ('"x"', "expected an integer")])
def test_a_bad_leaf_under_a_recursive_union_is_one_problem(leaf, told):
    branches = [{"properties": {"of": {"$ref": "#"}, name: {}}, "type": "object"} for name in "ab"]
    schema = {"anyOf": [{"type": "integer", "minimum": 0}, *branches]}
    [problem] = unfence.try_parse('{"of":' * 60 + leaf + "}" * 60, schema).error.problems
    assert problem.path == ("of",) * 60
    assert told in problem.message


class Not(BaseModel):
    op: Literal["not"]
    of: "Not | Neg | PositiveInt"


class Neg(BaseModel):
    op: Literal["neg"]
    of: "Not | Neg | PositiveInt"


@pytest.mark.parametrize("leaf", ['"x"', "-1"])
def test_a_bad_leaf_under_a_recursive_union_of_types_is_found(leaf):
    error = unfence.try_parse('{"op": "neg", "of":' * 40 + leaf + "}" * 40, Not | Neg).error
    assert {problem.path for problem in error.problems} == {("of",) * 40}


def test_a_list_that_holds_itself_is_not_put_around_a_value_without_end():
    schema = {"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#"}}]}
    assert unfence.try_parse('[["x"]]', schema).error.kind == "invalid"


def test_a_union_that_two_members_fit_or_none_says_so():
    schema = {"properties": {"n": {"oneOf": [{"minimum": 5}, {"multipleOf": 2}]}}}
    assert "n: got 6; must fit only one of" in str(unfence.try_parse('{"n": 6}', schema).error)
    assert "n: got 3; must be at least 5" in str(unfence.try_parse('{"n": 3}', schema).error)
