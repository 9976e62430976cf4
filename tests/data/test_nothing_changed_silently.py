"""Replies with a second reading, in which a value would be changed, lost, or taken against its words."""

import json
import pickle
from dataclasses import replace

import pytest
from pydantic import BaseModel, field_validator

import unfence


class Lamp(BaseModel):
    model: str
    note: str = ""
    prices: list[str] = []
    watts: list[int] = []


LAMP = '{"model": "A"}'


@pytest.mark.parametrize(
    "code", ["y = x^2\neq = solve(y)", 'k = f"{a}_{b}"\nneg = -k', "t = x^2\n\ttop = 1", "a^2:\nu = 3"]
)
def test_a_line_of_code_is_no_latex_command(code):
    assert unfence.parse(json.dumps({"model": code}), Lamp).model == code


def test_an_operator_between_operands_is_one():
    assert unfence.parse(r'{"model": "x^2 \neq 4"}', Lamp).model == r"x^2 \neq 4"


@pytest.mark.parametrize(
    ("reply", "target"),
    [
        ("model: A\nnote: press # to stop", Lamp),
        ("model: A\nnote: it has\n\n- a shade\n- a cord", Lamp),
        ("model: A\nprices: [$2,100, $40]", Lamp),
        ('{"model": "A", "watts": [2,100, 4,500]}', Lamp),
        (f"First:\n{LAMP}\nSecond:\n{LAMP}", list[Lamp]),
        ('{"model": "A", "more": [{"model": "B"}]}', list[Lamp]),
        (f'{LAMP}\n\nEigentlich "model": "B"', Lamp),
    ],
)
def test_two_readings_are_refused(reply, target):
    assert not unfence.try_parse(reply, target).ok


@pytest.mark.parametrize("numbers", ["[2,100,4,500]", "[2, 100, 4, 500]"])
def test_one_kind_of_comma_has_one_reading(numbers):
    assert unfence.parse(numbers) == [2, 100, 4, 500]


@pytest.mark.parametrize(
    ("reply", "target"),
    [
        (f"I cannot help with that. An answer would look like {LAMP}.", Lamp),
        (f"I cannot help with that:\n```json\n{LAMP}\n```", Lamp),
        (f"Don’t send this:\n```json\n{LAMP}\n```", Lamp),
        (f"Never send this:\n```json\n{LAMP}\n```", Lamp),
        (f"잘못된 예시:\n{LAMP}", Lamp),
        (f"```json\n{LAMP}\n```\nNo, that is wrong.", Lamp),
        (f"{LAMP}\n\nWait, the model is B.", Lamp),
        ("I cannot help with that.\n5", int),
        ("No.\nI cannot open the file.", bool),
        ("Answer: 3 (in millions)", int),
    ],
)
def test_a_value_that_known_words_speak_against_is_refused(reply, target):
    with pytest.raises(unfence.ReplyError):
        unfence.parse(reply, target)


@pytest.mark.parametrize(
    "reply",
    [f"The note was not given, so:\n```json\n{LAMP}\n```", f"{LAMP}\nWait, let me check. Yes:\n{LAMP}"],
)
def test_other_words_are_no_warning(reply):
    assert unfence.parse(reply, Lamp).model == "A"


def test_repairs_that_are_listed_later_are_the_same_and_run_no_validator():
    seen = []

    class Watched(BaseModel):
        model: str
        _watch = field_validator("model")(lambda model: seen.append(model) or model)

    reply = '<think>Hm.</think>\n{"model": "A\nB"}'
    result = unfence.try_parse(reply, Watched)
    assert result.repairs == (unfence.Repair("raw_control_character", reply.rindex("\n")),)
    assert [each.kind for each in result.passed_over] == ["reasoning"]
    assert seen == ["A\nB"]
    for copy in (replace, lambda result: pickle.loads(pickle.dumps(result))):
        assert copy(unfence.try_parse(reply, Lamp)).repairs == result.repairs
