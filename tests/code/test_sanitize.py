import pytest
from hypothesis import given
from hypothesis import strategies as st

from unfence import Code, TargetError, parse, sanitize, try_parse

MENDED = [
    ("python", "print(“hi”, ‘a’)", "print(\"hi\", 'a')"),
    ("python", "x = “你好，世界 👩‍👩‍👧”", 'x = "你好，世界 👩‍👩‍👧"'),
    ("python", "x = ‘it’s’", "x = 'it’s'"),
    ("python", "x = “it's “so” good”", 'x = "it\'s “so” good"'),
    ("python", 'f(“a")', 'f("a")'),
    ("python", 'f("a”）', 'f("a")'),
    ("python", "def f():\n    “““A “b”\n    c，”””", 'def f():\n    """A “b”\n    c，"""'),
    ("python", "if x：\n\u00a0\u00a0y\u3000=\u200b １  # 주석（“x”）", "if x:\n  y = 1  # 주석（“x”）"),
    ("python", "x = 1 ＃ 注释，好", "x = 1 # 注释，好"),
    ("python", "x = f“{y}，”", 'x = f"{y}，"'),
    ("javascript", "f(“a”, `，${x}’`, /[，“]/) // ，", 'f("a", `，${x}’`, /[，“]/) // ，'),
    ("javascript", "x = <p a=“b”>It’s，“c”</p>；", 'x = <p a="b">It’s，“c”</p>;'),
    ("typescript", "let a：Array<string> = [“b”]", 'let a:Array<string> = ["b"]'),
    (
        "rust",
        "fn f<'a>(x：&'a str) { g(r#\"\"，\"#，'，'); }",
        "fn f<'a>(x:&'a str) { g(r#\"\"，\"#,'，'); }",
    ),
    ("go", "var a，b = `，\\`, “c”", 'var a,b = `，\\`, "c"'),
    ("cpp", 'auto s = R"x(“a”")x"； /* ； */', 'auto s = R"x(“a”")x"; /* ； */'),
    ("bash", "echo “a b” 你好，it’s\ncat <<E\n“c”\nE", 'echo "a b" 你好，it’s\ncat <<E\n“c”\nE'),
    (
        "sql",
        "SELECT a，\"b，\" FROM t WHERE c = ‘x’ AND d = 'it''s ‘y’'",
        "SELECT a,\"b，\" FROM t WHERE c = 'x' AND d = 'it''s ‘y’'",
    ),
    ("json", '{“a”："，"}', '{"a":"，"}'),
    ("toml", "a\u00a0= “b”", 'a = "b"'),
    ("yaml", "a:\n\u00a0\u00a0b: “c”，d", "a:\n  b: “c”，d"),
]


@pytest.mark.parametrize(("language", "code", "expected"), MENDED)
def test_only_what_is_outside_strings_and_comments_is_mended(language, code, expected):
    assert sanitize(code, language) == expected
    assert sanitize(expected, language) == expected
    if language != "yaml":
        assert parse(f"```{language}\n{code}\n```", Code(language)) == expected


def test_fence_lines_are_dropped_but_not_from_a_string():
    assert sanitize('```python\nx = """\n```\n"""\n```', "py") == 'x = """\n```\n"""\n'


@pytest.mark.parametrize("code", ["x = 10³", "x = 3 − 2", 'x = “say "hi" now”', "x = “open"])
def test_a_guess_is_refused(code):
    assert sanitize(code, "python") == code
    assert try_parse(f"```python\n{code}\n```", Code("python")).error.kind == "syntax"


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "ｘ = 1"),
        ("jsx", "x = <p>“a” (b)，{c}</p>;"),
        ("js", "x = `${f({ a: `，` })}`;"),
        ("rust", "/* a /* b */ “c” */ fn f() {}"),
        ("mysql", "SELECT 'a\\' ，“b”'"),
    ],
)
def test_code_that_passes_is_left_as_written(language, code):
    assert parse(f"```{language}\n{code}\n```", Code(language)) == code


def test_repairs_are_listed_at_their_places_and_can_be_turned_off():
    reply = "1. Do:\r\n   ```py\r\n   x = 1\r\n   f（‘a’)\r\n   ```"
    repairs = try_parse(reply, Code("python")).repairs
    assert [(repair.name, reply[repair.offset]) for repair in repairs] == [
        ("full_width", "（"),
        ("curly_quotes", "‘"),
        ("curly_quotes", "’"),
    ]
    assert try_parse(reply, Code("python"), repair=False).error.kind == "syntax"


def test_an_unknown_language_is_the_callers_mistake():
    with pytest.raises(TargetError, match="python"):
        sanitize("x", "cobol")


@given(st.text("“”‘’，（\u00a0\u200b\ufe0f한中😀a #'\"\\\n`"))
def test_a_literal_survives_the_mending_of_its_line(text):
    assert sanitize(f"f（{text!r}， {text!r}）", "python") == f"f({text!r}, {text!r})"
