"""The manual's recipes that need a service, run as they are written against a loopback server."""

import re
import socket
from pathlib import Path

import pytest
from loopback import openai, openai_chunk, sse
from pydantic import BaseModel

import unfence
from unfence.backends import Usage

PAGE = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text(encoding="utf-8")
ELY = '{"name": "Ely", "population": 20000}'


class City(BaseModel):
    name: str
    population: int


@pytest.fixture
def follow(monkeypatch):
    look_up = socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            pytest.fail(f"a recipe looked for {host}")
        return look_up(host, *arguments, **options)

    def follow(title, server):
        monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
        for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE", "AZURE_OPENAI_ENDPOINT"):
            monkeypatch.setenv(name, server.url)
        for service in ("OPENAI", "AZURE_OPENAI", "OPENROUTER", "GEMINI"):
            monkeypatch.setenv(f"{service}_API_KEY", "key")
        monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
        monkeypatch.setenv("LITELLM_MODE", "PRODUCTION")  # Or it loads any .env file that it finds.
        section = PAGE.partition(f"\n## {title}\n")[2].partition("\n## ")[0]
        names = {"unfence": unfence, "City": City}
        for example in re.findall(r"```python live\n(.*?)```", section, re.S):
            exec(re.sub(r"https://[\w.]+", server.url, example), names)
        return names

    return follow


def cut_then_whole():
    return openai(ELY[:-2], "length"), openai(ELY)


@pytest.mark.parametrize(
    ("title", "path"),
    [
        ("LiteLLM", "/chat/completions"),
        ("LangChain", "/chat/completions"),
        ("Azure OpenAI", "/openai/deployments/my-deployment/chat/completions?api-version=2024-10-21"),
        ("OpenRouter", "/api/v1/chat/completions"),
        ("Gemini", "/v1beta/openai/chat/completions"),
    ],
)
def test_a_recipe_sends_the_schema_and_sees_a_cut(serve, follow, title, path):
    if title == "LangChain":
        pytest.importorskip("langchain_openai")
    server = serve(*cut_then_whole() * 2)
    run = follow(title, server)["run"]
    assert (run.value.population, run.usage, run.attempts[0].error.kind) == (
        20000,
        Usage(22, 14),
        "truncated",
    )
    assert server.bodies[-1]["response_format"]["json_schema"]["schema"]["required"] == ["name", "population"]
    assert set(server.paths) == {path}


def test_litellm_streams(serve, follow):
    chunks = [openai_chunk(content=piece) for piece in (ELY[:12], ELY[12:])]
    stream = sse(*(chunk | {"id": "1", "model": "gpt-5"} for chunk in [*chunks, openai_chunk("stop")]))
    names = follow("LiteLLM", serve(openai(ELY), openai(ELY), stream))
    first, *_, done = unfence.Client(names["LiteLLM"]("openai/gpt-5")).stream("Describe Ely.", City)
    assert (first.data, done.run.value) == ({"name": "El"}, names["city"])
