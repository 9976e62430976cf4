import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from unfence import blocks

DOCSTRING = 'def f():\n    """Use:\n```\nf()\n```\n    """'
HABITS = {
    "no fence": ("x = 1\n", [(None, "x = 1")]),
    "alias": ("```Py\nx\n```", [("python", "x")]),
    "unknown language": ("```zig\nx\n```", [("zig", "x")]),
    "crlf": ("Hi\r\n```js\r\na\r\nb\r\n```\r\n", [("javascript", "a\nb")]),
    "bom": ("\ufeff```js\na\n```", [("javascript", "a")]),
    "glued to prose": ("Here it is:```python\nx\n```", [("python", "x")]),
    "glued to the last line": ("```python\nx = 1```\nDone.", [("python", "x = 1")]),
    "glued twice": ("```\na```\nand\n```\nb```", [(None, "a"), (None, "b")]),
    "prose glued to the closer": ("```go\nx\n``` That is all.", [("go", "x")]),
    "code glued to the opener": ("```def f():\n  pass\n```", [(None, "def f():\n  pass")]),
    "import glued to the opener": ("```import os\nx\n```", [(None, "import os\nx")]),
    "code after the tag": ('```json{"a":\n1}\n```', [("json", '{"a":\n1}')]),
    "one line": ("Query: ```sql SELECT 1```", [("sql", "SELECT 1")]),
    "one word": ("```pass```", [(None, "pass")]),
    "in a sentence": ("Run ```make``` now:\n```c\nx\n```", [("c", "x")]),
    "closer alone": ("x = f(1)\n```\nThat sets x.", [(None, "x = f(1)")]),
    "closer alone, then a block": ("x = f(1)\n```\nRun:\n```sh\ny\n```", [(None, "x = f(1)"), ("bash", "y")]),
    "closer alone, with prose": ("x = f(1)\n```That sets x.", [(None, "x = f(1)")]),
    "closer indented": ("```python\nx\n      ```\nDone.", [("python", "x")]),
    "closer too short": ("````python\nx\n```\nDone.", [("python", "x")]),
    "docstring": (f"```python\n{DOCSTRING}\n```\n```\n1\n```", [("python", DOCSTRING), (None, "1")]),
    "quotes in a string": (
        '```py\nq = \'"""\'\n```\n```py\nr = \'"""\'\n```',
        [("python", 'q = \'"""\''), ("python", 'r = \'"""\'')],
    ),
    "fence before a string's end": (
        '```py\ns = """\n```\nx\n```"""\n```',
        [("python", 's = """\n```\nx\n```"""')],
    ),
    "heredoc": ("```sh\ncat <<E\n```\nx\n```\nE\n```", [("bash", "cat <<E\n```\nx\n```\nE")]),
    "doc comment": (
        "```rust\n/// ```\n/// f()\n/// ```\nfn f() {}\n```",
        [("rust", "/// ```\n/// f()\n/// ```\nfn f() {}")],
    ),
    "nested alike": (
        "```md\n```py\na\n```\n```sh\nb\n```\n```",
        [("markdown", "```py\na\n```\n```sh\nb\n```")],
    ),
    "in a JSON string": ('```json\n{"a": "```sh\\nls\\n```"}\n```', [("json", '{"a": "```sh\\nls\\n```"}')]),
    "a space before the fence": (" ```py\nif x:\n    y\n```", [("python", "if x:\n    y")]),
    "code tags": ("Here:\n<code>\nx = 1\n</code>", [(None, "x = 1")]),
    "html code tags": ('<pre><code class="language-js">f()</code></pre>', [("javascript", "f()")]),
    "code tags in a page": ("<p>\n<code>x</code>\n</p>", [(None, "<p>\n<code>x</code>\n</p>")]),
    "inline": (" `f(1)`\n", [(None, "f(1)")]),
    "two inline spans": ("`a` or `b`", [(None, "`a` or `b`")]),
}


@pytest.mark.parametrize(("reply", "expected"), HABITS.values(), ids=HABITS)
def test_habits_of_models(reply, expected):
    assert [(block.language, block.text) for block in blocks(reply)] == expected
    assert all(block.closed for block in blocks(reply))


@pytest.mark.parametrize("reply", [None, "", " \n"])
def test_nothing_has_no_blocks(reply):
    assert blocks(reply) == []


@pytest.mark.parametrize("reply", ["```python\nx = 1", "Here it is\n```\nx = 1\n", "<code>x = 1"])
def test_an_unclosed_block_says_so(reply):
    assert [(block.text, block.closed) for block in blocks(reply)] == [("x = 1", False)]


@pytest.mark.parametrize(
    ("info", "language", "filename"),
    [
        ('c++ title="a b.cpp"', "cpp", "a b.cpp"),
        ("python:src/app.py", "python", "src/app.py"),
        ("js app.js", "javascript", "app.js"),
        ("main.rs", "rust", "main.rs"),
        ("rust,no_run", "rust", None),
        ("js {1,3-4} showLineNumbers", "javascript", None),
        ("{.python}", "python", None),
    ],
)
def test_info_strings(info, language, filename):
    (block,) = blocks(f"```{info}\nx\n```")
    assert (block.language, block.filename, block.text) == (language, filename, "x")


@st.composite
def fenced(draw):
    run = draw(st.sampled_from("`~")) * draw(st.integers(3, 6))
    other = "~~~" if run[0] == "`" else "```"
    lines = ["x = 1", "", "    y", "> z", "- w", "a `b` c", "it's", f"s = '{run}'", other, f"{other}sh"]
    lines += [f"# {run}", run[:-1], f"{run[:-1]}js"]
    info = draw(st.sampled_from(["", "python", " go ", 'cpp title="a.cpp"', "markdown"]))
    body = [run + info, *draw(st.lists(st.sampled_from(lines), max_size=5)), run]
    first, rest = draw(
        st.sampled_from(
            [
                ("", ""),
                ("  ", "  "),
                ("> ", "> "),
                ("- ", "  "),
                ("10. ", "    "),
                ("> - ", ">   "),
                ("> > ", "> > "),
            ]
        )
    )
    return "\n".join([first + body[0], *(rest + line for line in body[1:])])


@settings(max_examples=200)
@given(st.lists(fenced(), min_size=1, max_size=4), st.sampled_from(["\n", "\r\n"]))
def test_well_formed_markdown_is_read_as_commonmark_reads_it(parts, newline):
    reply = "".join(f"Some `prose` here.\n\n{part}\n\n" for part in parts).replace("\n", newline)
    expected = [
        (next(iter(token.info.split()), None), token.content.removesuffix("\n"), True)
        for token in MarkdownIt().parse(reply)
        if token.type == "fence"
    ]
    assert [(block.language, block.text, block.closed) for block in blocks(reply)] == expected


@given(st.lists(st.sampled_from(["```", "~~~", "\n", "\r\n", "py", " ", "> ", '"""', "x", "`", "<code>"])))
def test_blocks_lie_in_order_and_hold_only_the_replys_text(parts):
    reply, position = "".join(parts), 0
    for block in blocks(reply):
        assert position <= block.start <= block.end <= len(reply)
        assert all(line in reply[block.start : block.end] for line in block.text.split("\n"))
        position = block.end
