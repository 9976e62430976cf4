"""Against a real Ollama and a 360M model: these ask what the machinery does, not how clever the model is."""

import asyncio
import json
import os
import subprocess
import sys
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal

import httpx2
import pytest
from pydantic import BaseModel, Field

from unfence import AsyncClient, AttemptsExhausted, BackendError, Client, Code, Done, Partial, Quoted, Tools

pytestmark = pytest.mark.live

MODEL = "smollm2-360m"
ADA = "Extract the person: Ada is 36 years old."


class Person(BaseModel):
    name: str
    age: int


class Address(BaseModel):
    zip: str = Field(pattern=r"^\d{5}$")
    city: str = Field(max_length=5000)


class Awkward(BaseModel):
    code: Annotated[str, Field(pattern=r"\w+@\S+")]
    version: Annotated[str, Field(pattern=r"^v\d+(?:\.\d+){0,2}$", min_length=2)]
    price: Decimal
    day: date
    pair: tuple[int, str]
    anything: Any
    counts: dict[str, Annotated[int, Field(gt=0, le=2**63)]]
    many: Annotated[list[Literal["a", 1]], Field(max_length=5000)]
    parts: list["Awkward"] | None = None


@pytest.fixture(scope="module")
def url():
    if not (given := os.environ.get("UNFENCE_TEST_OLLAMA")):
        pytest.skip("set UNFENCE_TEST_OLLAMA to the URL that `scripts/ollama.sh start` prints")
    httpx2.post(f"{given}/api/show", json={"model": MODEL}, trust_env=False).raise_for_status()
    return given


@pytest.fixture
def native(url):
    return {"model": f"ollama/{MODEL}", "base_url": url, "max_tokens": 100, "options": {"seed": 1}}


@pytest.fixture(params=["native", "v1"])
def either(request, native):
    v1 = {"model": f"openai/{MODEL}", "base_url": f"{native['base_url']}/v1", "api_key": "unused"}
    return native if request.param == "native" else native | v1


@pytest.fixture
def client(either):
    with Client(**either) as client:
        yield client


def test_an_answer_under_the_grammar(client):
    run = client.run(ADA, Person)
    assert (run.value, run.attempts[0].mode) == (Person(name="Ada", age=36), "schema")
    assert min(run.usage.input_tokens, run.usage.output_tokens) > 0


def test_an_async_stream(either):
    async def main():
        async with AsyncClient(**either) as client:
            return [event async for event in client.stream(ADA, Person)]

    *partials, done = asyncio.run(main())
    assert isinstance(done, Done)
    assert len(partials) > 1
    assert partials[-1] == Partial(1, done.run.value.model_dump())


def test_the_keywords_that_kill_the_runner(client):
    run = client.run("Extract the address: 1 Main Street, Boston, zip 02118.", Address)
    assert (run.value.zip, run.attempts[0].mode) == ("02118", "schema")


def test_an_awkward_schema_compiles(client):
    with pytest.raises(AttemptsExhausted) as caught:
        client.run("Invent one.", Awkward, shape="none", mode="schema", max_tokens=4, attempts=1)
    assert caught.value.kind == "truncated"
    assert caught.value.reply.startswith("{")


def test_a_root_that_is_no_object(client):
    target = Literal["red", "green"]
    assert client.run("Is grass red or green?", target).value in ("red", "green")


def test_a_real_retry(client):
    seen = []

    def once_more(person):
        seen.append(person)
        if len(seen) == 1:
            raise ValueError("check the age")

    run = client.run(ADA, Person, check=once_more)
    assert [attempt.error and attempt.error.kind for attempt in run.attempts] == ["check", None]
    assert run.attempts[1].usage.input_tokens > run.attempts[0].usage.input_tokens


def test_a_cut_off_reply_gets_a_higher_cap(client):
    run = client.run(ADA, Person, max_tokens=8, attempts=5)
    assert (run.attempts[0].error.kind, run.attempts[0].usage.output_tokens) == ("truncated", 8)
    assert run.attempts[-1].usage.output_tokens > 8


def test_a_code_target(native):
    target = Code("python", defines=["add"])
    code = Client(**native).ask(
        "Write a Python function add(a, b) that returns the sum.", target, max_tokens=200
    )
    assert "def add(" in code


@pytest.mark.parametrize(
    ("words", "options"), [(600, {"num_ctx": 256}), (9000, {})], ids=["pinned", "at the limit"]
)
def test_an_over_long_prompt_is_never_cut(native, words, options):
    with pytest.raises(BackendError, match="prompt is too long") as caught:
        Client(**native).ask(ADA + " filler" * words, Person, options=options)
    assert caught.value.kind == "too_long"


@pytest.fixture
def narrow(url):
    """The model under another name, with a small default context: a CPU needs minutes to fill a real one."""
    name = f"narrow-{os.getpid()}"
    with httpx2.Client(base_url=url, trust_env=False, timeout=60) as server:
        recipe = {"model": name, "from": MODEL, "parameters": {"num_ctx": 128}, "stream": False}
        server.post("/api/create", json=recipe).raise_for_status()
        yield name
        server.request("DELETE", "/api/delete", json={"model": name})


def test_a_prompt_beyond_the_default_context(native, narrow):
    question = {"prompt": "Say yes." + " yes" * 300, "target": Literal["yes"], "shape": "none"}
    run = Client(**native | {"model": f"ollama/{narrow}"}).run(**question)
    assert run.attempts[0].usage.input_tokens > 300
    v1 = Client(f"openai/{narrow}", base_url=f"{native['base_url']}/v1", api_key="unused", max_tokens=20)
    with v1, pytest.raises(BackendError, match="cut the prompt"):
        v1.run(**question)


def test_evidence_and_confidence(client):
    class Aged(BaseModel):
        age: Annotated[int, Quoted()]

    found = client.run(ADA, Aged, confidence=True).evidence[("age",)]
    assert (found.value, ADA[slice(*found.source)]) == (36, "36")
    assert 0 < found.confidence < 1


@pytest.mark.parametrize(("model", "mode"), [(MODEL, "schema"), ("granite-2b", "tool")])
def test_an_agent_loop_of_two_steps(native, model, mode):
    def get_weather(city: str) -> str:
        """The weather in a city, now."""
        return {"Oslo": "It is snowing, at minus 17 degrees."}[city]

    if httpx2.post(f"{native['base_url']}/api/show", json={"model": model}, trust_env=False).is_error:
        pytest.skip(f"the server has no {model}")
    messages = [{"role": "user", "content": "What is the weather in Oslo?"}]
    with Client(**native | {"model": f"ollama/{model}"}) as client:
        first = client.run(messages, Tools([get_weather]))
        [call] = first.value.calls
        messages += [first.value.message, call.result(get_weather(**call.value))]
        last = client.ask(messages, Tools([get_weather]))
    assert first.attempts[0].mode == mode
    assert "17" in last.text and not last.calls


def test_a_missing_model(native):
    with pytest.raises(BackendError, match="ollama pull absent"):
        Client(**native | {"model": "ollama/absent"}).ask(ADA, Person)


def test_the_command_with_no_target(url):
    line = [sys.executable, "-m", "unfence", "ask", "Give this person as JSON:", "-m", f"ollama/{MODEL}"]
    environment = {**os.environ, "OLLAMA_HOST": url}
    printed = subprocess.check_output([*line, "--max-tokens", "100"], input=b"Ada, 36", env=environment)
    assert isinstance(json.loads(printed), dict | list)
