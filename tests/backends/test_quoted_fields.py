"""How a `Quoted` field is asked for."""

import json
from typing import Annotated

import pytest
from loopback import anthropic, ollama, openai
from pydantic import BaseModel

from unfence import AttemptsExhausted, Client, Quoted
from unfence.testing import Scripted

ANSWER = '{"note": null, "city": "Ely", "time": null}'


class Booking(BaseModel):
    note: str | None
    city: Annotated[str | None, Quoted()]
    time: Annotated[str | None, Quoted(or_null=True)]


class Trip(BaseModel):
    booking: Booking


@pytest.mark.parametrize(
    ("model", "response"), [("ollama/m", ollama), ("openai/m", openai), ("anthropic/m", anthropic)]
)
def test_no_server_is_sent_the_keyword(serve, converse, model, response):
    server = serve(response(ANSWER))
    converse(model, "Ely", Booking, base_url=server.url, api_key="key")
    sent = json.dumps(server.bodies)
    assert '"city"' in sent and "x-quoted" not in sent


@pytest.mark.parametrize("flat", [False, True])
def test_nor_is_a_back_end_of_the_users(flat):
    model = Scripted("No.")
    with pytest.raises(AttemptsExhausted):
        Client(model).run("Ely", Trip, flat=flat, attempts=1)
    sent = json.dumps(model.requests[0].schema)
    assert "city" in sent and "x-quoted" not in sent


def test_a_grammar_lets_a_quoted_string_start_as_a_number(serve, converse):
    server = serve(ollama('{"note": null, "city": "Ely", "time": 1930}'))
    assert converse("ollama/m", "Ely at 1930", Booking, base_url=server.url).value.time == "1930"
    fields = server.bodies[0]["format"]["properties"]
    assert [name for name, each in fields.items() if {"type": "number"} in each["anyOf"]] == ["city", "time"]


def test_null_is_not_suggested_where_it_takes_the_place_of_an_invention(serve, converse):
    server = serve(ollama(ANSWER))
    converse("ollama/m", "Ely", Booking, base_url=server.url)
    told = server.bodies[0]["messages"][-1]["content"]
    assert told.endswith('"note" is possibly null. "city" is possibly null.')
