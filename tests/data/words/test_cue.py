from datetime import date
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from unfence import After, Client, TargetError, parse, try_parse

Grade = Annotated[int, Field(ge=1, le=5), After("[RESULT]")]


class Judged(BaseModel):
    grade: Grade


class Place(BaseModel):
    town: str
    nights: int


@pytest.mark.parametrize(
    ("reply", "target", "value"),
    [
        ("Feedback: 2 facts are missing. [RESULT] 3", Grade, 3),
        ("Style\nScore: 5\nFacts\nScore: 2\n\n**[result]:** (3)", Grade, 3),
        ("I will end with [RESULT] as asked.\n[RESULT]\n4", Grade, 4),
        ("4", Grade, 4),
        ("Good. [RESULT] 4", Judged, Judged(grade=4)),
        ("Gut begründet.\nUrteil: ja", {"enum": ["ja", "nein"], "x-after": "Urteil"}, "ja"),
        ("Six of 12 is 72.\n#### 72", Annotated[int, After("####")], 72),
        ("It lies on the Ouse.\nTOWN: St Ives", Annotated[str, After("TOWN:")], "St Ives"),
        ("On the Ouse.\n**TOWN: Ely**", Annotated[str, After("TOWN:")], "Ely"),
        ("TEXT:\nOne.\n\nTwo.", Annotated[str, After("TEXT:")], "One.\n\nTwo."),
        ("A week later.\nDATE: 2024-05-20", Annotated[date, After("DATE:")], date(2024, 5, 20)),
        (
            'A draft:\n{"town": "Ely", "nights": 1}\nFINAL: {"town": "Ely", "nights": 2}',
            Annotated[Place, After("FINAL:")],
            Place(town="Ely", nights=2),
        ),
    ],
)
def test_the_answer_follows_the_cue(reply, target, value):
    assert parse(reply, target) == value


@pytest.mark.parametrize(
    ("reply", "target", "kind"),
    [
        ("It reads well.\nScore: 4", Grade, "no_answer"),
        ("Count the facts:\n```\n4\n```\nThat is all.", Grade, "no_answer"),
        ('The form is "[RESULT] 4".', Grade, "no_answer"),
        ("[RESULT] 3\n[RESULT] 4", Grade, "ambiguous"),
        ("[RESULT] 3 or 4", Grade, "ambiguous"),
        ("[RESULT] 3\nNein, eher 4.", Grade, "ambiguous"),
        ("TOWN: Ely\n\nI hope this helps!", Annotated[str, After("TOWN:")], "ambiguous"),
        ("#### 1. Setup\nAdd them up.", Annotated[int, After("####")], "syntax"),
        ("[RESULT] 9", Grade, "invalid"),
        ("TOWN: Ely\nTOWN: Diss", Annotated[str, After("TOWN:")], "ambiguous"),
        ('A draft:\n{"town": "Ely", "nights": 1}', Annotated[Place, After("FINAL:")], "no_answer"),
    ],
)
def test_without_one_cue_and_one_answer_it_is_refused(reply, target, kind):
    assert try_parse(reply, target).error.kind == kind


def test_text_after_a_cue_may_be_cut():
    result = try_parse("TOWN: St", Annotated[str, After("TOWN:")], finish_reason="length")
    assert result.error.kind == "truncated"


def test_a_cue_deep_in_a_target_is_refused():
    with pytest.raises(TargetError, match="After belongs"):
        parse("[]", list[Annotated[Literal["a"], After("=>")]])


def test_the_model_is_asked_for_prose_and_the_cue():
    asked = []

    def model(messages):
        asked.append(messages[-1]["content"])
        return "It is clear." if len(asked) == 1 else "It is clear. [RESULT] 4"

    assert Client(model, log=False).ask("Grade this.", Grade) == 4
    assert asked[0].endswith("end your reply with [RESULT] and an integer, at least 1, at most 5.")
    assert "JSON" not in asked[0]
    assert "[RESULT]" in asked[1]
