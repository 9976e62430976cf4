import pytest
from hostile_code import LANGUAGES, SHAPES, hostile_reply
from hypothesis import given, settings
from hypothesis import strategies as st

from unfence import Code, try_parse

PARTS = [
    *(
        "```",
        "```python",
        "```sql",
        "```js",
        "~~~",
        "\n",
        "\n",
        "\r\n",
        "\r",
        "    ",
        "> ",
        "`",
        "<code>",
        "</code>",
    ),
    *(
        '"""',
        "'",
        '"',
        "“",
        "”",
        "（",
        "\u00a0",
        "\u200b",
        "\\",
        "(",
        ")",
        "{",
        "}",
        ";",
        "#",
        "/*",
        "*/",
        "\f",
    ),
    *("def f():", "function f() {}", "f()", "x = 1", "SELECT a", "EXPLAIN ", "a: b", "Answer: ", "It is so."),
]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_hostile_reply_gives_code_or_a_reason(shape):
    reply = hostile_reply(shape, 400)
    for language in LANGUAGES:
        for text in (reply, f"````{language}\n{reply}\n````"):
            result = try_parse(text, Code(language))
            assert result.value.strip() if result.ok else result.error.problems


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "x = " + "-" * 20_000 + "1"),
        ("python", "x = 1" + "+a" * 100_000),
        ("json", "[" * 100_000 + "]" * 100_000),
        ("toml", "a = " + "[" * 5000 + "]" * 5000),
        ("yaml", "- " * 500 + "a"),
        ("yaml", "[" * 5000),
        ("sql", "SELECT " + "(" * 20_000 + "1" + ")" * 20_000),
        ("javascript", "x = " + "(/[" * 4000),
    ],
    ids=range(8),
)
def test_too_deep_is_a_refusal(language, code):
    assert try_parse(f"```{language}\n{code}\n```", Code(language)).error.kind in ("too_large", "syntax")


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PARTS), max_size=25), st.sampled_from(LANGUAGES))
def test_unrepaired_code_holds_only_lines_of_the_reply(parts, language):
    reply = "".join(parts)
    result = try_parse(reply, Code(language), repair=False)
    if result.ok:
        assert all(line in reply for line in result.value.split("\n"))
    if (mended := try_parse(reply, Code(language))).ok:
        assert mended.value.strip()
    assert mended.ok or not result.ok
