"""Seeded inputs for speed.py."""

import json
import random
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

WORDS = "the a value of loop each sum is then so we find that first second input list and gives".split()  # noqa: SIM905
ANSWER_SCHEMA = {
    "type": "object",
    "required": ["reasoning", "answer"],
    "properties": {"reasoning": {"type": "string"}, "answer": {"type": "string"}},
}


class Finding(BaseModel):
    title: str
    severity: Literal["high", "medium", "low"]
    line: int
    description: str


class Review(BaseModel):
    summary: str
    findings: list[Finding]


def sentence(rng, words):
    return " ".join(rng.choices(WORDS, k=words)).capitalize() + "."


def review(size):
    """Valid JSON for `Review`, of at least `size` characters."""
    rng = random.Random(size)
    value = {"summary": sentence(rng, 12), "findings": []}
    while len(text := json.dumps(value)) < size:
        severity = rng.choice(["high", "medium", "low"])
        finding = {"title": sentence(rng, 5), "severity": severity, "line": rng.randint(1, 999)}
        value["findings"].append({**finding, "description": sentence(rng, 25)})
    return text


def in_prose(text, tag="json"):
    return f"Here is what you asked for:\n\n```{tag}\n{text}\n```\n\nLet me know if you need more."


def generated_sets():
    """Rows like a corpus's: mostly valid JSON, broken JSON, and Python."""
    rng = random.Random(0)
    faults = ["\n", " $\\pi r^2 \\times \\frac{1}{2}$ ", ' the "best" one ']

    def answer(joint):
        reasoning = joint.join(sentence(rng, 20) for _ in range(8))
        reply = f'{{\n  "reasoning": "{reasoning}",\n  "answer": "{rng.randint(1, 99)}"\n}}'
        return {"reply": in_prose(reply), "schema": ANSWER_SCHEMA}

    def function(n):
        body = "".join(f"    total += len(items) * {i}  # {sentence(rng, 4)}\n" for i in range(n))
        code = f"def weigh(items):\n    total = 0\n{body}    return total"
        return {"reply": in_prose(code, "python"), "defines": "weigh"}

    return {
        "json-replies": [answer(rng.choice(faults) if n % 5 == 0 else " ") for n in range(200)],
        "json-malformed": [answer(rng.choice(faults)) for _ in range(200)],
        "python-replies": [function(rng.randint(3, 15)) for _ in range(200)],
    }


def corpus_sets(folder):
    paths = {
        name: Path(folder, f"{name}.jsonl") for name in ("json-replies", "json-malformed", "python-replies")
    }
    return {
        name: [json.loads(line) for line in path.read_bytes().splitlines()] for name, path in paths.items()
    }


def repeated(unit, before="", after=""):
    return lambda size: before + unit * (size // len(unit)) + after


def numbered(unit, before=""):
    """No two units are alike, so none is passed over as a repeat."""
    return lambda size: before + "".join(unit.format(n=100_000 + n) for n in range(size // len(unit)))


GROWING_JSON = {
    "valid list": repeated('{"a": [1, "b"]}, ', "[", "1]"),
    "broken list": repeated("{a: [1 'b',]} ", "[", "]"),
    "open braces": repeated("{"),
    "open brackets in prose": repeated("a [1, "),
    "quotes": repeated('"'),
    "quotes in a string": repeated('x "y" ', '{"a": "', '"}'),
    "commas and quotes in a string": repeated('(", /* ', '{"a": "', '"}'),
    "backslashes": repeated("\\", '{"a": "', 'x"}'),
    "LaTeX": repeated("$a \\neq \\pi$ ", '{"a": "', '"}'),
    "backticks": repeated("`"),
    "fences": repeated("```json\n"),
    "{x} in prose": repeated("{x} "),
    "intervals in prose": repeated("on [0, 1) and "),
    "many answers": repeated('{"a": 1}\n'),
    "many broken answers": repeated('{"a": ?}\n'),
    "answers on one line": repeated('{"a": 1} '),
    "keys after answers": repeated("{},a:x "),
    "white space": repeated(" \n", '{"a": "b"', "x}"),
    "comments": repeated("/* ", '{"a": 1, '),
    "digits": repeated("1", '{"a": ', "x}"),
    "reasoning tags": repeated("<think>a</think>"),
    "reasoning closers": repeated('"a </think> '),
}
GROWING_CODE = {
    "long program": repeated("x = 1\n", "```python\n", "```"),
    "many blocks": repeated("```python\nx = 1\n```\n"),
    "many definitions": numbered("```\ndef f{n}(a):\n    return a\n```\n"),
    "many redefinitions": numbered("```\ndef f(a):\n    return {n}\nf(1)\n```\n"),
    "many examples": numbered("```\nx{n} = f(1)\n```\n```\ng(y{n})\n```\n", "```\ndef f(a): return a\n```\n"),
    "mis-tagged blocks": numbered("```ruby\ndef f{n}(): pass\n```\n"),
    "prose": repeated("This is not code, you see.\n"),
    "prose and code in turn": numbered("Then do this:\nx{n} = 1\n"),
    "one long line": repeated("word "),
    "headings": repeated("## Step\n\n", "x = 1\n"),
    "comments": repeated("# ...\nf()\n", "x = 1\n"),
    "open brackets": repeated("(", "x = "),
    "curly strings": repeated("\u2018a\u2019\uff0c", "x = "),
    "openers": repeated("```python\n"),
    "glued fences": repeated("x = 1```\n", "```\n"),
    "fences in open strings": repeated('"""\n```\n/*\n```c\n', "```python\n"),
    "code tags": repeated("<code>"),
    "backticks": repeated("`"),
}
