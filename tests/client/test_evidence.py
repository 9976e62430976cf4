import math
from typing import Annotated

import pytest
from pydantic import BaseModel

import unfence
from unfence import Client, Quoted, Reply
from unfence.reply.reply import Token
from unfence.testing import Scripted


class Trip(BaseModel):
    city: str | None
    nights: int | None = None


class QuotedTrip(BaseModel):
    city: Annotated[str | None, Quoted()]


def spelt(text, *tokens):
    return Reply(text, "stop", tokens=tuple(Token(piece, math.log(chance)) for piece, chance in tokens))


def confidences(run):
    return {path: each.confidence for path, each in run.evidence.items()}


def test_the_source_is_what_the_user_said_and_not_the_system_prompt():
    model = Scripted('{"city": "Paris"}', '{"city": "Oslo"}')
    run = Client(model).run("A room in Oslo.", QuotedTrip, system="Guests often ask for Paris.")
    assert (run.value.city, run.evidence[("city",)].source) == ("Oslo", (10, 14))
    assert model.requests[0].messages[0] == {"role": "system", "content": "Guests often ask for Paris."}
    assert model.requests[1].messages[-2]["content"] == '{"city": "Paris"}'


def test_the_retry_says_how_to_give_up_an_invented_value_and_does_not_repeat_it():
    model = Scripted('{"city": "Paris"}', '{"city": "Paris"}', '{"city": null}')
    run = Client(model).run("A room, please.", QuotedTrip)
    assert 'city: got "Paris"' in run.attempts[0].error.feedback
    for request in model.requests[1:]:
        told = request.messages[-1]["content"]
        assert told.endswith('write "city": null') and "Paris" not in told


def test_a_system_prompt_joins_the_one_in_the_messages():
    model = Scripted("[]")
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
    unfence.ask(model, messages, list[int], system="Be kind.")
    assert model.requests[0].messages[0]["content"] == "Be brief.\n\nBe kind."


def test_confidence_counts_a_values_own_tokens_and_not_the_forced_ones():
    tokens = [("Hm.", 0.1), ('{"city":', 0.001), (' "', 0.01), ("Os", 0.5), ("lo", 0.8), ('",', 0.01)]
    reply = spelt(
        '{"city": "Oslo", "nights": 12}', *tokens, (' "nights": ', 0.1), ("1", 0.9), ("2", 1), ("}", 0.1)
    )
    model = Scripted(reply)
    run = Client(model).run("Oslo", Trip, confidence=True)
    assert confidences(run) == {("city",): pytest.approx(0.4), ("nights",): pytest.approx(0.9)}
    assert model.requests[0].logprobs


@pytest.mark.parametrize("pieces", [("\ufffd", "\ufffd", "京"), ("", "東", "京")])
def test_a_character_that_is_split_over_tokens_counts(pieces):
    own = [(piece, 0.5) for piece in pieces]
    reply = spelt(
        '{"city": "東京", "nights": 2}',
        ('{"city": "', 0.1),
        *own,
        ('", "nights": ', 0.1),
        ("2", 0.7),
        ("}", 1),
    )
    run = Client(Scripted(reply)).run("東京", Trip, confidence=True)
    assert confidences(run) == {("city",): pytest.approx(0.125), ("nights",): pytest.approx(0.7)}


@pytest.mark.parametrize("tokens", [(), [("something else", 0.5)]])
def test_without_tokens_that_spell_the_reply_there_is_no_confidence(tokens):
    run = Client(Scripted(spelt('{"city": "Oslo"}', *tokens))).run("Oslo", Trip, confidence=True)
    assert confidences(run) == {("city",): None}


def test_votes_give_the_one_whole_reply_that_agrees_most():
    model = Scripted(
        '{"city": "Rome", "nights": 2}',
        '{"city": "Oslo", "nights": 2}',
        '{"city": "Oslo", "nights": 3}',
        "I cannot say.",
    )
    run = Client(model).run("Oslo", Trip, votes=4, attempts=1, options={"seed": 7})
    assert run.value == Trip(city="Oslo", nights=2)
    assert confidences(run) == {("city",): 0.5, ("nights",): 0.5}
    asked = [(request.temperature, request.options["seed"]) for request in model.requests]
    assert asked == [(0, 7), (0.7, 8), (0.7, 9), (0.7, 10)]


def test_the_order_of_a_list_does_not_split_the_votes():
    run = Client(Scripted('["a", "b"]', '["x", "b", "a"]')).run("a b", list[str], votes=2)
    assert confidences(run) == {(0,): 1, (1,): 1}


def test_votes_that_all_fail_are_an_error():
    with pytest.raises(unfence.AttemptsExhausted):
        Client(Scripted("No.", "No.")).run("Oslo", Trip, votes=2, attempts=1)
