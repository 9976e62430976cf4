"""Strategies for JSON values, and for writing them as a careless model would."""

import json
import re

from hypothesis import strategies as st

# Text made of what confuses a reader.
PIECES = [
    *"\"'{}[](),:\\/#`\n\t ab1-+.*<>“”é😀",
    "```",
    "//",
    "/*",
    "null",
    "<think>",
    "</think>",
    "</s>",
    '": "',
]
texts = st.one_of(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), st.text(max_size=6))
scalars = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False, allow_infinity=False), texts
)


def _containers(children):
    return st.lists(children, max_size=4) | st.dictionaries(texts, children, max_size=4)


def _without_latex(value):
    return not re.search(r"\\[bfnrt][a-z]", json.dumps(value))


containers = _containers(st.recursive(scalars, _containers, max_leaves=8)).filter(_without_latex)

FRAMES = ["{}", "```json\n{}\n```", "Here it is [1]:\n\n{}\n\nFill in {{name}}.", "<think>[0, 0]</think>\n{}"]


def carelessly(value, random):
    """`value` with a random mix of the faults that have one sensible reading."""

    def sometimes():
        return random.random() < 0.2

    def gap():
        return random.choice([" /* c */ ", " // c\n", "\u00a0", "\n"]) if sometimes() else ""

    def string(text):
        if (
            text.isascii()
            and text.isalpha()
            and text.lower() not in ("null", "true", "false", "none")
            and sometimes()
        ):
            return text
        body = json.dumps(text, ensure_ascii=False)[1:-1]
        if sometimes():
            body = re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[0]), body)
        opener, closer = random.choice(["''", "“”", "``"]) if sometimes() else '""'
        if opener != '"' and (not text or any(quote in text for quote in "'“”`´")):
            opener = closer = '"'
        return opener + body + closer

    def joined(parts):
        written = "".join(part + ("\n" if sometimes() else ", ") + gap() for part in parts[:-1]) + "".join(
            parts[-1:]
        )
        return gap() + written + ("," if parts and sometimes() else "") + gap()

    def write(item):
        if isinstance(item, dict):
            return "{" + joined([f"{string(key)}:{gap()} {write(each)}" for key, each in item.items()]) + "}"
        if isinstance(item, list):
            return "[" + joined([write(each) for each in item]) + "]"
        if isinstance(item, str):
            return string(item)
        return repr(item) if sometimes() else json.dumps(item)

    return write(value)
