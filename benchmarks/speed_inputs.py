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

    def nested(n):
        text = review(1000 + n)
        return {
            "reply": in_prose(text[:-2] + ",]}" if n % 5 == 0 else text),
            "schema": Review.model_json_schema(),
        }

    def function(n):
        body = "".join(f"    total += len(items) * {i}  # {sentence(rng, 4)}\n" for i in range(n))
        code = f"def weigh(items):\n    total = 0\n{body}    return total"
        return {"reply": in_prose(code, "python"), "defines": "weigh"}

    return {
        "json-replies": [answer(rng.choice(faults) if n % 5 == 0 else " ") for n in range(200)],
        "json-malformed": [answer(rng.choice(faults)) for _ in range(200)],
        "nested-replies": [nested(n) for n in range(200)],
        "python-replies": [function(rng.randint(3, 15)) for _ in range(200)],
    }


def corpus_sets(folder):
    names = ("json-replies", "json-malformed", "nested-replies", "python-replies")
    paths = {name: Path(folder, f"{name}.jsonl") for name in names}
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
GROWING_NOTATIONS = {
    "YAML list": repeated("- title: a: b\n  line: 1\n", "summary: x\nfindings:\n"),
    "YAML keys": numbered("k{n}: [a, b]\n", "summary: x\n"),
    "YAML on one line": repeated("a: ", "line: 1\nsummary: "),
    "YAML comments": repeated("# a\n", "summary: x\n", "findings: []"),
    "YAML brackets": repeated("[", "summary: x\nfindings: "),
    "many records": repeated("summary: x\nfindings: []\n\nSo.\n\n"),
    "headings": repeated("Step:\n"),
    "labels in prose": repeated("Step: one\n\n"),
    "blank lines": repeated("\n", "summary: x", "y"),
    "elements": repeated("<f><title>a</title><line>1</line></f>", "<findings>", "</findings>"),
    "many fields": repeated("<summary>a</summary> b "),
    "many wrappers": repeated('<a>{"summary": "x"}</a>\n'),
    "open strings in elements": repeated('<a>["x</a>\n'),
    "open comments in elements": repeated("<a>[/*</a>\n"),
    "nested answers": lambda size: "<answer>[1]" * (size // 20) + "</answer>" * (size // 20),
    "open tags": repeated("<a>"),
    "nested tags": lambda size: "<a>" * (size // 7) + "</a>" * (size // 7),
    "attributes": repeated('<a b="c" '),
    "open CDATA": repeated("<![CDATA[", "<summary>"),
    "blocks of code": repeated('```js\nf({"a": 1})\n```\n'),
    "open strings in blocks": repeated('```js\n["a\n```\n'),
    "later mentions": repeated('so {"summary": "x"} ', '{"summary": "x", "findings": []}\n'),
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
