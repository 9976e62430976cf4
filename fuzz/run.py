"""Coverage-guided fuzzing. Further arguments go to libFuzzer.

uv run --all-extras --group fuzz python fuzz/run.py reader|notations|fences|sanitizer -max_total_time=60
"""

import json
import sys
from unittest import mock

import atheris

with atheris.instrument_imports(include=["unfence"]):
    import unfence
    import unfence.code.reader
    import unfence.data.syntax.yaml_reader
    import unfence.streaming
    from unfence.data import fast

# One byte picks one piece, so that mutations make structure and not noise.
PIECES = [
    *"{}[]():,\"'`\\/*#<>-+.=~ \t\r\n019aeux\0“”‘’（，\u00a0\u200b\ud800é😀",
    *(
        "true",
        "None",
        "1e999",
        "...",
        '"a"',
        '"a": ',
        '"b": ',
        "a: ",
        "\\u",
        "\\ud83d",
        "\\times",
        "\\n",
        '"""',
    ),
    *(
        "```",
        "```json\n",
        "```python\n",
        "\n```\n",
        "~~~",
        "> ",
        "- ",
        "    ",
        "<code>",
        "</code>",
        "//",
        "/*",
    ),
    *(
        "<think>",
        "</think>",
        "</s>",
        '{"a": 1}',
        "[1, 2]",
        '"name": "f", "arguments": ',
        "def f():\n",
        "x = ",
        "f",
    ),
]
NOTATION_PIECES = [
    *"\n\n \t#'\"[]{},:&*!|>%@\\x1\0\r\x85\ud800\ufeff한",
    *(
        "a: ",
        "b: ",
        "A: ",
        "c:\n",
        "\n  ",
        "\n- ",
        "- ",
        "? ",
        "|\n  ",
        "---\n",
        "...",
        "null",
        "1e999",
        "\\U",
        "d800",
    ),
    *("```yaml\n", "```js\n", "```json\n", "\n```\n", '{"a": 1}', "[]", "answer: ", "<think>", "</think>"),
    *(
        "<a>",
        "</a>",
        "<b>",
        "</b>",
        "<c>",
        "</c>",
        "<answer>",
        "</answer>",
        "<b/>",
        '<c a="1">',
        "<![CDATA[",
        "]]>",
    ),
]
OBJECT = {"type": "object", "properties": {"a": {"type": "integer"}, "b": {"items": {"enum": ["a", 1]}}}}
JSON_TARGETS = [None, OBJECT, list[int], dict[str, float | None], list[dict[str, list[str]]], bool]
NOTATION_TARGETS = [
    OBJECT,
    {"type": "array", "items": OBJECT},
    {"properties": {"a": {}, "c": OBJECT}},
    int,
    None,
]
LANGUAGES = ["python", "sql", "javascript", "yaml", "bash", "json"]


def text_of(data, pieces=PIECES):
    return "".join(pieces[byte % len(pieces)] for byte in data)


def read_both_ways(reply, target):
    """The result, which must be printable, and the same with and without the fast path."""
    result = unfence.try_parse(reply, target)
    outcome = result.to_dict()
    json.dumps(outcome, ensure_ascii=False, allow_nan=False).encode()
    with mock.patch.object(fast, "read_clean", return_value=None):
        assert unfence.try_parse(reply, target).to_dict() == outcome, reply
    try:
        value = unfence.parse(reply, target)
    except unfence.ReplyError:
        assert not result.ok, reply
    else:
        assert result.ok and value == result.value, reply
    return result


def notations(data):
    target, reply = NOTATION_TARGETS[data[0] % len(NOTATION_TARGETS)], text_of(data[1:], NOTATION_PIECES)
    result = read_both_ways(reply, target)
    if result.ok:
        assert 0 <= result.span_of(()).start <= result.span_of(()).end <= len(reply), reply


def reader(data):
    target, reply = JSON_TARGETS[data[0] % len(JSON_TARGETS)], text_of(data[1:])
    result = read_both_ways(reply, target)
    if result.ok and target is None and not result.repairs:
        assert json.loads(reply[slice(*result.span)]) == result.value, reply
    stream = unfence.Stream(target)
    size = data[0] // 64 + 1
    for start in range(0, len(reply), size):
        stream.feed(reply[start : start + size])
        stream.snapshot()


def fences(data):
    reply = text_of(data[1:])
    end = 0
    for block in unfence.blocks(reply):
        assert end <= block.start <= block.end <= len(reply), reply
        end = block.end
    result = unfence.try_parse(reply, unfence.Code(LANGUAGES[data[0] % len(LANGUAGES)]))
    (result.value if result.ok else result.error.feedback).encode()


def sanitizer(data):
    language, code = LANGUAGES[data[0] % len(LANGUAGES)], text_of(data[1:])
    clean = unfence.sanitize(code, language)
    assert clean == code or not code.isascii() or "```" in code or "~~~" in code, code
    literal = repr(code)
    assert unfence.sanitize(f"print（{literal}）", "python") == f"print({literal})", code


if __name__ == "__main__":
    check = {each.__name__: each for each in (reader, notations, fences, sanitizer)}[sys.argv.pop(1)]
    atheris.Setup(
        [sys.argv[0], "-max_len=80", "-timeout=10", *sys.argv[1:]], lambda data: data and check(data)
    )
    atheris.Fuzz()
