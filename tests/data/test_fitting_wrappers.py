import json
from typing import Literal

import jsonschema_rs
import pytest
from pydantic import BaseModel

import unfence
from unfence.reply import phrases


class Fault(BaseModel):
    title: str


def record(required=True, **fields):
    return {"type": "object", "properties": fields, "required": list(fields) if required else []}


TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}
FAULT = record(title=TEXT)
ONE = {"title": "Leak"}


@pytest.mark.parametrize(
    ("reply", "target", "value"),
    [
        ({"final_answer": ONE}, FAULT, ONE),
        ({"결과": ONE}, FAULT, ONE),
        ({"items": ["a"]}, list[str], ["a"]),
        ({"faults": []}, list[Fault], []),
        ({"maengel": [ONE]}, list[Fault], [Fault(**ONE)]),
        ({"fault": {"fault": ONE}}, record(fault=FAULT), {"fault": ONE}),
        ({"tags": {"tags": ["a"]}}, record(tags=TEXTS), {"tags": ["a"]}),
        ({"fault": f"```json\r\n{json.dumps(ONE)}\r\n```"}, record(fault=FAULT), {"fault": ONE}),
        ({"tags": "```json\n{}\n```"}, record(tags=TEXTS), {"tags": ["```json\n{}\n```"]}),
    ],
)
def test_unwrapped(reply, target, value):
    assert unfence.parse(json.dumps(reply), target) == value


@pytest.mark.parametrize(
    ("reply", "target"),
    [
        ({"errors": ["rate limit"]}, list[str]),
        ({"virheet": ["liikaa pyyntöjä"]}, list[str]),
        ({"virheet": []}, list[Fault]),
        ({"예시": [ONE]}, list[Fault]),
        ({"Пример": ONE}, FAULT),
        ({"example_output": ONE}, FAULT),
        ({"Fehler": {}}, record(required=False, title=TEXT)),
        ({"fault": f"Try ```json\n{json.dumps(ONE)}\n```"}, record(fault=FAULT)),
    ],
)
def test_a_key_that_proves_nothing_is_no_wrapper_even_with_no_word_known(reply, target, monkeypatch):
    assert not unfence.try_parse(json.dumps(reply), target).ok
    monkeypatch.setitem(phrases.PHRASES, "not_an_answer", {})
    assert not unfence.try_parse(json.dumps(reply), target).ok


def test_a_known_word_is_a_further_reason_to_refuse():
    assert not unfence.try_parse(json.dumps({"Beispiel": ONE}), FAULT).ok


class Open(BaseModel):
    door: str


class Close(BaseModel):
    door: str
    gently: bool = False


class Door(BaseModel):
    door: str


class Paint(BaseModel):
    door: str
    colour: str


class Lock(BaseModel):
    action: Literal["lock"]


class Unlock(BaseModel):
    action: Literal["unlock"]


@pytest.mark.parametrize(
    ("target", "answer", "value"),
    [
        (Open | Close, {"Open": {"door": "a"}}, Open(door="a")),
        (Open | Close | None, {"Close": {"door": "a"}}, Close(door="a")),
        (
            list[Open | Close],
            [{"Close": {"door": "a"}}, {"Open": {"door": "b"}}],
            [Close(door="a"), Open(door="b")],
        ),
        (Open | Door, {"Door": {"door": "a"}}, Door(door="a")),
        (Open | Paint, {"door": "a"}, Open(door="a")),
        (Lock | Unlock, {"action": "lock"}, Lock(action="lock")),
    ],
)
def test_the_schema_that_is_sent_allows_an_answer_that_is_accepted(target, answer, value):
    assert jsonschema_rs.is_valid(unfence.prepare(target).schema, answer)
    assert unfence.parse(json.dumps(answer), target) == value


def test_the_schema_that_is_sent_allows_no_tie():
    assert not jsonschema_rs.is_valid(unfence.prepare(Open | Close).schema, {"door": "a"})
