from decimal import Decimal
from enum import Enum
from typing import Any, Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field, create_model

from unfence import Code, TargetError, lint


class Severity(Enum):
    HIGH = "high"
    LOW = "low"


class Finding(BaseModel):
    title: str
    severity: Severity
    line: int
    fix: str | None
    references: list[str]


class Report(BaseModel):
    summary: str
    findings: list[Finding]


class Tree(BaseModel):
    children: list["Tree"]


class Loose(BaseModel):
    model_config = ConfigDict(extra="allow")
    name: str


def model(**fields):
    return create_model("Model", **fields)


def found(target, **options):
    return [(advice.rule, advice.path) for advice in lint(target, **options)]


@pytest.mark.parametrize(
    "target",
    [
        Report,
        list[Finding],
        Report.model_json_schema(),
        model(worst=Finding),
        model(x=float, y=float, box=list[int]),
        model(name=str, amount=int | None, status=Literal["a"] | Literal["b"], status_note=str),
        model(name=(str, Field(description="One of the people in the text, or their firm"))),
        Literal["yes", "no"],
        Code("python"),
        None,
    ],
)
def test_a_flat_target_gets_no_advice(target):
    assert lint(target) == []


@pytest.mark.parametrize(
    ("target", "rule", "path"),
    [
        (model(report=Report), "nesting", "report.findings[]"),
        (list[model(inner=model(deeper=Finding))], "nesting", "[].inner"),
        (model(grid=list[list[str]]), "nesting", "grid"),
        (Tree, "nesting", "children[]"),
        ({"anyOf": [{"type": "array", "items": {"$ref": "#"}}, {"type": "array"}]}, "nesting", "[]"),
        (model(note=(str | None, None)), "optional", "note"),
        (model(rows=list[model(count=(int, 1))]), "optional", "rows[].count"),
        ({"properties": {"a b": {"type": "string"}}}, "optional", '["a b"]'),
        (model(tags=dict[str, str]), "open-object", "tags"),
        (model(extra=Any), "open-object", "extra"),
        (Loose, "open-object", "$"),
        ({"type": "object"}, "open-object", "$"),
        (model(severity=str), "open-choice", "severity"),
        (model(orderStatus=str | None), "open-choice", "orderStatus"),
        (model(categories=list[str]), "open-choice", "categories"),
        (model(tone=(str, Field(description="One of warm, cold"))), "open-choice", "tone"),
        (model(id=int | str), "mixed-types", "id"),
        (model(thing=Finding | model(name=str)), "mixed-types", "thing"),
        (model(name=str, score=float), "mixed-types", "score"),
        (model(name=str, price=Decimal), "mixed-types", "price"),
        (model(name=str, lines=list[int]), "mixed-types", "lines"),
        (model(**{f"field_{n}": str for n in range(21)}), "size", "$"),
        (model(**{f"finding_{n}": Finding for n in range(5)}), "size", "$"),
        (model(country=Literal[tuple(map(str, range(31)))]), "size", "country"),
    ],
)
def test_each_rule(target, rule, path):
    assert found(target) == [(rule, path)]


def test_advice_gives_the_place_the_reason_and_the_remedy():
    assert str(lint(model(severity=str))[0]) == (
        'severity: free text that looks like a choice, so "High" and "pretty high" both pass; '
        "if code branches on it, make it an enum or a Literal [open-choice]"
    )


def test_rules_can_be_switched_off():
    target = model(status=(str, "new"))
    assert found(target) == [("optional", "status"), ("open-choice", "status")]
    assert found(target, ignore=["optional"]) == [("open-choice", "status")]


def test_an_unknown_rule_is_an_error():
    with pytest.raises(ValueError, match="no rule is named 'optionl'"):
        lint(Report, ignore=["optionl"])


def test_a_definition_is_advised_on_once():
    shared = model(status=str)
    assert found(model(old=shared, new=shared)) == [("open-choice", "old.status")]


def test_a_bad_target_is_an_error():
    with pytest.raises(TargetError):
        lint({"type": "object", "properties": 5})


def test_definitions_that_multiply_are_refused():
    twice = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(17)}
    with pytest.raises(TargetError, match="too large"):
        lint({"$ref": "#/$defs/d0", "$defs": {**twice, "d17": {"type": "string"}}})
